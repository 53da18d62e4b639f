//! Exponentials, logarithms and trigonometry, for programs that are linked without a C library.
//!
//! They are small and accurate, not fast. Each sums a power series in a format with at least 29 more bits than its
//! result, `double` for `float` and `fp128` for the others, so the result is nearly always the correctly rounded one.
//! There are no versions for `fp128` itself, which has nothing wider.

use spillc_ir::FloatPredicate::{Oeq, Ogt, Olt, One, Uno};
use spillc_ir::{CastOp, FloatKind};

use super::constants::{Constant, turns_per_radian};
use super::format::Format;
use super::math::libm;
use crate::catalog::{BYTE, Catalog, Ty};
use crate::code::{F, Operand, V, call};
use crate::names::{int_mode, libm_name};

/// The format in which the sums are made.
#[derive(Clone, Copy)]
struct Wide<'a> {
    f: F<'a>,
    format: Format,
}

type Unary = for<'a> fn(Wide<'a>, V<'a>) -> V<'a>;
type Binary = for<'a> fn(Wide<'a>, V<'a>, V<'a>) -> V<'a>;

/// Routines in the wide format that the others share.
const KERNELS: [(&str, Unary); 4] = [("exp", exp), ("expm1", expm1), ("log", log), ("atan", atan)];

const UNARY: [(&str, Unary); 15] = [
    ("exp", |w, x| w.kernel("exp", x)),
    ("exp2", |w, x| w.kernel("exp", x * w.constant(Constant::Ln2))),
    ("exp10", |w, x| w.kernel("exp", x * w.constant(Constant::Ln10))),
    ("expm1", |w, x| w.kernel("expm1", x)),
    ("log", |w, x| w.kernel("log", x)),
    ("log2", |w, x| w.kernel("log", x) / w.constant(Constant::Ln2)),
    ("log10", |w, x| w.kernel("log", x) / w.constant(Constant::Ln10)),
    ("log1p", |w, x| {
        // The quotient makes up for what rounding took from `x`.
        let sum = x + 1;
        (sum.compare_floats(Oeq, 1) | w.is_infinite(x) & x.compare_floats(Ogt, 0))
            .select(x, w.kernel("log", sum) * (x / (sum - 1)))
    }),
    ("cbrt", |w, x| w.with_sign_of(w.kernel("exp", w.kernel("log", w.abs(x)) / 3), x)),
    ("atan", |w, x| w.kernel("atan", x)),
    ("asin", |w, x| w.kernel("atan", x / w.sqrt((-x + 1) * (x + 1)))),
    ("acos", |w, x| w.kernel("atan", w.sqrt((-x + 1) / (x + 1))) * 2),
    ("sinh", |w, x| w.with_sign_of((w.kernel("expm1", x) - w.kernel("expm1", -x)) / 2, x)),
    ("cosh", |w, x| (w.kernel("exp", x) + w.kernel("exp", -x)) / 2),
    ("tanh", |w, x| {
        let drop = w.kernel("expm1", w.abs(x) * -2);
        w.with_sign_of(drop / (drop + 2), x)
    }),
];

const BINARY: [(&str, Binary); 3] = [("pow", pow), ("atan2", atan2), ("hypot", hypot)];

pub fn add(format: Format, catalog: &mut Catalog) {
    let ty = format.ty();
    if matches!(format.kind, FloatKind::Double | FloatKind::Fp128) {
        for (name, kernel) in KERNELS {
            catalog.function(kernel_name(name, format), ty, [ty], move |f, [x]| f.ret(kernel(Wide { f, format }, x)));
        }
        catalog.function(kernel_name("sin", format), ty, [ty, BYTE], move |f, [x, quadrant]| {
            f.ret(sine(Wide { f, format }, x, quadrant))
        });
    }
    let wide = Format::of(match format.kind {
        FloatKind::Float => FloatKind::Double,
        FloatKind::Double | FloatKind::X86Fp80 => FloatKind::Fp128,
        _ => return,
    });
    for (name, function) in UNARY {
        libm(catalog, name, format, ty, [ty], move |f, [x]| {
            f.ret(function(Wide { f, format: wide }, x.cast(CastOp::FpExt, wide.ty())).cast(CastOp::FpTrunc, ty));
        });
    }
    for (name, function) in BINARY {
        libm(catalog, name, format, ty, [ty, ty], move |f, operands| {
            let [x, y] = operands.map(|operand| operand.cast(CastOp::FpExt, wide.ty()));
            f.ret(function(Wide { f, format: wide }, x, y).cast(CastOp::FpTrunc, ty));
        });
    }
    super::convert::conversions(wide, catalog, 2 * wide.width);
    catalog.function(kernel_name("reduce", format), wide.ty(), [ty, Ty::Ptr], move |f, [x, quadrant]| {
        reduce(Wide { f, format: wide }, format, x, quadrant);
    });
    for name in ["sin", "cos", "tan"] {
        libm(catalog, name, format, ty, [ty], move |f, [x]| {
            let quadrant = f.buffer(1);
            let angle = call!(f, kernel_name("reduce", format), x, quadrant);
            let sine = |ahead: u8| call!(f, kernel_name("sin", wide), angle, quadrant.byte() + ahead);
            f.ret(
                if name == "tan" { sine(0) / sine(1) } else { sine((name == "cos").into()) }.cast(CastOp::FpTrunc, ty),
            );
        });
    }
    libm(catalog, "sincos", format, Ty::Void, [ty, Ty::Ptr, Ty::Ptr], move |f, [x, sine, cosine]| {
        sine.store(call!(f, libm_name("sin", format.kind, f.arch), x));
        cosine.store(call!(f, libm_name("cos", format.kind, f.arch), x));
    });
}

