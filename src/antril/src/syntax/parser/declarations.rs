//! Files, lists of members, modifiers, and the declarations that hold other declarations.

use super::nesting::Nesting;
use super::{Failed, List, Parsed, Parser, hints};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::ast::{
    self, Access, Attribute, EnumDecl, EnumMember, Extension, File, Member, MemberKind, MemberLoop, Modifier,
    Modifiers, Path, TypeDecl, TypeDeclKind,
};
use crate::syntax::codes;
use crate::syntax::token::TokenKind::{self, *};

impl<'a> Parser<'a, '_> {
    pub(super) fn file(&mut self) -> File<'a> {
        let mut imports = List::new();
        while self.is(Import) || self.word(0) == "using" && self.peek(1) == Ident {
            imports.extend(self.recovering(Semicolon, Self::import));
        }
        File { id: self.file, imports: self.alloc_list(&imports), members: self.members_until(End) }
    }

    fn import(&mut self) -> Parsed<ast::Import<'a>> {
        if !self.eat(Import) {
            self.foreign_word();
        }
        let import = if self.peek(1) == Comma || self.word(1) == "from" {
            let names = self.separated(Comma, Self::ident)?;
            if !self.eat_word("from") {
                return Err(self.expected("`from`"));
            }
            let from = self.path()?;
            let aliases = self.after(As, |parser| parser.separated(Comma, Self::ident))?.unwrap_or_default();
            if !aliases.is_empty() && aliases.len() != names.len() {
                let message = format!("expected one alias for each name: {}, not {}", names.len(), aliases.len());
                self.report(Diagnostic::new(codes::EXPECTED_TOKEN, self.span_from(aliases[0].span), message));
            }
            ast::Import::Names { names, from, aliases }
        } else {
            ast::Import::Namespace { path: self.path()?, alias: self.after(As, Self::ident)? }
        };
        self.semicolon()?;
        Ok(import)
    }

    fn members_until(&mut self, closer: TokenKind) -> &'a [Member<'a>] {
        let mut members = Vec::new();
        let mut section = None;
        while !self.is(closer) && !self.is(End) {
            if let Some(access) = self.access_word().filter(|_| self.peek(1) == Colon) {
                section = Some((access, self.bump()));
                self.bump();
            } else {
                members.extend(self.recovering(Semicolon, |parser| parser.member(section)));
            }
        }
        self.alloc_list(&members)
    }

    fn braced_members(&mut self) -> Parsed<&'a [Member<'a>]> {
        self.bracketed(OpenBrace, Nesting::Members, |parser| Ok(parser.members_until(CloseBrace)))
    }

    fn member(&mut self, section: Option<(Access, Span)>) -> Parsed<Member<'a>> {
        let attributes = self.attributes()?;
        let start = self.span();
        let (modifiers, kind) = if self.is(Static) && self.peek(1) == Loop {
            (Modifiers::default(), self.member_loop()?)
        } else {
            let modifiers = self.modifiers()?;
            (modifiers, self.member_kind(modifiers)?)
        };
        Ok(Member { attributes, modifiers, section, kind, span: self.span_from(start) })
    }

    fn member_kind(&mut self, modifiers: Modifiers<'a>) -> Parsed<MemberKind<'a>> {
        if let Some(kind) = self.type_decl_words() {
            return self.type_decl(kind);
        }
        match self.kind() {
            Into => self.namespace(),
            Namespace if self.peek(1) == Ident => {
                self.unexpected(codes::STRAY_AMONG_MEMBERS, self.span(), "a declaration");
                self.bump();
                let path = self.path()?;
                let members = if self.eat(Semicolon) { &[] } else { self.braced_members()? };
                Ok(MemberKind::Namespace(self.alloc(ast::Namespace { path, members })))
            }
            Enum | Bitflag => self.enum_decl(),
            New => self.constructor(),
            Ident if self.word(0) == "ext" && matches!(self.peek(1), OpenParen | Lt) => self.extension(),
            Ident | Primitive(_) | Void | OpenParen | Amp => self.named_member(modifiers),
            _ => Err(self.unexpected(codes::STRAY_AMONG_MEMBERS, self.span(), "a declaration")),
        }
    }

    pub(super) fn attributes(&mut self) -> Parsed<&'a [Attribute<'a>]> {
        let mut attributes = List::new();
        while self.is(OpenBracket) {
            let group =
                self.bracketed(OpenBracket, Nesting::Header, |parser| parser.separated(Comma, Self::attribute))?;
            attributes.extend_from_slice(group);
        }
        Ok(self.alloc_list(&attributes))
    }

    fn attribute(&mut self) -> Parsed<Attribute<'a>> {
        let start = self.span();
        let path = self.path()?;
        let args = if self.is(OpenParen) { self.arguments()? } else { &[] };
        Ok(Attribute { path, args, span: self.span_from(start) })
    }

    pub(super) fn modifiers(&mut self) -> Parsed<Modifiers<'a>> {
        let mut modifiers = Modifiers::default();
        let mut words: List<(Modifier, Span)> = List::new();
        while !self.is(Ident) || self.declaration_follows() || self.at_extern() {
            if let Some(access) = self.access_word() {
                match modifiers.access {
                    Some((earlier, _)) if earlier == access => self.repeated_word(),
                    Some(_) => {
                        let message = "a declaration has at most one access word";
                        self.report(Diagnostic::new(codes::TWO_ACCESS_WORDS, self.span(), message));
                    }
                    None => {}
                }
                modifiers.access = Some((access, self.bump()));
            } else if let Some(modifier) = self.modifier_word() {
                if words.iter().any(|&(earlier, _)| earlier == modifier) {
                    self.repeated_word();
                } else {
                    words.push((modifier, self.span()));
                }
                self.refuse_if_denied();
                self.bump();
                if modifier == Modifier::Extern {
                    modifiers.extern_name = Some(self.parenthesized(|parser| parser.text_value(Str))?);
                }
            } else if self.at_foreign_modifier() {
                self.foreign_word();
            } else {
                break;
            }
        }
        Ok(Modifiers { words: self.alloc_list(&words), ..modifiers })
    }

    /// At a modifier, or at the word that marks a block.
    pub(super) fn refuse_if_denied(&mut self) {
        if self.denies_unsafe && self.word(0) == "unsafe" {
            let error = Diagnostic::new(codes::DENIED_UNSAFE, self.span(), "unsafe code is refused by `unsafe: deny`");
            self.report(error.with_hint("set `unsafe: allow` in the project's BUILD chunk, or with `larva config`"));
        }
    }

    pub(super) fn repeated_word(&mut self) {
        let message = format!("`{}` is given twice", self.text_of(self.at));
        self.report(Diagnostic::new(codes::REPEATED_MODIFIER, self.span(), message));
    }

    /// Whether the next token can begin a declaration, which makes a contextual word at the cursor a modifier.
    fn declaration_follows(&self) -> bool {
        match self.peek(1) {
            Ident | Primitive(_) | Void | New | Class | Interface | Enum | Bitflag | Into => true,
            Public | Friendly | Internal | Inherited | Static | Virtual | Override | Readonly | Fixed => true,
            // A tuple type, since nothing like this follows the parameters of a function.
            OpenParen => matches!(self.kind_past_group(1), Some(Ident | OpenBracket | Question)),
            _ => false,
        }
    }

    fn at_extern(&self) -> bool {
        self.word(0) == "extern" && self.peek(1) == OpenParen && self.peek(2) == Str
    }

    pub(super) fn access_word(&self) -> Option<Access> {
        Some(match self.text_of(self.at) {
            "public" => Access::Public,
            "private" => Access::Private,
            "internal" => Access::Internal,
            "inherited" => Access::Inherited,
            "friendly" => Access::Friendly,
            "file" => Access::File,
            _ => return None,
        })
    }

    fn modifier_word(&self) -> Option<Modifier> {
        Some(match self.text_of(self.at) {
            "static" => Modifier::Static,
            "virtual" => Modifier::Virtual,
            "override" => Modifier::Override,
            "final" => Modifier::Final,
            "readonly" => Modifier::Readonly,
            "const" => Modifier::Const,
            "fixed" => Modifier::Fixed,
            "unsafe" => Modifier::Unsafe,
            "async" => Modifier::Async,
            "derive" => Modifier::Derive,
            "reactive" => Modifier::Reactive,
            "computed" => Modifier::Computed,
            "reacts" => Modifier::Reacts,
            "extern" if self.at_extern() => Modifier::Extern,
            _ => return None,
        })
    }

    /// At `sealed` or its like, where it cannot be the type of a field or a property.
    fn at_foreign_modifier(&self) -> bool {
        let names_a_type = self.peek(1) == Ident && matches!(self.peek(2), Semicolon | Eq | Comma | OpenBrace);
        matches!(self.word(0), "abstract" | "sealed" | "protected" | "partial") && !names_a_type
    }

    /// Reports and skips a word with which another language begins a declaration.
    fn foreign_word(&mut self) {
        let word = self.word(0);
        let message = format!("`{word}` is not a keyword of Antril");
        let hint = hints::for_declaration_word(word).map(str::to_owned);
        self.report(Diagnostic { code: codes::STRAY_AMONG_MEMBERS, message, span: self.span(), hint });
        self.bump();
    }

    /// Consumes the words that begin a type's declaration.
    fn type_decl_words(&mut self) -> Option<TypeDeclKind> {
        let (kind, words) = match (self.text_of(self.at), self.peek(1)) {
            ("class", _) => (TypeDeclKind::Class, 1),
            ("interface", _) => (TypeDeclKind::Interface, 1),
            ("base", Class) => (TypeDeclKind::BaseClass, 2),
            ("record", Class) => (TypeDeclKind::RecordClass, 2),
            ("record", Ident) if self.word(1) == "value" && self.peek(2) == Ident => (TypeDeclKind::RecordValue, 2),
            ("value", Ident) => (TypeDeclKind::Value, 1),
            ("exception", Ident) => (TypeDeclKind::Exception, 1),
            ("attribute", Ident) => (TypeDeclKind::Attribute, 1),
            ("struct", Ident) if matches!(self.peek(2), OpenBrace | Lt | Colon) && self.word(3) != "get" => {
                self.foreign_word();
                return Some(TypeDeclKind::Value);
            }
            _ => return None,
        };
        self.bump_many(words);
        Some(kind)
    }

    fn type_decl(&mut self, kind: TypeDeclKind) -> Parsed<MemberKind<'a>> {
        let name = self.ident()?;
        let type_params = self.optional_type_params()?;
        let bases = self.after(Colon, |parser| parser.separated(Comma, Self::ty))?.unwrap_or_default();
        let into = self.optional_placement()?;
        let members = self.braced_members()?;
        Ok(MemberKind::Type(self.alloc(TypeDecl { kind, name, type_params, bases, into, members })))
    }

    fn namespace(&mut self) -> Parsed<MemberKind<'a>> {
        let path = self.optional_placement()?.ok_or(Failed)?;
        let members = self.braced_members()?;
        Ok(MemberKind::Namespace(self.alloc(ast::Namespace { path, members })))
    }

    /// `into namespace A.B`. Each part of the name is a level of nesting, as it is a namespace inside a namespace.
    pub(super) fn optional_placement(&mut self) -> Parsed<Option<Path<'a>>> {
        self.after(Into, |parser| {
            parser.expect(Namespace)?;
            parser.chained(|parser, chain| {
                parser.separated(Dot, |parser| parser.link(chain).and_then(|()| parser.ident()))
            })
        })
    }

    fn enum_decl(&mut self) -> Parsed<MemberKind<'a>> {
        let is_bitflag = self.eat(Bitflag);
        self.expect(Enum)?;
        let name = self.ident()?;
        let base = self.after(Colon, Self::boxed_type)?;
        let into = self.optional_placement()?;
        let members = self
            .bracketed(OpenBrace, Nesting::Members, |parser| parser.loose_list_until(CloseBrace, Self::enum_member))?;
        Ok(MemberKind::Enum(self.alloc(EnumDecl { is_bitflag, name, base, into, members })))
    }

    fn enum_member(&mut self) -> Parsed<EnumMember<'a>> {
        Ok(EnumMember { attributes: self.attributes()?, name: self.ident()?, value: self.after(Eq, Self::boxed_expr)? })
    }

    fn extension(&mut self) -> Parsed<MemberKind<'a>> {
        self.bump();
        let type_params = self.optional_type_params()?;
        let (target, receiver) = self.parenthesized(|parser| Ok((parser.ty()?, parser.optional_ident())))?;
        let members = self.braced_members()?;
        Ok(MemberKind::Extension(self.alloc(Extension { type_params, target, receiver, members })))
    }

    fn member_loop(&mut self) -> Parsed<MemberKind<'a>> {
        self.bump_many(2);
        let (variable, pack, from) = self.parenthesized(|parser| {
            let variable = parser.ident()?;
            parser.expect(In)?;
            let pack = parser.ident()?;
            Ok((variable, pack, if parser.eat_word("from") { Some(parser.count()?) } else { None }))
        })?;
        let members = self.braced_members()?;
        Ok(MemberKind::StaticLoop(self.alloc(MemberLoop { variable, pack, from, members })))
    }
}
