//! Chooses the functions of a mixed build that go through LLVM.

use std::collections::BTreeSet;

use larva_lowering::FunctionName;
use wildmatch::WildMatch;

/// A function is chosen if any of these says so.
#[derive(Debug, Default)]
pub struct Choice {
    /// Chooses about half of all functions.
    pub seed: Option<u64>,
    pub patterns: Vec<Pattern>,
    /// Chooses every function that was not written in one of these files.
    pub outside: Option<BTreeSet<String>>,
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        self.seed.is_none() && self.patterns.is_empty() && self.outside.is_none()
    }

    pub fn has(&self, function: FunctionName<'_>) -> bool {
        self.seed.is_some_and(|seed| is_drawn(seed, function.short))
            || self.patterns.iter().any(|pattern| pattern.matches(function))
            || self.outside.as_ref().is_some_and(|files| function.file.is_none_or(|file| !files.contains(file)))
    }
}

/// The short name has no module in it, so renaming the output does not change a mix.
fn is_drawn(seed: u64, name: &str) -> bool {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let hash = larva_abi::stable_hash(seed.to_le_bytes().into_iter().chain(name.bytes()));
    // FNV mixes its last bytes into few bits.
    hash.wrapping_mul(GOLDEN_RATIO) >> 63 == 1
}

/// A glob, with `*` and `?`.
#[derive(Debug)]
pub struct Pattern(WildMatch);

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        Pattern(WildMatch::new(text))
    }

    /// Leading parts of the name, its type arguments and its generated parts such as `$Module` may be left out.
    fn matches(&self, function: FunctionName<'_>) -> bool {
        let plain = function.short.split('<').next().unwrap_or_default();
        let written: Vec<_> = plain.split('.').filter(|part| !part.starts_with('$')).collect();
        let tails = |name: &str| {
            let starts = name.match_indices('.').map(|(dot, _)| dot + 1);
            [0].into_iter().chain(starts).any(|start| self.0.matches(&name[start..]))
        };
        let linked = function.linked.split('(').next().unwrap_or_default();
        self.0.matches(function.short)
            || self.0.matches(function.linked)
            || self.0.matches(linked)
            || tails(plain)
            || tails(&written.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_may_leave_out_what_the_source_does() {
        let function = FunctionName {
            short: "Shop.$Module.Total<System.str>",
            linked: "till::Shop.$Module.Total(T)<*::System.str>",
            file: None,
        };
        let matches = |text| Pattern::new(text).matches(function);
        for text in ["Total", "Shop.Total", "Shop.*", "*", "T?t*", "$Module.Total", "till::*", function.short] {
            assert!(matches(text), "{text}");
        }
        for text in ["total", "otal", "Shop", "System.*", "str>", "Cart.Total", ""] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn seeds_split_similar_names_evenly_and_differently() {
        let draw = |seed| (0..1000).map(|index| is_drawn(seed, &format!("F{index}"))).collect::<Vec<_>>();
        let (first, second) = (draw(1), draw(2));
        assert!((400..600).contains(&first.iter().filter(|&&it| it).count()));
        assert!((400..600).contains(&first.iter().zip(&second).filter(|(a, b)| a != b).count()));
    }
}
