//! What LLVM at `-O3` may and may not conclude from Low IR.

use larva_lowering::low::ValueType::{Address, Handle, I8, I64};
use larva_lowering::low::{
    Access, Alias, BinaryOp, Callee, Comparison, Effect, Fact, Function, Inlining, Linkage, Op, Root, RootKind, Scalar,
    Section, Terminator, Value,
};

use super::assembler::{Body, addresses, external, program};
use super::tier::optimized;

const HANDLE_FIELD: Alias = Alias::Field(Scalar::Pointer, 1);
const NUMBER_FIELD: Alias = Alias::Field(Scalar::I64, 2);

/// The optimized body of the function named `f`.
fn optimize(functions: Vec<Function>) -> String {
    optimized(&program(functions, Vec::new()), "generic", "@f(")
}

/// Whether a location of this class is read again after `between`, which gets two pointers that may be equal.
fn is_reloaded(alias: Alias, between: impl FnOnce(&mut Body, Value, Value)) -> bool {
    let (mut body, [object, other]) = Body::new("f", [Handle; 2]);
    let before = body.load(I64, object, 0, alias);
    between(&mut body, object, other);
    let after = body.load(I64, object, 0, alias);
    optimize(vec![body.finish(&[before, after])]).matches(" = load ").count() == 2
}

/// Adds a loop that runs `inside` for each index below `count`, and at least once.
fn repeat(body: &mut Body, count: Value, inside: impl FnOnce(&mut Body, Value)) {
    let ((head, [index]), (again, []), (done, [])) = (body.add_block([I64]), body.add_block([]), body.add_block([]));
    let [zero, one] = [0, 1].map(|number| body.number(number));
    body.end(Terminator::Jump(head, vec![zero]), head);
    inside(body, index);
    let next = body.value(I64, Op::Binary(BinaryOp::AddNoSignedWrap, index, one));
    let condition = body.value(I8, Op::Compare(Comparison::SignedLt, next, count));
    body.end(Terminator::Branch { condition, then: again, otherwise: done, counts: None }, again);
    body.end(Terminator::Jump(head, vec![next]), done);
}

#[test]
fn a_store_disturbs_only_the_classes_that_overlap_it() {
    let (element, borrowed) = (Alias::Element(Scalar::I64), Alias::Scalar(Scalar::I64));
    let cases = [
        (Alias::Length, element, false),
        (Alias::Length, borrowed, false),
        (NUMBER_FIELD, element, false),
        (NUMBER_FIELD, Alias::Field(Scalar::I64, 3), false),
        (Alias::Context, Alias::Header, false),
        (Alias::Header, Alias::Scalar(Scalar::Pointer), false),
        (Alias::Immutable, Alias::Any, false),
        (NUMBER_FIELD, NUMBER_FIELD, true),
        (NUMBER_FIELD, borrowed, true),
        (borrowed, element, true),
        (Alias::Length, Alias::Any, true),
    ];
    for (loaded, stored, overlap) in cases {
        let store = |body: &mut Body, _, other| {
            let value = body.number(1);
            body.store(other, 0, value, stored);
        };
        assert_eq!(is_reloaded(loaded, store), overlap, "{loaded:?} and {stored:?}");
    }
}

#[test]
fn a_call_disturbs_only_what_its_effect_allows() {
    let cases = [
        (Effect::Pure, NUMBER_FIELD, false),
        (Effect::ReadsArguments, NUMBER_FIELD, false),
        (Effect::Remembers, NUMBER_FIELD, false),
        (Effect::Remembers, Alias::Length, false),
        (Effect::Remembers, Alias::Context, false),
        (Effect::Remembers, Alias::Header, true),
        (Effect::Opaque, NUMBER_FIELD, true),
        (Effect::Collects, HANDLE_FIELD, true),
        (Effect::Collects, Alias::Root, true),
        (Effect::Collects, Alias::Length, true),
    ];
    for (effect, alias, disturbs) in cases {
        let call = |body: &mut Body, object, _| _ = body.call(external("g", effect), &[object], []);
        assert_eq!(is_reloaded(alias, call), disturbs, "{effect:?} and {alias:?}");
    }
}

#[test]
fn a_handle_store_does_not_sink_below_its_barrier() {
    let stores_after_call = |alias| {
        let (mut body, [object, value, count]) = Body::new("f", [Handle, Handle, I64]);
        repeat(&mut body, count, |body, _| {
            body.store(object, 0, value, alias);
            body.call(external("remember", Effect::Remembers), &[object], []);
        });
        body.call(external("collect", Effect::Collects), &[], []);
        let text = optimize(vec![body.finish(&[])]);
        let lines: Vec<_> = text.lines().collect();
        let barrier = lines.iter().position(|line| line.contains("@remember")).unwrap();
        !lines[barrier - 1].contains("store ")
    };
    assert!(!stores_after_call(HANDLE_FIELD));
    assert!(!stores_after_call(Alias::Element(Scalar::Pointer)));
    // LLVM does take a store out of this loop when it may.
    assert!(stores_after_call(Alias::Context));
}

