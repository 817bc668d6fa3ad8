//! Takes one Antril file down to Low IR, for tests that look at it or tamper with it.

use larva_antril::source::Sources;
use larva_antril::{Project, Start};
use larva_lowering::low::Program;
use larva_lowering::{Options, Timings};

/// As deep as the command's own stack needs to be for these programs.
const STACK_SIZE: usize = 256 << 20;

pub fn lower_source(name: &str, text: &str, options: Options) -> Result<Program, String> {
    let mut sources = Sources::default();
    sources.add(format!("{name}.ant"), text.to_owned());
    let projects = vec![Project { name: name.into(), sources, dependencies: Vec::new() }];
    let lower = move || {
        let module = larva_antril::compile_program(projects, Start::Main).map_err(|error| error.to_string())?;
        larva_ir::verify(&module).unwrap();
        let module = larva_ir::link(vec![module]).unwrap();
        larva_lowering::lower(&module, options, &Timings::default()).map_err(|error| error.to_string())
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(lower).unwrap().join().unwrap()
}
