//! Whole functions, and the calls between them, to stubs and through statepoints.

use spillc_ir::{Arch, IntPredicate};

use super::function::{Function, list};
use super::{Program, Ty, Var};
use crate::Stub;

#[derive(Clone)]
pub(super) struct Callee {
    name: String,
    convention: &'static str,
    result: Ty,
    second_result: Option<Ty>,
    /// Each with its attributes.
    params: Vec<(Ty, String)>,
    /// What it reads with `va_arg`, if it is variadic.
    variadic: Option<Vec<Ty>>,
    /// Whether it calls itself, as often as its first parameter says.
    is_recursive: bool,
}

impl Callee {
    fn returns(&self) -> String {
        self.second_result.map_or(self.result.to_string(), |second| format!("{{{}, {second}}}", self.result))
    }

    /// A call marked `tail` may not see its caller's frame, so it is given no pointer.
    fn takes_numbers(&self) -> bool {
        self.params.iter().all(|param| param.0 != Ty::Ptr)
    }

    fn param_types(&self) -> String {
        list(self.params.iter().map(|param| param.0.to_string()).chain(self.variadic.iter().map(|_| "...".into())))
    }
}

impl Program {
    /// A type that the C ABI knows.
    fn plain_ty(&mut self) -> Ty {
        match self.ty() {
            Ty::Int(width) => Ty::Int(width.next_power_of_two().clamp(8, 64)),
            Ty::Float(width) => Ty::Float(width.clamp(32, 64)),
            Ty::Vector(..) | Ty::Record(_) => Ty::Int(32),
            other => other,
        }
    }

    fn callee(&mut self, name: String, ty: fn(&mut Program) -> Ty) -> Callee {
        let most = self.pick(&[2, 4, 4, 8, 14]);
        let params = (0..self.rng.usize(1..=most)).map(|_| match ty(self) {
            ty @ Ty::Int(1 | 8 | 16) => (ty, self.pick(&["", "", " signext", " zeroext"]).into()),
            ty => (ty, String::new()),
        });
        let params = params.collect();
        Callee {
            name,
            convention: "",
            result: ty(self),
            second_result: None,
            params,
            variadic: None,
            is_recursive: false,
        }
    }

    pub(super) fn helper(&mut self) {
        let name = self.fresh("@helper");
        let mut callee = self.callee(name, Program::ty);
        if callee.result == Ty::Ptr {
            // A pointer into its own frame must not outlive it.
            callee.result = Ty::Int(self.width());
        }
        let promoted = [Ty::Int(32), Ty::Int(64), Ty::Float(64), Ty::Int(self.arch.pointer_bits())];
        if self.one_in(8) {
            callee.is_recursive = true;
            callee.params.insert(0, (Ty::Int(8), String::new()));
        }
        match self.rng.u8(..11) {
            0..3 => callee.convention = "fastcc ",
            3 | 7 if self.arch == Arch::I686 => {
                callee.convention = self.pick(&["", "x86_stdcallcc ", "x86_fastcallcc ", "tailcc ", "coldcc "]);
                let fits = |param: &&mut (Ty, String)| matches!(param.0, Ty::Int(..=32) | Ty::Ptr);
                let count = if matches!(callee.convention, "" | "x86_fastcallcc ") { self.rng.usize(1..4) } else { 0 };
                callee.params.iter_mut().filter(fits).take(count).for_each(|param| param.1 += " inreg");
            }
            3 | 7 if self.arch == Arch::X86_64 => {
                callee.convention = self.pick(&["tailcc ", "coldcc ", "preserve_mostcc ", "preserve_allcc "]);
            }
            4 => callee.second_result = Some(Ty::Int(self.width())),
            5 => {
                let at = self.rng.usize(callee.is_recursive.into()..=callee.params.len());
                callee.params.insert(at, (Ty::Ptr, format!(" byval([{} x i8]) align 1", self.sizes.room)))
            }
            // LLVM leaves `va_arg` to the front end on s390x.
            6 if self.arch != Arch::S390x => {
                callee.variadic = Some((0..self.rng.u8(1..9)).map(|_| self.pick(&promoted)).collect())
            }
            _ => {}
        }
        let (linkage, budget) = (self.pick(&["", "internal "]), self.rng.i32(0..30));
        self.define(&callee, linkage, "", budget);
        self.helpers.push(callee);
    }

    /// Defines `@f`, and gives the types of its parameters.
    pub(super) fn entry(&mut self, is_managed: bool) -> Vec<Ty> {
        let mut callee = self.callee("@f".into(), Program::plain_ty);
        if callee.result == Ty::Ptr {
            callee.result = Ty::Int(16);
        }
        callee.params.extend(is_managed.then_some((Ty::Managed, String::new())));
        let budget = self.pick(&[5, 15, 15, 30, 30, 60, 60, 150]);
        self.define(&callee, "", if is_managed { " gc \"statepoint-example\"" } else { "" }, budget);
        callee.params.iter().map(|param| param.0).collect()
    }

