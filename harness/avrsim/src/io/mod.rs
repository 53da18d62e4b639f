//! Peripherals: timers, USART output, ports and the interrupt controller. Their registers live in data space.

mod map;
mod timer;

use std::sync::Arc;

use avr_parts::{Core, Device};

use crate::memory::{Memory, cell};
use crate::stop::{Dependence, FaultKind};
use map::{Effect, IoMap, Port};
use timer::Timer;

/// A program that looks at a receiving USART's status this often without sending anything is waiting for input.
const LONGEST_POLL: u32 = 1 << 22;
const USART_SENT: u8 = 0x40;

/// An interrupt level. XMEGA has all three, AVRxt the first two, and the other cores none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub vector: u8,
    pub level: Level,
}

/// The parts of the machine that peripherals reach.
pub(crate) struct Bus<'a> {
    /// The number of cycles that have passed.
    pub now: u64,
    pub values: &'a mut [u8],
    pub output: &'a mut Vec<u8>,
    pub flash_window: &'a mut u32,
    pub levels_in_service: u8,
}

#[derive(Clone)]
pub(crate) struct Peripherals {
    device: &'static Device,
    map: Arc<IoMap>,
    timers: Vec<Timer>,
    /// For each timer, the cycle of its next interrupt.
    events: Vec<Option<u64>>,
    /// The modelled sources whose interrupt is enabled, as indices into the map's.
    enabled: Vec<usize>,
    /// Triggers that have been pulled.
    started: Vec<u32>,
    idle_polls: u32,
}

impl Peripherals {
    pub fn new(device: &'static Device, memory: &mut Memory) -> Self {
        let map = IoMap::of(device);
        for &(address, value) in &map.reset_values {
            if memory.cell(address.into()) & cell::PLAIN == 0 {
                memory.values[usize::from(address)] = value;
            }
        }
        let (timers, events) = (vec![Timer::default(); map.timers.len()], vec![None; map.timers.len()]);
        Self { device, map, timers, events, enabled: Vec::new(), started: Vec::new(), idle_polls: 0 }
    }

    fn port(&self, address: u32) -> Port {
        self.map.ports.get(address as usize).copied().unwrap_or(Port::Reserved)
    }

    /// Whether the register behaves just like RAM.
    pub fn is_plain(&self, address: u32) -> bool {
        self.port(address) == Port::Setting
    }

    fn name(&self, address: u16) -> String {
        self.device.register_name(address).unwrap_or_else(|| format!("the I/O register at {address:#x}"))
    }

    fn unmodelled<T>(&self, address: u16, how: Dependence) -> Result<T, FaultKind> {
        Err(FaultKind::Unmodelled { register: self.name(address), how })
    }

    pub fn read(&mut self, bus: &mut Bus, address: u32) -> Result<u8, FaultKind> {
        let (index, short) = (address as usize, address as u16);
        match self.port(address) {
            Port::Reserved => return Err(FaultKind::Unmapped { address, write: false }),
            Port::Live | Port::UsartData { .. } => return self.unmodelled(short, Dependence::Read),
            Port::Trigger(_) if self.started.contains(&address) => return self.unmodelled(short, Dependence::Read),
            Port::Setting | Port::Control | Port::Trigger(_) | Port::FlashMap | Port::Latched { .. } => {}
            Port::Flags { unmodelled } => {
                let is_unknown = |layout: &timer::TimerLayout| {
                    layout.overflow.flag.address == short && layout.has_outside_clock(bus.values)
                };
                if self.map.timers.iter().any(is_unknown) || (unmodelled != 0 && self.has_started_other_timer(bus)) {
                    return self.unmodelled(short, Dependence::Read);
                }
                self.sync(bus);
            }
            Port::Count { timer, is_high: true } => return Ok(self.timers[usize::from(timer)].temporary),
            Port::Count { timer, is_high: false } => {
                let (layout, timer) = (&self.map.timers[usize::from(timer)], &mut self.timers[usize::from(timer)]);
                if layout.has_outside_clock(bus.values) {
                    return self.unmodelled(short, Dependence::Read);
                }
                timer.sync(layout, bus.values, bus.now);
                let [low, high] = timer.count().to_le_bytes();
                timer.temporary = high;
                return Ok(low);
            }
            Port::UsartStatus { control } => {
                let receive_enable = if self.device.core == Core::Xt { 0x80 } else { 0x10 };
                self.idle_polls += u32::from(bus.values[usize::from(control)] & receive_enable != 0);
                if self.idle_polls > LONGEST_POLL {
                    return self.unmodelled(short, Dependence::Wait);
                }
            }
            Port::Pins { direction, output } if bus.values[usize::from(direction)] == 0xff => {
                return Ok(bus.values[usize::from(output)]);
            }
            Port::Pins { .. } => return self.unmodelled(short, Dependence::Read),
            Port::Alias { target, .. } => return Ok(bus.values[usize::from(target)]),
            Port::InterruptStatus => return Ok(bus.levels_in_service),
        }
        Ok(bus.values[index])
    }

