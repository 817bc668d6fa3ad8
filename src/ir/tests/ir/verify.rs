use larva_ir::{
    BinaryOp, BlockId, BodyBuilder, Callee, Catch, Constant, FunctionId, Intrinsic, LocalId, MethodRef, MethodSlot,
    MethodTable, MethodTarget, Module, Place, PointerKind, Rvalue, StructId, TerminatorKind, Type, verify,
};

use crate::{add_struct, class, function, id_of, module};

const NUMBER: LocalId = LocalId(1);
const ANIMAL: LocalId = LocalId(2);
const SHARED: LocalId = LocalId(3);
const BYTES: LocalId = LocalId(4);

/// `Animal` with one slot, `Ant` derived from it, and `twice(i64) -> i64`.
fn zoo() -> (Module, Type, Type) {
    let mut module = module("zoo");
    let animal = add_struct(&mut module, "Animal", class(None), &[Type::I32]);
    let slot = MethodSlot { name: "legs".into(), parameters: Vec::new(), result: Type::I64, is_static: false };
    module.structs[id_of(animal)].slots.push(slot);
    let ant = add_struct(&mut module, "Ant", class(Some(animal)), &[Type::I32, Type::BOOL]);
    module.functions.push(function("twice", &[Type::I64], Type::I64, |_| {}));
    (module, animal, ant)
}

fn only_error(module: &Module) -> String {
    let errors = verify(module).unwrap_err();
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors[0].to_string()
}

#[track_caller]
fn assert_refused(expected: &str, build: impl FnOnce(&mut BodyBuilder, Type, Type)) {
    let (mut module, animal, ant) = zoo();
    let shared = Type::pointer(PointerKind::Borrow, Type::I64);
    let parameters = [Type::I64, Type::handle(animal), shared, Type::handle(Type::array(Type::U8))];
    module.functions.push(function("f", &parameters, Type::I64, |body| build(body, animal, ant)));
    let error = only_error(&module);
    assert!(error.contains(expected), "{error}");
}

#[test]
fn an_error_names_its_kind_cause_and_statement() {
    assert_refused("error[TypeMismatch]: expected `i64`, found `bool`\n   --> f bb0[1]", |body, _, _| {
        body.assign(LocalId::RESULT, Rvalue::Use(NUMBER.into()));
        body.assign(LocalId::RESULT, Rvalue::Use(Constant::boolean(true).into()));
    });
}

#[test]
fn operands_and_places_are_typed() {
    let result = |rvalue| move |body: &mut BodyBuilder, _, _| body.assign(LocalId::RESULT, rvalue);
    let sum = Rvalue::Binary(BinaryOp::Add, NUMBER.into(), Constant::f64(1.0).into());
    assert_refused("`Add` with `f64` does not apply to `i64`", result(sum));
    assert_refused("`Animal` has no field 1", result(Rvalue::Use(Place::from(ANIMAL).deref().field(1).into())));
    assert_refused("`i64` is not a pointer", result(Rvalue::Use(Place::from(NUMBER).deref().into())));
    assert_refused("expected an integer", result(Rvalue::Use(Place::from(BYTES).deref().index(ANIMAL).into())));
    assert_refused("exists only behind a pointer", result(Rvalue::Use(Place::from(BYTES).deref().into())));
    assert_refused("there is no _9", result(Rvalue::Use(LocalId(9).into())));
    assert_refused("`gc Animal` is not cast to `f64`", result(Rvalue::Cast(ANIMAL.into(), Type::F64)));
    assert_refused("there is no `T0` here", result(Rvalue::SizeOf(Type::parameter(0))));
    assert_refused("there is no struct#7", result(Rvalue::SizeOf(Type::structure(StructId(7), &[]))));
    assert_refused("`math.sqrt` wants `f64`", result(Rvalue::Intrinsic(Intrinsic::MathSqrt, vec![NUMBER.into()])));
}

#[test]
fn safe_code_stays_safe() {
    assert_refused("`gc Animal` may not be a `gc Ant`", |body, _, ant| {
        body.temporary(Type::handle(ant), Rvalue::HandleCast(ANIMAL.into(), Type::handle(ant)));
    });
    assert_refused("MutationThroughSharedReference", |body, _, _| {
        body.assign(Place::from(SHARED).deref(), Rvalue::Use(NUMBER.into()));
    });
    assert_refused("`array.copy` checks nothing", |body, _, _| {
        let operands = [BYTES, NUMBER, BYTES, NUMBER, NUMBER].map(Into::into).to_vec();
        body.temporary(Type::UNIT, Rvalue::Intrinsic(Intrinsic::ArrayCopy, operands));
    });
}

#[test]
fn calls_match_their_callee() {
    let twice = || Callee::Direct(FunctionId(0).into());
    assert_refused("expected 1 arguments, found 0", |body, _, _| body.call(LocalId::RESULT, twice(), vec![], vec![]));
    assert_refused("expected `gc Animal`, found `i64`", |body, _, _| {
        body.call(ANIMAL, twice(), vec![NUMBER.into()], vec![])
    });
    assert_refused("`i64` is not a `Animal`", |body, owner, _| {
        body.call(LocalId::RESULT, Callee::Method(MethodRef { owner, slot: 0 }), vec![NUMBER.into()], vec![]);
    });
}

#[test]
fn control_flow_and_handlers_are_well_formed() {
    assert_refused("there is no bb9", |body, _, _| body.goto(BlockId(9)));
    assert_refused("expected `bool`, found `i64`", |body, _, _| {
        let next = body.new_block();
        body.terminate(TerminatorKind::If { condition: NUMBER.into(), then: next, otherwise: next });
    });
    assert_refused("first thing in a handler", |body, _, _| body.assign(ANIMAL, Rvalue::Caught));
    assert_refused("takes a `gc Ant`, but this clause catches `gc Animal`", |body, animal, ant| {
        let catches = vec![Catch { ty: Some(Type::handle(animal)), handler: body.new_block() }];
        body.terminate(TerminatorKind::Throw { exception: ANIMAL.into(), is_rethrow: false, catches: catches.clone() });
        body.switch_to(catches[0].handler);
        body.temporary(Type::handle(ant), Rvalue::Caught);
    });
}

#[test]
fn classes_and_tables_agree() {
    assert_eq!(verify(&zoo().0), Ok(()));

    let (mut module, animal, _) = zoo();
    add_struct(&mut module, "Odd", class(Some(animal)), &[Type::F64]);
    assert!(only_error(&module).contains("its first fields are not those of `Animal`"));

    let (mut module, ..) = zoo();
    let itself = Type::structure(module.structs.next_id(), &[]);
    add_struct(&mut module, "Loop", class(Some(itself)), &[]);
    assert!(only_error(&module).contains("it derives from itself"));

    let (mut module, animal, ant) = zoo();
    let legs = module.functions.push(function("legs", &[Type::handle(ant)], Type::I64, |_| {}));
    module.tables.push(MethodTable {
        subject: animal,
        owner: animal,
        entries: vec![(0, MethodTarget::Function(legs.into()))],
    });
    assert!(only_error(&module).contains("`Animal` is not a `Ant`"));
}
