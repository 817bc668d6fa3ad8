//! How a record compares, hashes and prints a field whose type may be a parameter.
//!
//! Each of the three is a requirement of the IR. The library's class `Records` meets it: its functions `Known...` for
//! nullables, arrays and objects, `Other...` when nothing else does, and `Own...` for the types that have the members.

use larva_ir::{self as ir, Callee, LocalId, Operand, Place, Rvalue};

use super::Emitter;
use super::generated::{call, start};
use crate::model::{FieldOperation, FunctionId, PromisedOperator, Ty, TypeId};

impl<'m, 'a> Emitter<'_, 'm, 'a> {
    fn helpers(&self, group: &str, operation: FieldOperation) -> &'m [FunctionId] {
        let (model, name) = (self.model, operation.requirement().trim_start_matches("Records."));
        model.types[model.system_type(model.known().system, "Records", 0)].methods(&format!("{group}{name}"))
    }

    pub(super) fn common_field_operations(&mut self, operation: FieldOperation) -> Vec<ir::FunctionId> {
        let (requirement, function) = (
            format!("{}!fallback", operation.requirement()).into(),
            self.function_id(self.helpers("Other", operation)[0]),
        );
        self.module.implementations.push(ir::Implementation { requirement, function });
        self.helpers("Known", operation).iter().map(|&id| self.function_id(id)).collect()
    }

    /// `None` if the common ones serve.
    pub(super) fn own_field_operation(&mut self, operation: FieldOperation, id: TypeId) -> Option<ir::FunctionId> {
        let (model, def) = (self.model, &self.model.types[id]);
        let (this, is_enum) = (def.this, model.enum_base(def.this).is_some());
        let has = |interface, args: &[Ty<'a>]| model.is_a(this, model.library_instance(interface, args, def.span));
        let equality = PromisedOperator { symbol: "==", params: model.tys.list([this; 2]), result: Ty::BOOL };
        let prints =
            || model.find_methods(this, "ToString").iter().any(|it| model.functions[it.function].params.is_empty());
        let group = match operation {
            FieldOperation::Equal | FieldOperation::Hash if has("IHashable", &[this]) => "Own",
            FieldOperation::Text if has("IToString", &[]) => "Own",
            _ if model.is_interface(this) => "Known",
            FieldOperation::Equal if !model.is_class(this) && model.has_exact_operator(equality) => "Operator",
            FieldOperation::Equal
                if def
                    .operators
                    .iter()
                    .any(|&it| model.functions[it].name == "==" && model.functions[it].params == equality.params) =>
            {
                "Operator"
            }
            FieldOperation::Hash if is_enum => "Own",
            FieldOperation::Text if model.is_value(this) && prints() => "Known",
            _ => return None,
        };
        let helper = self.helpers(group, operation)[0];
        let (ty, result) = (self.lower(this), self.lower(model.functions[helper].result));
        let name = format!("{}.${}", model.qualified_name(id), operation.requirement());
        let mut builder = start(name, &vec![ty; operation.arity()], result);
        let any = self.lower(model.known().any);
        let mut pass = |argument: LocalId| match group {
            "Known" => builder.temporary(any, Rvalue::ToObject(argument.into(), any)).into(),
            "Own" if is_enum => Place::from(argument).field(0).into(),
            _ => Operand::from(argument),
        };
        let arguments = (1..=operation.arity() as u32).map(|number| pass(LocalId(number))).collect();
        let subject = if is_enum && group == "Own" { Ty::primitive(def.underlying) } else { this };
        let callee = self.function_ref(helper, &[subject][..model.functions[helper].generics.len()]);
        let result = call(&mut builder, Callee::Direct(callee), arguments, result);
        Some(self.add(builder, result, self.generic_names(def.generics), def.span))
    }
}
