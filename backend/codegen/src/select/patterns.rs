//! Looking through operands: conditions, addresses and loads that an instruction can absorb.

use cranelift_entity::EntityRef;
use spillc_ir::FloatPredicate;

use super::Selector;
use crate::lir::{Access, Cond, Constant, Op, Value};
use crate::mir::{Address, Anchor};

/// How to decide a branch or a select. A comparison is made again for each, so flags are never shared.
#[derive(Clone, Copy, Debug)]
pub enum Condition<'a> {
    /// Two integers of equally many limbs.
    Int(Cond, &'a [Value], &'a [Value]),
    Float(FloatPredicate, Value, Value),
    /// True unless it is zero.
    Boolean(Value),
}

/// `address + base + (index << shift)`. An address that is anchored to a slot has no base.
#[derive(Clone, Copy, Debug, Default)]
pub struct AddressMode {
    pub base: Option<Value>,
    pub index: Option<Value>,
    pub shift: u8,
    /// The offset is within 2^31.
    pub address: Address,
}

impl<'a> Selector<'a> {
    /// How many operands of the function are `value`.
    pub fn use_count(&self, value: Value) -> u32 {
        self.uses[value.index()].all
    }

    /// The operation and operands of `value`, if it is pure and folding it leaves it dead: it is the only result of an
    /// instruction in this block, and has one use.
    pub fn sole(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let foldable = self.use_count(value) == 1 && self.func.block_of(value) == Some(self.block());
        self.func.view(value).filter(|(op, _)| foldable && op.is_pure())
    }

    /// As [`Selector::sole`], for a value in this loop that is only ever compared.
    pub fn comparand(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let uses = self.uses[value.index()];
        self.func.view(value).filter(|(op, _)| uses.all == uses.compared && op.is_pure() && self.in_this_loop(value))
    }

    /// The 32-bit value whose two low bytes an operation exchanges, leaving zeros above.
    pub fn swapped_halfword(&self, view: (Op, &[Value])) -> Option<Value> {
        let (Op::LShr, &[swapped, by]) = view else { return None };
        let (Op::Bswap, &[value]) = self.sole(swapped)? else { return None };
        (self.func.ty(value).bits() == 32 && self.func.unsigned(by) == Some(16)).then_some(value)
    }

    /// The access and address of a load that the current instruction can make itself.
    pub fn foldable_load(&self, value: Value) -> Option<(Access, &'a [Value])> {
        let (Op::Load(access), address) = self.func.view(value)? else { return None };
        (!access.volatile && self.is_adjacent_load(value, 0)).then_some((access, address))
    }

    /// Whether `value` has one use and is loaded in this block, with `effects` instructions that have an effect from the
    /// load up to the current one. A volatile load counts itself.
    pub fn is_adjacent_load(&self, value: Value, effects: u32) -> bool {
        self.func.producer(value).is_some_and(|load| {
            self.use_count(value) == 1
                && self.func.insts[load].block == self.block()
                && self.epochs[load] + effects == self.epochs[self.current]
        })
    }

