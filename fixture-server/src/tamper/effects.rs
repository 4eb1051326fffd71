//! What the edits of one stage ask for, beyond their changes to the scene.

use std::{convert::Infallible, future::pending, sync::Arc, time::Duration};

use a2a_tck_schemas::ErrorKind;
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::{
    change::{self, Json},
    edit::{Edit, Hold, Stage},
    scene::Scene,
    sse::Layout,
};
use crate::{
    failure::Failure,
    server::Link,
    template::{Rendered, explain},
};

#[derive(Default)]
pub(super) struct Effects {
    /// Whether any edit applied.
    pub fired: bool,
    pub now: Disturbance,
    pub afterwards: Disturbance,
    pub text: Option<String>,
    pub layout: Layout,
    pub succeed: Option<Value>,
    pub retry: bool,
    pub as_event: bool,
    pub cancel_on_hangup: bool,
    pub drop: bool,
    pub repeat: Option<usize>,
    pub hold: Option<Hold>,
    pub before: Vec<Value>,
    pub after: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Disturbance {
    pub delay: Duration,
    stall: bool,
    cut: bool,
    pub close: bool,
    pub fail: Option<Failure>,
}

impl Effects {
    pub(super) fn apply(&mut self, edit: &Edit, scene: &mut Scene) {
        self.fired = true;
        let disturbance = if edit.afterwards {
            &mut self.afterwards
        } else {
            &mut self.now
        };
        disturbance.delay += edit.delay.map(|it| it.0).unwrap_or_default();
        disturbance.stall |= edit.stall;
        disturbance.cut |= edit.cut;
        disturbance.close |= edit.close;
        disturbance.fail = disturbance
            .fail
            .take()
            .or_else(|| Some(edit.fail.as_ref()?.failure()));
        self.retry |= edit.retry;
        self.as_event |= edit.as_event;
        self.cancel_on_hangup |= edit.cancel_on_hangup;
        self.drop |= edit.drop;
        self.repeat = edit.repeat.or(self.repeat);
        self.hold = edit.hold.or(self.hold);
        if let Err(error) = self.render(edit, scene.json()) {
            let message = format_args!("a quirk's or fault's {}", explain(&error));
            self.now.fail = Some(Failure::new(ErrorKind::Internal, message));
        }
    }

    /// Events that earlier edits have inserted get this edit's changes too, so that they fit in.
    pub(super) fn change_inserted(&mut self, edit: &Edit, stage: Stage, scene: &Scene) {
        for event in self.before.iter_mut().chain(&mut self.after) {
            let mut scene = scene.clone();
            scene["body"] = event.clone();
            if edit.selects(stage, &scene) && change::apply(edit, scene.json()).is_ok() {
                *event = scene["body"].take();
            }
        }
    }

    fn render(&mut self, edit: &Edit, scene: &mut Value) -> Rendered<()> {
        change::apply(edit, scene)?;
        let all = |templates: &[Json]| {
            templates
                .iter()
                .map(|it| it.render(scene))
                .collect::<Rendered<Vec<_>>>()
        };
        self.before.extend(all(&edit.before)?);
        self.after.extend(all(&edit.after)?);
        self.succeed = all(edit.succeed.as_slice())?.pop().or(self.succeed.take());
        if let Some(text) = &edit.text {
            self.text = Some(text.render(scene)?);
        }
        edit.sse
            .iter()
            .try_for_each(|form| self.layout.adopt(form, scene))
    }
}

impl Disturbance {
    pub(super) fn is_endless(&self) -> bool {
        self.cut || self.stall
    }

    /// A body that has these bytes, and then this disturbance in place of its end.
    pub(super) fn after(self, bytes: Bytes, link: Arc<Link>) -> Body {
        let rest = async move {
            self.interrupt(&link).await;
            Bytes::new()
        };
        Body::from_stream(
            stream::iter([bytes])
                .chain(stream::once(rest))
                .map(Ok::<_, Infallible>),
        )
    }

    /// Waits out the delay. After a stall or a cut it never returns.
    pub(super) async fn interrupt(&self, link: &Link) {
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
            link.cut();
        }
        if self.is_endless() {
            pending::<()>().await;
        }
    }
}
