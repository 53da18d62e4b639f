//! Values: every operation at every width, in the shapes that selectors and optimisers look for.

use spillc_ir::IntPredicate;

use super::function::{Function, list};
use super::{Ty, Var};
use crate::mask;

type Maker<'p> = fn(&mut Function<'p>, u32, u32) -> Var;

impl<'p> Function<'p> {
    pub fn value(&mut self, ty: Ty, depth: u32) -> Var {
        match ty {
            Ty::Int(width) => self.integer(width, depth),
            Ty::Float(width) => self.float(width, depth),
            Ty::Vector(lanes, width) => self.vector(lanes, width, depth),
            Ty::Record(record) => self.record(record, depth),
            Ty::Ptr | Ty::Walker => self.pointer(),
            Ty::Managed => self.existing(|other| other == ty).expect("a function with statepoints has an object"),
        }
    }

    /// A variable or a recent value.
    pub fn existing(&mut self, fits: impl Fn(Ty) -> bool) -> Option<Var> {
        let recent = self.pick(&[0, 0, 3, 12, 100]);
        let variables = self.variables.iter().map(|variable| &variable.value);
        let all = variables.chain(self.temporaries.iter().rev().take(recent)).filter(|value| fits(value.ty));
        let found: Vec<Var> = all.cloned().collect();
        (!found.is_empty()).then(|| self.pick(&found))
    }

    /// Some of `choices`, in programs that have flags.
    pub fn some_flags(&mut self, choices: &[&str]) -> String {
        choices.iter().filter(|_| self.flags && !self.one_in(3)).flat_map(|flag| [" ", flag]).collect()
    }

    pub fn binary(&mut self, op: &str, a: &Var, b: &Var) -> Var {
        let flags = self.some_flags(match op {
            "add" | "sub" | "mul" | "shl" => &["nuw", "nsw"],
            "lshr" | "ashr" | "udiv" | "sdiv" => &["exact"],
            "or" => &["disjoint"],
            _ => &[],
        });
        self.emit(a.ty, format_args!("{op}{flags} {a}, {}", b.name))
    }

    pub fn with(&mut self, op: &str, a: &Var, bits: u128) -> Var {
        self.binary(op, a, &Var::int(a.width(), bits))
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: &Var, b: &Var) -> Var {
        let flags = if a.ty != Ty::Ptr && self.one_in(4) { self.some_flags(&["samesign"]) } else { String::new() };
        self.emit(Ty::Int(1), format_args!("icmp{flags} {predicate} {a}, {}", b.name))
    }

