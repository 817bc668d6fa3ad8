//! Iterators, turned inside out: the loop calls the function, and each `yield` runs the loop's body.

use super::{Evaluator, Exit, Frame, Outcome, Value};
use crate::tree::{Name, Node, Op};

/// A loop over an iterator.
pub(super) struct Consumer {
    variable: Name,
    body: Node,
    frame: Frame,
    /// How the loop was left, once it has been.
    ending: Option<Outcome<()>>,
}

impl Evaluator<'_> {
    pub(super) fn iterate(&mut self, variable: Name, call: &Node, body: &Node) -> Outcome<()> {
        let Op::Call(name, None) = call.op else { return Err(Exit::Refusal) };
        let function = self.program.function(None, name).ok_or(Exit::Refusal)?;
        let (arguments, code) = (self.values(&call.children)?, function.body.as_ref().ok_or(Exit::Refusal)?);
        // Without a `yield` it would be an ordinary function.
        code.descendants().find(|it| it.op == Op::Yield).ok_or(Exit::Refusal)?;
        self.allocations += 3;
        self.consumers.push(Consumer { variable, body: body.clone(), frame: self.frame.clone(), ending: None });
        let outcome = self.enter(Frame::default(), &function.parameters, arguments, code);
        let ending = self.consumers.pop().and_then(|it| it.ending);
        outcome.and(ending.unwrap_or(Ok(())))
    }

    pub(super) fn hand_over(&mut self, item: &Node) -> Outcome<()> {
        let item = self.value(item)?;
        // What a `yield` does while the iterator is being disposed of is left open.
        let mut consumer = self.consumers.pop_if(|it| it.ending.is_none()).ok_or(Exit::Refusal)?;
        std::mem::swap(&mut self.frame, &mut consumer.frame);
        let passed = self.scoped(|it| {
            it.bind(consumer.variable, item);
            it.pass(&consumer.body)
        });
        std::mem::swap(&mut self.frame, &mut consumer.frame);
        let outcome = match passed {
            Ok(true) => Ok(()),
            Err(exit @ (Exit::Panic(_) | Exit::Refusal)) => Err(exit),
            left => {
                consumer.ending = Some(left.map(drop));
                Err(Exit::Return(Value::Void))
            }
        };
        self.consumers.push(consumer);
        outcome
    }
}
