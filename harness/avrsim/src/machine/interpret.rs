//! The interpreter: the semantics over plain numbers, with the common case of each access in line.

use std::ops::{Index, IndexMut};

use avr_parts::Device;

use super::{Access, Cost, Machine};
use crate::isa::cpu::{Binary, Cpu, Halt, Outcome, Slot, Slots, Value, value_operators};
use crate::isa::{Instruction, Op, des, semantics};
use crate::stop::{Dependence, Fault, FaultKind, Stop};

#[derive(Clone, Copy)]
pub(crate) struct Word(pub u32);

impl Word {
    #[inline(always)]
    fn binary(self, op: Binary, other: Self) -> Self {
        Self(op.apply(self.0, other.0))
    }

    #[inline(always)]
    fn constant(self, number: u32) -> Self {
        Self(number)
    }
}

value_operators!(Word);

impl Value for Word {
    #[inline(always)]
    fn is_zero(self) -> Self {
        Self((self.0 == 0).into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Registers(pub [u32; Slot::COUNT]);

impl Index<Slot> for Registers {
    type Output = u32;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &u32 {
        &self.0[slot.index()]
    }
}

impl IndexMut<Slot> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut u32 {
        &mut self.0[slot.index()]
    }
}

impl Slots for Registers {
    type Value = Word;

    fn constant(&self, number: u32) -> Word {
        Word(number)
    }

    fn get(&self, slot: Slot) -> Word {
        Word(self[slot])
    }

    fn set(&mut self, slot: Slot, value: Word) {
        self[slot] = value.0;
    }
}

/// One instruction in progress. With `RECORD`, what it does is noted in `Machine::step`.
pub(super) struct Interpreter<'a, const RECORD: bool> {
    pub machine: &'a mut Machine,
    /// Where execution goes on, in words.
    pub next: u32,
}

impl<'a, const RECORD: bool> Interpreter<'a, RECORD> {
    #[inline(always)]
    pub fn new(machine: &'a mut Machine, next: u32) -> Self {
        Self { machine, next }
    }

    #[inline(always)]
    fn record(&mut self, address: u32, value: u8, write: bool) {
        if RECORD {
            let address = address & super::access::address_mask(self.machine.device);
            self.machine.step.note(Access { address, value, write });
        }
    }
}

impl<const RECORD: bool> Slots for Interpreter<'_, RECORD> {
    type Value = Word;

    #[inline(always)]
    fn constant(&self, number: u32) -> Word {
        Word(number)
    }

    #[inline(always)]
    fn get(&self, slot: Slot) -> Word {
        Word(self.machine.state.slots[slot])
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, value: Word) {
        if RECORD && slot.0 < 32 {
            self.machine.step.registers_written |= 1 << slot.0;
        }
        self.machine.state.slots[slot] = value.0;
    }
}

impl<const RECORD: bool> Cpu for Interpreter<'_, RECORD> {
    #[inline(always)]
    fn device(&self) -> &'static Device {
        self.machine.device
    }

    #[inline(always)]
    fn next_pc(&self) -> u32 {
        self.next
    }

    #[inline(always)]
    fn load(&mut self, Word(address): Word) -> Outcome<Word> {
        let state = &self.machine.state;
        let byte = match state.memory.limits.get(address as usize) {
            Some(limits) if state.slots[Slot::SP] < limits.read.into() => state.memory.values[address as usize],
            _ => self.machine.load_slowly(address)?,
        };
        self.record(address, byte, false);
        Ok(Word(byte.into()))
    }

    #[inline(always)]
    fn store(&mut self, Word(address): Word, Word(byte): Word) -> Outcome {
        let state = &mut self.machine.state;
        match state.memory.limits.get(address as usize) {
            Some(limits) if state.slots[Slot::SP] < limits.write.into() => {
                state.memory.values[address as usize] = byte as u8;
            }
            _ => self.machine.store_slowly(address, byte as u8)?,
        }
        self.record(address, byte as u8, true);
        Ok(())
    }

    #[inline(always)]
    fn store_bits(&mut self, address: u32, mask: u32, set: bool) -> Outcome {
        let others = self.machine.bits_to_write_back(address) & !mask;
        self.store(Word(address), Word(if set { others | mask } else { others }))
    }

    #[inline(always)]
    fn load_flash(&mut self, Word(address): Word) -> Outcome<Word> {
        Ok(Word(self.machine.program.byte(address & (2 * self.machine.pc_mask + 1)).into()))
    }

    #[inline(always)]
    fn push(&mut self, Word(byte): Word) -> Outcome {
        let state = &mut self.machine.state;
        let sp = state.slots[Slot::SP];
        if sp > state.slots[Slot::STACK_LOW] {
            state.memory.values[sp as usize] = byte as u8;
            state.slots[Slot::SP] = sp - 1;
        } else {
            self.machine.push_slowly(byte as u8)?;
        }
        self.record(sp, byte as u8, true);
        Ok(())
    }

    #[inline(always)]
    fn pop(&mut self) -> Outcome<Word> {
        let state = &mut self.machine.state;
        let sp = state.slots[Slot::SP];
        let byte = if sp < state.slots[Slot::STACK_HIGH] {
            state.slots[Slot::SP] = sp + 1;
            state.memory.values[sp as usize + 1]
        } else {
            self.machine.pop_slowly()?
        };
        self.record(sp + 1, byte, false);
        Ok(Word(byte.into()))
    }

    #[inline(always)]
    fn branch(&mut self, Word(condition): Word, target: u32, cycles: u8) -> Outcome {
        if condition != 0 {
            self.jump(Word(target))?;
            self.machine.state.cycles += u64::from(cycles);
        }
        Ok(())
    }

    #[inline(always)]
    fn jump(&mut self, target: Word) -> Outcome {
        if target.0 & self.machine.pc_mask == self.machine.state.pc {
            self.machine.spin()?;
        }
        self.transfer(target);
        Ok(())
    }

    #[inline(always)]
    fn transfer(&mut self, Word(target): Word) {
        self.next = target;
    }

    #[inline(always)]
    fn unmask(&mut self, hold: Word) -> Outcome {
        self.set(Slot::HOLD, hold);
        self.machine.horizon = 0;
        Ok(())
    }

    #[inline(always)]
    fn special(&mut self, instruction: &Instruction) -> Outcome {
        self.next = self.machine.execute_special::<RECORD>(instruction.op, self.next)?;
        Ok(())
    }
}

