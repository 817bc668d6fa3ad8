//! Spells statements.

use super::expressions::{bare, expected, operand, pattern};
use super::{Lines, TASK};
use crate::tree::{Node, Op, Type};

impl Lines {
    pub(super) fn block(&mut self, head: &str, body: &Node) {
        self.braces(head, |out| out.contents(body));
    }

    pub(super) fn contents(&mut self, body: &Node) {
        match body.op {
            Op::Block => body.children.iter().for_each(|statement| self.statement(statement)),
            _ => self.statement(body),
        }
    }

    fn statement(&mut self, node: &Node) {
        let is_empty = |block: &Node| block.op == Op::Block && block.children.is_empty();
        match (&node.op, node.children.as_slice()) {
            (Op::Block, _) => self.block("", node),
            (Op::Declare(name), [value]) => self.line(&format!("{} {name} = {};", value.ty, expected(value))),
            (Op::If, [condition, then, otherwise]) => {
                self.block(&format!("if ({})", bare(condition)), then);
                if !is_empty(otherwise) {
                    self.block("else", otherwise);
                }
            }
            (Op::While, [condition, body]) => self.block(&format!("loop ({})", bare(condition)), body),
            (Op::DoWhile, [body, condition]) => {
                self.block("do", body);
                self.line(&format!("loop ({});", bare(condition)));
            }
            (Op::Range { counter, is_inclusive }, [start, end, body]) => {
                let dots = if *is_inclusive { "..=" } else { ".." };
                self.block(&format!("loop ({} {counter} = {}{dots}{})", start.ty, operand(start), operand(end)), body);
            }
            (Op::For(counter), [start, condition, step, body]) => {
                let (ty, start) = (&start.ty, expected(start));
                self.block(&format!("loop ({ty} {counter} = {start}; {}; {})", bare(condition), bare(step)), body);
            }
            (Op::Each(item) | Op::Iterate(item), [items, body]) => {
                self.block(&format!("loop ({} {} in {})", item.ty, item.name, bare(items)), body);
            }
            (Op::Switch(patterns), [value, arms @ ..]) if node.ty == Type::Void => {
                self.braces(&format!("switch ({})", bare(value)), |out| {
                    for (index, arm) in arms.iter().enumerate() {
                        out.block(&format!("{} =>", pattern(patterns.get(index))), arm);
                    }
                });
            }
            (Op::Try(catches), [body, handlers @ .., finally]) => {
                self.block("try", body);
                for (catch, handler) in catches.iter().zip(handlers) {
                    let variable = catch.as_ref().map(|it| format!(" ({} {})", it.ty, it.name)).unwrap_or_default();
                    self.block(&format!("catch{variable}"), handler);
                }
                if catches.is_empty() || !is_empty(finally) {
                    self.block("finally", finally);
                }
            }
            (Op::Throw, [object]) => self.line(&format!("throw {};", bare(object))),
            (Op::Throw, []) => self.line("throw;"),
            (Op::Return, [value]) => self.line(&format!("return {};", expected(value))),
            (Op::Return, []) => self.line("return;"),
            (Op::Yield, [item]) => self.line(&format!("yield {};", expected(item))),
            (Op::Await, []) => self.line(&format!("await {TASK}.Yield();")),
            (Op::Break, []) => self.line("break;"),
            (Op::Continue, []) => self.line("continue;"),
            (Op::Observe, [bits]) => self.line(&format!("Mix({});", expected(bits))),
            (Op::Report, []) => self.line("Console.WriteLine(G.sum);"),
            (Op::Assign(_) | Op::Step { .. }, _) => self.line(&format!("{};", bare(node))),
            _ => self.line(&format!("{};", operand(node))),
        }
    }
}
