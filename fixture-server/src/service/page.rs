//! Page sizes and page tokens.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

use crate::{failure::Failure, setup::Setup};

const DEFAULT_SIZE: usize = 50;
const MOST: usize = 100;

/// Marks a token as ours, so that other text is refused rather than read as a position.
const MARK: &str = "after:";

pub(super) fn size(asked: Option<i32>, setup: &Setup) -> Result<usize, Failure> {
    let size = asked.map_or(Ok(DEFAULT_SIZE), usize::try_from).ok();
    let size = size.filter(|it| (1..=MOST).contains(it));
    let size = size
        .ok_or_else(|| Failure::invalid("pageSize", format_args!("this goes from 1 to {MOST}")))?;
    Ok(setup
        .policy
        .max_page_size
        .map_or(size, |most| size.min(most.get())))
}

pub(super) fn token(position: Option<impl std::fmt::Display>) -> String {
    position
        .map(|it| BASE64.encode(format!("{MARK}{it}")))
        .unwrap_or_default()
}

pub(super) fn position<T: std::str::FromStr>(token: &str) -> Result<Option<T>, Failure> {
    if token.is_empty() {
        return Ok(None);
    }
    let text = BASE64
        .decode(token)
        .ok()
        .and_then(|it| String::from_utf8(it).ok());
    let position = text.and_then(|it| it.strip_prefix(MARK)?.parse().ok());
    let problem = "use the `nextPageToken` of the previous page";
    position
        .map(Some)
        .ok_or_else(|| Failure::invalid("pageToken", problem))
}
