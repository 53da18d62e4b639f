//! Comparisons, and what uses them: branches, selects and booleans.

use smallvec::SmallVec;
use spillc_codegen::lir::{self, Cond, Constant, Op, Value};
use spillc_codegen::mir::VReg;
use spillc_codegen::select::Condition;

use super::{Bytes, Select};
use crate::isa::Opcode::*;
use crate::isa::set_immediate;
use crate::regs::BitTest;

/// Where the outcome of a comparison is: in a bit of this register, or else of the flags.
#[derive(Clone, Copy)]
struct Outcome {
    byte: Option<VReg>,
    test: BitTest,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Value(Value),
    Byte(u8),
}

type Sides = SmallVec<[Side; 8]>;

impl Select<'_, '_> {
    pub(super) fn branch(&mut self, condition: Value) {
        let Outcome { byte, test } = self.decide(self.cx.condition(condition));
        let branch = match byte {
            Some(byte) => self.emit(BranchBit, &[byte]),
            None => self.emit(Branch, &[]),
        };
        branch.cond = test.0;
    }

    fn decide(&mut self, condition: Condition) -> Outcome {
        let single = match condition {
            Condition::Boolean(value) => Some((value, BitTest::new(0, true))),
            Condition::Int(cond, a, b) => self.single_bit(cond, a, b),
            Condition::Float(..) => unreachable!("floats are integers on AVR"),
        };
        match (single, condition) {
            (Some((value, test)), _) => {
                let (value, test) = self.trace_bit(value, test);
                Outcome { byte: Some(self.cx.reg(value)), test }
            }
            (_, Condition::Int(cond, a, b)) => Outcome { byte: None, test: self.compare(cond, a, b) },
            _ => unreachable!("a boolean is a single bit"),
        }
    }

    /// The one bit on which a comparison depends, if there is one.
    fn single_bit(&self, cond: Cond, a: &[Value], b: &[Value]) -> Option<(Value, BitTest)> {
        let (top, is_all) =
            (a[a.len() - 1], |limbs: &[Value], bits| limbs.iter().all(|&limb| self.known_byte(limb) == Some(bits)));
        match (cond, a, b) {
            (Cond::Slt | Cond::Sge, ..) if is_all(b, 0) => Some((top, BitTest::new(7, cond == Cond::Slt))),
            (Cond::Sle | Cond::Sgt, ..) if is_all(b, 0xff) => Some((top, BitTest::new(7, cond == Cond::Sle))),
            (Cond::Eq | Cond::Ne, &[value], &[other]) => {
                let (maybe, other) = (self.func.known(value).maybe as u8, self.known_byte(other)?);
                let test = || BitTest::new(maybe.ilog2() as u8, (other == maybe) == (cond == Cond::Eq));
                (maybe.is_power_of_two() && other & !maybe == 0).then(|| (value, test()))
            }
            _ => None,
        }
    }

    /// Follows a bit back through the masks and shifts that exist only to isolate it.
    fn trace_bit(&self, mut value: Value, mut test: BitTest) -> (Value, BitTest) {
        while let Some((op, &[source, operand])) = self.cx.sole(value)
            && let Some(operand) = self.known_byte(operand)
        {
            let (bit, has_bit) = (test.bit(), operand >> test.bit() & 1 != 0);
            test = match op {
                Op::And if has_bit => test,
                Op::Xor => test.inverted_if(has_bit),
                Op::LShr | Op::AShr if bit + operand < 8 => BitTest::new(bit + operand, test.is_set()),
                Op::Shl if bit >= operand => BitTest::new(bit - operand, test.is_set()),
                _ => break,
            };
            value = source;
        }
        (value, test)
    }

