//! Whatever is made of a valid module, each stage either refuses it or passes on something valid, down to Low IR.
//!
//! `LARVA_MUTATION_SEEDS=FIRST..END` runs other seeds, and more of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use larva_ir::{Module, lvo};
use larva_lowering::low::Roots;
use larva_lowering::{Options, Scope};

use super::round_trip::valid_programs;
use super::{lowered, on_deep_stack, parsed, sealed};

const SEEDS: Range<u64> = 0..4000;

/// Words that can stand for one another, so that a mutant usually gets past the parser.
const ALIKE: [&str; 9] = [
    "bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 () T",
    "Add Sub Mul Div Rem And Or Xor Shl Shr Eq Ne Lt Le Gt Ge AddOverflows Offset",
    "Cast HandleCast ToObject FromObject IsInstance",
    "gc alloc wrap unwrap throw rethrow",
    "zeroed filler new typeid classid",
    "struct class interface",
    "export linkonce unsafe abstract final",
    "int uint integer float numeric any plain object copy move",
    "return unreachable resume nop",
];

/// What may go before a word.
const PREFIXES: [&str; 12] =
    ["?", "gc ", "&", "&mut ", "*mut ", "-", "unsafe ", "final ", "abstract ", "export ", "[larva.receiver] ", "\"é"];

struct Sample {
    text: String,
    others: Vec<Module>,
}

fn samples() -> Vec<Sample> {
    let sample = |text: String| {
        let parts = text.lines().filter_map(|line| line.strip_prefix("// with: "));
        let others = parts.map(|part| parsed(&std::fs::read_to_string(format!("tests/programs/ir/{part}")).unwrap()));
        Sample {
            others: others.collect(),
            text: text.lines().filter(|it| !it.starts_with("//")).collect::<Vec<_>>().join("\n"),
        }
    };
    let is_wanted = |(path, text): &(String, String)| {
        path.contains("/ir/") && !path.contains("large") && !text.contains("System::") && text.len() > 1000
    };
    let mut samples: Vec<_> =
        valid_programs("lir").into_iter().filter(is_wanted).map(|(_, text)| sample(text)).collect();
    let everything = include_str!("version_1.lir").replace("import fn", "// ");
    let reach = "initializer reach fn reach() { let _1: fn(i32, gc Leaf<i32>); bb0: { _1 = fn everything; return; } }";
    samples.push(sample(everything + reach));
    samples
}

/// The runs of letters and digits, and each other character that is no space.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut tokens: Vec<Range<usize>> = Vec::new();
    for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_whitespace()) {
        match tokens.last_mut() {
            Some(last) if last.end == at && letter.is_alphanumeric() && text[..at].ends_with(char::is_alphanumeric) => {
                last.end += letter.len_utf8();
            }
            _ => tokens.push(at..at + letter.len_utf8()),
        }
    }
    tokens
}

fn mutate_text(text: &mut String, random: &mut Rng) {
    let tokens = tokens(text);
    let words: Vec<_> =
        tokens.iter().filter(|&it| text[it.clone()].starts_with(char::is_alphanumeric)).cloned().collect();
    let (Some(word), Some(token)) = (random.choice(words.clone()), random.choice(tokens)) else { return };
    let old = text[word.clone()].to_owned();
    let piece = |at: usize| {
        let start = text[..at].rfind([';', '{', '\n']).map_or(0, |it| it + 1);
        start..text[at..].find([';', '\n']).map_or(text.len(), |it| at + it + 1)
    };
    let (range, new) = match random.u32(..16) {
        0 => (token, String::new()),
        1 => (token, text[random.choice(words).unwrap()].to_owned()),
        2 | 3 => (piece(word.start), String::new()),
        4 => (piece(word.start), text[piece(token.start)].to_owned()),
        5 | 6 => (word.start..word.start, random.choice(PREFIXES).unwrap().to_owned()),
        7 => (
            word,
            ["0", "255", "65536", "4294967295", &format!("[{old}; 0]"), &format!("[{old}; 9]")][random.usize(..6)]
                .into(),
        ),
        8 if random.bool() => (token.start..text.len(), String::new()),
        _ if let Some(alike) = ALIKE.iter().find(|alike| alike.split(' ').any(|it| it == old)) => {
            let new = random.choice(alike.split(' ').collect::<Vec<_>>()).unwrap();
            // Changed everywhere, a type still fits itself.
            if random.bool() {
                return *text = text.replace(&old, new);
            }
            (word, new.to_owned())
        }
        _ => {
            let sort =
                |it: &str| (it.starts_with("bb"), it.starts_with(char::is_numeric), it.starts_with(char::is_uppercase));
            let alike: Vec<_> = words.iter().map(|it| &text[it.clone()]).filter(|it| sort(it) == sort(&old)).collect();
            (word, random.choice(alike).unwrap().to_owned())
        }
    };
    text.replace_range(range, &new);
}

/// Runs each seed's mutant through the stages, and counts where they end.
fn campaign(mutant: impl Fn(&Sample, &mut Rng, &mut String) -> Option<Module>) {
    let asked = std::env::var("LARVA_MUTATION_SEEDS").ok();
    let seeds = asked
        .as_ref()
        .map_or(SEEDS, |it| it.split_once("..").map(|(a, b)| a.parse().unwrap()..b.parse().unwrap()).unwrap());
    let (samples, mut endings) = (samples(), BTreeMap::<_, u64>::new());
    for seed in seeds.clone() {
        let (mut random, mut text) = (Rng::with_seed(seed), String::new());
        let sample = random.choice(&samples).unwrap();
        let ending = catch_unwind(AssertUnwindSafe(|| {
            let Some(module) = mutant(sample, &mut random, &mut text) else { return "refused when read" };
            text = module.to_string();
            assert!(parsed(&text).to_string() == text, "the text changes when it is read again");
            let scope = if random.u32(..4) == 0 { Scope::Apart } else { Scope::Whole };
            let roots = if random.bool() { Roots::Precise } else { Roots::Conservative };
            let options = Options { scope, roots, debug: random.bool(), ..Options::default() };
            let modules = [module].into_iter().chain(sample.others.iter().cloned()).collect();
            lowered(modules, options).map_or("refused later", |()| "lowered")
        }));
        *endings.entry(ending.unwrap_or_else(|_| panic!("seed {seed} fails:\n{text}"))).or_default() += 1;
    }
    println!("{endings:?}");
    let count = seeds.end - seeds.start;
    assert!(endings.len() == 3 && endings["lowered"] > count / 10, "the mutants miss a stage: {endings:?}");
}

#[test]
fn a_mutated_text_is_refused_or_lowers() {
    on_deep_stack(|| {
        campaign(|sample, random, text| {
            text.clone_from(&sample.text);
            (0..=random.u32(..6) / 4).for_each(|_| mutate_text(text, random));
            larva_ir::parse("a.lir", text).ok()
        });
    });
}

/// No parser stands before the verifier here, so it meets bad indices and every combination of flags.
#[test]
fn a_mutated_file_with_a_true_checksum_is_refused_or_lowers() {
    on_deep_stack(|| {
        let files: BTreeMap<_, _> =
            samples().into_iter().map(|it| (it.text.clone(), lvo::write(&parsed(&it.text)))).collect();
        campaign(|sample, random, _| {
            let file = &files[&sample.text];
            let mut payload = file[20..file.len() - 4].to_vec();
            let at = random.usize(..payload.len());
            payload[at] = [payload[at].wrapping_add(1), payload[at].wrapping_sub(1), random.u8(..32), random.u8(..)]
                [random.usize(..4)];
            lvo::read(&sealed(&payload)).ok()
        });
    });
}
