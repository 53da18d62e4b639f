//! Character classes in the C locale, as functions and as the tables that glibc's macros index.

use spillc_ir::{Arch, Const, ConstKind, Module, Type};

use crate::catalog::Ty::{Int, Ptr};
use crate::catalog::{Catalog, external};

/// In the order of their bits in glibc's table.
const CLASSES: [(&str, &[(u8, u8)]); 12] = [
    ("isupper", &[(b'A', b'Z')]),
    ("islower", &[(b'a', b'z')]),
    ("isalpha", &[(b'A', b'Z'), (b'a', b'z')]),
    ("isdigit", &[(b'0', b'9')]),
    ("isxdigit", &[(b'0', b'9'), (b'A', b'F'), (b'a', b'f')]),
    ("isspace", &[(b'\t', b'\r'), (b' ', b' ')]),
    ("isprint", &[(b' ', b'~')]),
    ("isgraph", &[(b'!', b'~')]),
    ("isblank", &[(b'\t', b'\t'), (b' ', b' ')]),
    ("iscntrl", &[(0, 0x1f), (0x7f, 0x7f)]),
    ("ispunct", &[(b'!', b'/'), (b':', b'@'), (b'[', b'`'), (b'{', b'~')]),
    ("isalnum", &[(b'0', b'9'), (b'A', b'Z'), (b'a', b'z')]),
];

pub fn add(catalog: &mut Catalog) {
    for (name, ranges) in CLASSES.into_iter().chain([("isascii", &[(0, 0x7f)][..])]) {
        catalog.function(name, Int, [Int], move |f, [c]| {
            ranges.iter().for_each(|&(first, last)| f.ret_if(c.within(first, last), 1));
            f.ret(0);
        });
    }
    for (name, first, last) in [("tolower", b'A', b'Z'), ("toupper", b'a', b'z')] {
        catalog.function(name, Int, [Int], move |f, [c]| f.ret(c.within(first, last).select(c ^ 0x20, c)));
    }
    if catalog.arch == Arch::Avr {
        return;
    }
    catalog.constant("__spillc_classes", |module, arch| {
        table(module, Type::I16, |c| {
            let holds =
                |ranges: &[(u8, u8)]| ranges.iter().any(|&(first, last)| (first.into()..=last.into()).contains(&c));
            let bits = (0..).zip(CLASSES).map(|(bit, (_, ranges))| u16::from(holds(ranges)) << bit).sum::<u16>();
            // The bits are in network byte order.
            if arch.is_big_endian() { bits } else { bits.swap_bytes() }.into()
        })
    });
    catalog.constant("__spillc_lower", |module, _| {
        table(module, Type::I32, |c| u8::try_from(c).map_or(c, |c| c.to_ascii_lowercase().into()))
    });
    catalog.constant("__spillc_upper", |module, _| {
        table(module, Type::I32, |c| u8::try_from(c).map_or(c, |c| c.to_ascii_uppercase().into()))
    });
    catalog.constant("__spillc_ctype", |module, _| {
        let origins = [("__spillc_classes", Type::I16), ("__spillc_lower", Type::I32), ("__spillc_upper", Type::I32)]
            .map(|(name, source)| {
                let table = external(module, name);
                let (base, indices) = (module.address_of(table), [module.int(Type::I32, 128)].into());
                module.constant(Type::PTR, ConstKind::Gep { source, base, indices, flags: Default::default() })
            });
        let ty = module.types.array(Type::PTR, 3);
        module.constant(ty, ConstKind::Aggregate(origins.into()))
    });
    for (index, name) in (0..).zip(["__ctype_b_loc", "__ctype_tolower_loc", "__ctype_toupper_loc"]) {
        catalog.function(name, Ptr, [], move |f, []| f.ret(f.address("__spillc_ctype") + index * f.word()));
    }
}

/// An entry for every value of a signed or an unsigned `char`.
fn table(module: &mut Module, element: Type, entry: impl Fn(i32) -> i32) -> Const {
    let entries: Box<[Const]> = (-128..256).map(|c| module.int(element, entry(c).into())).collect();
    let ty = module.types.array(element, entries.len() as u64);
    module.constant(ty, ConstKind::Aggregate(entries))
}
