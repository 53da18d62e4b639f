//! Calls compiled functions from Rust, with Rust's types.

use std::path::Path;
use std::sync::Arc;

use spillc_ir::Arch;
use spillcheck_machine::{Bits, Buffer, Call, Costs, Event, Guest, Kind, Placement, Scalar, Signature, Watch};

use crate::build::{Built, Input, Linkage, Program, parse_signature};
use crate::outcome::Setback;
use crate::problem::Problem;
use crate::spec::Phase;

/// The instructions after which a call fails.
const LIMIT: u64 = 100_000_000;

/// A program, built for one target. It can be shared among tests.
///
/// ```no_run
/// let library = spillcheck::Library::build("src/crc.c", "avr:attiny85", "avr-gcc -Os")?;
/// let mut avr = library.instance()?;
/// let text = avr.buffer(b"123456789")?;
/// let crc: u16 = avr.call("crc16", (text, 9u16))?;
/// assert_eq!(crc, 0x29b1);
/// assert!(avr.costs().cycles < Some(1_500));
/// # Ok::<(), spillcheck::Setback>(())
/// ```
pub struct Library(Built);

/// A fresh machine that holds a [`Library`]. Its memory lasts from call to call.
pub struct Instance<'a> {
    built: &'a Built,
    guest: Guest,
}

/// An address in an [`Instance`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer(pub u64);

impl Library {
    /// `target` and `compiler` are spelt as on the command line.
    pub fn build(program: impl AsRef<Path>, target: &str, compiler: &str) -> Result<Library, Setback> {
        Library::from_program(&Program::new([Input::file(program.as_ref())]), target, compiler)
    }

    /// For several files, or flags.
    pub fn from_program(program: &Program, target: &str, compiler: &str) -> Result<Library, Setback> {
        Built::new(program, &target.parse()?, &Arc::new(compiler.parse()?)).map(Library)
    }

    pub fn instance(&self) -> Result<Instance<'_>, Setback> {
        let linked = self.0.link(&Linkage::default())?;
        let mut instance = Instance { built: &self.0, guest: Guest::new(&linked.image, 0, &Watch::default())? };
        if linked.starts_itself {
            instance.guest.run_to_main(LIMIT).map_err(|event| instance.setback(event))?;
        } else {
            for function in instance.guest.start_without_main()? {
                instance.invoke(Call { function, signature: &Signature::PROCEDURE, args: &[] })?;
            }
        }
        Ok(instance)
    }
}

impl Instance<'_> {
    /// A guarded buffer that holds `bytes`.
    pub fn buffer(&mut self, bytes: &[u8]) -> Result<Pointer, Setback> {
        let align = if self.built.target.arch == Arch::Avr { 1 } else { 16 };
        let location =
            self.guest.allocate(&Buffer { size: bytes.len() as u64, align, placement: Placement::Anywhere })?;
        let pointer = Pointer(self.built.target.pointer(location));
        self.write(pointer, bytes).map(|()| pointer)
    }

    /// What C's `&name` gives.
    pub fn symbol(&self, name: &str) -> Result<Pointer, Setback> {
        Ok(Pointer(self.guest.image().symbol(name).ok_or_else(|| format!("the program has no `{name}`"))?.pointer))
    }

    pub fn read(&mut self, from: Pointer, len: usize) -> Result<Vec<u8>, Setback> {
        let mut bytes = vec![0; len];
        self.guest.read(self.built.target.location(from.0), &mut bytes).then_some(bytes).ok_or_else(|| no_memory(from))
    }

    pub fn write(&mut self, to: Pointer, bytes: &[u8]) -> Result<(), Setback> {
        self.guest.write(self.built.target.location(to.0), bytes).then_some(()).ok_or_else(|| no_memory(to))
    }

    /// Calls a function with a tuple of arguments, under all of the machine's checks. The types must be the function's.
    pub fn call<R: Returned>(&mut self, name: &str, args: impl Args) -> Result<R, Setback> {
        let image = self.guest.image().clone();
        let function = image.symbol(name).filter(|symbol| symbol.is_code && symbol.is_global && !image.is_slot(name));
        let function = function.ok_or_else(|| format!("the program exports no function `{name}`"))?.location;
        let (types, values): (Vec<_>, Vec<_>) = args.list().into_iter().unzip();
        let written = format!("{} ({})", R::TYPE, types.join(", "));
        let ours = parse_signature(&written, image.target.arch)?;
        let signature = self.built.signature(&image, name)?.unwrap_or_else(|| Arc::new(ours.clone()));
        let kinds = |signature: &Signature| {
            signature.params.iter().chain([&signature.result]).map(|param| param.ty.kind.clone()).collect::<Vec<_>>()
        };
        if kinds(&signature) != kinds(&ours) {
            let shown: Vec<_> = kinds(&signature).iter().map(describe).collect();
            let (result, params) = shown.split_last().expect("there is always a result");
            return Err(format!("`{name}` is `{result} ({})`, and is called as `{written}`", params.join(", ")).into());
        }
        let args: Vec<_> = values
            .into_iter()
            .zip(&ours.params)
            .map(|(bits, param)| vec![Bits::new(bits, param.ty.scalars()[0].bits())])
            .collect();
        let result = self.invoke(Call { function, signature: &signature, args: &args })?;
        Ok(R::from_bits(result.first().map_or(0, Bits::low)))
    }

    /// What the latest call cost.
    pub fn costs(&self) -> Costs {
        self.guest.costs()
    }

    fn invoke(&mut self, call: Call) -> Result<Vec<Bits>, Setback> {
        match self.guest.begin(call).map_or_else(|event| event, |()| self.guest.run(LIMIT)) {
            Event::Returned(value) => Ok(value),
            event => Err(self.setback(event)),
        }
    }

    fn setback(&mut self, event: Event) -> Setback {
        let problem = match event {
            Event::CannotJudge(why) => return why.into(),
            Event::Fault(fault) => crate::judge::fault_problem(self.guest.image(), "the call", &fault),
            Event::Stub(name) => {
                let fault = crate::judge::unstubbed(&mut self.guest, &name);
                return self.setback(fault.into());
            }
            Event::Exited(status) => Problem::new(format!("the program ended with status {status}")),
            Event::Returned(_) | Event::Output => Problem::new("the program stopped early"),
        };
        Setback::Failed(Phase::Run, problem)
    }
}

