//! Files as editors and shells save them.

use a2a_tck_fixture::card_key;

use crate::support::*;

/// With a byte-order mark, CRLF and no final newline.
fn as_windows_saves(text: &str) -> String {
    format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn line_endings_and_a_byte_order_mark_change_no_result() {
    let (project, agent) = (
        Project::new(),
        Agent::scripted(&(script("go away, please") + "policy: { signCard: true }")),
    );
    let files = [
        ("My Config.TOML", sample("a2a-tck.toml")),
        ("team.yaml", sample("team.yaml")),
        ("known.json", sample("baseline.json")),
        ("my card.json", format!("{:#}", agent.fixture.card())),
        ("my key.json", format!("{:#}", card_key(0))),
    ];
    let line = format!(
        "--target {} --config 'My Config.TOML' --binding rest --only team,card \
         --baseline known.json --card 'my card.json' --card-key 'my key.json'",
        agent.url
    );
    let with_lone_returns = |text: &str| text.replace('\n', "\r");
    let reports =
        [str::to_owned, as_windows_saves, with_lone_returns].map(|save: fn(&str) -> String| {
            files
                .iter()
                .for_each(|(name, text)| project.write(name, save(text)));
            project.run(&line).exits(0).says("KNOWN team.greeting");
            outcomes(&project.json("out/report.json"))
        });
    assert_eq!(reports[0], reports[1]);
    assert_eq!(reports[0], reports[2]);
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let project = Project::new();
    project.write("file", utf16("{}"));
    for flag in ["config", "baseline", "card", "card-key", "ca-cert"] {
        project
            .run(&format!("--target {} --{flag} file", dead_url()))
            .exits(2)
            .says("UTF-8");
    }
}

#[test]
fn a_newer_format_is_refused_as_such() {
    let project = Project::new();
    project.write("new.toml", "formatVersion = 2\nnovelty = true");
    project.write("new.json", r#"{ "novelty": true, "formatVersion": 99 }"#);
    project
        .run("--fixture --config new.toml")
        .exits(2)
        .says("upgrade a2a-tck");
    project
        .run("--fixture --baseline new.json --update-baseline")
        .exits(2)
        .says("upgrade a2a-tck");
    assert_eq!(project.json("new.json")["novelty"], true);
}

#[test]
fn a_file_that_is_no_baseline_is_not_overwritten() {
    let project = Project::new();
    for (text, cause) in [
        (r#"{ "name": "my-package" }"#, "unknown field `name`"),
        ("<<<<<<< ours", "not valid JSON"),
        ("[1]", "invalid type"),
    ] {
        project.write("other.json", text);
        project
            .run("--fixture --baseline other.json --update-baseline")
            .exits(2)
            .says("other.json")
            .says(cause);
        assert_eq!(project.read("other.json"), text);
    }
}

#[test]
fn a_bad_key_file_is_refused_with_its_cause() {
    let (project, pair) = (Project::new(), rcgen::KeyPair::generate().unwrap());
    let public = pair.public_key_pem();
    for (text, cause) in [
        (String::new(), "it is empty"),
        (pair.serialize_pem(), "it is a private key"),
        (public[..public.len() / 2].to_owned(), "damaged or cut off"),
        (public.replace("PUBLIC KEY", "X509 CRL"), "BEGIN X509 CRL"),
        (public.replace("-----BEGIN", ""), "has no line `-----BEGIN"),
        ("ssh-ed25519 AAAA me".to_owned(), "OpenSSH"),
        (r#"{ "kty": "EC" }"#.to_owned(), "lacks a member"),
        // Every key of a file counts, so a damaged second one is noticed.
        (format!("{public}-----BEGIN PUBLIC KEY-----"), "damaged"),
    ] {
        project.write("key.pem", text);
        let ran = project.run("--fixture --only card --card-key key.pem");
        ran.exits(2).says("key.pem").says(cause);
    }
    project.write("key.pem", as_windows_saves(&public));
    project
        .run("--fixture --only card --card-key key.pem")
        .exits(0);
}
