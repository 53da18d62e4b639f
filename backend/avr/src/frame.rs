//! The stack frame. From the top down it holds:
//!
//! | What | Where |
//! | --- | --- |
//! | stack arguments | above the return address |
//! | return address | high byte first |
//! | a handler's r1, r0, SREG and RAMP registers | |
//! | saved registers | |
//! | locals | from Y+1 up |
//!
//! SP names the next free byte, and Y equals it after the prologue. A function that reaches nothing on the stack has no
//! frame pointer, and uses Y like any other pair.

use avr_parts::Features;
use smallvec::SmallVec;
use spillc_codegen::lir::Slot;
use spillc_codegen::mir::Inst;
use spillc_codegen::target::{Area, Frame, PReg, RegSet};
use spillc_ir::Convention;
use spillc_link::Origin;

use crate::abi::is_handler;
use crate::cpu::Cpu;
use crate::isa::Opcode::*;
use crate::regs::{X, Y, Z, io, pair};

/// Whether Y points to the frame. A request for a frame pointer alone does not count: AVR frames form no chain to walk,
/// and clang asks for one in every function.
pub fn has_pointer(frame: &Frame) -> bool {
    let needs = &frame.needs;
    !needs.naked && (frame.locals_size > 0 || frame.incoming_bytes.is_some() || needs.dynamic || needs.return_address)
}

pub struct Layout<'a> {
    cpu: &'a Cpu,
    frame: &'a Frame,
    saved: RegSet,
    /// The I/O registers that a handler saves.
    ports: SmallVec<[i64; 5]>,
}

impl<'a> Layout<'a> {
    pub fn new(cpu: &'a Cpu, frame: &'a Frame) -> Self {
        let mut saved = frame.to_save() & cpu.general();
        if has_pointer(frame) && !frame.needs.saves_nothing {
            saved |= pair(Y);
        }
        let mut ports = SmallVec::new();
        if is_handler(frame.needs.convention) {
            let (extends, uses) = (cpu.has(Features::RAMPD), |low| saved.meets(pair(low)));
            let wanted = [
                (io::SREG, true),
                (io::RAMPD, extends),
                (io::RAMPX, extends && uses(X)),
                (io::RAMPY, extends && uses(Y)),
                (io::RAMPZ, cpu.has(Features::ELPM) && uses(Z)),
            ];
            ports.extend(wanted.into_iter().filter(|port| port.1).map(|port| port.0));
        }
        Self { cpu, frame, saved, ports }
    }

    /// The bytes between Y and the return address.
    pub fn size(&self) -> i64 {
        let fixed = if self.ports.is_empty() { 0 } else { 2 + self.ports.len() };
        self.frame.locals_size as i64 + (self.saved.len() + fixed) as i64
    }

    /// The bytes that it takes with the return address.
    pub fn total(&self) -> i64 {
        self.size() + i64::from(self.cpu.pc_bytes())
    }

    /// The displacement of a slot from Y.
    pub fn locate(&self, slot: Slot) -> i64 {
        match self.frame.area(slot) {
            Area::Locals(offset) => 1 + offset as i64,
            Area::Incoming(offset) => 1 + self.total() + i64::from(offset),
            Area::Outgoing(_) => unreachable!("arguments are pushed"),
        }
    }

    /// The most bytes that single pushes or pops move SP by more cheaply than writing it does.
    fn few_bytes(&self) -> u64 {
        let writes_directly = self.cpu.has(Features::SP8) || self.cpu.device.writes_low_byte_first();
        match (writes_directly, self.frame.needs.small) {
            (true, _) => 2,
            (false, false) => 4,
            (false, true) => 6,
        }
    }

