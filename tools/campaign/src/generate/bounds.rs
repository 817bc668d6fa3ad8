//! Array accesses in the shapes that a bounds analysis looks for. Each shape comes exactly safe, or with one slip that
//! takes it just out of bounds.

use super::Generator;
use super::numbers::hidden;
use crate::tree::{Binary, Node, Number, Op, Type, Unary};

/// The array, its true length, and whether the code is to go out of its bounds.
struct Subject {
    array: Node,
    length: i128,
    slips: bool,
}

impl Subject {
    /// `array.Length + offset`, as a `ty`.
    fn end(&self, offset: i128, ty: &Type) -> Node {
        plus(self.array.clone().length().cast(ty), offset)
    }
}

fn plus(node: Node, offset: i128) -> Node {
    match offset {
        0 => node,
        1.. => node.with(Binary::Add, offset),
        _ => node.with(Binary::Subtract, -offset),
    }
}

impl Generator {
    pub(super) fn array_access(&mut self) -> Option<Vec<Node>> {
        self.tempt(false)
    }

    pub(super) fn overrun(&mut self) -> Option<Vec<Node>> {
        self.tempt(true)
    }

    fn tempt(&mut self, slips: bool) -> Option<Vec<Node>> {
        let length = if self.chance(20) { self.pick(&[127, 128, 255, 256]) } else { self.rng.i128(3..40) };
        let size = self.perhaps_hidden(Node::integer(length, &Type::I32));
        let array = Node::new(Op::NewArray, self.number_type().array(), [size]);
        let (declaration, array) = self.declare(array);
        let subject = Subject { array, length, slips };
        let (sweep, guarded) = (Self::sweep as fn(&mut Self, &Subject) -> Vec<Node>, Self::guarded);
        let shape = self.pick(&[sweep, sweep, sweep, guarded, guarded, Self::narrowed, Self::strided, Self::strided]);
        let access = self.scoped(|it| shape(it, &subject));
        let seen = if slips { Vec::new() } else { self.observe(subject.array) };
        Some([vec![declaration], access, seen].concat())
    }

    fn index_type(&mut self) -> Type {
        if self.chance(60) { Type::I32 } else { self.integer_type() }
    }

    /// Reads or writes the element, with no call if it can, so that a loop round it may be vectorized.
    fn touch(&mut self, subject: &Subject, index: Node) -> Node {
        let element = subject.array.clone().element(index.clone());
        let ty = element.ty.clone();
        match self.target(&|it| *it == ty).filter(|it| it.children.is_empty() && self.chance(50)) {
            Some(total) => total.assign(Some(Binary::Add), element),
            None => {
                let value = if subject.slips { index.cast(&ty) } else { self.expression(&ty) };
                element.assign(self.pick(&[None, Some(Binary::Add), Some(Binary::Subtract)]), value)
            }
        }
    }

    /// A loop over the whole array, in either direction, with its counter at some distance from the index.
    fn sweep(&mut self, subject: &Subject) -> Vec<Node> {
        let ty = self.index_type();
        let is_unsigned = ty.number().is_some_and(Number::is_unsigned);
        let shift = self.pick(&[0, 0, 0, 1, 2, if is_unsigned { 1 } else { -1 }]);
        // The counter runs from `low` to `array.Length + high`, both included.
        let (mut low, mut high) = (shift, shift - 1);
        let counter = self.slot('j', ty.clone());
        let variable = self.introduce(&counter, false);
        let mut body = Vec::new();
        match self.rng.u32(..10) {
            _ if !subject.slips => {}
            0..5 => high += 1,
            5..8 => low -= 1,
            8 => body.push(variable.clone().assign(Some(Binary::Add), Node::integer(1, &ty))),
            _ => {
                let shorter = Node::new(Op::NewArray, subject.array.ty.clone(), [subject.end(-1, &Type::I32)]);
                body.push(subject.array.clone().assign(None, shorter));
            }
        }
        body.push(self.touch(subject, plus(variable.clone(), -shift)));
        let (body, is_inclusive) = (Node::block(body), self.rng.bool());
        let beyond = i128::from(!is_inclusive);
        let stride = Node::integer(if subject.slips { 1 } else { self.pick(&[1, 1, 2, 3]) }, &ty);
        let (start, comparisons, end, step) = match self.rng.u32(..3) {
            0 => {
                let op = Op::Range { counter: counter.name, is_inclusive };
                return vec![Node::statement(op, [Node::integer(low, &ty), subject.end(high + beyond, &ty), body])];
            }
            1 => (
                Node::integer(low, &ty),
                [Binary::Less, Binary::LessOrEqual],
                subject.end(high + beyond, &ty),
                Binary::Add,
            ),
            _ => {
                let comparisons = [Binary::Greater, Binary::GreaterOrEqual];
                (subject.end(high, &ty), comparisons, Node::integer(low - beyond, &ty), Binary::Subtract)
            }
        };
        let condition = self.spelled_any_way(variable.clone(), comparisons[usize::from(is_inclusive)], end);
        vec![Node::statement(Op::For(counter.name), [start, condition, variable.assign(Some(step), stride), body])]
    }

