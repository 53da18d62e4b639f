//! Getting a program ready to be called: by its own start-up code, or without.

use spillc_ir::Arch;

use super::{Event, Guest};
use crate::image::Segment;
use crate::registers::Reg;
use crate::target::{AVR_DATA, AVR_DATA_END};
use crate::{Bits, Buffer, Placement, Signature, Value};

/// The part of a thread's control block that compiled code reads: its own address, and the stack protector's value.
const THREAD_BLOCK: u64 = 64;

impl Guest {
    /// Prepares to run the whole program from its entry point, as after a reset or an `exec`.
    pub fn start_program(&mut self) {
        let (stack, abi) = (self.machine.stack(), &self.boundary.abi);
        self.base_sp = match abi.target.arch {
            Arch::Avr => abi.target.pointer(stack.end) - abi.sp_bias,
            _ => crate::unicorn::linux::initial_stack(&mut *self.machine, &self.image),
        };
        self.machine.set(Reg::Sp, self.base_sp.into());
        (self.pc, self.call) = (self.image.entry, None);
        self.start_meter();
    }

    /// Runs the program's own start-up code up to `main`, and returns the arguments that `main` is given.
    pub fn run_to_main(&mut self, limit: u64) -> Result<Vec<Value>, Event> {
        let main =
            self.image.symbol("main").ok_or_else(|| Event::CannotJudge("the program has no `main`".into()))?.location;
        self.start_program();
        self.machine.set_breakpoint(main, true);
        let reached = self.run_to_breakpoint(limit);
        self.machine.set_breakpoint(main, false);
        reached?;
        if self.pc != main {
            return Err(self.at_breakpoint());
        }
        let pointer = self.image.target.arch.pointer_bits();
        if self.image.target.arch == Arch::Avr {
            // That is where a call through a null pointer goes.
            self.machine.set_breakpoint(0, main != 0);
            // Nothing on its stack is needed again, and its start-up code passes no arguments.
            return Ok(vec![vec![Bits::new(0, pointer)]; 3]);
        }
        self.stack_top = self.machine.get(Reg::Sp) as u64;
        let mut signature = Signature::of_integers(0, &[32, pointer, pointer]);
        signature.params[0].extension = crate::Extension::Junk;
        self.enter_stub(&signature)
    }

    /// Does what start-up code would, for a program that has none: sets up variables and thread-local storage. Returns the
    /// constructors that should then be called.
    pub fn start_without_main(&mut self) -> Result<Vec<u64>, String> {
        let (image, arch) = (self.image.clone(), self.image.target.arch);
        if arch == Arch::Avr {
            // Constants that are read through a window onto flash are in place already.
            let ram = image.target.device().map_or(0..0, |device| device.ram());
            let in_ram = |location| {
                ram.contains(&(image.target.pointer(location) as u32)) && (AVR_DATA..AVR_DATA_END).contains(&location)
            };
            for segment in image.segments.iter().filter(|segment| in_ram(segment.memory.start)) {
                self.initialise(segment.memory.start, segment);
            }
        } else if let Some(thread) = image.symbol(spillc_link::THREAD_POINTER) {
            self.machine.set(Reg::Thread, thread.location.into());
        } else if image.thread_locals.is_some() || image.symbol("__stack_chk_fail").is_some() {
            let (size, align) =
                (image.thread_local_bytes(), image.thread_locals.as_ref().map_or(1, |segment| segment.align));
            let start = self
                .machine
                .allocate(&Buffer { size: size + THREAD_BLOCK, align, placement: Placement::Anywhere })?
                .location;
            image.thread_locals.iter().for_each(|segment| self.initialise(start, segment));
            let thread = Bits::new((start + size).into(), arch.pointer_bits());
            _ = self.write(start + size, &thread.to_memory(arch.is_big_endian()));
            self.machine.set(Reg::Thread, thread.low());
        }
        let table = |name: &str| {
            let bound = |end| image.symbol(&format!("__{name}_{end}")).map(|symbol| symbol.location);
            let (start, end) = bound("start").zip(bound("end")).unwrap_or_default();
            let bytes = image.bytes_at(start).get(..end.saturating_sub(start) as usize).unwrap_or(&[]);
            let pointers = bytes.chunks_exact(arch.pointer_bits() as usize / 8);
            pointers.map(|bytes| Bits::from_memory(bytes, arch.is_big_endian()).low() as u64 * image.target.code_unit())
        };
        Ok(table("ctors").rev().chain(table("init_array")).collect())
    }

    fn initialise(&mut self, location: u64, segment: &Segment) {
        let mut bytes = self.image.initial_bytes(segment).to_vec();
        bytes.resize((segment.memory.end - segment.memory.start) as usize, 0);
        _ = self.write(location, &bytes);
    }
}
