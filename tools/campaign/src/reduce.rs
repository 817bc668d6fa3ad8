//! Shrinks a program while it keeps failing in the same way.
//!
//! Each candidate gets its expected behaviour from the evaluator afresh, so a cut may change what the program does. A
//! cut that leaves it ill-formed fails to build, which is another symptom, and is undone.

use std::collections::HashSet;
use std::io;

use crate::case::Case;
use crate::compiler::{Compiler, Failure};
use crate::evaluate::last_values;
use crate::print;
use crate::tree::{Literal, Name, Node, Op, Program, Type};

pub fn reduce(compiler: &Compiler, program: Program, failure: Failure) -> io::Result<(Case, Failure)> {
    let mut reducer = Reducer { compiler, program, failure, tried: HashSet::new() };
    loop {
        let before = reducer.tried.len();
        reducer.cut_nodes(shorter_blocks)?;
        reducer.cut_declarations()?;
        reducer.cut_nodes(simpler_nodes)?;
        if reducer.tried.len() == before {
            let case = Case::new(&reducer.program, [reducer.failure.detour]);
            return Ok((case.expect("it has been evaluated"), reducer.failure));
        }
    }
}

struct Reducer<'a> {
    compiler: &'a Compiler,
    program: Program,
    failure: Failure,
    tried: HashSet<String>,
}

/// What might stand in the place of a node, given the last value that it had.
type Replacements = fn(&Node, Option<Literal>) -> Vec<Node>;

impl Reducer<'_> {
    /// Takes the candidate if it still fails.
    fn attempt(&mut self, mut candidate: Program) -> io::Result<bool> {
        drop_unused(&mut candidate);
        let case = declares_all_variables(&candidate).then(|| Case::new(&candidate, [self.failure.detour])).flatten();
        let Some(case) = case.filter(|case| self.tried.insert(case.source.clone())) else { return Ok(false) };
        let failure = self.compiler.check(&case, &self.failure.configuration)?;
        let Some(failure) = failure.filter(|it| it.symptom == self.failure.symptom) else { return Ok(false) };
        (self.program, self.failure) = (candidate, failure);
        Ok(true)
    }

    fn cut_nodes(&mut self, replacements: Replacements) -> io::Result<()> {
        let mut position = 0;
        'nodes: loop {
            let Some(node) = self.program.nodes().nth(position) else { return Ok(()) };
            let last_value = last_values(&self.program, self.failure.detour).remove(&std::ptr::from_ref(node));
            for replacement in replacements(node, last_value) {
                let mut candidate = self.program.clone();
                let mut seen = 0..;
                candidate.visit_mut(|node| {
                    if seen.next() == Some(position) {
                        *node = replacement.clone();
                    }
                });
                if self.attempt(candidate)? {
                    continue 'nodes;
                }
            }
            position += 1;
        }
    }

    fn cut_declarations(&mut self) -> io::Result<()> {
        let original = self.program.clone();
        for function in &original.functions {
            self.edit(|it| {
                it.functions.retain(|it| it.owner.is_none() || (it.owner, it.name) != (function.owner, function.name))
            })?;
            function.parameters.iter().try_for_each(|parameter| self.edit(|it| drop_parameter(it, parameter.name)))?;
        }
        for declaration in &original.types {
            declaration.fields.iter().try_for_each(|field| self.edit(|it| drop_field(it, field.name)))?;
            let name = declaration.name;
            self.edit(|it| it.types.iter_mut().filter(|it| it.name == name).for_each(|it| it.interfaces.clear()))?;
            self.edit(|it| it.types.iter_mut().filter(|it| it.name == name).for_each(|it| it.base = None))?;
        }
        Ok(())
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Program)) -> io::Result<()> {
        let mut candidate = self.program.clone();
        edit(&mut candidate);
        self.attempt(candidate).map(drop)
    }
}

/// A block without half of its statements, then a quarter and so on, the last ones first.
fn shorter_blocks(node: &Node, _: Option<Literal>) -> Vec<Node> {
    let count = if node.op == Op::Block { node.children.len() } else { 0 };
    let sizes = std::iter::successors(Some(count), |size| Some(size / 2)).take_while(|&size| size > 0);
    let cuts = sizes.flat_map(|size| (0..count).step_by(size).rev().map(move |start| start..count.min(start + size)));
    cuts.map(|cut| Node::block([&node.children[..cut.start], &node.children[cut.end..]].concat())).collect()
}

