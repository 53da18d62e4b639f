//! From text to statements, and from statements to their words.

use std::rc::Rc;

/// A label, a directive or an instruction, or several labels and one of the others; without comments.
#[derive(Clone)]
pub struct Statement {
    pub text: Rc<str>,
    pub line: u32,
}

impl Statement {
    /// A message that says where `problem` is.
    pub fn blame(&self, problem: &str) -> String {
        let shown: String = self.text.chars().take(80).map(|c| if c == '\t' { ' ' } else { c }).collect();
        format!("line {} of the assembly, `{shown}`: {problem}", self.line)
    }

    /// Its labels, its first word, and the rest.
    pub fn parts(&self) -> (Vec<&str>, &str, &str) {
        let (mut labels, mut rest) = (Vec::new(), &*self.text);
        loop {
            let (word, after) = rest.split_at(name_length(rest));
            match after.trim_start().strip_prefix(':').filter(|_| !word.is_empty()) {
                Some(after) => rest = after.trim_start(),
                None => return (labels, word, after.trim_start()),
            }
            labels.push(word);
        }
    }
}

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.')
}

/// The length of the name that `text` starts with, which may be in quotes.
pub fn name_length(text: &str) -> usize {
    if text.starts_with('"') { literal_length(text) } else { text.find(|c| !is_name_char(c)).unwrap_or(text.len()) }
}

/// The length of the string or character constant that `text` starts with.
pub fn literal_length(text: &str) -> usize {
    let mut chars = text.char_indices();
    let is_string = chars.next().is_some_and(|(_, quote)| quote == '"');
    while let Some((index, c)) = chars.next() {
        match c {
            '\n' => return index,
            '"' if is_string => return index + 1,
            '\\' => _ = chars.next(),
            _ => {}
        }
        if !is_string {
            // The closing quote of a character is optional.
            return chars.offset() + usize::from(chars.as_str().starts_with('\''));
        }
    }
    text.len()
}

/// Splits `text` at newlines and `$`. Text that a macro produced is all blamed on the `line` of its use.
pub fn statements(text: &str, line: Option<u32>) -> Vec<Statement> {
    let (mut all, mut current, mut number, mut rest) = (Vec::new(), String::new(), 1, text);
    loop {
        let first = rest.chars().next();
        let to_line_end = || rest.find('\n').unwrap_or(rest.len());
        let length = match first {
            None | Some('\n' | '$') => {
                if !current.trim().is_empty() {
                    all.push(Statement { text: current.trim().into(), line: line.unwrap_or(number) });
                }
                current.clear();
                number += u32::from(first == Some('\n'));
                1
            }
            Some(';') => to_line_end(),
            Some('#') if current.trim().is_empty() => to_line_end(),
            Some('/') if rest.starts_with("//") => to_line_end(),
            Some('/') if rest.starts_with("/*") => {
                let length = rest[2..].find("*/").map_or(rest.len(), |end| end + 4);
                number += rest[..length].matches('\n').count() as u32;
                current.push(' ');
                length
            }
            Some(c) => {
                let length = if matches!(c, '"' | '\'') { literal_length(rest) } else { c.len_utf8() };
                current.push_str(&rest[..length]);
                length
            }
        };
        let Some(after) = rest.get(length..) else { return all };
        rest = after;
    }
}

/// Splits `text` at the commas that are outside quotes and brackets, and with `at_spaces` also between two words.
pub fn operands(text: &str, at_spaces: bool) -> Vec<&str> {
    let (mut all, mut start, mut index, mut depth) = (Vec::new(), 0, 0, 0);
    while let Some(c) = text[index..].chars().next() {
        let rest = &text[index..];
        let mut length = c.len_utf8();
        let mut ends = false;
        match c {
            '"' | '\'' => length = literal_length(rest),
            '(' => depth += 1,
            ')' => depth -= 1,
            ',' => ends = depth == 0,
            ' ' | '\t' if at_spaces && depth == 0 => {
                let is_word = |c| is_name_char(c) || c == '"';
                length = rest.len() - rest.trim_start().len();
                ends = text[start..index].ends_with(|c| is_word(c) || c == ')') && rest[length..].starts_with(is_word);
            }
            _ => {}
        }
        if ends {
            all.push(text[start..index].trim());
            start = index + length;
        }
        index += length;
    }
    all.extend((!text.is_empty()).then(|| text[start..].trim()));
    all
}

/// The bytes that the inside of a string or character constant stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        let Some(&code) = rest.first().filter(|_| byte == b'\\') else {
            bytes.push(byte);
            continue;
        };
        let (radix, most) = if code == b'x' { (16, usize::MAX) } else { (8, 3) };
        rest = &rest[usize::from(!matches!(code, b'0'..=b'7'))..];
        bytes.push(match code {
            b'x' | b'0'..=b'7' => {
                let digits = rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
                let (count, number) =
                    digits.fold((0, 0), |(count, number), digit| (count + 1, (number * radix + digit) & 0xff));
                rest = &rest[count..];
                number as u8
            }
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            other => other,
        });
    }
    bytes
}

/// The contents of a string in double quotes.
pub fn string(text: &str) -> Result<Vec<u8>, String> {
    let inside = text.strip_prefix('"').and_then(|inside| inside.strip_suffix('"'));
    inside
        .filter(|_| literal_length(text) == text.len())
        .map(unescape)
        .ok_or_else(|| "expected a string in double quotes".into())
}

/// A name, without any quotes.
pub fn name(text: &str) -> Result<String, String> {
    match string(text) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into()),
        Err(_) if !text.is_empty() && text.chars().all(is_name_char) => Ok(text.into()),
        Err(_) => Err(format!("expected a name, not `{text}`")),
    }
}
