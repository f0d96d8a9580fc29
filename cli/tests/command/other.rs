//! `delta`, `completions` and `man`.

use crate::{Sandbox, noise, prose};

#[test]
fn a_delta_applies_to_its_own_base_only() {
    let sandbox = Sandbox::new();
    let (old, mut new, mut wrong) = (prose(50), prose(50), prose(50));
    (new[10], new[900], wrong[500]) = (b'X', b'Y', b'Z');
    for (name, row) in [("old", &old), ("new", &new), ("wrong", &wrong)] {
        sandbox.write(name, row);
    }
    sandbox.ok("pglzx delta encode old new -o checked && pglzx delta apply old checked -o back");
    assert!(sandbox.read("checked").len() < 40 && sandbox.read("back") == new);
    sandbox.fails("pglzx delta apply wrong checked -o out", &["checked on wrong: "]);
    sandbox.fails("pglzx delta encode old new -fo old", &["is also the input"]);
    assert!(!sandbox.path("out").exists());

    let plain = sandbox.ok("pglzx delta encode --unchecked old - <new | tee plain");
    assert!(plain.len() < sandbox.read("checked").len());
    assert_eq!(sandbox.ok("pglzx delta apply old - <plain"), new);

    sandbox.write("longest", noise(65535));
    let back =
        sandbox.ok("pglzx delta encode /dev/null - <longest | pglzx delta apply /dev/null -");
    assert!(back == noise(65535));
    sandbox.fails("echo >>longest; pglzx delta encode -c old longest", &["longest: ", "65535"]);
}

#[test]
fn completions_and_the_manual_know_the_options() {
    let sandbox = Sandbox::new();
    for command in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = sandbox.text(&format!("pglzx {command}"));
        assert!(["salvage", "extract", "unchecked"].iter().all(|flag| text.contains(flag)));
    }
}
