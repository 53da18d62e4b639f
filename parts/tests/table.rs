//! Lookups, against figures from the data sheets.

use avr_parts::{Core, Device, Features, MappedFlash};

fn device(name: &str) -> &'static Device {
    Device::find(name).unwrap()
}

#[test]
fn every_device_is_found_and_its_registers_parse() {
    assert!(Device::all().len() > 350);
    for known in Device::all() {
        assert_eq!(device(&known.name.to_uppercase()), known);
        assert!(known.registers().all(|register| register.size > 0 && register.fields().count() <= 16));
        assert_eq!(Device::for_elf_flags(known.elf_flags() | 0x80).unwrap().arch, known.arch);
    }
}

#[test]
fn a_wrong_name_suggests_the_nearest() {
    let message = |name: &str| Device::find(name).unwrap_err().to_string();
    assert_eq!(message("mega2560"), "unknown AVR device `mega2560`; did you mean `atmega2560`?");
    assert!(message("attiny-85").ends_with("`attiny85`?"));
    assert!(message("pentium4").ends_with("names such as `atmega328p`"));
}

#[test]
fn registers_and_vectors_are_where_the_data_sheets_say() {
    let mega = device("atmega328p");
    assert_eq!(mega.register("TCNT1").map(|r| (r.address, r.size)), Some((0x84, 2)));
    assert_eq!(mega.register_name(0x85).as_deref(), Some("TCNT1H"));
    assert_eq!(mega.vector("TIMER1_OVF_vect"), Some(13));
    assert_eq!(device("atmega4809").register_name(0x804).as_deref(), Some("USART0_STATUS"));
    assert_eq!(device("atxmega128a1").vector("USARTC0_RXC"), Some(25));
    let data = |name| device(name).usarts().iter().map(|usart| usart.data).collect::<Vec<_>>();
    assert_eq!(data("atmega2560"), [0xc6, 0xce, 0xd6, 0x136]);
    assert_eq!(data("atmega8"), [0x2c]);
    assert_eq!(data("attiny817"), [0x802]);
    assert_eq!(data("attiny104"), [0x08]);
    assert_eq!(data("atxmega32a4")[0], 0x8a0);
}

#[test]
fn cores_and_mapped_flash() {
    assert_eq!(device("attiny10").core, Core::Reduced);
    assert_eq!(device("attiny10").mapped_flash, Some(MappedFlash { data_start: 0x4000, flash_start: 0, size: 1024 }));
    let window = MappedFlash { data_start: 0x8000, flash_start: 0x18000, size: 0x8000 };
    assert_eq!(device("avr128db28").mapped_flash, Some(window));
    assert!(!device("attiny814").has(Features::JMP_CALL) && device("attiny1614").has(Features::JMP_CALL));
    assert_eq!(["atmega328p", "atmega2560", "atmega32u4"].map(|name| device(name).interrupt_cycles()), [4, 5, 5]);
}
