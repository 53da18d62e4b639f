//! One execution of a case: set the machine up, make the earlier calls and the call itself, and play the stubs.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spillcheck_machine::{
    self as machine, Bits, Costs, Event, Extension, Fault, FaultKind, Guest, Kind, Recording, Scalar, Signature, Watch,
};

use super::scope::{Scope, bits_of, readings};
use super::{Context, expect};
use crate::build::{Language, PANIC_HOOK, parse_signature};
use crate::outcome::Setback;
use crate::problem::{Problem, counted, suggestion};
use crate::profile::readable;
use crate::spec::{Call, Phase, Stub, Text, Value};

const DEFAULT_LIMIT: u64 = 100_000_000;
/// A stub takes as long as this many instructions, so that an endless loop around one ends as soon as any other.
const INSTRUCTIONS_PER_STUB_CALL: u64 = 100;
const MIN_STUB_CALLS: u64 = 100_000;

/// How a call ended.
pub(super) enum End {
    Returned(machine::Value),
    Exited(i32),
    Fault(Fault),
}

/// What the case's own call did.
pub(super) struct Observed {
    pub end: End,
    pub signature: Arc<Signature>,
    /// The status that the program ended with, if it ended.
    pub exit: Option<i32>,
    pub costs: Costs,
    pub recording: Recording,
}

/// Replaces inputs once they are in place; see `constant-time`.
pub(super) trait Variation {
    fn memory(&mut self, scope: &mut Scope) -> Result<(), Problem>;
    fn args(&mut self, args: &mut [machine::Value]) -> Result<(), Problem>;
}

pub(super) struct Trial<'a> {
    pub context: &'a Context<'a>,
    pub scope: Scope,
    /// The stubs that the latest call reached, by their place in the case.
    pub calls: Vec<u32>,
    /// How often each stub has been called in all.
    pub call_counts: Vec<usize>,
    stub_signatures: Vec<Option<Arc<Signature>>>,
    /// With a variation the stated arguments no longer hold, so stubs check nothing.
    variation: Option<&'a mut dyn Variation>,
    limit: u64,
}

pub(super) fn failed(problem: Problem) -> Setback {
    Setback::Failed(Phase::Run, problem)
}

/// Where no IR says how a narrow integer is extended, the way it is written does.
fn extend_as_written(param: &mut machine::Param, value: &Value) {
    if let (Extension::Junk, Kind::Scalar(Scalar::Int(_)), Value::Scalar(text)) =
        (param.extension, &param.ty.kind, value)
    {
        param.extension = if text.as_str().starts_with('-') { Extension::Sign } else { Extension::Zero };
    }
}

