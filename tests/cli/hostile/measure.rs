//! Peak memory and time of whole runs against each bad reply. It is run by hand, as
//! `docs/limits.md` says.

use std::env;

use a2a_tck_schemas::Operation;

use super::{
    Place,
    bad_reply::{BadReply::*, MIB},
    large, misbehaving, webhooks,
};
use crate::support::{Project, Ran};

const MOST_MIB: usize = 1024;

/// Prints one line, and gives the name if the run took too much memory. `CASES` picks by name.
fn measure<T>(
    name: String,
    options: &str,
    start: impl FnOnce() -> T,
    url: impl Fn(&T) -> &str,
) -> Option<String> {
    let wanted = regex::Regex::new(&env::var("CASES").unwrap_or_default()).unwrap();
    wanted.find(&name)?;
    let (project, target) = (Project::new(), start());
    let mut command = project.program("time");
    command.args([
        "-qo",
        "usage",
        "-f",
        "%M %e %U",
        &super::kit(),
        "--target",
        url(&target),
        "--report",
        "json=report.json",
    ]);
    let ran = Ran::of(command.args(options.split_whitespace())).omits("panicked");
    let usage = project.read("usage");
    let usage: Vec<_> = usage.split_whitespace().collect();
    let mib = usage[0].parse::<usize>().unwrap() / 1024;
    println!(
        "{name:<44} exit {:?} {mib:>5} MiB {:>7} s, {:>6} s of CPU",
        ran.code, usage[1], usage[2]
    );
    if env::var_os("SHOW").is_some() {
        println!("{}", ran.text());
    }
    (mib >= MOST_MIB).then_some(name)
}

#[test]
#[ignore = "it takes minutes, and needs GNU time"]
fn no_run_takes_much_memory() {
    let anywhere = [
        Hang,
        Drip,
        Stall,
        Flood,
        Reset,
        RedirectLoop,
        Nest,
        Bomb,
        BadUtf8,
        DuplicateKeys,
        HugeHeader,
        Parts(50_000),
        Parts(2_000_000),
        Files(500),
        Files(5000),
        Files(30_000),
        Text(MIB / 10),
        Text(10 * MIB),
        Text(30 * MIB),
        Details(30_000),
        Details(100_000),
    ];
    let only = [
        Operation::SendMessage,
        Operation::SendStreamingMessage,
        Operation::GetTask,
        Operation::ListTasks,
    ];
    let places = [Place::Card, Place::Everywhere]
        .into_iter()
        .chain(only.map(Place::Only));
    let mut cases: Vec<_> = places
        .flat_map(|place| anywhere.map(|it| (it, place)))
        .collect();
    let endless = [
        StreamForEver,
        FloodEvents(1),
        FloodEvents(4),
        FloodEvents(1000),
        FloodEvents(50_000),
    ];
    cases.extend(endless.map(|it| (it, Place::Only(Operation::SendStreamingMessage))));
    cases.push((PageForEver, Place::Only(Operation::ListTasks)));
    let mut heavy = Vec::new();
    for (bad_reply, place) in cases {
        let name = format!("{bad_reply:?} {place:?}");
        heavy.extend(measure(
            name,
            bad_reply.timeout_options(),
            || misbehaving(bad_reply, place),
            |it| &it.url,
        ));
    }
    for parts in [1, 10_000, 1_000_000] {
        heavy.extend(measure(
            format!("Webhooks({parts})"),
            "",
            || webhooks::flooding(parts),
            |it| &it.url,
        ));
    }
    for (length, pieces) in [
        (MIB / 10, 1),
        (MIB, 1),
        (10 * MIB, 1),
        (1, 10_000),
        (1, 100_000),
    ] {
        let (name, options) = match pieces {
            1 => (format!("Legal part of {length} bytes"), "--timeout 5m"),
            _ => (
                format!("Legal stream of {pieces} events"),
                "--scenarios team.yaml --only team/manners",
            ),
        };
        heavy.extend(measure(
            name,
            options,
            || large::agent(length, pieces),
            |it| &it.url,
        ));
    }
    for remarks in [1, 100, 1000, 5000] {
        let name = format!("Legal history of {remarks} messages");
        heavy.extend(measure(
            name,
            "--timeout 5m",
            || large::talkative(remarks),
            |it| &it.url,
        ));
    }
    assert_eq!(heavy, [""; 0]);
}
