use super::outline::Outline;
use super::{rendered_errors, sources_of};
use crate::syntax::ast::*;
use crate::syntax::{Arena, parse};

fn with_body<T>(function: &str, inspect: impl FnOnce(Outline<'_>, Body<'_>) -> T) -> T {
    assert_eq!(rendered_errors(function), "");
    let (sources, arena) = (sources_of(function), Arena::new());
    let files = parse(&sources, &arena).unwrap();
    let MemberKind::Function(function) = files[0].members[0].kind else { panic!("not a function") };
    inspect(Outline(&sources), function.body.unwrap())
}

fn with_expr<T>(text: &str, inspect: impl FnOnce(Outline<'_>, &Expr<'_>) -> T) -> T {
    with_body(&format!("F() => {text};"), |outline, body| {
        let Body::Expr(expr) = body else { panic!("not an expression") };
        inspect(outline, expr)
    })
}

fn assert_outlines(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(with_expr(text, |outline, expr| outline.expr(expr)), *expected, "{text}");
    }
}

#[test]
fn the_whole_grammar_parses() {
    let text = include_str!("grammar.ant");
    assert_eq!(rendered_errors(text), "");
    assert_eq!(rendered_errors(&format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))), "");
}

#[test]
fn operators_group_by_precedence() {
    assert_outlines(&[
        ("a + b * c - d", "[a + [b * c] - d]"),
        ("a || b && c | d ^ e & f == g < h << i + j", "[a || [b && [c | [d ^ [e & [f == [g < [h << [i + j]]]]]]]]]"),
        ("a >> b > c", "[[a >> b] > c]"),
        ("a >>= b = c", "[a >>= [b = c]]"),
        ("a ?? b ?? c || d", "Coalesce[a, b, [c || d]]"),
        ("a ? b : c ? d : e", "[a ? b : c ? d : e]"),
        ("0..n - 1", "Range[0, [n - 1]]"),
        ("a < b + 1 switch { _ => c }", "[a < Switch[[b + 1]; _ => c]]"),
        ("-a++ - +b", "[Negate[PostIncrement[a]] - b]"),
        ("- -1", "Negate[-1]"),
        ("-1.Abs()", "Negate[Call[1.Abs; ]]"),
        ("x => y => x + y", "Lambda[1; Lambda[1; [x + y]]]"),
    ]);
}

#[test]
fn casts_and_type_arguments_are_told_from_operators() {
    assert_outlines(&[
        ("(i32)-x", "Cast[i32, Negate[x]]"),
        ("(Len)-x", "[(Len) - x]"),
        ("(Len)(x)", "Cast[Len, (x)]"),
        ("(Node*)&x", "Cast[Node*, AddressOf[x]]"),
        ("(a * b) * c", "[([a * b]) * c]"),
        ("(i32.MaxValue) - 1", "[(i32.MaxValue) - 1]"),
        ("(p) with { X = 1 }", "(p) with { X = 1 }"),
        ("F(a < b, c > d)", "Call[F; [a < b], [c > d]]"),
        ("F(a < b, c > (d))", "Call[F; Call[a < b, c >; d]]"),
        ("F<A<B>>(x)", "Call[F<A<B>>; x]"),
        ("a < 1 || b > (c)", "[[a < 1] || [b > (c)]]"),
    ]);
}

#[test]
fn patterns_group_and_end_where_they_should() {
    assert_outlines(&[
        ("x is not 1 and > 0 or T t", "[x is Or[And[Not[Constant[1]], > 0], Type[T t]]]"),
        ("x is T ? a : b", "[[x is Constant[T]] ? a : b]"),
        ("x is i32 ? a : b", "[[x is Type[i32]] ? a : b]"),
        ("x is List<T> && y", "[[x is Type[List<T>]] && y]"),
        ("x is (A) or (1 + 2) * B", "[x is Or[Constant[A], Constant[[([1 + 2]) * B]]]]"),
        (
            "x switch { (a, b) => c, A when b => c => d }",
            "Switch[x; Positional[Constant[a], Constant[b]] => c, Constant[A] => Lambda[1; d]]",
        ),
    ]);
}

#[test]
fn declarations_are_told_from_expressions() {
    let declares = |statement: &str| {
        with_body(&format!("F() {{ {statement} }}"), |_, body| {
            matches!(body, Body::Block(Block { statements: [Stmt { kind: StmtKind::Local { .. }, .. }], .. }))
        })
    };
    for statement in ["a * b;", "a<b> c;", "a? b = c;", "a[] b, c;", "(a, b) c;", "func f;"] {
        assert!(declares(statement), "{statement}");
    }
    for statement in ["a * b + c;", "a < b;", "a ? b : c;", "a[1] = b;", "await a;", "func = f;", "(a) b.C();"] {
        assert!(!declares(statement), "{statement}");
    }
}

fn integer(text: &str) -> IntLiteral {
    with_expr(text, |_, expr| if let ExprKind::Int(literal) = expr.kind { *literal } else { panic!("not an integer") })
}

#[test]
fn integers_keep_their_value() {
    assert_eq!(integer("0x1f32").magnitude, Some(0x1f32));
    assert_eq!(integer("0b_10_u8").suffix, Some(Primitive::U8));
    assert_eq!(integer(&u128::MAX.to_string()).magnitude, Some(u128::MAX));
    assert!(integer("-128").is_negative);
    assert!(integer("-0").as_f64.is_sign_positive());

    let huge = integer(&format!("1{}", "0".repeat(40)));
    assert_eq!((huge.magnitude, huge.as_f64), (None, 1e40));
    let just_over_a_tie = integer(&format!("0x1_0000_0000_0000_08{}1", "0".repeat(29)));
    assert_eq!(just_over_a_tie.as_f64, (1.0 + f64::EPSILON) * 2f64.powi(176));
}

#[test]
fn floats_are_rounded_once() {
    // Just above the midpoint of two `f32` values: rounding to `f64` first would land on it, and then go down.
    with_expr("1.00000005960464477539062500001", |_, expr| {
        let ExprKind::Float(literal) = expr.kind else { panic!("not a float") };
        assert_eq!(literal.as_f32, 1.0 + f32::EPSILON);
        assert_eq!(literal.as_f64 as f32, 1.0);
    });
}

#[test]
fn strings_are_decoded() {
    with_expr(r#""a\t\\\"\u00e9\uD83D\uDE00\uD800{}""#, |_, expr| {
        assert!(matches!(expr.kind, ExprKind::Str("a\t\\\"é😀\u{fffd}{}")));
    });
    with_expr(r#"$"{{a}}\n{b,-3:x: y}""#, |_, expr| {
        assert!(matches!(
            expr.kind,
            ExprKind::Interpolated([Piece::Text("{a}\n"), Piece::Hole { width: Some(_), format: Some("x: y"), .. }])
        ));
    });
}
