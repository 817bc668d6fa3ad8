//! The System library for modules of other languages.
//!
//! An import names a public item by its path, and a function's signature picks among overloads. So nothing that a user
//! writes depends on how this crate names or lays out what it emits.

use larva_ir::{self as ir, Linkage, Name, StructKind, Type};
use rustc_hash::FxHashMap;

use super::{Emitter, Mode};
use crate::check::Bodies;
use crate::model::{FunctionId, FunctionKind, Member, Model, Primitive, Ty, TypeId};
use crate::syntax::ast::Access;

/// For each struct that a module imports from System, that struct.
type Structs = FxHashMap<ir::StructId, ir::StructId>;

/// What an import asks of System.
fn path(linkage: &Linkage) -> Option<Name> {
    let Linkage::Import(symbol) = linkage else { return None };
    symbol.strip_prefix("System::").map(Name::from)
}

pub fn imports_system(module: &ir::Module) -> bool {
    let structs = module.structs.values().map(|it| &it.linkage);
    let others = module.functions.values().map(|it| &it.linkage).chain(module.globals.values().map(|it| &it.linkage));
    structs.chain(others).any(|linkage| path(linkage).is_some())
}

/// The module with all that `users` import from System, whose imports are changed to its link-once names.
pub fn system<'m, 'a>(
    model: &'m Model<'a>,
    bodies: &mut Bodies<'m, 'a>,
    users: &mut [ir::Module],
) -> Result<ir::Module, String> {
    let mut emitter = Emitter::new(model, bodies, Mode::Project);
    // The users may box these, or apply generic items to them.
    for ty in Primitive::ALL.map(Ty::primitive).into_iter().chain([model.known().str]) {
        emitter.use_as_type_argument(ty);
    }
    for user in users {
        emitter.bind(user).map_err(|why| format!("in module `{}`: {why}", user.name))?;
    }
    Ok(emitter.finish())
}

fn link_once(name: &str) -> Linkage {
    Linkage::Import(format!("*::{name}").into())
}

fn is_same(wanted: Type, offered: Type, structs: &Structs) -> bool {
    use ir::TypeKind::{Array, Function, Optional, Pointer, Struct};
    let has_same_head = match (wanted.kind(), offered.kind()) {
        (Struct(wanted, _), Struct(offered, _)) => structs.get(&wanted) == Some(&offered),
        (Pointer(wanted, _), Pointer(offered, _)) => wanted == offered,
        (Function(wanted, _), Function(offered, _)) => wanted.len() == offered.len(),
        (Optional(_), Optional(_)) | (Array(_), Array(_)) => true,
        _ => wanted == offered,
    };
    has_same_head && wanted.kind().parts().zip(offered.kind().parts()).all(|(a, b)| is_same(a, b, structs))
}

/// How an import reaches a function.
#[derive(Clone, Copy)]
enum Route {
    Direct,
    Dispatched,
    /// It makes the object that the constructor fills in.
    Factory,
}

impl<'a> Emitter<'_, '_, 'a> {
    fn bind(&mut self, user: &mut ir::Module) -> Result<(), String> {
        let mut structs = Structs::default();
        for id in user.structs.ids() {
            let item = &mut user.structs[id];
            if let Some(path) = path(&item.linkage) {
                structs.insert(id, self.imported_struct(&path, item.generics.len())?);
                item.linkage = link_once(&self.module.structs[structs[&id]].name);
            } else if item.kind == StructKind::Root && matches!(item.linkage, Linkage::Internal | Linkage::Export) {
                let name = &item.name;
                return Err(format!(
                    "a program that uses System has its root class: import `{name}` from `System::Any`"
                ));
            }
        }
        for global in user.globals.values_mut() {
            if let Some(path) = path(&global.linkage) {
                global.linkage = link_once(&self.imported_global(&path)?);
            }
        }
        for function in user.functions.values_mut() {
            if let Some(path) = path(&function.linkage) {
                function.linkage = link_once(&self.imported_function(&path, function, &structs)?);
            }
        }
        Ok(())
    }

    /// The public types with this path below `System`.
    fn public_types(&self, path: &str) -> Vec<TypeId> {
        let model = self.model;
        let (mut namespace, mut found) = (Some(model.known().system), Vec::new());
        for name in path.split('.') {
            let nested = found.iter().map(|&id: &TypeId| &model.types[id].nested);
            let tables = namespace.map(|id| &model.namespaces[id].types).into_iter().chain(nested);
            let namesakes = tables.filter_map(|table| table.get(name)).flatten().copied();
            found = namesakes.filter(|&id| model.types[id].access == Access::Public).collect();
            namespace = namespace.and_then(|id| model.namespaces[id].children.get(name).copied());
        }
        found
    }

