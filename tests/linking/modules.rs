//! Modules of text IR, alone and beside Antril.

use super::fixture::*;
use crate::support::Folder;

const STOCK: &str = include_str!("stock.lir");
const SHOP: &str = include_str!("shop.lir");

#[test]
fn modules_share_globals_classes_and_thrown_values() {
    let folder = Folder::new();
    let flags = [TIERS[0].1, TIERS[TIERS.len() - 1].1];
    for (library, program) in flags.into_iter().zip(flags.into_iter().rev()) {
        compile_text(&folder, "stock.lir", STOCK, library);
        compile_text(&folder, "shop.lir", SHOP, program);
        assert_eq!(link_and_run(&folder, "shop.o stock.o").success(), "1261\n");
    }
    assert_eq!(folder.larva("run --debug shop.lir stock.lir").success(), "1261\n");
}

#[test]
fn an_import_must_meet_an_export_of_its_own_kind() {
    let folder = Folder::new();
    compile_text(&folder, "shop.lir", SHOP, "--debug");
    for (old, new, saying) in [
        (
            "export fn refuse",
            "fn refuse",
            "`stock::refuse` exists in stock.o but is not exported, and shop.o imports it",
        ),
        ("export global", "global", "`stock::shelf` exists in stock.o but is not exported"),
        ("[larva.receiver] export fn Item.price", "export fn Item.price", "the signature of `stock::Item.price`"),
        ("count: i64 }", "count: i64, spare: i8 }", "the layout of `Shortage`"),
    ] {
        assert!(STOCK.contains(old));
        compile_text(&folder, "stock.lir", &STOCK.replace(old, new), "--debug");
        assert_refused(&folder, "shop.o stock.o", &[saying]);
    }
}

#[test]
fn what_needs_the_whole_program_is_refused_when_it_is_compiled() {
    let folder = Folder::new();
    for (declaration, statement, saying) in [
        ("", "_0 = typeid i64;", "`typeid` numbers the whole program"),
        ("import global total<T>: i32 from other::total", "_0 = total::<i64>;", "needs its initial value"),
        ("import fn zero<T>() -> i32 from other::zero;", "_0 = zero::<i64>() -> bb1; } bb1: {", "needs its body"),
    ] {
        let function = format!("export fn f() -> i32 {{ let mut _0: i32; bb0: {{ {statement} return; }} }}");
        folder.write("part.lir", format!("module part\n{declaration}\n{function}\n"));
        folder.larva("native --library --debug part.lir -o part.o").fails(1, saying);
    }
}

#[test]
fn a_module_calls_an_antril_library_and_finds_its_statics_ready() {
    let folder = Folder::new();
    write_projects(&folder, [FASTEST, "debug", "debug"]);
    let text = "module user
        import global code: i32 from Shapes::Shapes.Registry.EmptyCode
        import fn total() -> i64 from Shapes::Shapes.$Module.TotalArea;
        fn main() -> i32 {
            let mut _0: i32;
            let _1: i64;
            bb0: { _1 = total() -> bb1; }
            bb1: { _0 = code; return; }
        }";
    compile_text(&folder, "user.lir", text, "--debug");
    assert_eq!(link_and_run(&folder, "user.o Shapes.o").success(), "Shapes.Codes\nShapes.Registry\n41\n");
}

#[test]
fn a_value_is_boxed_only_if_its_own_module_knows_the_root_class() {
    let folder = Folder::new();
    let root = "import root class Any { } from System::Any";
    let user = format!(
        "module user
        {root}
        import struct Pair {{ a: i32, b: i32 }} from pairs::Pair
        fn main() -> bool {{
            let mut _0: bool;
            let _1: Pair;
            let _2: gc Any;
            bb0: {{ _2 = ToObject(copy _1, gc Any); _0 = IsInstance(copy _2, Pair); return; }}
        }}"
    );
    let pairs = |import| format!("module pairs\n{import}\nexport struct Pair {{ a: i32, b: i32 }}");
    compile_text(&folder, "user.lir", &user, "--debug");
    compile_text(&folder, "pairs.lir", &pairs(""), "--debug");
    assert_refused(&folder, "user.o pairs.o", &["user.o boxes `pairs::Pair`", "the root class `System.Any`"]);
    compile_text(&folder, "pairs.lir", &pairs(root), "--debug");
    assert_eq!(link_and_run(&folder, "user.o pairs.o").success(), "True\n");
}

#[test]
fn an_import_need_not_name_its_fields_but_must_know_the_operators_that_it_uses() {
    let folder = Folder::new();
    let library = "module ranks
        export struct Rank { place: i32 }
        impl op< = is_worse
        export fn is_worse(_1: Rank, _2: Rank) -> bool { bb0: { _0 = Gt(copy _1.0, copy _2.0); return; } }";
    let program = |implementation| {
        format!(
            "module user
            import struct R {{ i32 }} from ranks::Rank
            {implementation}
            import fn less(_1: R, _2: R) -> bool from ranks::is_worse;
            fn main() -> bool {{
                let _1: R;
                let _2: R;
                bb0: {{ _1.0 = const 2_i32; _2.0 = const 1_i32; _0 = require op<(copy _1, copy _2) -> bb1; }}
                bb1: {{ return; }}
            }}"
        )
    };
    compile_text(&folder, "ranks.lir", library, "--debug");
    compile_text(&folder, "user.lir", &program("impl op< = less"), "--debug");
    assert_eq!(link_and_run(&folder, "user.o ranks.o").success(), "True\n");
    compile_text(&folder, "user.lir", &program(""), "--debug");
    let sayings =
        ["what meets `op<(ranks::Rank, ranks::Rank) -> bool`", "user.o: no `impl`", "ranks.o: ranks::is_worse"];
    assert_refused(&folder, "user.o ranks.o", &sayings);
}
