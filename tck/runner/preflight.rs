//! The first calls on an interface. If they show that no agent is there, its scenarios all end
//! at once, with that one cause.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use a2a_tck_schemas::{Operation, Version};
use serde_json::{Value, json};

use super::{client::RecordingClient, discover::Interface};
use crate::{
    Binding, Caller,
    check::is_wrong_protocol,
    suite::{Abort, template::made_up_id},
    traffic::{ErrorClass, Exchange, Purpose, Trouble},
};

pub(super) async fn run(
    client: &mut RecordingClient<'_>,
    interface: &Interface,
) -> Result<(), Abort> {
    let read = || json!({ "id": made_up_id() });
    let mut first = ask(client, interface, Operation::GetTask, read()).await?;
    let is_unusable = |answer: &Exchange| {
        answer
            .refusal()
            .is_some_and(|error| error.class == ErrorClass::Internal)
            || is_wrong_protocol(answer)
    };
    if interface.binding == Binding::JsonRpc && is_unusable(&first) {
        // One failure may pass by itself. If it stays, the id that is a number may be its cause.
        first = ask(client, interface, Operation::GetTask, read()).await?;
        client
            .endpoint
            .needs_text_ids
            .store(is_unusable(&first), Relaxed);
        if is_unusable(&first) {
            first = ask(client, interface, Operation::GetTask, read()).await?;
            client
                .endpoint
                .needs_text_ids
                .store(!is_unusable(&first), Relaxed);
        }
    }
    check_answer(client, &first, interface).await?;
    client.endpoint.control.get_or_init(|| first);
    Ok(())
}

async fn ask(
    client: &mut RecordingClient<'_>,
    interface: &Interface,
    operation: Operation,
    params: Value,
) -> Result<Arc<Exchange>, Abort> {
    // An interface that the card does not claim breaks no rule by being absent.
    let purpose = if interface.is_assumed {
        Purpose::Ordinary
    } else {
        Purpose::Preflight
    };
    let probe = async {
        let unsent = client.endpoint.call(operation, params, Caller::Main)?;
        client.probe_with(unsent.with_purpose(purpose)).await
    };
    let exchange = probe.await.map_err(|abort| match abort {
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
    let mut others = vec![ask(client, interface, read, params).await?];
    if !client.session.settings().read_only {
        others.push(ask(client, interface, Operation::SendMessage, json!({})).await?);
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
    if interface.binding == Binding::JsonRpc {
        let unsent = client.endpoint.read_in_other_version(&made_up_id())?;
        client
            .probe_with(unsent.with_purpose(Purpose::OtherVersion))
            .await?;
    }
    // The checks have a finding for it, and a baseline can hold that.
    Err(Abort::not_exercised(format!(
        "nothing speaks A2A {} at {}",
        interface.version, interface.address
    )))
}
