//! A full run by this kit and by another.

use std::{fs, time::Duration};

use a2a_tck::report::Report;

use crate::{
    Bench, Result,
    agent::Agent,
    command::{Cost, Input},
    figure::{heading, median, ratio, row, time},
};

const ROUNDS: usize = 3;
/// An SDK breaks some rules, so a run that went well may also exit with 1.
const VERDICTS: &[i32] = &[0, 1];

/// Each run gets a new agent, since stored tasks slow it down.
type Start<'a> = &'a dyn Fn() -> Result<Agent>;

pub fn print(bench: &Bench) -> Result<()> {
    compare(bench, "the Python SDK's agent", &|| {
        Agent::peer(bench, "python", 50)
    })?;
    // It follows the test conventions, so a kit can run the checks that an echo agent rules out.
    compare(bench, "the fixture", &|| Agent::fixture(bench, &[]))
}

fn compare(bench: &Bench, name: &str, start: Start) -> Result<()> {
    heading(&[&format!("Full run on {name}"), "Time", "CPU", "Peak memory"]);
    let (mut costs, mut agent_cpu) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let agent = start()?;
        let idle = agent.cpu()?;
        costs.push(Cost::of(
            &bench.binary,
            &["--target", &agent.url],
            VERDICTS,
        )?);
        agent_cpu.push(agent.cpu()? - idle);
    }
    let ours = Cost::median(&costs);
    ours.print("a2a-tck");
    if let Some(command) = &bench.other_kit {
        let agent = start()?;
        let url = format!("A2A_URL={}", agent.url);
        let other = Cost::of("env", &[&url, "sh", "-c", command], VERDICTS)?;
        other.print("The other kit");
        row(&[
            "The other kit's, over ours",
            &ratio(other.wall.div_duration_f64(ours.wall)),
            &ratio(other.cpu.div_duration_f64(ours.cpu)),
            &ratio(other.peak_bytes / ours.peak_bytes),
        ]);
    }
    let report = traced_run(bench, start)?;
    let complete = report
        .results
        .iter()
        .filter(|result| result.is_complete())
        .count();
    println!(
        "\nThe agent uses {} of CPU on our run, and has a request to answer for {:.0}% of it. \
         {complete} checks run to their end, with {} messages.",
        time(median(agent_cpu)),
        100.0
            * time_with_agent(&report).div_duration_f64(Duration::from_millis(report.duration_ms)),
        report.messages_sent,
    );
    Ok(())
}

fn traced_run(bench: &Bench, start: Start) -> Result<Report> {
    let (agent, file) = (start()?, Input::new(".json", "")?);
    let report = format!("json={}", file.path);
    Cost::of(
        &bench.binary,
        &["--target", &agent.url, "--trace", "--report", &report],
        VERDICTS,
    )?;
    Ok(serde_json::from_slice(&fs::read(&file.path)?)?)
}

/// The time during which at least one exchange was open.
fn time_with_agent(report: &Report) -> Duration {
    let exchanges = report.results.iter().flat_map(|result| &result.exchanges);
    let mut spans: Vec<_> = exchanges
        .map(|it| (it.started_ms, it.started_ms + it.duration_ms))
        .collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut total, mut reached) = (0.0, 0.0_f64);
    for (start, end) in spans {
        total += (end - start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    Duration::from_secs_f64(total / 1000.0)
}
