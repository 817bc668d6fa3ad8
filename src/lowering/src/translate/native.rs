//! The functions through which every call to C and from C goes.
//!
//! C has no chain of frames to follow, so each call of it leaves a record from which the collector takes up the walk.
//! These functions are never inlined and hold no handle, which is what makes the record complete.

use larva_abi::WORD;
use larva_abi::functions::{self, RuntimeFunction, TRANSITION_BYTES};
use larva_ir::{Name, Primitive, Type};
use smallvec::SmallVec;

use crate::World;
use crate::data::Needs;
use crate::instances::{Instance, InstanceId};
use crate::low::{
    Alias, BlockId, Builder, Call, Callee, Comparison, Effect, Fact, Inlining, Op, Slot, Terminator, Value, ValueType,
};
use crate::shapes::primitive_type;

/// The scalar of a type that crosses to C; `None` for unit.
fn scalar(ty: Type) -> Option<ValueType> {
    (ty != Type::UNIT).then(|| ty.as_primitive().map_or(ValueType::Address, primitive_type))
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

/// Adds the parameters, and gives the arguments with their types.
fn begin(out: &mut Builder<'_>, instance: &Instance, takes_context: bool) -> Vec<(Value, Type)> {
    out.function.inlining = Inlining::Never;
    if takes_context {
        out.add_parameter(BlockId::ENTRY, ValueType::Address);
    }
    let typed = instance.body.parameters().filter_map(|ty| Some((scalar(ty)?, ty)));
    let arguments = typed.map(|(scalar, ty)| (out.add_parameter(BlockId::ENTRY, scalar), ty)).collect();
    out.function.parameter_facts = vec![Fact::None; out.function.parameters().len()];
    arguments
}

fn end(out: &mut Builder<'_>, results: Vec<Value>) {
    out.function.results = results.iter().map(|&result| out.type_of(result)).collect();
    out.terminate(Terminator::Return(results));
}

pub(super) fn call_out(out: &mut Builder<'_>, instance: &Instance, import: Option<&(Name, Name)>, needs: &mut Needs) {
    let mut arguments = begin(out, instance, true);
    let record = out.function.slots.push(Slot { bytes: TRANSITION_BYTES, alignment: WORD, roots: Vec::new() });
    let record = out.value(ValueType::Address, Op::SlotAddress(record));
    out.call_runtime(functions::CALL_OUT, &[record]);
    let code = match import {
        Some((library, symbol)) => find_once(out, library, symbol, needs),
        None => arguments.pop().expect("the address is the last argument").0,
    };
    let arguments = arguments.into_iter().map(|(value, ty)| widened(out, value, ty)).collect();
    let result = instance.body.result();
    let results = out
        .call(Call { callee: Callee::Indirect(code), arguments, may_collect: true, has_flag: false }, scalar(result));
    out.call_runtime(functions::CALL_OUT_END, &[record]);
    let results = results.into_iter().map(|value| normalized(out, value, result)).collect();
    end(out, results);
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

pub(super) fn call_in(out: &mut Builder<'_>, instance: &Instance, world: World<'_>, target: InstanceId) {
    let arguments = begin(out, instance, false);
    let context = out.call_runtime(functions::CALL_IN, &[])[0];
    let arguments = std::iter::once(context).chain(arguments.into_iter().map(|(value, ty)| normalized(out, value, ty)));
    let callee = Callee::Direct(world.instances.table[target].symbol.clone());
    // The flag goes untested: the runtime finds the exception in the context.
    let call = Call { callee, arguments: arguments.collect(), may_collect: true, has_flag: world.has_flag(target) };
    let result = instance.body.result();
    let results: SmallVec<_> = out.call(call, scalar(result));
    let RuntimeFunction { symbol, preserves_registers, .. } = functions::CALL_IN_END;
    let callee = Callee::External { symbol: symbol.into(), effect: Effect::Opaque, preserves_registers };
    out.call(Call { callee, arguments: vec![context], may_collect: false, has_flag: false }, None);
    let results = results.into_iter().map(|value| widened(out, value, result)).collect();
    end(out, results);
}