    fn define(&mut self, callee: &Callee, linkage: &str, collector: &str, budget: i32) {
        let mut function = Function::new(self, callee.result, 0);
        function.second_result = callee.second_result;
        let mut params = Vec::new();
        for (index, (ty, attributes)) in callee.params.iter().enumerate() {
            params.push(format!("{ty}{attributes} %a{index}"));
            function.add_variable(Var { ty: *ty, name: format!("%a{index}") }, true);
        }
        params.extend(callee.variadic.iter().map(|_| "...".into()));
        function.body(callee, budget);
        let attributes = match function.rng.u8(..16) {
            0..6 => function.pick(&[" nounwind", " optsize", " \"frame-pointer\"=\"all\""]),
            6 => function.pick(&[" minsize optsize", " noinline optnone"]),
            7 if function.arch != Arch::Avr => function.pick(&[" sspstrong", " \"probe-stack\"=\"inline-asm\""]),
            _ => "",
        };
        let Callee { name, convention, .. } = callee;
        function.finish(&format!(
            "{linkage}{convention}{} {name}({}){attributes}{collector}",
            callee.returns(),
            list(params)
        ));
    }
}

impl Function<'_> {
    fn body(&mut self, own: &Callee, budget: i32) {
        if let Some(types) = &own.variadic {
            let list = self.emit(Ty::Ptr, "alloca [32 x i8], align 8");
            let start = self.intrinsic("void", "va_start.p0", &[&list]);
            self.line(start);
            for &ty in types {
                let value = self.emit(ty, format_args!("va_arg {list}, {ty}"));
                self.add_variable(value, true);
            }
        }
        for _ in 0..self.pick(&[0, 0, 0, 0, 0, 0, 0, 1, 2]) {
            let local = self.local();
            self.add_variable(local, true);
        }
        // A way out before anything needs a frame.
        if self.one_in(6) {
            self.escape();
        }
        // Up to a little more than any register file holds.
        let most = self.pick(&[0, 2, 2, 6, 6, 18]).min(budget as usize);
        for _ in 0..self.rng.usize(most / 2..=most) {
            let value = match self.ty() {
                ty if self.one_in(5) => self.constant(ty),
                Ty::Ptr => self.pointer(),
                ty if self.rng.bool() => self.load(ty),
                ty => self.value(ty, 1),
            };
            self.add_variable(value, true);
        }
        self.budget = budget;
        while self.budget > 0 {
            self.statement();
        }
        if own.is_recursive {
            self.recurse(own);
        }
        let (mut result, stores) = (self.value(self.result, 1), self.rng.bool());
        for variable in self.variables.clone().into_iter().map(|variable| variable.value) {
            match result.ty {
                _ if self.one_in(8) => {}
                Ty::Int(width) if !stores && width >= variable.ty.bits() && !matches!(variable.ty, Ty::Record(_)) => {
                    let (bits, op) = (self.bits_of(&variable), self.pick(&["add", "sub", "xor"]));
                    let bits = self.fitted(&bits, width);
                    result = self.binary(op, &result, &bits);
                }
                _ => self.observe(&variable),
            }
        }
        self.leave(&result);
    }

    fn recurse(&mut self, own: &Callee) {
        let (depth, deeper, rest) = (Var { ty: Ty::Int(8), name: "%a0".into() }, self.block(), self.block());
        let goes_on = self.compare(IntPredicate::Ne, &depth, &Var::int(8, 0));
        self.branch(&goes_on, deeper, rest);
        self.enter(deeper);
        self.scoped(|this| {
            this.depth = Some(this.with("sub", &depth, 1));
            if own.takes_numbers() && this.rng.bool() {
                // Elsewhere, arguments may travel in registers that a function must preserve.
                let is_x86 = matches!(this.arch, Arch::I686 | Arch::X86_64) && !own.convention.starts_with(['c', 'p']);
                let is_plain =
                    own.variadic.is_none() && own.second_result.is_none() && matches!(own.result, Ty::Int(..=64));
                let must =
                    is_x86 && is_plain && own.params.iter().all(|param| !param.1.contains("inreg")) && this.rng.bool();
                this.tail_call(own, if must { "musttail " } else { "tail " });
            } else {
                this.call_and_use(own);
                this.jump(rest);
            }
        });
        self.enter(rest);
    }

    fn tail_call(&mut self, callee: &Callee, marker: &str) {
        let value = self.call(callee, marker);
        self.line(format_args!("ret {} {value}", callee.returns()));
    }

    pub fn leave(&mut self, result: &Var) {
        let returns_alike =
            |callee: &&Callee| (callee.result, callee.second_result) == (self.result, self.second_result);
        let last = self.helpers.iter().filter(|callee| callee.takes_numbers()).find(returns_alike).cloned();
        if let Some(callee) = last.filter(|_| self.rng.bool()) {
            self.observe(result);
            return self.tail_call(&callee, "tail ");
        }
        let result = self.definite(result);
        let Some(second) = self.second_result else { return self.line(format_args!("ret {result}")) };
        let (second, pair) = (self.value(second, 1), format!("{{{}, {second}}}", result.ty));
        let half = self.named(format_args!("insertvalue {pair} poison, {result}, 0"));
        let both = self.named(format_args!("insertvalue {pair} {half}, {second}, 1"));
        self.line(format_args!("ret {pair} {both}"));
    }

    /// Arguments are worked out just before the call, so helper calls land among the stack arguments.
    fn call(&mut self, callee: &Callee, marker: &str) -> String {
        let extra = callee.variadic.iter().flatten().map(|&ty| (ty, String::new()));
        let mut levels = callee.is_recursive.then(|| self.depth.take().unwrap_or_else(|| self.below(8, 4)));
        let args = list(callee.params.iter().cloned().chain(extra).map(|(ty, attributes)| {
            let depth = self.pick(&[0, 0, 0, 1]);
            let value =
                levels.take().unwrap_or_else(|| if self.one_in(6) { self.constant(ty) } else { self.value(ty, depth) });
            format!("{ty}{attributes} {}", value.name)
        }));
        let (mut target, mut space) = (callee.name.clone(), "");
        if self.one_in(6) {
            let (pointer, slot) =
                (if self.arch == Arch::Avr { "ptr addrspace(1)" } else { "ptr" }, self.fresh("@slot"));
            self.heading.insert(format!("{slot} = internal global {pointer} {target}"));
            target = self.named(format_args!("load volatile {pointer}, ptr {slot}"));
            space = &pointer[3..];
        }
        let Callee { convention, .. } = callee;
        self.named(format_args!(
            "{marker}call {convention}{space} {} ({}) {target}({args})",
            callee.returns(),
            callee.param_types()
        ))
    }

    fn call_and_use(&mut self, callee: &Callee) {
        let name = self.call(callee, "");
        let Some(second) = callee.second_result else { return self.absorb(&Var { ty: callee.result, name }) };
        for (index, ty) in [callee.result, second].into_iter().enumerate() {
            let member = self.emit(ty, format_args!("extractvalue {} {name}, {index}", callee.returns()));
            self.absorb(&member);
        }
    }

    pub fn call_helper(&mut self) {
        let helpers = self.helpers.clone();
        let callee = self.pick(&helpers);
        self.call_and_use(&callee);
    }

    /// The machine holds this call to the ABI, and spoils everything that the callee may.
    pub fn call_stub(&mut self) {
        let name = self.fresh("@outside");
        let callee = self.callee(name, Program::plain_ty);
        let params = list(callee.params.iter().map(|(ty, attributes)| format!("{ty}{attributes}")));
        self.heading.insert(format!("declare {} {}({params})", callee.result, callee.name));
        let returns = vec![self.datum(callee.result)];
        self.stubs.push(Stub { name: callee.name[1..].into(), returns });
        self.call_and_use(&callee);
    }

    pub fn statepoint(&mut self) {
        let Some(index) = self.variables.iter().position(|variable| variable.value.ty == Ty::Managed) else { return };
        let (name, base, bytes) = (self.fresh("poll"), self.variables[index].value.clone(), self.rng.i64(1..64));
        let derived = self.offset(&base, bytes);
        let deopt = list((0..self.pick(&[0, 1, 3, 20])).map(|_| {
            let width = self.pick(&[32, 64]).min(self.arch.pointer_bits());
            self.integer(width, 0)
        }));
        let (statepoint, relocate) = ("@llvm.experimental.gc.statepoint.p0", "@llvm.experimental.gc.relocate.p1");
        self.heading.extend([
            format!("declare void @{name}()"),
            format!("declare token {statepoint}(i64, i32, ptr, i32, i32, ...)"),
            format!("declare ptr addrspace(1) {relocate}(token, i32, i32)"),
        ]);
        let token = self.named(format_args!(
            "call token (i64, i32, ptr, i32, i32, ...) {statepoint}(i64 1, i32 0, ptr elementtype(void ()) @{name}, i32 0, \
             i32 0, i32 0, i32 0) [\"deopt\"({deopt}), \"gc-live\"({base}, {derived})]"
        ));
        self.stubs.push(Stub { name, returns: Vec::new() });
        let [base, derived] = [0, 1].map(|n| {
            self.emit(Ty::Managed, format_args!("call ptr addrspace(1) {relocate}(token {token}, i32 0, i32 {n})"))
        });
        self.variables[index].value = base;
        self.observe(&derived);
    }
}
