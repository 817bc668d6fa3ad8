//! Builds in parts, the cache, and what other tools need of a build. See `docs/builds.md`.

mod cache;
mod edits;
mod parts;
mod shop;
mod tools;

use std::process::Command;

use crate::support::{Folder, Outcome};

/// `larva` with the cache `cache` in the folder, and with even a small program in pieces.
fn caching(folder: &Folder, line: &str) -> Command {
    let mut larva = folder.command(line);
    larva.env("LARVA_CACHE", folder.path("cache")).env("LARVA_SPLIT", "3");
    larva
}

/// Runs a build, and gives the names of the parts or partitions for which it ran a code generator.
fn compiled(larva: &mut Command) -> Vec<String> {
    let outcome = Outcome::of(larva.env("LARVA_TIMINGS", "1"));
    let (mut job, mut jobs) = ("whole", Vec::new());
    for line in outcome.stderr.lines().filter_map(|line| line.strip_prefix("[timing]")) {
        match line.trim().rsplit_once(": ").unwrap().0.split_once(' ') {
            Some(("part" | "partition", name)) => job = name,
            Some(("native", "(cranelift)") | ("machine", "code")) => jobs.push(job.to_owned()),
            _ => {}
        }
    }
    outcome.success();
    jobs.sort();
    jobs.dedup();
    jobs
}
