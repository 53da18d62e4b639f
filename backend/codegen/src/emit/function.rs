//! One function's bytes: branches grow until they reach, and then everything is encoded.

use cranelift_entity::SecondaryMap;
use spillc_ir::{self as ir, Body, Error, Module};
use spillc_link::origins::{Encoded, Label};
use spillc_link::{Object, Origin};

use super::{Encoder, Fixup, Printer};
use crate::lir::{Asm, AsmId, Block, CallId, Site, Symbol};
use crate::mir::{ASM, Anchor, Code, Inst, Kind};
use crate::target::Target;

/// A statement of inline assembly with its operands filled in.
pub(crate) struct Fragment {
    pub text: String,
    pub object: Object,
    /// Where its code is in the function.
    pub offset: u32,
}

pub(crate) struct CallSite {
    pub call: CallId,
    pub block: Block,
    pub start: u32,
    pub end: u32,
}

pub(crate) struct Function {
    pub global: ir::Global,
    pub code: Code,
    pub bytes: Vec<u8>,
    pub fixups: Vec<Fixup>,
    pub block_offsets: SecondaryMap<Block, u32>,
    pub calls: Vec<CallSite>,
    /// Where each note on unwinding stands, in order.
    pub unwind_offsets: Vec<u32>,
    /// The instructions of its FDE.
    pub frame_program: Vec<u8>,
    pub fragments: SecondaryMap<AsmId, Option<std::sync::Arc<Fragment>>>,
    pub origins: Encoded,
}

/// The instructions other than branches, encoded back to back, and where each ends. Only branches depend on distances.
struct Draft {
    out: Encoder,
    ends: Vec<u32>,
}

fn is_branch(inst: &Inst) -> bool {
    matches!(inst.form.kind, Kind::Jump | Kind::Branch) && matches!(inst.address.anchor, Anchor::Block(_))
}

/// Fills in the operands of a template: `$0`, `${0:modifier}`, `${:uid}` and `$$`.
fn expand(asm: &Asm, unique: String, target: &dyn Target, module: &Module) -> Result<String, String> {
    let (mut out, mut rest) = (Printer::new(module), &asm.template[..]);
    while let Some((before, after)) = rest.split_once('$') {
        out.text += before;
        let reference;
        (reference, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("an operand's `${` is not closed")?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())),
        };
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("$", _) => out.text.push('$'),
            ("", "uid") => out.text += &unique,
            ("", "comment") => out.text += target.desc().comment,
            ("", "private") => out.text += ".L",
            (number, modifier) => {
                let operand = number.parse().ok().and_then(|number: usize| asm.operands.get(number));
                target.print_asm_operand(
                    operand.ok_or_else(|| format!("`${reference}` names no operand"))?,
                    modifier,
                    &mut out,
                )?;
            }
        }
    }
    Ok(out.text + rest)
}

impl Function {
    pub fn new(
        global: ir::Global,
        code: Code,
        body: &Body,
        module: &Module,
        target: &dyn Target,
    ) -> Result<Self, Error> {
        let mut fragments = SecondaryMap::new();
        let insts =
            code.order.iter().filter(|_| !code.tables.asms.is_empty()).flat_map(|&block| &code.blocks[block].insts);
        for inst in insts.filter(|inst| inst.form.is(&ASM)) {
            let id = AsmId::from_u32(inst.aux);
            if !code.tables.asms[id].template.is_empty() {
                let at = |message: String| {
                    Error::new(
                        body.positions[ir::Inst::from_u32(inst.site.0)],
                        format!("in inline assembly: {message}"),
                    )
                };
                let text =
                    expand(&code.tables.asms[id], format!("{}{:04}", global.as_u32() + 1, inst.aux), target, module)
                        .map_err(at)?;
                let shared: Vec<&str> = module.asm.iter().map(|(line, _)| &line[..]).collect();
                let object = target.assemble_inline(&text, &shared).map_err(at)?;
                fragments[id] = Some(std::sync::Arc::new(Fragment { text, object, offset: 0 }));
            }
        }
        let (bytes, fixups, block_offsets, calls, unwind_offsets, frame_program, origins) = Default::default();
        let mut function = Self {
            global,
            code,
            bytes,
            fixups,
            block_offsets,
            calls,
            unwind_offsets,
            frame_program,
            fragments,
            origins,
        };
        function.encode(body, module, target);
        Ok(function)
    }

    /// Marks the direct calls for which `is_near` holds, given the callee and the call's offset. Says whether there were any.
    pub fn shorten_calls(&mut self, is_near: impl Fn(Symbol, u32) -> bool) -> bool {
        let (mut sites, mut any) = (self.calls.iter(), false);
        for &block in &self.code.order {
            for inst in self.code.blocks[block].insts.iter_mut().filter(|inst| inst.call.is_some()) {
                if let (Some(site), Anchor::Symbol(callee)) = (sites.next(), inst.address.anchor) {
                    inst.near = is_near(callee, site.start);
                    any |= inst.near;
                }
            }
        }
        any
    }

    fn put(&self, inst: &Inst, target: &dyn Target, out: &mut Encoder) {
        (out.start, out.literal) = (out.bytes.len(), inst.imm);
        if inst.form.kind != Kind::Shared {
            target.encode(inst, out);
        } else if let Some(fragment) = self.fragments[AsmId::from_u32(inst.aux)].as_ref().filter(|_| inst.form.is(&ASM))
        {
            out.put(fragment.object.sections.first().map_or(&[], |section| &section.bytes));
        }
    }

