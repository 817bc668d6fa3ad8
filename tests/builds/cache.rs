//! What the cache saves, and that nothing that happens to it spoils a build.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Stdio;

use super::shop::Shop;
use super::{caching, compiled};
use crate::support::{Folder, Outcome};

struct Work {
    folder: Folder,
    shop: Shop,
}

impl Work {
    fn new() -> Self {
        Self { folder: Folder::new(), shop: Shop::default() }
    }

    fn line(&self, flags: &str) -> String {
        format!("build {flags} {} -o shop", self.shop.write(&self.folder))
    }

    fn build(&self, flags: &str) -> Vec<String> {
        compiled(&mut caching(&self.folder, &self.line(flags)))
    }

    fn entries(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(self.folder.path("cache")).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.file_name().unwrap().len() == 64).collect()
    }

    #[track_caller]
    fn is_as_clean(&self) {
        let built = self.folder.read("shop");
        self.build("--debug --no-cache");
        assert!(built == self.folder.read("shop"));
    }
}

const NOTHING: [&str; 0] = [];

#[test]
fn an_edit_compiles_only_the_files_that_it_changes() {
    let mut work = Work::new();
    assert_eq!(
        work.build("--debug"),
        ["System", "d0.ant", "d1.ant", "d2.ant", "d3.ant", "d4.ant", "main.ant", "start"]
    );
    assert_eq!(work.build("--debug"), NOTHING);
    work.shop.0[2].body = 5;
    assert_eq!(work.build("--debug"), ["d2.ant"]);
    work.shop.0[2].throws = true;
    assert!(work.build("--debug").iter().all(|part| ["System", "d2.ant"].contains(&&**part)));
    // d1.ant calls what changes, and has instances of d2.ant's generic function, with their lines.
    work.shop.0[2].has_wide_parameter = true;
    assert_eq!(work.build("--debug"), ["d1.ant", "d2.ant"]);
    work.shop.0[2].comment_lines = 3;
    assert_eq!(work.build("--debug"), ["d1.ant", "d2.ant"]);
    fs::remove_file(work.folder.path("shop")).unwrap();
    assert_eq!(work.build("--debug"), NOTHING);
    work.is_as_clean();
}

#[cfg(feature = "llvm")]
#[test]
fn partitions_that_an_edit_leaves_alone_come_from_the_cache() {
    let folder = Folder::new();
    let build = |first: usize| {
        let function =
            |k: usize| format!("[NoInline] F{k}(i32 n) : i32 => n / {};\n", if k == 0 { first } else { k + 2 });
        let calls: Vec<_> = (0..30).map(|k| format!("F{k}(n)")).collect();
        folder.write(
            "a.ant",
            (0..30).map(function).collect::<String>() + &format!("Main(i32 n) : i32 => {};", calls.join("+")),
        );
        compiled(&mut caching(&folder, "build -O2 a.ant"))
    };
    assert!(build(77).len() > 1);
    assert_eq!(build(79).len(), 1);
}

#[test]
fn an_edit_that_keeps_a_file_s_size_and_time_is_seen() {
    let mut work = Work::new();
    work.build("--debug");
    let path = work.folder.path("d1.ant");
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    work.shop.0[1].body = 7;
    let line = work.line("--debug");
    File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(compiled(&mut caching(&work.folder, &line)), ["d1.ant"]);
}

#[test]
fn an_output_that_was_changed_is_made_again() {
    let work = Work::new();
    work.build("--debug");
    work.folder.write("shop", "rubbish");
    work.build("--debug");
    work.is_as_clean();
}

#[test]
fn another_checkout_shares_the_cache() {
    let (first, second) = (Work::new(), Work::new());
    first.build("--debug");
    let mut larva = caching(&second.folder, &second.line("--debug"));
    assert_eq!(compiled(larva.env("LARVA_CACHE", first.folder.path("cache"))), NOTHING);
    assert!(first.folder.read("shop") == second.folder.read("shop"));
}

