//! Ids that name no task. A malformed id may get a validation error, so they look like the
//! agent's own.

use crate::suite::template::made_up_id;

/// Enough random characters that no real task is hit.
const CHANGED: usize = 10;

/// An id of the same shape as a real one, if there is enough in it to change.
pub(super) fn shaped_like(real: &str) -> Option<String> {
    let runs = real.split(|c: char| !c.is_ascii_alphanumeric());
    let run = runs
        .filter(|run| run.len() >= CHANGED)
        .max_by_key(|run| (run.contains(|c: char| c.is_ascii_digit()), run.len()))?;
    let end = real.rfind(run)? + run.len();
    let is_hex = run.chars().all(|c| c.is_ascii_hexdigit());
    let changed: String = real[end - CHANGED..end]
        .chars()
        .map(|c| other_than(c, is_hex))
        .collect();
    Some(format!(
        "{}{changed}{}",
        &real[..end - CHANGED],
        &real[end..]
    ))
}

/// For short ids, which are often counters: the same prefix with a number far beyond them.
pub(super) fn beyond(real: &str) -> String {
    match real.trim_end_matches(|c: char| c.is_ascii_digit()) {
        prefix if prefix.len() < real.len() => {
            format!("{prefix}{}", fastrand::u32(1_000_000_000..2_000_000_000))
        }
        _ => made_up_id(),
    }
}

/// Another character of the same class. The letters are in every usual id alphabet.
fn other_than(old: char, is_hex: bool) -> char {
    let class = match old {
        '0'..='9' => "234567",
        'a'..='z' if is_hex => "abcdef",
        'a'..='z' => "abcdefghjkmn",
        _ if is_hex => "ABCDEF",
        _ => "ABCDEFGHJKMN",
    };
    let others: Vec<char> = class.chars().filter(|it| *it != old).collect();
    others[fastrand::usize(..others.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uuid_stays_a_uuid_and_a_prefix_stays() {
        let real = "task_0192f3a4-1b2c-7d3e-8f40-123456789abc@eu";
        let unknown = shaped_like(real).unwrap();
        assert_ne!(unknown, real);
        let uuid = unknown
            .strip_prefix("task_")
            .and_then(|it| it.strip_suffix("@eu"))
            .unwrap();
        assert_eq!(uuid::Uuid::parse_str(uuid).unwrap().get_version_num(), 7);
    }

    #[test]
    fn a_counter_is_passed_by_far() {
        assert_eq!(shaped_like("t-17"), None);
        assert!(
            beyond("t-17")
                .strip_prefix("t-")
                .unwrap()
                .parse::<i32>()
                .unwrap()
                >= 1_000_000_000
        );
    }
}
