//! `a2a-tck schema`

use crate::{Baseline, Suite, report::Review};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum File {
    Config,
    Baseline,
    Scenario,
    Script,
    Report,
}

pub(super) fn render(file: File) -> String {
    let schema = match file {
        File::Config => super::config::schema(),
        File::Baseline => Baseline::file_schema(),
        File::Scenario => Suite::file_schema(),
        File::Script => return a2a_tck_fixture::SCRIPT_SCHEMA.to_owned(),
        File::Report => Review::file_schema(),
    };
    format!("{schema:#}\n")
}
