//! The line that says what a command made.

use std::path::Path;

use clap::ValueEnum;
use larva_ir::Module;
use larva_lowering::Timings;

use crate::arguments::Emit;
use crate::jit::Way;
use crate::pipeline::Built;
use crate::plan::{Plan, Product};
use crate::report;
use crate::tier::Tier;

pub fn checked(file_count: usize, timings: &Timings) -> String {
    format!("no errors ({file_count} file{}; {})\n", if file_count == 1 { "" } else { "s" }, report::summary(timings))
}

pub fn built(plan: &Plan, path: &Path, built: &Built) -> String {
    match (plan.product, &built.entry) {
        (Product::LarvaIr | Product::Lvo, _) => {
            let files = built.beside.iter().map(|(file, _)| file.as_path()).chain([path]);
            files.map(|file| format!("{} (Larva IR)\n", file.display())).collect()
        }
        (_, Some(entry)) => format!("{} ({}, entry {entry})\n", path.display(), plan.route),
        _ if plan.is_for_c => {
            let exports = if built.exports.is_empty() { "nothing".into() } else { built.exports.join(", ") };
            format!("{} ({}, exports {exports})\n", path.display(), plan.route)
        }
        (_, None) => format!("{} ({})\n", path.display(), plan.route),
    }
}

pub fn in_memory(plan: &Plan, way: Way, entry: &str) -> String {
    let tiers = match way {
        Way::Whole => plan.route.to_string(),
        Way::Lazy(laziness) => format!("{}{}", Tier::Cranelift, if laziness.tiers { ", then llvm" } else { "" }),
    };
    format!("{} ({tiers}, in memory, entry {entry})\n", plan.name)
}

pub fn interpreted(plan: &Plan, module: &Module) -> String {
    let entry = module.entry.as_ref().map_or("", |entry| &module.functions[entry.declared].name);
    format!("{} (interpreter, entry {entry})\n", plan.name)
}

pub fn native(plan: &Plan, emit: Emit, path: &Path, result: &Built) -> String {
    let module_count = result.module_count;
    let generator = match (plan.product, plan.route.main.generator.tier) {
        (Product::Executable | Product::SharedLibrary, _) => {
            return format!("linked {module_count} object(s) into {}", built(plan, path, result));
        }
        (Product::LarvaIr | Product::Lvo, _) => return built(plan, path, result),
        (_, Tier::Llvm { level }) => format!("{}, O{level}{}", plan.target().triple, plan.route.additions()),
        (_, Tier::Cranelift) => format!("{}, {} functions", plan.route, result.function_count),
    };
    let kind = emit.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
    format!(
        "compiled {module_count} object(s) to {} ({kind}, {generator}; bounds checks: {} kept, {} eliminated)\n",
        path.display(),
        result.bounds_checks.kept,
        result.bounds_checks.eliminated
    )
}
