//! Crossing between the harness and the program: what each side is given, and the rules it is held to.
//!
//! The rules apply here only. Calls within a program may follow private conventions.

use std::ops::Range;

use crate::abi::{Abi, DIRECTION_FLAG, Passing, Plan, ReturnAddress, Transfer};
use crate::fault::Subject;
use crate::machine::Machine;
use crate::registers::{Field, Reg, name_of};
use crate::{Bits, Fault, FaultKind, Signature, Value};

/// The bytes above the stack arguments that stand for the caller's own frame. A small stack spares fewer.
const CALLER_FRAME: u64 = 64;

/// What a callee owes its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    Function,
    /// avr-gcc saves no registers in `main`, since nothing uses them after it.
    AvrMain,
    /// An AVR interrupt handler may find anything in the zero register, and must restore every register and flag.
    AvrHandler,
}

/// A call from the harness that has not returned yet.
pub(crate) struct Frame {
    transfer: Transfer,
    /// SP before the return address was pushed.
    pub sp: u64,
    /// What must come back as it was.
    saved: Vec<(Field, u128)>,
    duty: Duty,
    result_pointer: Option<u128>,
    /// The parts of the caller's frame that are not lent to the callee.
    pub caller_frame: Vec<Range<u64>>,
}

impl Frame {
    pub fn wrong_part_of_result(&self, machine: &mut dyn Machine, expected: &Value) -> Option<Subject> {
        self.transfer.wrong_piece(machine, &self.transfer.plan.result, expected)
    }
}

/// A call from the program to a stub.
pub(crate) struct StubFrame {
    transfer: Transfer,
    pub return_address: u64,
}

impl StubFrame {
    /// SP before the return address was pushed.
    pub fn caller_sp(&self, abi: &Abi) -> u64 {
        abi.target.pointer(self.transfer.stack) - abi.sp_bias
    }

    pub fn wrong_part_of_argument(&self, machine: &mut dyn Machine, index: usize, expected: &Value) -> Option<Subject> {
        let Passing::Pieces(pieces) = self.transfer.plan.args.get(index)? else { return None };
        self.transfer.wrong_piece(machine, pieces, expected)
    }
}

pub(crate) struct Boundary {
    pub abi: Abi,
    pub junk: fastrand::Rng,
}

fn broken(reg: Reg, message: String) -> Fault {
    Fault::new(FaultKind::Abi, None, message).about(Subject::Register(reg))
}

impl Boundary {
    fn transfer(&self, plan: Plan, stack: u64) -> Transfer {
        Transfer { plan, target: self.abi.target.clone(), stack, blocks: Vec::new() }
    }

    fn sp_for(&self, lowest_used: u64) -> u64 {
        self.abi.target.pointer(lowest_used) - self.abi.sp_bias
    }

    fn fill_registers_with_junk(&mut self, machine: &mut dyn Machine) {
        for field in &self.abi.registers {
            machine.set(field.reg, self.junk.u128(..) & crate::bits::mask(field.bits));
        }
        self.abi.zero.into_iter().for_each(|zero| machine.set(zero, 0));
    }

    /// Sets the machine up as a caller would, in the stack below `top`.
    pub fn enter(
        &mut self,
        machine: &mut dyn Machine,
        top: u64,
        plan: Plan,
        args: &[Value],
        duty: Duty,
    ) -> Result<Frame, Fault> {
        let floor = machine.stack().start;
        let no_room = || Fault::new(FaultKind::StackOverflow, None, "the arguments do not fit on the stack");
        let mut low = top.saturating_sub(CALLER_FRAME.min((machine.stack().end - floor) / 256));
        let mut reserve = |size: u64, align: u64| {
            low =
                low.checked_sub(size).map(|low| low / align * align).filter(|&low| low >= floor).ok_or_else(no_room)?;
            Ok(low)
        };
        let blocks = plan.blocks.iter().map(|block| reserve(block.size, block.align)).collect::<Result<_, Fault>>()?;
        let stack = reserve(plan.stack_bytes, plan.stack_align.max(self.abi.stack_align))?;
        let return_slot = reserve(self.abi.return_address.stack_bytes(), 1)?;
        let lent = plan.blocks.iter().zip(&blocks as &Vec<u64>).rev().map(|(block, &start)| start..start + block.size);
        let caller_frame = crate::guest::without(stack + plan.stack_bytes..top, lent);
        let transfer = Transfer { blocks, ..self.transfer(plan, stack) };

        self.fill_registers_with_junk(machine);
        machine.set(Reg::Flags, self.junk.u128(..) & self.abi.flags.0 | self.abi.flags.1);
        if self.abi.has_x87 {
            machine.set(Reg::X87Depth, 0);
        }
        transfer.put_args(machine, args)?;
        let saved = match duty {
            Duty::Function => self.abi.saved.clone(),
            Duty::AvrMain => Vec::new(),
            Duty::AvrHandler => {
                self.abi.zero.into_iter().for_each(|zero| machine.set(zero, self.junk.u8(1..).into()));
                machine.set(Reg::Flags, machine.get(Reg::Flags) & self.abi.flags.0);
                self.abi.registers.iter().copied().chain([Field::low(Reg::Flags, 7)]).collect()
            }
        };
        let back = u128::from(machine.return_address());
        match self.abi.return_address {
            ReturnAddress::Register(reg) => machine.set(reg, back),
            ReturnAddress::Pushed { bytes } => {
                _ = machine.write(return_slot, &Bits::new(back, bytes as u32 * 8).to_memory(false))
            }
            ReturnAddress::PushedWords { bytes } => {
                _ = machine.write(return_slot, &Bits::new(back / 2, bytes as u32 * 8).to_memory(true))
            }
        }
        machine.set(Reg::Sp, self.sp_for(return_slot).into());
        Ok(Frame {
            sp: self.sp_for(stack),
            saved: saved.into_iter().map(|field| (field, machine.get_field(field))).collect(),
            duty,
            caller_frame,
            result_pointer: transfer.plan.echo.map(|(place, _)| transfer.load(machine, place)).transpose()?,
            transfer,
        })
    }

