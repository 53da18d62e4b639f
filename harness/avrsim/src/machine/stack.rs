//! The stack pointer: its depth, its bounds, and writes to it in two halves.
//!
//! Pushes and pops compare SP with a *window*: a run of ordinary bytes that the stack has already reached. Only at the
//! window's edges do they come here, to be checked and recorded, and the window then grows.

use std::ops::Range;

use avr_parts::Features;

use super::Machine;
use crate::isa::Op;
use crate::isa::cpu::{IO_SPL, Outcome, Slot};
use crate::memory::cell;
use crate::stop::FaultKind;

/// After this many instructions, a write to one half of SP is taken to be all there is.
const LONGEST_SPLIT: u64 = 16;
/// On XMEGA and AVRxt, a write to SPL holds interrupts off for this many instructions.
const MASKED_AFTER_SPL: u64 = 4;
/// How far back, in words, a frame's allocation may have read SP.
const LONGEST_ALLOCATION: u32 = 64;
/// The low register of the frame pointer.
const Y: u8 = 28;

/// What to check about the stack. The default checks nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackChecks {
    /// The bytes that belong to the stack. Growing out of their bottom is a fault. Loading SP with an address
    /// elsewhere, as a scheduler does, is not.
    pub range: Range<u32>,
    /// Whether it is a fault to touch a byte of `range` at or below SP.
    pub free_stack: bool,
    /// The address of a pointer to the end of a heap that grows into `range`: avr-libc's `__brkval`.
    pub heap_end_pointer: Option<u32>,
    /// Whether it is a fault if an interrupt could be taken between writes to the two halves of SP.
    pub split_writes: bool,
}

#[derive(Clone, Default)]
pub(super) struct Stack {
    checks: StackChecks,
    lowest: u16,
    torn: Option<Torn>,
}

/// SP with one half written.
#[derive(Clone)]
struct Torn {
    is_high_half: bool,
    /// The word address of the write, and the instruction count before it.
    pc: u32,
    instructions: u64,
    old_sp: u32,
    old_window: [u32; 2],
    masks_interrupts: bool,
    /// The first boundary since at which an interrupt could have been taken.
    exposed_at: Option<u32>,
}

impl Machine {
    pub fn sp(&self) -> u16 {
        self.state.slots[Slot::SP] as u16
    }

    pub fn set_sp(&mut self, sp: u16) {
        self.state.slots[Slot::SP] = sp.into();
        self.state.stack.torn = None;
        self.close_stack_window();
    }

    /// The lowest that SP has been since [`reset_lowest_sp`](Self::reset_lowest_sp). It leaves out the moment between
    /// the halves of a write, and time spent below [`StackChecks::range`] on other stacks.
    pub fn lowest_sp(&self) -> u16 {
        self.state.stack.lowest
    }

    pub fn reset_lowest_sp(&mut self) {
        self.state.stack.lowest = self.sp();
        self.close_stack_window();
    }

    pub fn check_stack(&mut self, checks: StackChecks) {
        if self.state.stack.checks.free_stack {
            self.update_cells(self.state.stack.checks.range.clone(), cell::STACK, 0);
        }
        if checks.free_stack {
            self.update_cells(checks.range.start..checks.range.end.min(0x10000), 0, cell::STACK);
        }
        self.state.stack.checks = checks;
        self.close_stack_window();
    }

    fn set_window(&mut self, [low, high]: [u32; 2]) {
        self.state.slots[Slot::STACK_LOW] = low;
        self.state.slots[Slot::STACK_HIGH] = high;
    }

    fn window(&self) -> [u32; 2] {
        [self.state.slots[Slot::STACK_LOW], self.state.slots[Slot::STACK_HIGH]]
    }

    /// Leaves the window with no byte in it. SP is not taken to be inside, since its depth may not be recorded yet.
    pub(super) fn close_stack_window(&mut self) {
        const CLOSED: [u32; 2] = [u32::MAX, 0];
        self.set_window(CLOSED);
        if let Some(torn) = &mut self.state.stack.torn {
            torn.old_window = CLOSED;
        }
    }

