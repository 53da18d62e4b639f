//! Expressions, with GNU as's operators and precedence, and its functions for the bytes of an address.

use std::rc::Rc;

use spillc_link::Binding;

use super::Fallible;
use super::source::{self, literal_length, name_length, unescape};
use super::symbols::{Definition, Id, Symbols};
use crate::isa::{Part, Unit};

/// The most operators in one expression, and the deepest that definitions may refer to one another.
const MAX_DEPTH: u32 = 500;
/// The most steps that working out all of an assembly's expressions may take.
const MAX_STEPS: u64 = 1 << 24;

#[derive(Clone)]
pub enum Expr {
    Number(i64),
    Symbol(Id),
    /// `lo8(x)` and the like.
    Take(Part, Rc<Expr>),
    Binary(&'static str, Rc<[Expr; 2]>),
}

/// `number`, plus the address of `symbol` or, if `part` is negated, minus it. The rest of `part` applies to the sum.
#[derive(Clone, Copy)]
pub struct Value {
    pub number: i64,
    pub symbol: Option<Id>,
    pub part: Part,
}

/// The operators with their precedence, each before any that it starts with.
const OPERATORS: [(&str, u8); 20] = [
    ("<<", 5),
    (">>", 5),
    ("==", 2),
    ("!=", 2),
    ("<>", 2),
    ("<=", 2),
    (">=", 2),
    ("&&", 1),
    ("||", 0),
    ("*", 5),
    ("/", 5),
    ("%", 5),
    ("|", 4),
    ("&", 4),
    ("^", 4),
    ("!", 4),
    ("+", 3),
    ("-", 3),
    ("<", 2),
    (">", 2),
];

fn function(name: &str) -> Option<Part> {
    let name = name.to_ascii_lowercase();
    let (unit, byte) = name.strip_prefix("pm_").map_or((Unit::Bytes, &*name), |byte| (Unit::Words, byte));
    let byte = match byte {
        "pm" => return Some(Part { unit: Unit::Words, ..Part::WHOLE }),
        "gs" => return Some(Part { unit: Unit::Stub, ..Part::WHOLE }),
        "lo8" => 0,
        "hi8" => 1,
        "hh8" | "hlo8" => 2,
        "hhi8" => 3,
        _ => return None,
    };
    Some(Part::new(byte, false, unit))
}

struct Parser<'a> {
    rest: &'a str,
    symbols: &'a mut Symbols,
    here: Definition,
    terms: u32,
}

/// `here` is what `.` stands for.
pub fn parse(text: &str, symbols: &mut Symbols, here: Definition) -> Fallible<Expr> {
    let mut parser = Parser { rest: text, symbols, here, terms: 0 };
    let expr = parser.binary(0)?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(format!("unexpected `{}`", parser.rest)) }
}

