//! `larva::load`.

use std::process::Command;
use std::{env, fs, thread};

use larva::{Level, Loaded, Module, Options};

use crate::support::{Folder, Outcome, STRESS};

const PROGRAM: &str = r#"
import System; import System.Threading;
static class State { public: List<str> Seen = new List<str>(); Mutex Guard = new Mutex(); }
[Import("libm.so.6")] cbrt(f64 x) : f64;
[Export] remember(i32 count) : i32 {
    State.Guard.Lock();
    loop (i32 i = 0..count) State.Seen.Add($"item {i}");
    i32 total = State.Seen.Count;
    State.Guard.Unlock();
    return total;
}
[Export] unsafe root(f64 x, f64* floor) : f64 { *floor = Math.Floor(x); return cbrt(x); }
[Export] linger() { new Thread(() => { Thread.Sleep(30); remember(10); }).Start(); }
"#;

type Remember = unsafe extern "C" fn(i32) -> i32;

fn module() -> Module {
    let folder = Folder::new();
    folder.write("kept.ant", PROGRAM);
    folder.larva("build --dll --emit ir kept.ant -o kept.lir").success();
    Module::parse("kept.lir", &String::from_utf8(folder.read("kept.lir")).unwrap()).unwrap()
}

fn tiers() -> Vec<Options> {
    cfg!(feature = "llvm").then(|| Options::llvm(Level::O3)).into_iter().chain([Options::cranelift()]).collect()
}

/// Runs the calling test again, alone in a process, and says whether this is that one.
fn is_alone(test: &str, variables: &[(&str, &str)]) -> bool {
    const MARK: &str = "LARVA_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", &format!("jit::library::{test}")]).env(MARK, "1").envs(variables.iter().copied());
    assert!(Outcome::of(&mut again).success().contains("1 passed"));
    false
}

#[test]
fn loaded_modules_keep_apart_and_take_calls_from_any_thread() {
    is_alone("loaded_modules_keep_apart_and_take_calls_from_any_thread", &STRESS);
    let modules = [module()];
    let all: Vec<Loaded> =
        [tiers(), tiers()].concat().iter().map(|tier| larva::load(&modules, tier).unwrap()).collect();
    for loaded in &all {
        let remember: Remember = loaded.function("remember").unwrap();
        // SAFETY: it stays loaded, here and below.
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(move || unsafe { remember(50) })));
        let (root, mut floor) = (loaded.function::<unsafe extern "C" fn(f64, *mut f64) -> f64>("root").unwrap(), 0.0);
        // SAFETY: as above, and the pointer is to a local.
        assert_eq!(unsafe { (remember(1), root(15.625, &raw mut floor), floor) }, (201, 2.5, 15.0));
    }
}

#[test]
fn a_wrong_name_or_type_is_an_error() {
    let text = |name| {
        format!("module {name}; export fn one() -> i64 {{ let mut _0: i64; bb0: {{ _0 = const 1_i64; return; }} }}")
    };
    let modules = ["a", "b"].map(|name| Module::parse("x.lir", &text(name)).unwrap());
    let loaded = larva::load(&modules, &Options::cranelift()).unwrap();
    let problem = |name| loaded.function::<Remember>(name).unwrap_err().to_string();
    assert_eq!(problem("a::one"), "larva: `a::one` is `fn() -> i64`, not `fn(i32) -> i32`");
    assert!(problem("one").contains("several modules export") && problem("two").contains("is called `two`"));
    // SAFETY: it stays loaded.
    assert_eq!(unsafe { loaded.function::<unsafe extern "C" fn() -> i64>("b::one").unwrap()() }, 1);
    assert!(larva::load(&[], &Options::cranelift()).is_err());
}

#[test]
fn dropping_frees_what_it_took_once_its_threads_have_ended() {
    // Otherwise what `malloc` and the compiler keep for each thread would count.
    let variables =
        [("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"), ("RAYON_NUM_THREADS", "1")];
    if !is_alone("dropping_frees_what_it_took_once_its_threads_have_ended", &variables) {
        return;
    }
    let modules = [module()];
    let threads = || fs::read_dir("/proc/self/task").unwrap().count();
    let cycle = |lingers: bool| {
        let loaded = larva::load(&modules, &Options::cranelift()).unwrap();
        let (remember, linger) =
            (loaded.function::<Remember>("remember"), loaded.function::<unsafe extern "C" fn()>("linger"));
        // SAFETY: it is still loaded.
        unsafe {
            assert_eq!(remember.unwrap()(50_000), 50_000);
            lingers.then(|| linger.unwrap()());
        }
    };
    // The address space, the bytes in use from `malloc`, and the next key for a thread's own word.
    let taken = |usual_threads: usize| {
        while threads() > usual_threads {
            thread::yield_now();
        }
        let pages: usize = fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
        let mut key = 0;
        // SAFETY: the key is writable, and is deleted unused.
        unsafe {
            libc::pthread_key_create(&mut key, None);
            libc::pthread_key_delete(key);
            (pages * 4096, libc::mallinfo2().uordblks + libc::mallinfo2().hblkhd, key)
        }
    };
    (0..5).for_each(|_| cycle(false));
    let usual_threads = threads();
    let before = taken(usual_threads);
    (0..40).for_each(|round| cycle(round % 2 == 0));
    let after = taken(usual_threads);
    // One program reserves over 2 GB. The C library keeps some stacks for its next threads.
    assert!(
        after.0 < before.0 + (1 << 30) && after.1 < before.1 + (10 << 10) && after.2 == before.2,
        "{before:?} {after:?}"
    );
}
