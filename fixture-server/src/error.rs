//! Why a fixture could not do what it was asked.

use std::{io, net::SocketAddr};

use a2a_tck_schemas::yaml::Mistake;

/// Why a fixture could not start, or refused a change. Each message says what to fix.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A script, or a piece of trouble, has a mistake.
    #[error(transparent)]
    Script(#[from] Mistake),
    /// A name belongs to no quirk, fault, gate or agent.
    #[error("there is no {kind} `{name}`; {fix}")]
    Unknown {
        /// What the name was to be the name of.
        kind: &'static str,
        /// The name.
        name: String,
        /// The nearest name, or those to choose from.
        fix: String,
    },
    /// A setting cannot work.
    #[error("{0}")]
    Setting(String),
    /// A port could not be opened.
    #[error("cannot listen on {address}: {cause}; choose another port, or port 0 for any free one")]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The cap on agents is reached, and all of them are in use.
    #[error("the fixture already has {0} agents that are in use; delete some")]
    TooManyAgents(usize),
}

impl Error {
    pub(crate) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let name = &name[..name.floor_char_boundary(100)];
        let fix = a2a_tck_schemas::yaml::suggestion(name, known);
        Self::Unknown {
            kind,
            name: name.to_owned(),
            fix,
        }
    }
}

/// The same as `Display`, so that `unwrap` in a test shows a script's line and its fix readably.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
