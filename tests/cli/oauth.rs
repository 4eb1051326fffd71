//! Tokens that the kit fetches, and tokens that expire.

use a2a_tck_fixture::{Fixture, OAuthEndpoint, Request, credentials::*};
use serde_json::json;

use crate::{credentials::EVERY_OUTPUT, support::*};

const SECRET: &str = "tck-main-secret";
const CLIENT: &str = "--oauth-client-id main --oauth-client-secret tck-main-secret";
/// Three reads in a row, after the one that probes the interface.
const READS: &str = "
id: own/reads
title: Reads
steps:
  - &read { call: GetTask, params: { id: '${unknown}' }, expect: { rule: get.unknown, error: TaskNotFound } }
  - *read
  - *read
";
const ONLY_READS: &str = "--scenarios reads.yaml --only own --binding rest";

fn oauth_agent() -> Agent {
    Agent::start(Fixture::builder().quirk("oauth"))
}

fn run(project: &Project, agent: &Agent, arguments: &str) -> Ran {
    project.write("reads.yaml", READS);
    project.run(&format!("--target {} {arguments}", agent.url))
}

fn token_requests(agent: &Agent) -> Vec<Request> {
    let mut requests = agent.fixture.journal().requests;
    requests.retain(|request| request.oauth == Some(OAuthEndpoint::Token));
    requests
}

/// Writes the agent's card with another token URL.
fn write_card(project: &Project, agent: &Agent, token_url: &str) {
    let real = format!("{}/oauth/token", agent.url);
    project.write(
        "card.json",
        agent.fixture.card().to_string().replace(&real, token_url),
    );
}

#[test]
fn three_clients_sign_in_with_one_fetch_each() {
    let agent = oauth_agent();
    let others = ["outsider", "forbidden"].map(|name| {
        format!("--{name}-oauth-client-id {name} --{name}-oauth-client-secret tck-{name}-secret")
    });
    let checks = "permission/send,isolation/finished-task";
    let arguments = format!(
        "{CLIENT} {} --only {checks} --require {checks}",
        others.join(" ")
    );
    run(&Project::new(), &agent, &format!("{arguments} --strict")).exits(0);
    let mut callers = Vec::from_iter(token_requests(&agent).into_iter().flat_map(|it| it.caller));
    callers.sort();
    assert_eq!(callers, ["forbidden", "main", "outsider"]);
}

#[test]
fn a_card_of_0_3_and_openid_connect_lead_to_the_token_too() {
    let agent = Agent::start(Fixture::builder().quirk("oauth").quirk("only-0-3"));
    let (project, mut card) = (Project::new(), agent.fixture.card());
    let arguments = format!("{CLIENT} --only auth/wrong-credentials-on-task");
    run(&project, &agent, &arguments).exits(0);
    card["security"] = json!([{ "oidc": ["a2a"] }]);
    project.write("card.json", card.to_string());
    run(&project, &agent, &format!("{arguments} --card card.json")).exits(0);
    let requests = agent.fixture.journal().requests;
    assert!(
        requests
            .iter()
            .any(|it| it.oauth == Some(OAuthEndpoint::Metadata))
    );
    assert!(
        token_requests(&agent)
            .iter()
            .all(|it| it.body.ends_with(b"scope=a2a"))
    );
}

#[test]
fn a_token_is_renewed_after_a_401_and_none_is_shown() {
    let (project, agent) = (Project::new(), oauth_agent());
    // The agent repeats the first token, which a twin of it tells, and the secret.
    let twin = oauth_agent();
    let arguments = format!("{CLIENT} {ONLY_READS} {EVERY_OUTPUT}");
    let bearers = |agent: &Agent| {
        let requests = agent.fixture.journal().requests;
        let token = |it: &Request| {
            Some(
                it.header("authorization")?
                    .strip_prefix("Bearer ")?
                    .to_owned(),
            )
        };
        let mut tokens = Vec::from_iter(requests.iter().filter_map(token));
        tokens.dedup();
        tokens
    };
    let refusal = "{ operation: GetTask, nth: 3, status: 401 }";
    twin.fixture.add_trouble(refusal).unwrap();
    run(&project, &twin, &arguments).exits(0);
    let tokens = bearers(&twin);
    assert_eq!((tokens.len(), token_requests(&twin).len()), (2, 2));

    let echo = format!("{} and {SECRET}", tokens.join(" and "));
    let echo = format!("{{ operation: GetTask, nth: 4, error: InvalidParams, message: {echo} }}");
    agent
        .fixture
        .add_trouble(&format!("[{refusal}, {echo}]"))
        .unwrap();
    let mut shown = run(&project, &agent, &arguments).text();
    assert_eq!(bearers(&agent), tokens);
    shown.extend(["r.json", "r.xml", "r.md", "r.html"].map(|name| project.read(name)));
    assert!(
        shown.contains("[redacted] and [redacted] and [redacted]"),
        "{shown}"
    );
    assert!(!shown.contains(SECRET) && !tokens.iter().any(|token| shown.contains(token)));
}

