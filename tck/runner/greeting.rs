//! The first calls on an interface. If they show that no agent is there, its scenarios all end
//! at once, with that one cause.

use std::sync::Arc;

use a2a_tck_schemas::{ErrorKind, Operation};
use serde_json::{Value, json};

use super::{conversation::Conversation, link::Link, shared::Prepared, unknown_id};
use crate::{
    Binding, Caller,
    suite::Abort,
    traffic::{ErrorClass, Exchange, Payload, Trouble},
};

impl Conversation<'_> {
    pub(super) async fn greet<'l>(&self, link: &'l Arc<Link>) -> &'l Prepared<()> {
        let greet = async || {
            let mut conversation = self.apart(link);
            let outcome = conversation.knock().await;
            conversation.prepared(outcome)
        };
        link.greeting.get_or_init(greet).await
    }

    async fn ask(&mut self, operation: Operation, params: Value) -> Result<Arc<Exchange>, Abort> {
        let exchange = self.aside(operation, params, Caller::Main).await;
        let exchange = exchange.ok_or_else(|| {
            Trouble::new(
                "no request can be made from this card's version and extensions",
                "correct the card",
            )
        })?;
        self.session.check_end(&exchange).await?;
        Ok(exchange)
    }

    async fn knock(&mut self) -> Result<(), Abort> {
        let first = self
            .ask(Operation::GetTask, json!({ "id": unknown_id::guess() }))
            .await?;
        let refusal = first.refusal();
        if let Some(error) = refusal.as_ref().filter(|it| it.is_barrier()) {
            if error.class == ErrorClass::Denied
                && self.session.agent.card.schemes().next().is_none()
            {
                self.violations.on(0).add(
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
        if !has_own_code && !is_wrong_protocol(&first) {
            return Ok(());
        }
        // An agent may lack one operation. A send with no message costs nothing.
        let others = [
            self.ask(Operation::ListTasks, json!({ "pageSize": 1 }))
                .await?,
            self.ask(Operation::SendMessage, json!({})).await?,
        ];
        let code = |exchange: &Exchange| exchange.refusal().map(|it| it.code);
        let said = first.said();
        if has_own_code && code(&others[0]) == code(&first) {
            let fix = "if it wants credentials, pass them with --bearer, --api-key or --header";
            return Err(
                Trouble::new(format!("the agent refuses every request with {said}"), fix).into(),
            );
        }
        if has_own_code || !others.iter().all(|it| is_wrong_protocol(it)) {
            return Ok(());
        }
        let interface = &self.link.interface;
        let claim = format!(
            "A2A {} over {} at {}",
            interface.version,
            interface.binding.card_name().unwrap_or_default(),
            interface.address
        );
        self.violations.on(0).add(
            "interface.answers",
            format!("{claim}, as the card says"),
            &said,
        );
        let fix = "check the URL's path in the card, \
            and that the server has the method names and routes of A2A 1.x";
        Err(Trouble::new(format!("nothing speaks {claim}: GetTask got {said}"), fix).into())
    }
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
