//! Places, operands and rvalues.

use super::cursor::shown;
use super::{Parsed, Parser, Problem};
use crate::Callee;
use crate::spelling::{binary_op, is_keyword};
use crate::{FunctionId, Intrinsic, Operand, Place, PlaceBase, Projection, Rvalue, Type, UnaryOp};

impl Parser<'_> {
    pub(super) fn place(&mut self) -> Parsed<Place> {
        let mut open = 0usize;
        while self.cursor.eat("(") {
            self.cursor.expect("*")?;
            open += 1;
        }
        let base = if self.cursor.sees_numbered("_") {
            PlaceBase::Local(self.local()?)
        } else if self.cursor.sees("\"") || !self.cursor.word().is_empty() {
            self.global()?
        } else {
            return Err(self.cursor.expected("a place"));
        };
        let mut projections = Vec::new();
        loop {
            let mut ahead = self.cursor;
            if self.cursor.eat(".") {
                projections.push(Projection::Field(self.cursor.number()?));
            } else if ahead.eat("[") && ahead.word() != "catch" {
                self.cursor = ahead;
                projections.push(Projection::Index(self.local()?));
                self.cursor.expect("]")?;
            } else if open > 0 {
                self.cursor.expect(")")?;
                projections.push(Projection::Deref);
                open -= 1;
            } else {
                return Ok(Place { base, projections: projections.into() });
            }
        }
    }

    fn sees_operand(&self) -> bool {
        matches!(self.cursor.word(), "copy" | "move" | "const") || self.cursor.sees_numbered("static#")
    }

    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        if self.cursor.eat_word("copy") {
            self.place().map(Operand::Copy)
        } else if self.cursor.eat_word("move") {
            self.place().map(Operand::Move)
        } else if self.cursor.eat_word("const") || self.cursor.sees_numbered("static#") {
            self.constant(None).map(Operand::Constant)
        } else {
            Err(self.cursor.expected("`copy`, `move` or `const`"))
        }
    }

    pub(super) fn rvalue(&mut self, function: FunctionId) -> Parsed<Rvalue> {
        let (start, word) = (self.cursor, self.cursor.word());
        let mut ahead = start;
        ahead.eat(word);
        let is_global = self.is_global(word) && word != "caught" && (ahead.sees(";") || ahead.sees("::"));
        if self.cursor.eat("&") {
            return self.borrow();
        } else if is_global || self.cursor.sees("\"") || !word.is_empty() && !is_keyword(word) {
            if self.cursor.sees_numbered("_") {
                return Err(self.cursor.expected("`copy` or `move` before the place"));
            }
            return Ok(Rvalue::Use(self.place()?.into()));
        } else if self.sees_operand() {
            return self.use_or_cast(function);
        }
        self.cursor = ahead;
        let with_type = |parser: &mut Self, make: fn(Operand, Type) -> Rvalue| {
            parser.pair(Self::operand, Self::ty).map(|(operand, ty)| make(operand, ty))
        };
        Ok(match word {
            "Neg" => Rvalue::Unary(UnaryOp::Neg, self.parenthesized(Self::operand)?),
            "Not" => Rvalue::Unary(UnaryOp::Not, self.parenthesized(Self::operand)?),
            "Offset" => {
                self.pair(Self::operand, Self::operand).map(|(pointer, count)| Rvalue::Offset(pointer, count))?
            }
            "Cast" => with_type(self, Rvalue::Cast)?,
            "HandleCast" => with_type(self, Rvalue::HandleCast)?,
            "ToObject" => with_type(self, Rvalue::ToObject)?,
            "FromObject" => with_type(self, Rvalue::FromObject)?,
            "IsInstance" => with_type(self, Rvalue::IsInstance)?,
            "Len" => Rvalue::Len(self.parenthesized(Self::place)?),
            "SizeOf" => Rvalue::SizeOf(self.parenthesized(Self::ty)?),
            "zeroed" => Rvalue::Zeroed(self.zeroable_type()?),
            "filler" => Rvalue::Zeroed(self.ty()?),
            "wrap" => Rvalue::Wrap(self.operand()?),
            "unwrap" => Rvalue::Unwrap(self.operand()?),
            "is_null" => Rvalue::IsNull(self.place()?),
            "new" => Rvalue::NewObject(self.ty()?, None),
            "gc" | "alloc" | "box" => self.allocation(word)?,
            "fn" => Rvalue::FunctionAddress(self.function_ref(false)?),
            "native" => {
                self.cursor.expect_word("fn").and_then(|()| self.function_ref(false)).map(Rvalue::NativeAddress)?
            }
            "impl" => Rvalue::RequirementAddress(self.requirement()?),
            "typeid" => Rvalue::TypeId(self.ty()?),
            "classid" | "classid.end" => {
                let class = self.struct_id()?;
                // All instances of a generic class have one number.
                if self.cursor.sees("<") {
                    self.list("<", ">", Self::ty)?;
                }
                Rvalue::ClassId { class, is_end: word != "classid" }
            }
            "intrinsic" => Rvalue::Intrinsic(self.intrinsic()?, self.list("(", ")", Self::operand)?),
            "caught" => Rvalue::Caught,

            "instances" => return Err(Problem::unsupported(start.at, "`instances`")),
            _ => {
                let reporting = word.strip_suffix("Overflows");
                let op = binary_op(reporting.unwrap_or(word)).ok_or_else(|| start.expected("an rvalue"))?;
                let (left, right) = self.pair(Self::operand, Self::operand)?;
                if reporting.is_some() { Rvalue::Overflows(op, left, right) } else { Rvalue::Binary(op, left, right) }
            }
        })
    }

    fn use_or_cast(&mut self, function: FunctionId) -> Parsed<Rvalue> {
        let operand = self.operand()?;
        if !self.cursor.eat_word("as") {
            return Ok(Rvalue::Use(operand));
        }
        let to = self.ty()?;
        let is_handle_cast =
            self.names.is_some() && self.module.is_handle_cast(&self.module.functions[function], &operand, to);
        Ok(if is_handle_cast { Rvalue::HandleCast(operand, to) } else { Rvalue::Cast(operand, to) })
    }

    fn zeroable_type(&mut self) -> Parsed<Type> {
        let (at, ty) = (self.cursor.at, self.ty()?);
        if self.names.is_some() && !self.module.is_zeroable(ty) {
            let message = "`zeroed` takes no type that holds a pointer which may not be null: `filler` takes any";
            return Err(Problem::of_kind("OperationNotAllowed", at, message));
        }
        Ok(ty)
    }

    /// What follows `&`.
    fn borrow(&mut self) -> Parsed<Rvalue> {
        if self.cursor.eat_word("raw") {
            return self.place().map(Rvalue::RawAddress);
        }
        Ok(Rvalue::Borrow { is_mutable: self.cursor.eat_word("mut"), place: self.place()? })
    }

    /// What follows `gc`, `alloc` or `box`: an operand, `[T; n]` or `Owner [T; n]`.
    fn allocation(&mut self, word: &str) -> Parsed<Rvalue> {
        if self.sees_operand() {
            let value = self.operand()?;
            return Ok(match word {
                "gc" => Rvalue::Collected(value),
                "box" => Rvalue::Boxed(value),
                _ => Rvalue::Alloc(value),
            });
        } else if self.cursor.sees_numbered("_") {
            return Err(self.cursor.expected("`copy` or `move` before the place"));
        }
        let owner = if self.cursor.sees("[") { None } else { Some(self.ty()?) };
        self.cursor.expect("[")?;
        let (at, element) = (self.cursor.at, self.ty()?);
        self.cursor.expect(";")?;
        let length = self.operand()?;
        self.cursor.expect("]")?;
        let ends_in_these =
            |owner: Type| owner.as_struct().is_some() && self.module.element_type(owner) == Some(element);
        if self.names.is_some() && !owner.is_none_or(ends_in_these) {
            return Err(Problem::of_kind("TypeMismatch", at, "the struct does not end in an array of this type"));
        }
        Ok(match (word, owner) {
            ("gc", Some(owner)) => Rvalue::NewObject(owner, Some(length)),
            ("gc", None) => Rvalue::NewArray(element, length),
            ("box", _) => Rvalue::BoxedSequence(owner.unwrap_or(Type::array(element)), length),
            _ => Rvalue::AllocSequence(owner.unwrap_or(Type::array(element)), length),
        })
    }

    /// An operand, or a function with or without `fn` before it.
    pub(super) fn finalizer(&mut self) -> Parsed<Callee> {
        if self.sees_operand() {
            return self.operand().map(Callee::Indirect);
        }
        self.cursor.eat_word("fn");
        self.function_ref(true).map(Callee::Direct)
    }

    fn intrinsic(&mut self) -> Parsed<Intrinsic> {
        let (at, name) = (self.cursor.at, self.cursor.text()?);
        Intrinsic::from_name(&name).ok_or_else(|| Problem::new(at, Intrinsic::refusal(&shown(&name))))
    }
}
