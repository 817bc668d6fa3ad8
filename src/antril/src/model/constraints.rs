//! Whether type arguments meet the constraints of their parameters.

use super::{Model, Primitive, PromisedOperator, Role, Ty, TyKind, TypeKind, TypeParam, Word};
use crate::source::Span;
use crate::syntax::ast::Access;

impl<'a> Model<'a> {
    /// Checks the generic types that have been written since the last call.
    pub fn check_written_instances(&self) {
        for (ty, span) in self.written_instances.take() {
            if let Some((id, args)) = ty.as_named() {
                let def = &self.types[id];
                self.check_constraints(&def.generics[args.len() - def.own_generics..], args, span);
            }
        }
    }

    /// Reports the first unmet constraint of each of `generics`, whose arguments lie at their positions in `args`.
    pub fn check_constraints(&self, generics: &[Ty<'a>], args: &[Ty<'a>], span: Span) {
        for &generic in generics {
            let TyKind::Param(id, position) = generic.kind() else { continue };
            let (param, argument) = (&self.params[id], args[position as usize]);
            if let Some((code, demand)) = self.unmet_constraint(param, argument, args) {
                let message =
                    format!("'{}' cannot be used for '{}', which must {demand}", self.show(argument), param.name);
                self.error(code, span, message);
            }
        }
    }

    pub fn meets_constraints(&self, generics: &[Ty<'a>], args: &[Ty<'a>]) -> bool {
        let unmet = |(generic, &argument): (&Ty<'a>, &Ty<'a>)| {
            self.unmet_constraint(&self.params[generic.as_param()?], argument, args)
        };
        generics.iter().zip(args).find_map(unmet).is_none()
    }

    fn unmet_constraint(&self, param: &TypeParam<'a>, argument: Ty<'a>, args: &[Ty<'a>]) -> Option<(u16, String)> {
        if args.iter().any(|arg| arg.is_error()) {
            return None;
        }
        let unmet = self.first_unmet(param, argument, args)?;
        // A parameter that is limited to a list qualifies if every type on the list does.
        let qualifies = |&choice: &Ty<'a>| {
            let chosen = |ty, _| if ty == argument { choice } else { ty };
            let args: Vec<_> = args.iter().map(|&arg| self.tys.map_params(arg, &chosen)).collect();
            self.first_unmet(param, choice, &args).is_none()
        };
        self.choices(argument).is_none_or(|choices| !choices.iter().all(qualifies)).then_some(unmet)
    }

    fn first_unmet(&self, param: &TypeParam<'a>, argument: Ty<'a>, args: &[Ty<'a>]) -> Option<(u16, String)> {
        if let Some((choices, word)) = param.choices
            && !self.tys.substitute_all(choices, args).contains(&argument)
        {
            return Some(match word {
                Some(word) => (2102, format!("be '{word}': one of {}", self.show_all(choices))),
                None => (2101, format!("be one of {}", self.show_all(choices))),
            });
        }
        for &bound in &param.bounds {
            let bound = self.tys.substitute(bound, args);
            if !bound.is_error() && !self.is_a(argument, bound) {
                let verb = if self.is_interface(bound) { "implement" } else { "derive from" };
                return Some((2094, format!("{verb} '{}'", self.show(bound))));
            }
        }
        if let Some(demand) = param.words.iter().find_map(|&word| self.unmet_word(word, argument)) {
            return Some((2102, demand.into()));
        }
        for promised in &param.operators {
            let wanted = self.substitute_operator(promised, args);
            if !self.has_operator(wanted) {
                let (params, result) = (self.show_all(wanted.params), self.show(wanted.result));
                return Some((2102, format!("have 'op {}({params}) : {result}'", wanted.symbol)));
            }
        }
        let mut constructors = param.constructors.iter().map(|params| self.tys.substitute_all(params, args));
        let missing = constructors.find(|params| !self.has_constructor(argument, params))?;
        Some((2102, format!("have a public constructor 'new({})'", self.show_all(missing))))
    }

    fn unmet_word(&self, word: Word, ty: Ty<'a>) -> Option<&'static str> {
        let has = |word| self.has_word(ty, word);
        let (is_met, demand) = match word {
            Word::Managed => {
                (self.is_managed(ty) && ty.as_nullable().is_none(), "be or hold a reference, and not be nullable")
            }
            Word::Value => {
                (self.is_value(ty) || has(Word::Value) || has(Word::Enum), "be a primitive, an enum or a value")
            }
            Word::Plain => (self.is_plain(ty), "be free of references"),
            Word::Enum => (self.enum_base(ty).is_some() || has(Word::Enum), "be an enum"),
            Word::Flags => (self.role_of(ty) == Role::Flags || has(Word::Flags), "be a bitflag enum"),
            Word::Number => return None,
        };
        (!is_met).then_some(demand)
    }

    pub fn substitute_operator(&self, operator: &PromisedOperator<'a>, args: &[Ty<'a>]) -> PromisedOperator<'a> {
        PromisedOperator {
            symbol: operator.symbol,
            params: self.tys.substitute_all(operator.params, args),
            result: self.tys.substitute(operator.result, args),
        }
    }

