//! Addition, subtraction and the bitwise operations.

use spillc_codegen::lir::{self, Constant, Op, Value};
use spillc_codegen::mir::VReg;

use super::{Bytes, Select};
use crate::isa::Opcode::{self, *};

impl<'a> Select<'_, 'a> {
    /// The operands of a chain, without the bytes above the last result that is used.
    fn chain_operands(&self, inst: lir::Inst) -> (&'a [Value], &'a [Value]) {
        let (args, used) = (self.func.args(inst), self.used_len(inst));
        (&args[..used], &args[args.len() / 2..][..used])
    }

    pub(super) fn add(&mut self, inst: lir::Inst) {
        let (mut a, mut b) = self.chain_operands(inst);
        let constants = |limbs: &[Value]| limbs.iter().filter(|&&limb| self.func.constant(limb).is_some()).count();
        if constants(a) > constants(b) {
            (a, b) = (b, a);
        }
        // Nothing is carried out of the low bytes in which one side is zero.
        let mut sum = Bytes::new();
        while let (Some(&x), Some(&y)) = (a.first(), b.first())
            && (self.func.is_zero(x) || self.func.is_zero(y))
        {
            let is_wanted = self.cx.is_used(self.func.results(inst).at(sum.len()));
            let other = if self.func.is_zero(x) { y } else { x };
            sum.push(if is_wanted { self.cx.reg(other) } else { VReg::default() });
            (a, b) = (&a[1..], &b[1..]);
        }
        let rest = if a.is_empty() {
            Bytes::new()
        } else if let Some(stepped) = self.step_pointer(inst, a, b) {
            stepped
        } else if let Some(sum) = self.add_constant(a, b, false) {
            sum
        } else if let Some(sum) = self.add_carry(a, b, false).or_else(|| self.add_carry(b, a, false)) {
            sum
        } else {
            self.chain([Add, Adc], a, b)
        };
        sum.extend(rest);
        self.define(inst, &sum);
    }

    pub(super) fn subtract(&mut self, inst: lir::Inst) {
        let (a, b) = self.chain_operands(inst);
        let low = b.iter().take_while(|&&limb| self.func.is_zero(limb)).count();
        let mut difference = self.regs(&a[..low]);
        let (a, b) = (&a[low..], &b[low..]);
        difference.extend(if a.is_empty() {
            Bytes::new()
        } else if let Some(difference) = self.add_constant(a, b, true).or_else(|| self.add_carry(a, b, true)) {
            difference
        } else if a.iter().all(|&limb| self.func.is_zero(limb))
            && (b.len() <= 2 || b.iter().all(|&limb| self.cx.use_count(limb) == 1))
        {
            self.negate(a, b)
        } else {
            self.chain([Sub, Sbc], a, b)
        });
        self.define(inst, &difference);
    }

    fn chain(&mut self, [first, later]: [Opcode; 2], a: &[Value], b: &[Value]) -> Bytes {
        // Where the rest of a subtrahend is constant, it need not be loaded.
        let step = |s: &mut Self, (index, (&x, &y)): (usize, (&Value, &Value))| {
            let opcode = if index == 0 { first } else { later };
            match (opcode, s.func.constant(y)) {
                (Sub | Sbc, Some(constant)) if constant != Constant::Bits(0) => {
                    let x = s.cx.reg(x);
                    s.apply_constant(if index == 0 { Subi } else { Sbci }, x, constant, false)
                }
                (Add | Adc, _) if x == y => {
                    let x = s.cx.reg(x);
                    s.apply(if index == 0 { Lsl } else { Rol }, &[x])
                }
                (Adc, None) if s.func.is_zero(x) => {
                    let operands = s.regs(&[y, x]);
                    s.apply(opcode, &operands)
                }
                (Sbc, Some(_)) if s.func.is_zero(x) => s.apply(Borrow, &[]),
                _ => {
                    let operands = s.regs(&[x, y]);
                    s.apply(opcode, &operands)
                }
            }
        };
        let result: Bytes = a.iter().zip(b).enumerate().map(|limbs| step(self, limbs)).collect();
        self.pair_up(&result);
        result
    }

    /// `a + b` or `a - b`, if `b` is a number or an address. There is no instruction that adds a constant.
    fn add_constant(&mut self, a: &[Value], b: &[Value], subtracts: bool) -> Option<Bytes> {
        let mut constants: smallvec::SmallVec<[Constant; 8]> =
            b.iter().map(|&limb| self.func.constant(limb)).collect::<Option<_>>()?;
        let is_address = |constants: &[Constant]| match *constants {
            [Constant::Symbol { symbol, offset, limb: Some(0) }, ref high @ ..] => {
                !symbol.is_code() && high.iter().all(|&high| high == Constant::Symbol { symbol, offset, limb: Some(1) })
            }
            _ => false,
        };
        let negates_address = !subtracts && constants.len() <= 2 && is_address(&constants);
        if !subtracts && !negates_address {
            let mut borrow = false;
            for constant in &mut constants {
                let Constant::Bits(bits) = *constant else { return None };
                let negated;
                (negated, borrow) = 0u8.borrowing_sub(bits as u8, borrow);
                *constant = Constant::Bits(negated.into());
            }
        }
        let a = self.regs(a);
        let result: Bytes = match constants[..] {
            [Constant::Bits(1)] => [self.apply(Dec, &a)].into_iter().collect(),
            [Constant::Bits(0xff)] => [self.apply(Inc, &a)].into_iter().collect(),
            _ => {
                let step = |(index, (&x, &constant)): (usize, (&VReg, &Constant))| match (index, constant) {
                    (1.., Constant::Bits(0)) => {
                        let zero = self.byte(0);
                        self.apply(Sbc, &[x, zero])
                    }
                    _ => self.apply_constant(if index == 0 { Subi } else { Sbci }, x, constant, negates_address),
                };
                a.iter().zip(&constants).enumerate().map(step).collect()
            }
        };
        self.pair_up(&result);
        Some(result)
    }

    /// `a + b` or `a - b`, if `b` is just a comparison that can leave its outcome in the carry.
    fn add_carry(&mut self, a: &[Value], b: &[Value], subtracts: bool) -> Option<Bytes> {
        if !b[1..].iter().all(|&limb| self.func.is_zero(limb)) {
            return None;
        }
        let is_set = self.carry_from(b[0])?;
        let zero = self.byte(0);
        let step = |(index, &limb): (usize, &Value)| {
            if subtracts && is_set && self.func.is_zero(limb) && a[..index].iter().all(|&low| self.func.is_zero(low)) {
                return self.apply(Borrow, &[]);
            }
            let x = self.cx.reg(limb);
            match (is_set, subtracts) {
                (true, false) => self.apply(Adc, &[x, zero]),
                (true, true) => self.apply(Sbc, &[x, zero]),
                // a + !C is a - (-1) - C, and a - !C is a + (-1) + C.
                (false, false) => self.apply_immediate(Sbci, x, 0xff),
                (false, true) => {
                    let ones = self.byte(0xff);
                    self.apply(Adc, &[x, ones])
                }
            }
        };
        Some(a.iter().enumerate().map(step).collect())
    }

    /// Negates in place, which takes no further registers.
    fn negate(&mut self, zeros: &[Value], value: &[Value]) -> Bytes {
        if value.iter().any(|&limb| self.func.constant(limb).is_some()) {
            return self.chain([Sub, Sbc], zeros, value);
        }
        let mut bytes = self.regs(value);
        let flip = if bytes.len() == 2 { Neg } else { Com };
        for byte in &mut bytes[1..] {
            *byte = self.apply(flip, &[*byte]);
        }
        bytes[0] = self.apply(Neg, &[bytes[0]]);
        let zero = self.byte(0);
        for byte in &mut bytes[1..] {
            *byte = if flip == Neg { self.apply(Sbc, &[*byte, zero]) } else { self.apply_immediate(Sbci, *byte, 0xff) };
        }
        self.pair_up(&bytes);
        bytes
    }

    pub(super) fn logic(&mut self, inst: lir::Inst, op: Op) {
        let &[a, b] = self.func.args(inst) else { unreachable!("a bitwise operation has one limb") };
        if op == Op::And
            && let Some(result) = self.known_byte(b).and_then(|mask| self.masked_shift(a, mask))
        {
            return self.define(inst, &[result]);
        }
        let x = self.cx.reg(a);
        let result = match (op, self.func.constant(b)) {
            (Op::And, Some(constant)) => self.apply_constant(Andi, x, constant, false),
            (Op::Or, Some(constant)) => self.apply_constant(Ori, x, constant, false),
            (Op::Xor, Some(Constant::Bits(0xff))) => self.apply(Com, &[x]),
            (Op::Xor, Some(Constant::Bits(0x80))) => self.apply_immediate(Subi, x, 0x80),
            _ => {
                let y = self.cx.reg(b);
                let opcode = match op {
                    Op::And => And,
                    Op::Or => Or,
                    _ => Eor,
                };
                self.apply(opcode, &[x, y])
            }
        };
        self.define(inst, &[result]);
    }
}
