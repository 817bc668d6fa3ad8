//! The functions through which every call to C and from C goes.
//!
//! C has no chain of frames to follow, so each call of it leaves a record from which the collector takes up the walk.
//! These functions are never inlined and hold no handle, which is what makes the record complete.

use larva_abi::WORD;
use larva_abi::functions::{self, RuntimeFunction, TRANSITION_BYTES};
use larva_ir::{Name, Primitive, Type};

use super::Translated;
use super::system_v::{CType, Parameter, Signature};
use crate::World;
use crate::data::Needs;
use crate::instances::{Instance, InstanceId};
use crate::low::{
    Address, Alias, BlockId, Builder, Call, Callee, Comparison, Effect, Fact, Inlining, Op, Slot, Terminator, Value,
    ValueType,
};
use crate::shapes::Part;

/// `import` is the library and the symbol. Without it, the last argument is the address of the C function.
pub(super) fn call_out(
    out: &mut Builder<'_>,
    instance: &Instance,
    world: World<'_>,
    import: Option<&(Name, Name)>,
    needs: &mut Needs,
) -> Translated {
    let parameters: Vec<_> = instance.body.parameters().collect();
    let passed = &parameters[..parameters.len() - usize::from(import.is_none())];
    let signature = Signature::of(world.types, passed, instance.body.result())?;
    let result = &signature.result;
    parameter(out, ValueType::Address);
    let result_pointer = result.shape.result_parts().is_none().then(|| parameter(out, ValueType::Address));
    let received: Vec<_> = signature.arguments.iter().map(|argument| receive(out, argument)).collect();
    let result_memory = result.is_value().then(|| memory_for(out, result));
    let arguments = signature.parameters.iter().map(|&(parameter, ty)| match parameter {
        Parameter::ResultAddress => result_memory.expect("only a value is returned in memory"),
        Parameter::Word { argument, index } if signature.arguments[argument].is_value() => {
            out.load(ty, word_of(received[argument], index), Alias::Any)
        }
        Parameter::Word { argument, .. } => widened(out, received[argument], passed[argument]),
        Parameter::Filler => out.word(0),
    });
    let arguments = arguments.collect();

    let record = slot(out, TRANSITION_BYTES);
    out.call_runtime(functions::CALL_OUT, &[record]);
    let code = match import {
        Some((library, symbol)) => find_once(out, library, symbol, needs),
        None => parameter(out, ValueType::Address),
    };
    let call = Call::new(Callee::Indirect(code), arguments, true, false);
    let words = out.call(call, result.words.iter().copied().filter(|_| !result.is_in_memory()));
    out.call_runtime(functions::CALL_OUT_END, &[record]);

    let Some(memory) = result_memory else {
        let results = words.into_iter().map(|word| normalized(out, word, result.shape.ty)).collect();
        return end(out, results);
    };
    words.into_iter().enumerate().for_each(|(index, word)| out.store(word_of(memory, index), word, Alias::Any));
    if let Some(pointer) = result_pointer {
        copy(out, pointer, memory, result);
    }
    let results = load_parts(out, memory, result.shape.result_parts().unwrap_or_default());
    end(out, results)
}

/// Adds the parameters of an argument from compiled code. Gives a scalar itself, and the memory that holds a value.
fn receive(out: &mut Builder<'_>, argument: &CType) -> Value {
    let Some(parts) = &argument.shape.parts else {
        let (source, memory) = (parameter(out, ValueType::Address), memory_for(out, argument));
        copy(out, memory, source, argument);
        return memory;
    };
    let scalars: Vec<_> = parts.iter().map(|part| parameter(out, part.ty)).collect();
    if let (&[scalar], false) = (&scalars[..], argument.is_value()) {
        return scalar;
    }
    let memory = memory_for(out, argument);
    store_parts(out, memory, parts, &scalars);
    memory
}

fn find_once(out: &mut Builder<'_>, library: &str, symbol: &str, needs: &mut Needs) -> Value {
    let cache = needs.native_address(library, symbol);
    let cache = out.symbol(cache).into();
    let known = out.load(ValueType::Address, cache, Alias::Any);
    let (missing, done) = (out.new_cold_block(), out.new_block());
    let is_known = out.compare_constant(Comparison::Ne, known, 0);
    out.continue_if(is_known, missing);
    out.jump(done, &[known]);
    out.block = missing;
    let names = [library, symbol].map(|name| out.symbol(needs.c_string(name)));
    let found = out.call_runtime(functions::FIND_NATIVE, &names)[0];
    out.store(cache, found, Alias::Any);
    out.jump(done, &[found]);
    out.block = done;
    out.add_parameter(done, ValueType::Address)
}

