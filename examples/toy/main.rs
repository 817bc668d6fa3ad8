//! A compiler for a toy language with objects and exceptions. docs/embedding.md walks through it.
//!
//! `cargo run --release --example toy -- examples/toy/shapes.toy shapes [--optimize]`

use std::collections::HashMap;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use larva::{Function, FunctionBuilder, Level, Module, ModuleBuilder, Operator, Options, Place, Type, Value};

#[cfg(test)]
mod tests;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let words: Vec<String> = env::args().skip(1).collect();
    let outcome = match &words[..] {
        [source, output] => build(source, Path::new(output), &Options::cranelift()),
        [source, output, flag] if flag == "--optimize" => build(source, Path::new(output), &Options::llvm(Level::O3)),
        _ => Err("usage: toy SOURCE OUTPUT [--optimize]".into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn build(source: &str, output: &Path, options: &Options) -> Result<()> {
    let text = fs::read_to_string(source).map_err(|error| format!("{source}: {error}"))?;
    let module = parse(&text).and_then(|items| translate(source, &items)).map_err(|why| format!("{source}: {why}"))?;
    let object = larva::compile(&[module], options)?;
    Ok(larva::link(&[&object], output)?)
}

/// A word, or a list in parentheses whose first word is its head.
#[derive(Default)]
struct Form {
    line: u32,
    head: String,
    parts: Option<Vec<Form>>,
}

impl Form {
    fn split(&self) -> (&str, &[Form]) {
        (&self.head, self.parts.as_deref().unwrap_or_default())
    }

    fn look_up<T: Clone>(&self, names: &HashMap<String, T>) -> Result<T> {
        Ok(names.get(&self.head).cloned().ok_or(format!("line {}: cannot understand `{}`", self.line, self.head))?)
    }
}

fn parse(text: &str) -> Result<Vec<Form>> {
    let mut open = vec![Form { head: "program".into(), ..Form::default() }];
    for (code, line) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = code.split(';').next().unwrap_or_default().replace('(', " ( ").replace(')', " ) ");
        for word in code.split_whitespace() {
            let form = match (word, open.last_mut()) {
                ("(", _) => {
                    open.push(Form { line, head: String::new(), parts: Some(Vec::new()) });
                    continue;
                }
                (")", _) => open.pop(),
                (_, Some(list)) if list.head.is_empty() => {
                    list.head = word.into();
                    continue;
                }
                _ => Some(Form { line, head: word.into(), parts: None }),
            };
            open.last_mut().ok_or(format!("line {line}: nothing to close"))?.parts.get_or_insert_default().extend(form);
        }
    }
    match &mut open[..] {
        [program] => Ok(program.parts.take().unwrap_or_default()),
        _ => Err("a parenthesis is never closed".into()),
    }
}

#[derive(Default)]
struct Names {
    types: HashMap<String, Type>,
    functions: HashMap<String, Function>,
    variables: HashMap<String, Place>,
}

/// Declares everything first, so that a body may use what comes after it.
fn translate(file: &str, items: &[Form]) -> Result<Module> {
    let (mut module, mut names, mut bodies) = (ModuleBuilder::new("toy"), Names::default(), Vec::new());
    names.types.extend([("int".into(), Type::I64), ("Object".into(), module.object_type())]);
    names.functions.insert("print".into(), module.import("System::Console.WriteLine", &[Type::I64], Type::UNIT));
    for item in items {
        match item.split() {
            ("class", [name, base, fields @ ..]) => {
                let class = module.class(&name.head, base.look_up(&names.types)?);
                names.types.insert(name.head.clone(), class);
                typed(fields, &names)?.into_iter().for_each(|(name, ty)| module.add_field(class, name, ty));
            }
            (kind @ ("fun" | "method"), [signature, result, body @ ..]) => {
                let (name, parameters) = (&signature.head, typed(signature.split().1, &names)?);
                let symbol = if kind == "fun" { name.clone() } else { format!("{name}@{}", item.line) };
                let function = module.function(&symbol, &parameters, result.look_up(&names.types)?);
                module.set_source(function, file, item.line);
                match parameters.first().filter(|_| kind == "method") {
                    Some(&(_, class)) => module.add_method(class, name, function),
                    None => drop(names.functions.insert(symbol, function)),
                }
                bodies.push((function, parameters, body));
            }
            _ => return Err(format!("line {}: expected a class, a fun or a method", item.line).into()),
        }
    }
    for (function, parameters, body) in bodies {
        module.define(function, |code| {
            names.variables = parameters.iter().map(|it| it.0.into()).zip(code.parameters().to_vec()).collect();
            let result = sequence(code, &mut names, body);
            result.map(|result| code.leave(Some(result)))
        })?;
    }
    module.set_entry(*names.functions.get("main").ok_or("there is no `main`")?);
    Ok(module.finish()?)
}

/// `(name type)` pairs.
fn typed<'f>(pairs: &'f [Form], names: &Names) -> Result<Vec<(&'f str, Type)>> {
    pairs.iter().map(|it| Ok((&*it.head, it.split().1.first().unwrap_or(it).look_up(&names.types)?))).collect()
}

