//! Reads a spec's case as a scenario for the interpreter.

use spillc_ir::{Arch, FloatKind, Module, SignatureData, Type};
use spillcheck_oracle::{self as oracle, Datum, Scenario};

use crate::problem::{Problem, read_file};
use crate::spec::{Call, Case, Element, Part, Region, Spec, Stub, Text, Value, number};

const MAX_BYTES: u64 = 16 << 20;

pub(super) struct Reader<'a> {
    pub spec: &'a Spec,
    pub module: &'a Module,
    pub arch: Arch,
}

fn cannot(text: &Text, what: &str) -> Problem {
    text.problem(format!("the interpreter cannot model {what}"))
}

/// `name`, `name+offset` or `name-offset`.
fn place(text: &Text) -> (String, i64) {
    let word = text.as_str().trim();
    let split = word.rfind(['+', '-']).filter(|&at| at > 0).and_then(|at| {
        let offset = i32::try_from(number::integer(&word[at..].replace(' ', "")).ok()?).ok()?;
        Some((word[..at].trim_end().into(), offset.into()))
    });
    split.unwrap_or((word.into(), 0))
}

fn integer(text: &Text, width: u32) -> Result<Datum, Problem> {
    match text.as_str().trim() {
        "_" => Ok(Datum::Any),
        "null" | "false" => Ok(Datum::Int(0)),
        "true" => Ok(Datum::Int(1)),
        word if number::is_numeric(word) => {
            let bits = number::fit(&number::integer(word).map_err(|why| text.problem(why))?, width);
            bits.map(|bits| Datum::Int(bits.low()))
                .ok_or_else(|| text.problem(format!("`{text}` does not fit in {width} bits")))
        }
        _ => {
            let (name, offset) = place(text);
            Ok(Datum::Address(name, offset))
        }
    }
}

fn float_bits(text: &Text, kind: FloatKind) -> Result<u128, Problem> {
    number::float(text.as_str().trim(), kind).map(|bits| bits.low()).map_err(|why| text.problem(why))
}

impl Reader<'_> {
    /// An argument written `_`, or all of them if the case gives none, is [`Datum::Any`].
    pub fn scenario(&self, case: &Case) -> Result<Scenario, Problem> {
        let setup = &case.setup;
        if let Some(handler) = &setup.interrupt {
            return Err(cannot(handler, "interrupts"));
        }
        Ok(Scenario {
            memory: setup.memory.iter().map(|region| self.region(region)).collect::<Result<_, _>>()?,
            stubs: setup.stubs.iter().map(|stub| self.stub(stub)).collect::<Result<_, _>>()?,
            before: setup.before.iter().filter_map(|call| self.call(call).transpose()).collect::<Result<_, _>>()?,
            call: self.call(&case.call)?,
        })
    }

    pub fn signature(&self, name: &Text) -> Result<&SignatureData, Problem> {
        let function = self.module.find_global(name.as_str()).and_then(|global| self.module[global].as_function());
        function
            .map(|function| &self.module[function.signature])
            .ok_or_else(|| name.problem(format!("the IR has no function `{name}`")))
    }

    fn call(&self, call: &Call) -> Result<Option<oracle::Call>, Problem> {
        let Some(name) = &call.function else { return Ok(None) };
        let params = &self.signature(name)?.params;
        let args = match (&call.args, &call.save) {
            (_, Some(saved)) => return Err(cannot(saved, "a saved result")),
            (None, _) => vec![Datum::Any; params.len()],
            (Some(args), _) if args.value.len() != params.len() => {
                return Err(Problem::at(args.span, format!("`{name}` takes {} arguments", params.len())));
            }
            (Some(args), _) => {
                args.value.iter().zip(params).map(|(arg, param)| self.datum(arg, param.ty)).collect::<Result<_, _>>()?
            }
        };
        Ok(Some(oracle::Call { function: name.to_string(), args }))
    }

    fn datum(&self, value: &Value, ty: Type) -> Result<Datum, Problem> {
        let types = &self.module.types;
        match value {
            Value::List(list) => {
                let member = |(value, n)| self.datum(value, types.member(ty, n).unwrap_or(ty));
                list.value.iter().zip(0..).map(member).collect::<Result<_, _>>().map(Datum::List)
            }
            Value::Scalar(text) => match types.float_kind(ty).filter(|_| text.as_str() != "_") {
                Some(kind @ FloatKind::Float) => Ok(Datum::F32(f32::from_bits(float_bits(text, kind)? as u32))),
                Some(kind @ FloatKind::Double) => Ok(Datum::F64(f64::from_bits(float_bits(text, kind)? as u64))),
                Some(kind) => Err(cannot(text, &format!("`{kind}`"))),
                None => integer(text, types.int_bits(ty).unwrap_or(self.arch.pointer_bits())),
            },
        }
    }

    fn stub(&self, stub: &Stub) -> Result<oracle::Stub, Problem> {
        if stub.replies.iter().any(|reply| reply.throws.is_some() || !reply.memory.is_empty()) {
            return Err(cannot(&stub.name, "a stub that throws or writes memory"));
        }
        let ty = self.signature(&stub.name)?.ret.ty;
        let returns = stub
            .replies
            .iter()
            .map(|reply| reply.returns.as_ref().map_or(Ok(Datum::Any), |value| self.datum(value, ty)));
        let returns = returns.filter(|_| ty != Type::VOID).collect::<Result<_, _>>()?;
        Ok(oracle::Stub { name: stub.name.to_string(), returns })
    }

    fn region(&self, region: &Region) -> Result<oracle::Region, Problem> {
        let (name, offset) = place(&region.place);
        if region.at.is_some() || region.in_flash || number::is_numeric(&name) || offset < 0 {
            return Err(cannot(&region.place, "memory at a fixed address or in flash"));
        }
        let mut read =
            oracle::Region { name, offset: offset as u64, managed: region.managed, ..oracle::Region::default() };
        for part in &region.parts {
            match &part.value {
                Part::Bytes(bytes) => read.bytes.extend(bytes),
                Part::Zeros(count @ ..=MAX_BYTES) => read.bytes.resize(read.bytes.len() + *count as usize, 0),
                Part::Zeros(_) => return Err(cannot(&region.place, "so large a buffer")),
                Part::File(path) => {
                    read.bytes.extend(read_file(&self.spec.resolve(path), MAX_BYTES).map_err(|why| path.problem(why))?)
                }
                Part::Scalars(element, texts) => {
                    texts.iter().try_for_each(|text| self.append(&mut read, *element, text))?
                }
            }
        }
        Ok(read)
    }

    fn append(&self, region: &mut oracle::Region, element: Element, text: &Text) -> Result<(), Problem> {
        let (width, datum) = match element {
            Element::F32 => (32, Datum::Int(float_bits(text, FloatKind::Float)?)),
            Element::F64 => (64, Datum::Int(float_bits(text, FloatKind::Double)?)),
            Element::Int(width) => (width, integer(text, width)?),
            Element::Usize | Element::Ptr => (self.arch.pointer_bits(), integer(text, self.arch.pointer_bits())?),
        };
        let bits = match datum {
            Datum::Int(bits) => bits,
            _ if width != self.arch.pointer_bits() => return Err(cannot(text, "an address of this width")),
            address => {
                region.pointers.push((region.bytes.len() as u64, address));
                0
            }
        };
        region.bytes.extend(spillcheck_machine::Bits::new(bits, width).to_memory(self.arch.is_big_endian()));
        Ok(())
    }
}