impl<'a> Trial<'a> {
    pub fn new(
        context: &'a Context<'a>,
        attempt: machine::Attempt,
        watch: &Watch,
        variation: Option<&'a mut dyn Variation>,
    ) -> Result<Trial<'a>, Setback> {
        let guest = Guest::attempt(&context.linked.image, attempt, watch)?;
        let stubs = context.case.setup.stubs.len();
        Ok(Trial {
            context,
            scope: Scope {
                guest,
                buffers: FxHashMap::default(),
                values: FxHashMap::default(),
                args: Vec::new(),
                blame: None,
            },
            calls: Vec::new(),
            call_counts: vec![0; stubs],
            stub_signatures: vec![None; stubs],
            variation,
            limit: context.case.setup.limit.unwrap_or(DEFAULT_LIMIT),
        })
    }

    pub fn run(&mut self) -> Result<Observed, Setback> {
        let (spec, case) = (self.context.spec, self.context.case);
        let main = Text { text: "main".into(), span: case.name.span };
        let function = case.call.function.as_ref().unwrap_or(&main);
        let (location, mut signature) = self.context.callee(function, &case.call)?;
        let main_args = self.start()?;
        let promised = |name: &str| {
            let args = case.call.args.iter().flat_map(|args| &args.value).zip(&signature.params);
            args.filter(|(arg, _)| matches!(arg, Value::Scalar(text) if text.as_str() == name))
                .map(|(_, param)| param.align)
                .max()
        };
        self.scope.allocate(spec, &case.setup.memory, |name| promised(name).unwrap_or(1))?;
        self.scope.fill(spec, &case.setup.memory)??;
        self.variation.iter_mut().try_for_each(|variation| variation.memory(&mut self.scope))?;
        case.setup.before.iter().try_for_each(|call| self.earlier_call(call))?;

        let mut args = match case.call.function {
            Some(_) => self.arguments(function, &case.call, &mut signature)?,
            None => (signature.params.iter().zip(main_args.into_iter().chain(std::iter::repeat(Vec::new()))))
                .map(|(param, arg)| if arg.len() == param.ty.zero().len() { arg } else { param.ty.zero() })
                .collect(),
        };
        self.variation.iter_mut().try_for_each(|variation| variation.args(&mut args))?;
        if case.call.function.is_some() {
            *self.scope.guest.console() = machine::Console::default();
        }
        self.calls.clear();
        let end = self.call(machine::Call { function: location, signature: &signature, args: &args })?;
        self.scope.args = single_values(&args);
        let (costs, recording) = (self.scope.guest.costs(), self.scope.guest.take_recording());
        let exit = match &end {
            End::Exited(status) => Some(*status),
            End::Returned(value) if case.call.function.is_none() => {
                Some(value.first().map_or(0, |bits| bits.low() as i32))
            }
            _ => None,
        };
        Ok(Observed { end, signature, exit, costs, recording })
    }

    /// Runs what follows a return from `main`, which may print or change the status.
    pub fn finish(&mut self, observed: &mut Observed) -> Result<(), Setback> {
        if let (End::Returned(_), Some(status)) = (&observed.end, observed.exit) {
            let end = match self.scope.guest.begin_exit(status) {
                Ok(false) => return Ok(()),
                Ok(true) => self.drive()?,
                Err(event) => self.end_of(event)?,
            };
            match end {
                End::Exited(status) => observed.exit = Some(status),
                End::Returned(_) => {}
                End::Fault(_) => observed.end = end,
            }
        }
        Ok(())
    }

    /// Does what happens before any function runs, and returns the arguments of `main`.
    fn start(&mut self) -> Result<Vec<machine::Value>, Setback> {
        if self.context.linked.starts_itself {
            return self.scope.guest.run_to_main(self.limit.max(DEFAULT_LIMIT)).or_else(|event| {
                let end = self.end_of(event)?;
                Err(failed(self.abnormal("the start-up code", &end)))
            });
        }
        for function in self.scope.guest.start_without_main()? {
            self.must_return("a constructor", machine::Call { function, signature: &Signature::PROCEDURE, args: &[] })?;
        }
        Ok(Vec::new())
    }

    fn earlier_call(&mut self, call: &Call) -> Result<(), Setback> {
        let Some(name) = &call.function else { return Ok(()) };
        let (function, mut signature) = self.context.callee(name, call)?;
        let args = self.arguments(name, call, &mut signature)?;
        let result =
            self.must_return(&format!("`{name}`"), machine::Call { function, signature: &signature, args: &args });
        match (&call.save, <[Bits; 1]>::try_from(result.map_err(|setback| setback.or_at(name.span))?)) {
            (None, _) => {}
            (Some(save), _) if self.scope.buffers.contains_key(save.as_str()) => {
                return Err(save.problem(format!("`{save}` is a buffer already")).into());
            }
            (Some(save), Ok([bits])) => _ = self.scope.values.insert(save.to_string(), bits),
            (Some(save), Err(_)) => {
                return Err(save.problem(format!("`{name}` does not return a single value to save")).into());
            }
        }
        Ok(())
    }

    fn must_return(&mut self, what: &str, call: machine::Call) -> Result<machine::Value, Setback> {
        match self.call(call)? {
            End::Returned(value) => Ok(value),
            end => {
                if let End::Fault(fault) = &end {
                    self.scope.blame = Some(machine::Blame::Fault(fault.clone()));
                }
                Err(failed(self.abnormal(what, &end)))
            }
        }
    }

    /// The failure of something that should have returned.
    pub fn abnormal(&self, what: &str, end: &End) -> Problem {
        match end {
            End::Fault(fault) => {
                let missed = self.scope.buffers.iter().filter(|(_, object)| Some(object.location) == fault.buffer);
                let name = missed.map(|(name, _)| format!("the access is just outside `{name}`")).min();
                fault_problem(self.scope.image(), what, fault).note(name.unwrap_or_default())
            }
            End::Exited(status) => Problem::new(format!("{what} ended the program with status {status}")),
            End::Returned(_) => Problem::new(format!("{what} returned")),
        }
    }

    fn arguments(
        &mut self,
        name: &Text,
        call: &Call,
        signature: &mut Arc<Signature>,
    ) -> Result<Vec<machine::Value>, Problem> {
        let given = call.args.as_ref().map_or(&[][..], |args| &args.value);
        check_count(name, call.args.as_ref().map_or(name.span, |args| args.span), given.len(), signature)?;
        if call.signature.is_some() {
            Arc::make_mut(signature)
                .params
                .iter_mut()
                .zip(given)
                .for_each(|(param, value)| extend_as_written(param, value));
        }
        self.scope.args.clear();
        let argument = |(value, param): (&Value, &machine::Param)| {
            let bits = bits_of(&self.scope.value(value, &param.ty, false)?);
            match param.byval {
                Some((size, align)) => self.scope.copy(&bits[0], size, align).map(|copy| vec![copy]),
                None => Ok(bits),
            }
            .map_err(|why| Problem::at(value.span(), why))
        };
        given.iter().zip(&signature.params).map(argument).collect()
    }

    fn call(&mut self, call: machine::Call) -> Result<End, Setback> {
        match self.scope.guest.begin(call) {
            Ok(()) => self.drive(),
            // The function has not run yet, so this is no fault of its own.
            Err(Event::Fault(fault)) => Err(fault.message.into()),
            Err(event) => self.end_of(event),
        }
    }

    fn drive(&mut self) -> Result<End, Setback> {
        let stubs = &self.context.case.setup.stubs;
        let most_calls = (self.limit / INSTRUCTIONS_PER_STUB_CALL).max(MIN_STUB_CALLS);
        loop {
            let event = self.scope.guest.run(self.limit);
            let called = if let Event::Stub(name) = &event {
                stubs.iter().position(|stub| stub.name.as_str() == name)
            } else {
                None
            };
            let Some(index) = called else { return self.end_of(event) };
            if self.calls.len() as u64 == most_calls {
                let message = format!("still running after the limit of {most_calls} calls of stubs");
                return Ok(End::Fault(Fault::new(FaultKind::Limit, self.scope.guest.caller(), message)));
            }
            if let Err(event) = self.play(index, &stubs[index])? {
                return self.end_of(event);
            }
        }
    }

    fn end_of(&mut self, event: Event) -> Result<End, Setback> {
        match event {
            Event::Returned(value) => Ok(End::Returned(value)),
            Event::Exited(status) => Ok(End::Exited(status)),
            Event::Fault(fault) => Ok(End::Fault(fault)),
            Event::Stub(name) => Ok(End::Fault(unstubbed(&mut self.scope.guest, &name))),
            Event::CannotJudge(why) => Err(format!("cannot judge: {why}").into()),
            Event::Output => unreachable!("a case does not stream its output"),
        }
    }

    /// Answers one call of a stub. The error within is the machine's objection to the call.
    fn play(&mut self, index: usize, stub: &Stub) -> Result<Result<(), Event>, Setback> {
        let (name, turn) = (&stub.name, self.call_counts[index]);
        self.call_counts[index] += 1;
        self.calls.push(index as u32);
        let Some(reply) = stub.replies.get(if stub.per_call { turn } else { 0 }) else {
            return Err(failed(name.problem(format!(
                "`{name}`: expected at most {}, one for each entry, got another",
                counted(turn, "call")
            ))));
        };
        let mut signature = match &self.stub_signatures[index] {
            Some(signature) => signature.clone(),
            None => self.stub_signatures[index].insert(self.context.stub_signature(stub)?).clone(),
        };
        let args = match self.scope.guest.enter_stub(&signature) {
            Ok(args) => args,
            Err(event) => return Ok(Err(event)),
        };
        self.scope.args = single_values(&args);
        let during = |problem: Problem| failed(problem.note(format!("in call {} of the stub `{name}`", turn + 1)));
        if self.variation.is_none() && !reply.expect.is_empty() {
            let checks = self.context.applicable(&reply.expect);
            if let Some(problem) = expect::in_stub(self, name, &checks, &signature, &args)?.into_iter().next() {
                return Err(during(problem));
            }
        }
        self.scope.fill(self.context.spec, &reply.memory)?.map_err(during)?;
        if let Some((exception, descriptor)) = &reply.throws {
            let pointer = Scalar::Ptr(self.scope.image().target.arch.pointer_bits());
            let address = |text| self.scope.scalar(text, pointer, false).map(|stated| stated.bits.low() as u64);
            let (pointer, type_descriptor) = (address(exception)?, descriptor.as_ref().map(address).transpose()?);
            return Ok(self.scope.guest.throw_from_stub(machine::Exception { pointer, type_descriptor }));
        }
        let result = match &reply.returns {
            Some(value) => bits_of(&self.scope.value(value, &signature.result.ty, false)?),
            None => signature.result.ty.zero(),
        };
        if let (Some(_), Some(value)) = (&stub.signature, &reply.returns) {
            extend_as_written(&mut Arc::make_mut(&mut signature).result, value);
        }
        Ok(self.scope.guest.leave_stub(&signature, &result))
    }
}