    /// Whether the program has configured a timer of a kind that is not modelled.
    fn has_started_other_timer(&self, bus: &Bus) -> bool {
        self.map.other_timer_controls.iter().any(|&address| bus.values[usize::from(address)] != 0)
    }

    pub fn write(&mut self, bus: &mut Bus, address: u32, byte: u8) -> Result<(), FaultKind> {
        let index = address as usize;
        match self.port(address) {
            Port::Reserved => return Err(FaultKind::Unmapped { address, write: true }),
            Port::Live | Port::Setting | Port::InterruptStatus => bus.values[index] = byte,
            Port::Trigger(mask) => {
                if byte & mask != 0 && !self.started.contains(&address) {
                    self.started.push(address);
                }
                bus.values[index] = byte;
            }
            Port::Control => self.reconfigure(bus, |this, bus| {
                bus.values[index] = byte;
                this.reset_prescalers(bus, address);
            }),
            Port::Flags { .. } => self.reconfigure(bus, |_, bus| bus.values[index] &= !byte),
            Port::Count { timer, is_high: true } | Port::Latched { timer, is_high: true } => {
                self.timers[usize::from(timer)].temporary = byte;
            }
            Port::Count { timer, is_high: false } => self.reconfigure(bus, |this, _| {
                let (layout, timer) = (&this.map.timers[usize::from(timer)], &mut this.timers[usize::from(timer)]);
                timer.set_count(u16::from_le_bytes([byte, if layout.is_wide { timer.temporary } else { 0 }]));
            }),
            Port::Latched { timer, is_high: false } => self.reconfigure(bus, |this, bus| {
                bus.values[index..index + 2].copy_from_slice(&[byte, this.timers[usize::from(timer)].temporary]);
            }),
            Port::UsartData { status } => {
                bus.output.push(byte);
                bus.values[usize::from(status)] |= USART_SENT;
                self.idle_polls = 0;
            }
            Port::UsartStatus { .. } => {
                // Classic USARTs keep two settings here. Writing a one clears the flag for "sent".
                let settings = if self.device.writes_low_byte_first() { 0 } else { 0x03 };
                bus.values[index] = bus.values[index] & !(settings | byte & USART_SENT) | byte & settings;
            }
            Port::Pins { output, .. } => bus.values[usize::from(output)] ^= byte,
            Port::Alias { target, effect } => {
                let old = &mut bus.values[usize::from(target)];
                *old = match effect {
                    Effect::Assign => byte,
                    Effect::Set => *old | byte,
                    Effect::Clear => *old & !byte,
                    Effect::Toggle => *old ^ byte,
                };
            }
            Port::FlashMap => {
                bus.values[index] = byte;
                *bus.flash_window = (u32::from(byte >> 4 & 3) << 15) % self.device.flash_size;
            }
        }
        Ok(())
    }

    /// What SBI and CBI write to the bits that they do not name.
    pub fn bits_to_write_back(&self, bus: &Bus, address: u32) -> u8 {
        match self.port(address) {
            Port::Reserved | Port::Flags { .. } | Port::Pins { .. } => 0,
            Port::UsartStatus { .. } => bus.values[address as usize] & !USART_SENT,
            Port::Alias { target, .. } => bus.values[usize::from(target)],
            _ => bus.values[address as usize],
        }
    }

    fn sync(&mut self, bus: &mut Bus) {
        for (timer, layout) in self.timers.iter_mut().zip(&self.map.timers) {
            timer.sync(layout, bus.values, bus.now);
        }
    }

    /// Lets the timers count up to now under their old settings, makes a change, and looks ahead again.
    fn reconfigure(&mut self, bus: &mut Bus, change: impl FnOnce(&mut Self, &mut Bus)) {
        self.sync(bus);
        change(self, bus);
        for ((timer, layout), event) in self.timers.iter().zip(&self.map.timers).zip(&mut self.events) {
            *event = timer.next_interrupt(layout, bus.values);
        }
        self.enabled.clear();
        self.enabled.extend((0..self.map.sources.len()).filter(|&i| self.map.sources[i].enable.is_set(bus.values)));
    }

