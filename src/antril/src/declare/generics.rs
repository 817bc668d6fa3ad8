//! Type parameters and their constraints.

use super::generated::FLAG_OPERATORS;
use rustc_hash::FxHashSet;

use super::{Declarer, Pending};
use crate::model::{Primitive, PromisedOperator, Scope, Ty, TyKind, TypeParam, Word};
use crate::syntax::ast::{self, ConstraintKind, ConstraintWord, MemberKind};

impl<'a> Declarer<'_, 'a> {
    /// The type parameters `outer`, followed by new ones without constraints.
    pub(super) fn new_generics(&mut self, outer: &'a [Ty<'a>], written: &[ast::TypeParam<'a>]) -> &'a [Ty<'a>] {
        if written.is_empty() {
            return outer;
        }
        let model = &mut *self.model;
        let (mut generics, mut names) = (outer.to_vec(), FxHashSet::default());
        for &ast::TypeParam { name, is_pack, .. } in written {
            if is_pack {
                model.unsupported(name.span, "variadic type parameters");
            }
            if !names.insert(name.name) {
                model.error(1002, name.span, format!("the type parameter '{}' is declared twice", name.name));
            }
            let id = model.params.push(TypeParam { name: name.name, ..TypeParam::default() });
            generics.push(model.tys.intern(TyKind::Param(id, generics.len() as u32)));
        }
        model.tys.list(generics)
    }

    pub(super) fn resolve_type_constraints(&mut self, types: &[Pending<'a>]) {
        for &Pending { id, member } in types {
            let written = match member.kind {
                MemberKind::Type(decl) => decl.type_params,
                MemberKind::Extension(extension) => extension.type_params,
                _ => continue,
            };
            self.resolve_constraints(self.model.type_scope(id, member.span.file), written);
        }
        for pending in types {
            let def = &self.model.types[pending.id];
            self.inherit_demands(&def.generics[def.generics.len() - def.own_generics..]);
        }
    }

    /// Reads the constraints of the last type parameters of `scope`.
    pub(super) fn resolve_constraints(&mut self, scope: Scope<'a>, written: &[ast::TypeParam<'a>]) {
        for (&generic, syntax) in scope.generics[scope.generics.len() - written.len()..].iter().zip(written) {
            let Some(id) = generic.as_param() else { continue };
            let mut param = self.model.params[id].clone();
            for constraint in syntax.constraints {
                self.add_constraint(&mut param, generic, constraint, scope);
            }
            self.model.params[id] = param;
        }
    }

    fn add_constraint(
        &self,
        param: &mut TypeParam<'a>,
        generic: Ty<'a>,
        syntax: &ast::Constraint<'a>,
        scope: Scope<'a>,
    ) {
        let model = &*self.model;
        match syntax.kind {
            ConstraintKind::Word(word) => self.add_word(param, generic, word, syntax),
            ConstraintKind::Type(bound) => match model.resolve_type(scope, bound) {
                bound if model.is_object(bound) => param.bounds.push(bound),
                bound if bound.is_error() => {}
                bound => {
                    model.error(1008, syntax.span, format!("'{}' is not an interface or a class", model.show(bound)))
                }
            },
            ConstraintKind::List(choices) => {
                let choices = model.resolve_types(scope, choices);
                if choices.iter().any(|choice| choice.as_param().is_some()) {
                    model.error(1008, syntax.span, "a list of types cannot hold a type parameter");
                } else if !choices.iter().any(|choice| choice.is_error()) {
                    param.choices = Some((choices, None));
                }
            }
            ConstraintKind::New(params) => param.constructors.push(model.resolve_types(scope, params)),
            ConstraintKind::Operator { symbol, params, result, .. } => param.operators.push(PromisedOperator {
                symbol: symbol.name,
                params: model.resolve_types(scope, params),
                result: model.resolve_type(scope, result),
            }),
            ConstraintKind::FixedSize(_) => model.unsupported(syntax.span, "size constraints"),
            ConstraintKind::Cast { .. } => model.unsupported(syntax.span, "conversion constraints"),
        }
    }

    fn add_word(&self, param: &mut TypeParam<'a>, generic: Ty<'a>, word: ConstraintWord, syntax: &ast::Constraint) {
        let model = &*self.model;
        let numbers = |name, test: fn(Primitive) -> bool| {
            let choices = Primitive::ALL
                .into_iter()
                .filter(|&it| test(it) && (!it.is_emulated() || it.is_integer() && it.bytes() == 16))
                .map(Ty::primitive);
            Some((model.tys.list(choices), Some(name)))
        };
        let instance = |interface| model.tys.named(interface, model.tys.list([generic]));
        match word {
            ConstraintWord::Int => param.choices = numbers("int", Primitive::is_signed),
            ConstraintWord::Uint => param.choices = numbers("uint", |it| it.is_integer() && !it.is_signed()),
            ConstraintWord::Integer => param.choices = numbers("integer", Primitive::is_integer),
            ConstraintWord::Float => param.choices = numbers("float", Primitive::is_float),
            ConstraintWord::Numeric => param.choices = numbers("numeric", |it| it != Primitive::Bool),
            ConstraintWord::Number => param.bounds.push(instance(model.known().number)),
            ConstraintWord::SignedNumber => param.bounds.push(instance(model.known().signed_number)),
            ConstraintWord::Class => param.words.push(Word::Managed),
            ConstraintWord::Value => param.words.push(Word::Value),
            ConstraintWord::Plain => param.words.push(Word::Plain),
            ConstraintWord::Enum => param.words.push(Word::Enum),
            ConstraintWord::Exception => param.bounds.push(model.known().exception),
            ConstraintWord::BitflagEnum => {
                param.words.extend([Word::Enum, Word::Flags]);
                let promise = |(symbol, arity)| PromisedOperator {
                    symbol,
                    params: model.tys.list(vec![generic; arity]),
                    result: generic,
                };
                param.operators.extend(FLAG_OPERATORS.map(promise));
            }
            ConstraintWord::Attribute => model.unsupported(syntax.span, "declared attributes"),
            ConstraintWord::Copy | ConstraintWord::FixedSize => {
                model.unsupported(syntax.span, "the constraints 'copy' and 'fixedsize'");
            }
        }
    }

    /// Passes what `interface I<S : ...>` demands of `S` on to each `T : I<T>` among `generics`.
    pub(super) fn inherit_demands(&mut self, generics: &[Ty<'a>]) {
        for &generic in generics {
            let Some(id) = generic.as_param() else { continue };
            let model = &*self.model;
            let mut param = model.params[id].clone();
            let mut seen = FxHashSet::default();
            let mut pending = param.bounds.clone();
            while let Some(bound) = pending.pop() {
                let Some((interface, args)) = bound.as_named().filter(|&(id, _)| seen.insert(id)) else { continue };
                pending.extend(model.interfaces(bound));
                if interface == model.known().number && args == [generic] {
                    param.words.push(Word::Number);
                }
                let own = model.types[interface].generics.iter().zip(args).filter(|&(_, &arg)| arg == generic);
                for demands in own.filter_map(|(own, _)| Some(&model.params[own.as_param()?])) {
                    let bounds = model.tys.substitute_all(&demands.bounds, args);
                    pending.extend(bounds);
                    extend_distinct(&mut param.bounds, bounds.iter().copied());
                    extend_distinct(&mut param.words, demands.words.iter().copied());
                    let operators = demands.operators.iter().map(|operator| model.substitute_operator(operator, args));
                    extend_distinct(&mut param.operators, operators);
                    let constructors = demands.constructors.iter().map(|params| model.tys.substitute_all(params, args));
                    extend_distinct(&mut param.constructors, constructors);
                    let choices =
                        demands.choices.map(|(choices, word)| (model.tys.substitute_all(choices, args), word));
                    param.choices = param.choices.or(choices);
                }
            }
            self.model.params[id] = param;
        }
    }
}

fn extend_distinct<T: PartialEq>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
