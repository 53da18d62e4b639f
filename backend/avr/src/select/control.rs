//! Calls, returns, and what works on the stack pointer and the status register.

use avr_parts::Features;
use spillc_codegen::lir::{self, Callee, Op, Symbol};
use spillc_codegen::mir::{Address, Anchor, VReg};

use super::Select;
use crate::abi::is_handler;
use crate::isa::Opcode::*;
use crate::regs::io;

impl Select<'_, '_> {
    pub(super) fn control(&mut self, inst: lir::Inst, op: Op) {
        let args = self.func.args(inst);
        match op {
            Op::Branch => self.branch(args[0]),
            Op::JumpTable(table) => {
                let index = [self.temp(), self.temp(), self.cx.reg(args[0]), self.cx.reg(args[1])];
                self.emit(Switch, &index).address.anchor = Anchor::Table(table);
            }
            Op::Return => {
                let opcode = if is_handler(self.func.tables.needs.convention) { Reti } else { Ret };
                self.cx.ret(opcode.form(), inst);
            }
            Op::Call(_) | Op::TailCall(_) => {
                let (call, pointer) = self.cx.callee(inst);
                let opcode = match (op, call.callee) {
                    (Op::Call(_), Callee::Indirect) => CallIndirect,
                    (Op::Call(_), _) => CallDirect,
                    (_, Callee::Indirect) => TailIndirect,
                    _ => TailDirect,
                };
                let pointer = self.regs(pointer);
                self.cx.call(opcode.form(), inst, &pointer);
            }
            Op::Push => {
                let byte = if self.func.constant(args[0]) == Some(lir::Constant::Undef) {
                    self.byte(0)
                } else {
                    self.cx.reg(args[0])
                };
                self.emit(Push, &[byte]);
            }
            Op::Pop(bytes) => {
                let temps = [self.temp(), self.temp()];
                self.pair_up(&temps);
                self.emit(Release, &temps).imm = bytes.into();
            }
            Op::Trap(false) => self.emit(CallHelper, &[]).address.anchor = Anchor::Symbol(Symbol::named("abort")),
            Op::Trap(true) => _ = self.emit(if self.cpu.has(Features::BREAK) { Break } else { Nop }, &[]),
            Op::Fence(_) => {}
            Op::DisableInterrupts => {
                let state = self.read_port(io::SREG);
                self.emit(Cli, &[]);
                self.define(inst, &[state]);
            }
            Op::RestoreInterrupts => {
                let state = self.regs(args);
                self.emit(Out, &state).imm = io::SREG;
            }
            _ => self.stack(inst, op),
        }
    }

    fn stack(&mut self, inst: lir::Inst, op: Op) {
        let args = self.regs(self.func.args(inst));
        let pointer = match op {
            Op::SlotAddress(slot, offset) => self.slot_address(Address::new(Anchor::Slot(slot), offset.into())),
            Op::FrameAddress => {
                self.cx.needs().return_address = true;
                self.slot_address(Address::default())
            }
            Op::ReturnAddress => {
                self.cx.needs().return_address = true;
                [0, 1].map(|byte| self.compute(ReturnAddress, &[], |inst| inst.imm = byte))
            }
            Op::StackSave => self.read_sp(),
            Op::StackRestore => {
                self.emit(WriteSp, &args);
                return;
            }
            Op::Allocate => {
                let [low, high] = self.read_sp();
                let top = [self.apply(Sub, &[low, args[0]]), self.apply(Sbc, &[high, args[1]])];
                self.emit(WriteSp, &top);
                // SP names the next free byte, so the block starts one above it.
                [self.apply_immediate(Subi, top[0], 0xff), self.apply_immediate(Sbci, top[1], 0xff)]
            }
            _ => unreachable!("{op:?} does not occur on AVR"),
        };
        self.pair_up(&pointer);
        self.define(inst, &pointer);
    }

    fn read_port(&mut self, port: i64) -> VReg {
        self.compute(In, &[], |inst| inst.imm = port)
    }

    fn read_sp(&mut self) -> [VReg; 2] {
        [self.read_port(io::SPL), if self.cpu.has(Features::SP8) { self.byte(0) } else { self.read_port(io::SPH) }]
    }
}
