//! `--dry-run`: what a run would cost, and what the card shows to stand in its way.

use crate::{
    Caller, Run,
    report::{Trouble, VersionedBinding, counted, counts, listed, printable},
    runner::Session,
};

pub(super) fn describe(run: &Run) -> String {
    let checks = counts(run.cases.iter().map(|case| VersionedBinding {
        binding: case.binding,
        version: case.version,
    }));
    let each = checks.iter().map(|(on, count)| format!("{count} on {on}"));
    let estimate = run.message_estimate();
    let mut text = format!(
        "A run would make {}: {}.\n\
         It would send {}, of which a correct agent refuses {} and works on {}.\n\
         An agent that follows a test convention would get {}. A result in doubt costs a few more.\n\
         Only the card was read.\n",
        counted(checks.values().sum(), "check"),
        listed(each),
        counted(estimate.ordinary, "message"),
        estimate.refused,
        estimate.ordinary - estimate.refused,
        estimate.instrumented,
    );
    for session in run.session.iter() {
        for note in &session.agent.notes {
            text += &format!("note: {}\n", printable(&run.shown(note)));
        }
        for trouble in missing_credentials(session)
            .into_iter()
            .chain(unreachable_interfaces(session))
        {
            text += &format!("warning: {}\n", run.shown_trouble(&trouble));
        }
    }
    text
}

fn missing_credentials(session: &Session) -> Option<Trouble> {
    let (card, settings) = (&session.agent.card, session.settings());
    let is_anonymous = !settings.has_credentials(Caller::Main) && settings.identity_pem.is_none();
    (card.requires_credentials() && is_anonymous).then(|| {
        let ways = card
            .schemes()
            .map(|(name, scheme)| format!("{} for `{name}`", scheme.option()));
        let oauth = match card.oauth_scheme() {
            Some(_) => ", or let the kit get tokens with --oauth-client-id and its secret",
            None => "",
        };
        Trouble::new(
            "the card requires credentials and none were given, so a run would get no verdict",
            format!("set {}{oauth}", listed(ways)),
        )
    })
}

fn unreachable_interfaces(session: &Session) -> impl Iterator<Item = Trouble> {
    session.agent.interfaces.iter().filter_map(|interface| {
        let Trouble { message, fix } = interface.url.as_ref().err()?;
        let on = VersionedBinding {
            binding: interface.binding,
            version: interface.version,
        };
        Some(Trouble::new(format!("on {on}, {message}"), fix))
    })
}
