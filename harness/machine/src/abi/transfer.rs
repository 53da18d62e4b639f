//! Moves values between the harness and the places that a plan names.

use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use spillc_ir::FloatKind;

use super::{Passing, Piece, Place, Plan};
use crate::bits::mask;
use crate::fault::Subject;
use crate::machine::Machine;
use crate::registers::Reg;
use crate::{Bits, Extension, Fault, FaultKind, Target, Ty, Value};

/// A plan applied to one call.
pub(crate) struct Transfer {
    pub plan: Plan,
    pub target: Target,
    /// The location of the first stack argument.
    pub stack: u64,
    /// The location of each of the plan's blocks.
    pub blocks: Vec<u64>,
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

fn missing(location: u64) -> Fault {
    Fault::new(
        FaultKind::Memory,
        None,
        format!("an argument or a result lies at {location:#x}, where there is no memory"),
    )
}

impl Place {
    fn bits(self) -> u32 {
        match self {
            Place::Register(field) => field.bits,
            Place::X87(_, kind) => kind.bits(),
            Place::Stack { bytes, .. } | Place::Block { bytes, .. } => bytes * 8,
        }
    }
}

impl Piece {
    /// What the piece's place holds when its bits are `value`, given the `junk` that is there.
    fn extended(&self, value: u128, junk: u128) -> u128 {
        let above = mask(self.place.bits()) & !mask(self.bits);
        value
            | above
                & match self.extension {
                    Extension::Junk => junk,
                    Extension::Sign if value >> (self.bits - 1) == 1 => u128::MAX,
                    Extension::Sign | Extension::Zero => 0,
                }
    }
}

impl Transfer {
    fn location(&self, place: Place) -> u64 {
        match place {
            Place::Block { block, offset, .. } => self.blocks[block].wrapping_add(offset),
            Place::Stack { offset, .. } => self.stack.wrapping_add(offset),
            Place::Register(_) | Place::X87(..) => unreachable!("registers have no location"),
        }
    }

    pub fn load(&self, machine: &mut dyn Machine, place: Place) -> Result<u128, Fault> {
        Ok(match place {
            Place::Register(field) => machine.get_field(field),
            Place::X87(n, FloatKind::Float) => convert::<X87DoubleExtended, Single>(machine.get(Reg::St(n))),
            Place::X87(n, FloatKind::Double) => convert::<X87DoubleExtended, Double>(machine.get(Reg::St(n))),
            Place::X87(n, _) => machine.get(Reg::St(n)),
            Place::Stack { bytes, .. } | Place::Block { bytes, .. } => {
                let (location, bytes) = (self.location(place), &mut [0; 16][..bytes as usize]);
                if !machine.read(location, bytes) {
                    return Err(missing(location));
                }
                Bits::from_memory(bytes, self.target.arch.is_big_endian()).low()
            }
        })
    }

    pub fn store(&self, machine: &mut dyn Machine, place: Place, value: u128) -> Result<(), Fault> {
        match place {
            Place::Register(field) => machine.set_field(field, value),
            Place::X87(n, FloatKind::Float) => machine.set(Reg::St(n), convert::<Single, X87DoubleExtended>(value)),
            Place::X87(n, FloatKind::Double) => machine.set(Reg::St(n), convert::<Double, X87DoubleExtended>(value)),
            Place::X87(n, _) => machine.set(Reg::St(n), value),
            Place::Stack { .. } | Place::Block { .. } => {
                let bytes = Bits::new(value, place.bits()).to_memory(self.target.arch.is_big_endian());
                if !machine.write(self.location(place), &bytes) {
                    return Err(missing(self.location(place)));
                }
            }
        }
        Ok(())
    }

    pub fn put(&self, machine: &mut dyn Machine, pieces: &[Piece], value: &Value) -> Result<(), Fault> {
        pieces.iter().try_for_each(|piece| {
            let junk = if piece.bits < piece.place.bits() { self.load(machine, piece.place)? } else { 0 };
            self.store(machine, piece.place, piece.extended(value[piece.scalar].field(piece.from, piece.bits), junk))
        })
    }

    /// Reads a value, and checks that it is extended as its attributes promise. `what` names it in a fault.
    pub fn get(
        &self,
        machine: &mut dyn Machine,
        pieces: &[Piece],
        ty: &Ty,
        what: &dyn Fn() -> String,
    ) -> Result<Value, Fault> {
        let mut value = ty.zero();
        for piece in pieces {
            let found = self.load(machine, piece.place)?;
            let bits = found & mask(piece.bits);
            if piece.extended(bits, found) != found && !matches!(piece.place, Place::Block { .. }) {
                let how = if piece.extension == Extension::Sign { "sign" } else { "zero" };
                let message = format!("{} is {found:#x}, which is not {how}-extended from {} bits", what(), piece.bits);
                return Err(Fault::new(FaultKind::Abi, None, message).about(self.subject(piece.place)));
            }
            value[piece.scalar].set_field(piece.from, piece.bits, bits);
        }
        Ok(value)
    }

    fn subject(&self, place: Place) -> Subject {
        match place {
            Place::Register(field) => Subject::Register(field.reg),
            Place::X87(n, _) => Subject::Register(Reg::St(n)),
            Place::Stack { .. } | Place::Block { .. } => Subject::Byte(self.location(place)),
        }
    }

    /// Where the first piece lies that does not hold its part of `expected`.
    pub fn wrong_piece(&self, machine: &mut dyn Machine, pieces: &[Piece], expected: &Value) -> Option<Subject> {
        let is_wrong = |piece: &&Piece| {
            let wanted = expected.get(piece.scalar).map(|scalar| scalar.field(piece.from, piece.bits));
            self.load(machine, piece.place).ok().map(|found| found & mask(piece.bits)) != wanted
        };
        pieces.iter().find(is_wrong).map(|piece| self.subject(piece.place))
    }

    /// Writes the hidden pointers and the arguments, as a caller does.
    pub fn put_args(&self, machine: &mut dyn Machine, args: &[Value]) -> Result<(), Fault> {
        for (block, &location) in self.plan.blocks.iter().zip(&self.blocks) {
            self.store(machine, block.pointer, self.target.pointer(location).into())?;
        }
        self.plan.constants.iter().for_each(|&(field, value)| machine.set_field(field, value));
        self.plan.args.iter().zip(args).try_for_each(|(passing, value)| match *passing {
            Passing::Pieces(ref pieces) => self.put(machine, pieces, value),
            Passing::Copy { offset, size } => {
                let (from, mut bytes) = (self.target.location(value[0].low() as u64), vec![0; size as usize]);
                (machine.read(from, &mut bytes) && machine.write(self.stack + offset, &bytes))
                    .then_some(())
                    .ok_or_else(|| missing(from))
            }
        })
    }

    /// Finds the blocks from their hidden pointers, as a callee does.
    pub fn find_blocks(&mut self, machine: &mut dyn Machine) -> Result<(), Fault> {
        let pointers =
            self.plan.blocks.iter().map(|block| Ok(self.target.location(self.load(machine, block.pointer)? as u64)));
        self.blocks = pointers.collect::<Result<_, Fault>>()?;
        Ok(())
    }
}
