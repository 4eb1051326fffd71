//! Reading the script files, and reloading them when they change.

use std::{path::PathBuf, time::Duration};

use a2a_tck_fixture::Fixture;

use crate::{cli::output, files::read_text};

const WATCH_INTERVAL: Duration = Duration::from_millis(150);

/// Each script's file name and text.
type Scripts = Vec<(String, String)>;

pub(super) fn read(paths: &[PathBuf]) -> Result<Scripts, String> {
    let named = |path: &PathBuf| {
        let text = read_text(path).map_err(|error| error.to_string())?;
        Ok((path.display().to_string(), text))
    };
    paths.iter().map(named).collect()
}

/// Reloads once a change has stood for one interval, so that a half-written file is never served.
pub(super) async fn watch(fixture: &mut Fixture, paths: &[PathBuf], scripts: Scripts) {
    let mut tried = Ok(scripts);
    let mut seen = tried.clone();
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        let before = std::mem::replace(&mut seen, read(paths));
        if seen != before || seen == tried {
            continue;
        }
        tried = before;
        let reloaded = tried.clone().and_then(|scripts| {
            let files = scripts
                .iter()
                .map(|(name, text)| (name.as_str(), text.as_str()));
            fixture.reload(files).map_err(|error| error.to_string())
        });
        match reloaded {
            Ok(()) => output::status("reloaded the script"),
            Err(problem) => output::error(&format!("{problem}\nthe old script stays in use")),
        }
    }
}