    /// Checks that SP is `expected`, and that the callee-saved registers are as they were.
    pub fn check_preserved(&self, machine: &dyn Machine, frame: &Frame, expected: u64) -> Result<(), Fault> {
        let (sp, arch) = (machine.get(Reg::Sp) as u64, self.abi.target.arch);
        if sp != expected {
            let side = if sp < expected { "low" } else { "high" };
            let by = sp.abs_diff(expected);
            return Err(broken(
                Reg::Sp,
                format!("the stack pointer came back {by} bytes too {side}: expected {expected:#x}, got {sp:#x}"),
            ));
        }
        for &(field, before) in &frame.saved {
            let after = machine.get_field(field);
            if after != before {
                let name = if field.reg == Reg::Flags { "sreg".to_owned() } else { name_of(arch, field) };
                return Err(broken(
                    field.reg,
                    format!("callee-saved {name} was not restored: expected {before:#x}, got {after:#x}"),
                ));
            }
        }
        Ok(())
    }

    /// Arrives in a frame by unwinding, with only its callee-saved registers intact.
    pub fn land(&mut self, machine: &mut dyn Machine, saved: &[(Field, u128)], sp: u64) {
        self.fill_registers_with_junk(machine);
        saved.iter().for_each(|&(field, value)| machine.set_field(field, value));
        machine.set(Reg::Sp, sp.into());
    }

    /// Checks the state in which a function has returned, and reads its result.
    pub fn leave(&self, machine: &mut dyn Machine, frame: &Frame, signature: &Signature) -> Result<Value, Fault> {
        let (plan, arch) = (&frame.transfer.plan, self.abi.target.arch);
        self.check_preserved(machine, frame, frame.sp + plan.pops)?;
        if frame.duty != Duty::AvrHandler {
            self.check_fixed_state(machine, plan.x87_results, "on return")?;
        }
        if let Some(((_, field), pointer)) =
            plan.echo.zip(frame.result_pointer).filter(|&((_, f), p)| machine.get_field(f) != p)
        {
            let (name, got) = (name_of(arch, field), machine.get_field(field));
            return Err(broken(
                field.reg,
                format!("{name} must return the address of the result: expected {pointer:#x}, got {got:#x}"),
            ));
        }
        frame.transfer.get(machine, &plan.result, &signature.result.ty, &|| "the result".into())
    }

    /// The rules that hold at calls and returns alike.
    fn check_fixed_state(&self, machine: &dyn Machine, x87_depth: u8, when: &str) -> Result<(), Fault> {
        if let Some(zero) = self.abi.zero.filter(|&zero| machine.get(zero) != 0) {
            let name = name_of(self.abi.target.arch, Field::low(zero, 8));
            return Err(broken(zero, format!("the zero register {name} holds {:#x} {when}", machine.get(zero))));
        }
        if self.abi.has_x87 && machine.get(Reg::Flags) & DIRECTION_FLAG != 0 {
            return Err(broken(Reg::Flags, format!("the direction flag is set {when}")));
        }
        match self.abi.has_x87.then(|| machine.get(Reg::X87Depth)) {
            Some(depth) if depth != x87_depth.into() => Err(broken(
                Reg::X87Depth,
                format!("the x87 stack holds {depth} values {when}, where it should hold {x87_depth}"),
            )),
            _ => Ok(()),
        }
    }

