//! Edits to the frames of an event stream.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::{
    Edits,
    context::{EditContext, body_from_json, body_to_json},
    edit::Stage,
    sequence::Position,
};
use crate::{binding::Encoder, connection::Connection, reply::Events};

/// The body of an event stream whose frames pass through the edits.
pub(crate) fn edit_frames(
    events: Events,
    encoder: Encoder,
    edits: Edits,
    mut context: EditContext,
    connection: Arc<Connection>,
) -> Body {
    let mut position = Position::default();
    let frames = events.map(move |event| {
        let mut data = Vec::new();
        encoder.write_json(&mut data, &event);
        let (id, bare) = event.map_or((None, Value::Null), |it| (it.id, it.body.to_json()));
        position.enter(&mut context, bare);
        context["body"] = body_to_json(&data);
        let mut effects = edits.apply(Stage::Frame, &mut context);
        let data = match effects.text.take() {
            Some(text) => text,
            None if effects.layout.multiline => format!("{:#}", context["body"]),
            None if effects.fired => {
                String::from_utf8_lossy(&body_from_json(&context["body"])).into_owned()
            }
            None => String::from_utf8_lossy(&data).into_owned(),
        };
        (effects.now, effects.layout.write(id, &data))
    });
    let frames = frames.then(move |(disruption, pieces)| {
        let connection = connection.clone();
        async move {
            disruption.interrupt(&connection).await;
            stream::iter(pieces.into_iter().enumerate())
        }
    });
    Body::from_stream(frames.flatten().then(async |(index, piece)| {
        // The pause is what makes the pieces separate writes.
        if index > 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok::<_, Infallible>(piece)
    }))
}
