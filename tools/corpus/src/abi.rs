//! Random C signatures, across which GCC's code calls ours and ours calls GCC's.
//!
//! One file is compiled twice, by GCC and through clang's IR. Each copy defines every function under its own prefix
//! and calls the other copy's. A callee compares each argument with a constant, and a caller the result. A mismatch
//! prints the line of the check.

use std::fmt::Write;

use fastrand::Rng;
use spillc_ir::Arch;
use spillcheck_toolchain::succeed;

use crate::session::Setting;
use crate::suite::{Expect, Program, Suite, clang_ir, seeds};
use crate::{Result, cache};

/// As many as fit in an AVR's flash at -O0.
pub const SIGNATURES_PER_FILE: usize = 25;

const PRELUDE: &str = r#"#include <stdarg.h>
#include <stdio.h>
#ifdef BY_GCC
#define SELF(name) gcc_##name
#define PEER(name) tested_##name
#else
#define SELF(name) tested_##name
#define PEER(name) gcc_##name
#endif
static __attribute__((noinline)) void wrong(int line) { printf("%s: line %d\n", COMPILER, line); }
#define CHECK(same) if (!(same)) wrong(__LINE__)
"#;

pub struct Abi(pub u32);

#[derive(Clone)]
struct Type {
    name: String,
    shape: Shape,
}

#[derive(Clone)]
enum Shape {
    Bool,
    Integer,
    Float,
    Complex,
    Pointer,
    /// The parts that hold a value, each with the C that selects it.
    Parts(Vec<(String, Type)>),
}

struct Generator {
    random: Rng,
    arch: Arch,
    /// The file so far.
    text: String,
    named: usize,
}

impl Generator {
    /// A type that a variadic call does not promote is also fit for `va_arg`.
    fn scalar(&mut self, unpromoted: bool) -> Type {
        use Shape::*;
        let mut types = vec![("int", Integer), ("unsigned long", Integer), ("long long", Integer), ("char *", Pointer)];
        types.extend([("double", Float), ("double", Float), ("long double", Float)]);
        if !unpromoted {
            types.extend([
                ("signed char", Integer),
                ("unsigned char", Integer),
                ("short", Integer),
                ("unsigned short", Integer),
            ]);
            types.extend([("_Bool", Bool), ("float", Float), ("float", Float)]);
        }
        if self.arch != Arch::Avr && self.random.u8(..4) == 0 {
            types.extend([("float _Complex", Complex), ("double _Complex", Complex)]);
            types.extend((self.arch.pointer_bits() == 64).then_some(("__int128", Integer)));
        }
        let (name, shape) = self.random.choice(types).expect("there are types");
        Type { name: name.into(), shape }
    }

    fn named(&mut self, before: &str, after: &str, parts: Vec<(String, Type)>) -> Type {
        self.named += 1;
        let name = format!("t{}", self.named);
        let _ = writeln!(self.text, "typedef {before} {name}{after};");
        Type { name, shape: Shape::Parts(parts) }
    }

    fn elements(element: &Type, count: usize) -> Vec<(String, Type)> {
        (0..count).map(|index| (format!("[{index}]"), element.clone())).collect()
    }

    fn aggregate(&mut self, depth: u32, variadic: bool) -> Type {
        // On AVR, clang passes a structure's fields as separate arguments, which GCC does not. One field is safe.
        let single = self.arch == Arch::Avr && depth == 0;
        let most = if single {
            1
        } else if depth == 0 {
            4
        } else {
            2
        };
        let mut fields: Vec<_> = (0..self.random.usize(1..=most))
            .map(|index| {
                let field = match self.random.u8(..8) {
                    kind if depth == 0 && (kind == 0 || single && kind > 3) => self.aggregate(1, variadic),
                    1 => {
                        let (element, count) = (self.scalar(false), self.random.usize(1..=3));
                        self.named(&element.name, &format!("[{count}]"), Self::elements(&element, count))
                    }
                    _ => self.scalar(false),
                };
                (format!(".f{index}"), field)
            })
            .collect();
        let body: String =
            fields.iter().map(|(selector, field)| format!("{} {}; ", field.name, &selector[1..])).collect();
        // On x86-64, GCC's own `va_arg` crashes on a union of `long double` and `__int128`: it loads it as if aligned.
        let is_union = self.random.u8(..8) == 0 && !(variadic && self.arch == Arch::X86_64);
        fields.truncate(if is_union { 1 } else { usize::MAX });
        self.named(&format!("{} {{ {body}}}", if is_union { "union" } else { "struct" }), "", fields)
    }

    fn any(&mut self, variadic: bool) -> Type {
        match self.random.u8(..24) {
            // On AVR, clang's `va_arg` expects a pointer to a structure, where its own calls pass the structure.
            0..6 if self.arch != Arch::Avr || !variadic => self.aggregate(0, variadic),
            6 if self.arch != Arch::Avr && !variadic => {
                let lanes = [("int", Shape::Integer, 4), ("float", Shape::Float, 4), ("double", Shape::Float, 2)];
                let (name, shape, count) = self.random.choice(lanes).expect("there are types");
                let lane = Type { name: name.into(), shape };
                self.named(name, " __attribute__((vector_size(16)))", Self::elements(&lane, count))
            }
            _ => self.scalar(variadic),
        }
    }

