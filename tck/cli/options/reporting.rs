//! What fails a run, and where its results go.

use std::path::{Path, PathBuf};

use clap::builder::FalseyValueParser;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Layered, fill,
    value::{Parse, ReportFile, many, one},
};

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[command(next_help_heading = "Verdict and reports")]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct ReportOptions {
    /// Let the findings in this file pass
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "one")]
    pub baseline: Option<PathBuf>,
    /// Write this run's findings to the baseline
    #[arg(long, value_parser = FalseyValueParser::new())]
    #[serde(skip)]
    pub update_baseline: bool,
    /// Fail on `should` findings too
    #[arg(long, value_parser = FalseyValueParser::new())]
    pub strict: bool,
    /// Fail if these scenarios, areas or rules are skipped
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    #[serde(deserialize_with = "many")]
    pub require: Vec<String>,
    /// Write a json, junit, markdown or html report; the path - is standard output
    #[arg(long, value_name = "KIND=PATH", value_parser = ReportFile::parse)]
    #[serde(deserialize_with = "many")]
    #[schemars(with = "Vec<String>", skip_serializing)]
    pub report: Vec<ReportFile>,
    /// The same, without setting aside the reports that the file names
    #[arg(long, value_name = "KIND=PATH", value_parser = ReportFile::parse)]
    #[serde(skip)]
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
        self.baseline.as_deref().filter(|_| self.update_baseline)
    }
}

impl Layered for ReportOptions {
    fn fill_from(&mut self, mut file: Self, folder: &Path) -> Result<(), String> {
        let reports = file.report.iter_mut().map(|report| &mut report.path);
        reports
            .chain([&mut file.baseline])
            .flatten()
            .for_each(|path| *path = folder.join(&path));
        fill!(self from file: baseline, require, report);
        self.strict |= file.strict;
        self.verbose |= file.verbose;
        self.trace |= file.trace;
        Ok(())
    }
}