/// Its value is that of the last form.
fn sequence(code: &mut FunctionBuilder<'_>, names: &mut Names, forms: &[Form]) -> Result<Value> {
    forms.iter().try_fold(code.integer(0), |_, form| expression(code, names, form))
}

fn expression(code: &mut FunctionBuilder<'_>, names: &mut Names, form: &Form) -> Result<Value> {
    use Operator::{Add, Divide, Equal, Less, Multiply, Subtract};
    code.set_position(form.line, 1);
    let operators = [("+", Add), ("-", Subtract), ("*", Multiply), ("/", Divide), ("<", Less), ("=", Equal)];
    let operator = operators.iter().find(|it| it.0 == form.head).map(|it| it.1);
    match form.split() {
        (word, _) if form.parts.is_none() => match word.parse() {
            Ok(number) => return Ok(code.integer(number)),
            Err(_) => return Ok(code.load(&form.look_up(&names.variables)?)),
        },
        ("let", [name, value]) => {
            let value = expression(code, names, value)?;
            let variable = code.variable(&name.head, value.ty());
            code.store(&variable, value);
            names.variables.insert(name.head.clone(), variable);
        }
        ("set", [target, value]) => {
            let (place, value) = (place(code, names, target)?, expression(code, names, value)?);
            let value = code.convert(value, place.ty());
            code.store(&place, value);
        }
        (".", _) => return place(code, names, form).map(|place| code.load(&place)),
        ("new", [class]) => return Ok(code.new_object(class.look_up(&names.types)?)),
        ("as", [ty, value]) => {
            let value = expression(code, names, value)?;
            return Ok(code.convert(value, ty.look_up(&names.types)?));
        }
        (keyword @ ("when" | "while"), [condition, body @ ..]) => {
            let [test, inside, after] = [(); 3].map(|()| code.new_block());
            code.begin(test);
            let condition = expression(code, names, condition)?;
            code.branch(condition, inside, after);
            code.begin(inside);
            sequence(code, names, body)?;
            code.jump(if keyword == "while" { test } else { after });
            code.begin(after);
        }
        ("throw", [exception]) => expression(code, names, exception).map(|exception| code.throw(exception))?,
        ("try", [body, caught, recovery @ ..]) => {
            let ((name, ty), after) = (typed(std::slice::from_ref(caught), names)?[0], code.new_block());
            let (handler, outcome) = code.attempt(ty, |code| expression(code, names, body));
            outcome?;
            code.jump(after);
            names.variables.insert(name.into(), code.catch(handler).into());
            sequence(code, names, recovery)?;
            code.begin(after);
        }
        (head, parts) => {
            let values = parts.iter().map(|part| expression(code, names, part)).collect::<Result<Vec<_>>>()?;
            code.set_position(form.line, 1);
            return Ok(match (operator, head.strip_prefix(':'), &values[..]) {
                (Some(operator), _, &[left, right]) => code.binary(operator, left, right),
                (_, Some(method), [object, arguments @ ..]) => code.call_method(*object, method, arguments),
                _ => code.call(form.look_up(&names.functions)?, &values),
            });
        }
    }
    Ok(code.integer(0))
}

/// A variable, or `(. object field)`.
fn place(code: &mut FunctionBuilder<'_>, names: &mut Names, form: &Form) -> Result<Place> {
    match form.split() {
        (".", [object, field]) => expression(code, names, object).map(|object| code.field(object, &field.head)),
        _ => form.look_up(&names.variables),
    }
}
