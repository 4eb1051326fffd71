//! Keeps a client's credentials out of reports. One under test may well send its real ones.

use super::Call;
use crate::{protocol::credential, report::secrets::Secrets};

/// The credentials in these calls' URLs and bodies. Those in headers are marked as they are read.
pub(super) fn of(calls: &[&Call]) -> Secrets {
    let mut values = Vec::new();
    for call in calls {
        let request = call.request();
        let body = String::from_utf8_lossy(&request.body);
        // A gRPC message is shown as its JSON.
        for text in [request.url.as_str(), &body, &request.params.to_string()] {
            let found = credential::find(text, |name| call.card.is_secret(name));
            values.extend(found.iter().map(|it| it.value.as_str().to_owned()));
        }
    }
    Secrets::of(&values, Vec::new())
}
