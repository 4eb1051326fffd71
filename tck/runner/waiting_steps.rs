//! The steps that keep a stream open, and that wait on a stream or a task.

use serde_json::json;

use super::{
    flight::Flight,
    player::Player,
    watch::{Followed, Goal},
};
use crate::{
    protocol::task,
    suite::{Abort, Call, Facts, Pace, Step, Until, compare, template},
};

impl<'s> Player<'s> {
    pub(super) async fn open(&mut self, step: &'s Step, call: &Call) -> Result<(), Abort> {
        let (link, unsent) = self.prepare(call, false).await?;
        let mut flight = self.talk.launch(&link, unsent)?;
        if !call.operation.streams() {
            return self.leave_waiting(step, flight).await;
        }
        let followed = self.talk.follow(&mut flight, Goal::Events(1)).await;
        let progress = flight.progress.borrow().clone();
        let (Some(first), Some(name), Followed::Open) = (&progress.first, &step.name, &followed)
        else {
            return self.end_stream(flight, followed, step).await.map(drop);
        };
        let view = json!({
            "task": first["task"],
            "message": first["message"],
            "events": [first],
            "eventIds": [progress.first_id],
        });
        self.variables.set(name, view);
        self.streams.insert(name, (flight, step));
        match call
            .behaviour
            .as_ref()
            .map(|name| self.talk.session.suite.behaviour(name))
        {
            Some(behaviour) if behaviour.pace != Pace::Settled => {
                super::given::check_situation(behaviour, first)
            }
            _ => Ok(()),
        }
    }

    /// Leaves a blocking send open, once its task is known.
    async fn leave_waiting(&mut self, step: &'s Step, mut flight: Flight) -> Result<(), Abort> {
        self.head_start = None;
        let (Some(name), Some(task)) = (&step.name, self.talk.task_behind(&mut flight).await)
        else {
            let index = self.talk.finish(flight, Goal::End).await?;
            self.conclude(step, index).await?;
            return Err(Abort::not_exercised(
                "the send returned before its task was listed",
            ));
        };
        self.variables.set(name, json!({ "task": task }));
        self.streams.insert(name, (flight, step));
        Ok(())
    }

    /// The expectations of an `open` step are judged once its stream has ended.
    pub(super) async fn end_stream(
        &mut self,
        flight: Flight,
        followed: Followed,
        opening: &Step,
    ) -> Result<usize, Abort> {
        let index = self.talk.close(flight, followed).await?;
        self.conclude(opening, index).await?;
        Ok(index)
    }

    pub(super) async fn wait(
        &mut self,
        step: &'s Step,
        name: &'s str,
        until: Until,
    ) -> Result<(), Abort> {
        self.head_start = None;
        if let Some(place) = self.webhooks.iter().position(|(it, _)| *it == name) {
            return self.wait_for_webhook(step, place, until).await;
        }
        if let Some((mut flight, opening)) = self.streams.remove(name) {
            let goal = if until == Until::Update {
                Goal::Events(2)
            } else {
                Goal::End
            };
            let followed = self.talk.follow(&mut flight, goal).await;
            if matches!(followed, Followed::Open) {
                self.streams.insert(name, (flight, opening));
                return Ok(());
            }
            let index = self.end_stream(flight, followed, opening).await?;
            return self.conclude(step, index).await;
        }
        let known = self.variables.get(name);
        if known.get("events").is_some() {
            // The stream has ended already.
            return self.check_variable(step, name);
        }
        let id = task::id(known)
            .or(task::id(&known["task"]))
            .ok_or_else(|| template::Missing("there is no task to wait for".to_owned()))?
            .to_owned();
        let is_wrapped = known.get("task").is_some();
        let index = self.talk.settle(&id, until).await?;
        let mut answer = self.talk.answer();
        self.variables.set(
            name,
            if is_wrapped {
                answer
            } else {
                answer["task"].take()
            },
        );
        self.conclude(step, index).await
    }

    pub(super) fn check_variable(&mut self, step: &Step, name: &str) -> Result<(), Abort> {
        let facts = Facts::of_value(self.variables.get(name), &self.variables);
        let last = self.talk.transcript.len().saturating_sub(1);
        Ok(compare::judge_result(
            &step.expectations,
            &facts,
            &mut self.talk.violations.on(last),
        )?)
    }
}
