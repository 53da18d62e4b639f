//! A routine under test, and the IR that runs it over records in memory.

use std::fmt::Write;

use num_bigint::BigUint;
use spillc_ir::{FloatKind, Module, Type, TypeData};

/// The bytes for one operand, which starts at the first of them.
const SLOT: usize = 32;
/// Three operands, then the result.
pub const RECORD: usize = 4 * SLOT;

/// Judges a result, and if it is wrong says what was expected.
pub type Judge = Box<dyn Fn(&BigUint) -> Result<(), String>>;
pub type Generator = Box<dyn Fn(&mut fastrand::Rng) -> (Vec<BigUint>, Judge)>;

pub struct Routine {
    pub symbol: String,
    pub case: Generator,
}

pub fn exactly(expected: impl Into<BigUint>) -> Judge {
    let expected = expected.into();
    Box::new(move |found| if *found == expected { Ok(()) } else { Err(format!("{expected:#x}")) })
}

/// The types of a routine's parameters, then of its result.
fn types(module: &Module, symbol: &str) -> Vec<Type> {
    let function = module.find_global(symbol).and_then(|global| module[global].as_function());
    let signature = &module[function.unwrap_or_else(|| panic!("{symbol} is missing")).signature];
    signature.params.iter().chain([&signature.ret]).map(|param| param.ty).collect()
}

fn size(module: &Module, ty: Type) -> usize {
    match module[ty] {
        TypeData::Int(bits) => bits as usize / 8,
        TypeData::Float(kind) => FloatKind::bits(kind) as usize / 8,
        _ => 0,
    }
}

impl Routine {
    pub fn declaration(&self, module: &Module) -> String {
        let mut types: Vec<_> = types(module, &self.symbol).into_iter().map(|ty| module.show(ty).to_string()).collect();
        format!("declare {} @{}({})\n", types.pop().unwrap(), self.symbol, types.join(", "))
    }

    /// `void run.SYMBOL(ptr records, ptr end)`. A pointer parameter gets the address of the second half of the result.
    pub fn driver(&self, module: &Module) -> String {
        let (symbol, mut types) = (&self.symbol, types(module, &self.symbol));
        let ret = module.show(types.pop().unwrap());
        let (mut loads, mut args) = (String::new(), Vec::new());
        for (index, &ty) in types.iter().enumerate() {
            let (offset, shown) = (if ty == Type::PTR { RECORD - SLOT / 2 } else { index * SLOT }, module.show(ty));
            writeln!(loads, "%p{index} = getelementptr i8, ptr %record, i32 {offset}").unwrap();
            writeln!(loads, "%x{index} = load {shown}, ptr %p{index}, align 1").unwrap();
            args.push(format!("{shown} %{}{index}", if ty == Type::PTR { 'p' } else { 'x' }));
        }
        format!(
            "define void @run.{symbol}(ptr %first, ptr %end) {{
               br label %loop
             loop:
               %record = phi ptr [%first, %0], [%next, %loop]
               {loads}
               %result = call {ret} @{symbol}({args}) nobuiltin
               %slot = getelementptr i8, ptr %record, i32 {result}
               store {ret} %result, ptr %slot, align 1
               %next = getelementptr i8, ptr %record, i32 {RECORD}
               %done = icmp eq ptr %next, %end
               br i1 %done, label %exit, label %loop
             exit:
               ret void
             }}\n",
            args = args.join(", "),
            result = 3 * SLOT,
        )
    }

    /// Makes `count` records, has `run` fill in their results, and panics at the first that is wrong.
    /// What the routine stored through a pointer is judged as a little-endian number above its result's 128 bits.
    pub fn check(
        &self,
        module: &Module,
        big_endian: bool,
        count: usize,
        random: &mut fastrand::Rng,
        run: impl FnOnce(&mut [u8]),
    ) {
        let types = types(module, &self.symbol);
        let order = |bytes: &mut [u8]| {
            if big_endian {
                bytes.reverse()
            }
        };
        let cases: Vec<_> = (0..count).map(|_| (self.case)(random)).collect();
        let mut records = vec![0; count * RECORD];
        for ((operands, _), record) in cases.iter().zip(records.chunks_mut(RECORD)) {
            for ((operand, &ty), slot) in operands.iter().zip(&types).zip(record.chunks_mut(SLOT)) {
                let slot = &mut slot[..size(module, ty)];
                slot.iter_mut().zip(operand.to_bytes_le()).for_each(|(byte, value)| *byte = value);
                order(slot);
            }
        }
        run(&mut records);
        for ((operands, judge), record) in cases.iter().zip(records.chunks_mut(RECORD)) {
            let result = &mut record[3 * SLOT..];
            order(&mut result[..size(module, types[types.len() - 1])]);
            if types.contains(&Type::PTR) {
                order(&mut result[SLOT / 2..][..4]);
            }
            let found = BigUint::from_bytes_le(result);
            if let Err(expected) = judge(&found) {
                let operands: Vec<_> = operands.iter().map(|operand| format!("{operand:#x}")).collect();
                panic!("{}({}) gave {found:#x}, not {expected}", self.symbol, operands.join(", "));
            }
        }
    }
}