    /// A loop whose index is a straight line over its counter, by way of sums that may wrap. The array may be a row of
    /// another, which the loop may replace.
    fn strided(&mut self, subject: &Subject) -> Vec<Node> {
        let ty = Type::Number(self.pick(&[Number::I32, Number::I32, Number::I64, Number::U32]));
        let (slope, stride) = (self.pick(&[1, 1, 2, 3, -1, -2]), self.pick(&[1, 1, 2, -1]));
        let rise: i128 = slope * stride;
        let steps = ((subject.length - 1) / rise.abs()).min(self.rng.i128(1..20));
        // The line touches one end of the array, or passes it by one.
        let lowest = match self.rng.bool() {
            true => -i128::from(subject.slips),
            false => subject.length - 1 - steps * rise.abs() + i128::from(subject.slips),
        };
        let first_index = lowest + (-rise).max(0) * steps;
        let first = self.pick(&[40, 40, 1 << 30, i128::from(i32::MAX) - 41]);
        let (last, offset) = (first + steps * stride, self.pick(&[0, 1, -1, 32767, -32768]));
        let mut statements = Vec::new();
        let mut known = |it: &mut Self, number| {
            let value = it.perhaps_hidden(Node::integer(number, &ty));
            let (declaration, variable) = it.declare(value);
            statements.push(declaration);
            variable
        };
        let is_inclusive = self.rng.bool();
        let end = if is_inclusive { last + (stride - stride.signum()) } else { last + stride.signum() };
        let [base, slope, start, end, step] =
            [first_index - slope * first - offset, slope, first, end, stride.abs()].map(|number| known(self, number));

        let mut array = subject.array.clone();
        let mut body = Vec::new();
        if self.chance(40) {
            let (declaration, rows) =
                self.declare(Node::new(Op::NewArray, array.ty.clone().array(), [Node::integer(2, &Type::I32)]));
            let row = |number| rows.clone().element(Node::integer(number, &Type::I32));
            let other = Node::new(Op::NewArray, array.ty.clone(), [subject.end(0, &Type::I32)]);
            statements.extend([declaration, row(0).assign(None, other), row(1).assign(None, array)]);
            body.extend(self.chance(30).then(|| row(1).assign(None, row(0))));
            array = row(1);
        }
        let counter = self.slot('j', ty.clone());
        let variable = self.introduce(&counter, false);
        let index = plus(variable.clone().binary(Binary::Multiply, slope).binary(Binary::Add, base), offset);
        let element = array.element(index);
        body.insert(0, element.clone().assign(Some(Binary::Add), variable.clone().cast(&element.ty)));
        let (comparisons, op) = match stride > 0 {
            true => ([Binary::Less, Binary::LessOrEqual], Binary::Add),
            false => ([Binary::Greater, Binary::GreaterOrEqual], Binary::Subtract),
        };
        let condition = variable.clone().binary(comparisons[usize::from(is_inclusive)], end);
        let parts = [start, condition, variable.assign(Some(op), step), Node::block(body)];
        statements.push(Node::statement(Op::For(counter.name), parts));
        statements
    }

