//! Shifts by one to seven bits.
//!
//! Every shift is seen as a *funnel*: a row of bytes is shifted left, and all but the lowest are kept. A left shift has
//! zero below its operand, and a right shift by `n`, which is a funnel by `8 - n`, has zero or the sign above. The
//! cheapest of several ways is then found by pricing each.

use avr_parts::Features;
use smallvec::SmallVec;
use spillc_codegen::lir::{self, Op, Value};
use spillc_codegen::mir::VReg;

use super::multiply::Factor;
use super::{Bytes, Select};
use crate::isa::Opcode::*;

#[derive(Clone, Copy, PartialEq)]
enum Limb {
    Zero,
    /// Copies of the top bit of the limb below. Only the last limb is this.
    Sign,
    Reg(VReg),
}

type Row = SmallVec<[Limb; 10]>;

#[derive(Clone, Copy)]
enum Way {
    Left,
    Right,
    /// Exchange nibbles, then step the rest of the way.
    Nibbles,
    Rotate,
    Multiply,
}

impl Select<'_, '_> {
    pub(super) fn shift(&mut self, inst: lir::Inst, op: Op) {
        let (&amount, limbs) = self.func.args(inst).split_last().expect("a shift has an amount");
        let amount = self.known_byte(amount).expect("a variable shift is a loop by now");
        let results = self.func.results(inst);
        let is_used = |result| self.cx.is_used(result);
        let (first, end) = (results.clone().position(is_used).unwrap_or(0), self.used_len(inst));
        // Result `i` is made of the limbs at `i + below` and the one above.
        let (below, by) = match op {
            Op::Shl => (-1, amount),
            _ => ((limbs.len() - results.len()) as isize, 8 - amount),
        };
        // The legaliser spells out the sign that a right shift brings in.
        let (limbs, is_signed) = match *limbs {
            [.., top, fill] if op == Op::Shl && self.is_sign_of(fill, top) => (&limbs[..limbs.len() - 1], true),
            _ => (limbs, op == Op::AShr && !self.func.is_zero(limbs[limbs.len() - 1])),
        };
        let mut limb = |index: usize| match index.checked_add_signed(below).map(|index| limbs.get(index)) {
            Some(Some(&value)) if !self.func.is_zero(value) => Limb::Reg(self.cx.reg(value)),
            Some(None) if is_signed => Limb::Sign,
            _ => Limb::Zero,
        };
        let row: Row = (first..=end).map(&mut limb).collect();
        let is_shared = limbs.iter().any(|&limb| self.func.constant(limb).is_none() && self.cx.use_count(limb) > 1);
        let mut bytes: Bytes = std::iter::repeat_n(VReg::default(), first).collect();
        // A zero passes nothing on, so the parts between zeros are shifted apart.
        let mut start = 0;
        for end in 1..row.len() {
            if row[end] == Limb::Zero || end + 1 == row.len() {
                bytes.extend(self.funnel(&row[start..=end], by, is_shared));
                start = end;
            }
        }
        self.pair_up(&bytes[first..]);
        self.define(inst, &bytes);
    }

    fn is_sign_of(&self, fill: Value, byte: Value) -> bool {
        matches!(self.func.view(fill), Some((Op::AShr, &[source, by])) if source == byte && self.known_byte(by) == Some(7))
    }

    /// An operand that `is_shared` has to be copied first, unless it is multiplied.
    fn funnel(&mut self, row: &[Limb], by: u8, is_shared: bool) -> Bytes {
        let (bottom, top) = (row[0], row[row.len() - 1]);
        let ways = [
            (Way::Left, true),
            (Way::Right, true),
            (Way::Nibbles, top != Limb::Sign && (2..=6).contains(&by)),
            (Way::Rotate, bottom == top && bottom != Limb::Zero),
            (
                Way::Multiply,
                self.cpu.has(Features::MUL)
                    && top != Limb::Sign
                    && (2..=6).contains(&by)
                    && (3..=9).contains(&row.len()),
            ),
        ];
        let possible = ways.into_iter().filter(|way| way.1).map(|way| way.0);
        let copies = if is_shared { row.len() as u32 / 2 } else { 0 };
        let best = possible.min_by_key(|&way| {
            self.price(|s| {
                s.charge(if matches!(way, Way::Multiply) { 0 } else { copies });
                s.funnel_by(way, row, by);
            })
        });
        let limbs = self.funnel_by(best.expect("stepping is always possible"), row, by);
        limbs.iter().map(|&limb| self.limb_reg(limb)).collect()
    }

    fn limb_reg(&mut self, limb: Limb) -> VReg {
        if let Limb::Reg(reg) = limb { reg } else { self.byte(0) }
    }

    fn funnel_by(&mut self, way: Way, row: &[Limb], by: u8) -> Row {
        let mut row = Row::from_slice(row);
        let last = row.len() - 1;
        let (mut left, mut right) = (by, 8 - by);
        if row[0] == row[last] && row[0] != Limb::Zero && !matches!(way, Way::Rotate) {
            self.charge(1);
        }
        match way {
            Way::Rotate => return self.rotate(&row[1..], by),
            Way::Multiply => return self.scale(&row, by),
            Way::Nibbles if by == 4 => return self.nibbles(&row),
            Way::Nibbles => {
                row.insert(if by > 4 { 0 } else { last + 1 }, Limb::Zero);
                row = self.nibbles(&row);
                (left, right) = (by.saturating_sub(4), 4u8.saturating_sub(by));
            }
            Way::Left => right = 0,
            Way::Right => left = 0,
        }
        (0..left).for_each(|_| self.step_left(&mut row));
        (0..right).for_each(|_| self.step_right(&mut row));
        Row::from_slice(if left > 0 { &row[1..] } else { &row[..last] })
    }