fn kernel_name(name: &str, format: Format) -> String {
    format!("__spillc_{name}{}", format.mode())
}

impl<'a> Wide<'a> {
    fn kernel(self, name: &str, x: V<'a>) -> V<'a> {
        call!(self.f, kernel_name(name, self.format), x)
    }

    fn libm(self, name: &str, args: &[&dyn Operand<'a>]) -> V<'a> {
        self.f.call(&libm_name(name, self.format.kind, self.f.arch), args)
    }

    fn bits(self, bits: u128) -> V<'a> {
        self.f.float(self.format.kind, bits)
    }

    fn constant(self, constant: Constant) -> V<'a> {
        self.bits(constant.bits(self.format))
    }

    fn half(self) -> V<'a> {
        self.bits(self.format.one() - (1 << self.format.fraction_bits))
    }

    fn abs(self, x: V<'a>) -> V<'a> {
        self.format.encode(self.format.magnitude(x.float_bits()))
    }

    fn with_sign_of(self, magnitude: V<'a>, x: V<'a>) -> V<'a> {
        self.libm("copysign", &[&magnitude, &x])
    }

    fn sqrt(self, x: V<'a>) -> V<'a> {
        self.libm("sqrt", &[&x])
    }

    fn is_infinite(self, x: V<'a>) -> V<'a> {
        self.format.is_infinite(x.float_bits())
    }

    /// Adds terms to `first` until they make no difference. `next` gets 1, 2 and so on.
    fn series(self, first: V<'a>, next: impl FnOnce(V<'a>) -> V<'a>) -> V<'a> {
        let (sum, index) = (self.f.var(first), self.f.var(first.like(1)));
        self.f.repeat(|done| {
            let longer = sum + next(index.step(1));
            done.leave_unless(longer.compare_floats(One, sum));
            sum.set(longer);
        });
        sum.get()
    }

    /// `x + x s/3 + x s²/5 + ...`, which is `atanh x` for `s = x²` and `atan x` for `s = -x²`.
    fn odd_series(self, x: V<'a>, step: V<'a>) -> V<'a> {
        let power = self.f.var(x);
        self.series(x, |index| {
            power.set(power * step);
            power / (index * 2 + 1)
        })
    }
}

fn expm1<'a>(w: Wide<'a>, x: V<'a>) -> V<'a> {
    w.f.when(w.abs(x).compare_floats(Ogt, w.half()), || w.f.ret(w.kernel("exp", x) - 1));
    let term = w.f.var(x);
    w.series(x, |index| {
        term.set(term * x / (index + 1));
        term.get()
    })
}

fn exp<'a>(w: Wide<'a>, x: V<'a>) -> V<'a> {
    let ln2 = w.constant(Constant::Ln2);
    w.f.ret_if(x.compare_floats(Uno, x), x);
    w.f.ret_if(x.compare_floats(Ogt, w.format.bias), w.bits(w.format.infinity));
    w.f.ret_if(x.compare_floats(Olt, -w.format.bias), 0);
    let doublings = w.libm("rint", &[&(x / ln2)]);
    w.libm("ldexp", &[&(w.kernel("expm1", x - doublings * ln2) + 1), &doublings.cast(CastOp::FpToSi, Ty::Int)])
}

fn log<'a>(w: Wide<'a>, x: V<'a>) -> V<'a> {
    let f = w.f;
    f.ret_if(x.compare_floats(Oeq, 0), -w.bits(w.format.infinity));
    f.ret_if(x.compare_floats(Olt, 0), w.bits(w.format.nan()));
    f.ret_if(w.format.is_special(x.float_bits()), x);
    let power = f.buffer(4);
    let fraction = f.var(w.libm("frexp", &[&x, &power]));
    let power = f.var(power.load(Ty::Int));
    f.when((fraction * fraction).compare_floats(Olt, w.half()), || {
        fraction.set(fraction * 2);
        power.set(power - 1);
    });
    let ratio = (fraction - 1) / (fraction + 1);
    w.odd_series(ratio, ratio * ratio) * 2 + power.cast(CastOp::SiToFp, w.format.ty()) * w.constant(Constant::Ln2)
}

fn pow<'a>(w: Wide<'a>, x: V<'a>, y: V<'a>) -> V<'a> {
    let is_whole = |value: V<'a>| w.libm("trunc", &[&value]).compare_floats(Oeq, value);
    let is_one = y.compare_floats(Oeq, 0) | x.compare_floats(Oeq, 1) | x.compare_floats(Oeq, -1) & w.is_infinite(y);
    let result = w.f.var(is_one.select(x.like(1), w.kernel("exp", y * w.kernel("log", w.abs(x)))));
    w.f.when(x.float_bits().is_negative(), || {
        let odd = || result.set(is_whole(y / 2).select(*result, -result.get()));
        let fractional =
            || result.set((x.compare_floats(Oeq, 0) | w.is_infinite(x)).select(*result, w.bits(w.format.nan())));
        w.f.either(is_whole(y), odd, fractional);
    });
    result.get()
}