    /// Sets the flags, and says what holds of them if the comparison does.
    fn compare(&mut self, mut cond: Cond, a: &[Value], b: &[Value]) -> BitTest {
        let side = |&limb: &Value| self.known_byte(limb).map_or(Side::Value(limb), Side::Byte);
        let (mut a, mut b): (Sides, Sides) = (a.iter().map(side).collect(), b.iter().map(side).collect());
        if is_number(&a) {
            (a, b, cond) = (b, a, cond.swapped());
        }
        // The flags say only "less" and "equal". So `a > b` becomes `b < a`, or to keep an immediate `a >= b + 1`.
        if matches!(cond.unsigned(), Cond::Ugt | Cond::Ule) {
            match successor(&b, cond.is_signed()).filter(|_| b.iter().any(|&side| side != Side::Byte(0))) {
                Some(next) => (b, cond) = (next, cond.swapped().inverse()),
                None => (a, b, cond) = (b, a, cond.swapped()),
            }
        }
        let mut pairs: SmallVec<[(Side, Side); 8]> = a.into_iter().zip(b).collect();
        if cond.is_equality() {
            // Only the first byte can be compared with an immediate.
            let first = pairs.iter().position(|pair| matches!(pair.1, Side::Byte(1..))).unwrap_or(0);
            pairs.swap(0, first);
        } else {
            // Nothing is borrowed by low bytes from which zero is taken.
            let zeros = pairs[..pairs.len() - 1].iter().take_while(|pair| pair.1 == Side::Byte(0)).count();
            pairs.drain(..zeros);
        }
        let (first, wanted) = pairs[0];
        for (index, &(x, y)) in pairs.iter().enumerate() {
            // If the first byte is right, it holds this one's constant too.
            let repeats = index > 0 && cond.is_equality() && y == wanted && matches!(y, Side::Byte(1..));
            let (x, y) = (self.side_reg(x), if repeats { first } else { y });
            match self.side_constant(y).filter(|&constant| index == 0 && constant != Constant::Bits(0)) {
                Some(constant) => set_immediate(self.emit(Cpi, &[x]), constant, false),
                None => {
                    let y = self.side_reg(y);
                    self.emit(if index == 0 { Cp } else { Cpc }, &[x, y]);
                }
            }
        }
        match cond {
            Cond::Eq | Cond::Ne => BitTest::EQUAL.inverted_if(cond == Cond::Ne),
            Cond::Ult | Cond::Uge => BitTest::LOWER.inverted_if(cond == Cond::Uge),
            _ => BitTest::LESS.inverted_if(cond == Cond::Sge),
        }
    }

    fn side_reg(&mut self, side: Side) -> VReg {
        match side {
            Side::Value(value) => self.cx.reg(value),
            Side::Byte(bits) => self.byte(bits),
        }
    }

    fn side_constant(&self, side: Side) -> Option<Constant> {
        match side {
            Side::Value(value) => self.func.constant(value),
            Side::Byte(bits) => Some(Constant::Bits(bits.into())),
        }
    }

    /// Leaves a comparison's outcome in the carry, if that is how it is best decided. Says which state means true.
    fn compare_into_carry(&mut self, condition: Condition) -> Option<bool> {
        let Condition::Int(cond, a, b) = condition else { return None };
        let is_zero = b.iter().all(|&limb| self.func.is_zero(limb));
        let test = match cond {
            _ if cond.is_signed() => return None,
            // Only zero is not above zero.
            Cond::Eq | Cond::Ne if is_zero && self.single_bit(cond, a, b).is_none() => {
                let (a, zero) = (self.regs(a), self.byte(0));
                a.iter()
                    .enumerate()
                    .for_each(|(index, &byte)| _ = self.emit(if index == 0 { Cp } else { Cpc }, &[zero, byte]));
                BitTest::LOWER.inverted_if(cond == Cond::Eq)
            }
            Cond::Eq | Cond::Ne => return None,
            _ => self.compare(cond, a, b),
        };
        Some(test.is_set())
    }

    /// As [`Self::compare_into_carry`], for a boolean that nothing else uses.
    pub(super) fn carry_from(&mut self, boolean: Value) -> Option<bool> {
        self.cx.sole(boolean).filter(|(op, _)| matches!(op, Op::Icmp(_)))?;
        self.compare_into_carry(self.cx.condition(boolean))
    }

    /// A comparison whose outcome is wanted as 0 or 1.
    pub(super) fn boolean(&mut self, inst: lir::Inst) {
        let (condition, zero, one) = (self.cx.comparison(inst), self.byte(0), Constant::Bits(1));
        let result = match self.compare_into_carry(condition) {
            Some(true) => self.apply(Rol, &[zero]),
            Some(false) => {
                let mask = self.apply(Borrow, &[]);
                self.apply(Inc, &[mask])
            }
            None => match self.decide(condition) {
                Outcome { byte: Some(byte), test } if test.is_set() => {
                    self.emit(Bst, &[byte]).aux = test.bit().into();
                    self.apply(Bld, &[zero])
                }
                outcome => self.replace_if(outcome, zero, Err(one)),
            },
        };
        self.define(inst, &[result]);
    }