    /// The lowest address that the stack may use now.
    fn stack_floor(&self) -> u32 {
        let checks = &self.state.stack.checks;
        let heap_end = checks.heap_end_pointer.and_then(|pointer| self.data(pointer, 2).ok());
        checks.range.start.max(heap_end.map_or(0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).into()))
    }

    /// Records that SP has a new, whole value, and widens the window to it if all the bytes on the way are ordinary.
    fn arrive(&mut self) {
        let sp = self.state.slots[Slot::SP];
        let floor = self.stack_floor();
        if sp + 1 >= floor {
            self.state.stack.lowest = self.state.stack.lowest.min(sp as u16);
        }
        const ORDINARY: u8 = cell::PLAIN | cell::READ | cell::WRITE;
        let is_ordinary = |address| self.state.memory.cell(address) & (ORDINARY | cell::WATCHED) == ORDINARY;
        let [low, high] = self.window();
        let joins = low <= high
            && (sp + 1 >= floor) == (low + 1 >= floor)
            && (sp + 1..=low).chain(high + 1..=sp).all(is_ordinary);
        self.set_window(if joins { [low.min(sp), high.max(sp)] } else { [sp, sp] });
    }

    #[cold]
    pub(super) fn push_slowly(&mut self, byte: u8) -> Outcome {
        self.settle_sp()?;
        let sp = self.state.slots[Slot::SP];
        let below = sp.wrapping_sub(1) & self.sp_mask();
        let range = &self.state.stack.checks.range;
        if !range.is_empty() && (range.start..=self.stack_floor()).contains(&(sp + 1)) {
            return self.fault(FaultKind::StackOverflow { sp: sp as u16 });
        }
        // The byte is no longer free by the time it is written.
        self.state.slots[Slot::SP] = below;
        if let Err(halt) = self.store_slowly(sp, byte) {
            self.state.slots[Slot::SP] = sp;
            return Err(halt);
        }
        self.arrive();
        Ok(())
    }

    #[cold]
    pub(super) fn pop_slowly(&mut self) -> Outcome<u8> {
        self.settle_sp()?;
        let above = (self.state.slots[Slot::SP] + 1) & self.sp_mask();
        let byte = self.load_slowly(above)?;
        self.state.slots[Slot::SP] = above;
        self.arrive();
        Ok(byte)
    }

    fn sp_mask(&self) -> u32 {
        if self.device.has(Features::SP8) { 0xff } else { 0xffff }
    }

    /// An access to a byte of the stack's range that is not above SP.
    pub(super) fn touch_free_stack(&mut self, address: u32, write: bool) -> Outcome {
        if address < self.stack_floor() {
            self.state.memory.update(address..address + 1, cell::STACK, 0);
        } else if self.state.stack.torn.is_none() {
            return self.fault(FaultKind::FreeStack { address, write, sp: self.sp() });
        }
        Ok(())
    }

    pub(super) fn write_half_of_sp(&mut self, is_high_half: bool, byte: u8) -> Outcome {
        if self.device.has(Features::SP8) {
            let old_sp = self.state.slots[Slot::SP];
            return if is_high_half { Ok(()) } else { self.move_sp(byte.into(), old_sp, self.state.pc) };
        }
        if self.state.stack.torn.as_ref().is_some_and(|torn| torn.is_high_half == is_high_half) {
            self.settle_sp()?;
        }
        let old_sp = self.state.slots[Slot::SP];
        let sp = if is_high_half { old_sp & 0xff | u32::from(byte) << 8 } else { old_sp & 0xff00 | u32::from(byte) };
        self.horizon = 0;
        let Some(torn) = self.state.stack.torn.take() else {
            let old_window = self.window();
            self.close_stack_window();
            self.state.slots[Slot::SP] = sp;
            self.state.stack.torn = Some(Torn {
                is_high_half,
                pc: self.state.pc,
                instructions: self.state.instructions,
                old_sp,
                old_window,
                masks_interrupts: !is_high_half && self.device.writes_low_byte_first(),
                exposed_at: None,
            });
            return Ok(());
        };
        if let Some(boundary) = torn.exposed_at.filter(|_| self.state.stack.checks.split_writes) {
            return self.fault(FaultKind::SplitStackPointer { boundary });
        }
        self.set_window(torn.old_window);
        self.move_sp(sp, torn.old_sp, if is_high_half { torn.pc } else { self.state.pc })
    }

    /// Completes a write to SP. The instruction at the word address `spl_write` gave the low half.
    fn move_sp(&mut self, sp: u32, old_sp: u32, spl_write: u32) -> Outcome {
        let (range, floor) = (&self.state.stack.checks.range, self.stack_floor());
        let wraps = sp > old_sp && sp >= self.state.memory.end();
        let leaves = !range.is_empty() && old_sp + 1 >= floor && (sp + 1 < floor || wraps);
        let [low, high] = self.window();
        if leaves && !(low..=high).contains(&sp) && self.derives_from_sp(spl_write) {
            self.close_stack_window();
            return self.fault(FaultKind::StackOverflow { sp: sp as u16 });
        }
        self.state.slots[Slot::SP] = sp;
        self.arrive();
        Ok(())
    }

    /// Whether the byte written to SPL at a word address was computed from SP, as a frame is, rather than loaded, as
    /// another task's stack is. Reads the straight-line code before it, and follows the byte through the frame.
    fn derives_from_sp(&self, pc: u32) -> bool {
        let spl = u32::from(self.device.io_offset()) + IO_SPL;
        let mut register = self.program.decode(pc).d;
        // Its offset from Y, while it is spilled.
        let mut slot = None;
        for earlier in (pc.saturating_sub(LONGEST_ALLOCATION)..pc).rev().map(|pc| self.program.decode(pc)) {
            let is_load = matches!(earlier.op, Op::Ldi | Op::Lds | Op::Ld | Op::LdInc | Op::LdDec | Op::Pop);
            match (earlier.op, slot) {
                (Op::Ret | Op::Reti, _) => return false,
                (Op::St, Some(offset)) if (earlier.r, earlier.k) == (Y, offset) => (register, slot) = (earlier.d, None),
                (op, Some(_)) if earlier.d & !1 == Y && (is_load || matches!(op, Op::Mov | Op::Movw)) => return false,
                (_, Some(_)) => {}
                (Op::Movw, _) if earlier.d == register & !1 => register = earlier.r | register & 1,
                _ if earlier.d != register => {}
                (Op::In, _) => return earlier.k == spl,
                (Op::Mov, _) => register = earlier.r,
                (Op::Ld, _) if earlier.r == Y => slot = Some(earlier.k),
                _ if is_load => return false,
                _ => {}
            }
        }
        false
    }

    /// Takes SP as it stands, though only one half was written.
    fn settle_sp(&mut self) -> Outcome {
        let Some(torn) = self.state.stack.torn.take() else { return Ok(()) };
        self.set_window(torn.old_window);
        self.move_sp(self.state.slots[Slot::SP], torn.old_sp, torn.pc)
    }

    pub(super) fn is_sp_torn(&self) -> bool {
        self.state.stack.torn.is_some()
    }

    /// Whether a recent write to SPL keeps interrupts away.
    pub(super) fn is_masked_by_sp_write(&self) -> bool {
        let torn = self.state.stack.torn.as_ref();
        torn.is_some_and(|torn| {
            torn.masks_interrupts && self.state.instructions - torn.instructions <= MASKED_AFTER_SPL
        })
    }

    pub(super) fn end_sp_masking(&mut self) {
        if let Some(torn) = &mut self.state.stack.torn {
            torn.masks_interrupts = false;
        }
    }

    /// To be called at each instruction boundary while SP is torn.
    pub(super) fn watch_torn_sp(&mut self) -> Outcome {
        let boundary = self.accepts_interrupt().then(|| self.pc());
        let Some(torn) = &mut self.state.stack.torn else { return Ok(()) };
        torn.exposed_at = torn.exposed_at.or(boundary);
        if self.state.instructions - torn.instructions > LONGEST_SPLIT { self.settle_sp() } else { Ok(()) }
    }
}
