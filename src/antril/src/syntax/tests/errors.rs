use super::rendered_errors;

macro_rules! snapshots {
    ($($name:ident: $text:expr,)*) => {$(
        #[test]
        fn $name() {
            let text = $text;
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(format!("{text}\n\n{}", rendered_errors(text)));
            });
        }
    )*};
}

snapshots! {
    stray_characters: "F() {\n  a = 1 ` 2;\n  b = \u{200b}3;\n  c = §§§;\n}",
    unclosed_comment: "F() { /* a\n}",
    bad_numbers: "F() => G(0x, 0b12, 1.5i32, 1L, 1e, 0b1f32, 1iptr, 1e999999999999);",
    unclosed_strings: "F() {\n  G(\"a);\n  G($\"{b} c);\n  d = ;\n}",
    bad_characters: "F() {\n  G('', 'ab');\n  G('a);\n}",
    bad_holes: "F() {\n  G($\"a } b\");\n  G($\"{a\");\n  G($\"{F(a\");\n  G($\"{a ? b : c}\");\n  G($\"{}\");\n}",
    bad_escapes: r#"F() => "\x41 \u12 \U00110000";"#,
    missing_tokens: "F() {\n  i32 a = 1\n  a++\n  G(a;\n  if (a b) { c = ; }\n  i32 loop = 2;\n}",
    reserved_counter: "F() { loop (i32 i8 = 0..3) { } }",
    missing_brace: "class C {\n  F() {\n    if (a) { b();\n  }\n  G(i32 x) : i32 { return x; }\n}",
    missing_brace_at_the_end: "into namespace A {\n  class C {\n    F() {\n",
    stray_tokens: "class C { 42; F() { else; ) a(); } };\n}\nimport System;",
    repeated_modifiers: "class C {\n  static static F();\n  public private G();\n  i32 P { get; get; }\n}",
    try_without_clause: "F() { try { } G(); }",
    result_before_name: "i32 Twice(i32 n) { return n * ; }\nvoid Main() { }\nList<T> Make<T>() { }",
    operators: "value V { op <<(V a, i32 b) : V; }",
    new_operator_symbols: "value V { op <=>(V a, V b) : i32 precedence(100); }\nF() => a <=> b;",
    aliases: "import A, B from C as D;",
    foreign_declarations: "using System;\nnamespace N {\n  struct P { protected i32 x; }\n  abstract class A { i32 X => 1; i32 Y { get; } = 1; }\n  sealed class B { new() : this(1) { } F(i32 a = 1, ref i32 b); G(out i32 c); }\n}",
    foreign_statements: "F() {\n  for (i32 i = 0; i < 9; i++) { }\n  foreach (T x in xs) G(x);\n  while (a) { }\n  do { } while (a);\n  switch (a) { case 1: break; case 2: break; }\n  a ??= new C { X = 1 };\n  b = new i32[] { 1 };\n  i32 Local(i32 n) { return n; }\n  yield return 1;\n}",
}
