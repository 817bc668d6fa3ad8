//! Cranelift's settings for the one ABI, and the choice of processor.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, SettingKind};
use larva_abi::target::{Processor, Target};

use crate::{Error, Options};

const SETTINGS: [(&str, &str); 8] = [
    ("opt_level", "none"),
    ("preserve_frame_pointers", "true"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    // Allows a third integer result, in the register that LLVM uses for it.
    ("enable_llvm_abi_extensions", "true"),
    // Every symbol is declared near, so code is position-independent without `is_pic` and its loads from the GOT.
    ("is_pic", "false"),
    ("use_colocated_libcalls", "true"),
    ("unwind_info", "true"),
];

/// Presets of Cranelift's that name no processor.
const FEATURE_PRESETS: [&str; 5] = ["sse3", "ssse3", "sse41", "sse42", "baseline"];

pub fn isa(target: Target, options: &Options) -> Result<OwnedTargetIsa, Error> {
    let mut flags = settings::builder();
    let verifier = ("enable_verifier", if options.verify { "true" } else { "false" });
    for (name, value) in SETTINGS.into_iter().chain([verifier]) {
        flags.set(name, value).map_err(unsupported)?;
    }
    let mut isa = isa::lookup_by_name(target.code_triple()).map_err(unsupported)?;
    match options.cpu.as_str() {
        "generic" => {}
        "native" => cranelift_native::infer_native_flags(&mut isa).map_err(unsupported)?,
        name if target.processor != Processor::X64 => return Err(Error::UnnamedCpu(name.into())),
        name => {
            let is_preset = isa.iter().any(|setting| setting.name == name && setting.kind == SettingKind::Preset);
            if !is_preset || FEATURE_PRESETS.contains(&name) {
                return Err(Error::UnknownCpu(name.into()));
            }
            isa.enable(name).map_err(unsupported)?;
        }
    }
    isa.finish(settings::Flags::new(flags)).map_err(unsupported)
}

fn unsupported(cause: impl ToString) -> Error {
    Error::Target(cause.to_string())
}
