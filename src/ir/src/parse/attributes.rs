//! The attributes before an item or a field. Some stand for its properties, and the rest are kept as notes.

use super::{Parsed, Parser, Problem};
use crate::spelling::attribute;
use crate::{Attribute, AttributeArgument, Inlining, Name, Source};

#[derive(Default)]
pub(super) struct Attributes {
    pub notes: Vec<Attribute>,
    pub inlining: Inlining,
    pub has_receiver: bool,
    /// `Some(None)` says that the function has no source at all.
    pub source: Option<Option<Source>>,
    /// `Some(None)` exports it under its own name.
    pub export: Option<Option<Name>>,
    /// The library and, unless it is the function's name, the symbol.
    pub import: Option<(Name, Option<Name>)>,
    pub has_native_calls: bool,
    pub is_message: bool,
    /// Each of the above that was stated, with its offset.
    properties: Vec<(&'static str, usize)>,
}

impl Attributes {
    /// Refuses the properties that this kind of thing cannot have.
    pub fn check(&self, what: &str, applies: fn(&str) -> bool) -> Parsed {
        match self.properties.iter().find(|(name, _)| !applies(name)) {
            Some((name, at)) => Err(Problem::new(*at, format!("`{name}` does not apply to {what}"))),
            None => Ok(()),
        }
    }
}

fn are_exclusive(a: &str, b: &str) -> bool {
    use attribute::*;
    let pairs = [[INLINE, NO_INLINE], [SOURCE, GENERATED], [EXPORT, IMPORT]];
    a == b || pairs.iter().any(|pair| pair.contains(&a) && pair.contains(&b))
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            if self.cursor.sees("#[") {
                attributes.notes.push(self.reflection()?);
            } else if self.sees_attribute() {
                self.list("[", "]", |parser| parser.attribute(&mut attributes))?;
            } else {
                return Ok(attributes);
            }
        }
    }

    /// Tells `[name] i32` from an unnamed field of type `[Name]`.
    fn sees_attribute(&self) -> bool {
        self.cursor.sees("[") && !self.cursor.past_brackets(b'[', b']').is_some_and(|it| it.sees(",") || it.sees("}"))
    }

    /// `#[reflect(full)]` is short for `[larva.reflect("full")]`.
    fn reflection(&mut self) -> Parsed<Attribute> {
        self.cursor.expect("#[")?;
        self.cursor.expect_word("reflect")?;
        let level = self.parenthesized(|parser| match parser.cursor.word() {
            word if attribute::is_level(word) => parser.cursor.name(),
            _ => Err(parser.cursor.expected("`none`, `layout` or `full`")),
        })?;
        self.cursor.expect("]")?;
        Ok(Attribute { name: attribute::REFLECT.into(), arguments: vec![AttributeArgument::Text(level)] })
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Parsed {
        let (at, word, name) = (self.cursor.at, self.cursor.word(), self.cursor.name()?);
        let Some(property) = attribute::ALL.into_iter().find(|&it| it == word) else {
            attributes.notes.push(Attribute { name, arguments: self.optional_arguments(Self::attribute_argument)? });
            return Ok(());
        };
        if let Some((earlier, _)) = attributes.properties.iter().find(|(it, _)| are_exclusive(it, property)) {
            return Err(Problem::new(at, format!("`{property}` cannot follow `{earlier}`")));
        }
        attributes.properties.push((property, at));
        match property {
            attribute::INLINE => attributes.inlining = Inlining::Always,
            attribute::NO_INLINE => attributes.inlining = Inlining::Never,
            attribute::RECEIVER => attributes.has_receiver = true,
            attribute::MESSAGE => attributes.is_message = true,
            attribute::NATIVE_CALL => attributes.has_native_calls = true,
            attribute::GENERATED => attributes.source = Some(None),
            attribute::SOURCE => {
                let (file, line) = self.pair(|parser| parser.cursor.text(), |parser| parser.cursor.number())?;
                attributes.source = Some(Some(Source { file, line }));
            }
            attribute::EXPORT => match &self.optional_arguments(|parser| parser.cursor.text())?[..] {
                symbol @ ([] | [_]) => attributes.export = Some(symbol.first().cloned()),
                _ => return Err(Problem::new(at, format!("`{property}` takes one symbol"))),
            },
            attribute::IMPORT => match &self.optional_arguments(|parser| parser.cursor.text())?[..] {
                [library] => attributes.import = Some((library.clone(), None)),
                [library, symbol] => attributes.import = Some((library.clone(), Some(symbol.clone()))),
                _ => return Err(Problem::new(at, format!("`{property}` takes a library and a symbol"))),
            },
            // The region check infers what `larva.caller_region` would say.
            _ => drop(self.optional_arguments(Self::attribute_argument)?),
        }
        Ok(())
    }

    fn optional_arguments<T>(&mut self, argument: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.cursor.sees("(") { self.list("(", ")", argument) } else { Ok(Vec::new()) }
    }

    fn attribute_argument(&mut self) -> Parsed<AttributeArgument> {
        if self.cursor.sees("\"") {
            self.cursor.text().map(AttributeArgument::Text)
        } else if self.cursor.eat_word("typeof") {
            self.parenthesized(Self::ty).map(AttributeArgument::Type)
        } else {
            self.cursor.eat_word("const");
            self.constant(None).map(AttributeArgument::Constant)
        }
    }
}
