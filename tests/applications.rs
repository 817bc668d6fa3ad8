//! The programs of `tests/applications`, built and used as their users would.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, Outcome, STRESS};

const CONFIGURATIONS: &[&str] = &[
    "--debug",
    #[cfg(feature = "llvm")]
    "-O3",
    #[cfg(feature = "llvm")]
    "--mix 1 -O1",
];

/// Uses it in each configuration, plainly and under stress, each time in a new folder.
fn with_application(name: &str, usage: impl Fn(&Folder, &dyn Fn(&str) -> Command)) {
    let sources: Vec<_> = fs::read_dir(format!("tests/applications/{name}"))
        .unwrap()
        .map(|it| it.unwrap().path().canonicalize().unwrap())
        .collect();
    let built = Folder::new();
    for flags in CONFIGURATIONS {
        Outcome::of(built.command(&format!("build {flags} -o program")).args(&sources).env("LARVA_VERIFY", "1"))
            .success();
        for switches in [&[][..], &STRESS] {
            let folder = Folder::new();
            usage(&folder, &|line| {
                let mut command = folder.tool(built.path("program"), line);
                command.envs(switches.to_vec());
                command
            });
        }
    }
}

#[test]
fn the_json_formatter() {
    with_application("json_format", |folder, command| {
        let run = |line| Outcome::of(&mut command(line));
        folder.write(
            "é.json",
            "\u{feff}{\"b\": [1.50, -2e+3, {}, []],\r\n\"a\": {\"\\ud83d\\ude00\\n\": null, \"é\": true}}",
        );
        let pretty =
            "{\n \"a\": {\n  \"é\": true,\n  \"😀\\n\": null\n },\n \"b\": [\n  1.50,\n  -2e+3,\n  {},\n  []\n ]\n}\n";
        assert_eq!(run("--indent 1 --sort é.json").success(), pretty);
        assert_eq!(
            run("--compact --ascii --path a é.json").success(),
            "{\"\\ud83d\\ude00\\n\":null,\"\\u00e9\":true}\n"
        );
        assert_eq!(run("--census é.json").success(), "array: 2\nboolean: 1\nnull: 1\nnumber: 2\nobject: 3\ndepth: 2\n");
        let piped = Outcome::of(command("--path b.-3").stdin(fs::File::open(folder.path("é.json")).unwrap()));
        assert_eq!(piped.success(), "-2e+3\n");
        run("--in-place --indent 1 --sort é.json").success();
        assert_eq!(folder.read("é.json"), pretty.as_bytes());

        folder.write("bad.json", "[\n \"é\", 01]");
        folder.write("deep.json", "[".repeat(1002));
        run("--check bad.json é.json").fails(1, "bad.json:2:8: expected ',' or ']'");
        run("deep.json").fails(1, "nested more than 1000 deep");
        run("--path b.9 é.json").fails(1, "the array has no '9'");
        run("absent.json").fails(2, "cannot read absent.json");
        run("--indent").fails(2, "--indent needs a value");
    });
}

#[test]
fn the_search() {
    with_application("search", |folder, command| {
        let run = |line| Outcome::of(&mut command(line));
        folder.write("a.txt", "one\r\nCat\r\ntwo\r\nthree\r\nfour\r\ncats and a cat");
        folder.write("b/é.md", format!("{}cat\n", "no match here\n".repeat(40)));
        folder.write("b/c.bin", "cat\0");
        folder.write(".hidden/d.txt", "cat");
        assert_eq!(
            run("-n --threads 3 cat").success(),
            "./a.txt:6:cats and a cat\n./b/c.bin: a binary file matches\n./b/é.md:41:cat\n"
        );
        assert_eq!(
            run("-inC 1 cat a.txt").success(),
            "a.txt-1-one\na.txt:2:Cat\na.txt-3-two\n--\na.txt-5-four\na.txt:6:cats and a cat\n"
        );
        assert_eq!(run("-lx --hidden --exclude '*.bi[l-n]' cat").success(), "./.hidden/d.txt\n./b/é.md\n");
        assert_eq!(run("-cv -e o -e h --include '?.txt'").success(), "./a.txt:2\n");
        assert_eq!(run("-c --wild --top 1 --exclude c.bin 'a*e'").success(), "./a.txt:0\n./b/é.md:40\n40 ./b/é.md\n");
        run("-w ca").fails(1, "");
        run("cat absent").fails(2, "cannot read absent");
        run("-z cat").fails(2, "unknown option -z");
    });
}

struct Server {
    process: Child,
    port: String,
}

impl Server {
    fn start(mut command: Command) -> Self {
        let (mut process, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { port: line.trim_start_matches("listening on ").trim().to_owned(), process }
    }

    fn connect(&self) -> impl FnMut(&str) -> String + use<> {
        let mut stream = BufReader::new(TcpStream::connect(format!("127.0.0.1:{}", self.port)).unwrap());
        move |request| {
            stream.get_mut().write_all(format!("{request}\r\n").as_bytes()).unwrap();
            (&mut stream).lines().next().unwrap().unwrap()
        }
    }

    fn stop(mut self) {
        assert_eq!(self.connect()("STOP"), "+OK");
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
    }
}

#[test]
fn the_key_value_server() {
    const DIALOGUE: [(&str, &str); 12] = [
        ("set name \"é \\\"x\\\"\"", "+OK"),
        ("APPEND name !", "$\"é \\\"x\\\"!\""),
        ("GET nothing", "_"),
        ("PUSH list a b c", ":3"),
        ("POP list", "$a"),
        ("GET list", "-list holds a ListEntry, not a TextEntry"),
        ("ADD big 9223372036854775807", ":9223372036854775807"),
        ("ADD big 1", "-the number does not fit its type"),
        ("EXPIRE big 0", ":1"),
        ("KEYS", "*list name"),
        ("GET", "-GET does not take 0 word(s)"),
        ("GET \"open", "-a quote is not closed"),
    ];
    with_application("key_value", |_, command| {
        let server = Server::start(command("serve 0 journal"));
        let mut ask = server.connect();
        for (request, answer) in DIALOGUE {
            assert_eq!(ask(request), answer);
        }
        std::thread::scope(|scope| {
            let taker = scope.spawn(|| server.connect()("TAKE jobs"));
            let count = || {
                let mut ask = server.connect();
                (0..10).for_each(|_| assert!(ask("ADD total 1").starts_with(':')));
            };
            [(); 4].map(|()| scope.spawn(count)).into_iter().for_each(|it| it.join().unwrap());
            ask("PUSH jobs late");
            assert_eq!(taker.join().unwrap(), "$late");
        });
        server.stop();

        let server = Server::start(command("serve 0 journal"));
        let send = |words| Outcome::of(&mut command(&format!("send 127.0.0.1 {} {words}", server.port))).success();
        assert_eq!(
            [send("GET total"), send("COMPACT"), send("RANGE list 0 9"), send("KEYS")].concat(),
            "$40\n+OK\n*b c\n*list name total\n"
        );
        server.stop();
    });
}
