//! Statements.

use super::{Evaluator, Exit, Outcome, Value};
use crate::print::CHECKSUM_FACTOR;
use crate::tree::{Name, Node, Op, Slot, Type};

impl Evaluator<'_> {
    pub(super) fn execute(&mut self, node: &Node) -> Outcome<()> {
        self.spend(1)?;
        match (&node.op, node.children.as_slice()) {
            (Op::Block, statements) => self.scoped(|it| statements.iter().try_for_each(|node| it.execute(node)))?,
            (Op::Declare(name), [value]) => drop(self.value(value).map(|value| self.bind(*name, value))?),
            (Op::If, [condition, then, otherwise]) => {
                let branch = if self.holds(condition)? { then } else { otherwise };
                self.execute(branch)?;
            }
            (Op::While, [condition, body]) => while self.holds(condition)? && self.pass(body)? {},
            (Op::DoWhile, [body, condition]) => while self.pass(body)? && self.holds(condition)? {},
            (&Op::Range { counter, is_inclusive }, [start, end, body]) => {
                self.range(counter, start, end, is_inclusive, body)?
            }
            (Op::For(counter), [start, condition, step, body]) => {
                self.value(start).map(|start| self.bind(*counter, start))?;
                while self.holds(condition)? && self.pass(body)? {
                    self.value(step)?;
                }
            }
            (Op::Each(item), [items, body]) => {
                let (value, mark) = (self.value(items)?, self.lists_in_loops.len());
                if let Type::List(_) = items.ty {
                    self.lists_in_loops.push(value.object()?);
                }
                let outcome = self.each(item.name, &value, body);
                self.lists_in_loops.truncate(mark);
                outcome?;
            }
            (Op::Switch(patterns), [value, arms @ ..]) if node.ty == Type::Void => {
                let arm = self.matching_arm(patterns, value, arms)?;
                match self.execute(arm) {
                    Err(Exit::Break) => {}
                    outcome => outcome?,
                }
            }
            (Op::Try(catches), [body, handlers @ .., finally]) => self.attempt(body, catches, handlers, finally)?,
            (Op::Iterate(item), [call, body]) => self.iterate(item.name, call, body)?,
            (Op::Yield, [item]) => self.hand_over(item)?,
            (Op::Await, []) => {}
            (Op::Throw, [object]) => return Err(Exit::Throw(self.value(object)?)),
            (Op::Throw, []) => return Err(self.frame.caught.clone().map_or(Exit::Refusal, Exit::Throw)),
            (Op::Return, [value]) => return Err(Exit::Return(self.value(value)?)),
            (Op::Return, []) => return Err(Exit::Return(Value::Void)),
            (Op::Break, []) => return Err(Exit::Break),
            (Op::Continue, []) => return Err(Exit::Continue),
            (Op::Observe, [bits]) => {
                let bits = self.value(bits)?.integer()? as u64;
                let stirred = (self.checksum ^ (self.checksum >> 32)).wrapping_mul(CHECKSUM_FACTOR);
                self.checksum = stirred.wrapping_add(bits).wrapping_add(1);
            }
            (Op::Report, []) => self.output += &format!("{}\n", self.checksum),
            _ => drop(self.value(node)?),
        }
        Ok(())
    }

    pub(super) fn scoped<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.frame.variables.len();
        let outcome = run(self);
        self.frame.variables.truncate(mark);
        outcome
    }

    fn holds(&mut self, condition: &Node) -> Outcome<bool> {
        self.value(condition)?.truth()
    }

    /// Runs a loop's body, and says whether to go on.
    pub(super) fn pass(&mut self, body: &Node) -> Outcome<bool> {
        match self.execute(body) {
            Ok(()) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    /// Each pass has a variable of its own, which starts from where the last one was left.
    fn range(&mut self, counter: Name, start: &Node, end: &Node, is_inclusive: bool, body: &Node) -> Outcome<()> {
        let Value::Integer(ty, mut current) = self.value(start)? else { return Err(Exit::Refusal) };
        let last = self.value(end)?.integer()? - i128::from(!is_inclusive);
        while current <= last {
            let (variable, goes_on) = self.scoped(|it| (it.bind(counter, Value::Integer(ty, current)), it.pass(body)));
            if !goes_on? {
                break;
            }
            let left_at = self.at(&variable)?.integer()?;
            if left_at == ty.greatest() && left_at != current {
                // Whether a counter that the body has moved to the greatest number wraps is left open.
                return Err(Exit::Refusal);
            }
            current = left_at + 1;
        }
        Ok(())
    }

    fn each(&mut self, variable: Name, items: &Value, body: &Node) -> Outcome<()> {
        for position in 0..self.length(items)? {
            let item = self.item_at(items, position)?;
            let goes_on = self.scoped(|it| {
                it.bind(variable, item);
                it.pass(body)
            });
            if !goes_on? {
                break;
            }
        }
        Ok(())
    }

    fn attempt(&mut self, body: &Node, catches: &[Option<Slot>], handlers: &[Node], finally: &Node) -> Outcome<()> {
        let mut outcome = self.execute(body);
        if let Err(Exit::Throw(thrown)) = &outcome {
            let takes =
                |catch: &Option<Slot>| catch.as_ref().is_none_or(|it| self.test(thrown.clone(), &it.ty).is_some());
            if let Some(index) = catches.iter().position(takes) {
                let outer = self.frame.caught.replace(thrown.clone());
                if let Some(variable) = &catches[index] {
                    self.bind(variable.name, thrown.clone());
                }
                outcome = self.execute(&handlers[index]);
                self.frame.caught = outer;
            }
        }
        if !matches!(outcome, Err(Exit::Panic(_) | Exit::Refusal)) {
            self.execute(finally)?;
        }
        outcome
    }
}
