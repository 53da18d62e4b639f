//! The directives for sections, symbols and data.

use spillc_link::elf::*;
use spillc_link::{Binding, Section, SymbolKind, Visibility};

use super::expression::{Expr, Value};
use super::source::{self, Statement};
use super::symbols::{Definition, Symbol};
use super::{Assembler, Fallible, HoleKind};

const MAX_SECTIONS: usize = 10_000;

/// What only matters to listings and debuggers.
const IGNORED: &[&str] = &[
    ".arch", ".endfunc", ".extern", ".file", ".func", ".ident", ".list", ".loc", ".nolist", ".print", ".stabd",
    ".stabn", ".stabs", ".title", ".warning",
];

impl Assembler<'_> {
    pub(super) fn label(&mut self, name: &str) -> Fallible {
        let here = self.here(0);
        self.symbols.define(&source::name(name)?, here).map(drop)
    }

    pub(super) fn assign(&mut self, name: &str, value: &str) -> Fallible {
        let expr = self.parse(value.trim_start_matches('='))?;
        // Working it out now keeps a counter from growing into a chain of all its values.
        let known = expr.evaluate(&self.symbols).ok().and_then(Value::known);
        self.symbols.define(&source::name(name)?, Definition::Equal(known.map_or(expr, Expr::Number))).map(drop)
    }

    pub(super) fn directive(&mut self, word: &str, text: &str, statement: &Statement) -> Fallible {
        let operands = source::operands(text, false);
        match (word, &operands[..]) {
            (".text" | ".data" | ".bss", []) => self.switch_section(word, &[]),
            (".section", [name, rest @ ..]) => self.switch_section(name, rest),
            (".pushsection", [name, rest @ ..]) => {
                self.pushed.push((self.section, self.previous));
                self.switch_section(name, rest)
            }
            (".popsection", []) => {
                (self.section, self.previous) = self.pushed.pop().ok_or("no section was pushed")?;
                Ok(())
            }
            (".previous", []) => {
                std::mem::swap(&mut self.section, &mut self.previous);
                Ok(())
            }

            (".global" | ".globl", names) => self.mark(names, |symbol| symbol.binding = Some(Binding::Global)),
            (".weak", names) => self.mark(names, |symbol| symbol.binding = Some(Binding::Weak)),
            (".local", names) => self.mark(names, |symbol| symbol.binding = Some(Binding::Local)),
            (".hidden" | ".internal", names) => self.mark(names, |symbol| symbol.visibility = Visibility::Hidden),
            (".protected", names) => self.mark(names, |symbol| symbol.visibility = Visibility::Protected),
            (".type", [name, kind]) => {
                let kind = match kind.trim_matches(['@', '%', '"']) {
                    "function" | "STT_FUNC" => SymbolKind::Function,
                    "object" | "STT_OBJECT" => SymbolKind::Data,
                    _ => SymbolKind::Unknown,
                };
                self.mark(&[name], |symbol| symbol.kind = kind)
            }
            (".size", [name, size]) => {
                let size = self.parse(size)?;
                self.mark(&[name], |symbol| symbol.size = size.clone())
            }
            (".equiv", [name, _]) if self.symbols.is_defined(name) => Err(format!("`{name}` is already defined")),
            (".set" | ".equ" | ".equiv" | ".eqv", [name, value]) => self.assign(name, value),
            (".comm" | ".lcomm", [name, size, align @ ..]) => self.common(word == ".lcomm", name, size, align.first()),

            (".byte", values) => self.data(1, values, statement),
            (".word" | ".short" | ".hword" | ".2byte", values) => self.data(2, values, statement),
            (".long" | ".int" | ".4byte", values) => self.data(4, values, statement),
            (".quad" | ".8byte", values) => self.data(8, values, statement),
            (".float" | ".single", values) => values.iter().try_for_each(|value| {
                let number: f32 = value.parse().map_err(|_| format!("`{value}` is not a number"))?;
                self.repeat(&number.to_le_bytes(), 1)
            }),
            (".ascii" | ".asciz" | ".string", strings) => strings.iter().try_for_each(|text| {
                let mut bytes = source::string(text)?;
                bytes.extend((word != ".ascii").then_some(0));
                self.repeat(&bytes, 1)
            }),
            (".zero" | ".skip" | ".space", [size, fill @ ..]) => {
                let size = self.count(size)?;
                self.pad(size, fill.first())
            }
            (".fill", [count, rest @ ..]) => {
                let (count, size) = (self.count(count)?, rest.first().map_or(Ok(1), |size| self.count(size))?);
                let value = rest.get(1).map_or(Ok(0), |value| self.constant(value))?;
                self.repeat(&u64::from(value as u32).to_le_bytes()[..size.min(8) as usize], count)
            }
            (".align" | ".p2align" | ".balign", [amount, rest @ ..]) => self.align(word != ".balign", amount, rest),
            (".org", [place, fill @ ..]) => {
                let size = self.count(place)?.checked_sub(self.offset()).ok_or("this would move backwards")?;
                self.pad(size, fill.first())
            }

            (".err" | ".error", _) => Err("the assembly stops here by its own request".into()),
            _ if IGNORED.contains(&word) || word.starts_with(".cfi_") => Ok(()),
            _ => Err("this directive is not supported, or not with these operands".into()),
        }
    }

    fn count(&mut self, text: &str) -> Fallible<u64> {
        self.constant(text)?.try_into().map_err(|_| format!("`{text}` is negative"))
    }

    fn mark(&mut self, names: &[&str], change: impl Fn(&mut Symbol)) -> Fallible {
        for name in names {
            let id = self.symbols.named(&source::name(name)?);
            change(&mut self.symbols[id]);
        }
        Ok(())
    }

    fn data(&mut self, bytes: u32, values: &[&str], statement: &Statement) -> Fallible {
        values.iter().try_for_each(|value| {
            let value = self.parse(value)?;
            self.defer(HoleKind::Data(bytes), value, statement);
            self.repeat(&[0], bytes.into())
        })
    }

    fn pad(&mut self, size: u64, fill: Option<&&str>) -> Fallible {
        let fill = fill.filter(|fill| !fill.is_empty()).map_or(Ok(0), |fill| self.constant(fill))?;
        self.repeat(&[fill as u8], size)
    }

    fn align(&mut self, is_power: bool, amount: &str, rest: &[&str]) -> Fallible {
        let amount = self.count(amount)?;
        let align = if is_power { 1 << amount.min(63) } else { amount.max(1) };
        if !align.is_power_of_two() || align > super::MAX_BYTES {
            return Err("the alignment is no power of two, or is too large".into());
        }
        let section = self.object.section_mut(self.section);
        section.align = section.align.max(align);
        let gap = self.offset().next_multiple_of(align) - self.offset();
        let most = rest.get(1).map_or(Ok(gap), |most| self.count(most))?;
        self.pad(if gap <= most { gap } else { 0 }, rest.first())
    }

    fn common(&mut self, is_local: bool, name: &str, size: &str, align: Option<&&str>) -> Fallible {
        let (name, size) = (source::name(name)?, self.count(size)?);
        let id = self.symbols.named(&name);
        let id = if is_local || self.symbols[id].binding == Some(Binding::Local) {
            let outer = (self.section, self.previous);
            self.switch_section(".bss", &[])?;
            self.align(false, align.unwrap_or(&"1"), &[])?;
            let here = self.here(0);
            self.pad(size, None)?;
            (self.section, self.previous) = outer;
            self.symbols.define(&name, here)?
        } else {
            let align = align.map_or(Ok(1), |align| self.count(align))?.clamp(1, super::MAX_BYTES).next_power_of_two();
            self.symbols.define(&name, Definition::Common { align })?
        };
        (self.symbols[id].size, self.symbols[id].kind) = (Expr::Number(size as i64), SymbolKind::Data);
        Ok(())
    }

    /// `attributes` are the flags, the type, and what the flags ask for: an entry size, then a group.
    fn switch_section(&mut self, name: &str, attributes: &[&str]) -> Fallible {
        let name = name.trim_matches('"');
        let is = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let is_zeros = is(".bss") || is(".noinit") || attributes.get(1).is_some_and(|kind| kind.ends_with("nobits"));
        let mut section = Section::new(name, if is_zeros { SHT_NOBITS } else { SHT_PROGBITS }, 0, 1);
        section.flags = match () {
            _ if is(".text") => SHF_ALLOC | SHF_EXECINSTR,
            _ if is(".data") || is(".bss") || is(".noinit") => SHF_ALLOC | SHF_WRITE,
            _ if is(".rodata") => SHF_ALLOC,
            _ => 0,
        };
        let mut rest = attributes.iter().skip(2);
        for letter in attributes.first().map_or(Ok(Vec::new()), |flags| source::string(flags))? {
            match letter {
                b'a' => section.flags |= SHF_ALLOC,
                b'w' => section.flags |= SHF_WRITE,
                b'x' => section.flags |= SHF_EXECINSTR,
                b'S' => section.flags |= SHF_STRINGS,
                b'R' => section.flags |= SHF_GNU_RETAIN,
                b'M' => {
                    section.flags |= SHF_MERGE;
                    section.entry_size = self.count(rest.next().ok_or("expected the size of an entry")?)?;
                }
                b'G' => section.comdat = Some(String::new()),
                _ => return Err(format!("the section flag `{}` is not supported", char::from(letter))),
            }
        }
        if let Some(group) = &mut section.comdat {
            *group = source::name(rest.next().ok_or("expected the name of a group")?)?;
        }
        section.align = if section.flags & SHF_EXECINSTR == 0 { 1 } else { 2 };
        if self.sections.len() > MAX_SECTIONS {
            return Err(format!("there may be at most {MAX_SECTIONS} sections"));
        }
        let key = (name.to_owned(), section.comdat.clone());
        let id = *self.sections.entry(key).or_insert_with(|| self.object.add_section(section));
        self.previous = std::mem::replace(&mut self.section, id);
        Ok(())
    }
}
