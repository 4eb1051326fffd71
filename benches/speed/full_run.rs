//! A full run by this kit and by another.

use std::{fs, time::Duration};

use a2a_tck::report::Report;
use serde_json::{Value, json};

use crate::{
    Bench, Result,
    agent::Agent,
    command::{Cost, Input},
    figure::{heading, median, ratio, row, time},
    load::{Request, client},
};

const ROUNDS: usize = 3;
/// An SDK breaks some rules, so a run that went well may also exit with 1.
const VERDICTS: &[i32] = &[0, 1];

/// The agent that the kits run on.
#[derive(Clone, Copy)]
enum Target {
    PythonSdk,
    /// It follows the test conventions, so a kit can run the checks that an echo agent rules out.
    Fixture,
    /// A peer with a fake model.
    Framework(&'static str),
}

/// What one kit's run cost the kit and the agent.
struct Run {
    cost: Cost,
    agent_cpu: Duration,
    /// The model calls of a framework's agent, and the tasks of any other.
    work: u32,
}

pub async fn print(bench: &Bench) -> Result<()> {
    for (target, name, unit) in [
        (Target::PythonSdk, "the Python SDK's agent", "Tasks made"),
        (Target::Fixture, "the fixture", "Tasks made"),
        (Target::Framework("adk"), "Google ADK", "Model calls"),
        (
            Target::Framework("maf"),
            "Microsoft Agent Framework",
            "Model calls",
        ),
    ] {
        heading(&[
            &format!("Full run on {name}"),
            "Time",
            "CPU",
            "Peak memory",
            unit,
        ]);
        compare(bench, target).await?;
    }
    Ok(())
}

impl Run {
    /// Runs a kit on a new agent, since stored tasks slow an agent down. `kit` gets its URL.
    async fn of(bench: &Bench, target: Target, kit: impl Fn(&str) -> Result<Cost>) -> Result<Self> {
        let model_log = Input::new(".log", "")?;
        let agent = match target {
            Target::PythonSdk => Agent::peer(bench, "python", 50)?,
            Target::Fixture => Agent::fixture(bench, &[])?,
            Target::Framework(name) => Agent::framework(bench, name, &model_log.path)?,
        };
        let idle = agent.cpu()?;
        let cost = kit(&agent.url)?;
        let agent_cpu = agent.cpu()? - idle;
        let work = match target {
            Target::PythonSdk | Target::Fixture => stored_tasks(&agent).await?,
            Target::Framework(_) => fs::read_to_string(&model_log.path)?
                .lines()
                .count()
                .try_into()?,
        };
        Ok(Self {
            cost,
            agent_cpu,
            work,
        })
    }

    fn median(runs: &[Self]) -> Self {
        Self {
            cost: Cost::median(&Vec::from_iter(runs.iter().map(|run| run.cost))),
            agent_cpu: median(runs.iter().map(|run| run.agent_cpu)),
            work: median(runs.iter().map(|run| run.work)),
        }
    }

    fn print(&self, name: &str) {
        let [wall, cpu, peak] = self.cost.cells();
        row(&[name, &wall, &cpu, &peak, &self.work.to_string()]);
    }
}

async fn compare(bench: &Bench, target: Target) -> Result<()> {
    let our_kit = |url: &str| Cost::of(&bench.binary, &["--target", url], VERDICTS);
    let mut runs = Vec::new();
    for _ in 0..ROUNDS {
        runs.push(Run::of(bench, target, our_kit).await?);
    }
    let ours = Run::median(&runs);
    ours.print("a2a-tck");
    if let Some(command) = &bench.other_kit {
        let other_kit = |url: &str| {
            Cost::of(
                "env",
                &[&format!("A2A_URL={url}"), "sh", "-c", command],
                VERDICTS,
            )
        };
        let other = Run::of(bench, target, other_kit).await?;
        other.print("The other kit");
        row(&[
            "The other kit's, over ours",
            &ratio(other.cost.wall.div_duration_f64(ours.cost.wall)),
            &ratio(other.cost.cpu.div_duration_f64(ours.cost.cpu)),
            &ratio(other.cost.peak_bytes / ours.cost.peak_bytes),
            &ratio(f64::from(other.work) / f64::from(ours.work)),
        ]);
    }
    let report = traced_run(bench, target).await?;
    let complete = report
        .results
        .iter()
        .filter(|result| result.is_complete())
        .count();
    println!(
        "\nThe agent uses {} of CPU on our run, and has a request to answer for {:.0}% of it. \
         {complete} checks run to their end, with {} messages.",
        time(ours.agent_cpu),
        100.0
            * time_with_agent(&report).div_duration_f64(Duration::from_millis(report.duration_ms)),
        report.messages_sent,
    );
    Ok(())
}

async fn stored_tasks(agent: &Agent) -> Result<u32> {
    let list = Request::jsonrpc(agent, "ListTasks", json!({ "pageSize": 1 }));
    let mut reply: Value = serde_json::from_str(&list.answer(&client()?, "totalSize").await?)?;
    Ok(serde_json::from_value(reply["result"]["totalSize"].take())?)
}

async fn traced_run(bench: &Bench, target: Target) -> Result<Report> {
    let file = Input::new(".json", "")?;
    let report = format!("json={}", file.path);
    let traced_kit = |url: &str| {
        Cost::of(
            &bench.binary,
            &["--target", url, "--trace", "--report", &report],
            VERDICTS,
        )
    };
    Run::of(bench, target, traced_kit).await?;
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
