//! Writes a unit as text for GNU as. Each instruction that is not the program's own says why it is there.

use spillc_link::{Binding, Origin, SymbolKind, Visibility, elf};

use super::Printer;
use super::function::Function;
use super::image::{Definition, Item, Name, Section};
use super::printer::quoted;
use crate::Unit;
use crate::lir::AsmId;
use crate::mir::{ASM, Anchor, Kind};
use crate::target::DataField;

impl Unit<'_> {
    /// Not for a unit that was compiled with [`Config::object_only`](crate::Config::object_only).
    pub fn assembly(&self) -> String {
        let mut out = Printer::new(self.module(0));
        out.text = self.target.preamble();
        self.image.assembly.iter().for_each(|(text, _)| writeln!(out, "\t.text\n{text}"));
        for section in self.image.sections.values() {
            self.section(section, &mut out);
        }
        for (name, data) in self.image.names.iter().filter(|(_, data)| data.definition != Definition::Label) {
            self.declare(name, &mut out);
            let text = quoted(&data.text);
            match data.definition {
                Definition::Common { align } => writeln!(out, "\t.comm\t{text},{},{align}", data.size.max(1)),
                Definition::Alias(target, offset) => {
                    writeln!(out, "\t.set\t{text}, {}{offset:+}", quoted(&self.image.names[target].text))
                }
                Definition::Absolute(value) => writeln!(out, "\t.set\t{text}, {value}"),
                _ => {}
            }
        }
        out.text
    }

    fn declare(&self, name: Name, out: &mut Printer) {
        let data = &self.image.names[name];
        let text = quoted(&data.text);
        // What module assembly defines keeps the binding that it gave it.
        let is_assembled = || {
            self.image
                .assembly
                .iter()
                .flat_map(|(_, object)| &object.symbols)
                .any(|symbol| symbol.name == data.text && symbol.place != spillc_link::Place::Undefined)
        };
        match data.binding {
            _ if data.temporary || data.definition == Definition::None && is_assembled() => return,
            Binding::Global => writeln!(out, "\t.globl\t{text}"),
            Binding::Weak => writeln!(out, "\t.weak\t{text}"),
            Binding::Local => {}
        }
        match data.visibility {
            Visibility::Hidden => writeln!(out, "\t.hidden\t{text}"),
            Visibility::Protected => writeln!(out, "\t.protected\t{text}"),
            Visibility::Default => {}
        }
        if data.definition != Definition::None && data.kind != SymbolKind::Unknown {
            writeln!(
                out,
                "\t.type\t{text},@{}\n\t.size\t{text}, {}",
                if data.kind == SymbolKind::Function { "function" } else { "object" },
                data.size
            );
        }
    }

    fn section(&self, section: &Section, out: &mut Printer) {
        let letters = [(elf::SHF_ALLOC, 'a'), (elf::SHF_WRITE, 'w'), (elf::SHF_EXECINSTR, 'x'), (elf::SHF_TLS, 'T')];
        let flags: String =
            letters.into_iter().filter_map(|(flag, letter)| (section.flags & flag != 0).then_some(letter)).collect();
        let kind = match section.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            _ => "progbits",
        };
        match &section.comdat {
            Some(group) => {
                writeln!(out, "\t.section\t{},\"{flags}G\",@{kind},{},comdat", quoted(&section.name), quoted(group))
            }
            None => writeln!(out, "\t.section\t{},\"{flags}\",@{kind}", quoted(&section.name)),
        }
        for item in &section.items {
            match *item {
                Item::Align(align) => writeln!(out, "\t.p2align\t{}", align.ilog2()),
                Item::Label(name) => {
                    self.declare(name, out);
                    writeln!(out, "{}:", quoted(&self.image.names[name].text));
                }
                Item::Bytes(ref bytes) => bytes.chunks(64).for_each(|line| ascii(line, out)),
                Item::Zeros(count) => writeln!(out, "\t.zero\t{count}"),
                Item::Field { bytes, field, name, addend } => {
                    let (_, [before, after]) =
                        self.target.data_relocation(field, bytes).expect("the field was checked");
                    let directive = [".byte", ".short", ".long", ".quad"][bytes.ilog2() as usize];
                    let here = if field == DataField::Relative && !after.contains('.') { "-." } else { "" };
                    let addend = if addend == 0 { String::new() } else { format!("{addend:+}") };
                    writeln!(
                        out,
                        "\t{directive}\t{before}{}{addend}{after}{here}",
                        quoted(&self.image.names[name].text)
                    );
                }
                Item::Function { part, index, .. } => {
                    let mut printer =
                        Printer { text: std::mem::take(&mut out.text), ..Printer::new(self.module(part)) };
                    printer.function = self.parts[part].first_number + index;
                    self.function(&self.parts[part].functions[index], &mut printer);
                    out.text = printer.text;
                }
            }
        }
    }

    fn function(&self, function: &Function, out: &mut Printer) {
        let comment = self.target.desc().comment;
        for &block in &function.code.order {
            writeln!(out, "{}:", out.name(Anchor::Block(block)));
            for inst in &function.code.blocks[block].insts {
                if let Some(fragment) =
                    function.fragments[AsmId::from_u32(inst.aux)].as_ref().filter(|_| inst.form.is(&ASM))
                {
                    writeln!(out, "\t{}", fragment.text);
                } else if inst.form.kind != Kind::Shared {
                    out.literal = inst.imm;
                    out.text.push('\t');
                    self.target.print(inst, out);
                    if inst.origin == Origin::Program {
                        writeln!(out)
                    } else {
                        writeln!(out, "\t{comment} {}", inst.origin)
                    }
                }
            }
        }
    }
}

fn ascii(bytes: &[u8], out: &mut Printer) {
    out.text += "\t.ascii\t\"";
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.text.push(byte.into()),
            _ => {
                out.text.extend(['\\'].into_iter().chain([6, 3, 0].map(|shift| char::from(b'0' + (byte >> shift & 7)))))
            }
        }
    }
    out.text += "\"\n";
}
