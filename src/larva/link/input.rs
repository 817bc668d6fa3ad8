//! Reads a file that is to be linked, and refuses by name one that is damaged, foreign or of another ABI version.

use std::fs;
use std::path::{Path, PathBuf};

use larva_abi::target::{Format, Target};
use larva_abi::{VERSION_SYMBOL, entry};
use larva_linker::Bytes;
use larva_lowering::interface::{self, BOX_PREFIX, Interface};
use larva_lowering::native_address;
use larva_objects::{Content, Directives};
use object_reader::read::archive::ArchiveFile;
use object_reader::read::elf::{ElfFile64, FileHeader, Rela, SectionHeader};
use object_reader::{
    Architecture, BinaryFormat, File, FileKind, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol,
    SymbolScope, archive, elf,
};

use super::seal;
use crate::error::Error;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub struct Input {
    /// As messages name it. A member of an archive is `archive(member)`.
    pub path: PathBuf,
    pub is_on_disk: bool,
    pub bytes: Bytes,
    pub contents: Contents,
    /// Unless it is not known, or does not matter.
    pub target: Option<Target>,
}

pub enum Contents {
    Larva(LarvaObject),
    /// Each with the symbols that it defines.
    CObject(Vec<String>),
    Archive(Vec<String>),
    SharedLibrary(Vec<String>),
    /// A linker script that stands for other libraries, as glibc's `libm.so` does.
    Script,
}

#[derive(Default)]
pub struct LarvaObject {
    /// One if it was compiled apart, and several after a partial link.
    pub interfaces: Vec<Interface>,
    pub is_whole_program: bool,
    pub unwinds: bool,
    /// The symbols of its [`native_address`] words.
    pub c_imports: Vec<String>,
    pub c_exports: Vec<String>,
    /// The descriptors of boxes that it defines, and those that it leaves to others, by what follows [`BOX_PREFIX`].
    pub boxes: Vec<String>,
    pub wanted_boxes: Vec<String>,
}

type Examined = (Contents, Option<Target>);

/// Why a file is refused.
struct Refusal(String);

impl From<object_reader::Error> for Refusal {
    fn from(error: object_reader::Error) -> Self {
        damaged(&error.to_string())
    }
}

fn damaged(detail: &str) -> Refusal {
    Refusal(format!("the file is damaged or cut short ({detail})"))
}

impl Input {
    /// The file, after the members of it that Larva compiled if it is an archive.
    pub fn read(path: &Path) -> Result<Vec<Input>, Error> {
        let unreadable = |error| Error::io(path, "read it", &error);
        if !fs::metadata(path).map_err(unreadable)?.is_file() {
            return Err(Error::file(path, "this is not a file"));
        }
        let (bytes, mut inputs) = (fs::read(path).map_err(unreadable)?, Vec::new());
        let (contents, target) = if bytes.starts_with(&archive::MAGIC) {
            read_members(path, &bytes, &mut inputs)?
        } else {
            contents(path, &bytes).map_err(|refusal| Error::file(path, refusal.0))?
        };
        inputs.push(Input {
            path: path.to_owned(),
            is_on_disk: true,
            bytes: Bytes::new(bytes.into()),
            contents,
            target,
        });
        Ok(inputs)
    }

    pub fn in_memory(name: impl Into<PathBuf>, bytes: Vec<u8>) -> Result<Input, Error> {
        let path = name.into();
        let (contents, target) = contents(&path, &bytes).map_err(|refusal| Error::file(&path, refusal.0))?;
        Ok(Input { path, is_on_disk: false, bytes: Bytes::new(bytes.into()), contents, target })
    }

    /// One of the objects of a whole program that has just been built, which need not be examined.
    pub fn of_part(name: String, bytes: Vec<u8>, has_entry: bool, c_exports: Vec<String>) -> Input {
        let contents = Contents::Larva(LarvaObject { is_whole_program: has_entry, c_exports, ..Default::default() });
        Input { path: name.into(), is_on_disk: false, bytes: Bytes::new(bytes.into()), contents, target: None }
    }

    pub fn larva(&self) -> Option<&LarvaObject> {
        if let Contents::Larva(object) = &self.contents { Some(object) } else { None }
    }

    pub fn c_symbols(&self) -> &[String] {
        match &self.contents {
            Contents::CObject(symbols) | Contents::Archive(symbols) | Contents::SharedLibrary(symbols) => symbols,
            Contents::Larva(_) | Contents::Script => &[],
        }
    }
}

