//! One function under construction: its blocks, and variables that become phis where ways meet.

use std::fmt::{Display, Write};
use std::ops::{Deref, DerefMut};

use super::loops::Induction;
use super::{Program, Ty, Var};

/// The index of a block.
pub(super) type Label = usize;

#[derive(Default)]
struct Block {
    /// Each edge into the block, with the values that the variables have on it.
    edges: Vec<(Label, Vec<String>)>,
    /// A variable's index, and the phi that it becomes.
    phis: Vec<(usize, Var)>,
    code: String,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub value: Var,
    /// False inside a loop that has no phi for it.
    pub assignable: bool,
}

pub(super) struct Function<'p> {
    program: &'p mut Program,
    blocks: Vec<Block>,
    order: Vec<Label>,
    /// All are read at the end, so their number sets the register pressure.
    pub variables: Vec<Variable>,
    /// Other values that dominate this point.
    pub temporaries: Vec<Var>,
    /// Initialised objects, with their sizes.
    pub objects: Vec<(Var, u64)>,
    pub inductions: Vec<Induction>,
    /// Blocks that code here may leave for: the ends of the loops around it and of the function.
    pub escapes: Vec<Label>,
    /// How often this point may run in one call.
    pub trips: usize,
    /// How many more instructions to aim for.
    pub budget: i32,
    /// The first argument of the next call, if that is the function's call of itself.
    pub depth: Option<Var>,
    pub result: Ty,
    /// Whether it returns a struct of `result` and this.
    pub second_result: Option<Ty>,
}

impl Deref for Function<'_> {
    type Target = Program;

    fn deref(&self) -> &Program {
        self.program
    }
}

impl DerefMut for Function<'_> {
    fn deref_mut(&mut self) -> &mut Program {
        self.program
    }
}

impl<'p> Function<'p> {
    pub fn new(program: &'p mut Program, result: Ty, budget: i32) -> Function<'p> {
        Function {
            program,
            blocks: vec![Block::default()],
            order: vec![0],
            variables: Vec::new(),
            temporaries: Vec::new(),
            objects: Vec::new(),
            inductions: Vec::new(),
            escapes: Vec::new(),
            trips: 1,
            budget,
            depth: None,
            result,
            second_result: None,
        }
    }

    pub fn current(&self) -> Label {
        self.order[self.order.len() - 1]
    }

    pub fn line(&mut self, text: impl Display) {
        let current = self.current();
        self.budget -= 1;
        _ = writeln!(self.blocks[current].code, "  {text}");
    }

    /// An instruction whose result has no [`Ty`], or must not be reused.
    pub fn named(&mut self, text: impl Display) -> String {
        let name = self.fresh("%t");
        self.line(format_args!("{name} = {text}"));
        name
    }

    /// An instruction. Later ones may use its result again, unless that is a pointer.
    pub fn emit(&mut self, ty: Ty, text: impl Display) -> Var {
        let value = Var { ty, name: self.named(text) };
        if !matches!(ty, Ty::Ptr | Ty::Managed | Ty::Walker) {
            self.temporaries.push(value.clone());
        }
        value
    }

    /// An alloca of the entry block, made from anywhere.
    pub fn slot(&mut self, ty: impl Display) -> Var {
        let name = self.fresh("%s");
        self.blocks[0].code.insert_str(0, &format!("  {name} = alloca {ty}\n"));
        Var::pointer(&name)
    }

    pub fn add_variable(&mut self, value: Var, assignable: bool) -> usize {
        self.variables.push(Variable { value, assignable });
        self.variables.len() - 1
    }

    pub fn block(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    /// The operand for an edge from here.
    pub fn edge(&mut self, to: Label) -> String {
        let edge = (self.current(), self.variables.iter().map(|variable| variable.value.name.clone()).collect());
        self.blocks[to].edges.push(edge);
        format!("label %b{to}")
    }

    pub fn jump(&mut self, to: Label) {
        let edge = self.edge(to);
        self.line(format_args!("br {edge}"));
    }

    pub fn branch(&mut self, condition: &Var, if_true: Label, if_false: Label) {
        let (if_true, if_false) = (self.edge(if_true), self.edge(if_false));
        let weights = match self.rng.u8(..16) {
            0 => ", !prof !{!\"branch_weights\", i32 1, i32 2000}",
            1 => ", !prof !{!\"branch_weights\", i32 2000, i32 1}",
            _ => "",
        };
        self.line(format_args!("br {condition}, {if_true}, {if_false}{weights}"));
    }

    /// Goes on in a block whose edges all exist.
    pub fn enter(&mut self, block: Label) {
        self.order.push(block);
        for index in 0..self.variables.len() {
            let edges = &self.blocks[block].edges;
            match edges.iter().all(|edge| edge.1[index] == edges[0].1[index]) {
                true => self.variables[index].value.name = edges[0].1[index].clone(),
                false => self.phi(index),
            }
        }
    }

    /// Goes on in a block that later code may jump back to. Only variables from `counters` on, and the assignable
    /// ones, may differ then.
    pub fn enter_header(&mut self, block: Label, counters: usize) {
        self.order.push(block);
        for index in 0..self.variables.len() {
            if index >= counters || self.variables[index].assignable {
                self.phi(index);
            }
        }
    }

    fn phi(&mut self, index: usize) {
        let current = self.current();
        self.variables[index].value.name = self.fresh("%p");
        self.blocks[current].phis.push((index, self.variables[index].value.clone()));
    }

    /// Runs `write`, whose values dominate nothing that follows.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self)) {
        let lengths = (self.temporaries.len(), self.objects.len(), self.inductions.len(), self.escapes.len());
        write(self);
        self.temporaries.truncate(lengths.0);
        self.objects.truncate(lengths.1);
        self.inductions.truncate(lengths.2);
        self.escapes.truncate(lengths.3);
    }

    pub fn finish(self, heading: &str) {
        let text = &mut self.program.functions;
        _ = writeln!(text, "define {heading} {{");
        for &label in &self.order {
            let Block { edges, phis, code } = &self.blocks[label];
            _ = writeln!(text, "b{label}:");
            for (index, phi) in phis {
                let incoming = edges.iter().map(|(from, values)| format!("[{}, %b{from}]", values[*index]));
                _ = writeln!(text, "  {} = phi {} {}", phi.name, phi.ty, list(incoming));
            }
            text.push_str(code);
        }
        text.push_str("}\n");
    }
}

pub(super) fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
