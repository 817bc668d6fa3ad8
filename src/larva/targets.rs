//! What a build's target adds to its plan, and what it rules out.

use std::env;

use larva_abi::target::{Format, Target};
use larva_lowering::{Scope, low};

use crate::arguments::{Exceptions, Flags, Roots};
use crate::code::Route;
use crate::error::Error;
use crate::plan::{Product, Request};
use crate::tier::{Form, Tier};

pub fn settle(route: &mut Route, flags: &Flags, request: Request, product: Product) -> Result<(), Error> {
    let target = route.target();
    if request.in_memory.is_some() && target != Target::OWN {
        return Err(Error::Usage(format!("only code for this machine runs in memory, not that for {}", target.name)));
    }
    if route.main.generator.cpu == "native" && target.processor != Target::OWN.processor {
        return Err(Error::UnknownCpu(format!(
            "the processor `native` is this machine's, and runs no code for {}",
            target.name
        )));
    }
    let is_all_llvm = route.mix.is_none() && route.main.generator.tier != Tier::Cranelift;
    route.main.lowering.platform.unwinds = match flags.exceptions {
        Some(Exceptions::Seh) if !target.has_unwinder => {
            return Err(Error::Usage("`--exceptions seh` is for Windows".into()));
        }
        Some(Exceptions::Seh) if !is_all_llvm => {
            return Err(Error::Usage("`--exceptions seh` needs all code to go through LLVM".into()));
        }
        Some(exceptions) => exceptions == Exceptions::Seh,
        None => target.has_unwinder && is_all_llvm,
    };
    if target.format == Format::Wasm && !matches!(product, Product::LarvaIr | Product::Lvo) {
        for_wasm(route, flags, product, is_all_llvm)?;
    }
    Ok(())
}

fn for_wasm(route: &mut Route, flags: &Flags, product: Product, is_all_llvm: bool) -> Result<(), Error> {
    let is_apart =
        route.scope() == Scope::Apart || matches!(product, Product::Code(Form::Object) | Product::SharedLibrary);
    let refusals = [
        (!is_all_llvm, "Cranelift makes no WebAssembly: use -O0 to -O3"),
        (is_apart, "WebAssembly is built only as a whole program, not as an object or a library"),
        (flags.debug_information, "`-g` is not supported yet for WebAssembly"),
        (
            flags.roots == Some(Roots::Conservative),
            "WebAssembly has only precise roots, since its stack cannot be read",
        ),
    ];
    if let Some((_, problem)) = refusals.into_iter().find(|&(applies, _)| applies) {
        return Err(Error::Usage(problem.into()));
    }
    let is_on = |variable| env::var_os(variable).is_none_or(|value| value != "0");
    let lowering = &mut route.main.lowering;
    (lowering.roots, lowering.always_polls) = (low::Roots::Precise, false);
    (lowering.allocates_inline, lowering.has_root_class) = (is_on("LARVA_WASM_HEAP"), is_on("LARVA_ROOT_TBAA"));
    let features = env::var_os("LARVA_WASM_FEATURES").unwrap_or_default();
    let features = features.to_string_lossy();
    let signed = |name: &str| if name.starts_with(['+', '-']) { name.into() } else { format!("+{name}") };
    route.main.generator.features = features.split([',', ' ']).filter(|name| !name.is_empty()).map(signed).collect();
    Ok(())
}
