//! GitHub-flavoured Markdown, for a job summary or a pull request.

use super::{
    cause::{Cause, Severity},
    review::Review,
    tally::Status,
};
use crate::printable::printable;

/// GitHub drops a job summary of more than 1 MiB.
const MOST_BYTES: usize = 900_000;

pub(super) fn render(review: &Review) -> String {
    let mut page = format!(
        "## A2A conformance: {}\n\n**{}**\n\n{}. {}.\n",
        review.verdict,
        escape(&review.headline()),
        escape(&review.subject()),
        review.totals()
    );
    if let Some(step) = &review.next_step {
        page += &format!("\n{}\n", escape(&step.text));
        page.extend(step.command.iter().map(|it| code(&printable(it))));
    }
    page += &table(review);
    for (shown, cause) in review.causes.iter().enumerate() {
        if page.len() > MOST_BYTES {
            page += &format!(
                "\n{} more are in the other reports.\n",
                review.causes.len() - shown
            );
            break;
        }
        page += &section(cause);
    }
    for (heading, items) in [
        ("Notes", &review.report.notes),
        ("Not exercised", &review.hints),
    ] {
        if !items.is_empty() {
            page += &format!("\n### {heading}\n\n");
            page.extend(items.iter().map(|item| format!("- {}\n", escape(item))));
        }
    }
    page
}

fn table(review: &Review) -> String {
    if review.tallies.is_empty() {
        return String::new();
    }
    let columns = Status::columns(review.policy);
    let row = |first: &str, cell: &dyn Fn(&Status) -> String| {
        format!(
            "| {first} | {} |\n",
            columns.iter().map(cell).collect::<Vec<_>>().join(" | ")
        )
    };
    let mut table = format!(
        "\n{}{}",
        row("binding", &Status::to_string),
        row("---", &|_| "--:".to_owned())
    );
    for tally in &review.tallies {
        table += &row(&tally.label(), &|column| tally.counts[column].to_string());
    }
    table
}

fn section(cause: &Cause) -> String {
    let mut text = format!(
        "\n### {} {}\n\n{}\n\n",
        cause.severity,
        escape(&cause.heading()),
        escape(&cause.statement)
    );
    text.extend(
        cause
            .facts()
            .iter()
            .map(|(label, fact)| format!("- **{label}:** {}\n", escape(fact))),
    );
    let commands = cause.commands();
    if !commands.is_empty() && cause.severity != Severity::Known {
        text += &code(&commands);
    }
    text
}

/// Each line of a command starts with a word of the kit's, so none can close the fence.
fn code(commands: &str) -> String {
    format!("\n```sh\n{commands}\n```\n")
}

/// Text that makes no markup, link or mention. A short word in backticks stays code.
fn escape(text: &str) -> String {
    let text = printable(text);
    let pieces: Vec<_> = text.split('`').collect();
    let is_word = |piece: &str| !piece.is_empty() && !piece.contains(['<', '\\']);
    let mut inner = pieces.iter().skip(1).take(pieces.len().saturating_sub(2));
    let is_paired = pieces.len() % 2 == 1 && inner.all(|piece| is_word(piece));
    if !is_paired {
        return escape_prose(&text);
    }
    let piece = |(index, piece): (usize, &&str)| {
        if index % 2 == 1 {
            format!("`{piece}`")
        } else {
            escape_prose(piece)
        }
    };
    pieces.iter().enumerate().map(piece).collect()
}

fn escape_prose(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' => escaped.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_makes_no_markup() {
        assert_eq!(escape("set `a_b` *now*"), r"set `a_b` \*now\*");
        assert_eq!(
            escape("`<b>` ![x](http://y)"),
            r"\`&lt;b&gt;\` !\[x\](http\://y)"
        );
        assert_eq!(escape("`a``b` `"), r"\`a\`\`b\` \`");
    }
}
