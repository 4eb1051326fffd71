//! The lines that show calls and findings as they happen.

use std::{fmt::Write, sync::mpsc::SyncSender};

use a2a_tck_schemas::Version;
use anstyle::AnsiColor;

use crate::{
    Level,
    protocol::task::{self, Event, Phase},
    report::{BOLD, DIM, Finding, VersionedBinding, printable},
    traffic::{End, Exchange, Payload, dialect},
};

pub(super) struct Log(pub SyncSender<String>);

impl Log {
    /// It quotes nothing that was sent, and so needs no masking.
    pub(super) fn call(&self, exchange: &Exchange, broken_rules: &[&str]) {
        let on = VersionedBinding {
            binding: exchange.binding,
            version: exchange.version,
        };
        let (name, took) = (exchange.name(), exchange.duration().as_millis());
        let mut what = format!("{name}: {}", outcome(exchange));
        if exchange.version == Version::V0_3 {
            what = dialect::with_names_of_0_3(&what);
        }
        let at = exchange.started.as_secs_f64();
        let mut line = format!("{at:8.3} s  {on:<11} {what}, {took} ms");
        if !broken_rules.is_empty() {
            let _ = write!(line, "  {BOLD}{}{BOLD:#}", broken_rules.join(" "));
        }
        self.write(line);
    }

    pub(super) fn finding(&self, finding: &Finding) {
        let color = match finding.level {
            Level::Must => AnsiColor::Red,
            Level::Should => AnsiColor::Yellow,
        };
        let (style, level) = (color.on_default().bold(), finding.level.to_string());
        self.write(format!(
            "{:12}{style}{}{style:#} {BOLD}{}{BOLD:#}, broken by the {}: {}",
            "",
            level.to_uppercase(),
            finding.rule,
            finding.party,
            printable(&finding.message)
        ));
    }

    pub(super) fn not_judged(&self, why: &str) {
        self.write(format!(
            "{:12}{DIM}not judged: {}{DIM:#}",
            "",
            printable(why)
        ));
    }

    fn write(&self, mut line: String) {
        line.push('\n');
        let _ = self.0.try_send(line);
    }
}

fn outcome(exchange: &Exchange) -> String {
    let last_event = exchange.last_event();
    let last = exchange.reply.as_ref().or(last_event.as_ref());
    let mut outcome = match last.map(|last| &last.payload) {
        Some(Payload::Result(result)) => match exchange.event_in(result) {
            Some(event) if event.phase().is_some_and(|it| it != Phase::Unknown) => {
                task::state(event.body()).to_owned()
            }
            event => event.map_or("result", Event::kind).to_owned(),
        },
        Some(Payload::Error(error)) => match error.kind {
            Some(kind) => kind.to_string(),
            None => format!("error {}", error.code),
        },
        Some(Payload::Unreadable(_)) => "unreadable".to_owned(),
        None => "no reply".to_owned(),
    };
    if let events @ 2.. = exchange.frames.len() {
        outcome += &format!(" after {events} events");
    }
    if exchange.end == End::Dropped {
        outcome += ", the client hung up";
    }
    outcome
}
