//! `a2a-tck client`: judge a client by what it sends to the fixture.

use std::{process::ExitCode, time::Instant};

use clap::ArgMatches;

use super::{
    Failure,
    client_command::ClientCommand,
    options::{self, ReportOptions},
    publisher::Publisher,
    serve::AgentOptions,
    signals::Stop,
};
use crate::{Settings, client::ClientRun};

#[derive(clap::Args)]
#[command(mut_arg("command", |command| command.required(true)))]
pub(super) struct Args {
    #[command(flatten)]
    client: ClientCommand,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    reporting: ReportOptions,
}

pub(super) async fn run(args: Args, given: &ArgMatches) -> Result<ExitCode, Failure> {
    let stop = Stop::on_signals_or_hang_up()?;
    // Tests delete the agents that they make, and the calls to those are judged too.
    let fixture = args.agent.builder()?.keep_deleted_agents().start().await?;
    let mut settings = Settings::new(fixture.url().parse()?);
    args.client.select_in(&mut settings);
    settings.trace = args.reporting.trace;
    let checks = ClientRun::new(settings.clone())?;
    let publisher = Publisher::new(
        args.reporting,
        checks.suite(),
        &settings,
        &options::named_files::<Args>(given),
    )?;

    let began = Instant::now();
    let variables = [
        ("A2A_URL", fixture.url()),
        ("A2A_CARD_URL", &fixture.urls().card),
        ("A2A_CONTROL_URL", &fixture.control_url()),
    ];
    let ending = args.client.run(&variables, &stop).await?;

    fixture.restore_deleted_agents();
    let mut report = checks.judge(&fixture, ending.failure()).await;
    report.target = format!("the client `{}`", args.client.program_name());
    report.duration_ms = began.elapsed().as_millis() as u64;
    ending.note_in(&mut report);
    publisher.publish(report)
}