fn single_values(args: &[machine::Value]) -> Vec<Option<Bits>> {
    args.iter().map(|arg| if let [bits] = &arg[..] { Some(bits.clone()) } else { None }).collect()
}

pub(super) fn check_count(
    name: &Text,
    span: crate::problem::Span,
    given: usize,
    signature: &Signature,
) -> Result<(), Problem> {
    let wanted = signature.params.len();
    let hint = match signature.params.first() {
        _ if given == wanted => return Ok(()),
        _ if signature.variadic_from.is_some() && given > wanted => {
            "give the types of variadic arguments in `signature`: i32 (ptr, ..., i64)"
        }
        Some(first) if first.sret => "the first is the address of its result",
        _ => "",
    };
    Err(Problem::at(span, format!("`{name}` takes {}, not {given}", counted(wanted, "argument"))).note(hint))
}

/// A fault of `what`, in words.
pub(crate) fn fault_problem(image: &machine::Image, what: &str, fault: &Fault) -> Problem {
    let problem = Problem::new(format!("{what} faulted ({}): {}", fault.kind.name(), fault.message));
    problem.note(fault.pc.map_or_else(String::new, |pc| format!("at {}", image.describe(pc))))
}

/// The fault of reaching a function that nothing defines and no stub stands in for.
pub(crate) fn unstubbed(guest: &mut Guest, name: &str) -> Fault {
    let caller = guest.caller();
    if name == "abort" {
        return Fault::new(FaultKind::Abort, caller, "`abort` was called");
    }
    if name != PANIC_HOOK.0 {
        return Fault::new(
            FaultKind::Undefined,
            caller,
            format!("called `{}`, which has no definition and no stub", readable(name)),
        );
    }
    let target = guest.image().target.clone();
    let args = parse_signature(PANIC_HOOK.1, target.arch).ok().and_then(|signature| guest.enter_stub(&signature).ok());
    let arg = |index: usize| args.as_ref().map_or(0, |args| args[index][0].low() as u64);
    let mut text = |index| {
        let mut bytes = vec![0; arg(index + 1).min(4096) as usize];
        _ = guest.read(target.location(arg(index)), &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let (file, message) = (text(0), text(3));
    Fault::new(
        FaultKind::Panic,
        None,
        format!("panicked at {file}:{}{}{message}", arg(2), if message.is_empty() { "" } else { ": " }),
    )
}

impl Context<'_> {
    /// The location and type of a function that the case calls.
    fn callee(&self, name: &Text, call: &Call) -> Result<(u64, Arc<Signature>), Problem> {
        let image = &self.linked.image;
        let symbol = image
            .symbol(name.as_str())
            .filter(|symbol| symbol.is_code && !image.is_slot(&symbol.name))
            .ok_or_else(|| {
                let functions = image.symbols().iter().filter(|symbol| symbol.is_code && symbol.name != name.as_str());
                let hint = suggestion(name.as_str(), functions.map(|symbol| symbol.name.as_str()));
                let has = |wanted: fn(Language) -> bool| self.built.program.inputs.iter().any(|it| wanted(it.language));
                let advice = match call.function {
                    None => "a case without `call` runs the program from `main`",
                    _ if !hint.is_empty() => "",
                    _ if has(Language::is_rust) => "a Rust function must be `#[unsafe(no_mangle)] pub extern \"C\"`",
                    _ if has(|language| language == Language::C) => "a C function must not be `static` or `inline`",
                    _ => "",
                };
                name.problem(format!("the program defines no function `{name}`{hint}")).note(advice)
            })?;
        if !symbol.is_global && self.built.program.is_compiled() {
            let advice = "a compiler may change how such a function is called; give it external linkage";
            return Err(name.problem(format!("`{name}` is internal to the program")).note(advice));
        }
        let signature = match self.signature(name, call.signature.as_ref())? {
            Some(signature) => signature,
            None if call.function.is_none() => Arc::new(parse_signature(
                &format!("i{0} (i{0}, ptr, ptr)", image.target.arch.pointer_bits().min(32)),
                image.target.arch,
            )?),
            None if call.args.is_none() => Arc::new(Signature::PROCEDURE),
            None => return Err(no_signature(name)),
        };
        Ok((symbol.location, signature))
    }

    fn signature(&self, name: &Text, written: Option<&Text>) -> Result<Option<Arc<Signature>>, Problem> {
        match written {
            Some(text) => Ok(Some(Arc::new(
                parse_signature(text.as_str(), self.built.target.arch).map_err(|why| text.problem(why))?,
            ))),
            None => (self.built.signature(&self.linked.image, name.as_str()))
                .map_err(|why| name.problem(format!("cannot tell the signature of `{name}`: {why}"))),
        }
    }

    fn stub_signature(&self, stub: &Stub) -> Result<Arc<Signature>, Problem> {
        let uses_args = |place: &Text| readings(place.as_str()).any(|(name, _)| name.starts_with('$'));
        let needs_types = stub.replies.iter().any(|reply| {
            reply.returns.is_some()
                || !reply.expect.is_empty()
                || reply.memory.iter().any(|region| uses_args(&region.place))
        });
        match self.signature(&stub.name, stub.signature.as_ref())? {
            None if needs_types => Err(no_signature(&stub.name)),
            found => Ok(found.unwrap_or_else(|| Arc::new(Signature::PROCEDURE))),
        }
    }
}

fn no_signature(name: &Text) -> Problem {
    name.problem(format!("no IR or debug information gives the type of `{name}`"))
        .note("state it, as in `signature: i16 (ptr, i8)`")
}