    /// A prescaler's reset bit clears itself, unless TSM holds it. Either way the count restarts on release.
    fn reset_prescalers(&mut self, bus: &mut Bus, written: u32) {
        for (timer, layout) in self.timers.iter_mut().zip(&self.map.timers) {
            if let Some(bit) = layout.prescaler_reset.filter(|bit| u32::from(bit.address) == written) {
                if bit.is_set(bus.values) || timer.is_prescaler_held {
                    timer.prescaler_origin = bus.now;
                }
                timer.is_prescaler_held =
                    bit.is_set(bus.values) && layout.synchronise.is_some_and(|tsm| tsm.is_set(bus.values));
            }
        }
        for (timer, layout) in self.timers.iter().zip(&self.map.timers) {
            layout.prescaler_reset.inspect(|bit| bit.put(bus.values, timer.is_prescaler_held));
        }
    }

    pub fn next_event(&self) -> Option<u64> {
        self.events.iter().flatten().min().copied()
    }

    /// Of the peripherals' requests and the `raised` ones, the first to be served.
    pub fn most_urgent(&mut self, bus: &mut Bus, raised: &[Request]) -> Option<Request> {
        for ((timer, layout), event) in self.timers.iter_mut().zip(&self.map.timers).zip(&mut self.events) {
            if event.is_some_and(|event| event <= bus.now) {
                timer.sync(layout, bus.values, bus.now);
                *event = timer.next_interrupt(layout, bus.values);
            }
        }
        let (values, controller) = (&*bus.values, &self.map.controller);
        let own =
            self.enabled.iter().map(|&index| &self.map.sources[index]).filter(|source| source.flag.is_set(values));
        let own = own.map(|source| {
            let level =
                [Level::Low, Level::Low, Level::Medium, Level::High][usize::from(source.enable.get(values) & 3)];
            Request { vector: source.vector, level }
        });
        let with_true_level = |request: Request| match (self.device.core, controller.urgent_vector) {
            (Core::Xmega, _) => request,
            (_, Some(urgent)) if values[usize::from(urgent)] == request.vector => {
                Request { level: Level::Medium, ..request }
            }
            _ => Request { level: Level::Low, ..request },
        };
        let enabled_levels = controller.enabled_levels.map_or(u8::MAX, |bits| bits.get(values));
        let last = controller.round_robin.map_or(0, |(address, _)| values[usize::from(address)]);
        own.chain(raised.iter().copied())
            .map(with_true_level)
            .filter(|request| enabled_levels & 1 << request.level as u8 > bus.levels_in_service)
            .min_by_key(|r| (std::cmp::Reverse(r.level), r.level == Level::Low && r.vector <= last, r.vector))
    }

    /// The processor has accepted `request`.
    pub fn acknowledge(&mut self, bus: &mut Bus, request: Request) {
        if let Some((last, _)) = self.map.controller.round_robin.filter(|(_, on)| on.is_set(bus.values))
            && request.level == Level::Low
        {
            bus.values[usize::from(last)] = request.vector;
        }
        let is_accepted = |source: &map::Source| source.vector == request.vector && source.clears;
        let Some(source) = self.enabled.iter().map(|&index| self.map.sources[index]).find(is_accepted) else { return };
        let owner = self.map.timers.iter().position(|layout| layout.sources().any(|(_, own)| own.flag == source.flag));
        if let Some(index) = owner {
            self.timers[index].sync(&self.map.timers[index], bus.values, bus.now);
        }
        source.flag.put(bus.values, false);
        if let Some(index) = owner {
            self.events[index] = self.timers[index].next_interrupt(&self.map.timers[index], bus.values);
        }
    }

    pub fn is_sleep_enabled(&self, bus: &Bus) -> bool {
        self.map.sleep_enable.is_none_or(|bit| bit.is_set(bus.values))
    }

    /// The register that selects a sleep deeper than idle, in which the timers' clock would stop.
    pub fn deep_sleep(&self, bus: &Bus) -> Option<String> {
        let mode = self.map.sleep_mode.iter().find(|bits| bits.is_set(bus.values))?;
        Some(format!("a deep sleep mode of {}", self.name(mode.address)))
    }

    /// A register that enables an interrupt that is not modelled, and that `must_fire` or only may.
    pub fn unmodelled_source(&self, values: &[u8], must_fire: bool) -> Option<String> {
        let enabled = self.map.unmodelled_sources.iter().filter(|source| source.enable.is_set(values));
        let mut addresses = enabled.filter_map(|source| {
            let byte = values[usize::from(source.enable.address)];
            (!must_fire || source.started.is_some_and(|bits| byte & bits == bits)).then_some(source.enable.address)
        });
        let outside_clock = self.map.timers.iter().find(|layout| {
            layout.has_outside_clock(values) && layout.sources().any(|(_, source)| source.enable.is_set(values))
        });
        let address = addresses.next().or(outside_clock.map(|layout| layout.clock_select))?;
        Some(self.name(address))
    }
}
