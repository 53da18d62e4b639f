//! Vectors of integers, as a vectoriser leaves them.

use spillc_ir::{Arch, FloatPredicate, IntPredicate};

use super::function::{Function, list};
use super::{Program, Ty, Var};

impl Program {
    fn most_vector_bits(&self) -> u32 {
        if self.arch == Arch::Avr { 64 } else { 256 }
    }

    /// A number of lanes, and their width.
    pub(super) fn shape(&mut self) -> (u32, u32) {
        let lanes = self.pick(&[1, 2, 2, 2, 3, 4, 4, 4, 8, 16]).min(self.most_vector_bits() / 8);
        (lanes, self.lane_width(lanes))
    }

    fn lane_width(&mut self, lanes: u32) -> u32 {
        self.pick(&[1, 8, 8, 16, 16, 32, 32, 32, 64]).min(self.most_vector_bits() / lanes.next_power_of_two())
    }

    /// A vector whose lanes `draw` gives: all alike, or each by itself.
    pub(super) fn lanes(&mut self, lanes: u32, width: u32, draw: impl Fn(&mut Self) -> u128) -> Var {
        let name = match self.rng.bool() {
            true => format!("splat ({})", Var::int(width, draw(self))),
            false => format!("<{}>", list((0..lanes).map(|_| Var::int(width, draw(self))))),
        };
        Var { ty: Ty::Vector(lanes, width), name }
    }
}