/// Gives what the C members define. Larva's are all linked, since one that the linker pulled would not be initialised.
fn read_members(path: &Path, bytes: &[u8], larva: &mut Vec<Input>) -> Result<Examined, Error> {
    let refuse = |error| Error::file(path, Refusal::from(error).0);
    let (mut symbols, mut target) = (Vec::new(), None);
    for member in ArchiveFile::parse(bytes).map_err(refuse)?.members() {
        let member = member.map_err(refuse)?;
        let data = member.data(bytes).map_err(refuse)?;
        if matches!(FileKind::parse(data), Ok(FileKind::Elf32 | FileKind::Elf64 | FileKind::Coff | FileKind::MachO64)) {
            let name = format!("{}({})", path.display(), String::from_utf8_lossy(member.name()));
            match Input::in_memory(name, data.to_vec())? {
                Input { contents: Contents::CObject(defined), target: own, .. } => {
                    symbols.extend(defined);
                    target = target.or(own);
                }
                input => larva.extend(input.larva().is_some().then_some(input)),
            }
        }
    }
    Ok((Contents::Archive(symbols), target))
}

fn contents(path: &Path, bytes: &[u8]) -> Result<Examined, Refusal> {
    if bytes.starts_with(&elf::ELFMAG) {
        return elf_contents(bytes);
    } else if let Ok(FileKind::Coff | FileKind::CoffBig | FileKind::Pe64 | FileKind::MachO64) = FileKind::parse(bytes) {
        return other_contents(bytes);
    }
    let is_script = || str::from_utf8(bytes).is_ok_and(|text| text.contains("GROUP") || text.contains("INPUT"));
    let problem = match path.extension().and_then(|extension| extension.to_str()) {
        _ if bytes.is_empty() => "the file is empty",
        _ if bytes.starts_with(&archive::THIN_MAGIC) => "thin archives are not supported: name its members",
        Some("so" | "a") if is_script() => return Ok((Contents::Script, None)),
        Some("tbd") => return Ok((Contents::Script, None)),
        Some("ant" | "lir" | "lvo" | "queen") => {
            "`larva link` takes native objects: compile this with `larva native --library` first, or use `larva build`"
        }
        _ => "this is not an object, an archive or a shared library",
    };
    Err(Refusal(problem.into()))
}

fn foreign() -> Refusal {
    Refusal("this was not compiled for x86-64 or AArch64".into())
}

fn an_executable() -> Refusal {
    Refusal("this is an executable, not an object or a library".into())
}

fn other_contents(bytes: &[u8]) -> Result<Examined, Refusal> {
    let file = File::parse(bytes)?;
    let target = match (file.format(), file.architecture()) {
        (BinaryFormat::MachO, Architecture::X86_64) => Target::MacosX64,
        (BinaryFormat::MachO, Architecture::Aarch64) => Target::MacosArm64,
        (_, Architecture::X86_64) => Target::WindowsX64,
        _ => return Err(foreign()),
    };
    let contents = match file.kind() {
        ObjectKind::Relocatable => object_contents(&file, target, seal::does_not_match(bytes))?,
        ObjectKind::Dynamic => {
            let exports = file.exports()?.collect::<Result<Vec<_>, _>>()?;
            Contents::SharedLibrary(exports.iter().filter_map(|it| Some(own_name(it.name().name()?, target))).collect())
        }
        _ => return Err(an_executable()),
    };
    Ok((contents, Some(target)))
}

/// Without the underscore that Mach-O puts first.
fn own_name(symbol: &[u8], target: Target) -> String {
    String::from_utf8_lossy(symbol.strip_prefix(b"_").filter(|_| target.format == Format::MachO).unwrap_or(symbol))
        .into_owned()
}

fn elf_contents(bytes: &[u8]) -> Result<Examined, Refusal> {
    const CLASS_AND_ORDER: [u8; 2] = [2, 1];
    if bytes.get(elf::ELFMAG.len()..).and_then(<[u8]>::first_chunk).is_some_and(|it| *it != CLASS_AND_ORDER) {
        return Err(foreign());
    }
    let file = Elf::parse(bytes)?;
    let target = match file.architecture() {
        Architecture::X86_64 => Target::LinuxX64,
        Architecture::Aarch64 => Target::LinuxArm64,
        _ => return Err(foreign()),
    };
    let contents = match file.kind() {
        ObjectKind::Relocatable => {
            check_tables(&file)?;
            object_contents(&file, target, seal::is_broken(bytes, described_length(&file)))?
        }
        // The C library can be run too, but it has a name to be loaded by.
        ObjectKind::Dynamic if file.section_by_name(".interp").is_none() || has_soname(&file)? => {
            Contents::SharedLibrary(defined(file.dynamic_symbols(), target)?)
        }
        _ => return Err(an_executable()),
    };
    Ok((contents, Some(target)))
}

