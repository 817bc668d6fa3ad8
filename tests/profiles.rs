//! Profile-guided builds: what is recorded, what a build makes of it, and what happens to a file that will not do.

#![cfg(feature = "llvm")]

use crate::support::{Folder, Outcome};

/// Six classes answer one call, and `C4` gets nine calls in ten.
fn program(extra: &str) -> String {
    let classes: String = (0..6).map(|k| format!("class C{k} : I {{ public Get() : i32 => {k}; }}\n")).collect();
    format!(
        "import System; interface I {{ Get() : i32; }} {classes}
        [NoInline] Ask(I it) : i32 {{ {extra} return it.Get(); }}
        [NoInline] Pick(i32 n) : i32 {{ switch (n % 4) {{ 0 => return 7; 1 => return 1; 2 => return 5; _ => return 0; }} }}
        Main(i32 rounds)
        {{
            I[] all = [new C0(), new C1(), new C2(), new C3(), new C4(), new C5()];
            i32 total = 0;
            loop (i32 i = 0..rounds) total += Ask(all[i % 10 == 0 ? i / 10 % 6 : 4]) + Pick(i);
            Console.WriteLine(total);
            if (rounds == 13) all[rounds].Get();
        }}"
    )
}

fn recording() -> Folder {
    let folder = Folder::new();
    folder.write("a.ant", program(""));
    folder.larva("build a.ant --profile-record counts -o recorder").success();
    folder
}

fn run(folder: &Folder, name: &str, rounds: &str) -> Outcome {
    Outcome::of(&mut folder.tool(folder.path(name), rounds))
}

fn guided(folder: &Folder, kind: &str) -> Outcome {
    folder.larva(&format!("build a.ant --profile-use counts --emit {kind} -o -"))
}

#[test]
fn counts_add_up_over_runs_and_guide_the_next_build() {
    let folder = recording();
    assert_eq!(run(&folder, "recorder", "600").success(), "4260\n");
    assert_eq!(run(&folder, "recorder", "13").code, Some(101));

    let low = guided(&folder, "low");
    assert!(!low.stderr.contains("warning"), "{low:?}");
    let ask = low.stdout.split("\nfn ").find(|function| function.lines().next().unwrap().contains("Ask")).unwrap();
    assert!(ask.contains("// taken 561, 52") && ask.contains("C4.Get") && !ask.contains("C3.Get"), "{ask}");
    assert!(low.stdout.contains("// taken 613, 2"), "{}", low.stdout);
    let llvm = guided(&folder, "ll").success();
    assert!(llvm.contains("!\"function_entry_count\", i64 613") && llvm.contains("ProfileSummary"), "{llvm}");

    for flags in ["-O3", "-O2 --roots precise"] {
        folder.larva(&format!("build a.ant --profile-use counts {flags}")).success();
        assert_eq!(run(&folder, "a", "600").success(), "4260\n");
        assert_eq!(run(&folder, "a", "13"), run(&folder, "recorder", "13"));
    }
}

#[test]
fn an_edited_function_is_reported_and_its_program_starts_the_file_afresh() {
    let folder = recording();
    run(&folder, "recorder", "600").success();
    folder.write("a.ant", program("if (it is C0) return 0;"));
    let stale = guided(&folder, "low");
    assert!(stale.stderr.contains("the profile lacks 1 function(s)") && stale.stdout.contains("// taken 600, 1"));

    folder.larva("build a.ant --profile-record counts -o recorder").success();
    run(&folder, "recorder", "20").success();
    assert!(guided(&folder, "low").success().contains("// taken 20, 1"));
}

#[test]
fn a_file_that_is_no_whole_profile_is_named_and_kept() {
    let folder = recording();
    guided(&folder, "low").fails(1, "counts: cannot read it");
    run(&folder, "recorder", "1").success();
    let whole = folder.read("counts");
    folder.larva("build a.ant --profile-use counts -o counts").fails(1, "counts");
    assert_eq!(folder.read("counts"), whole);

    let later = [&[2], &whole[1..]].concat();
    let (cut, foreign) = (whole[..whole.len() - 8].to_vec(), b"my notes on all this".to_vec());
    for (bytes, cause) in [(cut, "cut short"), (later, "of a later Larva"), (foreign, "not a profile")] {
        folder.write("counts", &bytes);
        guided(&folder, "low").fails(1, cause);
        let outcome = run(&folder, "recorder", "1");
        assert!(outcome.code == Some(101) && outcome.stdout == "7\n" && outcome.stderr.contains(cause), "{outcome:?}");
        assert_eq!(folder.read("counts"), bytes);
    }
    std::fs::remove_file(folder.path("counts")).unwrap();
    Outcome::of(&mut folder.tool("mkfifo", "counts")).success();
    assert!(run(&folder, "recorder", "1").stderr.contains("not an ordinary file"));
    assert_eq!(folder.names(), ["a.ant", "counts", "recorder"]);
}

#[test]
fn a_profile_is_for_a_whole_optimized_program() {
    let folder = Folder::new();
    folder.write("a.ant", program(""));
    for (flags, cause) in [
        ("build --debug", "is for LLVM"),
        ("build -O1", "needs -O2 or -O3"),
        ("build --mix 1", "needs -O2 or -O3"),
        ("build --dll", "not for a library"),
        ("native --library -o a.o", "not for a library"),
    ] {
        folder.larva(&format!("{flags} a.ant --profile-record counts")).fails(2, cause);
    }
}
