//! Whatever the cache holds, a build gives the bytes that it would without one.

use super::caching;
use super::shop::Shop;
use crate::support::{Folder, Outcome};

const DEBUG_FLAGS: [&str; 4] = ["--debug", "--debug --no-bce", "--debug --cpu native", "--debug --entry Other"];

fn edit_and_compare(seed: u64, edits: usize, all_flags: &[&str]) {
    let (folder, mut shop, mut random) = (Folder::new(), Shop::default(), fastrand::Rng::with_seed(seed));
    let (mut flags, mut earlier) = (all_flags[0], Shop::default());
    for step in 0..edits {
        let edit = match random.usize(..12) {
            0 => {
                flags = all_flags[random.usize(..all_flags.len())];
                "flags".into()
            }
            1 => {
                std::mem::swap(&mut shop, &mut earlier);
                "all, to an earlier state".into()
            }
            _ => shop.edit(&mut random),
        };
        let build = format!("build {flags} {}", shop.write(&folder));
        Outcome::of(&mut caching(&folder, &format!("{build} -o edited/shop"))).success();
        Outcome::of(&mut caching(&folder, &format!("{build} -o clean/shop --no-cache"))).success();
        assert!(folder.read("edited/shop") == folder.read("clean/shop"), "edit {step}, of the {edit}, with {flags}");
        if step % 8 == 0 {
            let interpret = build
                .replace("build", "run --interpret")
                .replace(flags, flags.find("--entry").map_or("", |at| &flags[at..]));
            assert_eq!(
                folder.execute_also_stressed("edited/shop").success(),
                folder.larva(&interpret).success(),
                "edit {step}"
            );
        }
    }
}

#[test]
fn after_each_edit_a_debug_build_equals_a_clean_one() {
    edit_and_compare(1, 240, &DEBUG_FLAGS);
}

#[cfg(feature = "llvm")]
#[test]
fn after_each_edit_a_release_build_equals_a_clean_one() {
    edit_and_compare(2, 30, &["-O1", "-O0 -g", "-O2", "-O1 --roots precise", "--mix 1 -O1"]);
}