    /// One access under tests of both ends, with an index that the compiler cannot know.
    fn guarded(&mut self, subject: &Subject) -> Vec<Node> {
        let (ty, shift) = (self.index_type(), self.pick(&[0, 0, 1, -1, 3]));
        let greatest = ty.number().map_or(0, Number::greatest);
        let (mut low, mut high) = (0, -1);
        let index = match self.rng.u32(..5) {
            _ if !subject.slips => self.pick(&[-1, 0, subject.length - 1, subject.length, greatest]),
            0..3 => {
                high += 1;
                subject.length
            }
            3 => {
                low -= 1;
                -1
            }
            _ => return self.wrapping_guard(subject, &ty, greatest),
        };
        let (declaration, variable) = self.declare(hidden(Node::integer(index + shift, &ty)));
        let (above, below) = (self.rng.i128(0..=1), self.rng.i128(0..=1));
        let lower = [Binary::GreaterOrEqual, Binary::Greater][above as usize];
        let upper = [Binary::LessOrEqual, Binary::Less][below as usize];
        let mut tests = [
            self.spelled_any_way(variable.clone(), lower, Node::integer(low + shift - above, &ty)),
            self.spelled_any_way(variable.clone(), upper, subject.end(high + shift + below, &ty)),
        ];
        self.rng.shuffle(&mut tests);
        let [first, second] = tests;
        let access = self.touch(subject, plus(variable, -shift));
        let guarded = if self.chance(50) {
            Node::when(first.binary(Binary::AndAlso, second), [access])
        } else {
            Node::when(first, [Node::when(second, [access])])
        };
        vec![declaration, guarded]
    }

    /// The tests would prove the access safe, if `i + 1` did not wrap.
    fn wrapping_guard(&mut self, subject: &Subject, ty: &Type, greatest: i128) -> Vec<Node> {
        let (declaration, variable) = self.declare(hidden(Node::integer(greatest, ty)));
        let next = plus(variable.clone(), 1);
        let index = self.pick(&[variable.clone(), next.clone()]);
        let access = Node::when(next.binary(Binary::Less, subject.end(0, ty)), [self.touch(subject, index)]);
        vec![declaration, Node::when(variable.with(Binary::GreaterOrEqual, 0), [access])]
    }

    /// An index that a mask, a remainder, a narrow type or an earlier access keeps small.
    fn narrowed(&mut self, subject: &Subject) -> Vec<Node> {
        let (ty, most) = (self.index_type(), subject.length - i128::from(!subject.slips));
        let (declaration, variable) = self.declare(hidden(Node::integer(most, &ty)));
        let mut statements = vec![declaration];
        let index = match self.rng.u32(..5) {
            0 => variable.with(Binary::And, most),
            1 => variable.with(Binary::Remainder, most + 1),
            2 => variable.cast(&Type::Number(self.pick(&[Number::U8, Number::I8]))).cast(&Type::I32),
            3 => Node::integer(most, &ty),
            _ => {
                statements.push(self.touch(subject, plus(variable.clone(), -1)));
                variable
            }
        };
        statements.push(self.touch(subject, index));
        statements
    }

    /// `a < b`, `b > a`, `!(a >= b)` or `!(b <= a)`.
    fn spelled_any_way(&mut self, left: Node, op: Binary, right: Node) -> Node {
        // A neighbour in this list has its operands exchanged, and the one two further on is the opposite.
        const ORDERS: [Binary; 4] = [Binary::Less, Binary::Greater, Binary::GreaterOrEqual, Binary::LessOrEqual];
        let (is_exchanged, is_negated) = (self.chance(25), self.chance(20));
        let position = ORDERS.iter().position(|&it| it == op).expect("it is an order");
        let op = ORDERS[position ^ usize::from(is_exchanged) ^ (2 * usize::from(is_negated))];
        let test = if is_exchanged { right.binary(op, left) } else { left.binary(op, right) };
        if is_negated { test.unary(Unary::Not) } else { test }
    }
}
