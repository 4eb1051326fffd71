//! Following a list to its last page.

use std::collections::HashSet;

use serde_json::Value;

use super::{conclusion::compare, player::Player, view, watch::Goal};
use crate::{
    protocol::{json::items, task::field},
    report::secrets::MASK,
    suite::{Abort, Step},
    traffic::{Exchange, Trouble},
};

/// A list that one scenario made never needs more.
const MOST_PAGES: usize = 50;

impl Player<'_> {
    /// The indexes of the later pages' exchanges, and every page.
    pub(super) async fn page_on(
        &mut self,
        step: &Step,
        first: &Exchange,
        page: Value,
    ) -> Result<(Vec<usize>, Vec<Value>), Abort> {
        let (mut indexes, mut pages, mut tokens) = (Vec::new(), vec![page], HashSet::new());
        while let Some(operation) = first.operation()
            && let Some(token) = pages.last().and_then(|page| field(page, "nextPageToken"))
            && tokens.insert(token.to_owned())
        {
            if pages.len() == MOST_PAGES {
                return Err(too_many(first, &pages));
            }
            let (link, mut params) = (self.talk.link.clone(), first.request.params.clone());
            params["pageToken"] = token.into();
            let unsent = link.call(operation, params, first.caller())?;
            let index = self.talk.exchange(&link, unsent, Goal::End).await?;
            indexes.push(index);
            let next = self.talk.transcript.get(index).clone();
            let Some(page) = view::of(&next, &self.talk.transcript) else {
                self.check_premises(step, &next).await?;
                let sink = &mut self.talk.violations.on(index);
                compare(step, &next, None, &self.variables, sink)?;
                return Err(Abort::not_exercised("a later page could not be read"));
            };
            pages.push(page);
        }
        Ok((indexes, pages))
    }
}

fn too_many(first: &Exchange, pages: &[Value]) -> Abort {
    let mut listed = pages.iter().flat_map(|page| items(&page["tasks"]));
    if listed.any(|it| it["id"] == MASK) {
        return Abort::not_exercised("the list is long with other people's tasks");
    }
    let message = format!(
        "{} gave more than {MOST_PAGES} pages of a short list",
        first.name()
    );
    Trouble::new(message, "end the last page with an empty nextPageToken").into()
}
