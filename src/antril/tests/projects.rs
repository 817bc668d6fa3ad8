//! Several projects: what each sees of the others, and what their modules say about each other.

use larva_antril::source::Sources;
use larva_antril::{Project, Start};
use larva_ir::{Linkage, Module};

/// The name, the text and the dependencies of each project.
fn projects(list: &[(&str, &str, &[usize])]) -> Vec<Project> {
    let project = |&(name, text, dependencies): &(&str, &str, &[usize])| {
        let mut sources = Sources::default();
        sources.add(format!("{name}.ant"), text.to_owned());
        Project { name: name.into(), sources, dependencies: dependencies.to_vec() }
    };
    list.iter().map(project).collect()
}

/// The module of each project. They must verify and link, and the whole program must verify too.
fn modules(projects: &[Project]) -> Vec<Module> {
    let compile = |position| larva_antril::compile_project(projects, position, Start::MainIfAny);
    let modules: Vec<_> = (0..projects.len()).map(|it| compile(it).unwrap_or_else(|why| panic!("{why}"))).collect();
    let linked = larva_ir::link(modules.clone()).unwrap();
    let whole = larva_antril::compile_program(projects.to_vec(), Start::MainIfAny).unwrap();
    for module in modules.iter().chain([&linked, &whole]) {
        larva_ir::verify(module).unwrap_or_else(|errors| panic!("{}: {}", module.name, errors[0]));
    }
    modules
}

/// The file and the code of each error.
fn errors(projects: Vec<Project>) -> Vec<String> {
    let text = larva_antril::check_program(projects, Start::MainIfAny).expect_err("it is refused").to_string();
    let lines = text.lines().filter_map(|line| line.split_once(": error "));
    lines.map(|(place, message)| format!("{} {}", place.split('.').next().unwrap(), &message[..6])).collect()
}

fn linkage<'m>(module: &'m Module, name: &str) -> &'m Linkage {
    &module.functions.values().find(|it| &*it.name == name).unwrap_or_else(|| panic!("there is no {name}")).linkage
}

fn initializers(module: &Module) -> Vec<&str> {
    module.initializers.iter().map(|&id| &*module.functions[id].name).collect()
}

#[test]
fn what_is_internal_stays_in_its_project() {
    let library = "class Hidden { } Secret() { } const i32 Limit = 1; private Local() { }
                   public class Open { internal i32 Count; inherited class Part { } }";
    let program = "class Derived : Open { Part? part; }
                   Main() { Hidden? a; Secret(); i32 b = Limit; Local(); i32 c = new Open().Count; }";
    let found = errors(projects(&[("lib", library, &[]), ("app", program, &[0])]));
    assert_eq!(found, ["app AN1400", "app AN1401", "app AN1401", "app AN1401", "app AN1401"]);
}

#[test]
fn a_project_knows_only_of_its_dependencies() {
    let other = "public class Other { } into namespace Far { }";
    let library = "import Far; F() { Other? a; Top? b; Call(); (1).Odd(); }";
    let program = "public class Top { } public Call() { } ext(i32 n) { public Odd() { } }";
    let found = errors(projects(&[("other", other, &[]), ("lib", library, &[]), ("app", program, &[0, 1])]));
    assert_eq!(found, ["lib AN1084", "lib AN1014", "lib AN1014", "lib AN2045", "lib AN2053"]);
}

#[test]
fn public_names_may_clash() {
    let twin = "public class Twin { } public F() { }";
    let both = |program| projects(&[("a", twin, &[]), ("b", twin, &[]), ("app", program, &[0, 1])]);
    assert_eq!(errors(both("Main() { Twin? twin; F(); }")), ["app AN1107", "app AN2058"]);
    assert_eq!(errors(both("class Twin { }")), ["app AN1002"]);
    modules(&both("F() { } Main() { F(); }"));
}

#[test]
fn projects_may_use_the_same_internal_names() {
    let shared = "class Cell<T> { public T? Item; static i32 count = 1; public Count() : i32 => count; }
                  class Plain { } const i32 Limit = 2; Help() : i32 => new Cell<Plain>().Count() + Limit;
                  ext<T : int>(T n) { internal Kind() : i32 => 1; } ext<T : float>(T n) { internal Kind() : i32 => 2; }";
    let library =
        format!("{shared} Main() {{ }} public Run<T>() : i32 => new Cell<T>().Count() + Help() + (0.5).Kind();");
    let program = format!("{shared} class Cell {{ }} Main() : i32 => Run<Cell<i32>>() + Help() + (0.5).Kind();");
    let modules = modules(&projects(&[("lib", &library, &[]), ("app", &program, &[0])]));
    assert_eq!(*linkage(&modules[0], "$Module.Help"), Linkage::Export);
    assert_eq!(*linkage(&modules[1], "lib::$Module.Help"), Linkage::Import("lib::$Module.Help".into()));
    for name in ["lib::Cell.Count", "app::Cell`1.Count", "lib::$Extension(T).Kind$1", "app::$Extension(T).Kind$1"] {
        assert_eq!(*linkage(&modules[1], name), Linkage::LinkOnce);
    }
}

#[test]
fn a_module_can_initialise_all_its_types_and_an_entry_lists_those_it_reaches() {
    let library = "public base class Job { public Work() : i32; }
                   public Run(Job job) : i32 => job.Work();
                   static class Late { i32[] items = [Early.Items[0]]; }
                   static class Early { public i32[] Items = [1]; }";
    let program = "static class Unused { i32[] items = [1]; }
                   static class First { public i32 Number = Run(new Mine()); }
                   static class Second { public i32[] Items = [1]; }
                   class Mine : Job { public override Work() : i32 => Second.Items[0]; }
                   Main() : i32 => First.Number;";
    let modules = modules(&projects(&[("lib", library, &[]), ("app", program, &[0])]));
    assert_eq!(initializers(&modules[0]), ["Early.$Statics", "Late.$Statics"]);
    assert_eq!(initializers(&modules[1]), ["Unused.$Statics", "Second.$Statics", "First.$Statics"]);
    let entry = &modules[1].functions[modules[1].entry.as_ref().unwrap().function];
    let needed: Vec<_> = entry.attribute_texts(larva_ir::Attribute::INITIALIZERS).map(|name| &**name).collect();
    assert_eq!(needed, ["app::Second.$Statics", "app::First.$Statics"]);
}

#[test]
fn exports_are_the_roots_of_a_library_for_c() {
    let text = "static class Used { public i32[] Items = [1]; } static class Unused { i32[] items = [1]; }
                [Export] first() : i32 => Used.Items[0]; Main() { }";
    let module = larva_antril::compile_program(projects(&[("lib", text, &[])]), Start::Nowhere).unwrap();
    assert!(module.entry.is_none() && module.functions.values().all(|it| !it.name.contains("Main")));
    assert_eq!(initializers(&module), ["Used.$Statics"]);
}