#[test]
fn an_error_of_the_token_endpoint_is_not_the_agents() {
    let (project, agent) = (Project::new(), oauth_agent());
    let wrong = format!("{ONLY_READS} --oauth-client-id main --oauth-client-secret mistaken");
    run(&project, &agent, &wrong)
        .exits(3)
        .says("the token endpoint at")
        .says("invalid_client")
        .omits("mistaken");
    run(
        &project,
        &agent,
        &format!("{CLIENT} {ONLY_READS} --oauth-scope admin"),
    )
    .exits(3)
    .says("invalid_scope");
    assert!(
        agent
            .fixture
            .journal()
            .requests
            .iter()
            .all(|it| it.operation.is_none())
    );
}

#[test]
fn a_passing_failure_and_a_server_that_wants_the_secret_in_the_body_are_got_past() {
    let agent = oauth_agent();
    let trouble = "[{ oauth: token, nth: 1, status: 503 }, { oauth: token, nth: 2, status: 401 }]";
    agent.fixture.add_trouble(trouble).unwrap();
    run(&Project::new(), &agent, &format!("{CLIENT} {ONLY_READS}")).exits(0);
    let has_header = |request: &Request| request.header("authorization").is_some();
    assert_eq!(
        Vec::from_iter(token_requests(&agent).iter().map(has_header)),
        [true, true, false]
    );
}

#[test]
fn the_secret_goes_to_no_host_that_only_the_card_names() {
    let (project, agent) = (Project::new(), oauth_agent());
    // Were a request sent to that host, it would come to the fixture as its proxy.
    let check = |flags: &str| {
        project.write("reads.yaml", READS);
        let url = &agent.url;
        let mut command = project.command(&format!(
            "--target {url} --card card.json {CLIENT} {ONLY_READS} {flags}"
        ));
        Ran::of(command.env("ALL_PROXY", url))
    };
    write_card(&project, &agent, "https://login.invalid/token");
    check("").exits(3).says("--allow-host login.invalid");
    write_card(&project, &agent, "http://login.invalid/token");
    for flags in [
        "--allow-host login.invalid",
        "--oauth-token-url http://login.invalid/token",
    ] {
        check(flags)
            .exits(3)
            .says("neither on https nor on loopback");
    }
    assert!(agent.fixture.journal().requests.is_empty());
    check(&format!("--oauth-token-url {}/oauth/token", agent.url)).exits(0);
}

#[test]
fn the_secret_follows_no_redirect() {
    let (project, agent) = (Project::new(), oauth_agent());
    let (runtime, real) = (
        tokio::runtime::Runtime::new().unwrap(),
        format!("{}/oauth/token", agent.url),
    );
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    write_card(
        &project,
        &agent,
        &format!("http://{}", listener.local_addr().unwrap()),
    );
    let redirect = async move || axum::response::Redirect::temporary(&real);
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(redirect)).into_future());
    run(
        &project,
        &agent,
        &format!("{CLIENT} {ONLY_READS} --card card.json"),
    )
    .exits(3)
    .says("follows no redirect");
    assert!(token_requests(&agent).is_empty());
}

