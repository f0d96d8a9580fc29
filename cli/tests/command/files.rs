//! Round trips, and the care taken over input and output.

use crate::{Sandbox, noise, prose};
use std::fs::{self, File};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;
use std::{ptr, thread, time::Duration};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in", prose(500));
    sandbox
}

#[test]
fn everything_round_trips_at_every_level() {
    let sandbox = Sandbox::new();
    for value in [vec![], vec![7], vec![0; 5], b"\\x00ff".to_vec(), noise(5000), prose(3000)] {
        sandbox.write("in", &value);
        for level in pglzx::Level::ALL {
            let compress = format!("pglzx compress --level {level}");
            assert!(sandbox.ok(&format!("{compress} <in | pglzx decompress")) == value);
            let bare =
                format!("{compress} --raw -c in | pglzx decompress --raw --size {}", value.len());
            assert!(sandbox.ok(&bare) == value);
        }
    }
}

#[test]
fn the_file_is_a_datum() {
    let sandbox = Sandbox::new();
    sandbox.write("in", [b'a'; 100]);
    assert_eq!(sandbox.ok("pglzx compress in -o -"), b"\x36\0\0\0\x64\0\0\0\x02a\x0f\x01\x51");
    assert_eq!(sandbox.ok("printf abc | pglzx compress -"), b"\x1c\0\0\0abc");
}

#[test]
fn names_follow_from_the_input() {
    let sandbox = sandbox();
    sandbox.ok("chmod 600 in && pglzx compress in && mv in old && pglzx decompress in.pglz");
    assert_eq!(sandbox.read("in"), prose(500));
    assert_eq!(fs::metadata(sandbox.path("in")).unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.fails("mv in.pglz x && pglzx decompress x", &["x: ", "-o"]);
}

#[test]
fn an_output_keeps_the_group_or_loses_its_permissions() {
    let sandbox = sandbox();
    let access = |name: &str| {
        let file = fs::metadata(sandbox.path(name)).unwrap();
        (file.gid(), file.mode() & 0o777)
    };
    let is_root = sandbox.text("id -u") == "0\n";

    // A user cannot give a file the group of this one, which is root's.
    sandbox.ok("cp \"$(command -v pglzx)\" . && chmod 777 . pglzx");
    let mut command = sandbox.command("umask 022; ./pglzx compress /etc/passwd -o lost");
    if is_root {
        command.uid(65534).gid(65534);
    }
    assert!(command.status().unwrap().success());
    assert_eq!(access("lost").1, 0o604);

    let groups = if is_root { "4242".into() } else { sandbox.text("id -G") };
    let mut groups = groups.split_whitespace().map(|group| group.parse::<u32>().unwrap());
    let Some(group) = groups.find(|&group| group != access("in").0) else {
        return eprintln!("not checked: keeping a group, as this user is in only one");
    };
    sandbox.ok(&format!("cp in other && cp in old && chgrp {group} in old && chmod 660 in old"));
    for (script, output) in [
        ("pglzx compress in", "in.pglz"),
        ("pglzx decompress -o back <in.pglz", "back"),
        ("echo | pglzx compress -fo old", "old"),
    ] {
        sandbox.ok(&format!("umask 022; {script}"));
        assert_eq!(access(output), (group, 0o640), "{script}");
    }
    sandbox.ok("pglzx delta encode in other -o of_two_groups");
    assert_eq!(access("of_two_groups").1, 0o600);
    assert!(sandbox.list(".").iter().all(|name| !name.starts_with('.')));
}

#[test]
fn control_characters_in_a_name_are_escaped() {
    let sandbox = Sandbox::new();
    let name = "a\x1b[2J\n\r\t\x7f\u{9b}\u{202e}z";
    sandbox.write(name, "no value");
    sandbox.write(&format!("{name}.wal/000000010000000000000001"), noise(9000));
    for arguments in [
        "compress $n.absent",
        "compress $n -o $n.absent/out",
        "compress $n $n",
        "decompress $n",
        "inspect $n",
        "delta apply $n $n -c",
        "bench -l fast $n",
        "bench $n.absent",
        "wal $n.wal",
        "wal --json $n.wal",
        "wal $n.absent",
    ] {
        let script = format!("IFS=; set -f; pglzx {arguments} 2>&1");
        let said = sandbox.command(&script).env("n", name).output().unwrap().stdout;
        let said = String::from_utf8(said).unwrap();
        assert!(said.contains(r"a\u001b[2J\u000a\u000d\u0009\u007f\u009b\u202ez"), "{said:?}");
        assert!(!said.contains("2J\n") && !said.contains(|c: char| c.is_control() && c != '\n'));
    }
}

#[test]
fn nothing_is_replaced_without_force_and_the_input_never() {
    let sandbox = sandbox();
    sandbox.write("out", "precious");
    sandbox.fails("pglzx compress in -o out", &["out: already exists", "--force"]);
    sandbox.fails("pglzx decompress in -fo out", &["in: "]);
    assert_eq!(sandbox.read("out"), b"precious");

    sandbox.ok("ln in hard && ln -s in soft && ln -s out link");
    for output in ["in -fo in", "in -fo hard", "in -fo soft", "-fo in <in", "-c in >>in"] {
        sandbox.fails(&format!("pglzx compress {output}"), &["is also the input"]);
    }
    assert_eq!(sandbox.ok("pglzx compress in -fo link && pglzx decompress -c out"), prose(500));
    assert!(sandbox.path("link").is_symlink());
}

#[test]
fn devices_and_fifos_are_written_in_place() {
    let sandbox = sandbox();
    sandbox.ok("pglzx compress in -o /dev/null && pglzx compress in -o /dev/stdout >copy");
    assert_eq!(sandbox.ok("pglzx decompress -c copy"), prose(500));
    let through = "mkfifo fifo; pglzx compress in -o fifo & pglzx decompress -c fifo; wait $!";
    assert_eq!(sandbox.ok(through), prose(500));
    assert!(fs::metadata(sandbox.path("fifo")).unwrap().file_type().is_fifo());
}

#[test]
fn a_failed_write_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in", noise(100_000));
    sandbox.write("old", "precious");
    sandbox.fails("ulimit -f 8; pglzx compress in -o new", &["new: "]);
    sandbox.fails("ulimit -f 8; pglzx compress in -fo old", &["old: "]);
    sandbox.fails("pglzx compress in -o no/such", &["no/such: its folder does not exist"]);
    assert_eq!(sandbox.list("."), ["in", "old"]);
    assert_eq!(sandbox.read("old"), b"precious");
}

