//! `a2a-tck schema`

use schemars::generate::SchemaSettings;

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
        File::Baseline => schemars::schema_for!(Baseline).to_value(),
        File::Scenario => Suite::file_schema(),
        File::Script => return a2a_tck_fixture::SCRIPT_SCHEMA.to_owned(),
        File::Report => {
            let generator = SchemaSettings::default().for_serialize().into_generator();
            generator.into_root_schema_for::<Review>().to_value()
        }
    };
    format!("{schema:#}\n")
}
