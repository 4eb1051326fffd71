//! What the edits of one stage ask for, beyond their changes to the context.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::{
    change::Json,
    context::EditContext,
    edit::{Edit, Hold, Stage},
    sse::Layout,
};
use crate::{connection::Connection, failure::Failure, template::Rendered};

#[derive(Default)]
pub(crate) struct Effects {
    /// Whether any edit applied.
    pub fired: bool,
    pub now: Disruption,
    pub afterwards: Disruption,
    pub text: Option<String>,
    pub(super) layout: Layout,
    pub succeed: Option<Value>,
    pub retry: bool,
    pub as_event: bool,
    pub cancel_on_hangup: bool,
    pub drop: bool,
    pub repeat: Option<usize>,
    pub(super) hold: Option<Hold>,
    pub before: Vec<Value>,
    pub after: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Disruption {
    pub delay: Duration,
    stall: bool,
    cut: bool,
    pub close: bool,
    pub fail: Option<Failure>,
}

impl Effects {
    pub(super) fn apply(&mut self, edit: &Edit, context: &mut EditContext) {
        self.fired = true;
        let disruption = if edit.afterwards {
            &mut self.afterwards
        } else {
            &mut self.now
        };
        disruption.delay += edit.delay.map(|it| it.0).unwrap_or_default();
        disruption.stall |= edit.stall;
        disruption.cut |= edit.cut;
        disruption.close |= edit.close;
        disruption.fail = disruption
            .fail
            .take()
            .or_else(|| Some(edit.fail.as_ref()?.failure()));
        self.retry |= edit.retry;
        self.as_event |= edit.as_event;
        self.cancel_on_hangup |= edit.cancel_on_hangup;
        self.drop |= edit.drop;
        self.repeat = edit.repeat.or(self.repeat);
        self.hold = edit.hold.or(self.hold);
        if let Err(failure) = self.render(edit, context.json()) {
            self.now.fail = Some(failure);
        }
    }

    /// Events that earlier edits have inserted get this edit's changes too, so that they fit in.
    pub(super) fn change_inserted(&mut self, edit: &Edit, stage: Stage, context: &EditContext) {
        for event in self.before.iter_mut().chain(&mut self.after) {
            let mut context = context.clone();
            context["body"] = event.clone();
            if edit.selects(stage, &context) && edit.change(context.json()).is_ok() {
                *event = context["body"].take();
            }
        }
    }

    fn render(&mut self, edit: &Edit, context: &mut Value) -> Rendered<()> {
        edit.change(context)?;
        let all = |templates: &[Json]| {
            templates
                .iter()
                .map(|it| it.render(context))
                .collect::<Rendered<Vec<_>>>()
        };
        self.before.extend(all(&edit.before)?);
        self.after.extend(all(&edit.after)?);
        self.succeed = all(edit.succeed.as_slice())?.pop().or(self.succeed.take());
        if let Some(text) = &edit.text {
            self.text = Some(text.render(context)?);
        }
        edit.sse
            .iter()
            .try_for_each(|form| self.layout.merge(form, context))
    }
}

impl Disruption {
    pub(crate) fn is_endless(&self) -> bool {
        self.cut || self.stall
    }

    /// A body that has these bytes, and then this disruption in place of its end.
    pub(crate) fn after(self, bytes: Bytes, connection: Arc<Connection>) -> Body {
        let rest = async move {
            self.interrupt(&connection).await;
            Bytes::new()
        };
        Body::from_stream(
            stream::iter([bytes])
                .chain(stream::once(rest))
                .map(Ok::<_, Infallible>),
        )
    }

    /// Waits out the delay. After a stall or a cut it never returns.
    pub(crate) async fn interrupt(&self, connection: &Connection) {
        // What was sent before a cut has to leave the connection's buffer first.
        const FLUSH: Duration = Duration::from_millis(20);
        let time = if self.cut {
            self.delay.max(FLUSH)
        } else {
            self.delay
        };
        if !time.is_zero() {
            tokio::time::sleep(time).await;
        }
        if self.cut {
            connection.cut();
        }
        if self.is_endless() {
            pending::<()>().await;
        }
    }
}
