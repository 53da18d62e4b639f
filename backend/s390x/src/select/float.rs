//! Floats, which sit at the left of their registers, and casts between the banks.

use spillc_codegen::lir::{FloatOp, Op, Ty, Value};
use spillc_codegen::mir::VReg;

use super::Select;
use crate::table::S;

impl Select<'_, '_> {
    pub fn float_constant(&mut self, ty: Ty, bits: u64, to: VReg) {
        let bits = self.cx.bits(Ty::I64, if ty == Ty::F32 { bits << 32 } else { bits });
        if ty == Ty::V128 {
            let zero = self.cx.bits(Ty::I64, 0);
            self.emit(S::Vlvgp, &[to, zero, bits]);
        } else {
            self.emit(S::Ldgr, &[to, bits]);
        }
    }

    pub(super) fn float(&mut self, op: FloatOp, args: &[Value], result: Value) {
        let (in_registers, in_memory) = match op {
            FloatOp::Add => ([S::Aebr, S::Adbr], Some([S::Aeb, S::Adb])),
            FloatOp::Sub => ([S::Sebr, S::Sdbr], Some([S::Seb, S::Sdb])),
            FloatOp::Mul => ([S::Meebr, S::Mdbr], Some([S::Meeb, S::Mdb])),
            FloatOp::Div => ([S::Debr, S::Ddbr], Some([S::Deb, S::Ddb])),
            FloatOp::Sqrt => ([S::Sqebr, S::Sqdbr], None),
            FloatOp::Neg => ([S::Lcdfr; 2], None),
            FloatOp::Abs => ([S::Lpdfr; 2], None),
        };
        let (row, to) = (self.sized(in_registers, result), self.cx.def(result));
        let Some(in_memory) = in_memory else {
            let value = self.reg(args[0]);
            self.emit(row, &[to, value]);
            return;
        };
        let swaps = row.row().commutes && self.indexed_load(args[1]).is_none();
        let (a, b) = (self.reg(args[usize::from(swaps)]), args[usize::from(!swaps)]);
        if let Some((access, address)) = self.indexed_load(b) {
            self.at(self.sized(in_memory, result), &[to, a], address, access.offset);
        } else {
            let b = self.reg(b);
            self.emit(row, &[to, a, b]);
        }
    }

    /// Arithmetic on `fp128`s, which live in general registers and visit pairs of float registers for it.
    pub(super) fn quad(&mut self, op: FloatOp, args: &[Value], results: &[Value]) {
        let row = match op {
            FloatOp::Add => S::Axbr,
            FloatOp::Sub => S::Sxbr,
            FloatOp::Mul => S::Mxbr,
            _ => S::Dxbr,
        };
        let operands: [VReg; 6] = std::array::from_fn(|_| self.cx.temp(Ty::F64));
        for (&limb, &half) in args.iter().zip(&operands[2..]) {
            let limb = self.reg(limb);
            self.emit(S::Ldgr, &[half, limb]);
        }
        self.emit(row, &operands);
        for (&result, half) in results.iter().zip(operands) {
            self.emit(S::Lgdr, &[self.cx.def(result), half]);
        }
    }

    pub(super) fn convert(&mut self, op: Op, value: Value, result: Value) {
        // By the width of the operand, and then of the result.
        let rows = match op {
            Op::FromInt { signed: true } => [[S::Cefbr, S::Cdfbr], [S::Cegbr, S::Cdgbr]],
            Op::FromInt { signed: false } => [[S::Celfbr, S::Cdlfbr], [S::Celgbr, S::Cdlgbr]],
            Op::ToInt { signed: true } => [[S::Cfebr, S::Cgebr], [S::Cfdbr, S::Cgdbr]],
            Op::ToInt { signed: false } => [[S::Clfebr, S::Clgebr], [S::Clfdbr, S::Clgdbr]],
            _ => [[S::Ldr, S::Ldebr], [S::Ledbr, S::Ldr]],
        };
        let (row, value) = (self.sized(rows[usize::from(self.is_wide(value))], result), self.reg(value));
        self.emit(row, &[self.cx.def(result), value]);
    }

    pub(super) fn bitcast(&mut self, args: &[Value], results: &[Value]) {
        let (to, value) = (self.cx.def(results[0]), self.reg(args[0]));
        match (self.func.ty(args[0]), self.func.ty(results[0])) {
            (_, Ty::F64) => _ = self.emit(S::Ldgr, &[to, value]),
            (Ty::F64, _) => _ = self.emit(S::Lgdr, &[to, value]),
            (_, Ty::F32) => {
                let raised = self.shifted(S::Sllg, value, 32);
                self.emit(S::Ldgr, &[to, raised]);
            }
            (Ty::F32, _) => {
                let raised = self.make(S::Lgdr, &[value]);
                self.emit(S::Srlg, &[to, raised]).address.offset = 32;
            }
            (_, Ty::V128) => {
                let high = self.reg(args[1]);
                self.emit(S::Vlvgp, &[to, high, value]);
            }
            _ => {
                for (&limb, element) in results.iter().zip([1, 0]) {
                    if self.cx.is_used(limb) {
                        self.emit(S::Vlgvg, &[self.cx.def(limb), value]).address.offset = element;
                    }
                }
            }
        }
    }
}