#[test]
fn facts_decide_tests() {
    let is_decided = |ty, fact, comparison, bound| {
        let (mut body, [parameter, object]) = Body::new("f", [ty, Handle]);
        body.function.parameter_facts[0] = fact;
        let loaded = body.value(ty, Op::Load(object.into(), Access { is_shared: false, alias: Alias::Any, fact }));
        let bound = body.value(ty, Op::Constant(bound));
        let tests = [parameter, loaded].map(|value| body.value(I8, Op::Compare(comparison, value, bound)));
        match optimize(vec![body.finish(&tests)]).matches("icmp").count() {
            0 => true,
            2 => false,
            _ => panic!("{fact:?} means one thing for a parameter and another for a load"),
        }
    };
    assert!(is_decided(I64, Fact::AtMost(100), Comparison::UnsignedLe, 100));
    assert!(!is_decided(I64, Fact::AtMost(100), Comparison::UnsignedLt, 100));
    assert!(!is_decided(I8, Fact::AtMost(255), Comparison::Eq, 255));
    assert!(is_decided(Handle, Fact::NonNull, Comparison::Eq, 0));
    assert!(is_decided(Handle, Fact::Dereferenceable(8), Comparison::Eq, 0));
    assert!(!is_decided(Handle, Fact::None, Comparison::Eq, 0));
}

#[test]
fn a_call_through_constant_data_becomes_direct() {
    let (mut method, []) = Body::new("method", []);
    let answer = method.number(42);
    let (mut body, []) = Body::new("f", []);
    let table = body.symbol("table");
    let code = body.load(Address, table, 8, Alias::Immutable);
    let result = body.call(Callee::Indirect(code), &[], [I64]);
    let data = vec![addresses("table", Section::ReadOnly, &["f", "method"])];
    let text = optimized(&program(vec![method.finish(&[answer]), body.finish(&result)], data), "generic", "@f(");
    assert!(text.contains("ret i64 42"), "{text}");
}

#[test]
fn an_endless_loop_or_recursion_without_effects_stays() {
    let (mut spin, []) = Body::new("spin", []);
    let (head, []) = spin.add_block([]);
    spin.end(Terminator::Jump(head, Vec::new()), head);
    spin.end(Terminator::Jump(head, Vec::new()), head);
    let (mut descend, [depth]) = Body::new("descend", [I64]);
    let deeper = descend.call(Callee::Direct("descend".into()), &[depth], [I64]);

    for (mut callee, remains) in [(spin.function, "br label"), (descend.finish(&deeper), "@descend")] {
        callee.linkage = Linkage::Internal;
        let (mut body, [argument]) = Body::new("f", [I64]);
        let target = Callee::Direct(callee.symbol.clone());
        if callee.results.is_empty() {
            body.call(target, &[], []);
        } else {
            body.call(target, &[argument], [I64]);
        }
        let text = optimize(vec![callee, body.finish(&[])]);
        assert!(text.contains(remains), "{text}");
    }
}

#[test]
fn root_slots_stop_neither_inlining_nor_vectorizing() {
    let (mut callee, [object, address, collects]) = Body::new("callee", [Handle, Address, I8]);
    callee.function.linkage = Linkage::Internal;
    let slot = callee.slot(8, &[Root { offset: 0, kind: RootKind::Handle }]);
    let ((slow, []), (rest, [])) = (callee.add_block([]), callee.add_block([]));
    callee.end(Terminator::Branch { condition: collects, then: slow, otherwise: rest, counts: None }, slow);
    callee.store(slot, 0, object, Alias::Root);
    callee.call(external("collect", Effect::Collects), &[], []);
    callee.end(Terminator::Jump(rest, Vec::new()), rest);
    let old = callee.load(I64, address, 0, Alias::Element(Scalar::I64));
    let new = callee.value(I64, Op::Binary(BinaryOp::Add, old, old));
    callee.store(address, 0, new, Alias::Element(Scalar::I64));

    let (mut body, [object, base, count]) = Body::new("f", [Handle, Address, I64]);
    let [no, yes] = [0, 1].map(|truth| body.value(I8, Op::Constant(truth)));
    body.call(Callee::Direct("callee".into()), &[object, base, yes], []);
    repeat(&mut body, count, |body, index| {
        let address = body.value(Address, Op::Index { base, index, stride: 8, stays_inside: true });
        body.call(Callee::Direct("callee".into()), &[object, address, no], []);
    });
    let text = optimize(vec![callee.finish(&[]), body.finish(&[])]);
    assert!(!text.contains("@callee") && text.contains("x i64>"), "{text}");
    assert!(text.contains("stackmap") && !text.contains("lifetime"), "{text}");
}

#[test]
fn a_call_of_a_recursive_function_is_not_hoisted_from_its_line() {
    let (mut pure, [number]) = Body::new("pure", [I64]);
    pure.function.inlining = Inlining::Never;
    let ((deeper, []), (done, [result])) = (pure.add_block([]), pure.add_block([I64]));
    let (stop, []) = pure.add_block([]);
    let one = pure.number(1);
    let condition = pure.value(I8, Op::Compare(Comparison::Eq, number, one));
    pure.end(Terminator::Branch { condition, then: stop, otherwise: deeper, counts: None }, stop);
    pure.end(Terminator::Jump(done, vec![one]), deeper);
    let less = pure.value(I64, Op::Binary(BinaryOp::Sub, number, one));
    let [inner] = pure.call(Callee::Direct("pure".into()), &[less], [I64]);
    let product = pure.value(I64, Op::Binary(BinaryOp::Mul, inner, number));
    pure.end(Terminator::Jump(done, vec![product]), done);

    let (mut body, [number, count]) = Body::new("f", [I64; 2]);
    repeat(&mut body, count, |body, _| {
        let result = body.call(Callee::Direct("pure".into()), &[number], [I64]);
        body.call(external("print", Effect::Opaque), &result, []);
    });
    let text = optimize(vec![pure.finish(&[result]), body.finish(&[])]);
    assert!(text.find("phi").unwrap() < text.find("@pure").unwrap(), "{text}");
}
