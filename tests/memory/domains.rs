//! A library in one mode under a program in another.

use super::TIERS;
use crate::support::{Folder, Outcome};

const LIBRARY: &str = "import System; into namespace Store {
    public class Link { public: any? Item; Link? Next; new(any? Item, Link? Next); }
    public static class Tally { public: i32 Made, Gone; }
    public final class Token { public: new() { Tally.Made++; } destroy() { Tally.Gone++; } override ToString() : str => \"token\"; }
    public Push(Link? rest, any item) : Link => new Link(new Token(), new Link(item, rest));
    public Map(Link? first, func<any> : any change) { loop (first is Link link) { link.Item = change((any)link.Item); first = link.Next; } }
    public Discard(Link? first) { loop (first is Link link) { first = link.Next; delete link.Item; delete link; } }
}";

const PROGRAM: &str = "import System; import Store;
    final class Note { public: any Inner; new(any Inner); override ToString() : str => $\"({Inner})\"; }
    Main() {
        i32 length = 0;
        loop (i32 round = 0..20) {
            Link? chain = null;
            loop (i32 i = 0..10) chain = Push(new Link(i, chain), $\"item {i}\");
            if (round % 2 == 0) GC.Collect();
            Map(chain, item => new Note(item));
            Link? at = chain;
            loop (at is Link link) { length += $\"{(any)link.Item}\".Length; at = link.Next; }
        }
        GC.Collect();
        GC.Collect();
        Console.WriteLine($\"{length} {Tally.Made}\");
    }";

fn pair(library: &str, program: &str, more: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        "store/store.queen",
        format!("queen 1.0;\nchunk PROJ: name: store, type: library\nchunk BUILD: gc: {library}\n"),
    );
    folder.write(
        "app/app.queen",
        format!("queen 1.0;\nchunk PROJ: name: app\nchunk BUILD: gc: {program}{more}\nchunk DEPS: proj: ../store\n"),
    );
    folder.write("store/store.ant", LIBRARY);
    folder.write("app/app.ant", PROGRAM);
    folder
}

#[test]
fn objects_pass_both_ways_between_domains() {
    let mixed = if cfg!(feature = "llvm") { ", optimization.dependencies: 2" } else { "" };
    for (library, program) in [
        ("refcount", "tracing"),
        ("tracing", "refcount"),
        ("arena", "tracing"),
        ("tracing", "arena"),
        ("manual", "tracing"),
    ] {
        let folder = pair(library, program, mixed);
        for tier in TIERS {
            folder.larva(&format!("build {tier} app -o a")).success();
            assert_eq!(folder.execute_also_stressed("a").success(), "3600 200\n", "{library} under {program}");
        }
        assert_eq!(folder.larva("run --interpret app").success(), "3600 200\n");
        if [library, program].contains(&"refcount") {
            let statistics = Outcome::of(folder.tool("./a", "").env("LARVA_STATS", "1")).stderr;
            assert!(statistics.contains("live heap 0,"), "{statistics}");
        }
    }
}

#[test]
fn objects_of_each_tier_and_mode_link_together() {
    for (library, program, beside) in [("refcount", "tracing", ""), ("tracing", "refcount", "--beside refcount")] {
        let folder = pair(library, program, "");
        for (first, second) in TIERS.iter().zip(TIERS.iter().rev()) {
            folder.larva(&format!("native --library {first} {beside} store -o store.o")).success();
            folder.larva(&format!("native --library {second} app -o app.o")).success();
            folder.larva("link store.o app.o -o a").success();
            assert_eq!(folder.execute_also_stressed("a").success(), "3600 200\n");
        }
    }
}

#[test]
fn an_unsafe_pairing_is_refused() {
    for (library, program) in [("arena", "refcount"), ("refcount", "manual")] {
        pair(library, program, "")
            .larva("build --debug app")
            .fails(1, "link error: code with `gc: refcount` cannot be linked with");
    }
    let folder = pair("tracing", "refcount", "");
    folder.larva("native --library --debug store -o store.o").success();
    folder.larva("native --library --debug app -o app.o").success();
    folder.larva("link store.o app.o -o a").fails(1, "app.o counts references and store.o does not");
}

#[test]
fn an_object_knows_its_domain() {
    let folder = Folder::new();
    folder.write("b.lir", "module b gc refcount export fn make() -> gc i64 { bb0: { _0 = gc const 1_i64; return; } }");
    folder.write(
        "a.lir",
        "module a import fn make() -> gc i64 from b::make;
         fn main() -> i64 { let _1: gc i64; let _2: *mut u8; let _3: i64;
             bb0: { _1 = make() -> bb1; }
             bb1: { _2 = copy _1 as *mut u8; _3 = intrinsic \"gc.domain\"(copy _2); _3 = Mul(copy _3, const 10_i64);
                    _1 = gc const 2_i64; _2 = copy _1 as *mut u8; _0 = intrinsic \"gc.domain\"(copy _2); _0 = Add(copy _0, copy _3); return; } }",
    );
    for how in TIERS.iter().chain(&["--interpret"]) {
        assert_eq!(folder.larva(&format!("run {how} b.lir a.lir")).success(), "10\n");
    }
}