fn simpler_nodes(node: &Node, last_value: Option<Literal>) -> Vec<Node> {
    match (&node.op, &node.ty) {
        (Op::Block, _) => node.children.iter().enumerate().flat_map(|(index, it)| splices(node, index, it)).collect(),
        (Op::Literal(_), _) | (_, Type::Void) => Vec::new(),
        (_, ty) => {
            let plain = match ty {
                Type::Bool => Some(Node::literal(Literal::Bool(false), Type::Bool)),
                Type::Number(_) => Some(Node::integer(1, ty)),
                Type::Optional(_) => Some(Node::literal(Literal::Null, ty.clone())),
                _ => None,
            };
            let known = last_value.map(|literal| Node::literal(literal, ty.clone()));
            let parts = node.descendants().skip(1).filter(|it| it.ty == *ty).take(4).cloned();
            known.or(plain).into_iter().chain(parts).collect()
        }
    }
}

/// The block with one statement replaced by the contents of one of its own blocks, or by one of its calls.
fn splices(block: &Node, index: usize, statement: &Node) -> Vec<Node> {
    let is_call = |it: &&Node| matches!(it.op, Op::Call(..) | Op::Method(_) | Op::Invoke);
    let calls = statement.descendants().skip(1).filter(is_call).map(std::slice::from_ref);
    let inner_blocks = [statement].into_iter().chain(&statement.children).filter(|it| it.op == Op::Block);
    let contents = inner_blocks.map(|it| &it.children[..]).chain(calls);
    contents.map(|it| Node::block([&block.children[..index], it, &block.children[index + 1..]].concat())).collect()
}

fn drop_parameter(program: &mut Program, parameter: Name) {
    let mut place = None;
    for function in &mut program.functions {
        if let Some(index) = function.parameters.iter().position(|it| it.name == parameter) {
            function.parameters.remove(index);
            place = Some((function.name, index));
        }
    }
    let Some((function, index)) = place else { return };
    program.visit_mut(|node| match node.op {
        Op::Call(name, _) | Op::BaseMethod(_, name) if name == function => drop(node.children.remove(index)),
        Op::Method(name) if name == function => drop(node.children.remove(index + 1)),
        _ => {}
    });
}

fn drop_field(program: &mut Program, field: Name) {
    let original = program.clone();
    program.types.iter_mut().for_each(|declaration| declaration.fields.retain(|it| it.name != field));
    program.visit_mut(|node| {
        let index = || original.constructor_parameters(&node.ty).iter().position(|it| it.name == field);
        if let Some(index) = (node.op == Op::New).then(index).flatten() {
            node.children.remove(index);
        }
    });
}

/// Drops the functions, statics and types that nothing else mentions.
fn drop_unused(program: &mut Program) {
    loop {
        let sizes = |it: &Program| (it.functions.len(), it.statics.len(), it.types.len());
        let before = sizes(program);
        let used = program.nodes().filter_map(|node| match node.op {
            Op::Call(name, _) | Op::Method(name) | Op::BaseMethod(_, name) | Op::Static(name) => Some(name),
            _ => None,
        });
        let used: HashSet<_> = used.collect();
        program.functions.retain(|it| used.contains(&it.name));
        program.statics.retain(|it| used.contains(&it.0));
        for name in program.types.iter().map(|it| it.name).collect::<Vec<_>>() {
            let mut without = program.clone();
            without.types.retain(|it| it.name != name);
            without.functions.retain(|it| it.owner != Some(name));
            if !print::source(&without).split(|it: char| !it.is_alphanumeric()).any(|word| word == name.to_string()) {
                *program = without;
            }
        }
        if sizes(program) == before {
            return;
        }
    }
}

/// This spares most of the builds that would fail.
fn declares_all_variables(program: &Program) -> bool {
    let parameters = program.functions.iter().flat_map(|it| &it.parameters).map(|it| it.name);
    let mut declared: HashSet<_> = parameters.chain([Name::THIS]).collect();
    for node in program.nodes() {
        match &node.op {
            Op::Declare(name) | Op::For(name) | Op::Range { counter: name, .. } => declared.extend([*name]),
            Op::Is(variable) | Op::Each(variable) => declared.extend([variable.name]),
            Op::Lambda(variables) => declared.extend(variables.iter().map(|it| it.name)),
            Op::Try(variables) => declared.extend(variables.iter().flatten().map(|it| it.name)),
            Op::Variable(name) if !declared.contains(name) => return false,
            _ => {}
        }
    }
    true
}