    fn step_left(&mut self, row: &mut [Limb]) {
        let mut carries = false;
        for limb in row {
            *limb = Limb::Reg(match (*limb, carries) {
                (Limb::Reg(reg), _) => self.apply(if carries { Rol } else { Lsl }, &[reg]),
                (_, false) => continue,
                (Limb::Sign, _) => self.apply(Borrow, &[]),
                (Limb::Zero, _) => {
                    let zero = self.fresh_zero();
                    self.apply(Rol, &[zero])
                }
            });
            carries = true;
        }
    }

    fn step_right(&mut self, row: &mut [Limb]) {
        let mut opcode = Lsr;
        for limb in row.iter_mut().rev() {
            let reg = match *limb {
                Limb::Reg(reg) => reg,
                Limb::Zero if opcode == Ror => self.fresh_zero(),
                Limb::Zero => continue,
                Limb::Sign => {
                    opcode = Asr;
                    continue;
                }
            };
            *limb = Limb::Reg(self.apply(opcode, &[reg]));
            opcode = Ror;
        }
    }

    /// The funnel by four. It works from one end, where a byte is masked to the nibble that it keeps. The next byte is
    /// XORed in whole, and once more after it is masked in turn, which leaves just its other nibble.
    fn nibbles(&mut self, row: &[Limb]) -> Row {
        let mut row = Row::from_slice(row);
        let downwards = row[row.len() - 1] != Limb::Zero || row[0] == Limb::Zero;
        let keeps = if downwards { 0xf0 } else { 0x0f };
        if downwards {
            row.reverse();
        }
        let (mut out, mut kept) = (Row::new(), Limb::Zero);
        for (index, &limb) in row.iter().enumerate() {
            let Limb::Reg(reg) = limb else {
                out.extend((index > 0).then_some(std::mem::replace(&mut kept, Limb::Zero)));
                continue;
            };
            let swapped = self.apply(Swap, &[reg]);
            let is_last = index + 1 == row.len();
            let joined = match kept {
                _ if index == 0 => None,
                Limb::Reg(kept) if !is_last => Some(self.apply(Eor, &[kept, swapped])),
                Limb::Reg(kept) => {
                    let other = self.apply_immediate(Andi, swapped, !keeps);
                    Some(self.apply(Or, &[kept, other]))
                }
                _ => {
                    self.charge((!is_last).into());
                    Some(self.apply_immediate(Andi, swapped, !keeps))
                }
            };
            let joined = if is_last {
                joined
            } else {
                let masked = self.apply_immediate(Andi, swapped, keeps);
                let was_whole = std::mem::replace(&mut kept, Limb::Reg(masked)) != Limb::Zero;
                joined.map(|joined| if was_whole { self.apply(Eor, &[joined, masked]) } else { joined })
            };
            out.extend(joined.map(Limb::Reg));
        }
        if downwards {
            out.reverse();
        }
        out
    }

    fn rotate(&mut self, limbs: &[Limb], by: u8) -> Row {
        let mut row = Row::from_slice(limbs);
        let mut left = by;
        if let [Limb::Reg(byte)] = &mut row[..] {
            if (3..=6).contains(&by) {
                *byte = self.apply(Swap, &[*byte]);
            }
            if by % 4 == 3 {
                self.emit(Bst, &[*byte]);
                let shifted = self.apply(Lsr, &[*byte]);
                *byte = self.compute(Bld, &[shifted], |inst| inst.aux = 7);
            }
            left = by % 4 % 3;
        }
        for _ in 0..left {
            self.step_left(&mut row);
            let operands = [self.limb_reg(row[0]), self.byte(0)];
            row[0] = Limb::Reg(self.apply(Adc, &operands));
        }
        row
    }

    /// The funnel as a product with a power of two.
    fn scale(&mut self, row: &[Limb], by: u8) -> Row {
        let dropped = usize::from(row[0] != Limb::Zero);
        let factor = |&limb: &Limb| if let Limb::Reg(reg) = limb { Factor::any(reg) } else { Factor::ZERO };
        let factors: SmallVec<[Factor; 8]> = row[1 - dropped..].iter().map(factor).collect();
        let power = self.constant_factor(1 << by);
        self.charge(1);
        self.multiply(&factors, &[power], factors.len())[dropped..].iter().copied().map(Limb::Reg).collect()
    }

    /// `value & mask`, if `value` is a shift of one byte whose stray bits the mask can remove.
    pub(super) fn masked_shift(&mut self, value: Value, mask: u8) -> Option<VReg> {
        let (op @ (Op::Shl | Op::LShr), &[source, amount]) = self.cx.sole(value)? else { return None };
        let (amount, left) = (self.known_byte(amount)?, op == Op::Shl);
        let mask = mask & if left { 0xff << amount } else { 0xff >> amount };
        let [onward, back] = if left { [Lsl, Lsr] } else { [Lsr, Lsl] };
        // Going by four and one back loses the bit at the far end.
        let is_lost = amount == 3 && mask & if left { 0x80 } else { 0x01 } != 0;
        if mask.is_power_of_two() && !matches!(amount, 1 | 4) {
            let (to, source) = (mask.ilog2(), self.cx.reg(source));
            self.emit(Bst, &[source]).aux = if left { to - u32::from(amount) } else { to + u32::from(amount) };
            let zero = self.byte(0);
            return Some(self.compute(Bld, &[zero], |inst| inst.aux = to));
        }
        if amount < 3 || is_lost {
            return None;
        }
        let source = self.cx.reg(source);
        let mut byte = self.apply(Swap, &[source]);
        for _ in 0..amount.abs_diff(4) {
            byte = self.apply(if amount > 4 { onward } else { back }, &[byte]);
        }
        Some(self.apply_immediate(Andi, byte, mask))
    }
}
