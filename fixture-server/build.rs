//! `include_dir!` does not tell Cargo which folders it reads.

fn main() {
    println!("cargo::rerun-if-changed=faults");
    println!("cargo::rerun-if-changed=quirks");
}
