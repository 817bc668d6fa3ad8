//! Infers type arguments by matching declared parameter types against the types of arguments.

use crate::model::{Model, Ty, TyKind};
use crate::tree::Expr;

/// Whether a value converts implicitly to a type.
pub(super) type Converts<'c, 'a> = &'c dyn Fn(&Expr<'a>, Ty<'a>) -> bool;

#[derive(Clone, Copy)]
enum Guess<'a> {
    Unknown,
    /// The type of this argument, unless another one needs more.
    AtLeast(Expr<'a>),
    /// Generic types are invariant, so a match inside one leaves no choice.
    Exactly(Ty<'a>),
}

pub(super) struct Inference<'m, 'a> {
    model: &'m Model<'a>,
    /// By the position of the type parameter.
    guesses: Vec<Guess<'a>>,
}

impl<'m, 'a> Inference<'m, 'a> {
    /// There are `count` type parameters, of which the first are `given`.
    pub fn new(model: &'m Model<'a>, given: &[Ty<'a>], count: usize) -> Self {
        let mut guesses: Vec<_> = given.iter().map(|&ty| Guess::Exactly(ty)).collect();
        guesses.resize(count, Guess::Unknown);
        Self { model, guesses }
    }

    pub fn match_argument(&mut self, declared: Ty<'a>, argument: &Expr<'a>, converts: Converts<'_, 'a>) {
        match declared.kind() {
            _ if argument.ty == Ty::NULL || argument.ty == Ty::VOID => {}
            TyKind::Nullable(inner) if argument.ty.as_nullable().is_none() => {
                self.match_argument(inner, argument, converts)
            }
            TyKind::Param(_, position) => {
                let guess = &mut self.guesses[position as usize];
                let is_better = match *guess {
                    Guess::Unknown => true,
                    Guess::Exactly(_) => false,
                    // A wider type wins. Failing that, a constant gives way to a type that holds its value.
                    Guess::AtLeast(before) => {
                        let by_type = |value: &Expr<'a>, ty| converts(&Expr::zero(value.ty, value.span), ty);
                        match before.ty == argument.ty {
                            true => argument.flexible_integer().is_none(),
                            false => !by_type(argument, before.ty) && converts(&before, argument.ty),
                        }
                    }
                };
                if is_better {
                    *guess = Guess::AtLeast(*argument);
                }
            }
            _ => self.match_types(declared, argument.ty),
        }
    }

    pub fn match_types(&mut self, declared: Ty<'a>, actual: Ty<'a>) {
        self.unify(declared, actual, true);
    }

    /// Lets the type that is expected of a call settle what its arguments have left open.
    pub fn match_result(&mut self, declared: Ty<'a>, expected: Ty<'a>) {
        let is_wrapped = declared.as_nullable().is_none() && declared.as_param().is_none();
        self.unify(declared, if is_wrapped { expected.non_null() } else { expected }, false);
    }

    fn unify(&mut self, declared: Ty<'a>, actual: Ty<'a>, overrules: bool) {
        let actual = match declared.kind() {
            _ if !declared.mentions_params_from(0) || actual == Ty::VOID || actual == Ty::NULL => return,
            TyKind::Param(_, position) => {
                let guess = &mut self.guesses[position as usize];
                if matches!(guess, Guess::Unknown) || overrules && matches!(guess, Guess::AtLeast(_)) {
                    *guess = Guess::Exactly(actual);
                }
                return;
            }
            TyKind::Named(id, _) => self.model.as_ancestor(actual, id),
            TyKind::Reference { target, .. } if !matches!(actual.kind(), TyKind::Reference { .. }) => {
                return self.unify(target, actual, overrules);
            }
            kind => Some(actual).filter(|actual| {
                std::mem::discriminant(&kind) == std::mem::discriminant(&actual.kind())
                    && kind.parts().count() == actual.kind().parts().count()
            }),
        };
        for (declared, actual) in
            declared.kind().parts().zip(actual.into_iter().flat_map(|actual| actual.kind().parts()))
        {
            self.unify(declared, actual, overrules);
        }
    }

    fn guess(&self, position: usize) -> Option<Ty<'a>> {
        match self.guesses[position] {
            Guess::Unknown => None,
            Guess::AtLeast(value) => Some(value.ty),
            Guess::Exactly(ty) => Some(ty),
        }
    }

    /// `declared` with what is known so far, unless it mentions something unknown.
    pub fn apply(&self, declared: Ty<'a>) -> Option<Ty<'a>> {
        let ty = self.model.tys.map_params(declared, &|_, position| self.guess(position).unwrap_or(Ty::ERROR));
        (!ty.is_error() || declared.is_error()).then_some(ty)
    }

    pub fn finish(&self) -> Option<&'a [Ty<'a>]> {
        let types: Option<Vec<_>> = (0..self.guesses.len()).map(|position| self.guess(position)).collect();
        types.map(|types| self.model.tys.list(types))
    }
}
