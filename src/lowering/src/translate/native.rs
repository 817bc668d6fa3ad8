//! The functions through which every call to C and from C goes.
//!
//! C has no chain of frames to follow, so each call of it leaves a record from which the collector takes up the walk.
//! These functions are never inlined and hold no handle, which is what makes the record complete.

use larva_abi::WORD;
use larva_abi::functions::{self, RuntimeFunction};
use larva_ir::{Name, Primitive, Type};

use super::Translated;
use super::conventions::{CType, Parameter, Signature};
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
    let result_parts = result.shape.result_parts(world.types.target);
    let result_pointer = result_parts.is_none().then(|| parameter(out, ValueType::Address));
    let received: Vec<_> = signature.arguments.iter().map(|argument| receive(out, argument)).collect();
    let result_memory = result.is_value().then(|| memory_for(out, result));
    let stack = (signature.stack_bytes > 0).then(|| zeroed(out, signature.stack_bytes));
    let in_stack = |offset| Address::from(stack.expect("something lies on the stack")).plus(offset);
    for &(argument, offset) in &signature.stacked {
        let (ty, value) = (&signature.arguments[argument], received[argument]);
        if ty.whole().is_some() {
            let value = if signature.is_packed { value } else { widened(out, value, passed[argument]) };
            out.store(in_stack(offset), value, Alias::Any);
        } else {
            let target = out.materialize(in_stack(offset));
            copy(out, target, value, ty);
        }
    }
    let arguments = signature.parameters.iter().map(|&(parameter, ty)| match parameter {
        Parameter::ResultAddress => result_memory.expect("only a value is returned in memory"),
        Parameter::Whole(argument) => widened(out, received[argument], passed[argument]),
        Parameter::Piece { argument, offset } => {
            out.load(ty, Address::from(received[argument]).plus(offset), Alias::Any)
        }
        Parameter::Stack(offset) => out.load(ty, in_stack(offset), Alias::Any),
        Parameter::Filler => out.word(0),
    });
    let arguments = arguments.collect();

    let record = slot(out, world.types.target.transition_bytes, WORD);
    out.call_runtime(functions::CALL_OUT, &[record]);
    let code = match import {
        Some((library, symbol)) => find_once(out, library, symbol, needs),
        None => parameter(out, ValueType::Address),
    };
    let call = Call::new(Callee::Indirect(code), arguments, true, false);
    let call = Call { has_result_address: signature.has_result_register, ..call };
    let words = out.call(call, result.pieces().iter().map(|&(_, ty)| ty));
    out.call_runtime(functions::CALL_OUT_END, &[record]);

    let Some(memory) = result_memory else {
        let results = words.into_iter().map(|word| normalized(out, word, result.shape.ty)).collect();
        return end(out, results);
    };
    for (word, &(offset, _)) in words.into_iter().zip(result.pieces()) {
        out.store(Address::from(memory).plus(offset), word, Alias::Any);
    }
    if let Some(pointer) = result_pointer {
        copy(out, pointer, memory, result);
    }
    let results = load_parts(out, memory, result_parts.unwrap_or_default());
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
    let (received, result_address) = receive_from_c(out, &signature, &parameters);

    let context = out.call_runtime(functions::CALL_IN, &[])[0];
    let result_memory = result.is_value().then(|| memory_for(out, result));
    let result_parts = result.shape.result_parts(world.types.target);
    let mut arguments: Vec<_> = [context].into_iter().chain(result_memory.filter(|_| result_parts.is_none())).collect();
    for (argument, value) in signature.arguments.iter().zip(received) {
        match (&argument.shape.parts, value) {
            (Some(parts), Some(memory)) if argument.is_value() => arguments.extend(load_parts(out, memory, parts)),
            _ => arguments.extend(value),
        }
    }
    let callee = Callee::Direct(world.instances.table[target].symbol.clone());
    let call = Call::new(callee, arguments, true, world.has_flag(target));
    let scalars = out.call(call, result_parts.into_iter().flatten().map(|part| part.ty));
    let end_call = |out: &mut Builder<'_>| {
        let RuntimeFunction { symbol, preserves_registers, .. } = functions::CALL_IN_END;
        let callee = Callee::External { symbol: symbol.into(), effect: Effect::Opaque, preserves_registers };
        out.call(Call::new(callee, vec![context], false, false), None);
    };
    if world.effects.of_instance(target).may_throw {
        // The runtime finds the exception in the context, and does not return.
        let (returned, threw) = (out.new_block(), out.new_cold_block());
        out.terminate(Terminator::AfterCall { returned, threw });
        out.block = threw;
        end_call(out);
        out.block = returned;
    }
    end_call(out);

    let Some(memory) = result_memory else {
        let results = scalars.into_iter().map(|scalar| widened(out, scalar, result.shape.ty)).collect();
        return end(out, results);
    };
    store_parts(out, memory, result_parts.unwrap_or_default(), &scalars);
    if let Some(address) = result_address {
        copy(out, address, memory, result);
        return end(out, Vec::from_iter((!signature.has_result_register).then_some(address)));
    }
    let words =
        result.pieces().iter().map(|&(offset, ty)| out.load(ty, Address::from(memory).plus(offset), Alias::Any));
    let words = words.collect();
    end(out, words)
}

/// Adds C's parameters. Gives for each argument a scalar itself or the memory that holds a value, and the address for the result.
fn receive_from_c(out: &mut Builder<'_>, signature: &Signature, types: &[Type]) -> (Vec<Option<Value>>, Option<Value>) {
    let (mut received, mut result_address) = (vec![None; types.len()], None);
    let stack = (signature.stack_bytes > 0).then(|| zeroed(out, signature.stack_bytes));
    let in_stack = |offset| Address::from(stack.expect("something lies on the stack")).plus(offset);
    for &(role, ty) in &signature.parameters {
        let word = parameter(out, ty);
        match role {
            Parameter::ResultAddress => result_address = Some(word),
            Parameter::Whole(argument) => received[argument] = Some(normalized(out, word, types[argument])),
            Parameter::Piece { argument, offset } => {
                let memory = *received[argument].get_or_insert_with(|| memory_for(out, &signature.arguments[argument]));
                out.store(Address::from(memory).plus(offset), word, Alias::Any);
            }
            Parameter::Stack(offset) => out.store(in_stack(offset), word, Alias::Any),
            Parameter::Filler => {}
        }
    }
    if signature.has_result_register {
        out.function.parameter_facts[0] = Fact::ResultAddress;
    }
    for &(argument, offset) in &signature.stacked {
        let whole = signature.arguments[argument].whole().map(|ty| out.load(ty, in_stack(offset), Alias::Any));
        let whole = whole.map(|value| normalized(out, value, types[argument]));
        received[argument] = Some(whole.unwrap_or_else(|| out.materialize(in_stack(offset))));
    }
    (received, result_address)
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

fn slot(out: &mut Builder<'_>, bytes: u32, alignment: u32) -> Value {
    let slot = out.function.slots.push(Slot { bytes, alignment, roots: Vec::new() });
    out.value(ValueType::Address, Op::SlotAddress(slot))
}

fn memory_for(out: &mut Builder<'_>, value: &CType) -> Value {
    zeroed(out, value.shape.layout.size)
}

/// Whole words, since padding is loaded along with the fields. Windows wants a copy that it is given aligned so.
fn zeroed(out: &mut Builder<'_>, bytes: u32) -> Value {
    let bytes = bytes.next_multiple_of(WORD).max(WORD);
    let target = slot(out, bytes, 2 * WORD);
    out.effect(Op::ZeroMemory { target, bytes: bytes.into() });
    target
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