#[test]
fn a_card_behind_a_login_is_fetched_with_a_token() {
    let (project, agent) = (Project::new(), oauth_agent());
    let url = format!("--oauth-token-url {}/oauth/token", agent.url);
    for (flags, code) in [("", 3), (&*url, 0)] {
        agent.fixture.reset();
        let mut trouble = json!({ "binding": "card", "status": 401 });
        if code == 0 {
            trouble["times"] = 1.into();
        }
        agent.fixture.add_trouble(&trouble.to_string()).unwrap();
        run(&project, &agent, &format!("{CLIENT} {ONLY_READS} {flags}")).exits(code);
    }
    let requests = agent.fixture.journal().requests;
    assert!(
        requests
            .iter()
            .any(|it| it.path.ends_with("card.json") && it.caller.is_some())
    );
}

#[cfg(unix)]
#[test]
fn a_command_from_the_file_gives_the_token_and_runs_again_after_a_401() {
    let (project, agent) = (Project::new(), oauth_agent());
    project.write("ci/token", format!("{MAIN_TOKEN}\r\n"));
    project.write(
        "ci/kit.toml",
        "token-command = 'echo run >> runs; cat token'",
    );
    agent
        .fixture
        .add_trouble("{ operation: GetTask, nth: 2, status: 401 }")
        .unwrap();
    run(
        &project,
        &agent,
        &format!("--config ci/kit.toml {ONLY_READS} --trace"),
    )
    .exits(0)
    .omits(MAIN_TOKEN);
    assert_eq!(project.read("ci/runs"), "run\nrun\n");
    for (command, problem) in [
        ("echo log in first >&2; exit 1", "log in first"),
        ("true", "printed no token"),
        ("echo two words", "more than a token"),
        ("yes", "printed over"),
    ] {
        run(
            &project,
            &agent,
            &format!("{ONLY_READS} --token-command '{command}'"),
        )
        .exits(3)
        .says(problem);
    }
}

#[test]
fn a_fixed_token_that_expires_is_the_one_cause() {
    let (project, agent) = (Project::new(), oauth_agent());
    let arguments =
        format!("--bearer {MAIN_TOKEN} --only get,cancel --binding rest --baseline b.json");
    run(&project, &agent, &format!("{arguments} --update-baseline")).exits(0);
    agent
        .fixture
        .add_trouble("{ nth: 4, times: 100000, status: 401 }")
        .unwrap();
    let ran = run(&project, &agent, &arguments).exits(3);
    assert_eq!(
        ran.text().matches("expired or was revoked").count(),
        1,
        "{}",
        ran.text()
    );
    ran.says("--token-command")
        .omits("--update-baseline")
        .omits("turned away");
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let (project, agent) = (Project::new(), oauth_agent());
    for (flags, problem) in [
        ("--oauth-client-id main", "A2A_TCK_OAUTH_CLIENT_SECRET"),
        (&format!("{CLIENT} --bearer x"), "are both set"),
        (
            "--outsider-bearer x --outsider-token-command y",
            "are both set",
        ),
    ] {
        run(&project, &agent, flags)
            .exits(2)
            .says(problem)
            .omits(SECRET);
    }
}

#[test]
fn init_writes_what_the_card_suggests_and_the_environment_has_the_secret() {
    let (project, agent) = (Project::new(), oauth_agent());
    project
        .run(&format!("init --target {} {CLIENT}", agent.url))
        .exits(0);
    let file = project.read("a2a-tck.toml");
    assert!(
        file.contains("# oauth-scope = [\"a2a\"]") && !file.contains(SECRET),
        "{file}"
    );
    assert!(file.contains(&format!(
        "# oauth-token-url = \"{}/oauth/token\"",
        agent.url
    )));
    for arguments in [
        "--only get --binding rest",
        "snapshot --only get --binding rest --update",
    ] {
        let mut command = project.command(arguments);
        Ran::of(command.env("A2A_TCK_OAUTH_CLIENT_SECRET", SECRET)).exits(0);
    }
}

#[test]
fn a_token_request_is_not_judged_as_a_call() {
    let run = format!("a2a-tck --target $A2A_URL {CLIENT} --only get/unknown-task --binding rest");
    let ran = Project::new().run(&format!(
        "client --quirk oauth --report json=- -- sh -c '{run} >&2'"
    ));
    let report = ran.exits(0).json().to_string();
    assert!(!report.contains("/oauth/token"), "{report}");
}
