//! Each rule has to be reachable, and has to keep its task within the protocol.

use std::collections::BTreeSet;

use a2a_tck_schemas::{
    model::TaskState,
    yaml::{Location, suggestion},
};

use super::{Checked, known_callers, refuse, refuse_if};
use crate::{
    budget::Budget,
    script::{
        BUILT_IN, Rule, Script,
        artifact::{Artifact, MOST_PARTS},
        content::Content,
        rule::{State, Step},
    },
    security::Caller,
};

/// `budget` is for compiling the patterns of the whole file.
pub(super) fn check(script: &Script, callers: &[Caller], budget: &Budget) -> Checked {
    let rules = script.rules.as_deref().unwrap_or_default();
    let inherited = script.built_in.then(|| BUILT_IN.iter());
    let all = rules
        .iter()
        .map(|it| &it.value)
        .chain(inherited.into_iter().flatten());
    let names: BTreeSet<_> = all.filter_map(|it| it.name.as_deref()).collect();
    let mut exhausted = false;
    for (rule, at) in rules.iter().map(|it| (&it.value, it.referenced)) {
        let earlier = [&rule.when.after, &rule.when.after_in_context];
        let mut after = earlier.into_iter().flatten().flat_map(|names| names.iter());
        if let Some(name) = after.find(|it| !names.contains(it.as_str())) {
            let fix = suggestion(name, names.iter().copied());
            return refuse(at, format_args!("no rule is named `{name}`"), fix);
        }
        known_callers(rule.when.caller.as_slice(), callers, at)?;
        refuse_if(
            exhausted && !rule.when.takes_follow_ups(),
            at,
            "this rule is never reached, since an earlier one takes every message",
            "move the rule that has no `when` to the end",
        )?;
        exhausted |= rule.when.takes_everything() && rule.times.is_none();
        pattern(rule, budget, at)?;
        answer(rule, at)?;
        steps(rule)?;
    }
    Ok(())
}

fn pattern(rule: &Rule, budget: &Budget, at: Location) -> Checked {
    let fits = rule.when.pattern.iter().all(|pattern| pattern.fits(budget));
    let fix = "repeat less, or use `+`";
    refuse_if(!fits, at, "this regular expression is too large", fix)?;
    refuse_if(
        budget.check().is_err(),
        at,
        "the regular expressions up to here are too large together",
        fix,
    )
}

fn answer(rule: &Rule, at: Location) -> Checked {
    let answers = [
        rule.reply.is_some(),
        rule.error.is_some(),
        !rule.steps.is_empty(),
    ];
    refuse_if(
        !exactly_one(answers),
        at,
        "a rule answers in exactly one way",
        "give it one of `reply`, `error` and `steps`",
    )?;
    let when = &rule.when;
    let first = when.follow_up == Some(false) || when.turn.is_some_and(|it| it.get() == 1);
    let later = when.follow_up == Some(true)
        || when.after.is_some()
        || when.turn.is_some_and(|it| it.get() > 1);
    refuse_if(
        first && later,
        at,
        "no message both starts a task and continues one",
        "make `turn`, `after` and `followUp` agree",
    )?;
    refuse_if(
        when.context_turn.is_some_and(|number| number.get() == 1)
            && (later || when.after_in_context.is_some()),
        at,
        "no message both starts a context and follows another in it",
        "raise `contextTurn`, or leave it out",
    )?;
    refuse_if(
        rule.reply.is_some() && later,
        at,
        "a message to a task is answered with that task, not with a `reply`",
        "use `steps`, and put the text under `say`",
    )?;
    let stray = rule.message.is_some() && rule.error.is_none();
    refuse_if(
        stray,
        at,
        "`message` is the text of an `error`",
        "use `reply` for a message",
    )?;
    content(rule.reply.as_ref(), at)
}

fn steps(rule: &Rule) -> Checked {
    let mut ended = false;
    let mut open = BTreeSet::new();
    for (step, at) in rule.steps.iter().map(|it| (&it.value, it.referenced)) {
        let fix = "move it before the final state";
        refuse_if(ended, at, "this step comes after the task has ended", fix)?;
        single_step(step, at)?;
        if let Some(it) = &step.artifact {
            artifact(it, &mut open, at)?;
        }
        ended = step.error.is_some() || state(step).is_terminal();
    }
    match rule.steps.last() {
        Some(last) if !ended && !state(&last.value).is_interrupted() => refuse(
            last.referenced,
            "the task would never end, and a client would wait for ever",
            "end with a step such as `state: completed` or `state: input-required`",
        ),
        _ => Ok(()),
    }
}

fn state(step: &Step) -> TaskState {
    step.state.map(TaskState::from).unwrap_or_default()
}

fn single_step(step: &Step, at: Location) -> Checked {
    let pauses = [step.wait.is_some(), step.gate.is_some()];
    let changes = [
        step.state.is_some(),
        step.artifact.is_some(),
        step.error.is_some(),
    ];
    refuse_if(
        !exactly_one(pauses.into_iter().chain(changes)),
        at,
        "a step does exactly one thing",
        "give it one of `state`, `artifact`, `wait`, `gate` and `error`, \
         and start the next with `-`",
    )?;
    let stray = step.say.is_some() && step.state.is_none();
    refuse_if(
        stray,
        at,
        "`say` is the message of a `state`",
        "add a step with `state: working`",
    )?;
    let stray = step.message.is_some() && step.error.is_none();
    refuse_if(
        stray,
        at,
        "`message` is the text of an `error`",
        "use `say` for a status message",
    )?;
    refuse_if(
        step.state == Some(State::AuthRequired) && step.say.is_none(),
        at,
        "a request for authorization has to explain itself (7.6.1)",
        "add `say` with what the client should do",
    )?;
    content(step.say.as_ref(), at)
}

fn artifact<'a>(artifact: &'a Artifact, open: &mut BTreeSet<&'a str>, at: Location) -> Checked {
    let empty = artifact.content.is_none() && !artifact.echo;
    refuse_if(
        empty,
        at,
        "an artifact needs a part (4.1.7)",
        "add `content` or `echo: true`",
    )?;
    content(artifact.content.as_ref(), at)?;
    let stray = artifact.every.is_some() && artifact.chunks.is_none();
    refuse_if(
        stray,
        at,
        "`every` is the pause between chunks",
        "add `chunks: words`",
    )?;
    if artifact
        .repeat
        .is_some_and(|it| it.get() as usize > MOST_PARTS)
    {
        return refuse(
            at,
            "`repeat` is too large",
            format_args!("use at most {MOST_PARTS}"),
        );
    }
    let name = artifact.name.as_deref().unwrap_or_default();
    let unnamed = name.is_empty() && (artifact.append || artifact.more);
    refuse_if(
        unnamed,
        at,
        "an artifact that spans steps needs a name",
        "add `name`",
    )?;
    let was_open = open.remove(name);
    refuse_if(
        artifact.append && !was_open,
        at,
        "this appends to an artifact that was never begun, or has had its last chunk (4.2.2)",
        "give an earlier step of this rule the same `name` and `more: true`",
    )?;
    open.extend(artifact.more.then_some(name));
    Ok(())
}

fn content(content: Option<&Content>, at: Location) -> Checked {
    let empty = content.is_some_and(|it| it.is_empty());
    refuse_if(
        empty,
        at,
        "a list of parts may not be empty (5.7)",
        "add some text",
    )
}

fn exactly_one(flags: impl IntoIterator<Item = bool>) -> bool {
    flags.into_iter().filter(|it| *it).count() == 1
}
