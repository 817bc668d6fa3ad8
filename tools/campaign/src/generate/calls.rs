//! Functions, methods and lambdas. Each is written when a call first needs it, and can be called once it is complete.

use std::rc::Rc;

use super::numbers::is_integer;
use super::{Generator, Scope, Variable};
use crate::tree::{
    Binary, Constraint, Declaration, Flavour, Function, Kind, Name, Node, Number, Op, Signature, Slot, Type,
};

impl Generator {
    pub(super) fn call_statement(&mut self) -> Option<Vec<Node>> {
        let ty = if self.chance(25) { Type::Void } else { self.some_type() };
        let call =
            self.pick(&[Self::call, Self::call, Self::method_call, Self::method_call, Self::invocation])(self, &ty)?;
        Some(self.consume(call))
    }

    pub(super) fn call(&mut self, ty: &Type) -> Option<Node> {
        let known = self.program.functions.iter().filter(|it| it.owner.is_none() && it.flavour == Flavour::Plain);
        let known: Vec<_> =
            known.filter(|it| it.result == *ty || it.result == Type::Parameter).map(Function::head).collect();
        let function = match self.pick_any(known).filter(|_| !self.may_nest() || self.chance(50)) {
            Some(function) => function,
            None => self.new_function(ty)?,
        };
        let argument = match function.constraint {
            None => None,
            Some(constraint) if function.result == Type::Parameter => {
                Some(self.meets(ty, constraint).then(|| ty.clone())?)
            }
            Some(constraint) => Some(self.type_that_meets(constraint)?),
        };
        let arguments = self.arguments(&function.parameters, argument.as_ref());
        Some(Node::new(Op::Call(function.name, argument), ty.clone(), arguments))
    }

    pub(super) fn arguments(&mut self, parameters: &[Slot], type_argument: Option<&Type>) -> Vec<Node> {
        let argument = |parameter: &Slot| match parameter.ty.substitute(type_argument) {
            Type::Reference(inner) => self.borrow(&inner),
            ty => self.expression(&ty),
        };
        parameters.iter().map(argument).collect()
    }

    fn meets(&self, ty: &Type, constraint: Constraint) -> bool {
        match (ty, constraint) {
            (Type::Void | Type::Function(_), _) => false,
            (_, Constraint::Anything) => true,
            (Type::Parameter, _) => self.scope.constraint == Some(constraint),
            (_, Constraint::Integer) => is_integer(ty) && ty.number().is_some_and(|it| it.bits() <= 128),
            (_, Constraint::Interface(name)) => {
                ty.name().is_some_and(|it| it != name && self.conformers(name).contains(ty))
            }
        }
    }

    fn type_that_meets(&mut self, constraint: Constraint) -> Option<Type> {
        self.palette_type(|it, ty| it.meets(ty, constraint))
    }

    fn new_function(&mut self, result: &Type) -> Option<Function> {
        self.may_nest().then_some(())?;
        let mut function = self.new_head('F', result);
        if result.mentions_parameter() || self.chance(25) {
            let interface = self.palette_type(|it, ty| it.program.kind(ty) == Some(Kind::Interface));
            let interface = interface.and_then(|it| it.name()).map(Constraint::Interface);
            let constraint = self.pick_any([Constraint::Anything, Constraint::Integer].into_iter().chain(interface))?;
            if self.meets(result, constraint) {
                function.result = Type::Parameter;
            } else if result.mentions_parameter() {
                return None;
            }
            function.constraint = Some(constraint);
            self.add_generic_parameters(&mut function);
        }
        let is_recursive = function.constraint.is_none() && self.chance(10);
        let depth = is_recursive.then(|| self.slot('p', Type::Number(Number::U8)));
        function.parameters.splice(0..0, depth.clone());
        let head = function.clone();
        self.define(&mut function, None, |it| depth.map(|depth| it.recursion(&head, &depth)).unwrap_or_default());
        self.program.functions.push(function);
        Some(head)
    }

