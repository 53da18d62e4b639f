//! What each I/O address of a device is to the simulator, worked out from the names in the device table.
//!
//! A register is taken to hold a value that only hardware knows, so that reading it is a fault, unless it is known to
//! be a mere setting or is modelled.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use avr_parts::{Core, Device, Register};

use super::timer::TimerLayout;

/// Some bits of an I/O register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bit {
    pub address: u16,
    pub mask: u8,
}

impl Bit {
    pub fn is_set(self, values: &[u8]) -> bool {
        self.get(values) != 0
    }

    pub fn get(self, values: &[u8]) -> u8 {
        (values[usize::from(self.address)] & self.mask) >> self.mask.trailing_zeros()
    }

    pub fn put(self, values: &mut [u8], on: bool) {
        let byte = &mut values[usize::from(self.address)];
        *byte = if on { *byte | self.mask } else { *byte & !self.mask };
    }
}

/// A modelled interrupt: it is requested while both bits are set. On XMEGA, `enable` holds its level.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub flag: Bit,
    pub enable: Bit,
    pub vector: u8,
    /// Whether accepting the interrupt clears the flag.
    pub clears: bool,
}

/// An interrupt or reset that is not modelled.
pub(super) struct UnmodelledSource {
    /// It is enabled if any of these bits is set...
    pub enable: Bit,
    /// ...and then certain to fire if all of these, in the same register, are too. `None` if only pins can tell.
    pub started: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Port {
    /// There is no register here.
    Reserved,
    /// Writes are accepted. A read would have to be invented.
    Live,
    /// It reads back what was written.
    Setting,
    /// A setting that timers or interrupts depend on.
    Control,
    /// A setting, until one of these bits starts the hardware. From then on it is live.
    Trigger(u8),
    /// Interrupt flags, cleared by writing ones. The bits of the mask belong to something that is not modelled.
    Flags {
        unmodelled: u8,
    },
    /// A byte of a timer's TCNT.
    Count {
        timer: u8,
        is_high: bool,
    },
    /// A byte of a 16-bit OCR or ICR, which is written through the timer's temporary register.
    Latched {
        timer: u8,
        is_high: bool,
    },
    UsartData {
        status: u16,
    },
    UsartStatus {
        control: u16,
    },
    /// A port's input. It can be read while all pins are outputs, and writing ones toggles the outputs.
    Pins {
        direction: u16,
        output: u16,
    },
    /// Another way to reach the register at `target`.
    Alias {
        target: u16,
        effect: Effect,
    },
    /// FLMAP, in bits 5:4, picks the part of flash that is mapped.
    FlashMap,
    /// The levels whose handlers are running.
    InterruptStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Assign,
    Set,
    Clear,
    Toggle,
}

/// Classic registers that only hold settings, by prefix.
const CLASSIC_SETTINGS: &[&str] = &[
    "PORT", "DDR", "PUE", "GPIOR", "TCCR", "OCR", "UBRR", "UCSR", "PRR", "SMCR", "MCUCR", "MCUSR", "MCUCSR", "EMCUCR",
    "CLKPR", "CLKPSR", "CLKMSR", "CCP", "DIDR", "ADMUX", "ADCSRB", "SPCR", "TWBR", "TWAR", "TWAMR", "EICR", "EIMSK",
    "GIMSK", "GICR", "PCICR", "PCMSK", "TIMSK", "ETIMSK", "WDTC", "EEAR", "XMCR", "GTCCR", "SFIOR", "ASSR", "RSTFLR",
    "USICR",
];
/// The same for XMEGA and AVRxt, by a part of the name.
const NEW_SETTINGS: &[&str] = &[
    "CTRL", "BAUD", "GPIO", "GPR", "DIR", "OUT", "PER", "CMP", "MASK", "MUX", "ROUTE", "CCP", "LVL", "INTPRI", "RSTFR",
];
/// Classic registers with bits that set hardware going.
const TRIGGERS: &[(&str, u8)] = &[("ADCSR", 0x40), ("ADCSRA", 0x40), ("TWCR", 0x80), ("EECR", 0x03), ("PLLCSR", 0x02)];
/// Classic interrupt enables that are not modelled: see [`UnmodelledSource`].
const UNMODELLED_SOURCES: &[(&str, u8, Option<u8>)] = &[
    ("ADCSR", 0x08, Some(0x40)),
    ("ADCSRA", 0x08, Some(0x40)),
    ("TWCR", 0x01, Some(0x80)),
    ("EECR", 0x08, Some(0)),
    ("WDTCSR", 0x48, None),
    ("WDTCR", 0x48, None),
    ("SPCR", 0x80, None),
    ("USICR", 0xc0, None),
    ("ACSR", 0x08, None),
    ("EIMSK", 0xff, None),
    ("GIMSK", 0xff, None),
    ("GICR", 0xf8, None),
    ("PCICR", 0xff, None),
];

/// The registers of the interrupt controller on XMEGA and AVRxt.
#[derive(Default)]
pub(super) struct Controller {
    /// XMEGA: one bit for each level.
    pub enabled_levels: Option<Bit>,
    /// AVRxt: the one vector of the higher level.
    pub urgent_vector: Option<u16>,
    /// The vector that has the lowest priority, and the bit that moves it to each one accepted.
    pub round_robin: Option<(u16, Bit)>,
}

#[derive(Default)]
pub(super) struct IoMap {
    /// By data address, up to the start of RAM.
    pub ports: Vec<Port>,
    pub reset_values: Vec<(u16, u8)>,
    pub timers: Vec<TimerLayout>,
    /// The control registers of timers that are not modelled.
    pub other_timer_controls: Vec<u16>,
    pub sources: Vec<Source>,
    pub unmodelled_sources: Vec<UnmodelledSource>,
    pub sleep_enable: Option<Bit>,
    pub sleep_mode: Vec<Bit>,
    pub controller: Controller,
}

impl IoMap {
    /// Worked out once for each device.
    pub fn of(device: &'static Device) -> Arc<Self> {
        static MAPS: LazyLock<Mutex<HashMap<&str, Arc<IoMap>>>> = LazyLock::new(Mutex::default);
        let mut maps = MAPS.lock().unwrap_or_else(PoisonError::into_inner);
        maps.entry(device.name).or_insert_with(|| Arc::new(Mapper::new(device).finish())).clone()
    }
}

struct Mapper {
    device: &'static Device,
    registers: Vec<Register>,
    map: IoMap,
}

impl Mapper {
    fn new(device: &'static Device) -> Self {
        let registers: Vec<_> =
            device.registers().filter(|r| u32::from(r.address + r.size) <= device.ram_start).collect();
        let unlisted = if registers.is_empty() { Port::Live } else { Port::Reserved };
        let map = IoMap { ports: vec![unlisted; device.ram_start as usize], ..IoMap::default() };
        Self { device, registers, map }
    }

