//! What fails a run, and where its results go.

use std::path::{Path, PathBuf};

use clap::builder::FalseyValueParser;

use super::value::{Parse, ReportFile};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Verdict and reports")]
pub(crate) struct ReportOptions {
    /// Let the findings in this file pass
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write this run's findings to the baseline
    #[arg(long, value_parser = FalseyValueParser::new())]
    pub update_baseline: bool,
    /// Fail on `should` findings too
    #[arg(long, value_parser = FalseyValueParser::new())]
    pub strict: bool,
    /// Fail if these scenarios, areas or rules are skipped
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub require: Vec<String>,
    /// Write a json, junit, markdown or html report; the path - is standard output
    #[arg(long, value_name = "KIND=PATH", value_parser = ReportFile::parse)]
    pub report: Vec<ReportFile>,
    /// The same, without setting aside the reports that the file names
    #[arg(long, value_name = "KIND=PATH", value_parser = ReportFile::parse)]
    pub add_report: Vec<ReportFile>,
    /// List every check
    #[arg(long, short, value_parser = FalseyValueParser::new())]
    pub verbose: bool,
    /// Show every exchange
    #[arg(long, value_parser = FalseyValueParser::new())]
    pub trace: bool,
}

impl ReportOptions {
    pub(crate) fn files(&self) -> impl Iterator<Item = &ReportFile> + Clone {
        self.report.iter().chain(&self.add_report)
    }

    pub(crate) fn baseline_to_write(&self) -> Option<&Path> {
        if self.update_baseline {
            self.baseline.as_deref()
        } else {
            None
        }
    }
}
