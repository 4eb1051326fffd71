//! The report for people, with ANSI styles that the caller strips where they cannot be shown.

use anstyle::{AnsiColor, Style};

use super::{
    Evidence, HttpPart, ScenarioResult, Verdict,
    cause::{Cause, Severity},
    review::Review,
    tally::Status,
    text::counted,
};
use crate::printable::printable;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const COMMAND: Style = AnsiColor::Cyan.on_default();
const LABEL_WIDTH: usize = 10;
const INDENT: &str = "  ";
/// Without `--verbose`, details are left out to keep the report within this many lines.
const MOST_LINES: usize = 120;
/// Where a rule's one line is cut if the terminal has no width, as in a CI log.
const LOG_WIDTH: usize = 160;

/// How much the terminal report shows, and how wide.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The column at which prose wraps. Unset, no line is broken.
    pub width: Option<usize>,
    /// List every check, and show every cause in full.
    pub verbose: bool,
    /// List every check with its exchanges.
    pub trace: bool,
}

/// The report for a terminal. The last screen holds each broken rule, the verdict and the next step.
pub(crate) fn render(review: &Review, layout: Layout) -> String {
    let (mut start, mut end) = (Page::new(layout), Page::new(layout));
    let kit = format!("a2a-tck {}:", review.report.kit_version);
    let subject = review.subject();
    start.line(format!(
        "{DIM}{kit}{DIM:#} {BOLD}{}{BOLD:#}",
        printable(&subject)
    ));
    if layout.verbose || layout.trace {
        start.line("");
        review
            .report
            .exchanges
            .iter()
            .for_each(|it| start.exchange(it));
        for result in &review.report.results {
            start.check(result, Status::of(result, review.policy));
        }
    }
    let (findings, others): (Vec<_>, _) = review.causes.iter().partition(|it| it.level.is_some());
    for cause in others {
        end.block(cause, false);
    }
    end.list("Notes", &review.report.notes);
    end.list("Not exercised", &review.hints);
    end.table(review);
    end.broken_rules(review);
    end.verdict(review);
    if layout.verbose {
        findings.iter().for_each(|cause| start.block(cause, true));
    } else {
        start.findings_within(&findings, MOST_LINES.saturating_sub(1 + end.lines.len()));
    }
    let lines = start.lines.into_iter().chain(end.lines);
    lines.map(|line| line + "\n").collect()
}

/// Exchanges as `--trace` shows them.
pub(crate) fn trace(exchanges: &[Evidence]) -> String {
    let mut page = Page::new(Layout::default());
    exchanges
        .iter()
        .for_each(|exchange| page.exchange(exchange));
    page.lines.into_iter().map(|line| line + "\n").collect()
}

struct Page {
    lines: Vec<String>,
    layout: Layout,
}

impl Page {
    fn new(layout: Layout) -> Self {
        let lines = Vec::new();
        Self { lines, layout }
    }

