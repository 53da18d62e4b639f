//! The classic 8- and 16-bit timers, in every waveform mode.
//!
//! A timer does nothing until someone looks. It then catches up by jumping from one notable count to the next, and
//! can run ahead in the same way to say when it will next interrupt.

use super::map::{Bit, Source};

/// Where a timer's registers and bits are. They hold their values in data space, except the count.
pub(super) struct TimerLayout {
    pub is_wide: bool,
    pub count: u16,
    /// The register whose low three bits select the clock.
    pub clock_select: u16,
    /// WGMn0 and up.
    pub mode_bits: Vec<Bit>,
    /// The OCR registers.
    pub compares: Vec<(u16, Source)>,
    /// ICR, which matters here only as the top of the count.
    pub capture: Option<(u16, Source)>,
    pub overflow: Source,
    /// The bit that selects a watch crystal. A timer that has it also has the longer row of prescalers.
    pub asynchronous: Option<Bit>,
    pub prescaler_reset: Option<Bit>,
    /// TSM, which keeps the prescaler in reset.
    pub synchronise: Option<Bit>,
    pub power_reduction: Option<Bit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Waveform {
    Normal,
    ClearOnMatch,
    FastPwm,
    PhaseCorrect,
    PhaseAndFrequencyCorrect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Top {
    Fixed(u16),
    CompareA,
    Capture,
}

/// Timer events as a set: the three compare matches, then these.
const CAPTURED: u8 = 1 << 3;
const OVERFLOWED: u8 = 1 << 4;

impl TimerLayout {
    fn max(&self) -> u16 {
        if self.is_wide { 0xffff } else { 0xff }
    }

    fn mode(&self, values: &[u8]) -> (Waveform, Top) {
        use {Top::*, Waveform::*};
        let number = self.mode_bits.iter().rev().fold(0, |number, bit| number << 1 | u8::from(bit.is_set(values)));
        match (self.is_wide, number) {
            (false, 1) => (PhaseCorrect, Fixed(0xff)),
            (false, 2) | (true, 4) => (ClearOnMatch, CompareA),
            (false, 3) => (FastPwm, Fixed(0xff)),
            (false, 5) | (true, 11) => (PhaseCorrect, CompareA),
            (false, 7) | (true, 15) => (FastPwm, CompareA),
            (true, 1..=3) => (PhaseCorrect, Fixed((0x80 << number) - 1)),
            (true, 5..=7) => (FastPwm, Fixed((0x80 << (number - 4)) - 1)),
            (true, 8) => (PhaseAndFrequencyCorrect, Capture),
            (true, 9) => (PhaseAndFrequencyCorrect, CompareA),
            (true, 10) => (PhaseCorrect, Capture),
            (true, 12) => (ClearOnMatch, Capture),
            (true, 14) => (FastPwm, Capture),
            _ => (Normal, Fixed(self.max())),
        }
    }

    /// Whether it is clocked from a pin or a crystal, whose rate is unknown.
    pub fn has_outside_clock(&self, values: &[u8]) -> bool {
        let select = values[usize::from(self.clock_select)] & 7;
        self.asynchronous.map_or(select >= 6, |bit| select != 0 && bit.is_set(values))
    }

    /// CPU cycles per count, if it is running.
    fn divider(&self, values: &[u8]) -> Option<u64> {
        let dividers = if self.asynchronous.is_some() {
            [0, 1, 8, 32, 64, 128, 256, 1024]
        } else {
            [0, 1, 8, 64, 256, 1024, 0, 0]
        };
        let divider = dividers[usize::from(values[usize::from(self.clock_select)] & 7)];
        let is_set = |bit: Option<Bit>| bit.is_some_and(|bit| bit.is_set(values));
        let is_held = is_set(self.power_reduction) || (divider > 1 && is_set(self.prescaler_reset));
        (divider != 0 && !is_held && !self.has_outside_clock(values)).then_some(divider)
    }

    fn read(&self, values: &[u8], address: u16) -> u16 {
        let low = usize::from(address);
        u16::from_le_bytes([values[low], if self.is_wide { values[low + 1] } else { 0 }])
    }

    /// Each interrupt source, with its bit in a set of events.
    pub fn sources(&self) -> impl Iterator<Item = (u8, &Source)> {
        let compares = self.compares.iter().enumerate().map(|(channel, (_, source))| (1 << channel, source));
        compares.chain(self.capture.iter().map(|(_, source)| (CAPTURED, source))).chain([(OVERFLOWED, &self.overflow)])
    }
}

/// The registers that steer the count, read once for a stretch in which the program does not touch them.
struct Settings {
    waveform: Waveform,
    top: Top,
    max: u16,
    capture: u16,
    /// The OCR registers as written. PWM modes copy them to the comparators once a period.
    buffered: [u16; 3],
    channels: usize,
}

impl Settings {
    fn new(layout: &TimerLayout, values: &[u8]) -> Self {
        let (waveform, top) = layout.mode(values);
        let read = |register: Option<&(u16, Source)>| register.map_or(0, |&(address, _)| layout.read(values, address));
        Self {
            waveform,
            top,
            max: layout.max(),
            capture: read(layout.capture.as_ref()),
            buffered: std::array::from_fn(|channel| read(layout.compares.get(channel))),
            channels: layout.compares.len(),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Counter {
    count: u16,
    is_falling: bool,
    compare: [u16; 3],
    /// A write to the count blocks any match on the next timer clock.
    is_blocked: bool,
}

impl Counter {
    fn top(&self, settings: &Settings) -> u16 {
        match settings.top {
            Top::Fixed(top) => top,
            Top::CompareA => self.compare[0],
            Top::Capture => settings.capture,
        }
    }

    /// One timer clock. A flag is raised as the count leaves the matching value.
    fn tick(&mut self, settings: &Settings) -> u8 {
        let (count, is_blocked) = (self.count, std::mem::take(&mut self.is_blocked));
        let is_at_top = count == self.top(settings) && (!is_blocked || matches!(settings.top, Top::Fixed(_)));
        let matching = (0..settings.channels).filter(|&channel| !is_blocked && self.compare[channel] == count);
        let mut events = matching.fold(0, |events, channel| events | 1 << channel);
        if is_at_top && settings.top == Top::Capture {
            events |= CAPTURED;
        }
        self.count = count.wrapping_add(1) & settings.max;
        match settings.waveform {
            Waveform::Normal | Waveform::ClearOnMatch => {
                events |= if count == settings.max { OVERFLOWED } else { 0 };
                self.count = if is_at_top { 0 } else { self.count };
            }
            Waveform::FastPwm if is_at_top => {
                events |= OVERFLOWED;
                (self.count, self.compare) = (0, settings.buffered);
            }
            Waveform::FastPwm => {}
            Waveform::PhaseCorrect | Waveform::PhaseAndFrequencyCorrect => {
                let is_at_bottom = self.is_falling && count == 0;
                if if settings.waveform == Waveform::PhaseCorrect { is_at_top } else { is_at_bottom } {
                    self.compare = settings.buffered;
                }
                self.is_falling = is_at_top || (self.is_falling && !is_at_bottom);
                if self.is_falling {
                    self.count = count.saturating_sub(1);
                    events |= if self.count == 0 { OVERFLOWED } else { 0 };
                }
            }
        }
        events
    }

    /// How many clocks can pass with nothing but the count changing.
    fn quiet_clocks(&self, settings: &Settings) -> u16 {
        let [a, b, c] = self.compare;
        // A value that the count has passed seems, by wrapping, further away than the end that it is heading for.
        let distance =
            |value: u16| if self.is_falling { self.count.wrapping_sub(value) } else { value.wrapping_sub(self.count) };
        let end = if self.is_falling { self.count.saturating_sub(1) } else { settings.max - self.count };
        if self.is_blocked { 0 } else { [a, b, c, self.top(settings)].map(distance).into_iter().fold(end, u16::min) }
    }

    /// Counts `clocks`, or up to the first of the events in `until`. Returns the events and the clocks used.
    fn advance(&mut self, settings: &Settings, clocks: u64, until: u8) -> (u8, u64) {
        if matches!(settings.waveform, Waveform::Normal | Waveform::ClearOnMatch) {
            self.compare = settings.buffered;
        }
        self.is_falling &= matches!(settings.waveform, Waveform::PhaseCorrect | Waveform::PhaseAndFrequencyCorrect);
        let (mut left, mut events, mut last_bottom) = (clocks, 0, None);
        while left > 0 && events & until == 0 {
            let quiet = u64::from(self.quiet_clocks(settings)).min(left - 1);
            self.count = if self.is_falling { self.count - quiet as u16 } else { self.count + quiet as u16 };
            events |= self.tick(settings);
            left -= quiet + 1;
            if self.count == 0 && events & until == 0 {
                // Once a whole period has passed, further ones change nothing.
                if let Some((_, then)) = last_bottom.filter(|&(state, _)| state == *self) {
                    left %= then - left;
                }
                last_bottom = Some((*self, left));
            }
        }
        (events, clocks - left)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Timer {
    counter: Counter,
    /// The cycle up to which it has counted.
    synced: u64,
    /// The cycle at which its prescaler was last reset. The prescaler runs freely from there.
    pub prescaler_origin: u64,
    pub is_prescaler_held: bool,
    /// The high byte on its way to or from a 16-bit register.
    pub temporary: u8,
}

impl Timer {
    pub fn count(&self) -> u16 {
        self.counter.count
    }

    pub fn set_count(&mut self, count: u16) {
        (self.counter.count, self.counter.is_blocked) = (count, true);
    }

    /// Counts up to the cycle `now`, and raises the flags that are due.
    pub fn sync(&mut self, layout: &TimerLayout, values: &mut [u8], now: u64) {
        let since = self.synced;
        self.synced = since.max(now);
        let clocks = layout.divider(values).map_or(0, |divider| {
            (self.synced - self.prescaler_origin) / divider - (since - self.prescaler_origin) / divider
        });
        let (events, _) = self.counter.advance(&Settings::new(layout, values), clocks, 0);
        for (_, source) in layout.sources().filter(|(event, _)| events & event != 0) {
            source.flag.put(values, true);
        }
    }

    /// The cycle at which it will next raise a flag that is clear and whose interrupt is enabled.
    pub fn next_interrupt(&self, layout: &TimerLayout, values: &[u8]) -> Option<u64> {
        let awaited =
            layout.sources().filter(|(_, source)| source.enable.is_set(values) && !source.flag.is_set(values));
        let awaited = awaited.fold(0, |set, (event, _)| set | event);
        let divider = layout.divider(values).filter(|_| awaited != 0)?;
        let (events, clocks) = { self.counter }.advance(&Settings::new(layout, values), u64::MAX, awaited);
        let last_clock = self.synced - (self.synced - self.prescaler_origin) % divider;
        (events & awaited != 0).then(|| last_clock + clocks * divider)
    }
}