    /// A random value's initialiser. Adds to `checks` the statements that compare `place` with it.
    fn value(&mut self, ty: &Type, place: &str, checks: &mut String) -> String {
        let real = |random: &mut Rng| format!("{}.25", random.i16(..));
        let literal = match &ty.shape {
            Shape::Parts(parts) => {
                let values: Vec<_> = parts
                    .iter()
                    .map(|(selector, part)| self.value(part, &format!("{place}{selector}"), checks))
                    .collect();
                return format!("{{{}}}", values.join(", "));
            }
            Shape::Bool => self.random.u8(..2).to_string(),
            Shape::Integer if ty.name == "__int128" => format!("((__int128){} << 70 | 5)", self.random.u32(..)),
            Shape::Integer => format!("{:#x}", self.random.u64(..)),
            Shape::Float => real(&mut self.random),
            Shape::Complex => format!("({} + {}i)", real(&mut self.random), real(&mut self.random)),
            Shape::Pointer => format!("{:#x}", self.random.u16(..)),
        };
        let literal = format!("({}){literal}", ty.name);
        let _ = writeln!(checks, "    CHECK({place} == {literal});");
        literal
    }

    /// Adds the callee `f{index}` and the caller `call{index}`.
    fn signature(&mut self, index: usize) {
        let count = self.random.usize(..=14);
        let fixed = if count > 1 && self.random.u8(..5) == 0 { self.random.usize(1..count) } else { count };
        // `va_start` needs a last named parameter that is not promoted either.
        let types: Vec<_> = (0..count).map(|at| self.any(fixed < count && at + 1 >= fixed)).collect();
        let result = self.any(false);

        let (mut body, mut arguments, mut result_checks) = (String::new(), Vec::new(), String::new());
        for (at, ty) in types.iter().enumerate() {
            if at == fixed {
                let _ = writeln!(body, "    va_list list;\n    va_start(list, a{});", at - 1);
            }
            if at >= fixed {
                let _ = writeln!(body, "    {0} a{at} = va_arg(list, {0});", ty.name);
            }
            arguments.push(format!("({}){}", ty.name, self.value(ty, &format!("a{at}"), &mut body)));
        }
        let mut parameters: Vec<_> =
            types[..fixed].iter().enumerate().map(|(at, ty)| format!("{} a{at}", ty.name)).collect();
        if fixed < count {
            parameters.push("...".into());
            body += "    va_end(list);\n";
        }
        let parameters = if count == 0 { "void".into() } else { parameters.join(", ") };
        let (returned, result, arguments) =
            (self.value(&result, "result", &mut result_checks), result.name, arguments.join(", "));
        let _ = writeln!(self.text, "{result} PEER(f{index})({parameters});");
        let _ =
            writeln!(self.text, "{result} SELF(f{index})({parameters}) {{\n{body}    return ({result}){returned};\n}}");
        let _ = writeln!(
            self.text,
            "void SELF(call{index})(void) {{\n    {result} result = PEER(f{index})({arguments});\n{result_checks}}}\n"
        );
    }
}

fn source(arch: Arch, seed: u64) -> String {
    let mut generator = Generator { random: Rng::with_seed(seed), arch, text: PRELUDE.into(), named: 0 };
    let mut calls = String::new();
    for index in 0..SIGNATURES_PER_FILE {
        generator.signature(index);
        let _ = writeln!(calls, "    void gcc_call{index}(void);\n    gcc_call{index}();\n    tested_call{index}();");
    }
    format!("{}#ifndef BY_GCC\nint main(void) {{\n{calls}    puts(\"done\");\n}}\n#endif\n", generator.text)
}

impl Suite for Abi {
    fn name(&self) -> &str {
        "abi"
    }

    fn programs(&self) -> Vec<String> {
        seeds(self.0)
    }

    fn prepare(&self, seed: &str, setting: Setting) -> Result<Program> {
        let text = source(setting.tools.arch, seed.parse().expect("programs are named by their seeds"));
        let name = format!("{seed}-{}", cache::fingerprint(&text));
        let folder = cache::root().join(self.name()).join(setting.tools.name());
        let source = cache::made(folder.join(format!("{name}.c")), |path| cache::write(path, &text))?;
        let object = cache::attempted(folder.join(format!("{name}.o")), |object| {
            let flags = ["-std=gnu11", "-O1", "-w", "-c", "-DBY_GCC", "-DCOMPILER=\"GCC's side\""];
            succeed(setting.tools.gcc().args(flags).arg(&source).arg("-o").arg(object)).map(drop)
        })?;
        let ir = clang_ir(&setting.folder(self.name()), &name, setting, &source, &["-DCOMPILER=\"our side\"".into()])?;
        Ok(Program { ir, objects: vec![object], expect: Expect::Prints("done\n".into()) })
    }

    /// Where clang and GCC disagree on the ABI, the IR is already wrong.
    fn all_are_valid(&self) -> bool {
        false
    }
}
