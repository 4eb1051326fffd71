//! From turns to rules: one for each message and answer, in an order that timing does not change.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fmt::Write,
};

use serde_json::Value;

use super::{
    content::ID,
    steps::Line,
    turn::{Message, Turn, has_gap},
    yaml,
};
use crate::report::secrets::MASK;

pub(super) struct Rules<'t>(Vec<Rule<'t>>);

struct Rule<'t> {
    /// The first turn that it stands for.
    turn: &'t Turn,
    link: Link,
    /// How many turns in a row it stands for.
    count: usize,
    /// A later rule has the same conditions.
    is_replaced: bool,
}

/// What has to come before a message. The numbers are those of rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    None,
    After(usize),
    AfterInContext(usize),
    /// It continues a task whose beginning was not seen.
    FollowUp,
}

/// A rule's place. Of those that can take the same message, the one that asks for more is first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_any_follow_up: bool,
    has_no_text: bool,
    has_gap: bool,
    text: String,
    data: Reverse<(usize, String)>,
    is_in_any_context: bool,
    after_in_context: Vec<Place>,
    /// Its number among the rules with the same conditions.
    run: usize,
}

impl<'t> Rules<'t> {
    /// The turns are in the order of time.
    pub(super) fn of(turns: &'t [Turn]) -> Self {
        let mut first_answers = HashMap::new();
        let mut ambiguous = HashSet::new();
        for turn in turns.iter().filter(|turn| !turn.is_follow_up) {
            if !turn.answers_like(first_answers.entry(&turn.message).or_insert(turn)) {
                ambiguous.insert(&turn.message);
            }
        }
        let mut rules = Vec::<Rule>::new();
        let (mut latest, mut in_task, mut in_context) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        for turn in turns {
            let link = if turn.is_follow_up {
                in_task
                    .get(&turn.task_id)
                    .copied()
                    .map_or(Link::FollowUp, Link::After)
            } else if turn.context_id.is_some() && ambiguous.contains(&turn.message) {
                (in_context.get(&turn.context_id).copied()).map_or(Link::None, Link::AfterInContext)
            } else {
                Link::None
            };
            let number = latest.entry((link, &turn.message)).or_insert(rules.len());
            match rules.get_mut(*number) {
                Some(rule) if rule.turn.answers_like(turn) => rule.count += 1,
                earlier => {
                    earlier.into_iter().for_each(|rule| rule.is_replaced = true);
                    *number = rules.len();
                    rules.push(Rule {
                        turn,
                        link,
                        count: 1,
                        is_replaced: false,
                    });
                }
            }
            if !turn.is_refused {
                in_task.insert(&turn.task_id, *number);
                in_context.insert(&turn.context_id, *number);
            }
        }
        Self(rules)
    }

    pub(super) fn write(&self, text: &mut String) {
        let order = self.order();
        let names = self.names(&order);
        for number in order {
            let rule = &self.0[number];
            for comment in &rule.turn.comments {
                let _ = writeln!(text, "  # {comment}");
            }
            let mut when = match rule.link {
                Link::None => Vec::new(),
                Link::After(earlier) => vec![("after", yaml::string(&names[&earlier]))],
                Link::AfterInContext(earlier) => {
                    vec![("afterInContext", yaml::string(&names[&earlier]))]
                }
                Link::FollowUp => vec![("followUp", "true".to_owned())],
            };
            when.extend(self.conditions(&rule.turn.message));
            let mut head = Vec::from_iter(
                names
                    .get(&number)
                    .map(|name| format!("name: {}", yaml::string(name))),
            );
            head.extend((!when.is_empty()).then(|| format!("when: {}", yaml::map(when))));
            head.extend(rule.is_replaced.then(|| format!("times: {}", rule.count)));
            let answer = rule.turn.answer.iter();
            let answer = answer.map(|(Line::Text(line) | Line::Time(line))| line);
            for (place, line) in head.iter().chain(answer).enumerate() {
                let lead = if place == 0 { "  - " } else { "    " };
                let _ = writeln!(text, "{lead}{line}");
            }
        }
    }

    /// The numbers of the rules, with each one's follow-ups straight after it.
    fn order(&self) -> Vec<usize> {
        let (mut paths, mut runs) = (Vec::<Vec<Place>>::new(), HashMap::new());
        for rule in &self.0 {
            let message = &rule.turn.message;
            let data = message
                .data
                .as_ref()
                .map(Value::to_string)
                .unwrap_or_default();
            let run = runs.entry((rule.link, message)).and_modify(|run| *run += 1);
            let (mut path, after_in_context) = match rule.link {
                Link::After(earlier) => (paths[earlier].clone(), Vec::new()),
                // The rule before is enough to tell them apart, and keeps a place small.
                Link::AfterInContext(earlier) => {
                    (Vec::new(), paths[earlier].iter().map(Place::flat).collect())
                }
                Link::None | Link::FollowUp => (Vec::new(), Vec::new()),
            };
            path.push(Place {
                is_any_follow_up: rule.link == Link::FollowUp,
                has_no_text: message.text.is_none(),
                has_gap: message.text.as_deref().is_some_and(has_gap),
                text: message.text.clone().unwrap_or_default(),
                data: Reverse((data.len(), data)),
                is_in_any_context: after_in_context.is_empty(),
                after_in_context,
                run: *run.or_insert(0),
            });
            paths.push(path);
        }
        let mut order = Vec::from_iter(0..self.0.len());
        order.sort_by_key(|&number| &paths[number]);
        order
    }

    /// A name for each rule that another refers to, from the first words of its message.
    fn names(&self, order: &[usize]) -> HashMap<usize, String> {
        let earlier = |rule: &Rule| match rule.link {
            Link::After(earlier) | Link::AfterInContext(earlier) => Some(earlier),
            Link::None | Link::FollowUp => None,
        };
        let needed: HashSet<_> = self.0.iter().filter_map(earlier).collect();
        let (mut names, mut counts) = (HashMap::new(), HashMap::new());
        for &number in order.iter().filter(|number| needed.contains(number)) {
            let text = self.0[number].turn.message.text.as_deref();
            let words = text
                .unwrap_or("message")
                .split(|c: char| !c.is_alphanumeric());
            let words = Vec::from_iter(words.filter(|word| (1..20).contains(&word.len())).take(4));
            let name = words.join("-").to_lowercase();
            let name = match counts
                .entry(name.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1)
            {
                1 if !name.is_empty() => name,
                count => format!("{name}.{count}"),
            };
            names.insert(number, name);
        }
        names
    }

    fn conditions(&self, message: &Message) -> Vec<(&'static str, String)> {
        let text = message.text.as_deref().map(|text| {
            let mut texts = self
                .0
                .iter()
                .filter_map(|it| it.turn.message.text.as_deref());
            // `text` ignores letter case.
            let lower = text.to_lowercase();
            let has_twin = texts.any(|other| {
                other != text && other.len() == text.len() && other.to_lowercase() == lower
            });
            if !has_twin && !has_gap(text) {
                return ("text", yaml::string(text));
            }
            let open = |pattern: String, gap| pattern.replace(&regex::escape(gap), ".+");
            let pattern = [MASK, ID].into_iter().fold(regex::escape(text), open);
            ("pattern", yaml::string(&format!(r"^\s*{pattern}\s*$")))
        });
        let data = message.data.as_ref().map(|data| ("data", yaml::json(data)));
        text.into_iter().chain(data).collect()
    }
}

impl Place {
    fn flat(&self) -> Self {
        Self {
            after_in_context: Vec::new(),
            ..self.clone()
        }
    }
}
