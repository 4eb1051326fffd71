//! Words for what keeps the kit from judging, and for the way out.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ErrorClass, WireError};
use crate::printable::printable;

/// Something that kept the kit from telling, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    /// What happened.
    pub message: String,
    /// What to do.
    pub fix: String,
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (message, fix) = (printable(&self.message), printable(&self.fix));
        write!(f, "{message}\n  fix: {fix}")
    }
}

impl std::error::Error for Trouble {}

impl Trouble {
    pub(crate) fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            fix: fix.into(),
        }
    }

    /// A refusal that came from the road to the agent.
    pub(crate) fn barrier(error: &WireError) -> Self {
        let fix = match error.class {
            ErrorClass::Denied => {
                "give credentials that the agent accepts, in A2A_TCK_BEARER or A2A_TCK_API_KEY, \
                 or with --bearer, --api-key, --header, --oauth-client-id or --token-command"
            }
            _ if (300..400).contains(&error.code) => {
                "operations follow no redirect: put the final URL in the card"
            }
            _ => "check the gateway and its rate limits; --jobs and --rate slow the run down",
        };
        Self::new(format!("a valid request was turned away with {error}"), fix)
    }
}