impl Machine {
    /// Executes one instruction and counts it. If it cannot complete, nothing is counted and `halted` says why.
    #[inline(always)]
    pub(super) fn execute<const RECORD: bool>(&mut self, instruction: &Instruction) -> Outcome {
        let (pc, start) = (self.state.pc, self.state.cycles);
        // Counted first, since peripherals see an access in the instruction's last cycle.
        self.state.cycles += u64::from(instruction.cycles);
        // A branch, so that the host need not wait for this instruction to load before it fetches the next.
        let mut after = pc + 1;
        if instruction.words != 1 {
            std::hint::cold_path();
            after = std::hint::black_box(pc + 2);
        }
        let mut cpu = Interpreter::<RECORD>::new(self, after);
        let outcome = semantics::execute(&mut cpu, instruction);
        let next = cpu.next;
        if outcome.is_err() {
            self.state.cycles = start;
            return outcome;
        }
        self.state.pc = next & self.pc_mask;
        self.state.instructions += 1;
        if self.profile.is_some() {
            self.charge(pc, Cost { executions: 1, cycles: self.state.cycles - start });
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn fetch(&mut self) -> Instruction {
        let pc = self.state.pc;
        loop {
            match self.program.decoded.get(pc as usize) {
                Some(known) if known.op != Op::Undecoded => return *known,
                Some(_) => _ = self.program.fetch(pc),
                None => return Instruction::beyond_the_program(self.program.breakpoints.contains(&pc)),
            }
        }
    }

    /// Executes at least one instruction, and goes on to the horizon.
    pub(super) fn interpret(&mut self) -> Outcome {
        loop {
            let instruction = self.fetch();
            self.execute::<false>(&instruction)?;
            if self.state.cycles >= self.horizon {
                return Ok(());
            }
        }
    }

    pub(crate) fn charge(&mut self, pc: u32, cost: Cost) {
        if let Some(profile) = &mut self.profile {
            if profile.len() <= pc as usize {
                profile.resize(self.program.decoded.len().max(pc as usize + 1), Cost::default());
            }
            profile[pc as usize].executions += cost.executions;
            profile[pc as usize].cycles += cost.cycles;
        }
    }

    pub(super) fn halt<T>(&mut self, stop: Stop) -> Outcome<T> {
        self.halted = Some(stop);
        Err(Halt)
    }

    /// Blames the current instruction.
    #[cold]
    pub(super) fn fault<T>(&mut self, kind: FaultKind) -> Outcome<T> {
        self.halt(Stop::Fault(Fault { pc: self.pc(), kind }))
    }

    /// Returns where execution goes on.
    #[inline(never)]
    fn execute_special<const RECORD: bool>(&mut self, op: Op, next: u32) -> Outcome<u32> {
        // Decoded again so that the caller's copy can stay in registers.
        let instruction = if op == Op::Reti { Instruction::default() } else { self.program.decode(self.state.pc) };
        match op {
            Op::Reti => {
                let mut cpu = Interpreter::<RECORD>::new(self, next);
                semantics::pop_pc(&mut cpu)?;
                cpu.unmask(Word(1))?;
                let back = cpu.next;
                self.leave_interrupt();
                return Ok(back);
            }
            Op::Sleep => self.sleep(),
            Op::Des => self.des_round(instruction.k),
            Op::SystemCall => self.system_call(instruction.d)?,
            Op::Spm => self.fault(FaultKind::Unmodelled { register: "SPM".to_owned(), how: Dependence::Use })?,
            Op::Breakpoint => self.halt(Stop::Breakpoint)?,
            Op::Missing => self.fault(FaultKind::Missing { instruction, device: self.device.name })?,
            Op::Undefined => self.fault(FaultKind::Undefined(instruction))?,
            _ if instruction.k == 0xffff => self.fault(FaultKind::NoCode)?,
            _ => self.fault(FaultKind::Illegal(instruction))?,
        }
        Ok(next)
    }

    fn des_round(&mut self, round: u32) {
        let [block, key] = [0, 8].map(|low| u64::from_le_bytes(std::array::from_fn(|i| self.register(low + i as u8))));
        let decrypt = self.sreg() & 0x20 != 0;
        for (number, byte) in (0..).zip(des::round(block, key, round, decrypt).to_le_bytes()) {
            self.set_register(number, byte);
        }
        self.step.registers_written |= 0xff;
        // The first of a run of DES instructions takes a cycle more.
        self.state.cycles += u64::from(self.state.after_des != Some(self.state.instructions));
        self.state.after_des = Some(self.state.instructions + 1);
    }
}