#[test]
fn a_signal_leaves_nothing() {
    for signal in [libc::SIGTERM, libc::SIGALRM] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("exec pglzx compress -o out");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _open_until_the_end = child.stdin.take();
        while sandbox.list(".").is_empty() && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        // SAFETY: `kill` touches no memory, and the child has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(sandbox.list("."), [""; 0]);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = sandbox();
    sandbox.ok("pglzx compress in");
    for arguments in ["decompress -c in.pglz", "inspect in.pglz", "man", "completions zsh", "bench"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            sandbox.command(&format!("pglzx {arguments}")).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
}

#[test]
fn a_terminal_gets_text_only() {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the two descriptors are written, and the other arguments may be null.
    let ends = unsafe {
        let (name, modes, size) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        assert_eq!(libc::openpty(&mut master, &mut slave, name, modes, size), 0);
        [master, slave].map(|end| OwnedFd::from_raw_fd(end))
    };
    let terminal = || ends[1].try_clone().unwrap();
    let sandbox = Sandbox::new();
    sandbox.ok("echo hello >text && printf '\\033[2J' | pglzx compress -o escape.pglz");
    for (script, is_allowed) in [
        ("pglzx compress -c text", false),
        ("pglzx compress -cf text", true),
        ("pglzx compress <text | pglzx decompress", true),
        ("pglzx decompress -c escape.pglz", false),
    ] {
        let output = sandbox.command(script).stdout(terminal()).output().unwrap();
        assert_eq!(output.status.success(), is_allowed, "{script}");
    }
    let output = sandbox.command("pglzx compress").stdin(terminal()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("no input"));
}

#[test]
fn sizes_past_a_limit_are_refused_without_the_memory() {
    let sandbox = Sandbox::new();
    File::create(sandbox.path("huge")).unwrap().set_len((1 << 30) + 4).unwrap();
    sandbox.write("pglz", b"\x2a\0\0\0\xfb\xff\xff\x3f\0a");
    sandbox.write("lz4", b"\x2a\0\0\0\xfb\xff\xff\x7f\x10a");
    for (arguments, phrase) in [
        ("compress huge", "1073741819"),
        ("decompress huge", "too large"),
        ("decompress pglz", "1 of 1073741819"),
        ("decompress lz4", "1 of 1073741819"),
        ("decompress --raw --size 1000000000 lz4", "bad offset"),
        ("decompress --raw --size 9000000000 lz4", "limit"),
    ] {
        sandbox.fails(&format!("ulimit -v 400000; pglzx {arguments} -o out"), &[phrase]);
    }
    sandbox.fails("pglzx compress absent", &["absent: No such file"]);
    sandbox.fails("pglzx compress . -o out", &["is a folder"]);
    assert_eq!(sandbox.list("."), ["huge", "lz4", "pglz"]);
}
