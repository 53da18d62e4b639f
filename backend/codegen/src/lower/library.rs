//! Calls of the C library that take fewer instructions in line than the call does.

use smallvec::smallvec;
use spillc_ir::{self as ir, FnFlags};

use super::{Lower, Lowered};
use crate::Level;
use crate::lir::{Cond, Op, Routine, Ty, Value, Values};

/// The most loads from each side that a `bcmp` is worth.
const MOST_LOADS: u64 = 4;

impl Lower<'_> {
    /// The result of a call, if it was done in line.
    pub(super) fn library_call(&mut self, inst: ir::Inst, call: ir::Call) -> Lowered<Option<Values>> {
        let (module, args) = (self.module, &self.body[call.args]);
        let is_wanted =
            self.level == Level::Speed && !self.cx.desc.shifts_by_steps && call.tail != Some(ir::Tail::MustTail);
        let Some(callee) = module.as_global(call.callee).filter(|_| is_wanted) else { return Ok(None) };
        let (name, size) = (module.global_name(callee), args.get(2).and_then(|&size| module.as_int(size)));
        let (routine, result) = match (name, args.len(), size) {
            ("strlen", 1, _) => (Routine::Strlen, self.cx.desc.pointer()),
            ("strcpy", 2, _) => (Routine::Strcpy, self.cx.desc.pointer()),
            ("strcmp", 2, _) => (Routine::Strcmp, Ty::I32),
            ("memcmp" | "bcmp", 3, Some(size @ 1..=256)) => (Routine::Memcmp(size as u16), Ty::I32),
            _ => return Ok(None),
        };
        let own = &module[self.function.signature].attrs;
        let is_disowned = module[call.signature].attrs.has(FnFlags::NOBUILTIN)
            || ["no-builtins", &format!("no-builtin-{name}")].iter().any(|key| module.string_attr(own, key).is_some());
        let takes_pointers = args.iter().take(2).all(|&arg| module.types.address_space(self.type_of(arg)) == Some(0));
        if is_disowned
            || !module[callee].is_declaration()
            || !takes_pointers
            || self.part_types(self.body[inst].ty)[..] != [result]
        {
            return Ok(None);
        }
        let pointers = self.all_parts(&args[..args.len().min(2)])?;
        let op = Op::Library(routine);
        Ok(match routine {
            _ if self.supports(op, result) => Some(smallvec![self.b.push_one(op, &pointers, result)]),
            Routine::Memcmp(size) if name == "bcmp" => {
                self.differ(pointers[0], pointers[1], size.into()).map(|differ| smallvec![differ])
            }
            _ => None,
        })
    }

    /// Whether two short blocks differ. The last load may overlap the one before.
    fn differ(&mut self, a: Value, b: Value, size: u64) -> Option<Value> {
        let bytes = (1 << size.ilog2()).min(u64::from(self.cx.desc.limb_bits / 8));
        if size > MOST_LOADS * bytes {
            return None;
        }
        let ty = Ty::Int(8 * bytes as u32);
        let mut any = self.b.bits(ty, 0);
        for offset in (0..size).step_by(bytes as usize).map(|offset| offset.min(size - bytes) as i32) {
            let [a, b] = [a, b].map(|start| self.b.load(ty, start, offset));
            let difference = self.b.xor(a, b);
            any = self.b.or(difference, any);
        }
        let differ = self.b.icmp_imm(Cond::Ne, any, 0);
        Some(self.b.zext(differ, Ty::I32))
    }
}
