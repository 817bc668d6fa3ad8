//! The members that records and bitflag enums are given.

use super::Declarer;
use crate::model::{Function, FunctionBody, FunctionId, FunctionKind, Member, Ty, TypeId};
use crate::syntax::ast::Ident;

/// Each with its number of operands.
pub(super) const FLAG_OPERATORS: [(&str, usize); 4] = [("&", 2), ("|", 2), ("^", 2), ("~", 1)];

impl<'a> Declarer<'_, 'a> {
    /// A method whose parameters have the owner's type.
    fn generated(
        &self,
        owner: TypeId,
        (name, arity): (&'a str, usize),
        result: Ty<'a>,
        body: FunctionBody<'a>,
    ) -> Function<'a> {
        let (model, def) = (&*self.model, &self.model.types[owner]);
        let named = |name| Ident { name, span: def.span };
        let param_names = &model.arena.alloc(["left", "right"].map(named))[2 - arity..];
        Function {
            params: model.tys.list(vec![def.this; arity]),
            param_names,
            result,
            ..self.plain_function(owner, named(name), body)
        }
    }

    fn add_operator(&mut self, function: Function<'a>) {
        let owner = function.owner;
        let id = self.model.functions.push(Function { kind: FunctionKind::Operator, is_static: true, ..function });
        self.model.types[owner].operators.push(id);
    }

    pub(super) fn add_flag_operators(&mut self, owner: TypeId) {
        for operator in FLAG_OPERATORS {
            self.add_operator(self.generated(
                owner,
                operator,
                self.model.types[owner].this,
                FunctionBody::FlagOperator,
            ));
        }
    }

    fn is_among(&self, function: &Function<'a>, declared: &[FunctionId]) -> bool {
        let mut declared = declared.iter().map(|&id| &self.model.functions[id]);
        declared.any(|other| other.name == function.name && other.params == function.params)
    }

    /// Those that it does not declare itself.
    pub(super) fn add_record_members(&mut self, owner: TypeId) {
        let def = &self.model.types[owner];
        if self.model.has_trailing_array(owner) {
            self.model.unsupported(def.span, "a trailing array in a record");
        }
        let (is_class, text) = (def.is_class(), self.model.known().str);
        let equality = self.generated(owner, ("==", 2), Ty::BOOL, FunctionBody::Record);
        if !self.is_among(&equality, &def.operators) {
            self.add_operator(equality);
        }
        for (name, arity, result) in [("Equals", 1, Ty::BOOL), ("Hash", 0, Ty::U64), ("ToString", 0, text)] {
            let function = self.generated(owner, (name, arity), result, FunctionBody::Record);
            if !self.is_among(&function, self.model.types[owner].methods(name)) {
                let name = Ident { name, span: function.span };
                let id = self.model.functions.push(Function { is_override: is_class && arity == 0, ..function });
                self.add_member(owner, name, Member::Functions([id].into_iter().collect()));
            }
        }
    }
}
