//! Numbers and truth values: constants at the edges, operators and casts.

use super::Generator;
use crate::tree::{Binary, Literal, Member, Node, Number, Op, Pattern, Type, Unary};

const ARITHMETIC: [Binary; 5] = [Binary::Add, Binary::Subtract, Binary::Multiply, Binary::Divide, Binary::Remainder];
const BITWISE: [Binary; 3] = [Binary::And, Binary::Or, Binary::Xor];
const SHIFTS: [Binary; 2] = [Binary::ShiftLeft, Binary::ShiftRight];

const SPECIAL_FLOATS: [f64; 10] =
    [0.0, 0.5, 0.1, f64::INFINITY, f64::NAN, f64::MAX, f32::MAX as f64, 5e-324, 1e-45, 0.999_999_999_999_999_9];

pub(super) fn is_integer(ty: &Type) -> bool {
    ty.number().is_some_and(|it| !it.is_float())
}

impl Generator {
    /// Mostly beside a power of two, where widths and signs change.
    fn edge(&mut self, ty: Number) -> i128 {
        let sign = self.pick(&[1, -1]);
        match self.rng.u32(..10) {
            0..2 => self.rng.i128(-2..10),
            2..5 => self.pick(&[ty.least(), ty.least(), ty.greatest(), ty.greatest() - 1, ty.least() + 1, -1, -1, 0]),
            5..7 => {
                sign * (1 << self.pick(&[3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64])) + self.rng.i128(-1..=1)
            }
            7 => sign << self.rng.u32(..ty.bits().min(126)),
            _ => self.rng.i64(..).into(),
        }
    }

    pub(super) fn literal(&mut self, ty: Number) -> Node {
        if !ty.is_float() {
            return Node::integer(self.edge(ty), &Type::Number(ty));
        }
        let number = match self.rng.u32(..10) {
            0..3 => self.pick(&SPECIAL_FLOATS) * self.pick(&[1.0, -1.0]),
            3..6 => self.edge(Number::I64) as f64 + self.pick(&[0.0, 0.0, 0.5, -0.5]),
            _ => (self.rng.f64() - 0.5) * 10_f64.powi(self.rng.i32(0..8)),
        };
        Node::literal(Literal::Float(ty.round(number)), Type::Number(ty))
    }

    /// A constant that, as often as not, is known only at run time.
    pub(super) fn number(&mut self, ty: Number) -> Node {
        let literal = self.literal(ty);
        self.perhaps_hidden(literal)
    }

    pub(super) fn perhaps_hidden(&mut self, number: Node) -> Node {
        if self.chance(50) { hidden(number) } else { number }
    }

    pub(super) fn operator(&mut self, ty: &Type) -> Option<Binary> {
        match ty {
            Type::Bool => Some(self.pick(&BITWISE)),
            _ if is_integer(ty) && self.chance(30) => Some(self.pick(&BITWISE)),
            _ if self.is_numeric(ty) => Some(self.pick(&ARITHMETIC)),
            _ => None,
        }
    }

    /// A divisor is mostly one that cannot be zero.
    pub(super) fn right_operand(&mut self, op: Binary, ty: &Type) -> Node {
        match ty.number() {
            Some(number)
                if !number.is_float() && matches!(op, Binary::Divide | Binary::Remainder) && self.chance(90) =>
            {
                let literal = self.literal(number);
                if literal.op != Op::Literal(Literal::Integer(0)) && self.chance(60) {
                    self.perhaps_hidden(literal)
                } else {
                    self.expression(ty).with(Binary::Or, 1)
                }
            }
            _ => self.expression(ty),
        }
    }

    pub(super) fn arithmetic(&mut self, ty: &Type) -> Option<Node> {
        let op = self.operator(ty)?;
        Some(self.expression(ty).binary(op, self.right_operand(op, ty)))
    }

    pub(super) fn shift(&mut self, ty: &Type) -> Option<Node> {
        let count = is_integer(ty).then(|| self.integer_type())?;
        Some(self.expression(ty).binary(self.pick(&SHIFTS), self.expression(&count)))
    }

    pub(super) fn compound_operator(&mut self, ty: &Type) -> Option<Binary> {
        if is_integer(ty) && self.chance(15) { Some(self.pick(&SHIFTS)) } else { self.operator(ty) }
    }

    pub(super) fn unary(&mut self, ty: &Type) -> Option<Node> {
        let op = match ty {
            Type::Bool => Unary::Not,
            Type::Number(it) if it.is_float() || (!it.is_unsigned() && self.chance(50)) => Unary::Negate,
            Type::Number(_) => Unary::Complement,
            _ => return None,
        };
        Some(self.expression(ty).unary(op))
    }

