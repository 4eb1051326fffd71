use base64::{Engine, prelude::BASE64_STANDARD};

use crate::support::*;

pub const SECRET: &str = "s3cret-Value_42";
pub const BEARER: &str = "httpAuthSecurityScheme: { scheme: Bearer }";
pub const EVERY_OUTPUT: &str = "--trace --report json=r.json --report junit=r.xml \
    --report markdown=r.md --report html=r.html";

/// An agent that demands the secret in this way, and repeats it in its answer.
pub fn guarded(scheme: &str) -> Agent {
    let kind = if scheme == BEARER { "bearer" } else { "apiKey" };
    Agent::scripted(&format!(
        "{}callers: [{{ name: main, {kind}: {SECRET} }}]\n\
         card:\n  securitySchemes: {{ door: {{ {scheme} }} }}\n  \
         securityRequirements: [{{ schemes: {{ door: {{}} }} }}]\n",
        script(&format!("you sent {SECRET}"))
    ))
}

pub fn api_key(location: &str) -> String {
    format!("apiKeySecurityScheme: {{ location: {location}, name: x-key }}")
}

#[test]
fn without_them_there_is_no_verdict() {
    Project::new()
        .check(&guarded(BEARER), "")
        .exits(3)
        .says("401")
        .says("--bearer");
}

#[test]
fn each_kind_gets_in_and_appears_in_no_output_though_the_agent_echoes_it() {
    let ways = [
        (BEARER.to_owned(), format!("--bearer {SECRET}")),
        (
            BEARER.to_owned(),
            format!("--header 'Authorization: Bearer {SECRET}'"),
        ),
        (api_key("header"), format!("-H 'X-Key: {SECRET}'")),
        (api_key("header"), format!("--api-key {SECRET}")),
        (
            api_key("query"),
            format!("--api-key {SECRET} --binding jsonrpc,rest"),
        ),
        (api_key("cookie"), format!("--api-key {SECRET}")),
    ];
    for (scheme, flags) in ways {
        let (project, agent) = (Project::new(), guarded(&scheme));
        let mut command = project.team_command(&agent.url, &format!("{flags} {EVERY_OUTPUT}"));
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", "summary.md");
        Ran::of(&mut command)
            .exits(1)
            .says("you sent [redacted]")
            .omits("ERROR")
            .omits(SECRET);
        for file in ["r.json", "r.xml", "r.md", "r.html", "summary.md"] {
            assert!(
                !project.read(file).contains(SECRET),
                "{flags} shows in {file}"
            );
        }
    }
}

#[test]
fn they_come_from_the_environment_directly_or_through_the_file() {
    let (project, agent) = (Project::new(), guarded(BEARER));
    let run = |variable, arguments| {
        Ran::of(
            project
                .team_command(&agent.url, arguments)
                .env(variable, SECRET),
        )
    };
    run("A2A_TCK_BEARER", "").exits(1).omits(SECRET);
    run("A2A_TCK_BEARER", "--help").exits(0).omits(SECRET);
    project.write("a2a-tck.toml", "header = 'Authorization: Bearer ${TOKEN}'");
    run("TOKEN", "").exits(1).omits(SECRET);
    run("OTHER", "").exits(2).says("TOKEN is not set");
    run("OTHER", &format!("-H 'Authorization: Bearer {SECRET}'")).exits(1);
}

#[test]
fn a_password_in_the_target_is_a_credential() {
    let target = Agent::answering(RUDE);
    let with_password = target.url.replace("//", &format!("//me:{SECRET}@"));
    Ran::of(&mut Project::new().team_command(&with_password, "--trace"))
        .exits(1)
        .says("authorization: ")
        .omits(SECRET);
}

#[test]
fn a_malformed_one_is_refused_without_being_repeated() {
    let project = Project::new();
    project
        .run(&format!("--fixture --header {SECRET}"))
        .exits(2)
        .says("Name: value")
        .omits(SECRET);
    project
        .run(&format!("--fixture --bearer '{SECRET}\nx'"))
        .exits(2)
        .says("line break")
        .omits(SECRET);
    project
        .run("--fixture --bearer ''")
        .exits(2)
        .says("is empty");
}

#[test]
fn other_spellings_and_pieces_of_a_token_are_masked() {
    const TOKEN: &str = "Ab+c/dE9f+Gh/iJ7kLm+No/pQ3rSt5uVw==";
    let spellings = [
        TOKEN.replace('+', "%2B").replace('=', "%3D"),
        TOKEN.replace('+', "%2b"),
        TOKEN.replace('+', "&#43;"),
        TOKEN.replace('+', r"\u002B"),
        TOKEN.replace('=', r"\u003d"),
        BASE64_STANDARD.encode(format!("Bearer {TOKEN}")),
        TOKEN[..24].to_owned(),
    ];
    let (project, agent) = (Project::new(), Agent::answering(&spellings.join(" ")));
    let ran = project.check(&agent, &format!("--bearer {TOKEN} {EVERY_OUTPUT}"));
    let snapshot = format!(
        "snapshot --target {} --bearer {TOKEN} --only wire/send --update",
        agent.url
    );
    project.run(&snapshot).exits(0);
    let files = [
        "r.json",
        "r.xml",
        "r.md",
        "r.html",
        "snapshots/wire/send.rest.snapshot",
    ];
    for text in files
        .map(|file| project.read(file))
        .into_iter()
        .chain([ran.text()])
    {
        assert!(text.contains("redacted"));
        assert!(
            !text.contains("iJ7kLm") && !text.contains(&spellings[5][16..28]),
            "{text}"
        );
    }
}

#[test]
fn a_word_that_lacks_its_quotes_is_not_repeated_by_a_usage_error() {
    for command in ["--fixture", "snapshot", "explore", "init"] {
        for option in ["--bearer Bearer", "-H X-Key:", "--start agent"] {
            let ran = Project::new().run(&format!("{command} {option} {SECRET}"));
            ran.exits(2).says("needs quotes").omits(SECRET);
        }
    }
    let ran = Project::new().run(&format!("--webhook-url ftp://me:{SECRET}@localhost"));
    ran.exits(2).says("--webhook-url").omits(SECRET);
}

#[test]
fn a_wrong_password_is_tried_alone_and_with_the_users_name() {
    let agent = Agent::scripted(
        "callers: [{ name: main, basic: 'ann:open-sesame' }]\ncard:\n  \
         securitySchemes: { door: { httpAuthSecurityScheme: { scheme: basic } } }\n  \
         securityRequirements: [{ schemes: { door: {} } }]\n",
    );
    let target = agent.url.replace("//", "//ann:open-sesame@");
    let ran = Project::new().run(&format!(
        "--target {target} --only auth/wrong-credentials --binding rest --trace"
    ));
    let basic = |user| {
        format!(
            "authorization: Basic {}",
            BASE64_STANDARD.encode(format!("{user}:a2a-tck-never-issued"))
        )
    };
    ran.exits(0)
        .says(&basic("ann"))
        .says(&basic("a2a-tck-never-issued"))
        .omits("Bearer");
}
