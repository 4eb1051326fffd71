//! The traffic of a whole run against the correct fixture, checked again as a proxy would see it.

use std::{collections::HashSet, sync::Arc};

use a2a_tck_fixture::{Fixture, credentials};
use tokio_util::sync::CancellationToken;

use crate::{
    Credentials, Run, Settings, Suite,
    check::{Checker, Violations},
    traffic::{Exchange, Role},
};

#[tokio::test]
async fn with_no_intents_the_agent_is_blamed_for_nothing() {
    let fixture = Fixture::builder()
        .quirk("auth-required")
        .quirk("required-extension");
    let fixture = fixture.speed(2.0).start().await.unwrap();
    let caller = |token: &str| Credentials {
        bearer: Some(token.to_owned()),
        ..Credentials::default()
    };
    let mut settings = Settings::new(fixture.url().parse().unwrap());
    settings.credentials = caller(credentials::MAIN_TOKEN);
    settings.outsider = Some(caller(credentials::OUTSIDER_TOKEN));
    let suite = Arc::new(Suite::builtin());
    let run = Run::prepare(suite.clone(), settings).await.unwrap();
    let mut traffic = Vec::new();
    run.run_cases(&run.cases, &CancellationToken::new(), |_, record, _| {
        let transcript = record.transcript;
        traffic.extend((0..transcript.len()).map(|index| transcript.get(index).clone()));
    })
    .await;
    // Scenarios share some exchanges.
    let mut seen = HashSet::new();
    traffic.retain(|exchange| seen.insert(Arc::as_ptr(exchange)));
    traffic.sort_by_key(|exchange| exchange.ended);

    let agent = &run.session.as_ref().unwrap().agent;
    let (mut checker, mut violations) = (Checker::new(), Violations::default());
    for (index, exchange) in traffic.iter().enumerate() {
        let watched = Arc::new(Exchange {
            intent: None,
            ..Exchange::clone(exchange)
        });
        let card = &agent.card_for(exchange.version).card;
        violations.extend(checker.check(index, &watched, Role::Judged, card));
    }
    violations.extend(checker.finish());
    let (of_client, of_agent): (Vec<_>, Vec<_>) = (violations.as_slice().iter())
        .filter(|it| {
            suite
                .rule(&it.rule)
                .unwrap()
                .versions
                .contains(&traffic[it.exchange].version)
        })
        .partition(|it| it.rule.starts_with("client."));
    assert!(of_agent.is_empty(), "{of_agent:#?}");
    // The run's requests that are wrong on purpose are the client's mistakes.
    for rule in [
        "client.schema",
        "client.version",
        "client.extensions",
        "client.finished-task",
    ] {
        assert!(
            of_client.iter().any(|it| it.rule == rule),
            "nothing broke {rule}"
        );
    }
}
