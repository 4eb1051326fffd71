//! Server-sent events as the WHATWG standard parses them. The framing is itself under test, so
//! this parser also remembers what a browser would drop in silence.

use crate::protocol::json;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Event {
    pub data: Vec<u8>,
    pub name: Option<String>,
    pub id: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Parser {
    line: Vec<u8>,
    after_carriage_return: bool,
    past_first_line: bool,
    event: Event,
    /// The first line of JSON that stood outside any `data` field.
    stray: Option<String>,
}

impl Parser {
    /// Takes the next bytes, cut anywhere, and gives the events that they complete.
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let ends_crlf = self.after_carriage_return && piece == b"\n";
            self.after_carriage_return = piece.ends_with(b"\r");
            match piece {
                _ if ends_crlf => {}
                [rest @ .., b'\n' | b'\r'] => {
                    self.line.extend_from_slice(rest);
                    events.extend(self.end_line());
                }
                unfinished => self.line.extend_from_slice(unfinished),
            }
        }
        events
    }

    fn end_line(&mut self) -> Option<Event> {
        let whole = std::mem::take(&mut self.line);
        let is_first = !std::mem::replace(&mut self.past_first_line, true);
        let line = whole
            .strip_prefix(BYTE_ORDER_MARK)
            .filter(|_| is_first)
            .unwrap_or(&whole);
        if line.is_empty() {
            let mut event = std::mem::take(&mut self.event);
            return event.data.pop().map(|_newline| event);
        }
        let (field, value) = match line.iter().position(|byte| *byte == b':') {
            Some(colon) => (&line[..colon], &line[colon + 1..]),
            None => (line, &[][..]),
        };
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match field {
            // A line may be very long, so the first is moved and not copied.
            b"data" if self.event.data.is_empty() => {
                let start = whole.len() - value.len();
                self.event.data = whole;
                self.event.data.drain(..start);
                self.event.data.push(b'\n');
            }
            b"data" => {
                self.event.data.extend_from_slice(value);
                self.event.data.push(b'\n');
            }
            b"event" => self.event.name = Some(json::excerpt(value)),
            b"id" => self.event.id = Some(json::excerpt(value)),
            [b'{', ..] if self.stray.is_none() => self.stray = Some(json::excerpt(line)),
            _ => {}
        }
        None
    }

    /// How many bytes wait for the end of their event.
    pub(crate) fn pending(&self) -> usize {
        self.line.len() + self.event.data.len()
    }

    /// What a client would have lost, once the stream has closed.
    pub(crate) fn flaw(&self) -> Option<String> {
        let unended_json = self
            .line
            .starts_with(b"{")
            .then(|| json::excerpt(&self.line));
        if let Some(line) = self.stray.clone().or(unended_json) {
            return Some(format!("JSON on a line with no `data:` before it: {line}"));
        }
        let unended = self
            .line
            .strip_prefix(b"data:")
            .unwrap_or(&self.event.data)
            .trim_ascii();
        (!unended.is_empty()).then(|| {
            format!(
                "an event with no blank line after it: {}",
                json::excerpt(unended)
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;

    fn parse(chunks: &[&[u8]]) -> (Vec<Event>, Option<String>) {
        let mut parser = Parser::default();
        let events = chunks.iter().flat_map(|chunk| parser.feed(chunk)).collect();
        (events, parser.flaw())
    }

    fn cut<'b>(bytes: &'b [u8], places: &[prop::sample::Index]) -> Vec<&'b [u8]> {
        let mut places: Vec<_> = places.iter().map(|it| it.index(bytes.len() + 1)).collect();
        places.extend([0, bytes.len()]);
        places.sort_unstable();
        places
            .windows(2)
            .map(|pair| &bytes[pair[0]..pair[1]])
            .collect()
    }

    #[test]
    fn what_a_client_would_lose_is_a_flaw() {
        for stream in [
            "data: {}\n",
            "data: {}",
            "{\"task\":{}}\n",
            "data: 1\ndata: 2\n",
        ] {
            let (events, flaw) = parse(&[stream.as_bytes()]);
            assert!(events.is_empty() && flaw.is_some(), "{stream:?}");
        }
        assert_eq!(parse(&[b"data: 1\n\n: bye\nretry: 5\nnovel: x"]).1, None);
    }

    proptest! {
        #![proptest_config(crate::traffic::codec::seeded())]

        #[test]
        fn every_legal_form_gives_the_same_events_under_any_split(
            events in vec(vec("[a-z:é\u{2028}][a-z: é]{0,8}", 1..4), 0..6),
            end in prop::sample::select(&["\n", "\r", "\r\n"][..]),
            (mark, space, noise) in any::<(bool, bool, bool)>(),
            places in vec(any::<prop::sample::Index>(), 0..30),
        ) {
            let mut stream = String::from(if mark { "\u{FEFF}" } else { "" });
            for lines in &events {
                for line in lines {
                    stream += &format!("data:{}{line}{end}", if space { " " } else { "" });
                }
                if noise {
                    stream += &format!(": ping{end}retry: 1{end}id: 7{end}");
                }
                stream += end;
            }
            let (parsed, flaw) = parse(&cut(stream.as_bytes(), &places));
            let expected: Vec<_> = events.iter().map(|lines| Event {
                data: lines.join("\n").into(),
                name: None,
                id: noise.then(|| "7".to_owned()),
            }).collect();
            prop_assert_eq!((parsed, flaw), (expected, None));
        }

        #[test]
        fn any_bytes_parse_the_same_under_any_split(
            stream in "(data|id|event|:| |\r|\n|\\{|é|\u{FEFF}){0,40}",
            places in vec(any::<prop::sample::Index>(), 0..20),
        ) {
            prop_assert_eq!(parse(&cut(stream.as_bytes(), &places)), parse(&[stream.as_bytes()]));
        }
    }
}
