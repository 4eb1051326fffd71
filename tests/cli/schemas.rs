use std::{env, fs, path::Path};

use serde_json::Value;

use crate::support::*;

fn assert_valid(kind: &str, document: &Value) {
    let schema = Project::new()
        .run(&format!("schema {kind}"))
        .exits(0)
        .json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let errors: Vec<_> = validator
        .iter_errors(document)
        .map(|error| error.to_string())
        .collect();
    assert!(errors.is_empty(), "{kind}: {errors:#?}");
}

#[test]
fn the_committed_schemas_are_current() {
    for kind in ["config", "baseline", "scenario", "report"] {
        let fresh = Project::new()
            .run(&format!("schema {kind}"))
            .exits(0)
            .stdout;
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/json/{kind}.schema.json"));
        if env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&path, &fresh).unwrap();
        }
        assert!(
            fs::read_to_string(&path).unwrap() == fresh,
            "the {kind} schema is stale: run the tests with UPDATE_SCHEMAS=1"
        );
    }
}

#[test]
fn real_files_fit_them() {
    let project = Project::new();
    let arguments = "--trace --report json=report.json --baseline known.json --update-baseline";
    project.check(&Agent::answering(RUDE), arguments).exits(0);
    assert_valid("report", &project.json("report.json"));
    assert_valid("baseline", &project.json("known.json"));
    assert_valid("config", &toml::from_str(&sample("a2a-tck.toml")).unwrap());
    let agent = Agent::answering(POLITE);
    let options = "--jobs 3 --timeout 9 --rate 5 --binding rest --read-only";
    project
        .run(&format!("init --target {} {options}", agent.url))
        .exits(0);
    assert_valid(
        "config",
        &toml::from_str(&project.read("a2a-tck.toml")).unwrap(),
    );
    let source = a2a_tck_schemas::yaml::Source {
        name: "team.yaml",
        text: &sample("team.yaml"),
    };
    source
        .documents()
        .unwrap()
        .iter()
        .for_each(|document| assert_valid("scenario", document));
}
