//! `.lvo` files: one verified, unlinked, still generic module each. `docs/ir.md` describes the format.
//!
//! Every later release reads every earlier version. So `schema.rs` only ever gains tags, and any change to what is
//! written takes a new [`VERSION`].

mod schema;
mod stream;

use stream::{Reader, Stored, Writer};

use crate::{Module, VerifyError, verify};

/// The byte above 127 and the line ending show up a transfer that took the file for text.
const MAGIC: [u8; 8] = *b"\x89LARVA\r\n";

/// How the files of the C# compiler that is also called Larva start.
const FOREIGN_MAGIC: &[u8] = b"LRVO";

const VERSION: u32 = 2;

/// Why bytes are not a module. The text follows the file's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    #[error("this is not a .lvo file: it does not start with Larva's magic number")]
    Foreign,
    #[error(
        "this is a .lvo file of the original Larva (LRVO), whose format is not supported: make it again from its source"
    )]
    Original,
    #[error("this .lvo file has version {0}, newer than this release reads (up to {VERSION}): use a newer Larva")]
    Newer(u32),
    #[error("this .lvo file is truncated: it ends after {0} bytes")]
    Cut(usize),
    #[error("this .lvo file is damaged: {0}")]
    Damaged(String),
    #[error("this .lvo file holds an invalid module\n{0}")]
    Invalid(Box<VerifyError>),
}

/// The same module always gives the same bytes.
pub fn write(module: &Module) -> Vec<u8> {
    let mut writer = Writer::default();
    module.write(&mut writer);
    let payload = writer.into_bytes();
    let mut file = [&MAGIC[..], &VERSION.to_le_bytes(), &(payload.len() as u64).to_le_bytes(), &payload].concat();
    file.extend(crc32fast::hash(&file).to_le_bytes());
    file
}

/// Reads and verifies a module. No size that the file claims is trusted.
pub fn read(file: &[u8]) -> Result<Module, ReadError> {
    let (version, payload) = payload(file)?;
    let mut reader = Reader::new(payload, version);
    let module = Module::read(&mut reader).and_then(|module| reader.finish().map(|()| module));
    let module = module.map_err(ReadError::Damaged)?;
    verify(&module).map_err(|mut errors| ReadError::Invalid(Box::new(errors.swap_remove(0))))?;
    Ok(module)
}

fn payload(file: &[u8]) -> Result<(u32, &[u8]), ReadError> {
    let cut = || ReadError::Cut(file.len());
    let rest = match file.strip_prefix(&MAGIC) {
        Some(rest) => rest,
        None if file.starts_with(FOREIGN_MAGIC) => return Err(ReadError::Original),
        None if MAGIC.starts_with(file) => return Err(cut()),
        None => return Err(ReadError::Foreign),
    };
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let version = u32::from_le_bytes(*version);
    match version {
        0 => return Err(ReadError::Damaged("there is no version 0".into())),
        1..=VERSION => {}
        newer => return Err(ReadError::Newer(newer)),
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let length = usize::try_from(u64::from_le_bytes(*length)).map_err(|_| cut())?;
    let (payload, rest) = rest.split_at_checked(length).ok_or_else(cut)?;
    let (checksum, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    if !rest.is_empty() {
        return Err(ReadError::Damaged(format!("{} bytes follow its end", rest.len())));
    } else if u32::from_le_bytes(*checksum) != crc32fast::hash(&file[..file.len() - checksum.len()]) {
        return Err(ReadError::Damaged("its checksum does not match".into()));
    }
    Ok((version, payload))
}