    fn line(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn heading(&mut self, heading: &str) {
        self.line("");
        self.line(format!("{BOLD}{heading}{BOLD:#}"));
    }

    /// Outside text after a lead, with further lines indented to its first word.
    fn prose(&mut self, lead: &str, text: &str) {
        let (text, indent) = (printable(text), lead.len());
        let room = |width: usize| width.saturating_sub(indent).max(20);
        let mut lead = lead;
        for line in wrap(&text, self.layout.width.map(room)) {
            // A CI runner takes a line that starts with `::` for a command.
            let escape = if line.trim_start().starts_with("::") {
                "\\"
            } else {
                ""
            };
            self.line(format!("{DIM}{lead:indent$}{DIM:#}{escape}{line}"));
            lead = "";
        }
    }

    /// Commands are never wrapped, so that they can be pasted.
    fn commands(&mut self, mut label: &str, style: Style, lines: &[String]) {
        for line in lines {
            let line = printable(line);
            self.line(format!(
                "{INDENT}{DIM}{label:LABEL_WIDTH$}{DIM:#}{style}{line}{style:#}"
            ));
            label = "";
        }
    }

    fn check(&mut self, result: &ScenarioResult, status: Status) {
        let (style, on) = (status_style(status), result.versioned_binding());
        let reason = result.reason.as_ref().map(|why| format!(": {why}"));
        self.line(format!(
            "{style}{status:<14}{style:#} {on:<7} {}{DIM}{}{DIM:#}",
            printable(&result.scenario),
            printable(&reason.unwrap_or_default())
        ));
        if self.layout.trace {
            result.exchanges.iter().for_each(|it| self.exchange(it));
        }
    }

    /// An exchange in the manner of `curl --verbose`. Each line starts with a mark of the kit's, so
    /// that none of the agent's can pass for the report's.
    fn exchange(&mut self, exchange: &Evidence) {
        let part = |part: &HttpPart| {
            let headers = part
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}"));
            Vec::from_iter(headers.chain(part.body.lines().map(str::to_owned)))
        };
        let mut add = |mark: char, lines: Vec<String>| {
            for line in lines {
                self.line(format!("{INDENT}{DIM}{mark}{DIM:#} {}", printable(&line)));
            }
        };
        let (at, duration) = (exchange.started_ms, exchange.duration_ms);
        add(
            '*',
            vec![format!(
                "{}, at {at:.1} ms for {duration:.1} ms",
                exchange.operation
            )],
        );
        add('*', Vec::from_iter(exchange.note.clone()));
        add('>', vec![format!("{} {}", exchange.method, exchange.url)]);
        add('>', part(&exchange.request));
        add(
            '<',
            Vec::from_iter(exchange.status.map(|status| format!("HTTP {status}"))),
        );
        add('<', part(&exchange.response));
        let events = exchange.events.iter();
        add(
            '<',
            events
                .map(|it| format!("[{:.1} ms] {}", it.at_ms, it.data))
                .collect(),
        );
        if let omitted @ 1.. = exchange.events_omitted {
            add(
                '*',
                vec![format!("{omitted} events from the middle are not shown")],
            );
        }
        add('*', Vec::from_iter(exchange.ending.clone()));
        self.line("");
    }

    /// As much of the findings as fits in `room` lines: the failures in order, with their curl
    /// lines if all of those fit too, and then a line for each known rule.
    fn findings_within(&mut self, findings: &[&Cause], room: usize) {
        const CLOSING_LINES: usize = 2;
        let limit = self.lines.len() + room.saturating_sub(CLOSING_LINES);
        let with = |severity| findings.iter().filter(move |it| it.severity == severity);
        let mut in_full = Self::new(self.layout);
        with(Severity::Fail).for_each(|cause| in_full.block(cause, true));
        let has_curl = self.lines.len() + in_full.lines.len() <= limit;
        let (mut shown, mut left_out) = (0, Vec::new());
        for cause in with(Severity::Fail) {
            let before = self.lines.len();
            self.block(cause, has_curl);
            if self.lines.len() > limit && shown > 0 {
                self.lines.truncate(before);
                break;
            }
            shown += 1;
        }
        let known = with(Severity::Known).count();
        if known > 0 && self.lines.len() + known < limit {
            self.line("");
            with(Severity::Known).for_each(|it| self.one_line("", "KNOWN", it, 0));
        } else if known > 0 {
            left_out.push(counted(known, "known cause"));
        }
        for (count, noun) in [
            (with(Severity::Fail).count() - shown, "more failure"),
            (with(Severity::Warn).count(), "warning"),
        ] {
            left_out.extend((count > 0).then(|| counted(count, noun)));
        }
        if left_out.is_empty() && !has_curl {
            left_out.push("the failures".to_owned());
        }
        if !left_out.is_empty() {
            self.line("");
            self.line(format!(
                "{DIM}--verbose shows {} in full{}.{DIM:#}",
                left_out.join(" and "),
                if has_curl { "" } else { ", and curl lines" }
            ));
        }
    }

    fn block(&mut self, cause: &Cause, has_curl: bool) {
        const MOST_DETAILS: usize = 8;
        let (style, citation) = (severity_style(cause.severity), cause.citation());
        let gap = if citation.is_empty() { "" } else { "  " };
        self.line("");
        self.line(format!(
            "{style}{}{style:#} {BOLD}{}{BOLD:#}{gap}{DIM}{}{DIM:#}",
            cause.severity,
            printable(cause.title),
            printable(&citation)
        ));
        self.prose(INDENT, &cause.statement);
        let mut facts = cause.facts();
        if !self.layout.verbose && cause.details.len() > MOST_DETAILS {
            let more = format!(
                "{} more, which --verbose lists",
                cause.details.len() - MOST_DETAILS
            );
            facts.splice(MOST_DETAILS..cause.details.len(), [("and", more)]);
        }
        for (label, text) in facts {
            self.prose(&format!("{INDENT}{label:LABEL_WIDTH$}"), &text);
        }
        self.commands("run", COMMAND, cause.rerun.as_slice());
        if has_curl {
            self.commands("curl", DIM, &cause.curl);
        }
    }

