//! How test firmware talks to its host: avr-libc's exit, avrtest's system calls and simavr's registers.

use std::io::Read;

use super::Machine;
use crate::isa::cpu::Outcome;
use crate::memory::cell;
use crate::stop::{FaultKind, Stop};

/// Addresses that mean something to the host. [`Firmware`](crate::Firmware) finds them in an ELF file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    /// The endless loop that avr-libc's `exit` ends in, with the status in r25:r24.
    pub exit_loop: Option<u32>,
    /// simavr's console: a byte written to this I/O register's data address is output.
    pub console_register: Option<u16>,
    /// simavr's command register, through which firmware can exit.
    pub command_register: Option<u16>,
}

impl Conventions {
    pub(super) fn claims(&self, address: u32) -> bool {
        [self.console_register, self.command_register].contains(&Some(address as u16))
    }
}

impl Machine {
    pub fn set_conventions(&mut self, conventions: Conventions) {
        for address in [conventions.console_register, conventions.command_register].into_iter().flatten() {
            if u32::from(address) < self.device.ram_start {
                self.update_cells(address.into()..u32::from(address) + 1, cell::PLAIN, 0);
            }
        }
        self.conventions = conventions;
    }

    /// Supplies avrtest's standard input, which is otherwise empty.
    pub fn set_input(&mut self, input: impl Read + Send + 'static) {
        self.input = Some(Box::new(input));
    }

    /// What the program has sent since the last call: to any USART, simavr's console or avrtest's standard output.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.state.output)
    }

    /// What the program has sent to avrtest's standard error since the last call.
    pub fn take_error_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.state.error_output)
    }

    pub(super) fn status_argument(&self) -> i16 {
        i16::from_le_bytes([self.register(24), self.register(25)])
    }

    fn end_with(&mut self, stop: Stop) {
        self.state.ending = Some(stop);
        self.horizon = 0;
    }

    /// Returns whether the address is one of simavr's.
    pub(super) fn write_host_register(&mut self, address: u32, byte: u8) -> bool {
        if !self.conventions.claims(address) {
            return false;
        }
        if self.conventions.console_register == Some(address as u16) {
            self.state.output.push(byte);
        } else if let 4 | 5 = byte {
            self.end_with(Stop::Exit(i16::from(byte) - 4));
        }
        true
    }

    fn give_result(&mut self, first_register: u8, bytes: &[u8]) {
        for (number, &byte) in (first_register..).zip(bytes) {
            self.set_register(number, byte);
            self.step.registers_written |= 1 << number;
        }
    }

    pub(super) fn system_call(&mut self, number: u8) -> Outcome {
        let argument = self.register(24);
        match number {
            // Logging and performance meters, which avrtest's plain build ignores too.
            0..=3 | 5..=11 => {}
            4 => self.ticks(argument)?,
            24 => self.state.error_output.push(argument),
            // The command line, which is empty: argc, argv and the environment.
            27 => self.give_result(20, &[0; 6]),
            28 => {
                let mut byte = [0];
                let has_read = self.input.as_mut().is_some_and(|input| input.read_exact(&mut byte).is_ok());
                self.give_result(24, &if has_read { [byte[0], 0] } else { [0xff; 2] });
            }
            29 => self.state.output.push(argument),
            30 => self.end_with(Stop::Exit(self.status_argument())),
            31 => self.end_with(Stop::Abort),
            _ => return self.fault(FaultKind::SystemCall(number)),
        }
        // It took no cycles, so the horizon no longer bounds the instruction count.
        self.horizon = 0;
        Ok(())
    }

    /// Commands 0 and 1 read the cycle and instruction counters. Bits 3 and 4 reset them.
    fn ticks(&mut self, command: u8) -> Outcome {
        let counts = [self.state.cycles, self.state.instructions];
        match usize::from(command) {
            which @ (0 | 1) => {
                self.give_result(22, &(counts[which] - self.state.tick_origins[which]).to_le_bytes()[..4])
            }
            2..=7 => return self.fault(FaultKind::SystemCall(4)),
            resets => {
                for which in (0..2).filter(|which| resets & 8 << which != 0) {
                    self.state.tick_origins[which] = counts[which];
                }
            }
        }
        Ok(())
    }
}
