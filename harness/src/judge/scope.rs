//! What the names in a spec stand for, and the values that its text denotes.

use num_bigint::BigInt;
use rustc_hash::FxHashMap;
use spillcheck_machine::{Bits, Blame, Guest, Image, Kind, Scalar, Ty};

use crate::problem::{Problem, suggestion};
use crate::spec::{Text, Value, number};

/// Something with an address.
#[derive(Clone, Copy)]
pub(super) struct Object {
    pub location: u64,
    pub pointer: u64,
    pub size: Option<u64>,
}

/// One scalar of an argument or a result, as the spec states it.
#[derive(Clone)]
pub(super) struct Stated {
    pub text: Text,
    pub ty: Scalar,
    pub bits: Bits,
}

impl Stated {
    pub fn matches(&self, found: &Bits) -> bool {
        match self.ty {
            _ if self.text.as_str() == "_" => true,
            Scalar::Float(kind) if number::is_any_nan(self.text.as_str()) => number::is_nan(found, kind),
            _ => self.bits == *found,
        }
    }
}

pub(super) fn bits_of(stated: &[Stated]) -> Vec<Bits> {
    stated.iter().map(|stated| stated.bits.clone()).collect()
}

/// A machine, with the names that a case has given to things in it.
pub(super) struct Scope {
    pub guest: Guest,
    pub buffers: FxHashMap<String, Object>,
    /// Saved results.
    pub values: FxHashMap<String, Bits>,
    /// `$0`, `$1` and so on, in the call being judged.
    pub args: Vec<Option<Bits>>,
    /// What has been found wrong, for a diagnosis to explain.
    pub blame: Option<Blame>,
}

/// A name and its offset, in each way that `text` can be read: a name may itself hold `-` or `+`.
pub(super) fn readings(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let split = text.rfind(['+', '-']).filter(|&at| at > 0 && number::is_numeric(text[at + 1..].trim_start()));
    [(text, None)].into_iter().chain(split.map(|at| (text[..at].trim_end(), Some(&text[at..]))))
}

/// The I/O register that a name in capitals denotes on AVR, as its address and size.
pub(super) fn io_register(image: &Image, name: &str) -> Option<(u64, u64)> {
    let register =
        image.target.device().filter(|_| name.len() > 2 && !name.contains(char::is_lowercase))?.register(name)?;
    Some((register.address.into(), register.size.into()))
}

impl Scope {
    pub fn image(&self) -> &Image {
        self.guest.image()
    }

    fn value_named(&self, name: &str) -> Option<&Bits> {
        let argument = || self.args.get(name.strip_prefix('$')?.parse::<usize>().ok()?)?.as_ref();
        self.values.get(name).or_else(argument)
    }

    fn at_pointer(&self, pointer: u64, size: Option<u64>) -> Object {
        Object { location: self.image().target.location(pointer), pointer, size }
    }

    fn object_named(&self, name: &str) -> Option<Object> {
        if let Some(buffer) = self.buffers.get(name) {
            return Some(*buffer);
        }
        if let Some(symbol) = self.image().symbol(name).filter(|_| !self.values.contains_key(name)) {
            let location = self.guest.locate(symbol);
            let pointer = if symbol.is_thread_local { self.image().target.pointer(location) } else { symbol.pointer };
            return Some(Object { location, pointer, size: Some(symbol.size).filter(|&size| size > 0) });
        }
        let pointer = match self.value_named(name) {
            Some(bits) => Some(bits.low() as u64),
            None if name == "null" => Some(0),
            None => number::count(name).ok(),
        };
        let io = || io_register(self.image(), name).map(|(address, size)| self.at_pointer(address, Some(size)));
        pointer.filter(|&pointer| pointer < 1 << 63).map(|pointer| self.at_pointer(pointer, None)).or_else(io)
    }

    /// The object that `name`, `name+offset` or an address refers to, and the offset.
    pub fn place(&self, text: &Text) -> Result<(Object, i64), Problem> {
        let found = readings(text.as_str()).find_map(|(name, offset)| Some((self.object_named(name)?, offset)));
        let (object, offset) = found.ok_or_else(|| self.unknown(text))?;
        let offset = number::integer(&offset.unwrap_or("0").replace(' ', "")).map_err(|why| text.problem(why))?;
        Ok((object, i32::try_from(offset).map_err(|_| text.problem("the offset is too large"))?.into()))
    }

    fn unknown(&self, text: &Text) -> Problem {
        let name = readings(text.as_str()).last().map_or("", |reading| reading.0);
        if number::is_numeric(name) || name.is_empty() {
            return text.problem(number::count(name).err().unwrap_or_else(|| format!("`{name}` is not an address")));
        }
        if name.starts_with('$') {
            return text
                .problem(format!("the call has no argument `{name}` that is a single value; the first is `$0`"));
        }
        let symbols = self.image().symbols().iter().map(|symbol| &symbol.name);
        let hint = suggestion(name, self.buffers.keys().chain(self.values.keys()).chain(symbols).map(String::as_str));
        text.problem(format!("`{name}` is not a number, a buffer in `memory` or a symbol of the program{hint}"))
    }