    fn finish(mut self) -> IoMap {
        if matches!(self.device.core, Core::Xmega | Core::Xt) {
            self.map_new_core();
        } else {
            self.map_classic_core();
        }
        self.map_usarts();
        self.map
    }

    fn put(&mut self, address: u16, port: Port) {
        self.map.ports[usize::from(address)] = port;
    }

    fn address(&self, name: &str) -> Option<u16> {
        self.registers.iter().find(|register| register.name == name).map(|register| register.address)
    }

    fn address_in(&self, peripheral: &str, name: &str) -> Option<u16> {
        self.registers.iter().find(|r| r.peripheral == peripheral && r.name == name).map(|register| register.address)
    }

    /// The first of these bit fields that the device has.
    fn field(&self, names: &[&str]) -> Option<Bit> {
        names.iter().find_map(|name| {
            self.registers.iter().find_map(|register| {
                let (_, mask) = register.fields().find(|(field, _)| field == name)?;
                Some(Bit { address: register.address, mask })
            })
        })
    }

    fn vector(&self, names: &[String]) -> Option<u8> {
        names.iter().find_map(|name| self.device.vector(name))
    }

    fn classify(&mut self, classify: impl Fn(&Register) -> Port) {
        for register in self.registers.clone() {
            let reset = register.reset_value().to_le_bytes();
            for (index, address) in (register.address..register.address + register.size).enumerate() {
                self.put(address, classify(&register));
                self.map.reset_values.extend(reset.get(index).filter(|&&byte| byte != 0).map(|&byte| (address, byte)));
            }
        }
    }

