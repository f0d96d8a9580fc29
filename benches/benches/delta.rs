//! `cargo bench --bench delta` is another name for `cbench/run delta`, and takes its options.

use std::os::unix::process::CommandExt;
use std::process::Command;

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../cbench/run");
    let options = std::env::args_os().skip(1).filter(|option| option != "--bench");
    let error = Command::new(script).arg("delta").args(options).exec();
    panic!("{script}: {error}");
}
