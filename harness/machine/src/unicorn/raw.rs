//! What the Rust bindings of Unicorn do not offer.

#![expect(unsafe_code, reason = "each item says why it goes round the bindings")]

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};

use unicorn_engine::{ControlType, HookType, uc_ctl, uc_engine, uc_error, uc_hook_add, uc_version};

use super::{Cpu, blocks};

/// Unicorn reserves 1 GiB for translated code unless told otherwise.
pub const TRANSLATION_BYTES: u32 = 16 << 20;

fn version() -> (u8, u8, u8) {
    // SAFETY: both out-parameters may be null.
    let [major, minor, patch, _] = unsafe { uc_version(null_mut(), null_mut()) }.to_be_bytes();
    (major, minor, patch)
}

/// A Unicorn that the system provides is linked silently in place of the bundled one, and older ones fail on s390x.
pub fn check_version() -> Result<(), String> {
    let found @ (major, minor, patch) = version();
    if found < (2, 1, 4) {
        return Err(format!(
            "spillcheck was linked with the system's Unicorn {major}.{minor}.{patch}; rebuild it with UNICORN_NO_PKG_CONFIG=1"
        ));
    }
    Ok(())
}

/// Only for the controls that take one 32-bit number.
fn set_control(cpu: &Cpu, control: ControlType, value: u32) -> Result<(), uc_error> {
    // SAFETY: the handle is live, and the argument is what the control takes.
    unsafe { uc_ctl(cpu.get_handle(), control | ControlType::IO_WRITE, value) }.into()
}

pub fn limit_translations(cpu: &Cpu) -> Result<(), uc_error> {
    set_control(cpu, ControlType::TCG_BUFFER_SIZE, TRANSLATION_BYTES)
}

/// Calls [`blocks::on_block`] before each block. The bindings' own wrapper counts references in every call, which takes
/// longer than the hook does. It must be kept for as long as the CPU runs.
pub struct BlockHook(NonNull<Cpu>);

impl BlockHook {
    pub fn add(cpu: &Cpu) -> Result<BlockHook, uc_error> {
        extern "C" fn call(_: *mut uc_engine, pc: u64, size: u32, cpu: *mut Cpu) {
            // SAFETY: the `BlockHook` owns this handle and never uses it, and hooks do not nest.
            blocks::on_block(unsafe { &mut *cpu }, pc, size);
        }
        let (hook, mut id) = (BlockHook(NonNull::from(Box::leak(Box::new(cpu.clone())))), 0);
        let (kind, callback, data) = (HookType::BLOCK.0 as i32, call as *mut c_void, hook.0.as_ptr().cast());
        // SAFETY: `call` has the type of a block hook, and its data lives as long as the result.
        unsafe { uc_hook_add(cpu.get_handle(), &raw mut id, kind, callback, data, 1, 0) }.and(Ok(hook))
    }
}

impl Drop for BlockHook {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and nothing else frees it.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// Whether translated code asks after every memory access if a hook wants it to stop, and not only before each block.
///
/// That is a call, with every guest register written back, and takes a third of a long run's time. Unicorn has a flag
/// to leave it out, `no_exit_request`, but only its ARM translator sets that. So we find the flag in the engine's
/// private structure. In any other release than the one whose layout is known, the calls stay.
pub struct Polling {
    flag: Option<NonNull<bool>>,
    /// Keeps the structure alive.
    _cpu: Cpu,
}

impl Polling {
    pub fn find(cpu: &Cpu) -> Result<Polling, uc_error> {
        const MARK: u32 = 0x5c4e_c4ed;
        const ONLY_REGISTERS: u32 = 1;
        /// From `context_content` to `hook_insert`, `first_tb`, `no_exit_request` and `init_done`.
        const DISTANCE: usize = 20;
        let mut flag = None;
        if version() == (2, 1, 5) && cfg!(target_pointer_width = "64") {
            set_control(cpu, ControlType::CONTEXT_MODE, MARK)?;
            let mut word = cpu.get_handle().cast::<u32>();
            // SAFETY: the structure is zeroed when made, and the control has put the mark in its `context_content`.
            // So the search ends within it, with kilobytes of it still to come.
            unsafe {
                while word.read() != MARK {
                    word = word.add(1);
                }
                let flags = word.byte_add(DISTANCE).cast::<[u8; 4]>();
                flag = NonNull::new(flags.cast::<bool>().add(2)).filter(|_| matches!(flags.read(), [0, _, 0, 1]));
            }
            set_control(cpu, ControlType::CONTEXT_MODE, ONLY_REGISTERS)?;
        }
        Ok(Polling { flag, _cpu: cpu.clone() })
    }

    /// Holds for the code that is translated from now on.
    pub fn set(&mut self, on: bool) {
        // SAFETY: it points at a `bool` in a live structure, which no other thread has.
        self.flag.into_iter().for_each(|flag| unsafe { flag.write(!on) });
    }
}