    fn add_unmodelled_source(&mut self, address: u16, mask: u8, started: Option<u8>) {
        self.map.unmodelled_sources.push(UnmodelledSource { enable: Bit { address, mask }, started });
    }

    fn map_classic_core(&mut self) {
        self.classify(|register| match TRIGGERS.iter().find(|(name, _)| *name == register.name) {
            Some(&(_, mask)) => Port::Trigger(mask),
            None if CLASSIC_SETTINGS.iter().any(|prefix| register.name.starts_with(prefix)) => Port::Setting,
            None => Port::Live,
        });
        for &(name, mask, started) in UNMODELLED_SOURCES {
            if let Some(address) = self.address(name) {
                self.add_unmodelled_source(address, mask, started);
            }
        }
        for letter in 'A'..='L' {
            if let [Some(pins), Some(direction), Some(output)] =
                ["PIN", "DDR", "PORT"].map(|prefix| self.address(&format!("{prefix}{letter}")))
            {
                self.put(pins, Port::Pins { direction, output });
            }
        }
        // The power-on reset flag.
        let reset_flags = ["MCUSR", "MCUCSR", "RSTFLR"].iter().find_map(|name| self.address(name));
        self.map.reset_values.extend(reset_flags.map(|address| (address, 1)));
        self.map.sleep_enable = self.field(&["SE"]);
        self.map.sleep_mode = ["SM", "SM0", "SM1", "SM2"].iter().filter_map(|name| self.field(&[name])).collect();

        for number in 0..6 {
            if let Some(timer) = self.find_timer(number) {
                self.add_timer(timer);
            } else {
                let prefix = format!("TCCR{number}");
                let controls = self.registers.iter().filter(|register| register.name.starts_with(&prefix));
                self.map.other_timer_controls.extend(controls.map(|register| register.address));
            }
        }
        self.note_other_timers();
    }

    /// Recognises the usual timer by its registers. Tiny parts have others under the same names, which are left out.
    fn find_timer(&self, n: u8) -> Option<TimerLayout> {
        let register = |name: String| self.registers.iter().find(|register| register.name == name);
        let count = register(format!("TCNT{n}"))?;
        let mask_of = |register: &Register, prefix: &str| {
            register.fields().filter(|(name, _)| name.starts_with(prefix)).fold(0, |all, (_, mask)| all | mask)
        };
        let controls = ["B", "A", ""].map(|suffix| register(format!("TCCR{n}{suffix}")));
        let clock = controls.into_iter().flatten().find(|control| mask_of(control, "CS") == 7)?;
        let bits = |register: &Register, masks: &[u8]| -> Vec<_> {
            masks.iter().map(|&mask| Bit { address: register.address, mask }).collect()
        };
        let mode_bits = match (count.size, controls) {
            (2, [Some(b), Some(a), _]) => [bits(a, &[1, 2]), bits(b, &[8, 0x10])].concat(),
            (1, [Some(b), Some(a), _]) if mask_of(a, "WGM") == 3 => [bits(a, &[1, 2]), bits(b, &[8])].concat(),
            (1, [None, ..]) if clock.fields().count() <= 3 && mask_of(clock, "") == 7 => Vec::new(),
            (1, [None, ..]) if mask_of(clock, "COM") == 0x30 => bits(clock, &[0x40, 8]),
            _ => return None,
        };
        let source = |flag: String, enables: &[&str], event: &str| {
            let vector = self.vector(&[format!("TIMER{n}_{event}"), format!("TIM{n}_{event}")])?;
            Some(Source { flag: self.field(&[&flag])?, enable: self.field(enables)?, vector, clears: true })
        };
        let compares = ["", "A", "B", "C"].iter().filter_map(|channel| {
            let source = [*channel, "", "A"].iter().take(if *channel < "B" { 3 } else { 1 }).find_map(|spelling| {
                let vector_spellings = [format!("COMP{channel}"), "COMP".to_owned(), format!("COMP_{channel}")];
                let (flag, enable) = (format!("OCF{n}{spelling}"), format!("OCIE{n}{spelling}"));
                vector_spellings.iter().find_map(|event| source(flag.clone(), &[&enable], event))
            })?;
            Some((register(format!("OCR{n}{channel}"))?.address, source))
        });
        let capture = source(format!("ICF{n}"), &[&format!("ICIE{n}"), &format!("TICIE{n}")], "CAPT");
        let asynchronous = self.field(&[&format!("AS{n}")]);
        let own_reset = format!("PSR{n}");
        let prescaler_reset = match asynchronous {
            Some(_) => self.field(&["PSRASY", &own_reset]),
            None => self.field(&["PSRSYNC", "PSR10", "PSR321", "PSR310", "PSR"]),
        };
        Some(TimerLayout {
            is_wide: count.size == 2,
            count: count.address,
            clock_select: clock.address,
            mode_bits,
            compares: compares.take(3).collect(),
            capture: self.address(&format!("ICR{n}")).zip(capture),
            overflow: source(format!("TOV{n}"), &[&format!("TOIE{n}")], "OVF")?,
            asynchronous,
            prescaler_reset,
            synchronise: self.field(&["TSM"]),
            power_reduction: self.field(&[&format!("PRTIM{n}")]),
        })
    }

