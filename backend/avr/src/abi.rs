//! avr-gcc's calling convention, and LLVM's extension of it to the types that C lacks.

use spillc_codegen::lir::Ty;
use spillc_codegen::target::{CallLayout, Leaf, PReg, Passing, Piece, Place, RegSet, Signature};
use spillc_ir::Convention;

use crate::cpu::Cpu;

/// Arguments and results lie just below this register.
const TOP: u32 = 26;

pub fn is_handler(convention: Convention) -> bool {
    matches!(convention, Convention::AVR_INTERRUPT | Convention::AVR_SIGNAL)
}

/// LLVM passes anything wider than a byte in whole pairs.
fn lane_bytes(leaf: Leaf) -> u32 {
    match leaf.scalar.bits() {
        ..=8 => 1,
        bits => bits.div_ceil(16) * 2,
    }
}

pub fn leaf_bytes(leaf: Leaf) -> u32 {
    lane_bytes(leaf) * leaf.lanes.unwrap_or(1)
}

fn total_bytes(leaves: &[Leaf]) -> u32 {
    leaves.iter().map(|&leaf| leaf_bytes(leaf)).sum()
}

/// The leaves of one value, packed upwards from `start`.
fn pack(leaves: &[Leaf], start: Place) -> impl Iterator<Item = Passing> {
    leaves.iter().scan(start, |next, &leaf| {
        let (place, bytes) = (*next, leaf_bytes(leaf));
        *next = match place {
            Place::Reg(reg) => Place::Reg(PReg(reg.0 + bytes as u8)),
            Place::Stack(offset) => Place::Stack(offset + bytes),
        };
        let pieces = [Piece { shift: 0, ty: Ty::Int(8 * bytes), place }].into_iter().collect();
        Some(Passing::Direct { pieces, lane_bits: leaf.lanes.map(|_| 8 * lane_bytes(leaf)) })
    })
}

/// Hands out places for arguments. Once one has gone to the stack, all later ones do.
struct Places {
    next: u32,
    lowest: u32,
    on_stack: bool,
    stack_bytes: u32,
}

impl Places {
    fn take(&mut self, bytes: u32) -> Place {
        let rounded = bytes.next_multiple_of(2);
        self.on_stack |= rounded > self.next - self.lowest;
        if self.on_stack {
            self.stack_bytes += bytes;
            return Place::Stack(self.stack_bytes - bytes);
        }
        self.next -= rounded;
        Place::Reg(PReg(self.next as u8))
    }
}

pub fn layout(cpu: &Cpu, signature: &Signature) -> Result<CallLayout, String> {
    let clobbers = match signature.convention {
        Convention::AVR_INTERRUPT | Convention::AVR_SIGNAL => RegSet::EMPTY,
        Convention::C
        | Convention::FAST
        | Convention::COLD
        | Convention::TAIL
        | Convention::PRESERVE_MOST
        | Convention::PRESERVE_ALL => cpu.call_clobbered(),
        other => return Err(format!("the calling convention `{other}` is not supported on AVR")),
    };
    let (lowest, result_limit) = if cpu.is_reduced() { (20, 4) } else { (8, 8) };
    let mut places = Places { next: TOP, lowest, on_stack: signature.variadic, stack_bytes: 0 };
    let mut layout = CallLayout { clobbers, ..CallLayout::default() };
    match total_bytes(&signature.result.leaves) {
        bytes if bytes > result_limit => layout.hidden_result = Some(places.take(2)),
        bytes => {
            let rounded = if bytes > 4 { 8 } else { bytes.next_multiple_of(2) };
            layout.results.extend(pack(&signature.result.leaves, Place::Reg(PReg((TOP - rounded) as u8))));
        }
    }
    for param in &signature.params {
        match param.byval {
            Some(_) => layout.args.push(Passing::Indirect(places.take(2))),
            None => layout.args.extend(pack(&param.leaves, places.take(total_bytes(&param.leaves)))),
        }
    }
    layout.stack_bytes = places.stack_bytes;
    Ok(layout)
}