    fn has_operator(&self, wanted: PromisedOperator<'a>) -> bool {
        let twin = |symbol, params| self.has_exact_operator(PromisedOperator { symbol, params, ..wanted });
        let swapped = || self.tys.list(wanted.params.iter().rev().copied());
        self.has_exact_operator(wanted)
            || match wanted.symbol {
                "!=" => twin("==", wanted.params),
                ">" => twin("<", swapped()),
                ">=" => twin("<=", swapped()),
                _ => false,
            }
    }

    pub fn has_exact_operator(&self, wanted: PromisedOperator<'a>) -> bool {
        let declares = |&operand: &Ty<'a>| match operand.kind() {
            TyKind::Param(id, _) => self.params[id].operators.contains(&wanted),
            TyKind::Named(id, args) => self.types[id].operators.iter().any(|&operator| {
                let function = &self.functions[operator];
                let declared =
                    PromisedOperator { symbol: function.name, params: function.params, result: function.result };
                self.substitute_operator(&declared, args) == wanted
            }),
            _ => false,
        };
        self.is_built_in(wanted) || wanted.params.iter().any(declares)
    }

    fn is_built_in(&self, wanted: PromisedOperator<'a>) -> bool {
        let Some(&ty) = wanted.params.first().filter(|&first| wanted.params.iter().all(|param| param == first)) else {
            return false;
        };
        let is_signed = ty.as_primitive().is_some_and(Primitive::is_signed);
        let (applies, result) = match (wanted.symbol, wanted.params.len()) {
            ("+", 2) => (ty.is_number() || self.is_string(ty), ty),
            ("-" | "*" | "/" | "%", 2) => (ty.is_number(), ty),
            ("&" | "|" | "^", 2) => (ty.is_integer() || ty == Ty::BOOL, ty),
            ("<" | "<=" | ">" | ">=", 2) => (ty.is_number(), Ty::BOOL),
            ("==" | "!=", 2) => {
                let by_identity = self.is_object(ty) || matches!(ty.kind(), TyKind::Array(_));
                let is_enum = self.enum_base(ty).is_some() || self.has_word(ty, Word::Enum);
                (ty.as_primitive().is_some() || by_identity || is_enum, Ty::BOOL)
            }
            ("-", 1) => (is_signed || ty.is_float(), ty),
            ("~", 1) => (ty.is_integer(), ty),
            ("!", 1) => (ty == Ty::BOOL, ty),
            _ => return false,
        };
        applies && wanted.result == result
    }

    fn has_constructor(&self, ty: Ty<'a>, params: &[Ty<'a>]) -> bool {
        if let Some(id) = ty.as_param() {
            return self.params[id].constructors.contains(&params);
        }
        let Some(def) = self.definition(ty).map(|id| &self.types[id]) else { return false };
        def.kind != TypeKind::AbstractClass
            && def.constructors.iter().map(|&id| &self.functions[id]).any(|constructor| {
                matches!(constructor.access, Access::Public | Access::Internal)
                    && self.tys.substitute_all(constructor.params, ty.args()) == params
            })
    }
}
