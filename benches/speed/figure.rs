//! Medians, and how figures are printed.

use std::time::Duration;

pub const MIB: f64 = 1024.0 * 1024.0;

pub fn median<T: PartialOrd>(samples: impl IntoIterator<Item = T>) -> T {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(|a, b| a.partial_cmp(b).expect("a sample is a number"));
    samples.swap_remove(samples.len() / 2)
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{:.2} ms", seconds * 1000.0),
    }
}

pub fn memory(bytes: f64) -> String {
    format!("{:.0} MiB", bytes / MIB)
}

pub fn rate(per_second: f64) -> String {
    format!("{per_second:.0}/s")
}

pub fn ratio(ratio: f64) -> String {
    format!("{ratio:.2}x")
}

pub fn heading(columns: &[&str]) {
    println!();
    row(columns);
    println!("|---|{}", "--:|".repeat(columns.len() - 1));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}
