//! The report for people, with ANSI styles that the caller strips where they cannot be shown.

use anstyle::{AnsiColor, Style};

use super::{
    Review, ScenarioResult, Verdict,
    cause::{Cause, Weight},
    printable,
    tally::Standing,
    trace,
};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const PLAIN: Style = Style::new();
const LABEL_WIDTH: usize = 10;
/// With more causes than this, only the short curl lines of failures are shown.
const FEW_CAUSES: usize = 3;
const SHORT_CURL: usize = 2;
const INDENT: &str = "  ";

/// How much the terminal report shows, and how wide.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The column at which prose wraps. Unset, no line is broken.
    pub width: Option<usize>,
    /// List every check, and show known findings in full.
    pub verbose: bool,
    /// List every check with its exchanges.
    pub trace: bool,
}

impl Review<'_> {
    /// The report for a terminal. The verdict comes last, where the eye is when a run ends.
    pub(crate) fn terminal(&self, layout: Layout) -> String {
        let mut page = Page {
            text: String::new(),
            layout,
        };
        let kit = format!("a2a-tck {}:", self.report.kit_version);
        page.line(format!(
            "{DIM}{kit}{DIM:#} {BOLD}{}{BOLD:#}",
            printable(&self.subject())
        ));
        if layout.verbose || layout.trace {
            page.line("");
            self.report
                .results
                .iter()
                .for_each(|result| page.check(self, result));
        }
        page.causes(&self.causes);
        page.list("Notes", &self.report.notes);
        page.list("Not exercised", &self.hints);
        page.table(self);
        let colour = match self.verdict {
            Verdict::Passed => AnsiColor::Green,
            Verdict::Failed => AnsiColor::Red,
            Verdict::NoVerdict => AnsiColor::Magenta,
        };
        let style = colour.on_default().bold();
        page.line(format!(
            "\n{style}{}{style:#}: {BOLD}{}{BOLD:#}",
            self.verdict,
            printable(&self.headline())
        ));
        if !self.report.results.is_empty() {
            page.line(format!("{DIM}{}{DIM:#}", self.effort()));
        }
        page.text
    }
}

struct Page {
    text: String,
    layout: Layout,
}

impl Page {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    /// Outside text after a lead, with further lines hung under its first word.
    fn prose(&mut self, lead: &str, text: &str) {
        let text = printable(text);
        let room = self
            .layout
            .width
            .map(|width| width.saturating_sub(INDENT.len() + lead.len()).max(20));
        let hanging = format!("\n{INDENT}{:1$}", "", lead.len());
        // A CI runner takes a line that starts with `::` for a command.
        let defuse = |line: &str| {
            if line.trim_start().starts_with("::") {
                format!("\\{line}")
            } else {
                line.to_owned()
            }
        };
        let lines: Vec<_> = wrap(&text, room).into_iter().map(defuse).collect();
        self.line(format!(
            "{INDENT}{DIM}{lead}{DIM:#}{}",
            lines.join(&hanging)
        ));
    }

