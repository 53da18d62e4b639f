//! Which of two NaNs comes out of an addition, a subtraction, a multiplication or a division.
//!
//! Unicorn takes the one with the larger payload, as only x87 does. These instructions are too common to trap, so the
//! hook on instructions looks at their operands, lets Unicorn run them, and puts the result right before the next one.
//! That hook is slow. It stays for the first [`MONITORED`] instructions of a call and for a while after such an
//! instruction first runs, and for good once a NaN has come up.

use rustc_hash::FxHashMap;
use unicorn_engine::Unicorn;

use super::State;
use super::corrections::{Code, Step};
use crate::bits::mask;
use crate::monitor::MONITORED;
use crate::registers::{Field, Reg};

/// For how many instructions code that is found late is watched.
const TRIAL: u64 = 100_000;

/// An instruction that is about to work on the floats of `bits` bits in the `lanes` of two vectors.
pub struct Operation {
    pub operands: [u128; 2],
    pub bits: u32,
    pub lanes: u128,
    /// Where the lanes of the result go: one vector register, or the high halves of two.
    pub result: (u8, Option<u8>),
    /// Whether a signalling NaN wins over a quiet one. Otherwise the first operand wins.
    pub prefers_signalling: bool,
}

#[derive(Default)]
pub struct Nans {
    sites: FxHashMap<u64, Code>,
    have_come_up: bool,
    /// The count of instructions at which the trial of the latest site ends.
    trial_ends: u64,
    /// What the instruction that is running should leave.
    pending: Vec<(Field, u128)>,
}

impl Nans {
    pub fn add_site(&mut self, pc: u64, code: Code, instructions: u64) {
        self.sites.insert(pc, code);
        self.trial_ends = instructions + TRIAL;
    }

    pub fn need_watching(&self, instructions: u64) -> bool {
        !self.sites.is_empty() && (self.have_come_up || instructions < MONITORED.max(self.trial_ends))
    }

    /// Starts on another call. Returns whether a site was found so late that another run would have to find it again.
    pub fn restart(&mut self) -> bool {
        self.have_come_up = false;
        std::mem::take(&mut self.trial_ends) > MONITORED
    }

    fn note(&mut self, Operation { operands, bits, lanes, result, prefers_signalling }: Operation) {
        let fraction = match bits {
            32 => 23,
            64 => 52,
            _ => 112,
        };
        let (infinity, quiet) = (mask(bits - 1) & !mask(fraction), 1 << (fraction - 1));
        for shift in (0..128).step_by(bits as usize).filter(|shift| lanes >> shift & 1 != 0) {
            let [a, b] =
                operands.map(|vector| Some(vector >> shift & mask(bits)).filter(|it| it & mask(bits - 1) > infinity));
            self.have_come_up |= a.or(b).is_some();
            let Some((a, b)) = a.zip(b) else { continue };
            let value = if prefers_signalling && a & !b & quiet != 0 { b } else { a } | quiet;
            let high_half = |n| Field { reg: Reg::Vec(n), shift: 64, bits: 64 };
            match result {
                (n, None) => self.pending.push((Field { reg: Reg::Vec(n), shift, bits }, value)),
                (high, Some(low)) => self.pending.extend([(high_half(high), value >> 64), (high_half(low), value)]),
            }
        }
    }
}

/// The instruction at `pc` is about to run.
pub fn before(cpu: &mut Unicorn<State>, pc: u64) {
    let State { isa, corrections, .. } = cpu.get_data();
    if let (isa, Some(&code)) = (*isa, corrections.nans.sites.get(&pc))
        && let Some(operation) = isa.float_operation(&mut Step { cpu, pc, code })
    {
        cpu.get_data_mut().corrections.nans.note(operation);
    }
}

/// The instruction that was running is done.
pub fn after(cpu: &mut Unicorn<State>) {
    while let Some((field, value)) = cpu.get_data_mut().corrections.nans.pending.pop() {
        let isa = cpu.get_data().isa;
        isa.set(cpu, field.reg, field.insert(isa.get(cpu, field.reg), value));
    }
}
