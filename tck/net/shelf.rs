//! Keeping an exchange for later scenarios. Parsed, a reply takes up to a hundred times its bytes,
//! so it waits as bytes, and each scenario that takes it parses it at its own cost.

use std::sync::Arc;

use bytes::Bytes;

use super::{Meter, Network, intake::COPIES};
use crate::{
    exchange::{End, Exchange},
    trouble::Trouble,
    wire::{self, Encoding},
};

pub(crate) enum Shelved {
    /// It has no result.
    Whole(Arc<Exchange>),
    Unparsed(Box<Exchange>),
}

impl Network {
    pub(crate) fn shelve(&self, exchange: Arc<Exchange>) -> Shelved {
        if exchange.result().is_none() {
            return Shelved::Whole(exchange);
        }
        let mut exchange = Arc::unwrap_or_clone(exchange);
        exchange.reply = None;
        if let Some(response) = &mut exchange.response {
            let share = self.pool.share(response.body.len());
            response.body = share.tie_to(Bytes::copy_from_slice(&response.body));
        }
        Shelved::Unparsed(exchange.into())
    }

    pub(crate) async fn unshelve(
        &self,
        shelved: &Shelved,
        meter: &Meter,
    ) -> Result<Arc<Exchange>, Trouble> {
        let mut exchange = match shelved {
            Shelved::Whole(exchange) => return Ok(exchange.clone()),
            Shelved::Unparsed(exchange) => Exchange::clone(exchange),
        };
        if let Err(end) = self.parse_again(&mut exchange, meter).await {
            exchange.end = end;
        }
        exchange.trouble().map_or(Ok(exchange.into()), Err)
    }

    async fn parse_again(&self, exchange: &mut Exchange, meter: &Meter) -> Result<(), End> {
        let (binding, subject) = (exchange.binding, exchange.subject);
        let Some(response) = &mut exchange.response else {
            return Ok(());
        };
        let weight = Encoding::of(binding, subject).weigh(&response.body);
        let mut account = meter.open(&self.pool, subject);
        account
            .keep(COPIES * weight.map_err(End::OverLimit)?)
            .await?;
        response.body = account.close(response.body.clone());
        exchange.reply = Some(wire::decode_reply(binding, subject, response));
        Ok(())
    }
}
