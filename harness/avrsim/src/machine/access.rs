//! Loads and stores that are not plainly allowed: I/O, mapped flash, watched bytes and faults.

use avr_parts::{Core, Device, Features};

use super::interpret::{Interpreter, Word};
use super::{Machine, Write};
use crate::io::{Bus, Peripherals};
use crate::isa::cpu::{self, IO_SPH, IO_SPL, IO_SREG, Outcome, Slot};
use crate::isa::{Op, has_byte_pointers};
use crate::memory::cell;
use crate::stop::FaultKind;

/// The mask at which data addresses wrap.
pub(super) fn address_mask(device: &Device) -> u32 {
    if device.has(Features::RAMPD) {
        0xff_ffff
    } else if has_byte_pointers(device) {
        0xff
    } else {
        0xffff
    }
}

impl Machine {
    #[cold]
    pub(super) fn load_slowly(&mut self, address: u32) -> Outcome<u8> {
        let address = address & address_mask(self.device);
        if let Some(offset) = self.offset_in_mapped_flash(address) {
            self.state.cycles += 1;
            return Ok(self.program.byte(self.state.slots[Slot::FLASH_WINDOW] + offset));
        }
        if self.admit(address, false)? & cell::PLAIN != 0 {
            return Ok(self.state.memory.values[address as usize]);
        }
        let Some(io_address) = address.checked_sub(self.device.io_offset().into()) else {
            return Ok(self.register(address as u8));
        };
        // XMEGA's loads need their last cycle only for RAM.
        if self.device.core == Core::Xmega
            && matches!(self.program.decode(self.state.pc).op, Op::Ld | Op::LdInc | Op::LdDec | Op::Lds)
        {
            self.state.cycles -= 1;
            self.horizon = 0;
        }
        if let Some(Word(byte)) = cpu::read_own_register(&Interpreter::<false>::new(self, 0), io_address) {
            return Ok(byte as u8);
        }
        let now = self.state.cycles.saturating_sub(1);
        let read = self.with_peripherals(now, |peripherals, bus| peripherals.read(bus, address));
        self.open_if_plain(address);
        read.or_else(|kind| self.fault(kind))
    }

    #[cold]
    pub(super) fn store_slowly(&mut self, address: u32, byte: u8) -> Outcome {
        let address = address & address_mask(self.device);
        if self.offset_in_mapped_flash(address).is_some() {
            return self.fault(FaultKind::Forbidden { address, write: true });
        }
        let flags = self.admit(address, true)?;
        if flags & cell::PLAIN != 0 {
            self.state.memory.values[address as usize] = byte;
        } else if let Some(io_address) = address.checked_sub(self.device.io_offset().into()) {
            self.store_io(address, io_address, byte)?;
        } else {
            self.set_register(address as u8, byte);
            self.step.registers_written |= 1 << address;
        }
        if flags & cell::WATCHED != 0 {
            self.state.writes.push(Write { pc: self.pc(), address, value: byte });
        }
        Ok(())
    }

    fn store_io(&mut self, address: u32, io_address: u32, byte: u8) -> Outcome {
        if matches!(io_address, IO_SPL | IO_SPH) {
            return self.write_half_of_sp(io_address == IO_SPH, byte);
        }
        self.end_sp_masking();
        if io_address == IO_SREG {
            return cpu::write_sreg(&mut Interpreter::<false>::new(self, 0), Word(byte.into()));
        }
        if let Some(slot) = cpu::extension_register(self.device, io_address) {
            self.state.slots[slot] = byte.into();
            return Ok(());
        }
        if self.write_host_register(address, byte) {
            return Ok(());
        }
        let written =
            self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.write(bus, address, byte));
        self.open_if_plain(address);
        self.horizon = 0;
        written.or_else(|kind| self.fault(kind))
    }

    /// What SBI and CBI leave in the other bits of a register.
    pub(super) fn bits_to_write_back(&mut self, address: u32) -> u32 {
        let is_plain = self.state.memory.cell(address) & cell::PLAIN != 0;
        if is_plain {
            return self.state.memory.values[address as usize].into();
        }
        self.with_peripherals(self.state.cycles, |peripherals, bus| peripherals.bits_to_write_back(bus, address)).into()
    }

    fn offset_in_mapped_flash(&self, address: u32) -> Option<u32> {
        let window = self.device.mapped_flash?;
        address.checked_sub(window.data_start).filter(|&offset| offset < window.size)
    }

    /// Applies the permissions and the rule about free stack, and returns the byte's flags.
    fn admit(&mut self, address: u32, write: bool) -> Outcome<u8> {
        let flags = self.state.memory.cell(address);
        if flags & if write { cell::WRITE } else { cell::READ } == 0 {
            let exists = flags & cell::PLAIN != 0 || address < self.device.ram_start;
            let kind =
                if exists { FaultKind::Forbidden { address, write } } else { FaultKind::Unmapped { address, write } };
            return self.fault(kind);
        }
        if flags & cell::STACK != 0 && address <= self.sp().into() {
            self.touch_free_stack(address, write)?;
        }
        Ok(flags)
    }

    /// Lets later accesses to a register that only stores a value take the fast path.
    fn open_if_plain(&mut self, address: u32) {
        // XMEGA times I/O differently from RAM, and on both new cores any I/O write ends the masking after SPL.
        if !self.device.writes_low_byte_first()
            && !self.conventions.claims(address)
            && self.state.peripherals.as_ref().is_some_and(|peripherals| peripherals.is_plain(address))
        {
            self.state.memory.update(address..address + 1, 0, cell::PLAIN);
        }
    }

    pub(super) fn with_peripherals<T>(&mut self, now: u64, action: impl FnOnce(&mut Peripherals, &mut Bus) -> T) -> T {
        let state = &mut self.state;
        let peripherals =
            state.peripherals.get_or_insert_with(|| Box::new(Peripherals::new(self.device, &mut state.memory)));
        let mut bus = Bus {
            now,
            values: &mut state.memory.values,
            output: &mut state.output,
            flash_window: &mut state.slots[Slot::FLASH_WINDOW],
            levels_in_service: state.interrupts.levels_in_service,
        };
        action(peripherals, &mut bus)
    }
}
