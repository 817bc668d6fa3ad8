use larva_campaign::machine::Machine;

use super::{HELLO, folder_with, run};
use crate::support::Outcome;

const THROWING: &str = r#"import System;
    class Guard { public: str Name; new(str Name); destroy() { Console.WriteLine("released " + Name); } }
    [NoInline] Fail(i32 n) : i32 { if (n > 2) throw new Exception("late"); return n; }
    [NoInline] Thrice(i32 n) : i32 => Fail(n) + Fail(n + 1) + Fail(n + 2);
    [NoInline] Hold(i32 n)
    {
        Guard guard = new Guard("guard " + n);
        try { Console.WriteLine(Thrice(n) + guard.Name.Length); } finally { Console.WriteLine("finally"); }
    }
    Main(str[] words)
    {
        try { Hold(words.Length); Hold(words.Length + 1); } catch (Exception error) { Console.WriteLine(error.Message); }
    }"#;

#[test]
fn a_call_tests_no_flag_and_a_throw_cleans_up_on_its_way() {
    let folder = folder_with(THROWING);
    let branches = |flags: &str| {
        let listing =
            folder.larva(&format!("build --target windows-x64 -O3 {flags} --emit asm -o - app.ant")).success();
        let from_label = listing
            .lines()
            .skip_while(|line| !(line.contains("Thrice") && line.split('#').next().unwrap().trim_end().ends_with(':')));
        let body: Vec<_> = from_label.map(str::trim).take_while(|line| !line.starts_with(".seh_endproc")).collect();
        assert_eq!(
            body.iter().filter(|line| line.starts_with("call") && line.contains("Fail")).count(),
            3,
            "{listing}"
        );
        body.iter().filter(|line| line.starts_with('j') && !line.starts_with("jmp")).count()
    };
    assert_eq!((branches(""), branches("--exceptions flag")), (0, 3));

    for flags in ["-O3", "-O0", "--debug"] {
        folder.larva(&format!("build --target windows-x64 --gc refcount {flags} app.ant")).success();
        let printed = run(&folder, Machine::WindowsX64, &[]).success();
        assert_eq!(printed, "10\nfinally\nreleased guard 0\nfinally\nreleased guard 1\nlate\n", "{flags}");
    }
}

#[test]
fn an_executable_asks_for_no_shadow_stack() {
    let folder = folder_with(HELLO);
    folder.larva("build --target windows-x64 app.ant").success();
    let headers =
        Outcome::of(&mut folder.tool("llvm-readobj-22", "--file-headers --coff-debug-directory app.exe")).success();
    assert!(
        headers.contains("NX_COMPAT") && headers.contains("DYNAMIC_BASE") && !headers.contains("CET_COMPAT"),
        "{headers}"
    );
    assert_eq!(run(&folder, Machine::WindowsX64, &["é"]).success(), "héllo 1\n");
}

#[test]
fn a_library_serves_a_program() {
    let folder = folder_with(
        r#"import System; [Import("till.dll")] Total(i32 n) : i32; Main() { Console.WriteLine(Total(1000)); }"#,
    );
    let total = "[Export] Total(i32 n) : i32 { str text = \"\"; loop (i32 i = 0..n) text += i; GC.Collect(); return text.Length; }";
    folder.write("till.ant", format!("import System; {total}"));
    folder.larva("build --target windows-x64 app.ant").success();
    for flags in ["--debug", "-O2"] {
        folder.larva(&format!("build --target windows-x64 --dll {flags} till.ant -o till.dll")).success();
        assert_eq!(run(&folder, Machine::WindowsX64, &[]).success(), "2890\n");
    }
}

#[test]
fn a_command_runs_in_the_systems_shell() {
    let folder = folder_with("");
    let body = r#"let _1: &[u16]; bb0: { _1 = static#0; _0 = intrinsic "process.run"(copy _1); return; }"#;
    folder.write(
        "app.lir",
        format!("module app\nstatic#0 = [u16] \"echo child& exit 3\"\nexport fn main() -> i64 {{ {body} }}"),
    );
    folder.larva("build --target windows-x64 --debug app.lir").success();
    assert_eq!(run(&folder, Machine::WindowsX64, &[]).success(), "child\r\n3\n");
}
