//! JSON laid out for a reader.

/// Indents JSON without parsing it into values, which would hide duplicate keys and reorder the
/// rest. Other text stays as it is.
pub(super) fn pretty(text: &str) -> String {
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        return text.to_owned();
    }
    let (mut out, mut depth, mut in_string, mut escaped) = (String::new(), 0usize, false, false);
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth.min(24)));
    for c in text.chars() {
        match c {
            _ if in_string => {
                out.push(c);
                in_string = escaped || c != '"';
                escaped = !escaped && c == '\\';
            }
            '{' | '[' | ',' => {
                depth += usize::from(c != ',');
                out += &format!("{c}{}", new_line(depth));
            }
            '}' | ']' => {
                depth -= 1;
                out.truncate(out.trim_end().len());
                let gap = if out.ends_with(['{', '[']) {
                    String::new()
                } else {
                    new_line(depth)
                };
                out += &format!("{gap}{c}");
            }
            ':' => out += ": ",
            _ if c.is_whitespace() => {}
            _ => {
                out.push(c);
                in_string = c == '"';
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn indenting_keeps_order_duplicates_and_strings() {
        let indented = super::pretty(r#"{"b":[],"b":"x\", {y"}"#);
        assert_eq!(indented, "{\n  \"b\": [],\n  \"b\": \"x\\\", {y\"\n}");
    }
}
