//! The nesting limits, which bound the height of every tree.
//!
//! One level as a person counts it is often several constructs (`if (c) { ... }`, `F(() => { ... })`), so each kind of
//! construct is counted apart, and a second, looser limit holds for their sum.

use super::{Failed, Parsed, Parser};
use crate::diagnostic::Diagnostic;
use crate::syntax::{MAX_NESTING, MAX_TOTAL_NESTING, codes};

#[derive(Clone, Copy)]
pub(super) enum Nesting {
    Members,
    Block,
    Statement,
    Arms,
    Header,
    Parentheses,
    Arguments,
    Items,
    Prefix,
    Cast,
    Lambda,
    Conditional,
    Assignment,
    Hole,
    Not,
    Pattern,
    Type,
}

const KINDS: usize = Nesting::Type as usize + 1;

#[derive(Default)]
pub(super) struct Depth {
    by_kind: [u32; KINDS],
    total: u32,
    /// The depth of the deepest node in the innermost open [`Chain`].
    deepest: u32,
}

/// A run of suffixes, such as `.a(b)[c]` or `[]?`. Each puts all that came before it one level deeper.
pub(super) struct Chain {
    links: u32,
}

impl Parser<'_, '_> {
    pub(super) fn nested<T>(&mut self, nesting: Nesting, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth.by_kind[nesting as usize] == MAX_NESTING || self.depth.total == MAX_TOTAL_NESTING {
            return Err(self.give_up("this is nested too deeply"));
        }
        self.depth.by_kind[nesting as usize] += 1;
        self.depth.total += 1;
        self.depth.deepest = self.depth.deepest.max(self.depth.total);
        let result = rule(self);
        self.depth.by_kind[nesting as usize] -= 1;
        self.depth.total -= 1;
        result
    }

    /// Parses `rule`, which reads a first part and then calls [`Self::link`] before each suffix.
    pub(super) fn chained<T>(&mut self, rule: impl FnOnce(&mut Self, &mut Chain) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.depth.deepest, self.depth.total);
        let result = rule(self, &mut Chain { links: 0 });
        self.depth.deepest = self.depth.deepest.max(outer);
        result
    }

    pub(super) fn link(&mut self, chain: &mut Chain) -> Parsed<()> {
        chain.links += 1;
        self.depth.deepest += 1;
        if chain.links > MAX_NESTING || self.depth.deepest > MAX_TOTAL_NESTING {
            return Err(self.give_up("this chain is too long"));
        }
        Ok(())
    }

    /// Reports even while trying a reading, since no other reading would be shallower.
    fn give_up(&mut self, message: &str) -> Failed {
        if !self.has_given_up {
            let hint = format!(
                "the limit is {MAX_NESTING} levels of one kind and {MAX_TOTAL_NESTING} in all; give a part a name of its own"
            );
            self.errors.push(Diagnostic::new(codes::TOO_DEEP, self.span(), message).with_hint(hint));
        }
        self.has_given_up = true;
        self.at = self.tokens.list.len() - 1;
        Failed
    }
}
