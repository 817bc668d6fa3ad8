//! Types, type parameters and their constraints.

use super::{Parsed, Parser, Problem};
use crate::spelling;
use crate::verify::{MAX_NESTING, MAX_TYPE_PARAMETERS};
use crate::{Bound, Constraint, InlineLength, Name, PointerKind, Requirement, Type, TypeKind};

impl Parser<'_> {
    fn nested<T>(&mut self, inner: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("this nests deeper than the limit of {MAX_NESTING}");
            return Err(Problem::of_kind("LimitExceeded", self.cursor.at, message));
        }
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            if let Some(kind) = parser.pointer_kind() {
                parser.ty().map(|target| Type::pointer(kind, target))
            } else if parser.cursor.eat("?") {
                parser.ty().map(Type::optional)
            } else if parser.cursor.eat("[") {
                parser.array_type()
            } else if parser.cursor.eat_word("fn") {
                parser.signature().map(|(parameters, result)| Type::function(&parameters, result))
            } else {
                match parser.simple_type()? {
                    Some(ty) => Ok(ty),
                    None => parser.applied_struct(),
                }
            }
        })
    }

    fn pointer_kind(&mut self) -> Option<PointerKind> {
        let cursor = &mut self.cursor;
        if cursor.eat("&") {
            Some(if cursor.eat_word("mut") { PointerKind::BorrowMut } else { PointerKind::Borrow })
        } else if !cursor.sees("*::") && cursor.eat("*") {
            Some(if cursor.eat_word("mut") { PointerKind::RawMut } else { PointerKind::Raw })
        } else if cursor.eat_word("box") {
            Some(PointerKind::Box)
        } else {
            cursor.eat_word("gc").then_some(PointerKind::Handle)
        }
    }

    fn array_type(&mut self) -> Parsed<Type> {
        let element = self.ty()?;
        let mut ty = Type::array(element);
        if self.cursor.eat(";") {
            let has_factor = self.cursor.word() != "sizeof";
            let mut length = InlineLength { factor: if has_factor { self.cursor.number()? } else { 1 }, size_of: None };
            if !has_factor || self.cursor.eat("*") {
                self.cursor.expect_word("sizeof")?;
                length.size_of = Some(self.parenthesized(Self::ty)?);
            }
            ty = Type::new(TypeKind::InlineArray(element, length));
        }
        self.cursor.expect("]")?;
        Ok(ty)
    }

    /// Unit, a primitive or a type parameter. It gives `None`, and reads nothing, for what must be a struct.
    fn simple_type(&mut self) -> Parsed<Option<Type>> {
        let (start, word) = (self.cursor, self.cursor.word());
        if self.cursor.eat("(") {
            return self.cursor.expect(")").map(|()| Some(Type::UNIT));
        } else if let Some(primitive) = spelling::primitive(word) {
            self.cursor.eat(word);
            return Ok(Some(primitive.into()));
        } else if word.is_empty() && !self.cursor.sees("\"") {
            return Err(self.cursor.expected("a type"));
        }
        let index = if self.cursor.sees_numbered("param#") {
            self.cursor.numbered("param#", "a type")?
        } else {
            let name = self.cursor.name()?;
            let named = self.generics.iter().position(|it| *it == name).filter(|_| !start.sees_numbered("struct#"));
            let numbered = || name.strip_prefix('T')?.parse().ok().filter(|_| !self.is_struct(&name));
            let Some(index) = named.map(|index| index as u32).or_else(numbered) else {
                self.cursor = start;
                return Ok(None);
            };
            index
        };
        if self.names.is_some() && index as usize >= self.generics.len() {
            return Err(Problem::of_kind("UnknownGenericParameter", start.at, format!("there is no `T{index}` here")));
        }
        Ok(Some(Type::parameter(index)))
    }

    fn applied_struct(&mut self) -> Parsed<Type> {
        let (at, id) = (self.cursor.at, self.struct_id()?);
        let arguments = if self.cursor.sees("<") { self.list("<", ">", Self::ty)? } else { Vec::new() };
        self.struct_type(at, id, &arguments)
    }

    /// `(A, B) -> R`.
    pub(super) fn signature(&mut self) -> Parsed<(Vec<Type>, Type)> {
        Ok((self.list("(", ")", Self::ty)?, self.result_type()?))
    }

    pub(super) fn result_type(&mut self) -> Parsed<Type> {
        if self.cursor.eat("->") { self.ty() } else { Ok(Type::UNIT) }
    }

    pub(super) fn requirement(&mut self) -> Parsed<Requirement> {
        let name = self.cursor.function_name(true)?;
        self.signature().map(|(parameters, result)| Requirement { name, parameters, result })
    }

    /// Reads `<T: constraint + requirement, U>`, if it is there, and brings its names into scope.
    pub(super) fn generics(&mut self) -> Parsed<(Vec<Name>, Vec<Bound>)> {
        let (mut names, mut bounds) = (Vec::new(), Vec::new());
        if self.cursor.sees("<") {
            self.list("<", ">", |parser| {
                let (at, parameter) = (parser.cursor.at, names.len() as u32);
                if parser.cursor.eat("'") {
                    return parser.cursor.name().map(drop);
                } else if names.len() == MAX_TYPE_PARAMETERS {
                    let message = format!("an item has at most {MAX_TYPE_PARAMETERS} type parameters");
                    return Err(Problem::of_kind("LimitExceeded", at, message));
                }
                names.push(parser.cursor.name()?);
                parser.bound(parameter).map(|bound| bounds.extend(bound))
            })?;
        }
        self.generics.clone_from(&names);
        Ok((names, bounds))
    }

    fn bound(&mut self, parameter: u32) -> Parsed<Option<Bound>> {
        let mut bound = Bound { parameter, constraint: Constraint::Any, requirements: Vec::new() };
        if self.cursor.eat(":") {
            let mut ahead = self.cursor;
            let starts_type = matches!(ahead.word(), "fn" | "gc" | "box");
            if !starts_type && ahead.function_name(true).is_ok() && ahead.sees("(") {
                bound.requirements.push(self.requirement()?);
            } else if !self.cursor.sees("+") {
                bound.constraint = self.constraint()?;
            }
        } else if !self.cursor.sees("+") {
            return Ok(None);
        }
        while self.cursor.eat("+") {
            bound.requirements.push(self.requirement()?);
        }
        Ok(Some(bound))
    }

    fn constraint(&mut self) -> Parsed<Constraint> {
        self.joined("|", Constraint::OneOf, |parser| parser.joined("&", Constraint::All, Self::simple_constraint))
    }

    fn joined(
        &mut self,
        operator: &str,
        join: fn(Vec<Constraint>) -> Constraint,
        part: fn(&mut Self) -> Parsed<Constraint>,
    ) -> Parsed<Constraint> {
        let mut parts = vec![part(self)?];
        while self.cursor.eat(operator) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn simple_constraint(&mut self) -> Parsed<Constraint> {
        let word = self.cursor.word();
        if self.cursor.eat("!") {
            return Ok(Constraint::Not(Box::new(self.nested(Self::simple_constraint)?)));
        } else if self.cursor.sees("(") && !self.cursor.sees("()") {
            return self.parenthesized(|parser| parser.nested(Self::constraint));
        } else if self.cursor.eat_word("size") {
            self.cursor.expect("<=")?;
            return self.cursor.number().map(Constraint::AtMostBits);
        }
        let constraint = match spelling::group(word) {
            Some(group) => Constraint::Group(group),
            None if word == "any" => Constraint::Any,

            None => return self.ty().map(Constraint::Exact),
        };
        self.cursor.eat(word);
        Ok(constraint)
    }
}
