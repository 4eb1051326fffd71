//! Nothing is left out: each rule can fail, and each part of the protocol is exercised.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use a2a_tck::{
    Binding, Level, Suite, Version,
    report::{Evidence, Report},
};
use a2a_tck_fixture::{faults, quirks};
use a2a_tck_schemas::{ErrorKind, Operation, descriptor, json_schema};
use libtest_mimic::{Failed, Trial};
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::Value;

use crate::{
    self_check::SET_UPS,
    subject::{PROTOCOLS, SUITE, Subject, errors, rules_in, verdict, wrong_findings},
};

static ON_DEMAND: LazyLock<Report> = LazyLock::new(|| {
    let mut suite = Suite::clone(&SUITE);
    suite
        .add_yaml("errors.yaml", include_str!("errors.yaml"))
        .unwrap();
    let (suite, only) = (Arc::new(suite), vec!["fixture/errors".to_owned()]);
    Subject {
        suite,
        only,
        trace: true,
        ..Subject::default()
    }
    .run()
});

pub fn trials() -> Vec<Trial> {
    vec![
        Trial::test(
            "ledger::every_rule_has_a_check_and_a_fault",
            every_rule_has_a_check_and_a_fault,
        ),
        Trial::test(
            "ledger::faults_and_quirks_cite_real_rules",
            faults_and_quirks_cite_real_rules,
        ),
        Trial::test(
            "ledger::a_rule_of_both_versions_has_each_one_s_section",
            every_version_has_its_section,
        ),
        Trial::test("exercised::all_of_0_3", all_of_0_3),
        Trial::test("exercised::every_operation", every_operation),
        Trial::test("exercised::every_error", every_error),
        Trial::test("exercised::every_enum_value", every_enum_value),
        Trial::test("exercised::every_request_field", every_request_field),
    ]
}

fn every_rule_has_a_check_and_a_fault() -> Result<(), Failed> {
    let mut gaps = Vec::new();
    for rule in SUITE.rules().filter(|it| !it.id.starts_with("client.")) {
        for &version in &rule.versions {
            let mut citing = SUITE
                .scenarios()
                .iter()
                .filter(|it| it.rules.contains(&rule.id));
            if !citing.any(|scenario| scenario.versions.contains(&version)) {
                gaps.push(format!("no scenario of {version} cites {}", rule.id));
            }
            let mut tripped = faults().iter().flat_map(|fault| rules_in(fault, version));
            if !tripped.any(|it| it.id == rule.id) {
                gaps.push(format!("no fault trips {} in {version}", rule.id));
            }
        }
    }
    verdict(gaps)
}

fn faults_and_quirks_cite_real_rules() -> Result<(), Failed> {
    let is_should = |id: &str, versions: &[Version]| {
        let newest = versions.iter().max().copied().unwrap_or_default();
        let rule = SUITE.rule(id);
        let level = rule.map(|rule| rule.in_version(newest).map_or(rule.level, |it| it.level));
        level == Some(Level::Should)
    };
    let of_faults = faults()
        .iter()
        .flat_map(|it| &it.rules)
        .filter(|id| SUITE.rule(id).is_none());
    let of_quirks = quirks().iter().flat_map(|quirk| {
        quirk
            .rules
            .iter()
            .filter(|id| !is_should(id, &quirk.versions))
    });
    let of_faults = of_faults.map(|id| format!("a fault cites {id}, which is no rule"));
    verdict(
        of_faults
            .chain(of_quirks.map(|id| format!("a quirk cites {id}, which is no `should` rule"))),
    )
}

fn every_version_has_its_section() -> Result<(), Failed> {
    let shared = SUITE.rules().filter(|rule| rule.versions.len() > 1);
    let lacking = shared.filter(|rule| serde_json::json!(rule)["in"]["0.3"].is_null());
    verdict(lacking.map(|rule| format!("{} has no section of 0.3", rule.id)))
}

fn exchanges() -> impl Iterator<Item = &'static Evidence> {
    exchanges_in(Version::V1_0)
}

fn exchanges_in(version: Version) -> impl Iterator<Item = &'static Evidence> {
    let reports = SET_UPS.iter().map(|it| it.report()).chain([&*ON_DEMAND]);
    reports
        .flat_map(|it| &it.results)
        .filter(move |result| result.protocol_version == version)
        .flat_map(|it| &it.exchanges)
}

/// Each JSON-RPC response and event. That binding has an exact name for everything.
fn responses() -> impl Iterator<Item = (&'static Evidence, Value)> {
    exchanges()
        .filter(|it| it.binding == Binding::JsonRpc)
        .flat_map(|exchange| {
            let texts = exchange
                .events
                .iter()
                .map(|it| &it.data)
                .chain([&exchange.response.body]);
            texts.filter_map(move |text| Some((exchange, serde_json::from_str(text).ok()?)))
        })
}

