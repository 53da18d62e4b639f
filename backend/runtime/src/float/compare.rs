//! Comparisons, and the choice of the lesser or the greater.

use super::format::Format;
use super::math::libm;
use crate::catalog::{Catalog, Ty};
use crate::code::V;
use crate::names::comparison_bits;

pub fn add(format: Format, catalog: &mut Catalog) {
    let (ty, mode, result) = (format.ty(), format.mode(), Ty::Bits(comparison_bits(catalog.arch)));
    // Each gives -1, 0 or 1, to be compared with 0 as its name says; a NaN gives what makes that false.
    for (name, unordered) in [("cmp", 1), ("lt", 1), ("le", 1), ("gt", -1), ("ge", -1)] {
        catalog.function(format!("__{name}{mode}2"), result, [ty, ty], move |f, operands| {
            let [a, b] = operands.map(|float| format.decode(float));
            f.ret_if(format.is_nan(a), unordered);
            f.ret_if(format.is_nan(b), unordered);
            f.when((a ^ b).is_negative(), || {
                f.ret_if(format.is_zero(a | b), 0);
                f.ret(a.top(8).signed_shr(7).signed_to(result) | 1);
            });
            f.ret_if(a.eq(b), 0);
            let order = f.var(f.int(result, 1));
            f.when(a.lt(b), || order.set(-1));
            f.when(a.is_negative(), || order.set(-order.get()));
            f.ret(order);
        });
    }
    for name in ["eq", "ne"] {
        catalog.function(format!("__{name}{mode}2"), result, [ty, ty], move |f, operands| {
            let [a, b] = operands.map(|float| format.decode(float));
            f.when(a.eq(b), || f.ret(format.is_nan(a).to(result)));
            f.ret(format.magnitude(a | b).ne(0).to(result));
        });
    }
    catalog.function(format!("__unord{mode}2"), result, [ty, ty], move |f, operands| {
        operands.into_iter().for_each(|float| f.ret_if(format.is_nan(format.decode(float)), 1));
        f.ret(0);
    });

    for (suffix, prefers_numbers) in [("", true), ("imum_num", true), ("imum", false)] {
        for (name, wants_less) in [("fmin", true), ("fmax", false)] {
            libm(catalog, &format!("{name}{suffix}"), format, ty, [ty, ty], move |f, [x, y]| {
                let [a, b] = [x, y].map(|float| format.decode(float));
                for (bits, other) in [(a, y), (b, x)] {
                    f.when(format.is_nan(bits), || {
                        if prefers_numbers { f.ret(other) } else { format.ret(f, bits | format.quiet) }
                    });
                }
                f.ret_if(precedes(a, b), if wants_less { x } else { y });
                f.ret(if wants_less { y } else { x });
            });
        }
    }
}

/// Whether `a` is less than `b`, or is -0 to its +0. Either answer may come for equal ones.
fn precedes<'a>(a: V<'a>, b: V<'a>) -> V<'a> {
    a.signed_lt(b) ^ (a & b).is_negative()
}