pub(super) fn call_in(out: &mut Builder<'_>, instance: &Instance, world: World<'_>, target: InstanceId) -> Translated {
    let parameters: Vec<_> = instance.body.parameters().collect();
    let signature = Signature::of(world.types, &parameters, instance.body.result())?;
    let result = &signature.result;
    // For each argument, a scalar itself or the memory that holds a value.
    let mut received: Vec<_> =
        signature.arguments.iter().map(|it| it.is_value().then(|| memory_for(out, it))).collect();
    let mut result_address = None;
    for &(role, ty) in &signature.parameters {
        let word = parameter(out, ty);
        match role {
            Parameter::ResultAddress => result_address = Some(word),
            Parameter::Word { argument, index } => match received[argument] {
                Some(memory) => out.store(word_of(memory, index), word, Alias::Any),
                None => received[argument] = Some(normalized(out, word, parameters[argument])),
            },
            Parameter::Filler => {}
        }
    }

    let context = out.call_runtime(functions::CALL_IN, &[])[0];
    let result_memory = result.is_value().then(|| memory_for(out, result));
    let result_parts = result.shape.result_parts();
    let mut arguments: Vec<_> = [context].into_iter().chain(result_memory.filter(|_| result_parts.is_none())).collect();
    for (argument, value) in signature.arguments.iter().zip(received) {
        match (&argument.shape.parts, value) {
            (Some(parts), Some(memory)) if argument.is_value() => arguments.extend(load_parts(out, memory, parts)),
            _ => arguments.extend(value),
        }
    }
    let callee = Callee::Direct(world.instances.table[target].symbol.clone());
    // The flag goes untested: the runtime finds the exception in the context.
    let call = Call::new(callee, arguments, true, world.has_flag(target));
    let scalars = out.call(call, result_parts.into_iter().flatten().map(|part| part.ty));
    let RuntimeFunction { symbol, preserves_registers, .. } = functions::CALL_IN_END;
    let callee = Callee::External { symbol: symbol.into(), effect: Effect::Opaque, preserves_registers };
    out.call(Call::new(callee, vec![context], false, false), None);

    let Some(memory) = result_memory else {
        let results = scalars.into_iter().map(|scalar| widened(out, scalar, result.shape.ty)).collect();
        return end(out, results);
    };
    store_parts(out, memory, result_parts.unwrap_or_default(), &scalars);
    if let Some(address) = result_address {
        copy(out, address, memory, result);
        return end(out, vec![address]);
    }
    let words = result.words.iter().enumerate().map(|(index, &ty)| out.load(ty, word_of(memory, index), Alias::Any));
    let words = words.collect();
    end(out, words)
}

/// C expects an integer to be extended to 32 bits.
fn widened(out: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    match ty.as_primitive() {
        Some(primitive) if primitive.bytes() < 4 => out.resize(value, Primitive::is_signed(primitive), ValueType::I32),
        _ => value,
    }
}

/// C may give any byte but zero for true.
fn normalized(out: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if ty == Type::BOOL { out.compare_constant(Comparison::Ne, value, 0) } else { value }
}

fn parameter(out: &mut Builder<'_>, ty: ValueType) -> Value {
    out.function.parameter_facts.push(Fact::None);
    out.add_parameter(BlockId::ENTRY, ty)
}

fn end(out: &mut Builder<'_>, results: Vec<Value>) -> Translated {
    out.function.inlining = Inlining::Never;
    out.function.results = results.iter().map(|&result| out.type_of(result)).collect();
    out.terminate(Terminator::Return(results));
    Ok(())
}

fn slot(out: &mut Builder<'_>, bytes: u32) -> Value {
    let slot = out.function.slots.push(Slot { bytes, alignment: WORD, roots: Vec::new() });
    out.value(ValueType::Address, Op::SlotAddress(slot))
}

/// Whole words, and zeroed, since padding is loaded along with the fields.
fn memory_for(out: &mut Builder<'_>, value: &CType) -> Value {
    let bytes = value.shape.layout.size.next_multiple_of(WORD).max(WORD);
    let target = slot(out, bytes);
    out.effect(Op::ZeroMemory { target, bytes: bytes.into() });
    target
}

fn word_of(memory: Value, index: usize) -> Address {
    Address::from(memory).plus(index as u32 * WORD)
}

fn copy(out: &mut Builder<'_>, target: Value, source: Value, value: &CType) {
    let bytes = out.word(value.shape.layout.size.into());
    out.effect(Op::CopyMemory { target, source, bytes });
}

fn load_parts(out: &mut Builder<'_>, memory: Value, parts: &[Part]) -> Vec<Value> {
    parts.iter().map(|part| out.load(part.ty, Address::from(memory).plus(part.offset), Alias::Any)).collect()
}

fn store_parts(out: &mut Builder<'_>, memory: Value, parts: &[Part], scalars: &[Value]) {
    for (part, &scalar) in parts.iter().zip(scalars) {
        out.store(Address::from(memory).plus(part.offset), scalar, Alias::Any);
    }
}
