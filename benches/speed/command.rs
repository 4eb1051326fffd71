//! What it costs to run a command to its end.

use std::{
    ffi::OsStr,
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::NamedTempFile;

use crate::{
    Bench, Result,
    figure::{median, memory, row, time},
};

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: f64,
}

impl Cost {
    /// Runs a program, which has to exit with one of `codes`.
    ///
    /// GNU `time` stands between, since Linux counts a parent's memory into its child's peak.
    pub fn of(program: impl AsRef<OsStr>, arguments: &[&str], codes: &[i32]) -> Result<Self> {
        let usage = NamedTempFile::new()?;
        let mut command = Command::new("time");
        command
            .args(["--quiet", "--format", "%U %S %M", "--output"])
            .arg(usage.path());
        command.arg(program).args(arguments).stdout(Stdio::null());
        let start = Instant::now();
        let output = command
            .output()
            .map_err(|error| format!("cannot run GNU time: {error}"))?;
        let wall = start.elapsed();
        if !output
            .status
            .code()
            .is_some_and(|code| codes.contains(&code))
        {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{command:?} ended with {}\n{said}", output.status).into());
        }
        let usage = fs::read_to_string(usage)?;
        let numbers: Vec<f64> = usage.split_whitespace().flat_map(str::parse).collect();
        let [user, system, peak_kib] = numbers[..] else {
            return Err(format!("GNU time wrote `{usage}`").into());
        };
        Ok(Self {
            wall,
            cpu: Duration::from_secs_f64(user + system),
            peak_bytes: peak_kib * 1024.0,
        })
    }

    /// The median of three runs of the kit, which have to succeed.
    pub fn of_kit(bench: &Bench, arguments: &[&str]) -> Result<Self> {
        let run = || Self::of(&bench.binary, arguments, &[0]);
        Ok(Self::median(&[run()?, run()?, run()?]))
    }

    pub fn median(costs: &[Self]) -> Self {
        Self {
            wall: median(costs.iter().map(|it| it.wall)),
            cpu: median(costs.iter().map(|it| it.cpu)),
            peak_bytes: median(costs.iter().map(|it| it.peak_bytes)),
        }
    }

    /// Time, CPU and peak memory, for a table.
    pub fn cells(self) -> [String; 3] {
        [time(self.wall), time(self.cpu), memory(self.peak_bytes)]
    }

    pub fn print(self, name: &str) {
        let [wall, cpu, peak] = self.cells();
        row(&[name, &wall, &cpu, &peak]);
    }
}

/// A file with this text, deleted when it is dropped.
pub struct Input {
    pub path: String,
    _file: NamedTempFile,
}

impl Input {
    pub fn new(suffix: &str, text: &str) -> Result<Self> {
        let file = NamedTempFile::with_suffix(suffix)?;
        fs::write(&file, text)?;
        Ok(Self {
            path: file.path().display().to_string(),
            _file: file,
        })
    }
}
