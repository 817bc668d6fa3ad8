//! What each linker makes of the same objects.

use std::mem::offset_of;

use larva_abi::code_table::{self, Header};
use larva_abi::stack_map::{self, Root};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, elf};

use super::fixture::*;
use crate::support::{Folder, Outcome};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// The roots of each function.
fn roots(map: &[u8]) -> Vec<Vec<Root>> {
    stack_map::decode(map).expect("it is a stack map").into_iter().map(|(_, roots)| roots).collect()
}

/// The maps that the runtime finds through the code tables.
fn stack_maps(file: &Elf<'_>) -> Vec<Vec<Vec<Root>>> {
    let [tables, maps] = [code_table::SECTION, stack_map::SECTION].map(|name| file.section_by_name(name).unwrap());
    let bytes = tables.data().unwrap();
    let (mut found, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let field = |offset: usize| i32::from_le_bytes(*bytes[start + offset..].first_chunk().unwrap());
        let pointer = offset_of!(Header, stack_map);
        let address = (tables.address() + (start + pointer) as u64).wrapping_add_signed(field(pointer).into());
        let size = field(offset_of!(Header, stack_map_bytes)) as u64;
        found.extend((size > 0).then(|| roots(maps.data_range(address, size).unwrap().expect("it is in the section"))));
        start += field(offset_of!(Header, bytes)) as usize;
    }
    found
}

fn assert_is_hardened(folder: &Folder, file: &Elf<'_>) {
    let flags_of = |kind| {
        let segments = file.elf_program_headers().iter().filter(move |segment| segment.p_type(LittleEndian) == kind);
        segments.map(|segment| segment.p_flags(LittleEndian)).collect::<Vec<_>>()
    };
    assert_eq!(flags_of(elf::PT_GNU_STACK), [elf::PF_R | elf::PF_W]);
    assert!(flags_of(elf::PT_LOAD).iter().all(|flags| flags & elf::PF_W == 0 || flags & elf::PF_X == 0));
    let dynamic = Outcome::of(&mut folder.tool("readelf", "--dynamic program")).success();
    assert!(dynamic.contains("PIE") && !dynamic.contains("TEXTREL"), "{dynamic}");
}

#[test]
fn every_linker_keeps_every_stack_map_and_drops_what_is_unused() {
    let folder = Folder::new();
    write_projects(&folder, [FASTEST, "debug", FASTEST]);
    folder.write("unused.c", "int nobody_calls_this(void) { return 1; }");
    Outcome::of(&mut folder.tool("cc", "-c -ffunction-sections unused.c")).success();
    let map_of = |name| {
        let bytes = folder.read(name);
        roots(Elf::parse(&bytes).unwrap().section_by_name(stack_map::SECTION).unwrap().data().unwrap())
    };
    let expected = ["App.o", "Tally.o", "Shapes.o"].map(map_of);
    assert!(expected.iter().all(|map| !map.is_empty()));

    for (linker, signature) in LINKERS.into_iter().zip([Some("Wild"), None, Some("LLD"), Some("mold")]) {
        assert_app_works(link_and_run(&folder, &format!("App.o Tally.o Shapes.o unused.o --linker {linker}")));
        let bytes = folder.read("program");
        let file = Elf::parse(&bytes).unwrap();
        let comment = String::from_utf8_lossy(file.section_by_name(".comment").unwrap().data().unwrap());
        assert_eq!(["Wild", "LLD", "mold"].into_iter().find(|name| comment.contains(name)), signature);
        assert_is_hardened(&folder, &file);
        assert!(
            file.symbol_by_name("main").is_some() && file.symbol_by_name("nobody_calls_this").is_none(),
            "{linker}"
        );
        let mut found = stack_maps(&file);
        found.retain(|map| !map.is_empty());
        assert!(found.len() == expected.len() && expected.iter().all(|map| found.contains(map)), "{linker}");
    }
}

#[test]
fn objects_may_come_in_an_archive_or_partly_linked() {
    let folder = Folder::new();
    write_projects(&folder, [FASTEST, "debug", "debug"]);
    Outcome::of(&mut folder.tool("ar", "rcs libshapes.a Shapes.o Tally.o")).success();
    Outcome::of(&mut folder.tool("ld", "-r Shapes.o Tally.o -o both.o")).success();
    for words in ["App.o -L . -lshapes", "libshapes.a App.o --linker cc", "App.o both.o"] {
        assert_app_works(link_and_run(&folder, words));
    }
}

#[test]
fn the_built_in_linker_needs_no_other_program_and_repeats_itself() {
    let folder = Folder::new();
    write_projects(&folder, ["debug"; 3]);
    let without_tools = |flags| {
        Outcome::of(folder.command(&format!("link App.o Tally.o Shapes.o {flags}")).env("PATH", folder.path("empty")))
    };
    without_tools("-o first").success();
    without_tools("-o second").success();
    assert!(folder.read("first") == folder.read("second"));
    without_tools("-o third --linker lld").fails(1, "cannot start `cc`");
}
