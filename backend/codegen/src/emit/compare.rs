//! Checks a target's encoder and printer against each other, through an outside assembler.

use cranelift_entity::EntityRef;
use spillc_ir::Module;
use spillc_link::Object;

use super::{Encoder, Printer};
use crate::lir::Block;
use crate::mir::{Anchor, Inst};
use crate::target::Target;

/// Further than any short branch reaches.
const FAR: usize = 1 << 17;

/// For a target's tests: the text of each of `insts` for which `assemble` gives other bytes or relocations than the
/// encoder, or just the first if their sizes differ. Branches get a target that suits their level.
pub fn disagreements(target: &dyn Target, insts: &[Inst], assemble: impl FnOnce(&str) -> Object) -> Vec<String> {
    let module = Module::default();
    let (mut encoder, mut printer) = (Encoder { bytes: vec![0; FAR], ..Encoder::default() }, Printer::new(&module));
    let mut text = format!("{}{}:\t.skip {FAR}\n", target.preamble(), printer.name(Anchor::Block(Block::ENTRY)));
    let mut lines = Vec::new();
    for (index, mut inst) in insts.iter().copied().enumerate() {
        let (here, start) = (Block::new(index + 1), encoder.bytes.len());
        (encoder.start, encoder.blocks[here]) = (start, start as u32);
        if let Anchor::Block(block) = &mut inst.address.anchor {
            *block = if inst.level == 0 { here } else { Block::ENTRY };
        }
        target.encode(&inst, &mut encoder);
        target.print(&inst, &mut printer);
        if matches!(inst.address.anchor, Anchor::Block(_)) {
            assert_eq!(target.reach(&inst).0 as usize, encoder.bytes.len() - start, "the size of {}", printer.text);
        }
        text += &format!("{}:\t{}\n", printer.name(Anchor::Block(here)), printer.text);
        lines.push((start..encoder.bytes.len(), std::mem::take(&mut printer.text)));
    }
    let object = assemble(&text);
    let section = object.sections.iter().find(|section| section.name == ".text").expect("there is code");
    let line_at = |offset: u64| lines.partition_point(|(range, _)| range.end as u64 <= offset);
    let (mut ours, mut theirs) = (vec![None; lines.len() + 1], vec![None; lines.len() + 1]);
    for fixup in &encoder.fixups {
        let (offset, name) = (u64::from(fixup.offset), printer.name(fixup.address.anchor));
        ours[line_at(offset)] = Some((offset, fixup.kind, name, fixup.address.offset));
    }
    for found in &section.relocations {
        theirs[line_at(found.offset)] =
            Some((found.offset, found.kind, object.symbol(found.symbol).name.clone(), found.addend));
    }
    let differences = lines.iter().enumerate().filter_map(|(index, (range, line))| {
        let ours = (encoder.bytes.get(range.clone()), &ours[index]);
        let theirs = (section.bytes.get(range.clone()), &theirs[index]);
        (ours != theirs).then(|| format!("{line}: we give {ours:02x?}, and the assembler {theirs:02x?}"))
    });
    differences.take(if section.bytes.len().abs_diff(encoder.bytes.len()) < 4 { usize::MAX } else { 1 }).collect()
}