#[test]
fn a_damaged_cache_heals() {
    let (work, mut random) = (Work::new(), fastrand::Rng::with_seed(1));
    work.build("--debug");
    for _ in 0..4 {
        let entries = work.entries();
        for path in &entries {
            let mut bytes = fs::read(path).unwrap();
            let at = random.usize(..bytes.len());
            match random.usize(..5) {
                0 => bytes[at] ^= 1,
                1 => bytes.truncate(at.max(1)),
                2 => bytes = fs::read(&entries[random.usize(..entries.len())]).unwrap(),
                _ => {}
            }
            fs::write(path, bytes).unwrap();
        }
        fs::remove_file(work.folder.path("shop")).unwrap();
        work.build("--debug");
        work.is_as_clean();
        fs::remove_file(work.folder.path("shop")).unwrap();
        assert_eq!(work.build("--debug"), NOTHING);
    }
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_build() {
    let work = Work::new();
    work.folder.write("cache", "a file, not a folder");
    work.build("--debug");
    work.is_as_clean();
}

#[test]
fn builds_that_share_a_cache_at_once_are_right() {
    let mut works: Vec<_> = (0..6).map(|_| Work::new()).collect();
    works.iter_mut().enumerate().for_each(|(k, work)| work.shop.0[0].body = k % 3);
    let start = |work: &Work| {
        let mut larva = caching(&work.folder, &work.line("--debug"));
        // So small a limit has each build remove what the others have just written.
        larva.env("LARVA_CACHE", works[0].folder.path("cache")).env("LARVA_CACHE_LIMIT", "1");
        larva.stdout(Stdio::null()).spawn().unwrap()
    };
    let racers: Vec<_> = works.iter().map(start).collect();
    assert!(racers.into_iter().all(|mut racer| racer.wait().unwrap().success()));
    works.iter().for_each(Work::is_as_clean);
}

#[test]
fn the_cache_stays_within_its_limit_and_only_its_own_files_are_removed() {
    let mut work = Work::new();
    work.folder.write("cache/notes.txt", "mine");
    for round in 0..12 {
        work.shop.0.iter_mut().for_each(|it| it.body = round);
        Outcome::of(caching(&work.folder, &work.line("--debug")).env("LARVA_CACHE_LIMIT", "1")).success();
        let bytes: u64 = work.entries().iter().map(|path| fs::metadata(path).unwrap().len()).sum();
        assert!((1..=1 << 20).contains(&bytes), "{bytes}");
    }
    assert!(Outcome::of(&mut caching(&work.folder, "clean")).success().starts_with("removed "));
    assert_eq!((work.entries(), work.folder.read("cache/notes.txt")), (Vec::new(), b"mine".into()));
}

#[test]
fn the_cache_is_in_the_user_s_cache_folder_unless_it_is_off() {
    let work = Work::new();
    let build = |flags: &str| {
        let mut larva = work.folder.command(&work.line(flags));
        Outcome::of(larva.env_remove("LARVA_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", work.folder.path("home")))
            .success();
        work.folder.path("home/.cache/larva").exists()
    };
    assert!(!build("--debug --no-cache"));
    assert!(build("--debug"));
}

#[test]
fn an_error_is_reported_as_without_a_cache() {
    let work = Work::new();
    work.build("--debug");
    let line = work.line("--debug");
    let correct = String::from_utf8(work.folder.read("d1.ant")).unwrap();
    for (right, wrong) in
        [("return k * 0", "return nothing * 0"), ("return k * 0", "return k * * 0"), ("Count1(", "Other(")]
    {
        work.folder.write("d1.ant", correct.replace(right, wrong));
        let outcome = Outcome::of(&mut caching(&work.folder, &line));
        assert_eq!(outcome, work.folder.larva(&line));
        outcome.fails(1, "error AN");
    }
}