    pub(super) fn numeric_cast(&mut self, ty: &Type) -> Option<Node> {
        let source = self.is_numeric(ty).then(|| self.operand_type())?;
        let is_implicit = source.number().zip(ty.number()).is_some_and(|(from, to)| from.widens_to(to));
        let value = self.expression(&source);
        Some(if is_implicit && self.chance(60) { value.widen(ty) } else { value.cast(ty) })
    }

    pub(super) fn cast_of_variable(&mut self, ty: &Type) -> Option<Node> {
        (ty.number().is_some() && self.chance(50))
            .then(|| self.place(&|it| it.number().is_some()))?
            .map(|it| it.cast(ty))
    }

    fn operand_type(&mut self) -> Type {
        let ty = self.some_type();
        if self.is_numeric(&ty) { ty } else { self.number_type() }
    }

    pub(super) fn comparison(&mut self, ty: &Type) -> Option<Node> {
        let operand = (*ty == Type::Bool).then(|| self.operand_type())?;
        Some(self.expression(&operand).binary(self.pick(&Binary::COMPARISONS), self.expression(&operand)))
    }

    pub(super) fn logic(&mut self, ty: &Type) -> Option<Node> {
        let operators =
            [Binary::AndAlso, Binary::OrElse, Binary::AndAlso, Binary::OrElse, Binary::Equal, Binary::NotEqual];
        (*ty == Type::Bool).then(|| self.expression(ty).binary(self.pick(&operators), self.expression(ty)))
    }

    /// One that the compiler is unlikely to decide.
    pub(super) fn condition(&mut self) -> Node {
        match self.place(&|it| it.number().is_some()).filter(|_| self.fuel == 0 || self.chance(50)) {
            Some(left) => {
                let right = self.expression(&left.ty);
                left.binary(self.pick(&Binary::COMPARISONS), right)
            }
            None => self.expression(&Type::Bool),
        }
    }

    pub(super) fn float_from_bits(&mut self, ty: &Type) -> Option<Node> {
        let bits = Type::Number(ty.number().filter(|it| it.is_float())?.bit_pattern());
        Some(Node::new(Op::Library(Member::FromBits), ty.clone(), [self.expression(&bits)]))
    }

    pub(super) fn conditional(&mut self, ty: &Type) -> Option<Node> {
        Some(Node::new(Op::Conditional, ty.clone(), [self.condition(), self.expression(ty), self.expression(ty)]))
    }

    pub(super) fn switch_expression(&mut self, ty: &Type) -> Option<Node> {
        Some(self.switch(ty, |it| it.expression(ty)))
    }

    pub(super) fn switch(&mut self, ty: &Type, arm: impl Fn(&mut Self) -> Node) -> Node {
        let number = self.pick(&Number::INTEGERS);
        let value = self.expression(&Type::Number(number));
        let is_dense = self.chance(60);
        let mut starts: Vec<_> = (0..self.rng.usize(1..6))
            .map(|_| if is_dense { self.rng.i128(0..8) } else { number.wrap(self.edge(number)) })
            .collect();
        starts.sort_unstable();
        starts.dedup();
        let ends = starts.iter().skip(1).map(|next| next - 1).chain([number.greatest()]);
        let patterns: Vec<_> =
            starts.iter().zip(ends).map(|(&start, end)| Pattern(start, self.pick(&[start, start, end]))).collect();
        let value = if is_dense { value.with(Binary::And, 7) } else { value };
        let children: Vec<_> = [value].into_iter().chain((0..=patterns.len()).map(|_| arm(self))).collect();
        Node::new(Op::Switch(patterns), ty.clone(), children)
    }

    /// One operation on edge values, with nothing after it that could hide a wrong bit.
    pub(super) fn operator_on_edges(&mut self) -> Option<Vec<Node>> {
        let ty = self.number_type();
        let (left, right) = (self.number(ty.number()?), self.number(ty.number()?));
        let result = match self.rng.u32(..10) {
            0..5 => left.binary(self.operator(&ty)?, right),
            5..7 if is_integer(&ty) => left.binary(self.pick(&SHIFTS), right),
            7 => left.binary(self.pick(&Binary::COMPARISONS), right),
            _ => left.cast(&self.number_type()),
        };
        Some(self.observe(result))
    }
}

pub(super) fn hidden(number: Node) -> Node {
    let zero = Node::new(Op::HiddenZero, Type::U64, []).cast(&number.ty);
    // Adding would lose the sign of a float's zero.
    number.binary(Binary::Subtract, zero)
}