    fn recursion(&mut self, function: &Function, depth: &Slot) -> Vec<Node> {
        let depth = Node::variable(depth).with(Binary::And, 3);
        let call = self.scoped(|it| {
            let arguments =
                [vec![depth.clone().with(Binary::Subtract, 1)], it.arguments(&function.parameters[1..], None)];
            it.consume(Node::new(Op::Call(function.name, None), function.result.clone(), arguments.concat()))
        });
        vec![Node::when(depth.with(Binary::Greater, 0), call)]
    }

    pub(super) fn new_head(&mut self, letter: char, result: &Type) -> Function {
        // A long list runs out of the registers of both kinds.
        let is_long = letter == 'F' && self.chance(15);
        let count = if is_long { self.rng.usize(7..20) } else { self.rng.usize(..4) };
        let float_share = self.pick(&[10, 70]);
        let parameter = |_| {
            let ty = match self.rng.u32(..100) {
                _ if is_long && self.chance(float_share) => Type::Number(self.pick(&Number::FLOATS)),
                _ if is_long && self.chance(75) => self.integer_type(),
                0..15 => Type::Reference(self.type_argument().into()),
                15..40 => self.number_type(),
                _ => self.concrete_type(),
            };
            self.slot('p', ty)
        };
        Function {
            parameters: (0..count).map(parameter).collect(),
            name: self.name(letter),
            owner: None,
            is_virtual: false,
            flavour: Flavour::Plain,
            is_never_inlined: self.chance(50),
            constraint: None,
            result: result.clone(),
            body: None,
        }
    }

    fn add_generic_parameters(&mut self, function: &mut Function) {
        let second = self.pick(&[Type::Parameter, Type::Parameter.array(), Type::Reference(Type::Parameter.into())]);
        function.parameters.extend([self.slot('p', Type::Parameter), self.slot('p', second)]);
    }

    /// Writes the body, which starts with the statements of `opening`.
    pub(super) fn define(
        &mut self,
        function: &mut Function,
        owner: Option<&Declaration>,
        opening: impl FnOnce(&mut Self) -> Vec<Node>,
    ) {
        let is_in_generic_type = owner.is_some_and(|it| it.is_generic);
        let mut variables = self.statics();
        variables.extend(owner.map(|owner| {
            let ty = Type::Named(owner.name, is_in_generic_type.then(|| Type::Parameter.into()));
            let node = Node::variable(&Slot { name: Name::THIS, ty });
            // The language does not say what a lambda sees of a value once its method has returned.
            Variable { node, is_assignable: false, is_capturable: owner.kind != Kind::Value }
        }));
        let constraint = function.constraint.or(is_in_generic_type.then_some(Constraint::Anything));
        function.body = Some(self.body(variables, constraint, &function.parameters, &function.result, opening));
    }

    fn body(
        &mut self,
        variables: Vec<Variable>,
        constraint: Option<Constraint>,
        parameters: &[Slot],
        result: &Type,
        opening: impl FnOnce(&mut Self) -> Vec<Node>,
    ) -> Node {
        self.scoped(|it| {
            let (nesting, is_in_try) = (it.scope.nesting + 1, it.scope.is_in_try);
            it.scope =
                Scope { variables, result: Some(result.clone()), constraint, nesting, is_in_try, ..Scope::default() };
            let parameters: Vec<_> = parameters.iter().map(|parameter| it.introduce(parameter, true)).collect();
            let mut statements = opening(it);
            if it.may_nest() {
                statements.extend(it.statements());
            }
            statements.extend(it.observe_together(parameters));
            statements.extend((*result != Type::Void).then(|| Node::statement(Op::Return, [it.expression(result)])));
            Node::block(statements)
        })
    }

    pub(super) fn lambda(&mut self, signature: &Rc<Signature>) -> Node {
        let parameters: Vec<_> = signature.parameters.iter().map(|ty| self.slot('p', ty.clone())).collect();
        let variables = self.scope.variables.iter().filter(|it| it.is_capturable).cloned().collect();
        let body = self.body(variables, self.scope.constraint, &parameters, &signature.result, |_| Vec::new());
        Node::new(Op::Lambda(parameters), Type::Function(signature.clone()), [body])
    }

    pub(super) fn invocation(&mut self, ty: &Type) -> Option<Node> {
        let function = self.place(&|it| matches!(it, Type::Function(signature) if signature.result == *ty))?;
        Some(self.invoke(function))
    }