    /// Gives each branch the lowest level that reaches, and returns where each block starts. Levels only rise, so this ends.
    fn relax(&mut self, target: &dyn Target, draft: &mut Draft) -> SecondaryMap<Block, u32> {
        let mut offsets = SecondaryMap::<Block, u32>::with_capacity(self.code.blocks.len());
        let mut branches = Vec::new();
        // For each block in order: the bytes before it that are not branches, and the branches before it.
        let mut starts = Vec::with_capacity(self.code.order.len());
        for &block in &self.code.order {
            starts.push((draft.out.bytes.len() as u32, branches.len()));
            for (index, inst) in self.code.blocks[block].insts.iter().enumerate() {
                if is_branch(inst) {
                    branches.push((block, index, draft.out.bytes.len() as u32, target.reach(inst)));
                } else {
                    self.put(inst, target, &mut draft.out);
                    draft.ends.push(draft.out.bytes.len() as u32);
                }
            }
        }
        let mut before = vec![0; branches.len() + 1];
        loop {
            (0..branches.len()).for_each(|index| before[index + 1] = before[index] + branches[index].3.0);
            self.code
                .order
                .iter()
                .zip(&starts)
                .for_each(|(&block, &(fixed, branches))| offsets[block] = fixed + before[branches]);
            let mut grown = false;
            for ((block, index, fixed, reach), before) in branches.iter_mut().zip(&before) {
                let inst = &mut self.code.blocks[*block].insts[*index];
                let Anchor::Block(to) = inst.address.anchor else { continue };
                while !reach.1.contains(&(i64::from(offsets[to]) - i64::from(*fixed + before))) && inst.level < 8 {
                    inst.level += 1;
                    (*reach, grown) = (target.reach(inst), true);
                }
            }
            if !grown {
                return offsets;
            }
        }
    }

    pub fn encode(&mut self, body: &Body, module: &Module, target: &dyn Target) {
        let count: usize = self.code.order.iter().map(|&block| self.code.blocks[block].insts.len()).sum();
        let mut draft = Draft { out: Encoder::default(), ends: Vec::with_capacity(count) };
        draft.out.bytes.reserve(4 * count);
        let mut out = Encoder { blocks: self.relax(target, &mut draft), ..Encoder::default() };
        out.bytes.reserve(draft.out.bytes.len() + 4 * (count - draft.ends.len()));
        out.fixups.reserve_exact(draft.out.fixups.len());
        let (mut ends, mut drafted, mut next) = (draft.ends.iter(), 0, [0; 2]);
        let mut labels = Vec::with_capacity(count + count / 4);
        let (mut files, mut placed) = (Vec::<ir::Name>::new(), Vec::new());
        (self.calls, self.unwind_offsets) = Default::default();
        for &block in &self.code.order {
            debug_assert_eq!(out.blocks[block], out.bytes.len() as u32, "{block} starts where relaxation put it");
            for inst in &self.code.blocks[block].insts {
                if is_branch(inst) {
                    self.put(inst, target, &mut out);
                } else {
                    let end = *ends.next().expect("it was drafted") as usize;
                    out.replay(&draft.out, std::mem::replace(&mut drafted, end)..end, &mut next);
                }
                let (start, end) = (out.start as u32, out.bytes.len() as u32);
                self.calls.extend(inst.call.map(|call| CallSite { call, block, start, end }));
                self.unwind_offsets.extend(inst.as_unwind().map(|_| start));
                placed.extend(inst.form.is(&ASM).then_some((AsmId::from_u32(inst.aux), start)));

                let site = Some(inst.site).filter(|&site| site != Site::NONE).map(|site| ir::Inst::from_u32(site.0));
                let mut label = Label { origin: inst.origin, value: inst.spilled, ..Label::default() };
                label.ir_line = site.map_or(module[self.global].position, |site| body.positions[site]).line;
                if let Some(source) = site.and_then(|site| body.source_line(site)) {
                    let known = files.iter().rposition(|&file| file == source.file);
                    files.extend(known.is_none().then_some(source.file));
                    (label.source_line, label.source_file) = (source.line, known.unwrap_or(files.len() - 1) as u32);
                }
                let mut from = out.start;
                for (to, next) in out.splits.drain(..).chain([(out.bytes.len(), inst.origin)]) {
                    let value = label.value.filter(|_| matches!(label.origin, Origin::Spill | Origin::Reload));
                    labels.push(Label { size: (to - from) as u32, value, ..label });
                    (from, label.origin) = (to, next);
                }
            }
        }
        for (id, offset) in placed {
            if let Some(fragment) = self.fragments[id].as_mut().and_then(std::sync::Arc::get_mut) {
                fragment.offset = offset;
            }
        }
        let files: Vec<&str> = files.into_iter().map(|file| &module[file]).collect();
        (self.bytes, self.fixups, self.block_offsets, self.origins) =
            (out.bytes, out.fixups, out.blocks, Encoded::new(&files, labels));
        self.frame_program = super::unwind::frame_program(self, target);
    }

    /// Frees the instructions, which only assembly is printed from.
    pub fn forget_instructions(&mut self) {
        self.code.blocks.values_mut().for_each(|block| block.insts = Vec::new());
    }
}