fn has_soname(file: &Elf<'_>) -> Result<bool, Refusal> {
    let dynamic = file.elf_section_table().dynamic(LittleEndian, file.data())?;
    Ok(dynamic.is_some_and(|(entries, _)| entries.iter().any(|it| it.d_tag.get(LittleEndian) == elf::DT_SONAME)))
}

fn defined<'a>(symbols: impl Iterator<Item = impl ObjectSymbol<'a>>, target: Target) -> Result<Vec<String>, Refusal> {
    let public = symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined());
    public.map(|symbol| Ok(own_name(symbol.name_bytes()?, target))).collect()
}

fn object_contents<'a>(file: &impl Object<'a>, target: Target, is_seal_broken: bool) -> Result<Contents, Refusal> {
    let name_of = |content: Content| content.name(target.format);
    let family = VERSION_SYMBOL.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let (mut object, mut is_larva) = (LarvaObject::default(), false);
    for symbol in file.symbols().filter(|symbol| symbol.is_global()) {
        let name = own_name(symbol.name_bytes()?, target);
        match name.strip_prefix(family) {
            Some(_) if !symbol.is_undefined() => {
                return Err(Refusal("this is Larva's runtime, which `larva link` adds by itself".into()));
            }
            Some(version) if name != VERSION_SYMBOL => {
                let ours = &VERSION_SYMBOL[family.len()..];
                let problem = format!("it was compiled for ABI version {version}, and this larva has version {ours}");
                return Err(Refusal(format!("{problem}: rebuild it")));
            }
            Some(_) => is_larva = true,
            None if symbol.is_undefined() => object.wanted_boxes.extend(name.strip_prefix(BOX_PREFIX).map(Into::into)),
            None if name.starts_with(BOX_PREFIX) => object.boxes.push(name[BOX_PREFIX.len()..].into()),
            None if name == entry::FUNCTION_SYMBOL => object.is_whole_program = true,
            None if native_address::function_of(&name).is_some() => object.c_imports.push(name),
            None if symbol.scope() == SymbolScope::Dynamic && target.format != Format::Coff => {
                object.c_exports.push(name)
            }
            None => {}
        }
    }
    for section in file.sections().filter(|section| section.name() == Ok(&name_of(Content::Interface))) {
        object.interfaces.extend(interface::read(section.data()?).map_err(|error| Refusal(error.to_string()))?);
    }
    if let Some(section) = file.section_by_name(&name_of(Content::Directives)).filter(|_| is_larva) {
        let Directives { unwinds, exports } = Directives::read(&String::from_utf8_lossy(section.data()?));
        (object.unwinds, object.c_exports) = (unwinds == Some(true), exports);
    }
    if is_larva && is_seal_broken {
        Err(damaged("its checksum does not match"))
    } else if is_larva {
        Ok(Contents::Larva(object))
    } else if file.section_by_name(&name_of(Content::CodeTable)).is_some() || !object.interfaces.is_empty() {
        Err(Refusal("its symbols are missing or damaged: rebuild it, and strip only the executable".into()))
    } else {
        defined(file.symbols(), target).map(Contents::CObject)
    }
}

fn described_length(file: &Elf<'_>) -> usize {
    let sections = file.elf_section_table();
    let table = (file.elf_header().e_shoff(LittleEndian), size_of_val(sections.iter().as_slice()) as u64);
    let ranges = sections.iter().filter_map(|header| header.file_range(LittleEndian)).chain([table]);
    ranges.map(|(start, size)| start.saturating_add(size) as usize).max().unwrap_or_default()
}

/// Whatever one table says of another must be in range, so that no linker meets the damage first.
fn check_tables(file: &Elf<'_>) -> Result<(), Refusal> {
    const MAX_ALIGNMENT: u64 = 1 << 24;
    let (sections, symbols) = (file.elf_section_table(), file.elf_symbol_table());
    for symbol in file.symbols() {
        symbol.name_bytes()?;
        symbol.section_index().map(|index| sections.section(index)).transpose()?;
    }
    for header in sections.iter().skip(1) {
        sections.section_name(LittleEndian, header)?;
        header.data(LittleEndian, file.data())?;
        let alignment = header.sh_addralign(LittleEndian);
        if alignment > MAX_ALIGNMENT || alignment.count_ones() > 1 {
            return Err(damaged("a section has an impossible alignment"));
        }
        if let Some((relocations, _)) = header.rela(LittleEndian, file.data())? {
            let target = file.section_by_index(header.info_link(LittleEndian))?;
            let size = target.compressed_file_range()?.uncompressed_size;
            let is_in_range = |it: &elf::Rela64<_>| {
                it.r_offset(LittleEndian) < size && (it.r_sym(LittleEndian, false) as usize) < symbols.len()
            };
            if !relocations.iter().all(is_in_range) {
                return Err(damaged("a relocation is out of range"));
            }
        }
    }
    Ok(())
}
