//! Walking the stack as a language runtime does: by the program's own tables, and nothing else.
//!
//! `tables` reads `.eh_frame`, `landing` the exception tables and `stack_map` LLVM's stack maps.

pub(crate) mod landing;
pub(crate) mod stack_map;
mod tables;

use smallvec::SmallVec;
use spillc_ir::Arch;

pub(crate) use self::tables::Tables;
use crate::monitor::View;
use crate::registers::{Field, Reg};
use crate::{Bits, Image, Target};

/// On s390x the canonical frame address is this far above SP on entry.
pub(crate) const S390X_CFA_OFFSET: u64 = 160;

/// The register that DWARF gives a number.
pub(crate) fn register(arch: Arch, number: u16) -> Option<Field> {
    const X86_64_ORDER: [u8; 8] = [0, 2, 1, 3, 6, 7, 5, 4];
    const S390X_ORDER: [u8; 16] = [0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15];
    let n = u8::try_from(number).ok()?;
    Some(match (arch, n) {
        (Arch::Avr, 32) => Field::low(Reg::Sp, 16),
        (Arch::I686, 4) | (Arch::X86_64, 7) | (Arch::S390x, 15) => Field::low(Reg::Sp, arch.pointer_bits()),
        (Arch::Avr, 0..32) => Field::low(Reg::Gpr(n), 8),
        (Arch::I686, 0..8) | (Arch::X86_64, 8..=15) | (Arch::S390x, 0..15) => {
            Field::low(Reg::Gpr(n), arch.pointer_bits())
        }
        (Arch::I686, 21..29) => Field::low(Reg::Vec(n - 21), 128),
        (Arch::X86_64, 0..8) => Field::low(Reg::Gpr(X86_64_ORDER[usize::from(n)]), 64),
        (Arch::X86_64, 17..33) => Field::low(Reg::Vec(n - 17), 128),
        (Arch::S390x, 16..32) => Field { reg: Reg::Vec(S390X_ORDER[usize::from(n - 16)]), shift: 64, bits: 64 },
        (Arch::S390x, 68..84) => Field::low(Reg::Vec(16 + S390X_ORDER[usize::from(n - 68)]), 128),
        _ => return None,
    })
}

/// Reads an integer in the target's byte order.
pub(crate) fn read_integer(view: &mut dyn View, target: &Target, location: u64, size: u64) -> Result<u128, String> {
    let bytes = &mut [0; 16][..size.min(16) as usize];
    match view.read(location, bytes) {
        true => Ok(Bits::from_memory(bytes, target.arch.is_big_endian()).low()),
        false => Err(format!("there is no memory at {:#x}", target.pointer(location))),
    }
}

/// Where a frame's value of a register is now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Register(Field),
    Memory(u64),
    /// Nowhere, but it can be worked out.
    Value(u64),
    Lost,
}

/// One function's activation.
#[derive(Clone)]
pub(crate) struct Activation {
    /// Its current instruction, or where its call will return to.
    pub pc: u64,
    pub is_in_call: bool,
    pub sp: u64,
    /// The registers that inner frames have put elsewhere.
    moved: SmallVec<[(Field, Home); 8]>,
}

impl Activation {
    /// The innermost, whose registers are the machine's.
    pub fn new(pc: u64, is_in_call: bool, sp: u64) -> Activation {
        Activation { pc, is_in_call, sp, moved: SmallVec::new() }
    }

    /// An address within the current instruction. A call may be the last of its function.
    pub fn site(&self) -> u64 {
        self.pc.wrapping_sub(self.is_in_call.into())
    }

    pub fn home(&self, field: Field) -> Home {
        let moved = self.moved.iter().find(|(known, _)| *known == field).map(|&(_, home)| home);
        if field.reg == Reg::Sp { Home::Value(self.sp) } else { moved.unwrap_or(Home::Register(field)) }
    }

    fn rehome(&mut self, field: Field, home: Home) {
        self.moved.retain(|(known, _)| *known != field);
        self.moved.push((field, home));
    }

    pub fn value(&self, view: &mut dyn View, target: &Target, field: Field) -> Result<u128, String> {
        value_at(view, target, self.home(field), field.bits)
    }

    /// The frame that called this one. `None` if the tables do not cover this one.
    pub fn caller(&self, image: &Image, view: &mut dyn View) -> Result<Option<Activation>, String> {
        image.unwind_tables().row(self.site()).map(|(_, row)| row.apply(self, image, view)).transpose()
    }

    /// The caller of a function that has no unwind table, but a frame of known size and the usual shape.
    pub fn caller_by_size(
        &self,
        target: &Target,
        view: &mut dyn View,
        size: u64,
        saved: &[Field],
    ) -> Result<Activation, String> {
        const S390X_R14_SLOT: u64 = 112;
        let (entry_sp, word) = (self.sp.wrapping_add(size), u64::from(target.arch.pointer_bits() / 8));
        let (slot, sp) = match target.arch {
            Arch::S390x => (entry_sp.wrapping_add(S390X_R14_SLOT), entry_sp),
            _ => (entry_sp, entry_sp.wrapping_add(word)),
        };
        let pc = read_integer(view, target, slot, word)? as u64;
        Ok(Activation { pc, is_in_call: true, sp, moved: saved.iter().map(|&field| (field, Home::Lost)).collect() })
    }
}

pub(crate) fn value_at(view: &mut dyn View, target: &Target, home: Home, bits: u32) -> Result<u128, String> {
    match home {
        Home::Register(field) => Ok(view.get(field.reg) >> field.shift & crate::bits::mask(field.bits)),
        Home::Memory(location) => read_integer(view, target, location, u64::from(bits / 8)),
        Home::Value(value) => Ok(value.into()),
        Home::Lost => Err("a register is needed that no unwind table locates".to_owned()),
    }
}
