//! Spells expressions, so that each has the type of its node.
//!
//! Antril computes in the type that the context expects. So a conversion is left unwritten only where the context is
//! known to expect its result, and arithmetic in a context that expects another type is fenced off by a cast.

use super::{Lines, list, slots};
use crate::tree::{Binary, Carrier, Literal, Member, Node, Op, Pattern, Type, Unary};

/// In a place that expects the node's type and needs no parentheses.
pub(super) fn expected(node: &Node) -> String {
    spell(node, true)
}

/// In a place that may expect nothing, and needs no parentheses.
pub(super) fn bare(node: &Node) -> String {
    spell(node, false)
}

/// Beside any operator.
pub(super) fn operand(node: &Node) -> String {
    enclose(node, false)
}

fn enclose(node: &Node, is_expected: bool) -> String {
    let text = spell(node, is_expected);
    let is_primary = match node.op {
        Op::Literal(_) => !text.starts_with('-'),
        // Where it goes unwritten its operand is enclosed already.
        Op::Widen => is_expected && !is_number_literal(&node.children[0]),
        Op::Detour
        | Op::HiddenZero
        | Op::Default
        | Op::Variable(_)
        | Op::Static(_)
        | Op::Field(_)
        | Op::Element
        | Op::Length => true,
        Op::New | Op::Call(..) | Op::Method(_) | Op::BaseMethod(..) | Op::Library(_) | Op::Invoke => true,
        _ => false,
    };
    if is_primary { text } else { format!("({text})") }
}

fn is_number_literal(node: &Node) -> bool {
    matches!(node.op, Op::Literal(Literal::Integer(_) | Literal::Float(_)))
}

/// In a list, where `a < b, c > (d)` would be a call.
fn item(node: &Node, is_expected: bool) -> String {
    if node.op == Op::Binary(Binary::Less) { operand(node) } else { spell(node, is_expected) }
}

/// As an operand, in a place that expects some other type.
fn fenced(node: &Node) -> String {
    let takes_expected_type =
        matches!(node.op, Op::Unary(_) | Op::Binary(_) | Op::Conditional | Op::Switch(_) | Op::Coalesce);
    let is_numeric = matches!(node.ty, Type::Number(_) | Type::Parameter);
    if takes_expected_type && is_numeric { format!("(({}){})", node.ty, enclose(node, true)) } else { operand(node) }
}

fn spell(node: &Node, is_expected: bool) -> String {
    let ty = &node.ty;
    let arguments = |nodes: &[Node]| list(nodes.iter().map(|node| item(node, true)));
    match (&node.op, node.children.as_slice()) {
        (Op::Literal(Literal::Null), []) if is_expected => "null".into(),
        (Op::Literal(Literal::Null) | Op::Default, []) => format!("default({ty})"),
        (Op::Literal(Literal::Bool(truth)), []) => truth.to_string(),
        (Op::Literal(Literal::Integer(number)), []) => format!("{number}{ty}"),
        (Op::Literal(Literal::Float(number)), []) => float(*number, ty),
        (Op::Literal(Literal::Text(text)), []) => format!("{text:?}"),
        (Op::HiddenZero, []) => "G.zero".into(),
        (Op::Detour, []) => "detour".into(),
        (Op::Variable(name), []) => name.to_string(),
        (Op::Static(name), []) => format!("G.{name}"),
        (Op::Field(name), [owner]) => format!("{}.{name}", operand(owner)),
        (Op::Element, [items, index]) if index.ty == Type::I32 => format!("{}[{}]", operand(items), bare(index)),
        (Op::Element, [items, index]) => format!("{}[{}]", operand(items), fenced(index)),
        (Op::Length, [items]) if matches!(items.ty, Type::List(_)) => format!("{}.Count", operand(items)),
        (Op::Length, [items]) => format!("{}.Length", operand(items)),
        (Op::Unary(Unary::Negate), [value]) if matches!(value.op, Op::Literal(_)) => {
            format!("-({ty}){}", operand(value))
        }
        (Op::Unary(Unary::Negate), [value]) => format!("-{}", operand(value)),
        (Op::Unary(Unary::Complement), [value]) => format!("~{}", operand(value)),
        (Op::Unary(Unary::Not), [value]) => format!("!{}", operand(value)),
        (Op::Binary(op), [left, right]) => binary(*op, left, right, is_expected),
        (Op::Conditional, [condition, then, otherwise]) => {
            format!("{} ? {} : {}", operand(condition), operand(then), operand(otherwise))
        }
        // An operator on two literals ignores the type that is expected.
        (Op::Widen, [value]) if is_expected && !is_number_literal(value) => fenced(value),
        (Op::Cast | Op::Widen, [value]) => format!("({ty}){}", fenced(value)),
        (Op::Assign(op), [place, value]) => {
            format!("{} {}= {}", operand(place), op.map_or("", symbol), expected(value))
        }
        (&Op::Step { is_up, is_prefix }, [place]) => {
            let (sign, place) = (if is_up { "++" } else { "--" }, operand(place));
            if is_prefix { format!("{sign}{place}") } else { format!("{place}{sign}") }
        }
        (Op::New, values) => format!("new {ty}({})", arguments(values)),
        (Op::NewArray, [length]) => format!("new {}[{}]", ty.inner().unwrap_or(ty), expected(length)),
        (Op::ArrayOf, items) => format!("[{}]", list(items.iter().map(|node| item(node, is_expected)))),
        (Op::Call(name, None), values) => format!("{name}({})", arguments(values)),
        (Op::Call(name, Some(argument)), values) => {
            format!("{name}<{argument}>({})", list(values.iter().map(|node| item(node, false))))
        }
        (Op::Method(name), [receiver, values @ ..]) => format!("{}.{name}({})", operand(receiver), arguments(values)),
        (Op::BaseMethod(_, name), values) => format!("base.{name}({})", arguments(values)),
        (Op::Library(Member::Bits), [float]) => format!("{}.Bits({})", float.ty, expected(float)),
        (Op::Library(Member::FromBits), [bits]) => format!("{ty}.FromBits({})", expected(bits)),
        (Op::Library(Member::Collect), []) => "GC.Collect()".into(),
        (Op::Library(Member::Disturb), []) => super::DISTURBANCE.into(),
        (Op::Library(member), [receiver, values @ ..]) => {
            format!("{}.{member:?}({})", operand(receiver), arguments(values))
        }
        (Op::Lambda(parameters), [body]) if is_expected => format!("({}) => {}", slots(parameters), on_one_line(body)),
        (Op::Lambda(_), _) => format!("({ty})({})", expected(node)),
        (Op::Invoke, [function, values @ ..]) => format!("{}({})", operand(function), arguments(values)),
        (Op::Borrow, [place]) => format!("&mut {}", operand(place)),
        (Op::Is(variable), [value]) => format!("{} is {} {}", operand(value), variable.ty, variable.name),
        (Op::As, [value]) => format!("{} as {}", operand(value), ty.inner().unwrap_or(ty)),
        (Op::Coalesce, [optional, fallback]) => format!("{} ?? {}", operand(optional), operand(fallback)),
        (Op::OptionalField(name), [owner]) => format!("{}?.{name}", operand(owner)),
        (Op::Switch(patterns), [value, arms @ ..]) => {
            let arm = |(index, arm)| format!("{} => {}", pattern(patterns.get(index)), operand(arm));
            format!("{} switch {{ {} }}", operand(value), list(arms.iter().enumerate().map(arm)))
        }
        (Op::Checked(None), [value]) => format!("checked(({ty})unchecked({}))", fenced(value)),
        (Op::Checked(Some(op)), [left, right]) => {
            format!("({ty})checked(unchecked({}) {} unchecked({}))", operand(left), symbol(*op), operand(right))
        }
        (Op::Carried(carrier), [bystander, value]) => carried(*carrier, bystander, value),
        (Op::PairsEqual, [a, b, c, d]) => format!("{} == {}", pair(a, b), pair(c, d)),
        (Op::Finish, [call]) if *ty == Type::Void => format!("{}.Wait()", bare(call)),
        (Op::Finish, [call]) => format!("{}.Result", bare(call)),
        _ => unreachable!("this is no expression: {node:?}"),
    }
}

