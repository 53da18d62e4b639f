//! Bugs that a debug build commits on request, to show that the specs, the checker and the fuzzer would catch them.
//!
//! Each damages what one pass hands to the next, so the passes themselves know nothing of them. [`Config::planted`] is
//! always `None` in a release build, from which they are therefore absent.
//!
//! [`Config::planted`]: crate::Config::planted

use std::str::FromStr;

use cranelift_entity::SecondaryMap;
use spillc_link::Origin;

use crate::lir::{self, Access, Block, Constant, MapEntry, Op, SlotKind};
use crate::mir::{self, Anchor, Code, Flags, Inst, Kind, Role, Unwind};
use crate::regalloc::Event;
use crate::target::{Area, RegSet, Target, Transfer};

macro_rules! faults {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fault { $($variant,)* }

        impl Fault {
            pub const ALL: &[Fault] = &[$(Fault::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $(Fault::$variant => $name,)* }
            }
        }
    };
}

faults! {
    UnsignedCompare = "unsigned-compare",
    IgnoredLowLimb = "ignored-low-limb",
    DroppedCarry = "dropped-carry",
    LogicalShift = "logical-shift",
    UnsignedLoad = "unsigned-load",
    UnsignedProduct = "unsigned-product",
    WideStore = "wide-store",
    SwappedPhis = "swapped-phis",
    SwappedArguments = "swapped-arguments",
    RotatedTable = "rotated-table",
    ForgottenClobber = "forgotten-clobber",
    IgnoredEarlyClobber = "ignored-early-clobber",
    LostSpill = "lost-spill",
    LostReload = "lost-reload",
    LostMove = "lost-move",
    ReversedMove = "reversed-move",
    SequentialMoves = "sequential-moves",
    EarlySpill = "early-spill",
    StaleReload = "stale-reload",
    WrongConstant = "wrong-constant",
    LiveScratch = "live-scratch",
    ClobberedFlags = "clobbered-flags",
    SlotOffByOne = "slot-off-by-one",
    SharedSlot = "shared-slot",
    SmallFrame = "small-frame",
    SmallOutgoingArea = "small-outgoing-area",
    MisplacedIncoming = "misplaced-incoming",
    UnalignedLocals = "unaligned-locals",
    MissedSave = "missed-save",
    ForgottenPop = "forgotten-pop",
    MissedRestore = "missed-restore",
    LostFarOffset = "lost-far-offset",
    LostStackAdjust = "lost-stack-adjust",
    InvertedBranch = "inverted-branch",
    LostJump = "lost-jump",
    MapOffset = "map-offset",
    DroppedRelocation = "dropped-relocation",
    WrongUnwindRule = "wrong-unwind-rule",
}

impl FromStr for Fault {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Self::ALL.iter().map(|fault| fault.name()).collect::<Vec<_>>().join(", ");
        let found = Self::ALL.iter().copied().find(|fault| fault.name() == name);
        found.ok_or_else(|| format!("unknown fault `{name}`; the faults are {}", names()))
    }
}

/// Removes the last item of which `chosen` holds, and says whether there was one.
fn remove_last<T>(items: &mut Vec<T>, chosen: impl Fn(&T) -> bool) -> bool {
    items.iter().rposition(chosen).map(|index| items.remove(index)).is_some()
}

/// Exchanges the last two neighbours of which `chosen` holds.
fn swap_last<T>(items: &mut [T], chosen: impl Fn(&T, &T) -> bool) {
    items.windows(2).rposition(|pair| chosen(&pair[0], &pair[1])).inspect(|&index| items.swap(index, index + 1));
}

