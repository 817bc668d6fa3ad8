//! Writes the library types that differ only in a number: tuples by their arity, and arrays by their rank.

use std::ops::RangeInclusive;

/// Tuples up to this arity are in the library's core.
const USUAL_ARITY: usize = 5;
const MOST_ARITY: usize = 16;
const MOST_RANK: usize = 8;

/// Pairs of a path in the library and its text.
pub fn files() -> [(&'static str, String); 3] {
    let in_system = |types: String| format!("into namespace System\n{{\n{types}}}\n");
    let values =
        |arities: RangeInclusive<usize>| arities.map(|arity| tuple("value ValueTuple", arity)).collect::<String>();
    let classes: String = (1..=MOST_ARITY).map(|arity| tuple("class Tuple", arity) + &conversions(arity)).collect();
    [
        ("tuples.ant", in_system(values(2..=USUAL_ARITY))),
        ("tuples/others.ant", in_system(values(1..=1) + &values(USUAL_ARITY + 1..=MOST_ARITY) + &classes)),
        ("arrays/rectangular.ant", in_system((2..=MOST_RANK).map(array).collect())),
    ]
}

/// The pattern once for each number from 1, which stands for its `#`.
fn each(count: usize, pattern: &str, separator: &str) -> String {
    (1..=count).map(|number| pattern.replace('#', &number.to_string())).collect::<Vec<_>>().join(separator)
}

fn tuple(kind: &str, arity: usize) -> String {
    let (types, fields, params) =
        (each(arity, "T#", ", "), each(arity, "T# Item#;", " "), each(arity, "T# Item#", ", "));
    format!("public record {kind}<{types}> {{ public: {fields} new({params}); }}\n")
}

fn conversions(arity: usize) -> String {
    let (types, items) = (each(arity, "T#", ", "), each(arity, "tuple.Item#", ", "));
    let convert = |from: &str, to: &str| {
        format!(
            "ext<{types}>({from}<{types}> tuple) {{ public To{to}() : {to}<{types}> => new {to}<{types}>({items}); }}\n"
        )
    };
    convert("ValueTuple", "Tuple") + &convert("Tuple", "ValueTuple")
}

/// The checker finds the lengths and the elements by their order.
fn array(rank: usize) -> String {
    let (name, params, lengths) =
        (format!("Array{rank}"), each(rank, "i32 length#", ", "), each(rank, "length#", ", "));
    let same_lengths = each(rank, "a.length# == b.length#", " && ");
    let arms: String = (1..rank).map(|number| format!("{} => length{number}, ", number - 1)).collect();
    format!(
        "internal final class {name}<T>
{{
    internal readonly i32 {lengths};
    fixed T[] items;
    internal Items() : T[] {{ T[] copy = new T[Length]; loop (i32 i = 0..Length) copy[i] = items[i]; return copy; }}
    public new({params}) : fixed(Native.Volume([{lengths}]));
    public i32 Length {{ get => items.Length; }}
    public i32 Rank {{ get => {rank}; }}
    public GetLength(i32 dimension) : i32
    {{
        Native.CheckIndex(dimension, {rank});
        return dimension switch {{ {arms}_ => length{rank} }};
    }}
}}
public static class Records
{{
    KnownEqual<T>({name}<T> a, {name}<T> b) : bool => {same_lengths} && Equal(a.Items(), b.Items());
    KnownHash<T>({name}<T> array) : u64 => Hash(array.Items());
    KnownText<T>({name}<T> array) : str => Text(array.Items());
}}
"
    )
}