    fn imported_struct(&mut self, path: &str, arity: usize) -> Result<ir::StructId, String> {
        if path == "Func" && arity > 0 {
            return Ok(self.function_class(arity - 1));
        }
        let mut defs = self.public_types(path).into_iter().map(|id| &self.model.types[id]);
        let def = defs.find(|def| def.generics.len() == arity && def.this.as_primitive().is_none() && !def.is_static());
        let this = def.ok_or_else(|| format!("System has no type `{path}` with {arity} type parameter(s)"))?.this;
        self.use_as_type_argument(this);
        Ok(self.structure(this).as_struct().expect("it is no primitive").0)
    }

    fn imported_global(&mut self, path: &str) -> Result<Name, String> {
        let (model, (owner, name)) = (self.model, path.rsplit_once('.').unwrap_or_default());
        let public_field = |owner: TypeId| match model.types[owner].members.get(name) {
            Some(&Member::Field(id)) if model.fields[id].is_static && model.fields[id].access == Access::Public => {
                Some(id)
            }
            _ => None,
        };
        let field = self.public_types(owner).into_iter().find_map(public_field);
        let field = field.ok_or_else(|| format!("System has no static field `{path}`"))?;
        self.global(field, &[]);
        Ok(self.module.globals[self.globals[&field]].name.clone())
    }

    /// The public functions with this path.
    fn public_functions(&self, path: &str) -> Vec<FunctionId> {
        let (model, (owner, name)) = (self.model, path.rsplit_once('.').unwrap_or_default());
        let (property_owner, property) = owner.rsplit_once('.').unwrap_or_default();
        let mut found = Vec::new();
        for def in self.public_types(owner).into_iter().map(|id| &model.types[id]) {
            let is_named = |&&id: &&FunctionId| name.strip_prefix("op") == Some(model.functions[id].name);
            found.extend(def.methods(name).iter().chain(def.operators.iter().filter(is_named)));
            found.extend(def.constructors.iter().filter(|_| name == "new"));
        }
        for owner in self.public_types(property_owner) {
            match (model.types[owner].members.get(property), name) {
                (Some(Member::Property(property)), "get") => found.push(property.getter),
                (Some(Member::Property(property)), "set") => found.extend(property.setter),
                _ => {}
            }
        }
        found.retain(|&id| model.functions[id].access == Access::Public);
        found
    }

    /// The ways to call a function, each with its signature.
    fn routes(&mut self, id: FunctionId) -> Vec<(Route, Type)> {
        let (model, function) = (self.model, &self.model.functions[id]);
        let (def, params, result) =
            (&model.types[function.owner], self.lower_all(function.params), self.lower(function.result));
        if function.is_static {
            return Vec::from_iter((!function.is_abstract()).then(|| (Route::Direct, Type::function(&params, result))));
        }
        let making = Type::function(&params, self.lower(def.this));
        let method = Type::function(&[&[self.receiver_type(def.this)], &params[..]].concat(), result);
        match function.kind {
            FunctionKind::Constructor if model.constructs_itself(function.owner) => vec![(Route::Direct, making)],
            FunctionKind::Constructor if def.kind == crate::model::TypeKind::Class => {
                vec![(Route::Factory, making), (Route::Direct, method)]
            }
            _ if function.slot.is_some() => vec![(Route::Dispatched, method)],
            _ => vec![(Route::Direct, method)],
        }
    }

    fn imported_function(&mut self, path: &str, import: &ir::Function, structs: &Structs) -> Result<Name, String> {
        let wanted = Type::function(&import.parameters().collect::<Vec<_>>(), import.result());
        let mut others = String::new();
        for id in self.public_functions(path) {
            let arity = self.model.functions[id].generics.len();
            for (route, offered) in self.routes(id) {
                if arity == import.generics.len() && is_same(wanted, offered, structs) {
                    return Ok(self.take_route(id, route));
                }
                let generics = self.module.linked_instance_name("", &super::types::parameters(arity));
                let signature = self.module.linked_type_name(offered).to_string().replace("System.", "");
                others += &signature.replacen("fn", &format!("\n  fn{generics}"), 1);
            }
        }
        Err(match others.is_empty() {
            true => format!("System has no function `{path}`"),
            false => format!("`{}` does not have a signature of `System::{path}`, which are:{others}", import.name),
        })
    }

    fn take_route(&mut self, id: FunctionId, route: Route) -> Name {
        let emitted = match route {
            Route::Direct => self.function_id(id),
            Route::Dispatched => self.dispatcher(id),
            Route::Factory => self.factory(id),
        };
        self.run_jobs();
        // No checker has seen the type arguments, and unchecked code in System relies on these constraints.
        let mut bounds = Vec::new();
        for (&generic, parameter) in self.model.functions[id].generics.iter().zip(0..) {
            let Some(choices) = self.model.choices(generic) else { continue };
            let constraint =
                ir::Constraint::OneOf(self.lower_all(choices).into_iter().map(ir::Constraint::Exact).collect());
            bounds.push(ir::Bound { parameter, constraint, requirements: Vec::new() });
        }
        let function = self.functions[emitted].as_mut().expect("the library has no errors");
        function.bounds = bounds;
        function.name.clone()
    }
}
