//! What a result depends on that is not among a build's inputs.

use std::fs::File;
use std::io::{BufRead, BufReader};

/// All that a tier may find out about the processor that this `--cpu` means.
pub fn processor(cpu: &str) -> Option<Vec<String>> {
    if cpu != "native" {
        return Some(Vec::new());
    }
    let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
    let is_lasting =
        |line: &String| ["vendor_id", "cpu family", "model", "flags"].iter().any(|it| line.starts_with(it));
    Some(lines.take_while(|line| !line.is_empty()).filter(is_lasting).collect())
}
