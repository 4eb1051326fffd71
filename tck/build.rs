//! The scenarios are built into the binary, so a change to one has to rebuild it.

fn main() {
    println!("cargo::rerun-if-changed=scenarios");
}