    fn one_line(&mut self, indent: &str, label: &str, cause: &Cause, title_width: usize) {
        let (style, title) = (severity_style(cause.severity), printable(cause.title));
        let used = indent.len() + label.len() + title.len().max(title_width) + 3;
        let room = self.layout.width.unwrap_or(LOG_WIDTH).saturating_sub(used);
        let summary = printable(cause.summary());
        let summary = console::truncate_str(&summary, room.max(20), "…");
        self.line(format!(
            "{indent}{style}{label}{style:#} {BOLD}{title:title_width$}{BOLD:#}  {summary}"
        ));
    }

    fn list(&mut self, heading: &str, items: &[String]) {
        if !items.is_empty() {
            self.heading(heading);
            items.iter().for_each(|item| self.prose("  - ", item));
        }
    }

    fn table(&mut self, review: &Review) {
        let Some(first) = review.tallies.iter().map(|tally| tally.label().len()).max() else {
            return;
        };
        let columns = Status::columns(review.policy);
        let heads: String = columns.iter().map(|column| format!("  {column}")).collect();
        self.line("");
        self.line(format!("{:first$}{DIM}{heads}{DIM:#}", ""));
        for tally in &review.tallies {
            let cell = |&column: &Status| {
                let (count, width) = (tally.counts[&column], column.to_string().len());
                let style = if count == 0 {
                    DIM
                } else {
                    status_style(column)
                };
                format!("  {style}{count:>width$}{style:#}")
            };
            let cells: String = columns.iter().map(cell).collect();
            self.line(format!("{:first$}{cells}", tally.label()));
        }
    }

    fn broken_rules(&mut self, review: &Review) {
        let rules = review.causes.iter().filter(|cause| cause.is_new_finding());
        let title_width = rules.map(|cause| cause.title.len()).max().unwrap_or(0);
        for (heading, causes) in review.broken_rules() {
            self.heading(&heading);
            for cause in causes {
                let label = match (cause.severity, cause.level) {
                    (Severity::Fail, Some(level)) => level.to_string().to_uppercase(),
                    (severity, _) => severity.to_string(),
                };
                self.one_line(INDENT, &label, cause, title_width);
            }
        }
    }

    fn verdict(&mut self, review: &Review) {
        let status = match review.verdict {
            Verdict::Passed => Status::Passed,
            Verdict::Failed => Status::Failed,
            Verdict::NoVerdict => Status::Error,
        };
        let style = status_style(status).bold();
        let (verdict, headline) = (review.verdict, review.headline());
        self.line("");
        self.line(format!(
            "{style}{verdict}{style:#}: {BOLD}{}{BOLD:#}",
            printable(&headline)
        ));
        if !review.report.results.is_empty() {
            self.line(format!("{DIM}{}{DIM:#}", review.totals()));
        }
        if let Some(step) = &review.next_step {
            self.prose("", &step.text);
            if let Some(command) = &step.command {
                self.line(format!(
                    "{INDENT}{COMMAND}{}{COMMAND:#}",
                    printable(command)
                ));
            }
        }
    }
}

fn wrap(text: &str, room: Option<usize>) -> Vec<&str> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while let Some((limit, _)) = room.and_then(|room| rest.char_indices().nth(room)) {
        let after = || rest[limit..].find(' ').map(|offset| limit + offset);
        let Some(space) = rest[..limit].rfind(' ').or_else(after) else {
            break;
        };
        lines.push(&rest[..space]);
        rest = &rest[space + 1..];
    }
    lines.push(rest);
    lines
}

fn severity_style(severity: Severity) -> Style {
    let status = match severity {
        Severity::Fail => Status::Failed,
        Severity::Error => Status::Error,
        Severity::Warn => Status::Warned,
        Severity::Known => Status::Known,
    };
    status_style(status).bold()
}

fn status_style(status: Status) -> Style {
    match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Failed => AnsiColor::Red.on_default(),
        Status::Warned => AnsiColor::Yellow.on_default(),
        Status::Known => AnsiColor::Blue.on_default(),
        Status::Error => AnsiColor::Magenta.on_default(),
        Status::NotApplicable | Status::NotExercised => Style::new(),
    }
}