fn binary(operator: &'static str, a: Expr, b: Expr) -> Expr {
    Expr::Binary(operator, Rc::new([a, b]))
}

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn binary(&mut self, least: u8) -> Fallible<Expr> {
        let mut left = self.operand()?;
        while let Some(&(operator, rank)) = OPERATORS.iter().find(|entry| self.rest.starts_with(entry.0))
            && rank >= least
        {
            self.take(operator.len());
            left = binary(operator, left, self.binary(rank + 1)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Fallible<Expr> {
        self.take(0);
        self.terms += 1;
        if self.terms > MAX_DEPTH {
            return Err(format!("an expression may have at most {MAX_DEPTH} terms"));
        }
        let first = self.rest.chars().next().ok_or("expected a value")?;
        let length =
            if first == '\'' { literal_length(self.rest) } else { name_length(self.rest).max(first.len_utf8()) };
        let word = self.take(length);
        Ok(match first {
            '(' => {
                let inner = self.binary(0)?;
                if !self.rest.starts_with(')') {
                    return Err("expected `)`".into());
                }
                self.take(1);
                inner
            }
            '+' => self.operand()?,
            '-' => binary("-", Expr::Number(0), self.operand()?),
            '~' => binary("^", Expr::Number(-1), self.operand()?),
            '!' => binary("&", Expr::Number(1), binary("==", Expr::Number(0), self.operand()?)),
            '\'' => Expr::Number(unescape(&word[1..]).first().copied().ok_or("expected a character")?.into()),
            '0'..='9' => self.number(word)?,
            _ if word == "." => Expr::Symbol(self.symbols.anonymous(self.here.clone())),
            _ => match function(word).filter(|_| self.rest.starts_with('(')) {
                Some(part) => Expr::Take(part, Rc::new(self.operand()?)),
                None => {
                    Expr::Symbol(self.symbols.named(&source::name(word).map_err(|_| format!("unexpected `{word}`"))?))
                }
            },
        })
    }

    fn number(&mut self, word: &str) -> Fallible<Expr> {
        if let Some(label) = word.strip_suffix(['b', 'f']).and_then(|digits| digits.parse().ok()) {
            return self.symbols.numbered(label, word.ends_with('f')).map(Expr::Symbol);
        }
        // Constants that come from C headers keep their suffixes.
        let lower = word.to_ascii_lowercase();
        let digits = lower.trim_end_matches(['u', 'l']);
        let (radix, digits) = match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
            (Some(digits), _) => (16, digits),
            (_, Some(digits)) => (2, digits),
            _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
        };
        u64::from_str_radix(digits, radix)
            .map(|bits| Expr::Number(bits as i64))
            .map_err(|_| format!("`{word}` is not a number"))
    }
}

impl Value {
    pub const fn number(number: i64) -> Self {
        Self { number, symbol: None, part: Part::WHOLE }
    }

    pub fn known(self) -> Option<i64> {
        self.symbol.is_none().then_some(self.number)
    }
}

impl Expr {
    pub fn evaluate(&self, symbols: &Symbols) -> Fallible<Value> {
        self.value(symbols, 0)
    }

    fn value(&self, symbols: &Symbols, depth: u32) -> Fallible<Value> {
        if depth > 2 * MAX_DEPTH || symbols.steps.replace(symbols.steps.get() + 1) > MAX_STEPS {
            return Err("a symbol is defined in terms of itself, or of too many others".into());
        }
        let inner = |expr: &Self| expr.value(symbols, depth + 1);
        match self {
            &Self::Number(number) => Ok(Value::number(number)),
            &Self::Symbol(id) => match &symbols[id].definition {
                Definition::Equal(expr) if symbols[id].binding != Some(Binding::Weak) => inner(expr),
                _ => Ok(Value { symbol: Some(id), ..Value::number(0) }),
            },
            Self::Take(part, expr) => match inner(expr)? {
                Value { symbol: None, number, .. } => Ok(Value::number(part.of(number))),
                value if value.part.byte.is_none() && [value.part.unit, part.unit].contains(&Unit::Bytes) => {
                    let unit = if part.unit == Unit::Bytes { value.part.unit } else { part.unit };
                    Ok(Value { part: Part { byte: part.byte, unit, ..value.part }, ..value })
                }
                _ => Err("the linker cannot take this part of an address".into()),
            },
            Self::Binary(operator, sides) => combine(operator, inner(&sides[0])?, inner(&sides[1])?, symbols),
        }
    }
}

fn combine(operator: &str, a: Value, b: Value, symbols: &Symbols) -> Fallible<Value> {
    let is_plain = |value: Value| value.part.byte.is_none() && value.part.unit == Unit::Bytes;
    let label = |id: Id| {
        if let Definition::Label(section, offset) = symbols[id].definition { Some((section, offset)) } else { None }
    };
    match (operator, a.symbol, b.symbol) {
        (_, None, None) => arithmetic(operator, a.number, b.number).map(Value::number),
        ("-", _, _) if b.part.byte.is_none() => {
            let part = Part { negated: b.symbol.is_some() && !b.part.negated, ..b.part };
            combine("+", a, Value { number: b.number.wrapping_neg(), part, ..b }, symbols)
        }
        ("+", None, Some(_)) => combine("+", b, a, symbols),
        ("+", Some(_), None) if is_plain(a) || b.number == 0 => {
            Ok(Value { number: a.number.wrapping_add(b.number), ..a })
        }
        ("+", Some(x), Some(y))
            if let (Some((section, x)), Some((same, y))) = (label(x), label(y))
                && section == same
                && is_plain(a)
                && is_plain(b)
                && a.part.negated != b.part.negated =>
        {
            let distance = if b.part.negated { x.wrapping_sub(y) } else { y.wrapping_sub(x) };
            Ok(Value::number(a.number.wrapping_add(b.number).wrapping_add_unsigned(distance)))
        }
        (_, Some(id), _) | (_, _, Some(id)) => {
            Err(format!("the linker cannot apply `{operator}` to {}", symbols.describe(id)))
        }
    }
}

fn arithmetic(operator: &str, a: i64, b: i64) -> Fallible<i64> {
    let shift = u32::try_from(b).unwrap_or(u32::MAX);
    Ok(match operator {
        "/" | "%" if b == 0 => return Err("division by zero".into()),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" => a.unbounded_shl(shift),
        ">>" => (a as u64).unbounded_shr(shift) as i64,
        "|" => a | b,
        "&" => a & b,
        "^" => a ^ b,
        "!" => a | !b,
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "&&" => (a != 0 && b != 0).into(),
        "||" => (a != 0 || b != 0).into(),
        // A comparison that holds gives -1.
        _ => -i64::from(match operator {
            "==" => a == b,
            "<" => a < b,
            ">" => a > b,
            "<=" => a <= b,
            ">=" => a >= b,
            _ => a != b,
        }),
    })
}