impl Fault {
    pub(crate) fn in_legal(self, func: &mut lir::Function) {
        for inst in func.insts.keys() {
            let (op, mut args, count) =
                (func.op(inst), lir::Values::from_slice(func.args(inst)), func.results(inst).len());
            let alike = |args: &[lir::Value]| args.windows(2).rposition(|pair| func.ty(pair[0]) == func.ty(pair[1]));
            func.insts[inst].op = match (self, op) {
                (Self::UnsignedCompare, Op::Icmp(cond)) => Op::Icmp(cond.unsigned()),
                (Self::LogicalShift, Op::AShr) => Op::LShr,
                (Self::UnsignedLoad, Op::Load(access)) => Op::Load(Access { signed: false, ..access }),
                (Self::UnsignedProduct, Op::Product { left, .. }) => Op::Product { left, signed: false },
                (Self::WideStore, Op::Store(access)) if func.ty(args[args.len() - 1]).is_int() => {
                    Op::Store(Access { bytes: func.ty(args[args.len() - 1]).bytes(), ..access })
                }
                _ => {
                    match (self, op, args.len()) {
                        (Self::IgnoredLowLimb, Op::Icmp(_), length @ 4..) => args[length / 2] = args[0],
                        (Self::DroppedCarry, Op::Sub, 4..) => args[count] = args[0],
                        (Self::SwappedPhis, Op::Jump, _) | (Self::SwappedArguments, Op::Call(_), _) => {
                            alike(&args).inspect(|&index| args.swap(index, index + 1));
                        }
                        _ => {}
                    }
                    op
                }
            };
            func.set_args(inst, &args);
        }
        if self == Self::RotatedTable {
            func.tables.jump_tables.values_mut().for_each(|table| table.entries.rotate_left(1));
        }
    }

    pub(crate) fn in_selected(self, func: &mut mir::Function, target: &dyn Target) {
        match self {
            Self::ForgottenClobber => {
                let forgotten: RegSet = target.desc().banks[0].order.iter().copied().take(3).collect();
                func.insts.iter_mut().for_each(|vinst| vinst.inst.also_writes -= forgotten);
            }
            Self::IgnoredEarlyClobber => {
                let early = func.operands.iter_mut().filter(|operand| operand.constraint.role == Role::EarlyDef);
                early.for_each(|operand| operand.constraint.role = Role::Def);
            }
            _ => {}
        }
    }

    pub(crate) fn in_allocation(self, events: &mut SecondaryMap<Block, Vec<Event>>) {
        let transfer =
            |event: &Event| if let Event::Transfer { transfer, .. } = event { Some(*transfer) } else { None };
        let is_copy = |event: &Event| matches!(transfer(event), Some(Transfer::Copy { .. }));
        let is_store = |event: &Event| matches!(transfer(event), Some(Transfer::Store { .. }));
        for events in events.values_mut() {
            match self {
                Self::LostSpill => _ = remove_last(events, is_store),
                Self::LostReload => {
                    _ = remove_last(events, |event| matches!(transfer(event), Some(Transfer::Load { .. })))
                }
                Self::LostMove => _ = remove_last(events, is_copy),
                Self::LiveScratch => {
                    while remove_last(events, |event| matches!(event, Event::Transfer { borrows: true, .. })) {}
                }
                Self::EarlySpill => {
                    swap_last(events, |first, second| matches!(first, Event::Inst(_)) && is_store(second))
                }
                Self::SequentialMoves => swap_last(
                    events,
                    |first, second| matches!((transfer(first), transfer(second)), (Some(Transfer::Copy { from, .. }), Some(Transfer::Copy { to, .. })) if from == to),
                ),
                _ => {}
            }
            let mut earlier = None;
            for event in events {
                match (self, event) {
                    (Self::ReversedMove, Event::Transfer { transfer: Transfer::Copy { to, from }, .. }) => {
                        std::mem::swap(to, from)
                    }
                    (Self::StaleReload, Event::Transfer { transfer: Transfer::Load { from, .. }, .. }) => {
                        *from = *earlier.get_or_insert(*from)
                    }
                    (
                        Self::WrongConstant,
                        Event::Transfer { transfer: Transfer::Constant { value: Constant::Bits(bits), .. }, .. },
                    ) => *bits ^= 1,
                    _ => {}
                }
            }
        }
    }

