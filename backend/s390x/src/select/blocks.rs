//! Instructions that work on blocks and strings in memory.

use spillc_codegen::lir::{Routine, Ty, Value};
use spillc_codegen::mir::{Address, Anchor};
use spillc_codegen::select::AddressMode;

use super::Select;
use crate::inst::is_short;
use crate::table::{Mask, S};

impl Select<'_, '_> {
    pub(super) fn two_blocks(&mut self, op: S, pointers: &[Value], bytes: u32) {
        let AddressMode { base, index, address: Address { anchor, offset }, .. } =
            self.cx.address_mode(pointers[1], 0, false);
        let base = base.filter(|_| index.is_none() && anchor == Anchor::None && is_short(offset));
        let second = self.reg(base.unwrap_or(pointers[1]));
        let inst = self.at(op, &[second], pointers[0], 0);
        (inst.imm, inst.cond) = (if base.is_some() { offset } else { 0 }, (bytes - 1) as u8);
    }

    pub(super) fn library(&mut self, routine: Routine, pointers: &[Value], result: Value) {
        let (to, zero) = (self.cx.def(result), self.cx.bits(Ty::I64, 0));
        let mut scan = |op: S, first: Option<Value>, second: Value| {
            let (first, second) = (first.map_or(zero, |first| self.reg(first)), self.reg(second));
            let ends = [(); 2].map(|()| self.cx.temp(Ty::I64));
            self.emit(op, &[zero, ends[0], first, ends[1], second]);
            (first, second, ends[0])
        };
        match routine {
            Routine::Strlen => {
                // A limit of zero is reached only by going round all of memory.
                let (_, start, end) = scan(S::Srst, None, pointers[0]);
                self.emit(S::Sgrk, &[to, end, start]);
                return;
            }
            Routine::Strcpy => {
                let (start, ..) = scan(S::Mvst, Some(pointers[0]), pointers[1]);
                return self.cx.alias(result, start);
            }
            Routine::Strcmp => _ = scan(S::Clst, Some(pointers[0]), pointers[1]),
            Routine::Memcmp(bytes) => self.two_blocks(S::Clc, pointers, bytes.into()),
        }
        let below = self.cx.temp(Ty::I32);
        self.constant_if(Mask::LOW, below, zero, -1);
        self.constant_if(Mask::HIGH, to, below, 1);
    }
}