    /// What the boolean `value` tests.
    pub fn condition(&self, value: Value) -> Condition<'a> {
        let near = self.func.block_of(value) == Some(self.block());
        let is_cheap = |args: &[Value]| {
            args.len() <= 4 && args[args.len() / 2..].iter().all(|&limb| self.func.constant(limb).is_some())
        };
        match self.func.view(value) {
            Some((Op::Icmp(_), args)) if is_cheap(args) && self.in_this_loop(value) => {}
            Some((Op::Icmp(_) | Op::Fcmp(_), _)) if near => {}
            _ => return Condition::Boolean(value),
        }
        self.comparison(self.func.producer(value).expect("it has a view"))
    }

    /// What an [`Op::Icmp`] or [`Op::Fcmp`] tests.
    pub fn comparison(&self, inst: crate::lir::Inst) -> Condition<'a> {
        match (self.func.op(inst), self.func.args(inst)) {
            (Op::Icmp(cond), args) => Condition::Int(cond, &args[..args.len() / 2], &args[args.len() / 2..]),
            (Op::Fcmp(predicate), &[a, b]) => Condition::Float(predicate, a, b),
            (op, _) => unreachable!("{op:?} is no comparison"),
        }
    }

    fn in_this_loop(&self, value: Value) -> bool {
        self.func.block_of(value).is_some_and(|block| self.cfg.loop_of[block] == self.cfg.loop_of[self.block()])
    }

    /// Takes `pointer + offset` apart, where a pointer is one limb. With `symbols`, a symbol can be added to registers.
    pub fn address_mode(&self, pointer: Value, offset: i32, symbols: bool) -> AddressMode {
        let mut mode = AddressMode { address: Address::new(Anchor::None, offset.into()), ..AddressMode::default() };
        if !self.absorb(&mut mode, pointer, symbols, 0) {
            mode.base = Some(pointer);
        }
        mode
    }

    /// As [`Selector::address_mode`] for `a + b`, for instructions that compute addresses.
    pub fn sum_mode(&self, a: Value, b: Value, symbols: bool) -> AddressMode {
        let mut mode = AddressMode::default();
        if self.absorb(&mut mode, b, symbols, 1) && self.absorb(&mut mode, a, symbols, 1) {
            return mode;
        }
        AddressMode { base: Some(a), index: Some(b), ..AddressMode::default() }
    }

    /// Adds `value` to the mode, or returns false and leaves the mode as it was.
    fn absorb(&self, mode: &mut AddressMode, value: Value, symbols: bool, depth: u32) -> bool {
        let func = self.func;
        let unanchored = mode.address.anchor == Anchor::None;
        let constant = match func.constant(value) {
            Some(Constant::Bits(_)) => func.signed(value).map(|offset| (mode.address.anchor, offset)),
            Some(Constant::Symbol { symbol, offset, .. }) if unanchored && (symbols || depth == 0) => {
                Some((Anchor::Symbol(symbol), offset.into()))
            }
            Some(Constant::Slot { slot, offset }) if unanchored && (mode.base.is_none() || mode.index.is_none()) => {
                Some((Anchor::Slot(slot), offset.into()))
            }
            _ => None,
        };
        if let Some((anchor, offset)) = constant {
            let limit = if matches!(anchor, Anchor::Symbol(_)) { 1 << 24 } else { 1 << 30 };
            if let Some(offset) = offset.checked_add(mode.address.offset).filter(|sum| sum.unsigned_abs() < limit) {
                mode.address = Address { anchor, offset };
                if matches!(anchor, Anchor::Slot(_)) {
                    mode.index = mode.index.or(mode.base.take());
                }
                return true;
            }
        }
        let uses = self.uses[value.index()];
        let dies = self.in_this_loop(value) && (uses.all == 1 || uses.all == uses.as_address);
        match func.view(value) {
            Some((op @ (Op::Add | Op::Or), &[a, b])) if depth < 4 && (op == Op::Add || func.are_disjoint(a, b)) => {
                let mut attempt = *mode;
                if (dies || func.constant(b).is_some() && self.in_this_loop(value))
                    && self.absorb(&mut attempt, b, symbols, depth + 1)
                    && self.absorb(&mut attempt, a, symbols, depth + 1)
                {
                    *mode = attempt;
                    return true;
                }
                // The parts may fit as they are, where taking them apart did not.
                if dies
                    && mode.base.is_none()
                    && mode.index.is_none()
                    && !matches!(mode.address.anchor, Anchor::Slot(_))
                {
                    (mode.base, mode.index) = (Some(a), Some(b));
                    return true;
                }
            }
            Some((Op::Shl, &[index, amount])) if mode.index.is_none() && self.in_this_loop(value) => {
                let scales = u64::from(self.desc.index_scales);
                if let Some(shift) = func.unsigned(amount).filter(|&shift| shift < 8 && scales >> shift & 1 != 0) {
                    (mode.index, mode.shift) = (Some(index), shift as u8);
                    return true;
                }
            }
            _ => {}
        }
        if mode.base.is_none() && !matches!(mode.address.anchor, Anchor::Slot(_)) {
            mode.base = Some(value);
        } else if mode.index.is_none() {
            mode.index = Some(value);
        } else {
            return false;
        }
        true
    }
}
