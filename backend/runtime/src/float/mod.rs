//! IEEE 754 arithmetic in integers, correctly rounded to nearest, for every format.
//! There are no exception flags. A NaN result is quiet, and keeps an operand's payload if it has one.

mod arithmetic;
mod compare;
mod complex;
mod constants;
mod convert;
mod elementary;
pub mod format;
mod math;

pub use convert::add_integer_conversions;
use format::Format;
use spillc_ir::FloatKind;

use crate::catalog::Catalog;

pub fn add(catalog: &mut Catalog) {
    for &kind in FloatKind::ALL {
        let format = Format::of(kind);
        for add in
            [Format::add_pack, arithmetic::add, compare::add, convert::add, math::add, elementary::add, complex::add]
        {
            add(format, catalog);
        }
    }
}