    /// Checks the state in which the program has called a stub, and reads the arguments.
    pub fn enter_stub(
        &self,
        machine: &mut dyn Machine,
        plan: Plan,
        signature: &Signature,
    ) -> Result<(StubFrame, Vec<Value>), Fault> {
        let return_slot = self.abi.target.location(machine.get(Reg::Sp) as u64).wrapping_add(self.abi.sp_bias);
        let mut transfer = self.transfer(plan, return_slot.wrapping_add(self.abi.return_address.stack_bytes()));
        let mut pushed = |bytes, big_endian| {
            let bytes = &mut [0; 8][..bytes as usize];
            let read = machine.read(return_slot, bytes).then(|| Bits::from_memory(bytes, big_endian).low() as u64);
            read.ok_or_else(|| {
                broken(Reg::Sp, format!("the stack pointer is {return_slot:#x}, where there is no memory"))
            })
        };
        let return_address = match self.abi.return_address {
            ReturnAddress::Pushed { bytes } => pushed(bytes, false)?,
            ReturnAddress::PushedWords { bytes } => pushed(bytes, true)? * 2,
            ReturnAddress::Register(reg) => machine.get(reg) as u64,
        };
        self.check_fixed_state(machine, 0, "at a call")?;
        transfer.find_blocks(machine)?;
        let mut args = Vec::with_capacity(signature.params.len());
        for (index, (passing, param)) in transfer.plan.args.iter().zip(&signature.params).enumerate() {
            args.push(match passing {
                Passing::Pieces(pieces) => {
                    transfer.get(machine, pieces, &param.ty, &|| format!("argument ${index}"))?
                }
                Passing::Copy { offset, .. } => {
                    vec![Bits::new((transfer.stack + offset).into(), self.abi.target.arch.pointer_bits())]
                }
            });
        }
        Ok((StubFrame { transfer, return_address }, args))
    }

    /// The rule for calls of functions that the compiler cannot see. It may misalign the stack for those that it can.
    pub fn check_alignment(&self, frame: &StubFrame) -> Result<(), Fault> {
        let (align, off) = (self.abi.stack_align, frame.transfer.stack % self.abi.stack_align);
        let message = || format!("the stack pointer is {off} past a multiple of {align} at a call");
        if off == 0 { Ok(()) } else { Err(broken(Reg::Sp, message())) }
    }

    /// Fills with junk the stack that belongs to a callee: its arguments, and what lies below them.
    fn trash_stack(&mut self, machine: &mut dyn Machine, transfer: &Transfer) {
        let (stack, below) = (machine.stack(), self.abi.stub_frame);
        let floor = if stack.contains(&transfer.stack) { machine.heap_end().max(stack.start) } else { transfer.stack };
        let start = transfer.stack.saturating_sub(below).max(floor).min(transfer.stack);
        let mut junk = vec![0; (transfer.stack + transfer.plan.stack_bytes - start) as usize];
        self.junk.fill(&mut junk);
        machine.write(start, &junk);
    }

    /// Returns from a stub as the worst legal callee would, with junk in every register and byte that it may change.
    pub fn leave_stub(
        &mut self,
        machine: &mut dyn Machine,
        frame: &StubFrame,
        signature: &Signature,
        result: &Value,
    ) -> Result<(), Fault> {
        let transfer = &frame.transfer;
        let echo = transfer
            .plan
            .echo
            .map(|(place, field)| Ok::<_, Fault>((field, transfer.load(machine, place)?)))
            .transpose()?;
        // The other conventions that can be stubbed preserve more than C does.
        use spillc_ir::Convention as C;
        if ![C::COLD, C::PRESERVE_MOST, C::PRESERVE_ALL].contains(&signature.convention) {
            let saved: Vec<_> = self.abi.saved.iter().map(|&field| (field, machine.get_field(field))).collect();
            self.fill_registers_with_junk(machine);
            saved.into_iter().for_each(|(field, value)| machine.set_field(field, value));
        }
        self.trash_stack(machine, transfer);
        let changing = self.abi.flags.0;
        machine.set(Reg::Flags, machine.get(Reg::Flags) & !changing | self.junk.u128(..) & changing);
        if self.abi.has_x87 {
            machine.set(Reg::X87Depth, transfer.plan.x87_results.into());
        }
        echo.into_iter().for_each(|(field, pointer)| machine.set_field(field, pointer));
        machine.set(Reg::Sp, (self.sp_for(transfer.stack) + transfer.plan.pops).into());
        transfer.put(machine, &transfer.plan.result, result)
    }
}
