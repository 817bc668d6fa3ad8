//! The public library, as a language's author uses it. examples/toy has more.

use crate::support::{Folder, Outcome};
use larva::{Level, Module, ModuleBuilder, Operator, Options, Type};

fn configurations() -> Vec<Options> {
    let levels = [Level::O0, Level::O1, Level::O2, Level::O3].into_iter().filter(|_| cfg!(feature = "llvm"));
    levels.map(Options::llvm).chain([Options::cranelift()]).collect()
}

fn run(objects: &[&[u8]]) -> Outcome {
    let folder = Folder::new();
    larva::link(objects, &folder.path("program")).unwrap();
    folder.execute_also_stressed("program")
}

/// Uses every kind of type, conversion and call.
fn tour() -> Module {
    let mut module = ModuleBuilder::new("tour");
    let (object, string) = (module.object_type(), module.string_type());
    let [number, text, truth] =
        [Type::I64, string, Type::BOOL].map(|ty| module.import("System::Console.WriteLine", &[ty], Type::UNIT));
    let (point, sized) = (module.value_type("Point"), module.interface("Sized"));
    module.add_field(point, "x", Type::F64);
    module.add_field(point, "label", string);
    module.add_interface_method(sized, "size", &[], Type::I64);
    let base = module.class("Base", object);
    let bag = module.class("Bag", base);
    module.add_field(bag, "points", point.array());
    module.add_field(base, "newest", bag.optional());
    let size = module.function("Bag.size", &[("self", bag)], Type::I64);
    module.add_method(bag, "size", size);
    module.implement(bag, sized);
    let (kept, main) = (module.global("kept", object), module.function("main", &[], Type::I32));
    module.set_entry(main);

    module.define(size, |code| {
        let points = code.field(code.parameters()[0].clone(), "points");
        let points = code.load(&points);
        let length = code.length(points);
        let length = code.convert(length, Type::I64);
        code.leave(Some(length));
    });
    module.define(main, |code| {
        let (own, two, three) = (code.new_object(bag), code.integer(2), code.integer(3));
        let (points, field) = (code.new_array(point, three), code.field(own, "points"));
        code.store(&field, points);
        let last = code.element(points, two);
        let (x, label) = (code.field(last.clone(), "x"), code.field(last, "label"));
        let (far, name) = (code.float(-1e30), code.string("é"));
        code.store(&x, far);
        code.store(&label, name);

        let anything = code.convert(own, object);
        code.store(&kept, anything);
        let anything = code.load(&kept);
        let measurable = code.convert(anything, sized);
        let size = code.call_method(measurable, "size", &[]);
        code.call(number, &[size]);
        let name = code.load(&label);
        code.call(text, &[name]);
        let far = code.load(&x);
        let small = code.convert(far, Type::I8);
        let small = code.convert(small, Type::I64);
        let flipped = code.not(small);
        let flipped = code.negate(flipped);
        code.call(number, &[flipped]);

        let newest = code.field(own, "newest");
        let (newest, boxed, maybe) =
            (code.load(&newest), code.convert(three, object), code.convert(two, Type::I32.optional()));
        let (unboxed, yes) = (code.convert(boxed, Type::I64), code.boolean(true));
        let answers = [
            code.is_null(newest),
            code.is_null(maybe),
            code.is_instance(boxed, Type::I64),
            code.is_instance(boxed, base),
            code.binary(Operator::GreaterOrEqual, unboxed, three),
            code.binary(Operator::Xor, yes, yes),
        ];
        for answer in answers {
            code.call(truth, &[answer]);
        }

        let (outer, ()) = code.attempt(Type::I64, |code| {
            let (inner, ()) = code.attempt(base, |code| code.throw(three));
            code.catch(inner);
            let zero = code.zero(Type::I32);
            code.leave(Some(zero));
        });
        let (thrown, two) = (code.catch(outer), code.convert(maybe, Type::I32));
        let exit = code.binary(Operator::ShiftLeft, two, thrown);
        code.leave(Some(exit));
    });
    module.finish().unwrap()
}

#[test]
fn a_built_module_behaves_alike_in_every_tier_and_through_text_and_lvo() {
    let built = tour();
    let parsed = Module::parse("tour.lir", &built.to_string()).unwrap();
    let stored = Module::from_lvo(&parsed.to_lvo()).unwrap();
    assert_eq!(stored.to_string(), parsed.to_string());
    for (options, module) in configurations().iter().zip([built, parsed, stored].iter().cycle()) {
        let outcome = run(&[&larva::compile(std::slice::from_ref(module), options).unwrap()]);
        let expected = "3\né\n-127\ntrue\nfalse\ntrue\nfalse\ntrue\nfalse\n";
        assert_eq!((&*outcome.stdout.to_lowercase(), outcome.code), (expected, Some(16)), "{options:?} {outcome:?}");
    }
}

