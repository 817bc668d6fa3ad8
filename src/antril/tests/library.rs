//! The whole System library, reached or not, has no errors and gives valid IR.

#[test]
fn the_library_compiles_and_verifies() {
    let module = larva_antril::compile_library().unwrap_or_else(|failure| panic!("{failure}"));
    if let Err(errors) = larva_ir::verify(&module) {
        panic!("{}", errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    for name in ["System.Math.Gcd", "System.List.Add", "System.Int32.ToString()"] {
        assert!(module.functions.values().any(|function| &*function.name == name), "{name} is missing");
    }
}