impl Function<'_> {
    pub fn vector(&mut self, lanes: u32, width: u32, depth: u32) -> Var {
        let ty = Ty::Vector(lanes, width);
        if depth == 0 {
            return match (self.existing(|other| other == ty), self.rng.u8(..8)) {
                (Some(value), 2..) => value,
                (_, 0) => self.constant(ty),
                (_, 1..4) if lanes * width <= 128 && width > 1 => {
                    let whole = self.integer(lanes * width, 0);
                    self.emit(ty, format_args!("bitcast {whole} to {ty}"))
                }
                _ => self.load(ty),
            };
        }
        let depth = self.rng.u32(..depth);
        match self.rng.u8(..12) {
            _ if width == 1 && self.rng.bool() => self.lane_conditions(lanes, depth),
            0 => {
                let from = self.pick(&[lanes, lanes, 2, 4]).min(self.most_vector_bits() / width);
                let [a, b] = [depth, 0].map(|depth| self.vector(from, width, depth));
                let picks = self.lanes(lanes, 32, |this| this.rng.u32(..2 * from).into());
                self.emit(ty, format_args!("shufflevector {a}, {b}, {picks}"))
            }
            1 => {
                let lane = self.integer(width, depth);
                let first = self.named(format_args!("insertelement {ty} poison, {lane}, i64 0"));
                self.emit(ty, format_args!("shufflevector {ty} {first}, {ty} poison, <{lanes} x i32> zeroinitializer"))
            }
            2 => {
                let (a, lane, index) = (self.vector(lanes, width, depth), self.operand(width, 0), self.lane(lanes));
                self.emit(ty, format_args!("insertelement {a}, {lane}, {index}"))
            }
            3 => {
                let condition = if self.one_in(3) { self.condition(0) } else { self.vector(lanes, 1, 1) };
                let [a, b] = [depth, 0].map(|depth| self.vector(lanes, width, depth));
                self.select(&condition, &a, &b)
            }
            4 => {
                let from = self.lane_width(lanes);
                let value = self.vector(lanes, from, depth);
                self.fitted(&value, width)
            }
            5 if !self.floats.is_empty() && width >= 32 => self.through_floats(lanes, width, depth),
            _ => self.lane_wise(lanes, width, depth),
        }
    }

    fn lane(&mut self, lanes: u32) -> Var {
        let (width, index) = (self.pick(&[8, 32, 64]), self.rng.u32(..lanes));
        if self.one_in(3) { self.below(width, lanes) } else { self.known(width, index.into()) }
    }

    fn lane_conditions(&mut self, lanes: u32, depth: u32) -> Var {
        let (width, predicate) = (self.lane_width(lanes), self.pick(IntPredicate::ALL));
        let [a, b] = [depth, 0].map(|depth| self.vector(lanes, width, depth));
        self.emit(Ty::Vector(lanes, 1), format_args!("icmp {predicate} {a}, {}", b.name))
    }

    fn lane_wise(&mut self, lanes: u32, width: u32, depth: u32) -> Var {
        let [a, b] = [depth, 0].map(|depth| self.vector(lanes, width, depth));
        let amounts = self.lanes(lanes, width, |this| this.rng.u32(..width).into());
        match self.rng.u8(..10) {
            0 | 1 => {
                let op = self.pick(&["shl", "lshr", "ashr"]);
                let limit = Var { ty: a.ty, name: format!("splat (i{width} {})", width - 1) };
                let amounts = if self.one_in(3) { self.binary("and", &b, &limit) } else { amounts };
                self.binary(op, &a, &amounts)
            }
            2 if width > 1 => {
                let op = self.pick(&["udiv", "urem", "sdiv", "srem"]);
                let divisors = self.lanes(lanes, width, |this| this.rng.u128(1..20));
                self.binary(op, &a, &divisors)
            }
            3 => match self.pick(&["abs", "ctlz", "ctpop", "bswap", "fshl"]) {
                name @ ("abs" | "ctlz") => self.apply(name, &[&a, &Var::int(1, 0)]),
                "bswap" if width >= 16 => self.apply("bswap", &[&a]),
                "fshl" => self.apply("fshl", &[&a, &b, &amounts]),
                _ => self.apply("ctpop", &[&a]),
            },
            4 => {
                let name = self.pick(&["smin", "umax", "sadd.sat", "usub.sat"]);
                self.apply(name, &[&a, &b])
            }
            _ => {
                let op = self.pick(&["add", "sub", "mul", "and", "or", "xor"]);
                self.binary(op, &a, &b)
            }
        }
    }

    /// Sums and products of converted integers are never NaNs, so their bits are defined.
    fn through_floats(&mut self, lanes: u32, width: u32, depth: u32) -> Var {
        let (ty, floats) = (Ty::Vector(lanes, width), format!("<{lanes} x {}>", Ty::Float(width)));
        let [a, b] = [depth, 0].map(|depth| {
            let (value, op) = (self.vector(lanes, width, depth), self.pick(&["sitofp", "uitofp"]));
            self.named(format_args!("{op} {value} to {floats}"))
        });
        let result = match (self.pick(&["fadd", "fsub", "fmul", "select"]), self.pick(FloatPredicate::ALL)) {
            ("select", predicate) => {
                let chosen = self.named(format_args!("fcmp {predicate} {floats} {a}, {b}"));
                self.named(format_args!("select <{lanes} x i1> {chosen}, {floats} {a}, {floats} {b}"))
            }
            (op, _) => self.named(format_args!("{op} {floats} {a}, {b}")),
        };
        self.emit(ty, format_args!("bitcast {floats} {result} to {ty}"))
    }

    /// An integer that depends on every lane.
    pub fn folded(&mut self, value: &Var, lanes: u32, width: u32) -> Var {
        if lanes * width <= 128 && self.rng.bool() {
            return self.emit(Ty::Int(lanes * width), format_args!("bitcast {value} to i{}", lanes * width));
        }
        let op = self.pick(&["add", "add", "xor", "xor", "or", "and", "mul", "smax", "umin"]);
        let call = self.intrinsic(Ty::Int(width), &format!("vector.reduce.{op}.{}", value.ty.suffix()), &[value]);
        self.emit(Ty::Int(width), call)
    }

    pub fn through_vector(&mut self, width: u32, depth: u32) -> Var {
        let (lanes, lane) = self.vectors.unwrap_or_else(|| self.shape());
        let vector = self.vector(lanes, lane, depth + 1);
        let value = if self.rng.bool() {
            let index = self.lane(lanes);
            self.emit(Ty::Int(lane), format_args!("extractelement {vector}, {index}"))
        } else {
            self.folded(&vector, lanes, lane)
        };
        self.fitted(&value, width)
    }
}
