//! An exchange in full, in the manner of `curl --verbose`.

use super::{Evidence, HttpPart, printable, terminal::DIM};

/// Each line starts with a mark of ours, so that no line of the agent's can pose as the report's.
pub(super) fn exchange(exchange: &Evidence) -> String {
    let Evidence {
        operation,
        started_ms,
        duration_ms,
        method,
        url,
        ..
    } = exchange;
    let mut lines = vec![
        (
            '*',
            format!("{operation}, at {started_ms:.1} ms for {duration_ms:.1} ms"),
        ),
        ('>', format!("{method} {url}")),
    ];
    lines.extend(part('>', &exchange.request));
    lines.extend(
        exchange
            .status
            .map(|status| ('<', format!("HTTP {status}"))),
    );
    lines.extend(part('<', &exchange.response));
    let events = exchange.events.iter();
    lines.extend(events.map(|event| ('<', format!("[{:.1} ms] {}", event.at_ms, event.data))));
    if let omitted @ 1.. = exchange.events_omitted {
        lines.push((
            '*',
            format!("{omitted} events from the middle are not shown"),
        ));
    }
    lines.extend(exchange.ending.clone().map(|ending| ('*', ending)));
    let line =
        |(mark, text): &(char, String)| format!("  {DIM}{mark}{DIM:#} {}\n", printable(text));
    lines.iter().map(line).collect()
}

fn part(mark: char, part: &HttpPart) -> impl Iterator<Item = (char, String)> {
    let headers = part
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}"));
    headers
        .chain(part.body.lines().map(str::to_owned))
        .map(move |line| (mark, line))
}
