//! Floats, and the ways between them and integers.

use spillc_ir::{Arch, FloatKind, FloatPredicate};

use super::function::Function;
use super::{Program, Ty, Var};
use crate::interpret::float;

pub(super) fn kind(width: u32) -> FloatKind {
    *FloatKind::ALL.iter().find(|kind| kind.bits() == width).expect("a format has this width")
}

/// The nearest constant that the format has.
pub(super) fn literal(width: u32, value: f64) -> Var {
    let bits = float::bits(float::from_host(value), kind(width));
    let name = match width {
        16 => format!("0xH{bits:04X}"),
        32 => format!("0x{:016X}", f64::from(value as f32).to_bits()),
        64 => format!("0x{bits:016X}"),
        80 => format!("0xK{bits:020X}"),
        _ => format!("0xL{:032X}", bits.rotate_left(64)),
    };
    Var { ty: Ty::Float(width), name }
}

impl Program {
    /// The widths of the formats in a program that has floats.
    pub(super) fn formats(&mut self) -> Vec<u32> {
        let others: &[u32] = match self.arch {
            Arch::Avr => &[],
            Arch::S390x => &[16, 128],
            Arch::I686 | Arch::X86_64 => &[16, 80, 80, 128],
        };
        let other = (!others.is_empty() && self.one_in(3)).then(|| self.pick(others));
        [32, 64].into_iter().chain(other).chain(other).collect()
    }

    pub(super) fn format(&mut self) -> u32 {
        self.rng.choice(&self.floats).copied().unwrap_or(32)
    }

    pub(super) fn real(&mut self) -> f64 {
        match self.rng.u8(..8) {
            0 => self.pick(&[0.0, -0.0, 0.5, -1.0, 2.5, f64::INFINITY, 1e-40, 2_147_483_648.0, 9.3e18, 3e38]),
            1..4 => self.rng.i32(-9..=9).into(),
            _ => (self.rng.f64() - 0.5) * 2f64.powi(self.rng.i32(-4..40)),
        }
    }
}

impl Function<'_> {
    pub fn float(&mut self, width: u32, depth: u32) -> Var {
        let (ty, kind) = (Ty::Float(width), self.rng.u8(..13));
        if depth == 0 {
            return self.existing(|other| other == ty).filter(|_| kind > 1).unwrap_or_else(|| self.constant(ty));
        }
        match kind {
            0 | 1 => {
                let (from, op) = (self.width(), self.pick(&["sitofp", "uitofp"]));
                let value = self.operand(from, depth - 1);
                self.emit(ty, format_args!("{op} {value} to {ty}"))
            }
            2 => self.load(ty),
            3 => {
                let from =
                    Some(self.format()).filter(|&from| from != width).unwrap_or(if width == 32 { 64 } else { 32 });
                let value = self.float(from, depth - 1);
                self.emit(ty, format_args!("{} {value} to {ty}", if width < from { "fptrunc" } else { "fpext" }))
            }
            4 => {
                let (condition, a, b) = (self.condition(0), self.float(width, depth - 1), self.float(width, 0));
                self.select(&condition, &a, &b)
            }
            5 | 6 => self.float_builtin(width, depth - 1),
            // Most patterns of 80 bits are no number.
            7 if width != 80 && self.rng.bool() => {
                let bits = self.operand(width, depth - 1);
                self.emit(ty, format_args!("bitcast {bits} to {ty}"))
            }
            _ => {
                let (a, b, op) =
                    (self.float(width, depth - 1), self.float(width, 0), self.pick(&["fadd", "fsub", "fmul", "fdiv"]));
                if self.one_in(4) { self.binary(op, &b, &a) } else { self.binary(op, &a, &b) }
            }
        }
    }

    fn float_builtin(&mut self, width: u32, depth: u32) -> Var {
        let inline = ["fneg", "fabs", "copysign", "minimum", "maximum"];
        let library = ["sqrt", "sqrt", "floor", "ceil", "trunc", "round", "rint", "fma", "frem"];
        // What the library has for other formats than C's `float` and `double` depends on the library.
        let has_library = width == 32 || width == 64 && self.arch != Arch::Avr;
        let name = if has_library && self.rng.bool() { self.pick(&library) } else { self.pick(&inline) };
        let (a, b) = (self.float(width, depth), self.float(width, 0));
        match name {
            "fneg" => self.emit(a.ty, format_args!("fneg {a}")),
            "copysign" => {
                let sign = self.definite(&b);
                self.apply(name, &[&a, &sign])
            }
            "minimum" | "maximum" => self.apply(name, &[&a, &b]),
            "frem" => self.binary(name, &a, &b),
            "fma" => {
                let c = self.float(width, 0);
                self.apply(name, &[&a, &b, &c])
            }
            _ => self.apply(name, &[&a]),
        }
    }

    pub fn float_condition(&mut self, depth: u32) -> Var {
        let (width, predicate) = (self.format(), self.pick(FloatPredicate::ALL));
        let (a, b) = (self.float(width, depth), self.float(width, 0));
        if self.one_in(8) {
            // The two kinds of NaN go together, since passing one may make it quiet.
            let classes = Var::int(32, self.rng.u128(..256) << 2 | self.pick(&[0, 3]));
            let call = self.intrinsic("i1", &format!("is.fpclass.f{width}"), &[&a, &classes]);
            return self.emit(Ty::Int(1), call);
        }
        self.emit(Ty::Int(1), format_args!("fcmp {predicate} {a}, {}", b.name))
    }

    /// `value`, unless it is a NaN, whose bits are the target's choice.
    pub fn definite(&mut self, value: &Var) -> Var {
        let Ty::Float(width) = value.ty else { return value.clone() };
        let is_nan = self.emit(Ty::Int(1), format_args!("fcmp uno {value}, zeroinitializer"));
        self.select(&is_nan, &literal(width, 1.5), value)
    }

    pub fn truncated_float(&mut self, width: u32, depth: u32) -> Var {
        let (from, op) = (self.format(), self.pick(&["fptosi", "fptoui"]));
        let value = self.float(from, depth + 1);
        match self.rng.u8(..3) {
            0 => {
                let bits = self.bits_of(&value);
                self.fitted(&bits, width)
            }
            1 => {
                let call = self.intrinsic(Ty::Int(width), &format!("{op}.sat.i{width}.f{from}"), &[&value]);
                self.emit(Ty::Int(width), call)
            }
            _ => {
                let (size, limit) =
                    (self.apply("fabs", &[&value]), 2f64.powi(width.min(127) as i32 - i32::from(op == "fptosi")));
                let fits = self.emit(Ty::Int(1), format_args!("fcmp olt {size}, {}", literal(from, limit).name));
                let value = if op == "fptosi" { &value } else { &size };
                if self.rng.bool() {
                    let name = self.named(format_args!("{op} {value} to i{width}"));
                    return self.select(&fits, &Var { ty: Ty::Int(width), name }, &Var::int(width, 0));
                }
                let safe = self.select(&fits, value, &literal(from, 0.0));
                self.emit(Ty::Int(width), format_args!("{op} {safe} to i{width}"))
            }
        }
    }
}
