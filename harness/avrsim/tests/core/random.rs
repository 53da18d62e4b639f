//! Random instructions, with every mnemonic equally likely.

use std::collections::BTreeMap;

use avrsim::{Device, FaultKind, Instruction, Machine, Stop};
use fastrand::Rng;

pub struct Opcodes(BTreeMap<String, Vec<u16>>);

impl Opcodes {
    /// The one-word instructions that the device has, by mnemonic.
    pub fn of(device: &'static Device) -> Self {
        let (mut all, mut machine) = (BTreeMap::<_, Vec<_>>::new(), Machine::new(device));
        for word in 0..=u16::MAX {
            let instruction = Instruction::decode(device, 0, [word, 0]);
            machine.write_flash(0, &u32::from(word).to_le_bytes()).unwrap();
            machine.set_pc(0);
            let is_refused = |kind| matches!(kind, FaultKind::Missing { .. } | FaultKind::Undefined(_));
            if instruction.size() == 2
                && !matches!(machine.step(), Err(Stop::Fault(fault)) if is_refused(fault.kind.clone()))
            {
                all.entry(instruction.to_string().split(' ').next().unwrap().to_owned()).or_default().push(word);
            }
        }
        Self(all)
    }

    /// An instruction with one of these mnemonics, or NOP if the device lacks the one drawn.
    pub fn draw(&self, rng: &mut Rng, names: &str) -> u16 {
        let names: Vec<_> = names.split_whitespace().collect();
        self.0.get(names[rng.usize(..names.len())]).map_or(0, |words| words[rng.usize(..words.len())])
    }
}

pub const COMPUTING: &str = "add adc sub sbc subi sbci cp cpc cpi adiw sbiw inc dec neg and andi or ori eor com asr lsr ror \
    swap mul muls mulsu fmul fmuls fmulsu mov movw ldi bst bld add adc sbc cpc ror";
pub const FLAG_SETTING: &str = "sec clc sez clz sen cln sev clv ses cls seh clh set clt";