    pub fn select(&mut self, condition: &Var, a: &Var, b: &Var) -> Var {
        self.emit(a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn resize(&mut self, value: &Var, width: u32, is_signed: bool) -> Var {
        let (op, flags) = match value.width().cmp(&width) {
            std::cmp::Ordering::Equal => return value.clone(),
            std::cmp::Ordering::Greater => ("trunc", self.some_flags(&["nuw", "nsw"])),
            std::cmp::Ordering::Less if is_signed => ("sext", String::new()),
            std::cmp::Ordering::Less => ("zext", self.some_flags(&["nneg"])),
        };
        let ty = value.ty.with_width(width);
        self.emit(ty, format_args!("{op}{flags} {value} to {ty}"))
    }

    pub fn fitted(&mut self, value: &Var, width: u32) -> Var {
        let is_signed = self.one_in(3);
        self.resize(value, width, is_signed)
    }

    /// The text of a call of an intrinsic, which this declares.
    pub fn intrinsic(&mut self, result: impl std::fmt::Display, name: &str, args: &[&Var]) -> String {
        self.heading.insert(format!("declare {result} @llvm.{name}({})", list(args.iter().map(|arg| arg.ty))));
        format!("call {result} @llvm.{name}({})", list(args))
    }

    pub fn apply(&mut self, name: &str, args: &[&Var]) -> Var {
        let call = self.intrinsic(args[0].ty, &format!("{name}.{}", args[0].ty.suffix()), args);
        self.emit(args[0].ty, call)
    }

    pub fn integer(&mut self, width: u32, depth: u32) -> Var {
        if depth == 0 && self.disguises && self.one_in(8) {
            return self.some_known(width);
        }
        if depth == 0 {
            let same = if self.one_in(5) { None } else { self.existing(|ty| ty == Ty::Int(width)) };
            return match same.or_else(|| self.existing(|ty| matches!(ty, Ty::Int(2..)))) {
                Some(value) => self.fitted(&value, width),
                None => self.load(Ty::Int(width)),
            };
        }
        if width == 1 && !self.one_in(4) {
            return self.condition(depth - 1);
        }
        let depth = self.rng.u32(..depth);
        let makers: [(u32, Maker<'p>); 15] = [
            (10, Self::arithmetic),
            (8, Self::logic),
            (8, Self::shift),
            (4, Self::product),
            (2, Self::quotient),
            (6, Self::choice),
            (6, Self::converted),
            (6, |this, width, _| this.load(Ty::Int(width))),
            (3, Self::builtin),
            (2, |this, width, depth| this.overflowing(width, depth).0),
            (3, Self::counting_condition),
            (2, Self::joined),
            (2, Self::guarded),
            (if self.vectors.is_some() { 8 } else { 1 }, Self::through_vector),
            (if self.floats.is_empty() { 0 } else { 6 }, Self::truncated_float),
        ];
        self.weighted(&makers)(self, width, depth)
    }

    /// A second operand, which is often a constant.
    pub fn operand(&mut self, width: u32, depth: u32) -> Var {
        if self.one_in(3) { self.some_known(width) } else { self.integer(width, depth) }
    }

    fn some_known(&mut self, width: u32) -> Var {
        let bits = self.bits(width);
        self.known(width, bits)
    }

    fn one_of(&mut self, ops: &[&str], width: u32, depth: u32) -> Var {
        let (a, b, op) = (self.integer(width, depth), self.operand(width, depth), self.pick(ops));
        if self.one_in(5) { self.binary(op, &b, &a) } else { self.binary(op, &a, &b) }
    }

    fn arithmetic(&mut self, width: u32, depth: u32) -> Var {
        self.one_of(&["add", "add", "sub", "sub", "xor"], width, depth)
    }

    fn logic(&mut self, width: u32, depth: u32) -> Var {
        if self.one_in(16) {
            let (mask, a, b) = (self.integer(width, 0), self.operand(width, depth), self.operand(width, 0));
            let others = self.with("xor", &mask, u128::MAX);
            let (a, b) = (self.binary("and", &a, &mask), self.binary("and", &others, &b));
            return self.binary("or", &a, &b);
        }
        self.one_of(&["and", "or", "xor"], width, depth)
    }

    /// A number below `limit`.
    pub fn below(&mut self, width: u32, limit: u32) -> Var {
        let value = self.integer(width, 0);
        if self.one_in(16) && u128::from(limit) <= mask(width) {
            return self.with("urem", &value, limit.into());
        }
        self.with("and", &value, (1 << limit.ilog2()) - 1)
    }

    fn amount(&mut self, width: u32) -> Var {
        let any = self.rng.u32(..width);
        let bits = match self.rng.u8(..8) {
            0 | 1 => return self.below(width, width),
            2 | 3 => any & !7,
            4 => self.pick(&[1 % width, width - 1, width / 2]),
            _ => any,
        };
        self.known(width, bits.into())
    }

    fn shift(&mut self, width: u32, depth: u32) -> Var {
        let value = if self.one_in(10) { self.constant(Ty::Int(width)) } else { self.integer(width, depth) };
        let (amount, op) = (self.amount(width), self.pick(&["shl", "lshr", "ashr"]));
        self.binary(op, &value, &amount)
    }

    /// An operand with bits that are known to be zero, or copies of the sign.
    fn extended(&mut self, width: u32, depth: u32) -> Var {
        let any = self.rng.u32(1..=width);
        let narrow = self.pick(&[8, 8, 16, 32, width.div_ceil(2), any]).min(width);
        let (value, is_signed) = (self.integer(narrow, depth), self.rng.bool());
        self.resize(&value, width, is_signed)
    }

    fn product(&mut self, width: u32, depth: u32) -> Var {
        match self.rng.u8(..4) {
            0 => {
                let (a, b) = (self.extended(width, depth), self.extended(width, depth));
                self.binary("mul", &a, &b)
            }
            1 if width <= 64 => {
                let (a, b, is_signed) = (self.integer(width, depth), self.operand(width, depth), self.rng.bool());
                let other_sign = is_signed ^ self.one_in(5);
                let (a, b) = (self.resize(&a, 2 * width, is_signed), self.resize(&b, 2 * width, other_sign));
                let (whole, shift) = (self.binary("mul", &a, &b), self.pick(&[width, width, width - 1, width / 2]));
                let high = self.with("lshr", &whole, shift.into());
                self.fitted(&high, width)
            }
            _ => self.one_of(&["mul"], width, depth),
        }
    }

    fn quotient(&mut self, width: u32, depth: u32) -> Var {
        let op = self.pick(&["udiv", "urem", "sdiv", "srem"]);
        let dividend = if self.one_in(3) { self.extended(width, depth) } else { self.integer(width, depth) };
        let bits =
            if self.one_in(3) { self.pick(&[3, 5, 7, 10, 60, 100, 1000]) & mask(width) } else { self.bits(width) };
        let divisor = match self.rng.u8(..4) {
            _ if width == 1 => return dividend,
            1.. if bits != 0 && (bits != mask(width) || op.starts_with('u')) => self.known(width, bits),
            _ => {
                // Neither 0 nor -1.
                let value = self.extended(width, depth);
                let (set, clear) = self.pick(&[(1, 2), (2, 1)]);
                let value = self.with("or", &value, set);
                if op.starts_with('u') { value } else { self.with("and", &value, !clear) }
            }
        };
        self.binary(op, &dividend, &divisor)
    }

    fn choice(&mut self, width: u32, depth: u32) -> Var {
        let (a, b) = (self.operand(width, depth), self.operand(width, depth));
        let condition = match self.pick(IntPredicate::ALL) {
            predicate if self.one_in(4) => self.compare(predicate, &a, &b),
            _ => self.condition(depth),
        };
        if self.one_in(4) {
            let (term, op) =
                (self.select(&condition, &a, &Var::int(width, 0)), self.pick(&["add", "sub", "or", "xor"]));
            return self.binary(op, &b, &term);
        }
        self.select(&condition, &a, &b)
    }

    fn converted(&mut self, width: u32, depth: u32) -> Var {
        let other = if self.one_in(6) { self.rng.u32(1..=width) } else { self.width() };
        let value = self.integer(other, depth + 1);
        self.fitted(&value, width)
    }

    fn builtin(&mut self, width: u32, depth: u32) -> Var {
        let (a, no) = (self.integer(width, depth), Var::int(1, 0));
        match self.rng.u8(..13) {
            10 => self.emit(a.ty, format_args!("freeze {a}")),
            11 => {
                let (amount, name) = (self.amount(width), self.pick(&["sshl.sat", "ushl.sat"]));
                self.apply(name, &[&a, &amount])
            }
            12 if width > 1 => {
                let (b, name) = (self.operand(width, depth), self.pick(&["scmp", "ucmp"]));
                let call = self.intrinsic("i8", &format!("{name}.i8.i{width}"), &[&a, &b]);
                let order = self.emit(Ty::Int(8), call);
                self.fitted(&order, width)
            }
            0 if width.is_multiple_of(16) => self.apply("bswap", &[&a]),
            1 => self.apply("abs", &[&a, &no]),
            2 => match self.pick(&["ctlz", "cttz", "ctpop", "bitreverse"]) {
                name @ ("ctlz" | "cttz") => self.apply(name, &[&a, &no]),
                name => self.apply(name, &[&a]),
            },
            3 | 4 => {
                let b = if self.rng.bool() { a.clone() } else { self.operand(width, depth) };
                let amount = if self.one_in(4) { self.integer(width, 0) } else { self.amount(width) };
                let name = self.pick(&["fshl", "fshr"]);
                self.apply(name, &[&a, &b, &amount])
            }
            _ => {
                let name = self.pick(&["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]);
                let b = self.operand(width, depth);
                self.apply(name, &[&a, &b])
            }
        }
    }

    fn overflowing(&mut self, width: u32, depth: u32) -> (Var, Var) {
        let (a, b) = (self.integer(width, depth), self.operand(width, depth));
        let (op, pair) =
            (self.pick(&["sadd", "uadd", "uadd", "ssub", "usub", "smul", "umul"]), format!("{{i{width}, i1}}"));
        let call = self.intrinsic(&pair, &format!("{op}.with.overflow.i{width}"), &[&a, &b]);
        let both = self.named(call);
        let value = self.emit(a.ty, format_args!("extractvalue {pair} {both}, 0"));
        (value, self.emit(Ty::Int(1), format_args!("extractvalue {pair} {both}, 1")))
    }

    fn counting_condition(&mut self, width: u32, depth: u32) -> Var {
        let condition = self.condition(depth);
        let (bit, other, op) =
            (self.fitted(&condition, width), self.integer(width, 0), self.pick(&["add", "sub", "and", "or"]));
        self.binary(op, &other, &bit)
    }

    /// Fields put side by side, as when bytes are assembled or a value is rotated.
    fn joined(&mut self, width: u32, depth: u32) -> Var {
        if width >= 16 && self.rng.bool() {
            return self.load_bytewise(width);
        }
        let (any, high) = (self.rng.u32(..width), self.integer(width, depth));
        let at = self.pick(&[any, any & !7]);
        let low = match at {
            0 => return high,
            _ if self.rng.bool() => self.with("lshr", &high, (width - at).into()),
            _ => self.integer(at, depth),
        };
        let (low, high, op) =
            (self.resize(&low, width, false), self.with("shl", &high, at.into()), self.pick(&["or", "or", "add"]));
        self.binary(op, &high, &low)
    }

    pub fn condition(&mut self, depth: u32) -> Var {
        let (width, predicate, kind) = (self.width(), self.pick(IntPredicate::ALL), self.rng.u8(..16));
        let earlier = self.temporaries.iter().rfind(|value| value.ty == Ty::Int(1)).cloned();
        match (kind, earlier) {
            (0 | 1, Some(earlier)) => earlier,
            (2..5, _) if depth > 0 => {
                let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
                match self.pick(&["and", "or", "xor", "and then", "or else"]) {
                    "and then" => self.select(&a, &b, &Var::int(1, 0)),
                    "or else" => self.select(&a, &Var::int(1, 1), &b),
                    op => self.binary(op, &a, &b),
                }
            }
            (5, _) if self.one_in(2) => self.overflowing(width, 0).1,
            (6..9, _) if !self.floats.is_empty() => self.float_condition(depth),
            (6, _) if self.one_in(4) => self.pointer_condition(),
            (7, _) if self.one_in(8) => self.block_condition(),
            (9 | 10, _) => {
                let (value, at, bits) =
                    (self.integer(width, depth), self.rng.u32(..width), self.pick(&[1, 1, 3, 0x81]));
                let (field, predicate) = (self.with("and", &value, bits << at), self.pick(&IntPredicate::ALL[..2]));
                self.compare(predicate, &field, &Var::int(width, 0))
            }
            // Operands so close that only one limb decides.
            (11, _) => {
                let (a, near, at) = (self.integer(width, depth), self.below(width, 4), self.rng.u32(..width) & !7);
                let near = if self.rng.bool() { self.with("shl", &near, at.into()) } else { near };
                let b = self.binary("xor", &a, &near);
                self.compare(predicate, &a, &b)
            }
            (12, _) => {
                let (a, b) = (self.extended(width, depth), self.operand(width, 0));
                self.compare(predicate, &a, &b)
            }
            (13, _) => {
                let (a, bits) = (self.integer(width, depth), self.pick(&[0, 0, 1, u128::MAX]));
                self.compare(predicate, &a, &Var::int(width, bits))
            }
            _ => {
                let (a, b) = (self.integer(width, depth), self.operand(width, 0));
                if self.one_in(8) { self.compare(predicate, &b, &a) } else { self.compare(predicate, &a, &b) }
            }
        }
    }

    /// An integer that depends on `value`, or on what it points to.
    pub fn bits_of(&mut self, value: &Var) -> Var {
        match value.ty {
            Ty::Int(_) => value.clone(),
            Ty::Float(width) => {
                let value = self.definite(value);
                self.emit(Ty::Int(width), format_args!("bitcast {value} to i{width}"))
            }
            Ty::Vector(lanes, width) => self.folded(value, lanes, width),
            Ty::Record(record) => self.summed(value, record),
            _ => self.emit(Ty::Int(8), format_args!("load i8, {value}")),
        }
    }
}