fn no_memory(at: Pointer) -> Setback {
    format!("there is not enough memory at {:#x}", at.0).into()
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Scalar(Scalar::Int(bits)) => format!("i{bits}"),
        Kind::Scalar(Scalar::Ptr(_)) => "ptr".into(),
        Kind::Scalar(Scalar::Float(kind)) => kind.to_string(),
        Kind::Aggregate(members) if members.is_empty() => "void".into(),
        Kind::Aggregate(_) | Kind::Vector(..) => "{...}".into(),
    }
}

/// A value that can be passed.
pub trait Arg {
    /// Its type in IR.
    const TYPE: &'static str;
    fn to_bits(self) -> u128;
}

/// A value that can be returned.
pub trait Returned {
    /// Its type in IR.
    const TYPE: &'static str;
    fn from_bits(bits: u128) -> Self;
}

/// A tuple of [`Arg`]s.
pub trait Args {
    fn list(self) -> Vec<(&'static str, u128)>;
}

macro_rules! scalars {
    ($($ty:ty = $ir:literal $extension:literal, $to:expr, $from:expr;)*) => {$(
        impl Arg for $ty {
            const TYPE: &'static str = concat!($ir, $extension);
            fn to_bits(self) -> u128 {
                $to(self) as u128
            }
        }

        impl Returned for $ty {
            const TYPE: &'static str = $ir;
            fn from_bits(bits: u128) -> Self {
                $from(bits as _)
            }
        }
    )*};
}

scalars! {
    bool = "i1" " zeroext", u8::from, |bits: u8| bits != 0;
    u8 = "i8" " zeroext", u8::from, <u8 as From<u8>>::from;
    u16 = "i16" " zeroext", u16::from, <u16 as From<u16>>::from;
    u32 = "i32" " zeroext", u32::from, <u32 as From<u32>>::from;
    u64 = "i64" "", u64::from, <u64 as From<u64>>::from;
    u128 = "i128" "", u128::cast_signed, i128::cast_unsigned;
    i8 = "i8" " signext", i8::cast_unsigned, u8::cast_signed;
    i16 = "i16" " signext", i16::cast_unsigned, u16::cast_signed;
    i32 = "i32" " signext", i32::cast_unsigned, u32::cast_signed;
    i64 = "i64" "", i64::cast_unsigned, u64::cast_signed;
    i128 = "i128" "", i128::from, u128::cast_signed;
    f32 = "float" "", f32::to_bits, f32::from_bits;
    f64 = "double" "", f64::to_bits, f64::from_bits;
    Pointer = "ptr" "", |pointer: Pointer| pointer.0, Pointer;
}

impl Returned for () {
    const TYPE: &'static str = "void";
    fn from_bits(_: u128) {}
}

macro_rules! tuples {
    () => {
        impl Args for () {
            fn list(self) -> Vec<(&'static str, u128)> {
                Vec::new()
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: Arg, $($rest: Arg),*> Args for ($first, $($rest,)*) {
            #[expect(non_snake_case)]
            fn list(self) -> Vec<(&'static str, u128)> {
                let ($first, $($rest,)*) = self;
                vec![($first::TYPE, $first.to_bits()), $(($rest::TYPE, $rest.to_bits())),*]
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
