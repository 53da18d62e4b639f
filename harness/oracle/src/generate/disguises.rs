//! Constants that a compiler sees only after some of its passes, and values that are undefined where nothing uses them.

use spillc_ir::IntPredicate;

use super::function::Function;
use super::{Ty, Var};
use crate::mask;

impl Function<'_> {
    /// A constant, which in some programs may be in disguise. A pass that took it for a variable then meets a constant.
    pub fn known(&mut self, width: u32, bits: u128) -> Var {
        let plain = Var::int(width, bits);
        if !self.disguises || !self.one_in(3) {
            return plain;
        }
        let any = self.existing(|ty| ty == plain.ty).unwrap_or_else(|| plain.clone());
        match self.rng.u8(..10) {
            0..3 => self.meet(&plain, &plain).1,
            3 => {
                let condition = self.condition(0);
                self.select(&condition, &plain, &plain)
            }
            4 => {
                let (set, op) = (self.with("or", &any, bits), self.pick(&["and", "and", "freeze"]));
                if op == "and" {
                    self.with(op, &set, bits)
                } else {
                    self.emit(plain.ty, format_args!("freeze {plain}"))
                }
            }
            5 => {
                let (op, onto) = (self.pick(&["sub", "xor"]), self.pick(&["add", "or", "xor"]));
                let zero = self.binary(op, &any, &any);
                self.with(onto, &zero, bits)
            }
            // One half of a wider value, whose other half is unknown.
            6 | 7 if width <= 64 => {
                let (wide, at) = (self.resize(&any, 2 * width, false), self.pick(&[0, width]));
                let unknown = if at == 0 { self.with("shl", &wide, width.into()) } else { wide };
                let both = self.with("or", &unknown, (bits & mask(width)) << at);
                let half = if at == 0 { both } else { self.with("lshr", &both, width.into()) };
                self.resize(&half, width, false)
            }
            _ => {
                let term = self.bits(width);
                let rest = self.known(width, bits.wrapping_sub(term));
                self.with("add", &rest, term)
            }
        }
    }

    /// A phi of `if_true` and `if_false`, with the condition that decides between them.
    fn meet(&mut self, if_true: &Var, if_false: &Var) -> (Var, Var) {
        let condition = self.condition(0);
        let (from, arm, end) = (self.current(), self.block(), self.block());
        self.branch(&condition, arm, end);
        self.enter(arm);
        self.jump(end);
        self.enter(end);
        let name =
            self.named(format_args!("phi {} [{}, %b{arm}], [{}, %b{from}]", if_true.ty, if_true.name, if_false.name));
        (condition, Var { ty: if_true.ty, name })
    }

    /// A `select` that passes over a value just when that is undefined, as after an optimiser has speculated.
    pub fn guarded(&mut self, width: u32, depth: u32) -> Var {
        let (ty, value, other) = (Ty::Int(width), self.integer(width, depth), self.operand(width, 0));
        let (is_defined, name) = match self.rng.u8(..4) {
            0 if width > 2 => {
                let (amount, op) = (self.below(width, 4 * width), self.pick(&["shl", "lshr", "ashr"]));
                let in_range = self.compare(IntPredicate::Ult, &amount, &Var::int(width, width.into()));
                (in_range, self.named(format_args!("{op} {value}, {}", amount.name)))
            }
            1 => {
                let name = self.pick(&["ctlz", "cttz"]);
                let call = self.intrinsic(ty, &format!("{name}.{ty}"), &[&value, &Var::int(1, 1)]);
                (self.compare(IntPredicate::Ne, &value, &Var::int(width, 0)), self.named(call))
            }
            _ => {
                let unset = Var { ty, name: self.pick(&["undef", "poison"]).into() };
                let (condition, met) = self.meet(&value, &unset);
                let op = self.pick(&["add", "and", "mul"]);
                (condition, self.named(format_args!("{op} {met}, {}", other.name)))
            }
        };
        self.select(&is_defined, &Var { ty, name }, &other)
    }
}