    pub fn prologue(&self, out: &mut Vec<Inst>) {
        let (cpu, start, size) = (self.cpu, out.len(), self.frame.locals_size);
        if self.frame.needs.convention == Convention::AVR_INTERRUPT {
            out.push(Sei.with(&[]));
        }
        if !self.ports.is_empty() {
            out.extend([Push.with(&[cpu.zero]), Push.with(&[cpu.tmp])]);
        }
        for &port in &self.ports {
            out.extend([In.with(&[cpu.tmp]).with_imm(port), Push.with(&[cpu.tmp])]);
            match port {
                io::SREG => out.push(Clr.with(&[cpu.zero])),
                _ if cpu.has(Features::RAMPD) => out.push(Out.with(&[cpu.zero]).with_imm(port)),
                _ => {}
            }
        }
        out.extend(self.saved.iter().map(|reg| Push.with(&[reg])));
        label(&mut out[start..], Origin::Prologue);
        if !has_pointer(self.frame) {
            return;
        }
        let (start, is_few) = (out.len(), size <= self.few_bytes());
        if is_few {
            // A call of the next instruction is the shortest way to push several bytes.
            let pc_bytes = u64::from(cpu.pc_bytes());
            out.extend((0..size / pc_bytes).map(|_| Rcall.with(&[])));
            out.extend((0..size % pc_bytes).map(|_| Push.with(&[cpu.zero])));
            label(&mut out[start..], Origin::StackAdjust);
        }
        let start = out.len();
        read_sp(cpu, [Y, Y.next()], out);
        label(&mut out[start..], Origin::Prologue);
        if !is_few {
            self.move_sp(-(size as i64), out);
        }
    }

    pub fn epilogue(&self, out: &mut Vec<Inst>) {
        let (cpu, size) = (self.cpu, self.frame.locals_size);
        if self.frame.needs.dynamic || size > self.few_bytes() {
            self.move_sp(size as i64, out);
        } else {
            out.extend((0..size).map(|_| Pop.with(&[cpu.tmp]).with_origin(Origin::StackAdjust)));
        }
        let start = out.len();
        out.extend(self.saved.iter().map(|reg| Pop.with(&[reg])));
        out[start..].reverse();
        for &port in self.ports.iter().rev() {
            out.extend([Pop.with(&[cpu.tmp]), Out.with(&[cpu.tmp]).with_imm(port)]);
        }
        if !self.ports.is_empty() {
            out.extend([Pop.with(&[cpu.tmp]), Pop.with(&[cpu.zero])]);
        }
        label(&mut out[start..], Origin::Epilogue);
    }

    /// Adds `by` to Y, and sets SP to it.
    fn move_sp(&self, by: i64, out: &mut Vec<Inst>) {
        let start = out.len();
        if by != 0 {
            out.push(add_word(Y, by));
        }
        write_sp(self.cpu, [Y, Y.next()], out);
        label(&mut out[start..], Origin::StackAdjust);
    }
}

fn label(insts: &mut [Inst], origin: Origin) {
    insts.iter_mut().for_each(|inst| inst.origin = origin);
}

pub fn add_word(low: PReg, addend: i64) -> Inst {
    AddWord.with(&[low, low.next(), low, low.next()]).with_imm(addend)
}

pub fn read_sp(cpu: &Cpu, [low, high]: [PReg; 2], out: &mut Vec<Inst>) {
    out.push(In.with(&[low]).with_imm(io::SPL));
    out.push(if cpu.has(Features::SP8) { Mov.with(&[high, cpu.zero]) } else { In.with(&[high]).with_imm(io::SPH) });
}

/// Writes SP so that no interrupt sees half of it. The flags are kept.
pub fn write_sp(cpu: &Cpu, [low, high]: [PReg; 2], out: &mut Vec<Inst>) {
    let [low, high] = [Out.with(&[low]).with_imm(io::SPL), Out.with(&[high]).with_imm(io::SPH)];
    if cpu.has(Features::SP8) {
        out.push(low);
    } else if cpu.device.writes_low_byte_first() {
        // On these cores, writing SPL holds interrupts off until the next write.
        out.extend([low, high]);
    } else {
        // One more instruction runs after SREG turns interrupts on again.
        let [save, restore] = [In, Out].map(|opcode| opcode.with(&[cpu.tmp]).with_imm(io::SREG));
        out.extend([save, Cli.with(&[]), high, restore, low]);
    }
}
