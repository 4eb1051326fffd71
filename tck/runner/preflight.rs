//! The first calls on an interface. If they show that no agent is there, its scenarios all end
//! at once, with that one cause.

use std::sync::Arc;

use a2a_tck_schemas::{ErrorKind, Operation, Version};
use serde_json::{Value, json};

use super::{client::RecordingClient, discover::Interface};
use crate::{
    Binding, Caller,
    suite::{Abort, template::made_up_id},
    traffic::{ErrorClass, Exchange, Payload, Trouble},
};

pub(super) async fn run(
    client: &mut RecordingClient<'_>,
    interface: &Interface,
) -> Result<(), Abort> {
    let first = ask(client, Operation::GetTask, json!({ "id": made_up_id() })).await?;
    check_answer(client, &first, interface).await?;
    client.endpoint.control.get_or_init(|| first);
    Ok(())
}

async fn ask(
    client: &mut RecordingClient<'_>,
    operation: Operation,
    params: Value,
) -> Result<Arc<Exchange>, Abort> {
    let exchange = client
        .probe(operation, params, Caller::Main)
        .await
        .map_err(|abort| match abort {
            Abort::Skip { .. } => Trouble::new(
                "no request can be made from this card's version and extensions",
                "correct the card",
            ),
            Abort::Error(trouble) => trouble,
        })?;
    client.session.check_end(None, &exchange).await?;
    Ok(exchange)
}

async fn check_answer(
    client: &mut RecordingClient<'_>,
    first: &Exchange,
    interface: &Interface,
) -> Result<(), Abort> {
    let refusal = first.refusal();
    if let Some(error) = refusal.as_ref().filter(|it| it.is_barrier()) {
        if error.class == ErrorClass::Denied && client.session.agent.card.schemes().next().is_none()
        {
            // RULE: card.security-declared
            client.violations.on(0).add(
                "card.security-declared",
                "a card that declares how to authenticate",
                format!("no scheme, and {error}"),
            );
        }
        return Err(Trouble::barrier(error).into());
    }
    let has_own_code = first.binding == Binding::JsonRpc
        && refusal
            .as_ref()
            .is_some_and(|it| it.kind.is_none() && it.class == ErrorClass::Refusal);
    if !has_own_code && !is_wrong_protocol(first) {
        return Ok(());
    }
    // An agent may lack one operation. A send with no message costs nothing.
    let (read, params) = match interface.version {
        Version::V0_3 => (
            Operation::ListTaskPushNotificationConfigs,
            json!({ "taskId": made_up_id() }),
        ),
        Version::V1_0 => (Operation::ListTasks, json!({ "pageSize": 1 })),
    };
    let mut others = vec![ask(client, read, params).await?];
    if !client.session.settings().read_only {
        others.push(ask(client, Operation::SendMessage, json!({})).await?);
    }
    let code = |exchange: &Exchange| exchange.refusal().map(|it| it.code);
    let said = first.said();
    if has_own_code && code(&others[0]) == code(first) {
        let fix = "if it wants credentials, pass them with --bearer, --api-key or --header";
        return Err(
            Trouble::new(format!("the agent refuses every request with {said}"), fix).into(),
        );
    }
    if has_own_code || !others.iter().all(|it| is_wrong_protocol(it)) {
        return Ok(());
    }
    if interface.is_assumed {
        return Err(Abort::not_applicable(
            "the card's `url` does not speak A2A 0.3",
        ));
    }
    // RULE: interface.answers
    let claim = format!(
        "A2A {} over {} at {}",
        interface.version,
        interface.binding.card_name().unwrap_or_default(),
        interface.address
    );
    client.violations.on(0).add(
        "interface.answers",
        format!("{claim}, as the card says"),
        &said,
    );
    let fix = "check the URL's path in the card, \
            and that the server has the method names and routes of A2A 1.x";
    Err(Trouble::new(format!("nothing speaks {claim}: GetTask got {said}"), fix).into())
}

/// Whether a reply shows that the request was not taken as one of this protocol version.
fn is_wrong_protocol(exchange: &Exchange) -> bool {
    match exchange.payload() {
        Some(Payload::Error(error)) => {
            error.class == ErrorClass::Unrouted
                || matches!(
                    error.kind,
                    Some(ErrorKind::VersionNotSupported | ErrorKind::InvalidRequest)
                )
        }
        Some(Payload::Unreadable(_)) => true,
        _ => false,
    }
}
