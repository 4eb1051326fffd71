//! `a2a-tck schema`

use a2a_tck::{Baseline, Suite, report::Review};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum File {
    Config,
    Baseline,
    Scenario,
    Script,
    Report,
}

pub fn render(file: File) -> String {
    let schema = match file {
        File::Config => crate::config::schema(),
        File::Baseline => Baseline::file_schema(),
        File::Scenario => Suite::file_schema(),
        File::Script => return a2a_tck_fixture::SCRIPT_SCHEMA.to_owned(),
        File::Report => Review::file_schema(),
    };
    format!("{schema:#}\n")
}
