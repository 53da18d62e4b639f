//! Runs statements: conditionals, repetitions and macros here, and the rest elsewhere.

use std::rc::Rc;

use super::source::{self, Statement, is_name_char};
use super::{Assembler, Fallible};

/// The most text that macros and repetitions may produce, and how deep they may nest.
pub const MAX_TEXT: usize = 1 << 25;
const MAX_DEPTH: u32 = 100;

#[derive(Clone)]
pub struct Macro {
    params: Rc<[Param]>,
    body: Rc<str>,
}

struct Param {
    name: String,
    /// `None` if it is required.
    default: Option<String>,
    takes_rest: bool,
}

/// What an open `.if` does with the statements that follow.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taking,
    Seeking,
    Done,
}

/// Why a run of statements ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Last,
    /// `.exitm`
    Exit,
}

fn is_repetition(word: &str) -> bool {
    matches!(word, ".rept" | ".irp" | ".irpc")
}

impl Assembler<'_> {
    pub(super) fn run(&mut self, statements: &[Statement], depth: u32) -> Fallible<Ending> {
        let (mut open, mut rest) = (Vec::new(), statements);
        while let Some((statement, after)) = rest.split_first() {
            rest = after;
            let blame = |problem: String| statement.blame(&problem);
            let (labels, word, operands) = statement.parts();
            if open.last().is_none_or(|&branch| branch == Branch::Taking) {
                labels.into_iter().try_for_each(|label| self.label(label)).map_err(blame)?;
            }
            let lower = word.to_ascii_lowercase();
            if self.conditional(&lower, operands, &mut open).map_err(blame)? {
                continue;
            }
            let text = match &*lower {
                ".exitm" | ".end" => return Ok(Ending::Exit),
                ".macro" => self.define_macro(operands, &mut rest).map(|()| None),
                ".purgem" => Ok(self.macros.remove(&operands.to_ascii_lowercase()).and(None)),
                _ if is_repetition(&lower) => self.repetition(&lower, operands, &mut rest).map(Some),
                _ if let Some(value) = operands.strip_prefix('=') => self.assign(word, value).map(|()| None),
                _ if let Some(found) = self.macros.get(&lower).cloned() => self.invoke(&found, operands).map(Some),
                "" if operands.is_empty() => Ok(None),
                _ if lower.starts_with('.') => self.directive(&lower, operands, statement).map(|()| None),
                _ => self.instruction(word, operands, statement).map(|()| None),
            };
            if let Some(text) = text.map_err(blame)? {
                if depth == MAX_DEPTH {
                    return Err(blame(format!("macros may nest at most {MAX_DEPTH} deep")));
                }
                let ending = self.run(&source::statements(&text, Some(statement.line)), depth + 1)?;
                if ending == Ending::Exit && is_repetition(&lower) {
                    return Ok(ending);
                }
            }
        }
        match statements.last().filter(|_| !open.is_empty()) {
            Some(last) => Err(last.blame("an `.if` has no `.endif`")),
            None => Ok(Ending::Last),
        }
    }

    /// Returns whether the statement is dealt with: it is a conditional directive, or one has ruled it out.
    fn conditional(&mut self, word: &str, operands: &str, open: &mut Vec<Branch>) -> Fallible<bool> {
        let is_taking = open.last().is_none_or(|&branch| branch == Branch::Taking);
        let branch = |holds| if holds { Branch::Taking } else { Branch::Seeking };
        match word {
            ".else" | ".elseif" | ".endif" => {
                let next = match open.pop().ok_or("no `.if` is open")? {
                    _ if word == ".endif" => None,
                    Branch::Seeking => Some(branch(word == ".else" || self.constant(operands)? != 0)),
                    _ => Some(Branch::Done),
                };
                open.extend(next);
            }
            _ if let Some(test) = word.strip_prefix(".if") => {
                open.push(if is_taking { branch(self.holds(test, operands)?) } else { Branch::Done });
            }
            _ => return Ok(!is_taking),
        }
        Ok(true)
    }

    fn holds(&mut self, test: &str, operands: &str) -> Fallible<bool> {
        let are_same = || match source::operands(operands, false)[..] {
            [a, b] => Ok(a.trim_matches('\'') == b.trim_matches('\'')),
            _ => Err("expected two strings".to_owned()),
        };
        Ok(match test {
            "" | "ne" => self.constant(operands)? != 0,
            "eq" => self.constant(operands)? == 0,
            "gt" => self.constant(operands)? > 0,
            "ge" => self.constant(operands)? >= 0,
            "lt" => self.constant(operands)? < 0,
            "le" => self.constant(operands)? <= 0,
            "def" => self.symbols.is_defined(operands),
            "ndef" | "notdef" => !self.symbols.is_defined(operands),
            "b" => operands.is_empty(),
            "nb" => !operands.is_empty(),
            "c" | "eqs" => are_same()?,
            "nc" | "nes" => !are_same()?,
            _ => return Err("this directive is not supported".into()),
        })
    }

    fn define_macro(&mut self, operands: &str, rest: &mut &[Statement]) -> Fallible {
        let words = source::operands(operands, true);
        let (name, params) = words.split_first().ok_or("a macro needs a name")?;
        let param = |text: &&str| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, mark) = head.split_once(':').map_or((head, ""), |(name, mark)| (name, mark.trim()));
            Param {
                name: name.trim().into(),
                default: (mark != "req").then(|| unquoted(default.trim()).into()),
                takes_rest: mark == "vararg",
            }
        };
        let body = block(rest, |word| word == ".macro", ".endm")?.into();
        self.macros.insert(name.to_ascii_lowercase(), Macro { params: params.iter().map(param).collect(), body });
        Ok(())
    }

    fn invoke(&mut self, found: &Macro, operands: &str) -> Fallible<String> {
        let mut values: Vec<Option<String>> = vec![None; found.params.len()];
        let (args, mut next) = (source::operands(operands, true), 0);
        for arg in &args {
            let keyword = arg.split_once('=').and_then(|(name, value)| {
                found.params.iter().position(|param| param.name == name.trim()).map(|index| (index, value.trim()))
            });
            let (place, value) = keyword.unwrap_or((next, arg));
            next += usize::from(keyword.is_none());
            if found.params.get(place).ok_or("the macro takes fewer arguments")?.takes_rest {
                // Each argument is a part of the text, so this is the text from it on.
                values[place] = Some(operands[value.as_ptr().addr() - operands.as_ptr().addr()..].into());
                break;
            }
            values[place] = Some(unquoted(value).to_owned()).filter(|value| !value.is_empty());
        }
        let mut bindings = Vec::new();
        for (param, value) in found.params.iter().zip(&values) {
            let value =
                value.as_ref().or(param.default.as_ref()).ok_or_else(|| format!("the macro needs `{}`", param.name))?;
            bindings.push((&*param.name, &**value));
        }
        let mut text = String::new();
        self.substitute(&found.body, &bindings, &mut text)?;
        self.expansions += 1;
        Ok(text)
    }

    fn repetition(&mut self, word: &str, operands: &str, rest: &mut &[Statement]) -> Fallible<String> {
        let body = block(rest, is_repetition, ".endr")?;
        if word == ".rept" {
            let count = usize::try_from(self.constant(operands)?).map_err(|_| "the count is negative")?;
            self.spend(count.saturating_mul(body.len()))?;
            return Ok(body.repeat(count));
        }
        let words = source::operands(operands, true);
        let (name, mut values) =
            words.split_first().map(|(name, values)| (name, values.to_vec())).ok_or("expected a name")?;
        if word == ".irpc" {
            values = values.iter().flat_map(|value| unquoted(value).matches(|_: char| true)).collect();
        }
        values.resize(values.len().max(1), "");
        let mut text = String::new();
        values.iter().try_for_each(|value| self.substitute(&body, &[(name, unquoted(value))], &mut text))?;
        Ok(text)
    }

    fn spend(&mut self, text: usize) -> Fallible {
        let left = self.text_budget.checked_sub(text);
        self.text_budget =
            left.ok_or_else(|| format!("macros and repetitions may produce at most {} MiB", MAX_TEXT >> 20))?;
        Ok(())
    }

    /// Appends `body` with each `\name` replaced, `\@` by a count of expansions, and `\()` by nothing.
    fn substitute(&mut self, mut body: &str, bindings: &[(&str, &str)], out: &mut String) -> Fallible {
        self.spend(body.len())?;
        let count = self.expansions.to_string();
        while let Some((before, after)) = body.split_once('\\') {
            let name = &after[..after.find(|c| !is_name_char(c)).unwrap_or(after.len())];
            let (length, value) = match bindings.iter().find(|binding| binding.0 == name) {
                Some(binding) => (name.len(), binding.1),
                None if after.starts_with("()") => (2, ""),
                None if after.starts_with('@') => (1, &*count),
                None => (0, "\\"),
            };
            self.spend(value.len())?;
            out.extend([before, value]);
            body = &after[length..];
        }
        out.push_str(body);
        Ok(())
    }
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

/// Takes from `rest` the statements up to the `end` that closes the block, as text.
fn block(rest: &mut &[Statement], opens: impl Fn(&str) -> bool, end: &str) -> Fallible<String> {
    let (mut depth, mut text) = (0, String::new());
    while let Some((statement, after)) = rest.split_first() {
        *rest = after;
        let (labels, word, _) = statement.parts();
        let word = word.to_ascii_lowercase();
        if word == end && depth == 0 {
            text.extend(labels.into_iter().flat_map(|label| [label, ":\n"]));
            return Ok(text);
        }
        depth += i32::from(opens(&word)) - i32::from(word == end);
        text.extend([&*statement.text, "\n"]);
    }
    Err(format!("no `{end}` follows"))
}