    /// The bits that `text` denotes. In an expectation, `_` matches anything.
    pub fn scalar(&self, text: &Text, ty: Scalar, expected: bool) -> Result<Stated, Problem> {
        let (word, width) = (text.as_str().trim(), ty.bits());
        let fit = |value: BigInt| {
            number::fit(&value, width).ok_or_else(|| text.problem(format!("`{text}` does not fit in {width} bits")))
        };
        let bits = match (ty, self.value_named(word)) {
            _ if expected && word == "_" => Bits::new(0, width),
            (_, Some(bits)) if bits.width() == width => bits.clone(),
            (Scalar::Float(kind), _) => number::float(word, kind).map_err(|why| text.problem(why))?,
            (_, Some(bits)) => fit(number::unsigned(bits))?,
            _ if matches!(word, "true" | "false") && !matches!(ty, Scalar::Ptr(_)) => {
                Bits::new((word == "true").into(), width)
            }
            _ if number::is_numeric(word) || word.is_empty() => {
                fit(number::integer(word).map_err(|why| text.problem(why))?)?
            }
            _ => self.place(text).and_then(|(object, offset)| fit(BigInt::from(object.pointer) + offset))?,
        };
        Ok(Stated { text: text.clone(), ty, bits })
    }

    /// The scalars of a value of type `ty`, in order.
    pub fn value(&self, value: &Value, ty: &Ty, expected: bool) -> Result<Vec<Stated>, Problem> {
        let wrong = |wanted: String| {
            Err(Problem::at(value.span(), format!("expected {wanted} here, as the function's type has it")))
        };
        match (value, &ty.kind) {
            (_, Kind::Aggregate(members))
                if members.is_empty() && ty.size == 0 && matches!(value, Value::Scalar(_)) =>
            {
                Err(Problem::at(value.span(), "the function's type has `void` here"))
            }
            (Value::Scalar(text), Kind::Scalar(scalar)) => Ok(vec![self.scalar(text, *scalar, expected)?]),
            (Value::Scalar(text), _) if expected && text.as_str() == "_" => {
                ty.scalars().into_iter().map(|scalar| self.scalar(text, scalar, true)).collect()
            }
            (Value::List(list), Kind::Aggregate(members)) if list.value.len() == members.len() => {
                let members = list.value.iter().zip(members).map(|(value, (_, ty))| self.value(value, ty, expected));
                Ok(members.collect::<Result<Vec<_>, _>>()?.concat())
            }
            (Value::List(list), &Kind::Vector(scalar, lanes)) if list.value.len() == lanes as usize => {
                let lane = Ty { kind: Kind::Scalar(scalar), ..Ty::VOID };
                Ok(list
                    .value
                    .iter()
                    .map(|value| self.value(value, &lane, expected))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat())
            }
            (_, Kind::Scalar(_)) => wrong("a single value".into()),
            (_, Kind::Vector(_, lanes)) => wrong(format!("a list of {lanes} values")),
            (_, Kind::Aggregate(members)) => wrong(format!("a list of {} values", members.len())),
        }
    }

    /// `found`, written the way that the spec wrote what it expected.
    pub fn show(&self, found: &Bits, like: &Stated) -> String {
        let model = like.text.as_str();
        match like.ty {
            Scalar::Float(kind) => number::show_float(found, kind),
            _ if matches!(model, "true" | "false") && found.low() < 2 => (found.low() == 1).to_string(),
            _ if number::is_numeric(model) || matches!(model, "true" | "false") => number::show_like(found, model),
            _ => self.show_pointer(found.low() as u64),
        }
    }

    pub fn show_pointer(&self, pointer: u64) -> String {
        let buffers = self.buffers.iter().map(|(name, buffer)| (name, buffer.pointer, buffer.size.unwrap_or(0)));
        let symbols = self.image().symbols().iter().filter(|symbol| symbol.size > 0);
        let globals =
            symbols.map(|symbol| (&symbol.name, symbol.pointer, if symbol.is_code { 0 } else { symbol.size }));
        let within =
            buffers.chain(globals).filter(|&(_, start, size)| (start..=start.saturating_add(size)).contains(&pointer));
        match within.map(|(name, start, _)| (pointer - start, name)).min() {
            _ if pointer == 0 => "null".into(),
            Some((0, name)) => format!("{name} ({pointer:#x})"),
            Some((offset, name)) => format!("{name}+{offset} ({pointer:#x})"),
            None => format!("{pointer:#x}"),
        }
    }

    /// The failure, if `found` is not what was stated.
    pub fn mismatch(&self, what: &str, stated: &Stated, found: &Bits) -> Option<Problem> {
        (!stated.matches(found))
            .then(|| stated.text.problem(format!("{what}: expected {}, got {}", stated.text, self.show(found, stated))))
    }
}
