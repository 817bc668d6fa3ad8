//! What ends a block.

use super::cursor::shown;
use super::{Parsed, Parser, Problem};
use crate::spelling::is_keyword;
use crate::{BlockId, Call, Callee, Catch, FunctionId, Name, Operand, Place, Requirement, TerminatorKind, Type};

impl Parser<'_> {
    /// What follows `word`, if that starts a terminator.
    pub(super) fn terminator(&mut self, word: &str) -> Parsed<Option<TerminatorKind>> {
        Ok(Some(match word {
            "return" => TerminatorKind::Return,
            "unreachable" => TerminatorKind::Unreachable,
            "goto" => TerminatorKind::Goto(self.next_block()?),
            "if" => self.branch()?,
            "switch" => self.switch()?,
            "resume" => TerminatorKind::Resume { catches: self.catches()? },
            "throw" | "rethrow" => TerminatorKind::Throw {
                exception: self.operand()?,
                is_rethrow: word == "rethrow",
                catches: self.catches()?,
            },
            _ => return Ok(None),
        }))
    }

    fn target(&mut self) -> Parsed<BlockId> {
        self.cursor.numbered("bb", "a block, such as `bb1`").map(BlockId)
    }

    /// `-> bb1`.
    pub(super) fn next_block(&mut self) -> Parsed<BlockId> {
        self.cursor.expect("->")?;
        self.target()
    }

    /// `label: bb1`.
    fn labelled_target(&mut self, label: &str) -> Parsed<BlockId> {
        self.cursor.expect_word(label)?;
        self.cursor.expect(":")?;
        self.target()
    }

    fn branch(&mut self) -> Parsed<TerminatorKind> {
        let condition = self.operand()?;
        self.cursor.expect("->")?;
        self.cursor.expect("[")?;
        let then = self.labelled_target("true")?;
        self.cursor.expect(",")?;
        let otherwise = self.labelled_target("false")?;
        self.cursor.expect("]")?;
        Ok(TerminatorKind::If { condition, then, otherwise })
    }

    fn switch(&mut self) -> Parsed<TerminatorKind> {
        let (value, mut targets) = (self.operand()?, Vec::new());
        self.cursor.expect("->")?;
        self.cursor.expect("[")?;
        while self.cursor.sees_digit() {
            let (at, case) = (self.cursor.at, self.cursor.number::<usize>()?);
            if case != targets.len() {
                return Err(Problem::new(at, format!("cases count up from 0, so this one is {}", targets.len())));
            }
            self.cursor.expect(":")?;
            targets.push(self.target()?);
            self.cursor.expect(",")?;
        }
        let otherwise = self.labelled_target("otherwise")?;
        self.cursor.expect("]")?;
        Ok(TerminatorKind::Switch { value, targets, otherwise })
    }

    fn catches(&mut self) -> Parsed<Vec<Catch>> {
        if !self.cursor.eat_word("unwind") && !self.cursor.sees("[") {
            return Ok(Vec::new());
        }
        self.list("[", "]", |parser| {
            parser.cursor.expect_word("catch")?;
            let ty = if parser.cursor.eat_word("_") { None } else { Some(parser.ty()?) };
            Ok(Catch { ty, handler: parser.next_block()? })
        })
    }

    /// Whether what follows `place =` is a call rather than an rvalue.
    pub(super) fn sees_call(&self) -> bool {
        let (mut ahead, word) = (self.cursor, self.cursor.word());
        if self.sees_direct_call() {
            return true;
        }
        ahead.eat(word);
        match word {
            "call" | "method" | "require" => !ahead.sees(";"),
            "static" => !ahead.sees(";") && !ahead.sees("#"),
            "native" => ahead.word() == "call",
            _ => false,
        }
    }

    /// A function may be called as a keyword is, `Add` or `new`, and then only the arrow tells.
    fn sees_direct_call(&self) -> bool {
        let (mut ahead, word) = (self.cursor, self.cursor.word());
        let Ok(name) = ahead.function_name(true) else { return false };
        if ahead.eat("::") {
            return ahead.past_brackets(b'<', b'>').is_some_and(|after| after.sees("("));
        }
        let has_arrow = || ahead.past_brackets(b'(', b')').is_some_and(|after| after.sees("->"));
        ahead.sees("(") && (!is_keyword(word) || self.is_function(&name) && has_arrow())
    }

    pub(super) fn call(&mut self, destination: Place, function: FunctionId) -> Parsed<TerminatorKind> {
        let at = self.cursor.at;
        let (callee, arguments) = if !self.sees_direct_call() && self.cursor.eat_word("require") {
            let (parameter, name) = self.required_name()?;
            let arguments = self.list("(", ")", Self::operand)?;
            let type_of = |operand: &Operand| self.type_of(at, function, operand);
            let parameters = arguments.iter().map(type_of).collect::<Parsed<_>>()?;
            let requirement = Requirement { name, parameters, result: type_of(&destination.clone().into())? };
            parameter.map_or(Ok(()), |parameter| self.check_requirement(at, function, parameter, &requirement))?;
            (Callee::Required(requirement), arguments)
        } else {
            (self.callee()?, self.list("(", ")", Self::operand)?)
        };
        let (next, catches) = (self.next_block()?, self.catches()?);
        Ok(TerminatorKind::Call(Box::new(Call { callee, arguments, destination, next, catches })))
    }

    fn callee(&mut self) -> Parsed<Callee> {
        Ok(if self.sees_direct_call() {
            Callee::Direct(self.function_ref(true)?)
        } else if self.cursor.eat_word("method") {
            Callee::Method(self.method()?)
        } else if self.cursor.eat_word("static") {
            let subject = self.ty()?;
            self.cursor.expect_word("as")?;
            Callee::Static(subject, self.method()?)
        } else {
            let callee = if self.cursor.eat_word("native") { Callee::Native } else { Callee::Indirect };
            self.cursor.expect_word("call")?;
            callee(self.operand()?)
        })
    }

    /// `T.name`, or only `name`.
    fn required_name(&mut self) -> Parsed<(Option<u32>, Name)> {
        let (at, rest, word) = (self.cursor.at, self.cursor.rest(), self.cursor.word());
        let owner = word.split('.').next().filter(|owner| *owner != "op" && rest[owner.len()..].starts_with('.'));
        let mut parameter = None;
        if let Some(owner) = owner {
            let named = self.generics.iter().position(|it| **it == *owner);
            let index = named.or_else(|| owner.strip_prefix('T')?.parse().ok()).filter(|&it| it < self.generics.len());
            let message = || format!("there is no type parameter `{}` here", shown(owner));
            parameter = Some(index.ok_or_else(|| Problem::of_kind("UnknownGenericParameter", at, message()))? as u32);
            self.cursor.take(owner.len() + 1);
        }
        Ok((parameter, self.cursor.function_name(true)?))
    }

    /// If the type parameter declares requirements of this name, the call must fit one.
    fn check_requirement(&self, at: usize, function: FunctionId, parameter: u32, called: &Requirement) -> Parsed {
        let bounds = self.module.functions[function].bounds.iter().filter(|bound| bound.parameter == parameter);
        let mut declared = bounds.flat_map(|bound| &bound.requirements).filter(|it| it.name == called.name).peekable();
        if self.names.is_none() || declared.peek().is_none() || declared.any(|it| it == called) {
            return Ok(());
        }
        let message = format!("the call does not have the signature of the requirement `{}`", shown(&called.name));
        Err(Problem::of_kind("TypeMismatch", at, message))
    }

    /// For a spelling that the verifier will not see as it was written.
    fn type_of(&self, at: usize, function: FunctionId, operand: &Operand) -> Parsed<Type> {
        if self.names.is_none() {
            return Ok(Type::UNIT);
        }
        let ty = self.module.operand_type(&self.module.functions[function], operand);
        ty.ok_or_else(|| Problem::of_kind("TypeMismatch", at, "a place here has a projection that its type lacks"))
    }
}
