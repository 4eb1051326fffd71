//! Each rule for clients against a request that breaks it, and legal requests against all rules.

use std::collections::BTreeSet;

use a2a_tck_fixture::Fixture;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::ClientRun;
use crate::{Binding, Settings, Suite, http::Network, report::Report};

/// A test of `tests.yaml`, which explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    #[serde(default)]
    quirks: Vec<String>,
    script: Option<Value>,
    #[serde(default)]
    breaks: BTreeSet<String>,
    problem: Option<String>,
    requests: Vec<Request>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    to: String,
    #[serde(default)]
    headers: serde_json::Map<String, Value>,
    call: Option<String>,
    json: Option<Value>,
    text: Option<String>,
    bytes: Option<Vec<u8>>,
}

fn cases() -> Vec<Case> {
    serde_saphyr::from_str(include_str!("tests.yaml")).unwrap()
}

impl Request {
    fn body(&self) -> Vec<u8> {
        let json = match &self.call {
            Some(method) => {
                Some(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": self.json }))
            }
            None => self.json.clone(),
        };
        let text = json.map(|it| it.to_string()).or(self.text.clone());
        text.map(String::into_bytes)
            .or(self.bytes.clone())
            .unwrap_or_default()
    }

    async fn send(&self, fixture: &Fixture) {
        let (verb, path) = self.to.split_once(' ').unwrap();
        let (mut url, mut verb) = (format!("{}{path}", fixture.url()), verb);
        let mut label = if path.starts_with("/rest") {
            "application/a2a+json"
        } else {
            "application/json"
        };
        let mut binding = Binding::Rest;
        if verb == "GRPC" {
            url = format!(
                "http://{}/lf.a2a.v1.A2AService/{path}",
                fixture.urls().grpc.unwrap()
            );
            (verb, label, binding) = ("POST", "application/grpc", Binding::Grpc);
        }
        let mut headers = json!({ "a2a-version": "1.0", "content-type": label })
            .as_object()
            .cloned()
            .unwrap();
        headers.extend(self.headers.clone());
        let url: Url = url.parse().unwrap();
        let client = Network::new(Settings::new(url.clone())).client(binding, &url);
        let mut request = client.unwrap().request(verb.parse().unwrap(), url);
        for (name, values) in headers {
            let values = values.as_array().cloned().unwrap_or_else(|| vec![values]);
            request = values
                .iter()
                .filter_map(Value::as_str)
                .fold(request, |it, value| it.header(&name, value));
        }
        let task = fixture
            .journal()
            .requests
            .into_iter()
            .find_map(|it| it.outcome.task_id);
        let body = match String::from_utf8(self.body()) {
            Ok(text) => text
                .replace("$TASK", &task.unwrap_or_default())
                .into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        request
            .body(body)
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap();
    }
}

async fn judge(case: &Case) -> Report {
    let mut builder = case
        .quirks
        .iter()
        .fold(Fixture::builder(), |it, name| it.quirk(name));
    builder = case
        .script
        .iter()
        .fold(builder, |it, script| it.script(script.to_string()));
    let fixture = builder.start().await.unwrap();
    let mut settings = Settings::new(fixture.url().parse().unwrap());
    settings.trace = true;
    for request in &case.requests {
        request.send(&fixture).await;
    }
    ClientRun::new(settings)
        .unwrap()
        .judge(&fixture, None)
        .await
}

#[tokio::test]
async fn requests_break_exactly_the_rules_that_they_name() {
    let mut failures = Vec::new();
    for case in cases() {
        let report = judge(&case).await;
        let findings: Vec<_> = report.results.iter().flat_map(|it| &it.findings).collect();
        let broken: BTreeSet<_> = findings.iter().map(|it| it.rule.clone()).collect();
        if broken != case.breaks {
            let messages: Vec<_> = findings.iter().map(|it| (&it.rule, &it.message)).collect();
            failures.push(format!("{}: {messages:?}", case.name));
        }
        match (&report.problem, &case.problem) {
            (Some(problem), Some(words)) if problem.message.contains(words) => {}
            (None, None) => {}
            (problem, _) => failures.push(format!("{}: {problem:?}", case.name)),
        }
        assert!(
            !json!(report).to_string().contains("s3cret"),
            "{}",
            case.name
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_rule_for_clients_has_a_request_that_breaks_it() {
    let suite = Suite::builtin();
    let rules = suite
        .rules()
        .map(|it| it.id.clone())
        .filter(|id| id.starts_with("client."));
    let broken: BTreeSet<_> = cases().into_iter().flat_map(|it| it.breaks).collect();
    assert_eq!(broken, rules.collect());
}
