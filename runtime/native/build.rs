//! Names the runtime after its sources.

mod sources;

fn main() -> std::io::Result<()> {
    println!("cargo::rustc-env=LARVA_SOURCES={}", sources::hash("..".as_ref())?);
    Ok(())
}