    pub(super) fn choose(&mut self, inst: lir::Inst) {
        let (&condition, sides) = self.func.args(inst).split_first().expect("a select has a condition");
        let (mut chosen, mut otherwise) = sides.split_at(sides.len() / 2);
        if let (&[a], &[b]) = (chosen, otherwise)
            && let (Some(a), Some(b)) = (self.known_byte(a), self.known_byte(b))
            && let Some(result) = self.choose_by_mask(condition, a, b)
        {
            return self.define(inst, &[result]);
        }
        let mut outcome = self.decide(self.cx.condition(condition));
        // The side that is changed in place should be one that nothing else needs.
        let is_spare = |&&limb: &&Value| self.func.constant(limb).is_none() && self.cx.use_count(limb) <= 2;
        let is_variable = |&&limb: &&Value| self.func.constant(limb).is_none();
        let merit = |limbs: &[Value]| limbs.iter().filter(is_spare).count() + limbs.iter().filter(is_variable).count();
        if merit(chosen) > merit(otherwise) {
            (chosen, otherwise, outcome.test) = (otherwise, chosen, outcome.test.inverse());
        }
        let results = self.func.results(inst);
        let pick = |(result, (&new, &old)): (Value, (&Value, &Value))| {
            if !self.cx.is_used(result) {
                return VReg::default();
            }
            let kept = self.cx.reg(old);
            match self.func.constant(new) {
                _ if new == old => kept,
                Some(Constant::Undef) => kept,
                Some(constant) if constant != Constant::Bits(0) => self.replace_if(outcome, kept, Err(constant)),
                _ => {
                    let new = self.cx.reg(new);
                    self.replace_if(outcome, kept, Ok(new))
                }
            }
        };
        let results: Bytes = results.zip(chosen.iter().zip(otherwise)).map(pick).collect();
        self.define(inst, &results);
    }

    /// One of two constants, in constant time, where the carry makes that as cheap as a branch.
    fn choose_by_mask(&mut self, condition: Value, chosen: u8, otherwise: u8) -> Option<VReg> {
        let Condition::Int(cond, a, b) = self.cx.condition(condition) else { return None };
        let is_set = match self.single_bit(cond, a, b).map(|(value, test)| self.trace_bit(value, test)) {
            Some((value, test)) if test.bit() == 7 => {
                let byte = self.cx.reg(value);
                self.apply(Lsl, &[byte]);
                test.is_set()
            }
            Some(_) => return None,
            None => self.compare_into_carry(self.cx.condition(condition))?,
        };
        let (with_carry, without) = if is_set { (chosen, otherwise) } else { (otherwise, chosen) };
        let mut byte = self.apply(Borrow, &[]);
        if with_carry.wrapping_sub(without) != 0xff {
            byte = self.apply_immediate(Andi, byte, with_carry.wrapping_sub(without));
        }
        Some(if without == 0 { byte } else { self.apply_immediate(Subi, byte, without.wrapping_neg()) })
    }

    /// `old`, or if the outcome is true a register or a constant.
    fn replace_if(&mut self, outcome: Outcome, old: VReg, new: Result<VReg, Constant>) -> VReg {
        let opcode = match (new, outcome.byte) {
            (Ok(_), None) => MoveIf,
            (Err(_), None) => LoadIf,
            (Ok(_), Some(_)) => MoveIfBit,
            (Err(_), Some(_)) => LoadIfBit,
        };
        let operands: Bytes = [Some(old), new.ok(), outcome.byte].into_iter().flatten().collect();
        self.compute(opcode, &operands, |inst| {
            inst.aux = outcome.test.0.into();
            if let Err(constant) = new {
                set_immediate(inst, constant, false);
            }
        })
    }
}

fn is_number(sides: &[Side]) -> bool {
    sides.iter().all(|side| matches!(side, Side::Byte(_)))
}

/// One more than a constant, unless it is the greatest.
fn successor(sides: &[Side], signed: bool) -> Option<Sides> {
    let mut next = Sides::from_slice(sides);
    for (index, side) in next.iter_mut().enumerate().filter(|_| is_number(sides)) {
        let Side::Byte(bits) = side else { return None };
        let greatest = if signed && index + 1 == sides.len() { 0x7f } else { 0xff };
        let carries = *bits == greatest;
        *bits = bits.wrapping_add(1);
        if !carries {
            return Some(next);
        }
    }
    None
}