fn every_operation() -> Result<(), Failed> {
    let pairs = Operation::ALL
        .iter()
        .flat_map(|it| PROTOCOLS.map(|binding| (it.name(), binding)));
    let is_called = |(name, binding): &(&str, Binding)| {
        exchanges().any(|it| it.operation == *name && it.binding == *binding)
    };
    verdict(
        pairs
            .filter(|it| !is_called(it))
            .map(|(name, binding)| format!("{name} is never called on {binding}")),
    )
}

fn every_error() -> Result<(), Failed> {
    let codes: BTreeSet<_> = responses()
        .filter_map(|(_, it)| it["error"]["code"].as_i64())
        .collect();
    let unseen = ErrorKind::ALL
        .iter()
        .filter(|it| !codes.contains(&it.jsonrpc_code()));
    let unseen = unseen.map(|it| format!("{it} never comes back")).collect();
    verdict(
        [
            unseen,
            wrong_findings(&ON_DEMAND, |_| true),
            errors(&ON_DEMAND),
        ]
        .concat(),
    )
}

/// Every method is called, and every state and error code comes back.
fn all_of_0_3() -> Result<(), Failed> {
    let mut seen = BTreeSet::new();
    for exchange in exchanges_in(Version::V0_3) {
        let events = exchange.events.iter().map(|event| &event.data);
        for text in events.chain([&exchange.request.body, &exchange.response.body]) {
            let json: Value = serde_json::from_str(text).unwrap_or_default();
            let facts = [
                &json["method"],
                &json["error"]["code"],
                &json["result"]["status"]["state"],
            ];
            seen.extend(facts.map(Value::to_string));
        }
    }
    let schema: Value = serde_json::from_str(json_schema::WIRE_0_3).unwrap();
    let states = schema["$defs"]["Status"]["properties"]["state"]["enum"]
        .as_array()
        .unwrap();
    let methods = Operation::ALL
        .iter()
        .filter_map(|it| it.method_in(Version::V0_3));
    let codes = ErrorKind::ALL.iter().map(|it| it.jsonrpc_code());
    let codes = codes.filter(|code| !(-32099..-32007).contains(code));
    let wanted = (states.iter().cloned())
        .chain(methods.map(Value::from))
        .chain(codes.map(Value::from));
    let unseen = wanted.filter(|it| !seen.contains(&it.to_string()));
    verdict(unseen.map(|it| format!("{it} never occurs")))
}

fn every_enum_value() -> Result<(), Failed> {
    let mut seen = BTreeSet::new();
    for (exchange, response) in responses() {
        if let Ok(operation) = exchange.operation.parse::<Operation>() {
            collect(&operation.response(), &response["result"], &mut seen);
        }
    }
    let enums = descriptor::pool()
        .all_enums()
        .filter(|it| it.package_name() == descriptor::PACKAGE);
    let values: Vec<_> = enums
        .flat_map(|it| it.values().collect::<Vec<_>>())
        .collect();
    // An unset value is never legal in a reply.
    let unseen = values
        .iter()
        .filter(|it| it.number() != 0 && !seen.contains(it.name()));
    verdict(unseen.map(|it| format!("{} never comes back", it.name())))
}

fn every_request_field() -> Result<(), Failed> {
    let (mut wanted, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for operation in Operation::ALL {
        fields_under(&operation.request(), &mut wanted);
    }
    for exchange in exchanges().filter(|it| it.binding == Binding::JsonRpc) {
        let request: Value = serde_json::from_str(&exchange.request.body).unwrap_or_default();
        if let Ok(operation) = exchange.operation.parse::<Operation>() {
            collect(&operation.request(), &request["params"], &mut seen);
        }
    }
    verdict(
        wanted
            .difference(&seen)
            .map(|it| format!("{it} is never sent")),
    )
}

fn own_message(kind: &Kind) -> Option<&MessageDescriptor> {
    kind.as_message()
        .filter(|it| it.package_name() == descriptor::PACKAGE)
}

fn fields_under(message: &MessageDescriptor, names: &mut BTreeSet<String>) {
    for field in message.fields() {
        names.insert(field.full_name().to_owned());
        own_message(&field.kind()).inspect(|it| fields_under(it, names));
    }
}

/// Adds the names of the fields that are present in `json`, and of their enum values.
fn collect(message: &MessageDescriptor, json: &Value, names: &mut BTreeSet<String>) {
    for field in message.fields() {
        let Some(value) = json.get(field.json_name()) else {
            continue;
        };
        names.insert(field.full_name().to_owned());
        let kind = field.kind();
        for item in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            names.extend(kind.as_enum().and(item.as_str()).map(str::to_owned));
            own_message(&kind).inspect(|it| collect(it, item, names));
        }
    }
}
