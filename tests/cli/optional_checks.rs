//! Options that unlock checks of the built-in suite.

use a2a_tck_fixture::{Fixture, card_key, credentials};

use crate::support::*;

fn run(project: &Project, agent: &Agent, arguments: &str) -> Ran {
    project.run(&format!(
        "--target {} --binding rest {arguments}",
        agent.url
    ))
}

#[test]
fn the_cards_signature_is_verified_with_a_given_or_a_fetched_key() {
    let (project, agent) = (
        Project::new(),
        Agent::scripted("policy: { signCard: true }"),
    );
    project.write("right.json", card_key(0).to_string());
    project.write("wrong.json", card_key(1).to_string());
    let check = |arguments| {
        run(
            &project,
            &agent,
            &format!("--only card/signature {arguments}"),
        )
    };
    check("").exits(3).says("--card-key");
    check("--card-key right.json").exits(0);
    check("--fetch-card-keys").exits(0);
    check("--card-key wrong.json").exits(1);
    check("--card-key team.yaml").exits(2).says("team.yaml");
}

#[test]
fn a_second_caller_unlocks_isolation() {
    let (project, agent) = (Project::new(), Agent::start(Fixture::builder()));
    let check = |arguments: &str| {
        run(
            &project,
            &agent,
            &format!(
                "--only isolation --bearer {} {arguments}",
                credentials::MAIN_TOKEN
            ),
        )
    };
    check("").exits(3).says("--outsider-bearer");
    check(&format!(
        "--trace --outsider-bearer {}",
        credentials::OUTSIDER_TOKEN
    ))
    .exits(0)
    .omits(credentials::OUTSIDER_TOKEN);
}

#[test]
fn webhooks_go_to_the_named_url_and_arrive_at_the_named_address() {
    let (project, agent, receiver) = (Project::new(), Agent::start(Fixture::builder()), dead_url());
    let address = receiver.trim_start_matches("http://");
    let arguments = format!(
        "--only 'push/delivery*' --strict --trace \
         --webhook-url {receiver}/hooks --webhook-listen {address}"
    );
    run(&project, &agent, &arguments)
        .exits(0)
        .says(&format!("{receiver}/hooks/"))
        .says("* webhook");
}