    /// Commands are never wrapped, so that they can be pasted.
    fn commands<'c>(
        &mut self,
        mut label: &str,
        style: Style,
        lines: impl IntoIterator<Item = &'c String>,
    ) {
        for line in lines {
            self.line(format!(
                "{INDENT}{DIM}{label:LABEL_WIDTH$}{DIM:#}{style}{}{style:#}",
                printable(line)
            ));
            label = "";
        }
    }

    fn check(&mut self, review: &Review, result: &ScenarioResult) {
        let standing = Standing::of(result, review.policy);
        let style = standing_style(standing);
        let reason = result
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        let (scenario, reason) = (printable(&result.scenario), printable(&reason));
        self.line(format!(
            "{style}{standing:<14}{style:#} {:<7} {scenario}{DIM}{reason}{DIM:#}",
            result.binding
        ));
        if self.layout.trace {
            result
                .exchanges
                .iter()
                .for_each(|exchange| self.line(trace::exchange(exchange)));
        }
    }

    fn causes(&mut self, causes: &[Cause]) {
        let is_open = |cause: &&Cause| cause.weight != Weight::Known;
        let has_room = self.layout.verbose || causes.iter().filter(is_open).count() <= FEW_CAUSES;
        let shows_curl = |cause: &Cause| {
            has_room || (cause.weight == Weight::Fail && cause.curl.len() <= SHORT_CURL)
        };
        let mut previous: Option<&Cause> = None;
        for cause in causes {
            let is_new_profile = previous.and_then(|cause| cause.profile) != cause.profile;
            if let Some(profile) = cause.profile.filter(|_| is_new_profile) {
                self.line(format!(
                    "\n{BOLD}Beyond the specification: the {profile} profile{BOLD:#}"
                ));
            }
            let is_brief = cause.weight == Weight::Known && !self.layout.verbose;
            if !is_brief
                || is_new_profile
                || previous.is_none_or(|cause| cause.weight != Weight::Known)
            {
                self.line("");
            }
            self.cause(cause, is_brief);
            if !is_brief && shows_curl(cause) {
                self.commands("curl", DIM, &cause.curl);
            }
            previous = Some(cause);
        }
        if causes
            .iter()
            .filter(is_open)
            .any(|cause| !cause.curl.is_empty() && !shows_curl(cause))
        {
            self.line(format!(
                "\n{DIM}For the other curl lines, use a finding's command or --verbose.{DIM:#}"
            ));
        }
    }

    fn cause(&mut self, cause: &Cause, is_brief: bool) {
        let style = weight_style(cause.weight);
        let aside = if is_brief {
            cause.place().to_owned()
        } else {
            cause.citation()
        };
        let gap = if aside.is_empty() { "" } else { "  " };
        let (title, aside) = (printable(cause.title), printable(&aside));
        self.line(format!(
            "{style}{}{style:#} {BOLD}{title}{BOLD:#}{gap}{DIM}{aside}{DIM:#}",
            cause.weight
        ));
        if is_brief {
            return;
        }
        self.prose("", &cause.statement);
        for (label, text) in cause.facts() {
            self.prose(&format!("{label:LABEL_WIDTH$}"), &text);
        }
        self.commands("run", AnsiColor::Cyan.on_default(), &cause.rerun);
    }

    fn list(&mut self, heading: &str, items: &[String]) {
        if !items.is_empty() {
            self.line(format!("\n{BOLD}{heading}{BOLD:#}"));
            items.iter().for_each(|item| self.prose("- ", item));
        }
    }

    fn table(&mut self, review: &Review) {
        let Some(first) = review.tallies.iter().map(|tally| tally.label().len()).max() else {
            return;
        };
        let columns = Standing::columns(review.policy);
        let heads: String = columns.iter().map(|column| format!("  {column}")).collect();
        self.line(format!("\n{:first$}{DIM}{heads}{DIM:#}", ""));
        for tally in &review.tallies {
            let cell = |&column: &Standing| {
                let (count, width) = (tally.counts[&column], column.to_string().len());
                let style = if count == 0 {
                    DIM
                } else {
                    standing_style(column)
                };
                format!("  {style}{count:>width$}{style:#}")
            };
            self.line(format!(
                "{:first$}{}",
                tally.label(),
                columns.iter().map(cell).collect::<String>()
            ));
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

fn weight_style(weight: Weight) -> Style {
    let standing = match weight {
        Weight::Fail => Standing::Failed,
        Weight::Error => Standing::Error,
        Weight::Warn => Standing::Warned,
        Weight::Known => Standing::Known,
    };
    standing_style(standing).bold()
}

fn standing_style(standing: Standing) -> Style {
    match standing {
        Standing::Passed => AnsiColor::Green.on_default(),
        Standing::Failed => AnsiColor::Red.on_default(),
        Standing::Warned => AnsiColor::Yellow.on_default(),
        Standing::Known => AnsiColor::Blue.on_default(),
        Standing::Error => AnsiColor::Magenta.on_default(),
        Standing::NotApplicable | Standing::NotExercised => PLAIN,
    }
}
