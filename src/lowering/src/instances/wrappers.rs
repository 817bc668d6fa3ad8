//! The functions that no module contains. They are ordinary Larva IR, without a source, so traces leave them out.

use larva_abi::entry::{Info, MAX_ARGUMENTS, Outcome};
use larva_ir::{
    BodyBuilder, Callee, Entry, EntryStyle, Function, FunctionId, FunctionRef, Intrinsic, Local, LocalId, Module,
    Operand, Place, PointerKind, Primitive, Requirement, Rvalue, Table, TerminatorKind, Type,
};

fn unnamed(ty: Type) -> Local {
    Local { ty, name: None }
}

/// A function with this signature and no blocks.
pub(super) fn declaration(parameters: impl Iterator<Item = Type>, result: Type) -> Function {
    Function { blocks: Table::new(), ..BodyBuilder::new("".into(), parameters.map(unnamed), result).finish() }
}

/// The function that [`larva_abi::entry::FUNCTION_SYMBOL`] describes. Without an entry it only initialises.
pub(super) fn entry(module: &Module) -> Function {
    let mut body = BodyBuilder::new("entry".into(), [Type::I64; MAX_ARGUMENTS].map(unnamed), Type::I64);
    let nothing = body.new_local(Type::UNIT, None);
    for &initializer in &module.initializers {
        body.call(nothing, Callee::Direct(initializer.into()), Vec::new(), Vec::new());
    }
    if let Some(entry) = &module.entry {
        call_entry(&mut body, module, entry);
    }
    body.terminate(TerminatorKind::Return);
    body.finish()
}

fn call_entry(body: &mut BodyBuilder, module: &Module, entry: &Entry) {
    let target = &module.functions[entry.function];
    let words = target.arguments().zip(target.parameters());
    let arguments = words.map(|(word, ty)| body.temporary(ty, Rvalue::Cast(word.into(), ty)).into()).collect();
    let result = body.new_local(target.result(), None);
    body.call(result, Callee::Direct(entry.function.into()), arguments, Vec::new());
    match target.result().as_primitive() {
        Some(primitive) if primitive.is_float() => {
            let double = body.temporary(Type::F64, Rvalue::Cast(result.into(), Type::F64));
            body.assign(LocalId::RESULT, Rvalue::Intrinsic(Intrinsic::F64Bits, vec![double.into()]));
        }
        Some(_) => body.assign(LocalId::RESULT, Rvalue::Cast(result.into(), Type::I64)),
        None => {}
    }
}

pub(crate) fn entry_info(module: &Module) -> Info {
    let Some(entry) = &module.entry else {
        return Info { accepts_any_words: true, argument_count: 0, result: Outcome::Nothing };
    };
    let target = &module.functions[entry.function];
    let is_program = entry.style == EntryStyle::Program;
    let result = match target.result().as_primitive() {
        None => Outcome::Nothing,
        Some(Primitive::Bool) => Outcome::Boolean,
        Some(Primitive::F32 | Primitive::F64) => Outcome::Float,
        Some(_) if is_program => Outcome::ExitCode,
        Some(integer) if integer.is_signed() => Outcome::Signed,
        Some(_) => Outcome::Unsigned,
    };
    Info { accepts_any_words: is_program, argument_count: target.argument_count as u8, result }
}

/// Only calls a function that is not generic.
pub(super) fn forwarding(module: &Module, id: FunctionId) -> Function {
    let target = &module.functions[id];
    let mut body = BodyBuilder::new(target.name.clone(), target.parameters().map(unnamed), target.result());
    body.call(LocalId::RESULT, Callee::Direct(id.into()), target.arguments().map(Operand::from).collect(), Vec::new());
    body.terminate(TerminatorKind::Return);
    body.finish()
}

/// Takes the receiver of `method` by reference, and passes it on by value.
pub(super) fn unboxing(module: &Module, method: &FunctionRef) -> Function {
    let target = &module.functions[method.id];
    let mut parameters: Vec<_> = target.parameters().map(|ty| ty.substitute(&method.type_arguments)).collect();
    parameters[0] = Type::pointer(PointerKind::Borrow, parameters[0]);
    let result = target.result().substitute(&method.type_arguments);
    let mut body = BodyBuilder::new(target.name.clone(), parameters.into_iter().map(unnamed), result);
    let mut arguments: Vec<Operand> = target.arguments().map(Operand::from).collect();
    arguments[0] = Place::from(LocalId(1)).deref().into();
    body.call(LocalId::RESULT, Callee::Direct(method.clone()), arguments, Vec::new());
    body.terminate(TerminatorKind::Return);
    body.finish()
}

pub(super) fn requirement(wanted: &Requirement) -> Function {
    let mut body = BodyBuilder::new(wanted.name.clone(), wanted.parameters.iter().copied().map(unnamed), wanted.result);
    let arguments =
        (1..=wanted.parameters.len() as u32).map(|argument| Operand::Move(LocalId(argument).into())).collect();
    body.call(LocalId::RESULT, Callee::Required(wanted.clone()), arguments, Vec::new());
    body.terminate(TerminatorKind::Return);
    body.finish()
}