    fn add_timer(&mut self, layout: TimerLayout) {
        let timer = self.map.timers.len() as u8;
        let steering = [layout.asynchronous, layout.prescaler_reset, layout.power_reduction];
        for bit in steering.into_iter().flatten().chain(layout.mode_bits.iter().copied()) {
            self.put(bit.address, Port::Control);
        }
        self.put(layout.clock_select, Port::Control);
        for (_, source) in layout.sources() {
            self.put(source.enable.address, Port::Control);
            self.put(source.flag.address, Port::Flags { unmodelled: 0 });
            self.map.sources.push(*source);
        }
        for is_high in [false, true].into_iter().filter(|&is_high| layout.is_wide || !is_high) {
            self.put(layout.count + u16::from(is_high), Port::Count { timer, is_high });
            for (address, _) in layout.compares.iter().chain(&layout.capture) {
                let port = if layout.is_wide { Port::Latched { timer, is_high } } else { Port::Control };
                self.put(address + u16::from(is_high), port);
            }
        }
        if let Some((_, source)) = layout.capture {
            self.add_unmodelled_source(source.enable.address, source.enable.mask, None);
        }
        self.map.timers.push(layout);
    }

    /// Finds the interrupt enables and flags that no modelled timer has claimed.
    fn note_other_timers(&mut self) {
        for register in self.registers.clone() {
            let address = register.address;
            let claimed = self.map.sources.iter().flat_map(|source| [source.flag, source.enable]);
            let claimed = claimed.filter(|bit| bit.address == address).fold(0, |all, bit| all | bit.mask);
            let fields = register.fields().filter(|(name, _)| name.starts_with(['T', 'O', 'I']));
            let others = fields.fold(0, |all, (_, mask)| all | mask) & !claimed;
            if others != 0 && register.name.contains("TIMSK") {
                self.add_unmodelled_source(address, others, Some(0));
            } else if matches!(self.map.ports[usize::from(address)], Port::Flags { .. }) {
                self.put(address, Port::Flags { unmodelled: others });
            }
        }
    }

