//! Symbol resolution and error messages, on objects built by hand.

use object::{Object as _, ObjectSymbol};
use spillc_ir::Arch;
use spillc_link::{Binding, Executable, Link, Object, Place, Relocation, Section, Supplied, Symbol, SymbolKind, elf};

/// An AVR object with one function of `size` bytes, which starts with an RCALL to each of `callees`.
fn function(name: &str, binding: Binding, size: usize, callees: &[&str]) -> Object {
    let mut object = Object::new(format!("{name}.o"), Arch::Avr, 5);
    let code = object.add_section(Section::code(".text", 2, [0x00, 0xd0].repeat(size / 2)));
    object.add_symbol(Symbol::new(name, binding, SymbolKind::Function, Place::Section(code, 0), size as u64));
    for (index, callee) in callees.iter().enumerate() {
        let symbol = object.add_symbol(Symbol::undefined(*callee));
        let call = Relocation { offset: 2 * index as u64, kind: elf::R_AVR_13_PCREL, symbol, addend: 0 };
        object.section_mut(code).relocations.push(call);
    }
    object
}

fn common(size: u64) -> Object {
    let mut object = Object::new("common.o", Arch::Avr, 5);
    object.add_symbol(Symbol::new("shared", Binding::Global, SymbolKind::Data, Place::Common { align: 1 }, size));
    object
}

fn link(objects: &[Object]) -> Link<'_> {
    Link { objects: objects.iter().collect(), ..Link::new(Arch::Avr, "atmega328p") }
}

fn run(link: Link) -> Result<Executable, String> {
    link.run(&mut |_| Ok(Supplied::Nothing)).map_err(|error| error.to_string())
}

fn symbol(executable: &Executable, name: &str) -> Option<(u64, u64)> {
    let file = object::File::parse(&executable.elf[..]).unwrap();
    file.symbol_by_name(name).map(|symbol| (symbol.address(), symbol.size()))
}

#[test]
fn a_strong_definition_replaces_weak_ones_and_the_largest_common_wins() {
    let objects = [
        function("f", Binding::Weak, 2, &[]),
        function("f", Binding::Global, 4, &[]),
        function("f", Binding::Weak, 6, &[]),
        common(3),
        common(9),
        common(5),
    ];
    let executable = run(link(&objects)).unwrap();
    assert_eq!(symbol(&executable, "f"), Some((2, 4)));
    assert_eq!(symbol(&executable, "shared"), Some((0x80_0100, 9)));
    assert_eq!((executable.flash, executable.ram), (12, 9));
}

#[test]
fn stubs_and_supplied_symbols_get_their_places() {
    let objects = [function("main", Binding::Global, 8, &["stub", "helper", "missing", "fixed"])];
    let helper = function("helper", Binding::Global, 2, &["deeper"]);
    let mut asked = Vec::new();
    let link = Link { stubs: vec!["stub", "main"], addresses: vec![("fixed", 0x100)], ..link(&objects) };
    let executable = link.run(&mut |name| {
        asked.push(name.to_owned());
        Ok(if name == "helper" { Supplied::Object(&helper) } else { Supplied::Slot })
    });
    let executable = executable.unwrap();
    assert_eq!(asked, ["helper", "missing", "deeper"]);
    assert_eq!(executable.slots, [("stub".into(), 10), ("missing".into(), 14), ("deeper".into(), 18)]);
    assert_eq!((executable.flash, symbol(&executable, "fixed")), (10, Some((0x100, 0))));
}

#[test]
fn garbage_may_refer_to_undefined_symbols() {
    let objects = [function("main", Binding::Global, 2, &[]), function("unused", Binding::Global, 2, &["missing"])];
    assert_eq!(run(link(&objects)).unwrap_err(), "undefined symbol `missing`, used by `unused` in unused.o");
    let executable = run(Link { entry: Some("main"), collect_garbage: true, ..link(&objects) }).unwrap();
    assert_eq!((executable.flash, symbol(&executable, "unused")), (2, None));
}

#[test]
fn errors_name_the_cause() {
    let f = |size, callees| function("f", Binding::Global, size, callees);
    let cases = [
        (vec![f(2, &[]), f(2, &[])], "`f` is defined twice: in f.o and in f.o"),
        (
            vec![f(32770, &[])],
            "the program needs 32770 bytes of flash, but the atmega328p has 32768; its largest part is `f`, with 32770",
        ),
        (
            vec![common(2049)],
            "the program needs 2049 bytes of RAM, but the atmega328p has 2048; its largest part is `shared`, with 2049",
        ),
        (
            vec![f(4098, &["g"]), function("g", Binding::Global, 2, &[])],
            "the reference to `g` from `f` in f.o is out of range: it is 4098 bytes away",
        ),
        (
            vec![Object { sections: vec![Section::code(".noinit", 1, vec![0, 1])], ..f(2, &[]) }],
            "`f` in f.o has an initial value, which .noinit cannot hold",
        ),
        (vec![Object { arch: Arch::I686, ..f(2, &[]) }], "f.o is for i686, but the program is for avr"),
        (vec![Object { flags: 6, ..f(2, &[]) }], "f.o is for avr6, but the program is for atmega328p (avr5)"),
    ];
    for (objects, message) in cases {
        assert_eq!(run(link(&objects)).unwrap_err(), message);
    }
    assert!(run(link(&[f(4096, &["g"]), function("g", Binding::Global, 2, &[])])).is_ok());
    assert_eq!(run(Link { entry: Some("main"), ..link(&[]) }).unwrap_err(), "the entry point `main` is not defined");
}
