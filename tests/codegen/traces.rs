//! A trace names function, file and line, inlined frames included, in an executable that has been stripped.

use larva_lowering::low::Roots;

use super::fixture::{Executable, lower};
use super::tier::Tier;

#[test]
fn a_trace_has_every_frame_in_every_tier() {
    let expected =
        [("Shelf.Pick", 11), ("Either", 17), ("Countdown", 23), ("Countdown", 24), ("Countdown", 24), ("Main", 29)];
    for &tier in Tier::ALL {
        for roots in [Roots::Precise, Roots::Conservative] {
            if matches!((tier, roots), (Tier::Cranelift, Roots::Conservative)) {
                continue;
            }
            let outcome = Executable::new(&lower("trace", tier, roots), tier).run(&[]);
            let report = format!("{tier:?}, {roots:?}:\n{}", outcome.stderr);
            assert_eq!(outcome.code, Some(101), "{report}");
            let frames: Vec<_> = outcome.stderr.lines().filter_map(|line| line.trim().strip_prefix("at ")).collect();
            assert_eq!(frames.len(), expected.len(), "{report}");
            for (frame, (function, line)) in frames.iter().zip(expected) {
                assert!(frame.contains(&format!(".{function} (")), "{report}");
                assert!(frame.ends_with(&format!("trace.ant:{line})")), "{report}");
            }
        }
    }
}