/// The casts keep what the context expects from its items.
fn pair(first: &Node, second: &Node) -> String {
    format!("(({}){}, ({}){})", first.ty, enclose(first, true), second.ty, enclose(second, true))
}

fn carried(carrier: Carrier, bystander: &Node, value: &Node) -> String {
    let (pair, types) = (pair(bystander, value), format!("{}, {}", bystander.ty, value.ty));
    match carrier {
        Carrier::Tuple => format!("{pair}.Item2"),
        Carrier::Pattern => format!("Unpacked({pair})"),
        Carrier::Record => format!("Changed<{types}>{pair}"),
        Carrier::Grid => format!("ViaGrid<{types}>{pair}"),
        Carrier::Operator => format!("(-new Sink<({types})>({pair})).Item2"),
        Carrier::Extension => format!("{pair}.Last()"),
    }
}

fn binary(op: Binary, left: &Node, right: &Node, is_expected: bool) -> String {
    let (left, right) = if op.is_shift() || left.ty != right.ty {
        (operand(left), fenced(right))
    } else {
        let passes_on = is_expected && !op.is_comparison() && left.ty.number().is_some();
        (enclose(left, passes_on), enclose(right, passes_on))
    };
    format!("{left} {} {right}", symbol(op))
}

fn float(number: f64, ty: &Type) -> String {
    match number {
        f64::INFINITY => format!("{ty}.PositiveInfinity"),
        f64::NEG_INFINITY => format!("{ty}.NegativeInfinity"),
        _ if number.is_nan() => format!("{ty}.NaN"),
        _ => format!("{number:?}{ty}"),
    }
}

pub(super) fn pattern(pattern: Option<&Pattern>) -> String {
    match pattern {
        Some(Pattern(low, high)) if low == high => low.to_string(),
        Some(Pattern(low, high)) => format!("{low}..={high}"),
        None => "_".into(),
    }
}

fn on_one_line(body: &Node) -> String {
    let mut out = Lines::default();
    out.block("", body);
    out.text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}

fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Multiply => "*",
        Binary::Divide => "/",
        Binary::Remainder => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::ShiftLeft => "<<",
        Binary::ShiftRight => ">>",
        Binary::Equal => "==",
        Binary::NotEqual => "!=",
        Binary::Less => "<",
        Binary::LessOrEqual => "<=",
        Binary::Greater => ">",
        Binary::GreaterOrEqual => ">=",
        Binary::AndAlso => "&&",
        Binary::OrElse => "||",
    }
}
