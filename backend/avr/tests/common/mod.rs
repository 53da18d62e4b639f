use spillc_ir::Arch;
use spillc_link::{Link, Object, Supplied};

/// Links `object` with what it needs of the target's own routines. Any other symbol gets an address made from its name.
pub fn link(cpu: &str, object: &Object) -> Vec<u8> {
    let target = spillc_avr::target(cpu, "").unwrap();
    let mut supply = |name: &str| {
        let invented = || Supplied::Address(0x40 + name.bytes().map(u64::from).sum::<u64>() % 32 * 2);
        Ok(target.builtin(name).map_or_else(invented, |object| Supplied::Object(Box::leak(object.into()))))
    };
    Link { objects: vec![object], ..Link::new(Arch::Avr, cpu) }.run(&mut supply).unwrap().elf
}
