//! Seeded damage to replies and to scenario files. `SEEDS=100` searches further.

use a2a_tck_schemas::Binding;
use std::{env, fs, ops::Range, path::Path};

use a2a_tck::Suite;
use bytes::Bytes;
use fastrand::Rng;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::server::Server;
use crate::support::{Project, Ran};

fn seeds() -> Range<u64> {
    0..env::var("SEEDS").map_or(1, |it| it.parse().unwrap())
}

/// Replaces or drops one value somewhere inside.
fn damage(value: &mut Value, rng: &mut Rng) {
    let goes_on = rng.u8(..6) > 0;
    match value {
        Value::Object(members) if goes_on && !members.is_empty() => {
            // Damage to the envelope would hide all else.
            let key = members
                .keys()
                .find(|it| *it == "result")
                .or(rng.choice(members.keys()))
                .unwrap()
                .clone();
            match rng.u8(..8) {
                0 => drop(members.remove(&key)),
                _ => damage(&mut members[&key], rng),
            }
        }
        Value::Array(items) if goes_on && !items.is_empty() => {
            damage(rng.choice(items.iter_mut()).unwrap(), rng)
        }
        _ => {
            let odd = json!([
                null, true, -1, 1e300, "", "é/../\u{1b}[2J\u{0}${x}", "TASK_STATE_FAILED",
                [], [[]], [null], {}, [value], { "task": value },
            ]);
            *value = rng.choice(odd.as_array().unwrap()).unwrap().clone();
        }
    }
}

fn damage_piece(form: Binding, piece: Bytes, rng: &mut Rng) -> Bytes {
    if form == Binding::Grpc {
        let mut bytes = piece.to_vec();
        rng.choice(bytes.iter_mut().skip(5))
            .into_iter()
            .for_each(|byte| *byte ^= 1 << rng.u8(..8));
        return bytes.into();
    }
    let damage_line = |line: &str| {
        let lead = if line.starts_with("data: ") {
            "data: "
        } else {
            ""
        };
        let Ok(mut value) = serde_json::from_str(&line[lead.len()..]) else {
            return line.to_owned();
        };
        damage(&mut value, rng);
        format!("{lead}{value}")
    };
    String::from_utf8_lossy(&piece)
        .split('\n')
        .map(damage_line)
        .collect::<Vec<_>>()
        .join("\n")
        .into()
}

#[test]
fn damaged_replies_never_pass_and_never_cause_a_panic() {
    for seed in seeds() {
        let (project, rng) = (Project::new(), Mutex::new(Rng::with_seed(seed)));
        let server = Server::editing(move |form, piece| {
            let rng = &mut *rng.lock();
            if rng.u8(..10) == 0 {
                damage_piece(form, piece, rng)
            } else {
                piece
            }
        });
        let mut command = project.program(&super::kit());
        command.args(["--target", &server.url, "--timeout", "1s", "--trace"]);
        command.args(
            ["json", "junit", "markdown", "html"].map(|kind| format!("--report={kind}={kind}")),
        );
        let ran = Ran::of(&mut command);
        assert!(
            matches!(ran.code, Some(1 | 3)) && ran.stderr.is_empty(),
            "seed {seed}: {}",
            ran.stderr
        );
        assert!(!ran.stdout.contains(['\u{1b}', '\0']), "seed {seed}");
    }
}

#[test]
fn a_damaged_scenario_loads_or_is_refused_with_its_file() {
    const SCRAPS: [&str; 12] = [
        "${",
        "${a.b[",
        "}",
        "$..[?",
        "é",
        ": ",
        "\n- ",
        "*a",
        "\"",
        "[]",
        "null",
        "-99999999999999999999",
    ];
    let read = |name| {
        fs::read_to_string(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("scenarios")
                .join(name),
        )
        .unwrap()
    };
    let files = [
        "subscribe/subscribe.yaml",
        "push/delivery.yaml",
        "list/paging.yaml",
        "jsonrpc/jsonrpc.yaml",
    ]
    .map(read);
    let documents: Vec<_> = files.iter().flat_map(|it| it.split("---\n")).collect();
    let suite = Suite::builtin();
    for mut rng in seeds().map(Rng::with_seed) {
        for _ in 0..300 {
            let mut text = rng
                .choice(&documents)
                .unwrap()
                .replacen("id: ", "id: own-", 1);
            let start = text.floor_char_boundary(rng.usize(..text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..12));
            text.replace_range(start..end, rng.choice(SCRAPS).unwrap());
            if let Err(error) = suite.clone().add_yaml("own.yaml", &text) {
                assert!(error.to_string().contains("own.yaml"), "{error}\n{text}");
            }
        }
    }
}