#[test]
fn each_operator_is_the_one_that_it_names() {
    use Operator::*;
    let cases = [
        (Add, 16),
        (Subtract, 10),
        (Multiply, 39),
        (Divide, 4),
        (Remainder, 1),
        (And, 1),
        (Or, 15),
        (Xor, 14),
        (ShiftLeft, 104),
        (ShiftRight, 1),
    ];
    let comparisons = [
        (Equal, 0b010),
        (NotEqual, 0b101),
        (Less, 0b001),
        (LessOrEqual, 0b011),
        (Greater, 0b100),
        (GreaterOrEqual, 0b110),
    ];
    let comparisons = comparisons.into_iter().flat_map(|(it, bits)| [0, 1, 2].map(|k| (it, 14 - k, bits >> k & 1)));
    let cases: Vec<_> = cases.map(|(it, result)| (it, 3, result)).into_iter().chain(comparisons).collect();
    let mut module = ModuleBuilder::new("operators");
    let print = module.import("System::Console.WriteLine", &[Type::I64], Type::UNIT);
    let main = module.function("main", &[], Type::UNIT);
    module.define(main, |code| {
        for &(operator, right, _) in &cases {
            let (left, right) = (code.integer(13), code.integer(right));
            let result = code.binary(operator, left, right);
            let result = code.convert(result, Type::I64);
            code.call(print, &[result]);
        }
        code.leave(None);
    });
    let object = larva::compile(&[module.finish().unwrap()], &Options::cranelift()).unwrap();
    assert_eq!(run(&[&object]).success(), cases.iter().map(|case| format!("{}\n", case.2)).collect::<String>());
}

#[test]
fn modules_compiled_apart_link_in_any_mix() {
    let mut library = ModuleBuilder::new("library");
    let twice = library.function("twice", &[("n", Type::I64)], Type::I64);
    library.export(twice);
    library.define(twice, |code| {
        let n = code.load(&code.parameters()[0].clone());
        let sum = code.binary(Operator::Add, n, n);
        code.leave(Some(sum));
    });
    let mut program = ModuleBuilder::new("program");
    let twice = program.import("library::twice", &[Type::I64], Type::I64);
    let main = program.function("main", &[], Type::I64);
    program.define(main, |code| {
        let n = code.integer(21);
        let result = code.call(twice, &[n]);
        code.leave(Some(result));
    });
    let modules = [library.finish().unwrap(), program.finish().unwrap()];
    let all = configurations();
    for (first, second) in all.iter().zip(all.iter().rev()) {
        let library = larva::compile_library(&modules[..1], first).unwrap();
        let program = larva::compile_library(&modules[1..], second).unwrap();
        assert_eq!(run(&[&library, &program]).success(), "42\n");
    }
    assert_eq!(run(&[&larva::compile(&modules, &all[0]).unwrap()]).success(), "42\n");
    assert!(larva::compile(&modules[1..], &all[0]).unwrap_err().to_string().contains("library::twice"));
}

#[test]
fn misuse_is_an_error_and_never_a_panic() {
    let mut other = ModuleBuilder::new("other");
    let foreign_class = (0..9).map(|k| other.class(&format!("C{k}"), other.object_type())).last().unwrap();
    let foreign = (0..9).map(|k| other.function(&format!("f{k}"), &[], Type::UNIT)).last().unwrap();
    type Misuse<'a> = &'a dyn Fn(&mut larva::FunctionBuilder<'_>, larva::Value);
    let cases: &[(&str, Misuse<'_>)] = &[
        ("no field `x`", &|code, one| _ = code.field(one, "x")),
        ("only an array", &|code, one| _ = code.element(one, one)),
        ("only a class", &|code, _| _ = code.new_object(Type::I64)),
        ("is none", &|code, one| _ = code.call_method(one, "x", &[])),
        ("another builder", &|code, _| _ = code.call(foreign, &[])),
        ("another builder", &|code, _| code.module().export(foreign)),
        ("is none", &|code, _| code.module().add_field(foreign_class, "x", Type::I8)),
        ("error", &|code, _| _ = code.new_object(foreign_class)),
        ("error", &|code, one| code.leave(Some(one))),
        ("error", &|code, _| _ = code.module().function("undefined", &[], Type::UNIT)),
        ("begun twice", &|code, _| [code.new_block(); 2].into_iter().for_each(|block| code.begin(block))),
        ("before a handler", &|code, _| {
            let (handler, ()) = code.attempt(Type::I64, |_| ());
            code.catch(handler);
        }),
        ("cannot be changed", &|code, _| {
            let string = code.module().string_type();
            code.module().add_field(string, "x", Type::I8);
        }),
        ("depend on the layout", &|code, _| {
            let module = code.module();
            let base = module.class("Base", module.object_type());
            module.class("Derived", base);
            module.add_field(base, "late", Type::I8);
        }),
    ];
    for (saying, misuse) in cases {
        let mut module = ModuleBuilder::new("m");
        let main = module.function("main", &[], Type::UNIT);
        module.define(main, |code| {
            let one = code.integer(1);
            misuse(code, one);
            code.leave(None);
        });
        let error = module.finish().unwrap_err().to_string();
        assert!(error.contains(saying) && !error.contains("internal error"), "{saying}: {error}");
    }
    assert!(Module::parse("a.lir", "fn").unwrap_err().to_string().starts_with("a.lir"));
    assert!(Module::from_lvo(b"hello").is_err());
    assert!(larva::compile(&[], &Options::cranelift()).unwrap_err().to_string().contains("no modules"));
    assert!(larva::compile(&[tour()], &Options::cranelift().cpu("z80")).unwrap_err().to_string().contains("z80"));
}
