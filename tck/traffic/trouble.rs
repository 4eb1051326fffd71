//! Words for what keeps the kit from judging, and for the way out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Binding,
    traffic::{End, ErrorClass, Exchange, Subject, WireError},
};

/// Something that kept the kit from telling, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    /// What happened.
    pub message: String,
    /// What to do.
    pub fix: String,
}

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
                 or with --bearer, --api-key or --header"
            }
            _ if (300..400).contains(&error.code) => {
                "operations follow no redirect: put the final URL in the card"
            }
            _ => "check the gateway and its rate limits; --jobs and --rate slow the run down",
        };
        Self::new(format!("a valid request was turned away with {error}"), fix)
    }
}

impl Exchange {
    /// Why the exchange did not run its course, if it did not.
    pub(crate) fn trouble(&self) -> Option<Trouble> {
        let name = self.name();
        let origin = self.request.url.origin().ascii_serialization();
        Some(match &self.end {
            End::Complete | End::Dropped => return None,
            End::NoConnection(cause) => Trouble::new(
                format!("no connection to {origin}: {cause}"),
                match cause.contains("certificate") {
                    true => {
                        "trust the agent's certificate authority with --ca-cert, \
                         or correct its certificate"
                    }
                    false => "check that the agent is running there, and the scheme, host and port",
                },
            ),
            End::NoStream => Trouble::new(
                format!("{origin} kept refusing new HTTP/2 streams"),
                "lower --jobs, or raise the server's limit on concurrent streams",
            ),
            End::Cut(cause) => Trouble::new(
                format!("the connection was cut during {name}: {cause}"),
                match self.binding {
                    Binding::Grpc => {
                        "check that the address is the gRPC server's, \
                         and look in the agent's log for a crash"
                    }
                    _ => "look in the agent's log for a crash, and check any proxy on the way",
                },
            ),
            End::TimedOut(limit) => Trouble::new(
                format!(
                    "{name} timed out: it was not complete after {}",
                    humantime::format_duration(*limit)
                ),
                "if the agent is only slow, raise --timeout or --task-timeout",
            ),
            End::Abandoned => Trouble::new(
                format!("{name} stayed open though other calls show that it was due"),
                "if the agent is only slow to deliver, raise --timeout",
            ),
            End::OverLimit(what) => Trouble::new(
                match self.subject {
                    Subject::Webhook => format!("a webhook call passed a limit of the kit: {what}"),
                    _ => format!("the reply to {name} passed a limit of the kit: {what}"),
                },
                "find out why the agent sends so much; docs/limits.md lists the limits",
            ),
        })
    }
}