    pub(super) fn invoke(&mut self, function: Node) -> Node {
        let Type::Function(signature) = function.ty.clone() else { unreachable!("{} is no function", function.ty) };
        let children = [function].into_iter().chain(signature.parameters.iter().map(|ty| self.expression(ty)));
        Node::new(Op::Invoke, signature.result.clone(), children.collect::<Vec<_>>())
    }

    pub(super) fn method_call(&mut self, ty: &Type) -> Option<Node> {
        let constraint = self.scope.constraint;
        let (receiver, owner) = match constraint {
            Some(Constraint::Interface(name)) if self.chance(80) => (Type::Parameter, name),
            _ => self.palette_type(|_, it| it.name().is_some()).and_then(|it| Some((it.clone(), it.name()?)))?,
        };
        let is_interface = self.program.kind(&Type::named(owner)) == Some(Kind::Interface);
        let is_visible = |declarer: Name| match is_interface {
            true => self.program.conforms(owner, declarer),
            false => self.program.lineage(owner).any(|it| it.name == declarer),
        };
        let gives_type = |result: &Type| result.substitute(receiver.inner()) == *ty;
        let known =
            self.program.functions.iter().filter(|it| it.owner.is_some_and(is_visible) && gives_type(&it.result));
        let known: Vec<_> = known.map(Function::head).collect();
        let method = match self.pick_any(known) {
            Some(method) => method,
            None if !self.may_nest() || ty.mentions_parameter() => return None,
            None => self.new_method(owner, if receiver.inner() == Some(ty) { &Type::Parameter } else { ty }),
        };
        let children = [vec![self.expression(&receiver)], self.arguments(&method.parameters, receiver.inner())];
        Some(Node::new(Op::Method(method.name), ty.clone(), children.concat()))
    }

    /// Declares a method in `owner`, and in the types under it that must or happen to have their own.
    fn new_method(&mut self, owner: Name, result: &Type) -> Function {
        let mut head = self.new_head('M', result);
        let types: Vec<_> =
            self.program.types.iter().filter(|it| self.program.conforms(it.name, owner)).cloned().collect();
        if types[0].is_generic {
            self.add_generic_parameters(&mut head);
        }
        let mut family: Vec<Function> = Vec::new();
        for ty in &types {
            let bases = self.program.lineage(ty.name).skip(1);
            let inherited = bases.into_iter().find_map(|base| family.iter().find(|it| it.owner == Some(base.name)));
            let is_open = matches!(ty.kind, Kind::Class | Kind::AbstractClass) && !ty.is_generic;
            let is_declared = match inherited {
                _ if ty.name == owner => true,
                Some(inherited) => inherited.is_virtual && (inherited.body.is_none() || self.chance(60)),
                None if ty.kind == Kind::Interface || ty.base.is_some_and(|it| self.program.conforms(it, owner)) => {
                    false
                }
                None => ty.kind == Kind::Value || family[0].body.is_none() || self.chance(50),
            };
            if !is_declared {
                continue;
            }
            let is_abstract =
                ty.name == owner && matches!(ty.kind, Kind::Interface | Kind::AbstractClass) && self.chance(70);
            let is_virtual = inherited.is_some() || (is_open && (is_abstract || self.chance(80)));
            let base = ty.base.filter(|_| inherited.is_some_and(|it| it.body.is_some()) && self.chance(40));
            let mut method = Function { owner: Some(ty.name), is_virtual, ..head.clone() };
            if !is_abstract {
                self.define(&mut method, Some(ty), |it| it.method_opening(&head, base));
            }
            family.push(method);
        }
        self.program.functions.extend(family);
        head
    }

    /// Shows which of a method's bodies ran, and may call the one in the base.
    fn method_opening(&mut self, head: &Function, base: Option<Name>) -> Vec<Node> {
        let mut statements = self.observe(Node::integer(self.last_name.into(), &Type::U64));
        self.last_name += 1;
        if let Some(base) = base {
            let arguments = self.arguments(&head.parameters, None);
            statements.extend(self.consume(Node::new(Op::BaseMethod(base, head.name), head.result.clone(), arguments)));
        }
        statements
    }
}
