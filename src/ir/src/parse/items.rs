//! The items of a module, without the bodies of its functions.

use super::attributes::Attributes;
use super::body::Pending;
use super::{Parsed, Parser, Problem};
use crate::FunctionId;
use crate::Mode;
use crate::spelling::attribute;
use crate::verify::Item;
use crate::{Entry, EntryStyle, Function, Global, Implementation, Linkage, Local, LocalId, Name, Native, Table, Type};

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Parsed {
        let at = self.cursor.at;
        let item = if self.cursor.sees_numbered("static#") {
            return self.static_data();
        } else if self.cursor.eat_word("gc") {
            return self.memory_mode();
        } else if self.cursor.eat_word("impl") {
            let requirement = self.cursor.function_name(false)?;
            self.cursor.expect("=")?;
            let function = self.function_id(false)?;
            self.module.implementations.push(Implementation { requirement, function });
            Item::Implementation(self.module.implementations.len() - 1)
        } else if self.cursor.eat_word("table") {
            self.table()?
        } else if self.cursor.eat_word("initializer") {
            let function = self.function_id(false)?;
            self.module.initializers.push(function);
            Item::Initializer(self.module.initializers.len() - 1)
        } else if self.cursor.eat_word("entry") {
            self.entry(at)?
        } else {
            return self.definition();
        };
        self.offsets.items.insert(item, at);
        Ok(())
    }

    fn memory_mode(&mut self) -> Parsed {
        let (at, word) = (self.cursor.at, self.cursor.word());
        self.module.memory = Mode::from_name(word).ok_or_else(|| match word {
            "plugin" | "custom" => Problem::unsupported(at, format_args!("the memory mode `{word}`")),
            _ => self.cursor.expected("`default`, `refcount`, `arena` or `manual`"),
        })?;
        self.cursor.expect_word(word)
    }

    fn entry(&mut self, at: usize) -> Parsed<Item> {
        let style = if self.cursor.eat_word("program") { EntryStyle::Program } else { EntryStyle::Calculation };
        let function = self.function_id(false)?;
        let declared = if self.cursor.eat_word("as") { self.function_id(false)? } else { function };
        match self.module.entry.replace(Entry { function, declared, style }) {
            Some(_) => Err(Problem::new(at, "the module has an entry already")),
            None => Ok(Item::Entry),
        }
    }

    fn definition(&mut self) -> Parsed {
        let attributes = self.attributes()?;
        let at = self.cursor.at;
        let linkage = if self.cursor.eat_word("export") {
            Linkage::Export
        } else if self.cursor.eat_word("linkonce") {
            Linkage::LinkOnce
        } else if self.cursor.eat_word("import") {
            Linkage::Import(Name::default())
        } else {
            Linkage::Internal
        };
        let item = match self.cursor.word() {
            "fn" | "unsafe" => self.function(at, attributes, linkage)?,
            "struct" | "class" | "interface" | "root" | "abstract" | "final" => self.structure(attributes, linkage)?,
            "global" => self.global_item(at, &attributes, linkage)?,
            _ => return Err(self.cursor.expected("an item, such as `fn`, `struct` or `global`")),
        };
        self.offsets.items.insert(item, at);
        Ok(())
    }

    /// The `from module::name` that ends an import.
    pub(super) fn origin(&mut self, linkage: &mut Linkage) -> Parsed {
        if let Linkage::Import(symbol) = linkage {
            self.cursor.expect_word("from")?;
            *symbol = self.cursor.symbol()?;
        }
        Ok(())
    }

    pub(super) fn plain_generics(&mut self) -> Parsed<Vec<Name>> {
        let (at, (generics, bounds)) = (self.cursor.at, self.generics()?);
        if bounds.is_empty() {
            Ok(generics)
        } else {
            Err(Problem::new(at, "these type parameters take no constraints"))
        }
    }

    fn global_item(&mut self, at: usize, attributes: &Attributes, mut linkage: Linkage) -> Parsed<Item> {
        attributes.check("a global", |_| false)?;
        if !attributes.notes.is_empty() {
            return Err(Problem::new(at, "a global has no attributes"));
        }
        self.cursor.expect_word("global")?;
        let (name, generics) = (self.cursor.name()?, self.plain_generics()?);
        self.cursor.expect(":")?;
        let ty = self.ty()?;
        let initial = if self.cursor.eat("=") { Some(self.constant(ty.as_primitive())?) } else { None };
        self.origin(&mut linkage)?;
        Ok(Item::Global(self.module.globals.push(Global { name, linkage, generics, ty, initial })))
    }

    fn function(&mut self, at: usize, attributes: Attributes, mut linkage: Linkage) -> Parsed<Item> {
        attributes.check("a function", |name| name != attribute::MESSAGE)?;
        let is_unsafe = self.cursor.eat_word("unsafe");
        self.cursor.expect_word("fn")?;
        let name = self.cursor.function_name(true)?;
        let (generics, bounds) = self.generics()?;
        let mut locals = self.arguments()?;
        locals[LocalId::RESULT].ty = self.result_type()?;
        self.skip_region()?;
        if attributes.import.is_some() && matches!(linkage, Linkage::Import(_)) && self.cursor.word() != "from" {
            linkage = Linkage::Internal;
        }
        self.origin(&mut linkage)?;

        // With a body, an import from C says only that the body's calls through addresses go to C.
        let has_body = self.cursor.sees("{");
        let has_native_calls = has_body && (attributes.has_native_calls || attributes.import.is_some());
        let or_own_name = |symbol: Option<Name>| symbol.unwrap_or_else(|| name.clone());
        let import = attributes.import.filter(|_| !has_body);
        let import = import.map(|(library, symbol)| Native::Import { library, symbol: or_own_name(symbol) });
        let native = attributes.export.map(or_own_name).map(Native::Export).or(import);
        let id = self.module.functions.push(Function {
            name,
            linkage,
            generics,
            bounds,
            attributes: attributes.notes,
            native,
            argument_count: locals.len() as u32 - 1,
            locals,
            blocks: Table::new(),
            has_receiver: attributes.has_receiver,
            is_unsafe: is_unsafe || has_native_calls,
            inlining: attributes.inlining,
            source: attributes.source.clone().flatten(),
        });
        if has_body {
            let is_own_source = attributes.source.is_none();
            self.postpone(Pending { id, at, cursor: self.cursor, is_own_source, has_native_calls })?;
        } else if !self.cursor.sees(";") && !matches!(self.module.functions[id].linkage, Linkage::Import(_)) {
            return Err(self.cursor.expected("`{` or `;`"));
        }
        Ok(Item::Function(id))
    }

    /// The arguments, after a place for the result.
    fn arguments(&mut self) -> Parsed<Table<LocalId, Local>> {
        let mut locals = Table::<LocalId, _>::from(vec![Local { ty: Type::UNIT, name: None }]);
        self.list("(", ")", |parser| {
            let (at, (number, local)) =
                (parser.cursor.at, parser.local_declaration(parser.module.functions.next_id())?);
            match locals.push(local) {
                id if id == LocalId(number) => Ok(()),
                id => Err(Problem::new(at, format!("arguments are numbered in order, so this one is `_{}`", id.0))),
            }
        })?;
        Ok(locals)
    }

    /// `mut _1 name: T`, in which `mut` and the name are optional.
    pub(super) fn local_declaration(&mut self, function: FunctionId) -> Parsed<(u32, Local)> {
        let is_mutable = self.cursor.eat_word("mut");
        let number = self.cursor.numbered("_", "a local, such as `_1`")?;
        self.offsets.immutable.extend((!is_mutable).then_some((function, number)));
        let is_named = self.cursor.sees("\"") || !self.cursor.word().is_empty();
        let name = if is_named { Some(self.cursor.name()?) } else { None };
        self.cursor.expect(":")?;
        let ty = self.ty()?;
        self.skip_region()?;
        Ok((number, Local { ty, name }))
    }

    /// `in 'a`. The region check infers what such marks would say.
    fn skip_region(&mut self) -> Parsed {
        if self.cursor.eat_word("in") {
            self.cursor.expect("'")?;
            self.cursor.name()?;
        }
        Ok(())
    }
}
