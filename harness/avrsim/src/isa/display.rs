//! Disassembly.

use std::fmt;

use super::table::{FORMS, Operands};
use super::{Instruction, Op, X, Y};

/// By SREG bit.
const BRANCH_IF_SET: [&str; 8] = ["brcs", "breq", "brmi", "brvs", "brlt", "brhs", "brts", "brie"];
const BRANCH_IF_CLEAR: [&str; 8] = ["brcc", "brne", "brpl", "brvc", "brge", "brhc", "brtc", "brid"];
const FLAG_LETTERS: [char; 8] = ['c', 'z', 'n', 'v', 's', 'h', 't', 'i'];

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { d, r, k, .. } = *self;
        let Some(form) = FORMS.get(usize::from(self.form)) else { return write!(f, ".word {k:#06x}") };
        let (name, bit, io) = (form.name, usize::from(r % 8), k - u32::from(self.io_offset));
        let pointer = match r {
            X => 'X',
            Y => 'Y',
            _ => 'Z',
        };
        let place = match form.operands {
            Operands::None | Operands::ImpliedR0 => return f.write_str(name),
            Operands::Two if self.op == Op::SystemCall => return write!(f, "cpse r{d}, r{r}; .word 0xffff"),
            Operands::Two | Operands::TwoUpper | Operands::TwoMiddle | Operands::Pairs => format!("r{r}"),
            Operands::One => return write!(f, "{name} r{d}"),
            Operands::Immediate | Operands::PairImmediate => format!("{k:#04x}"),
            Operands::Pointer(_) => match form.op {
                Op::LdInc | Op::StInc | Op::LpmInc | Op::ElpmInc => format!("{pointer}+"),
                Op::LdDec | Op::StDec => format!("-{pointer}"),
                _ => pointer.to_string(),
            },
            Operands::Displaced(_) => format!("{pointer}+{k}"),
            Operands::Direct16 | Operands::Direct7 => format!("{k:#06x}"),
            Operands::Io => format!("{io:#04x}"),
            Operands::IoBit => return write!(f, "{name} {io:#04x}, {bit}"),
            Operands::RegisterBit => bit.to_string(),
            Operands::Flag => {
                return write!(f, "{}{}", if form.op == Op::Bset { "se" } else { "cl" }, FLAG_LETTERS[bit]);
            }
            Operands::Branch => {
                let names = if form.op == Op::Brbs { BRANCH_IF_SET } else { BRANCH_IF_CLEAR };
                return write!(f, "{} {:#x}", names[bit], 2 * k);
            }
            Operands::Relative | Operands::Absolute => return write!(f, "{name} {:#x}", 2 * k),
            Operands::Round => return write!(f, "{name} {k}"),
        };
        match form.op {
            Op::St | Op::StInc | Op::StDec | Op::Sts | Op::Out | Op::Xch | Op::Las | Op::Lac | Op::Lat => {
                write!(f, "{name} {place}, r{d}")
            }
            _ => write!(f, "{name} r{d}, {place}"),
        }
    }
}