fn hypot<'a>(w: Wide<'a>, x: V<'a>, y: V<'a>) -> V<'a> {
    let (large, small) = (w.libm("fmaximum", &[&w.abs(x), &w.abs(y)]), w.libm("fminimum", &[&w.abs(x), &w.abs(y)]));
    let ratio = small / large;
    let length = large.compare_floats(Oeq, 0).select(large, large * w.sqrt(ratio * ratio + 1));
    (w.is_infinite(x) | w.is_infinite(y)).select(w.bits(w.format.infinity), length)
}

fn atan<'a>(w: Wide<'a>, x: V<'a>) -> V<'a> {
    w.f.when(w.abs(x).compare_floats(Ogt, 1), || {
        w.f.ret(w.with_sign_of(w.constant(Constant::Pi) / 2, x) - w.kernel("atan", x.like(1) / x));
    });
    // Halving the angle twice makes the series converge quickly.
    let quarter = (0..2).fold(x, |x, _| x / (w.sqrt(x * x + 1) + 1));
    w.odd_series(quarter, -(quarter * quarter)) * 4
}

fn atan2<'a>(w: Wide<'a>, y: V<'a>, x: V<'a>) -> V<'a> {
    // Neither 0/0 nor inf/inf may give a NaN here.
    let on_diagonal = w.abs(x).compare_floats(Oeq, w.abs(y));
    let slope = on_diagonal.select(y.compare_floats(Oeq, 0).select(y.like(0), 1), w.abs(y / x));
    let angle = w.kernel("atan", slope);
    w.with_sign_of(x.float_bits().is_negative().select(w.constant(Constant::Pi) - angle, angle), y)
}

/// The sine of `x` plus some right angles, for `|x| <= π/4`.
fn sine<'a>(w: Wide<'a>, x: V<'a>, quadrant: V<'a>) -> V<'a> {
    w.f.ret_if(x.compare_floats(Uno, x), x);
    let (is_cosine, step) = (quadrant.has(1), -(x * x));
    let (term, offset) = (w.f.var(is_cosine.select(x.like(1), x)), is_cosine.select(x.like(-1), 1));
    let sum = w.series(term.get(), |index| {
        let even = index * 2;
        term.set(term * step / (even * (even + offset)));
        term.get()
    });
    quadrant.has(2).select(-sum, sum)
}

/// Returns what is left of `x` after the nearest number of right angles, which it stores. As Payne and Hanek saw, of
/// `1 / 2π` only a window matters: the bits before it make whole turns, and those after it too little.
fn reduce<'a>(w: Wide<'a>, format: Format, x: V<'a>, quadrant: V<'a>) {
    let (f, bits, window) = (w.f, format.decode(x), 2 * w.format.width);
    quadrant.store_byte(0);
    f.ret_if(format.is_special(bits), w.bits(w.format.nan()));
    let as_it_is = || f.ret(x.cast(CastOp::FpExt, w.format.ty()));
    f.when(format.stored_exponent(bits).lt(format.bias - 1), as_it_is);
    let parts = format.unpack(bits, as_it_is);

    // Zeros before the point let the window start there for small arguments.
    let lead = format.precision.div_ceil(8);
    let table = [vec![0; lead as usize], turns_per_radian(format.bias as u32 / 8 + window / 8)].concat();
    let position = (parts.exponent + (8 * lead as i32 - format.bias - format.precision as i32 + 1)).to(Ty::Size);
    let (cursor, turns) = (f.var(f.table(&table) + (position >> 3)), f.zeroed(Ty::Bits(window)));
    f.times(f.int(BYTE, window / 8), || turns.set(turns << 8 | cursor.step(1).byte().as_wide_as(*turns)));
    let integer = (parts.significand >> format.guard_bits()).as_wide_as(*turns) << (position & 7);
    let turn = crate::integer::negate_if(f, bits.is_negative(), integer * turns);

    quadrant.store((turn.top(8) + 0x20) >> 6);
    let rest = call!(f, format!("__float{}{}", int_mode(window), w.format.mode()), turn << 2);
    f.ret(w.libm("ldexp", &[&rest, &(-1 - window as i32)]) * w.constant(Constant::Pi));
}
