//! Narrows a failure down to the functions whose tier matters, and to one run of one pass.

use std::io;

use crate::case::Case;
use crate::compiler::{Compiler, Configuration};

/// The variable that stops optional passes after so many runs, and what comes before the number in its value. Both
/// kinds of pass then say what they ran, in the same words.
const PASS_LIMITS: [(&str, &str, &str); 2] =
    [("the lowering", "LARVA_PASS_LIMIT", ""), ("LLVM", "LARVA_LLVM_ARGS", "-opt-bisect-limit=")];

/// Flags that choose a tier for each function, and whether each takes a value.
const TIER_FLAGS: [(&str, bool); 4] = [("--debug", false), ("--backend", true), ("--mix", true), ("--optimize", true)];

/// What was found, a sentence a line.
pub fn bisect(compiler: &Compiler, case: &Case, configuration: &Configuration) -> io::Result<String> {
    let bisector = Bisector { compiler, case };
    if !bisector.fails(configuration)? {
        return Err(io::Error::other("the program behaves as expected with these flags"));
    }
    if configuration.has_no_build() {
        return Err(io::Error::other("the interpreter has no tiers and no passes"));
    }
    let mut findings = vec![bisector.functions(configuration)?];
    for (owner, variable, prefix) in PASS_LIMITS {
        let limited = |limit: usize| Configuration {
            environment: vec![(variable, format!("{prefix}{limit}"))],
            ..configuration.clone()
        };
        findings.extend(bisector.pass(limited)?.map(|finding| format!("In {owner}: {finding}")));
    }
    Ok(findings.join("\n"))
}

struct Bisector<'a> {
    compiler: &'a Compiler,
    case: &'a Case,
}

impl Bisector<'_> {
    fn fails(&self, configuration: &Configuration) -> io::Result<bool> {
        Ok(self.compiler.check(self.case, configuration)?.is_some())
    }

    /// Starts from a tier that is right, and finds few functions whose move to the other one makes the program fail.
    fn functions(&self, failing: &Configuration) -> io::Result<String> {
        let low = self.compiler.build(self.case, failing, &["--emit", "low", "-o", "-"])?.stdout;
        let sides: Vec<Vec<&str>> = low.split("program \"").skip(1).map(function_names).collect();
        let mut all = sides.concat();
        all.sort_unstable();
        all.dedup();
        let mut flags = failing.flags.iter();
        let mut kept = vec!["--debug".to_owned()];
        while let Some(flag) = flags.next() {
            match TIER_FLAGS.iter().find(|it| it.0 == flag) {
                Some(&(_, true)) => drop(flags.next()),
                Some(_) => {}
                None => kept.push(flag.clone()),
            }
        }
        let fails_with_llvm = |names: &[&str]| {
            // The empty pattern matches nothing, and keeps the build a mixed one.
            let patterns = [""].iter().chain(names).flat_map(|name| ["--optimize".to_owned(), (*name).to_owned()]);
            self.fails(&Configuration { flags: kept.iter().cloned().chain(patterns).collect(), ..failing.clone() })
        };
        let others = |names: &[&str]| all.iter().copied().filter(|it| !names.contains(it)).collect::<Vec<_>>();
        let (tier, culprits) = match (fails_with_llvm(&[])?, fails_with_llvm(&all)?, &sides[..]) {
            (true, true, _) => return Ok("Both tiers fail, so the fault lies above them or in the runtime.".into()),
            (true, false, _) => ("Cranelift", shrink(all.clone(), |names| fails_with_llvm(&others(names)))?),
            (false, true, _) => ("LLVM", shrink(all.clone(), fails_with_llvm)?),
            (false, false, [_, optimized]) => ("LLVM", shrink(optimized.clone(), fails_with_llvm)?),
            (false, false, _) => return Ok("No function is to blame alone: a mixed build does not fail.".into()),
        };
        Ok(format!("It fails when {tier} compiles only: {}", culprits.join(", ")))
    }

    /// The run of a pass after which the program first fails. There is nothing to say if no such pass runs.
    fn pass(&self, limited: impl Fn(usize) -> Configuration) -> io::Result<Option<String>> {
        let log = self.compiler.build(self.case, &limited(i32::MAX as usize - 1), &["-o", "case"])?.stderr;
        let runs: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("BISECT: running pass ")).collect();
        if runs.is_empty() {
            return Ok(None);
        }
        if self.fails(&limited(0))? {
            return Ok(Some("it fails with no optional pass at all.".into()));
        }
        let (mut good, mut bad) = (0, runs.len());
        while good + 1 < bad {
            let middle = good.midpoint(bad);
            *(if self.fails(&limited(middle))? { &mut bad } else { &mut good }) = middle;
        }
        Ok(Some(format!("it fails from pass {}", runs[bad - 1])))
    }
}

/// A listing of Low IR heads each function that has a source with `// NAME (FILE:LINE)`.
fn function_names(listing: &str) -> Vec<&str> {
    listing.lines().filter_map(|line| Some(line.strip_prefix("// ")?.rsplit_once(" (")?.0)).collect()
}

/// Drops every name that the failure does not need.
fn shrink(mut names: Vec<&str>, fails: impl Fn(&[&str]) -> io::Result<bool>) -> io::Result<Vec<&str>> {
    let mut size = names.len();
    while size > 1 {
        size = size.div_ceil(2);
        let mut start = 0;
        while start < names.len() {
            let fewer = [&names[..start], &names[names.len().min(start + size)..]].concat();
            if fails(&fewer)? { names = fewer } else { start += size }
        }
    }
    Ok(names)
}