    fn map_new_core(&mut self) {
        self.classify(|register| match NEW_SETTINGS.iter().any(|part| register.name.contains(part)) {
            true => Port::Setting,
            false => Port::Live,
        });
        for Register { peripheral, name, address, .. } in self.registers.clone() {
            let port = peripheral.strip_prefix('V').unwrap_or(peripheral);
            if port.starts_with("PORT")
                && let Some(kind) = self.new_port_register(port, name, port != peripheral)
            {
                self.put(address, kind);
            } else if name.contains("INTCTRL") && !peripheral.starts_with("USART") {
                let is_clock = ["TC", "RTC"].iter().any(|prefix| peripheral.starts_with(prefix));
                self.add_unmodelled_source(address, 0xff, is_clock.then_some(0));
            } else if name.starts_with("PIN") && self.device.core == Core::Xt {
                self.add_unmodelled_source(address, 0x03, None);
            }
        }
        let bit = |peripheral, name, mask| self.address_in(peripheral, name).map(|address| Bit { address, mask });
        let sleep = |mask| bit("SLPCTRL", "CTRLA", mask).or(bit("SLEEP", "CTRL", mask));
        let (sleep_enable, sleep_mode) = (sleep(0x01), sleep(0x0e));
        let rotates = bit("PMIC", "CTRL", 0x80).or(bit("CPUINT", "CTRLA", 0x01));
        self.map.controller = Controller {
            enabled_levels: bit("PMIC", "CTRL", 0x07),
            urgent_vector: self.address_in("CPUINT", "LVL1VEC"),
            round_robin: self.address_in("PMIC", "INTPRI").or(self.address_in("CPUINT", "LVL0PRI")).zip(rotates),
        };
        (self.map.sleep_enable, self.map.sleep_mode) = (sleep_enable, sleep_mode.into_iter().collect());
        if let Some(status) = self.address_in("PMIC", "STATUS").or(self.address_in("CPUINT", "STATUS")) {
            self.put(status, Port::InterruptStatus);
        }
        let maps_part_of_flash = self.device.mapped_flash.is_some_and(|window| window.size < self.device.flash_size);
        if let Some(address) = self.address_in("NVMCTRL", "CTRLB").filter(|_| maps_part_of_flash) {
            self.put(address, Port::FlashMap);
            self.map.reset_values.push((address, 0x30));
        }
    }

    /// DIRSET, OUTTGL and their kin, and the virtual ports that mirror a real one.
    fn new_port_register(&self, port: &str, name: &str, is_virtual: bool) -> Option<Port> {
        if name == "IN" {
            return Some(Port::Pins {
                direction: self.address_in(port, "DIR")?,
                output: self.address_in(port, "OUT")?,
            });
        }
        let (base, suffix) = name.split_at_checked(3).filter(|(base, _)| matches!(*base, "DIR" | "OUT"))?;
        let effect = match suffix {
            "" if is_virtual => Effect::Assign,
            "SET" => Effect::Set,
            "CLR" => Effect::Clear,
            "TGL" => Effect::Toggle,
            _ => return None,
        };
        // XMEGA's virtual ports are assigned at run time.
        Some(self.address_in(port, base).map_or(Port::Live, |target| Port::Alias { target, effect }))
    }

    fn map_usarts(&mut self) {
        for usart in self.device.usarts() {
            // The enables of the empty, sent and received interrupts.
            let (enables, [empty, sent, received]) = match self.device.core {
                Core::Classic | Core::Reduced => (usart.control, [0x20, 0x40, 0x80]),
                Core::Xt => (usart.control - 1, [0x20, 0x40, 0x80]),
                Core::Xmega => (usart.control - 1, [0x03, 0x0c, 0x30]),
            };
            self.put(usart.data, Port::UsartData { status: usart.status });
            self.put(usart.status, Port::UsartStatus { control: usart.control });
            self.put(enables, Port::Control);
            self.map.reset_values.push((usart.status, 0x20));
            let format = self.registers.iter().find(|r| r.peripheral == usart.name && r.name.ends_with('C'));
            let eight_bits = if self.device.writes_low_byte_first() { 3 } else { 6 };
            self.map.reset_values.extend(format.filter(|r| r.name != "UCSRC").map(|r| (r.address, eight_bits)));
            self.add_unmodelled_source(enables, received, None);
            for (flag, enable, events) in [(0x20, empty, ["UDRE", "DRE"]), (0x40, sent, ["TX", "TXC"])] {
                let spellings =
                    [usart.name, "USART", "USART0"].map(|name| events.map(|event| format!("{name}_{event}")));
                if let Some(vector) = self.vector(spellings.as_flattened()) {
                    self.map.sources.push(Source {
                        flag: Bit { address: usart.status, mask: flag },
                        enable: Bit { address: enables, mask: enable },
                        vector,
                        clears: flag == 0x40 && self.device.core != Core::Xt,
                    });
                }
            }
        }
    }
}
