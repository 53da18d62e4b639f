//! Instructions as AT&T text.

use spillc_codegen::emit::Printer;
use spillc_codegen::mir::{Anchor, Inst};
use spillc_codegen::target::PReg;

use crate::inst::{Decode, Mem, Rm, Via};
use crate::table::{Cc, Class, X};
use crate::{X86, encode, regs};

impl X86 {
    pub(crate) fn print_inst(&self, inst: &Inst, out: &mut Printer) {
        let op = inst.op().expect("shared forms are not printed");
        let target = out.address(inst.address, "");
        match (op, Cc(inst.cond)) {
            (X::Branch, Cc::ORDERED_AND_EQUAL) => write!(out, "jp 1f\n\tje {target}\n1:"),
            (X::Branch, Cc::UNORDERED_OR_UNEQUAL) => write!(out, "jp {target}\n\tjne {target}"),
            // The assembler would shorten a jump to a nearby function, and so move code that the tables describe.
            (X::TailCall, _) => write!(out, "{{disp32}} jmp {target}"),
            (X::Patch, _) => {
                let line = |nop: &[u8]| nop.iter().map(u8::to_string).collect::<Vec<_>>().join(", ");
                let lines: Vec<_> = encode::nops(inst.imm as usize).map(|nop| format!(".byte {}", line(nop))).collect();
                write!(out, "{}", lines.join("\n\t"));
            }
            _ => self.spell(inst, op, &target, out),
        }
    }

    fn spell(&self, inst: &Inst, op: X, target: &str, out: &mut Printer) {
        let (row, size) = (op.row(), inst.size());
        let (mut signs, mut is_literal) = (row.spelling.chars(), false);
        while let Some(sign) = signs.next() {
            // A symbol's name, after a dollar, is the only word with capitals that stand for themselves.
            is_literal = sign == '$' || is_literal && sign != ',';
            match sign {
                _ if is_literal => out.text.push(sign),
                '@' => out.text.push(['b', 'w', 'l', 'q'][size.ilog2() as usize]),
                '#' => out.text.push(if size == 4 { 's' } else { 'd' }),
                '&' => out.text.push(if size == 4 { 'd' } else { 'q' }),
                '?' => out.text.push_str(Cc(inst.cond).name()),
                'T' => out.text.push_str(target),
                'R' | 'X' => write!(out, "%{}", regs::name(inst.reg(), size)),
                'M' | 'V' | 'B' | 'W' | 'L' => match (inst.rm(), row.rm.1) {
                    (Rm::Mem(mem), _) => self.print_memory(&mem, out),
                    (Rm::Reg(reg), Class::Fixed(size)) => write!(out, "%{}", regs::name(reg, size)),
                    (Rm::Reg(reg), _) => write!(out, "%{}", regs::name(reg, size)),
                    (Rm::None, _) => unreachable!("{op:?} has an operand"),
                },
                'I' | '{' => {
                    write!(out, "${}", inst.imm);
                    if sign == '{' {
                        signs.find(|&sign| sign == '}');
                    }
                }
                _ => out.text.push(sign),
            }
        }
    }

    fn print_memory(&self, mem: &Mem<PReg>, out: &mut Printer) {
        let name = |reg| format!("%{}", regs::name(reg, self.mode.word()));
        if mem.via == Via::Thread {
            write!(out, "%{}s:", if self.mode.is_64() { 'f' } else { 'g' });
        }
        if mem.address.anchor != Anchor::None || mem.address.offset != 0 || mem.base.is_none() {
            let displacement = out.address(mem.address, self.relocation(mem).1);
            write!(out, "{displacement}");
        }
        match (mem.base.map(name), mem.index) {
            (base, Some((index, shift))) => {
                write!(out, "({},{},{})", base.unwrap_or_default(), name(index), 1 << shift)
            }
            (Some(base), None) => write!(out, "({base})"),
            (None, None) if self.is_from_rip(mem) => write!(out, "(%rip)"),
            (None, None) => {}
        }
    }
}
