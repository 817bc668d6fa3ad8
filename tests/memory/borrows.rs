use crate::support::Folder;

const ITEMS: &str = "module m struct Pair { box i64, box i64 } struct Plain { i64, i64 } class Cell { i64 } global kept: ?&i64
fn eat(_1: box i64) -> () { bb0: { return; } }
fn both(_1: &mut i64, _2: &i64) -> () { bb0: { return; } }
fn pass(_1: &i64) -> &i64 { bb0: { _0 = copy _1; return; } }
unsafe fn f(_1: bool, _2: &mut Pair, _3: &mut &i64, _4: gc Plain, _5: gc Cell) -> &i64 {
let mut _0: &i64; let mut _6: i64; let _7: i64; let mut _8: &i64; let mut _9: &mut i64; let mut _10: box i64; let mut _11: Pair;
let mut _12: *mut i64; let mut _13: [box i64; 2]; let mut _14: (); let mut _15: i64; let mut _16: &mut i64;
bb0: { _0 = &(*_5).0; _6 = const 1_i64; _10 = box const 1_i64; goto -> bb1; }
bb1: {";

/// The kinds of what is reported, and whether that stops the build.
fn findings(body: &str, how: &str) -> (Vec<String>, bool) {
    let folder = Folder::new();
    folder.write("a.lir", format!("{ITEMS}\n{body} return; }} }}"));
    let outcome = folder.larva(&format!("build --check --borrowcheck {how} a.lir"));
    let kinds = outcome
        .stderr
        .lines()
        .filter(|line| line.starts_with("a.lir("))
        .map(|line| line.split(['[', ']']).nth(1).unwrap_or(line).into());
    (kinds.collect(), outcome.code != Some(0))
}

#[test]
fn misuse_of_a_box_is_always_refused() {
    for (kind, body) in [
        ("UseOfMoved", "_14 = eat(move _10) -> bb2; } bb2: { _6 = copy (*_10);"),
        (
            "UseOfMoved",
            "if copy _1 -> [true: bb2, false: bb3]; } bb2: { _11.0 = move _10; goto -> bb3; } bb3: { (*_10) = const 1_i64;",
        ),
        ("UseOfMoved", "_11.0 = move _10; if copy _1 -> [true: bb1, false: bb2]; } bb2: {"),
        ("UseOfMoved", "drop(_10); _6 = copy (*_10);"),
        ("UseOfMoved", "_11.0 = move _10; _11.1 = box const 2_i64; _10 = move _11.1; (*_2) = move _11;"),
        (
            "UseOfMoved",
            "_14 = eat(move _10) -> bb2 unwind [catch _ -> bb3]; } bb2: { return; } bb3: { _6 = copy (*_10);",
        ),
        ("CopyOfNonCopy", "_11.0 = copy _10;"),
    ] {
        assert_eq!(findings(body, "off"), (vec![kind.to_owned()], true), "{body}");
    }
}

#[test]
fn the_borrow_checker_finds_each_kind_of_error() {
    for (kind, body) in [
        ("UseOfMoved", "_9 = &mut _6; _16 = move _9; (*_9) = const 1_i64;"),
        (
            "UseOfUninitialized",
            "if copy _1 -> [true: bb2, false: bb3]; } bb2: { _15 = const 1_i64; goto -> bb3; } bb3: { _6 = copy _15;",
        ),
        ("UseOfUninitialized", "StorageDead(_6); _15 = copy _6;"),
        ("UseAfterFree", "_12 = alloc const 1_i64; free(_12); _6 = copy (*_12);"),
        ("CopyOfNonCopy", "_9 = &mut _6; _16 = copy _9;"),
        ("MoveOutOfReference", "_10 = move (*_2).0;"),
        ("MoveOutOfIndex", "_13 = filler [box i64; 2]; _10 = move _13[_6];"),
        ("AssignToImmutable", "_7 = const 1_i64; _7 = const 2_i64;"),
        ("AssignToImmutable", "_1 = const true;"),
        ("MutationThroughGc", "(*_4).0 = const 1_i64;"),
        ("BorrowMutOfImmutable", "_7 = const 1_i64; _9 = &mut _7;"),
        ("ConflictingBorrow", "_8 = &_6; _6 = const 2_i64; _15 = copy (*_8);"),
        ("ConflictingBorrow", "_9 = &mut _6; _15 = copy _6; (*_9) = const 2_i64;"),
        ("ConflictingBorrow", "_9 = &mut _6; _8 = &_6; _14 = both(move _9, copy _8) -> bb2; } bb2: {"),
        ("ConflictingBorrow", "_8 = &(*_10); _11.0 = move _10; _15 = copy (*_8);"),
        ("ConflictingBorrow", "_8 = &_6; _8 = pass(copy _8) -> bb2; } bb2: { _6 = const 2_i64; _15 = copy (*_8);"),
        ("DroppedWhileBorrowed", "_8 = &_6; StorageDead(_6); _15 = copy (*_8);"),
        ("DroppedWhileBorrowed", "_8 = &(*_10); drop(_10); _15 = copy (*_8);"),
        ("ReturnsLocalReference", "_8 = &_6; _0 = pass(copy _8) -> bb2; } bb2: {"),
        ("EscapingReference", "_8 = &_6; kept = wrap copy _8;"),
        ("EscapingReference", "(*_3) = &_6;"),
    ] {
        let kinds = vec![kind.to_owned()];
        assert_eq!(
            ["enforce", "warn", "off"].map(|how| findings(body, how)),
            [(kinds.clone(), true), (kinds, false), (vec![], false)],
            "{body}"
        );
    }
    let shared = findings("_8 = &_6; (*_8) = const 1_i64;", "off");
    assert_eq!(shared, (vec!["MutationThroughSharedReference".to_owned()], true));
}

#[test]
fn a_borrow_ends_with_its_last_use() {
    for body in [
        "_8 = &_6; _15 = copy (*_8); _6 = const 2_i64;",
        "_9 = &mut _6; _16 = &mut (*_9); (*_16) = const 1_i64; (*_9) = const 2_i64; _15 = copy _6;",
        "_9 = &mut (*(*_2).0); _16 = &mut (*(*_2).1); (*_9) = copy (*_16);",
        "_9 = &mut _6; (*_9) = const 1_i64; if copy _1 -> [true: bb1, false: bb2]; } bb2: {",
        "_11.0 = move _10; _10 = box const 2_i64; _11.1 = move _10; (*_2) = move _11;",
        "StorageLive(_7); _7 = const 1_i64; StorageDead(_7); if copy _1 -> [true: bb1, false: bb2]; } bb2: {",
        "if copy _1 -> [true: bb2, false: bb3]; } bb2: { _14 = eat(move _10) -> bb3; } bb3: { drop(_10);",
    ] {
        assert_eq!(findings(body, "enforce"), (vec![], false), "{body}");
    }
}
