//! I/O registers and interrupt vectors, read on demand from the generated `data/io.txt`.
//!
//! Devices share most of their peripherals, so the file states each list once, on a line of its own, and
//! refers to it by the line's index. Numbers are hexadecimal. A line is one of:
//!
//! | List | Items |
//! | --- | --- |
//! | a device's peripherals | `INSTANCE:base:line` |
//! | a peripheral's registers | `NAME:offset:size`, then `:FIELD=mask` for each bit field that is kept, and `:=value` for a reset value |
//! | a device's vectors | one name per vector, `-` for an unused one |

use std::sync::LazyLock;

use crate::{Core, Device};

static LINES: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("../data/io.txt").lines().collect());

fn items(line: u16) -> impl Iterator<Item = &'static str> {
    LINES[usize::from(line)].split_ascii_whitespace()
}

fn hex(text: Option<&str>) -> u16 {
    text.and_then(|text| u16::from_str_radix(text, 16).ok()).expect("the generator writes a number here")
}

/// An I/O register of one to four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// The peripheral it belongs to: `TC1`, `USART0`, `PORTB`.
    pub peripheral: &'static str,
    /// Its name, unique in the device on classic and reduced cores, and in the peripheral on the others.
    pub name: &'static str,
    /// Its address in data space.
    pub address: u16,
    pub size: u16,
    fields: &'static str,
}

impl Register {
    /// Names and masks of its bit fields. The table keeps those that control classic timers, USARTs and sleep.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, u8)> + use<> {
        self.fields
            .split(':')
            .filter_map(|field| field.split_once('='))
            .filter(|(name, _)| !name.is_empty())
            .map(|(name, mask)| (name, hex(Some(mask)) as u8))
    }

    /// Its low two bytes after reset, or zero where the device file does not say.
    pub fn reset_value(&self) -> u16 {
        self.fields.rsplit(':').next().and_then(|last| last.strip_prefix('=')).map_or(0, |value| hex(Some(value)))
    }
}

/// The data addresses of a USART's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usart {
    /// The peripheral's name.
    pub name: &'static str,
    /// A byte written here is sent.
    pub data: u16,
    /// Bit 5 is set while the USART can take a byte, and bit 6 when it has sent everything.
    pub status: u16,
    /// The register with the transmitter's enable bit.
    pub control: u16,
    /// The mask of that bit.
    pub transmit_enable: u8,
}

impl Device {
    /// Every I/O register. Empty for the few old parts that have no device file.
    pub fn registers(&self) -> impl Iterator<Item = Register> + use<> {
        items(self.peripherals).flat_map(|item| {
            let mut parts = item.split(':');
            let (peripheral, base, line) = (parts.next().unwrap_or_default(), hex(parts.next()), hex(parts.next()));
            items(line).map(move |item| {
                let mut parts = item.splitn(4, ':');
                let (name, offset, size) = (parts.next().unwrap_or_default(), hex(parts.next()), hex(parts.next()));
                Register { peripheral, name, address: base + offset, size, fields: parts.next().unwrap_or_default() }
            })
        })
    }

    /// The register of this name, spelt as in avr-libc: `TCNT1`, or `USART0_STATUS` on newer cores.
    pub fn register(&self, name: &str) -> Option<Register> {
        self.registers().find(|register| self.full_name(register) == name)
    }

    /// The name of the I/O byte at a data address: `ADCSRA`, `TCNT1H`, `USART0_STATUS`.
    pub fn register_name(&self, address: u16) -> Option<String> {
        let register = self.registers().find(|r| (r.address..r.address + r.size).contains(&address))?;
        let suffix = match (register.size, address - register.address) {
            (1, _) => String::new(),
            (2, 0) => "L".to_owned(),
            (2, _) => "H".to_owned(),
            (_, byte) => byte.to_string(),
        };
        Some(self.full_name(&register) + &suffix)
    }

    fn full_name(&self, register: &Register) -> String {
        match self.core {
            Core::Classic | Core::Reduced => register.name.to_owned(),
            Core::Xmega | Core::Xt => format!("{}_{}", register.peripheral, register.name),
        }
    }

    /// Numbers and names of the vectors in use. Vector 0 is `RESET`.
    pub fn vectors(&self) -> impl Iterator<Item = (u8, &'static str)> + use<> {
        (0..=u8::MAX).zip(items(self.vector_names)).filter(|&(_, name)| name != "-")
    }

    /// The number of the vector of this name: `TIMER1_OVF`, with or without `_vect`.
    pub fn vector(&self, name: &str) -> Option<u8> {
        let name = name.strip_suffix("_vect").unwrap_or(name);
        self.vectors().find(|&(_, known)| known == name).map(|(number, _)| number)
    }

    /// The USARTs, in the order of their names.
    pub fn usarts(&self) -> Vec<Usart> {
        let registers: Vec<_> = self.registers().filter(|r| r.peripheral.starts_with("USART")).collect();
        let mut usarts: Vec<_> = registers
            .chunk_by(|a, b| a.peripheral == b.peripheral)
            .filter_map(|own| {
                let find = |prefix, suffix| {
                    own.iter().find(|r| r.name.starts_with(prefix) && r.name.ends_with(suffix)).map(|r| r.address)
                };
                let (data, status, control, transmit_enable) = match self.core {
                    Core::Classic | Core::Reduced => (find("UDR", ""), find("UCSR", "A"), find("UCSR", "B"), 0x08),
                    Core::Xmega => (find("DATA", ""), find("STATUS", ""), find("CTRLB", ""), 0x08),
                    Core::Xt => (find("TXDATAL", ""), find("STATUS", ""), find("CTRLB", ""), 0x40),
                };
                Some(Usart {
                    name: own[0].peripheral,
                    data: data?,
                    status: status?,
                    control: control?,
                    transmit_enable,
                })
            })
            .collect();
        usarts.sort_by_key(|usart| usart.name);
        usarts
    }
}