    pub(crate) fn in_frame(self, code: &mut Code, target: &dyn Target) {
        let (frame, slots) = (&mut code.frame, &code.tables.slots);
        let spills = || slots.iter().filter(|(_, data)| data.kind == SlotKind::Spill).map(|(slot, _)| slot);
        match self {
            Self::SharedSlot => {
                spills().zip(spills().skip(1)).take(1).for_each(|(a, b)| frame.areas[a] = frame.areas[b])
            }
            Self::SmallFrame => frame.locals_size = (frame.locals_size / 2).next_multiple_of(frame.locals_align.into()),
            Self::SmallOutgoingArea => frame.needs.outgoing_bytes = 0,
            Self::UnalignedLocals => frame.locals_align = frame.locals_align.min(target.desc().stack_align),
            Self::MissedSave => frame.written -= frame.to_save().first().map_or(RegSet::EMPTY, |reg| reg.set()),
            Self::ForgottenPop => frame.needs.pops = 0,
            Self::MisplacedIncoming => {
                for area in frame.areas.values_mut() {
                    if let Area::Incoming(offset) = area {
                        *offset += target.desc().limb_bits / 8;
                    }
                }
            }
            _ => {}
        }
        for insts in code.blocks.values_mut().map(|block| &mut block.insts) {
            if self == Self::ForgottenPop {
                insts.iter_mut().filter(|inst| inst.form.kind == Kind::Return).for_each(|exit| exit.imm = 0);
            } else if self == Self::SlotOffByOne {
                let reload = insts
                    .iter_mut()
                    .rfind(|inst| inst.origin == Origin::Reload && matches!(inst.address.anchor, Anchor::Slot(_)));
                reload.into_iter().for_each(|reload| reload.address.offset += 1);
            } else if self == Self::ClobberedFlags {
                let apart = |a: &Inst, b: &Inst| !(a.writes() & RegSet::ALL).meets(b.reads() | b.writes());
                swap_last(insts, |first, second| {
                    first.form.flags != Flags::Keep
                        && first.form.kind == Kind::Plain
                        && second.form.flags == Flags::Write
                        && apart(first, second)
                        && apart(second, first)
                });
            }
        }
    }

    pub(crate) fn in_code(self, code: &mut Code, target: &dyn Target) {
        for &block in &code.order {
            let insts = &mut code.blocks[block].insts;
            let mut lose =
                |origin: Origin| remove_last(insts, |inst| inst.origin == origin && inst.form.kind == Kind::Plain);
            match self {
                Self::MissedRestore => _ = lose(Origin::Epilogue),
                Self::LostFarOffset => _ = lose(Origin::FarOffset),
                Self::LostStackAdjust => _ = lose(Origin::StackAdjust),
                Self::LostJump => _ = remove_last(insts, |inst| inst.form.kind == Kind::Jump),
                Self::InvertedBranch if block == Block::ENTRY => insts
                    .iter_mut()
                    .filter(|inst| inst.form.kind == Kind::Branch)
                    .for_each(|branch| target.invert(branch)),
                Self::WrongUnwindRule => {
                    for inst in insts {
                        if let Some(Unwind::Saved(reg, offset)) = inst.as_unwind() {
                            *inst =
                                Inst::unwind(Unwind::Saved(reg, offset - i64::from(target.desc().pointer().bytes())));
                        }
                    }
                }
                _ => {}
            }
        }
        for map in code.tables.calls.values_mut().filter_map(|call| call.stack_map.as_mut()) {
            let is_pair = matches!(map.entries[..], [_, _, MapEntry::Constant(count), ..] if map.entries.len() as i64 >= 5 + count && !map.at_start);
            match (self, map.entries.iter_mut().rfind(|entry| matches!(entry, MapEntry::Stored { .. }))) {
                (Self::MapOffset, Some(MapEntry::Stored { offset, bytes, .. })) => *offset += i32::from(*bytes),
                (Self::DroppedRelocation, _) if is_pair => map.entries.truncate(map.entries.len() - 2),
                _ => {}
            }
        }
    }
}
