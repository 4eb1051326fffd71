//! The second form of a request, where HTTP+JSON allows two.

use std::sync::atomic::Ordering;

use a2a_tck_schemas::{Operation, media_type};
use http::{HeaderValue, Method, StatusCode, header::CONTENT_TYPE};

use super::{link::Link, retries::with_retries};
use crate::{Binding, http::Transfer, traffic::Exchange};

/// Sends a request, and then its other form if the first is not taken.
pub(super) async fn with_fallbacks(
    link: &Link,
    transfer: &Transfer<'_>,
    unsent: Exchange,
) -> Exchange {
    let first = with_retries(link, transfer, &unsent).await;
    if unsent.binding != Binding::Rest {
        return first;
    }
    let mut other = unsent;
    let is_unnamed = first.refusal().is_some_and(|error| !error.is_a2a());
    let is_media_refused = first.status() == Some(StatusCode::UNSUPPORTED_MEDIA_TYPE) && is_unnamed;
    if is_media_refused
        && !other.intent.is_some_and(|intent| intent.has_own_media_type)
        && other.request.headers.contains_key(CONTENT_TYPE)
    {
        other
            .request
            .headers
            .insert(CONTENT_TYPE, HeaderValue::from_static(media_type::JSON));
        let second = with_retries(link, transfer, &other).await;
        link.needs_plain_json
            .fetch_or(second.status() != first.status(), Ordering::Relaxed);
        return second;
    }
    if other.operation().and_then(Operation::other_verb).is_none()
        || routing(&first) == Routing::Routed
    {
        return first;
    }
    (other.request.method, other.request.body) = (Method::GET, Default::default());
    other.request.headers.remove(CONTENT_TYPE);
    let second = with_retries(link, transfer, &other).await;
    if routing(&second) > routing(&first) && second.response.is_some() {
        second
    } else {
        first
    }
}

/// How sure it is that a request reached the handler for `:subscribe`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Routing {
    WrongVerb,
    /// A gateway may forbid, or fail on, a route that it does not know.
    Blocked,
    Unnamed,
    /// The suffix may have been read as part of the task's id.
    NotFound,
    Refused,
    Routed,
}

fn routing(exchange: &Exchange) -> Routing {
    let is_problem = exchange.media_type() == media_type::PROBLEM_JSON;
    match exchange.refusal().filter(|_| exchange.frames.is_empty()) {
        Some(error) if error.code == 405 => Routing::WrongVerb,
        Some(error) if error.is_a2a() && error.code == 404 => Routing::NotFound,
        Some(error) if error.is_a2a() || error.code == 401 => Routing::Routed,
        Some(error) if error.is_barrier() || error.code >= 500 => Routing::Blocked,
        Some(error) if is_problem && error.code == 404 => Routing::NotFound,
        Some(_) if is_problem => Routing::Refused,
        Some(_) => Routing::Unnamed,
        None => Routing::Routed,
    }
}
