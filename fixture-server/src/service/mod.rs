//! The eleven operations, each implemented once for all bindings.

mod admission;
mod dispatch;
mod page;
mod push;
mod send;
mod state;
mod stream;
mod tasks;
mod validate;
mod work;

use std::sync::Arc;

use a2a_tck_schemas::{Operation, header, model::Task};
use http::{HeaderMap, header::CACHE_CONTROL};
use tokio::sync::oneshot;

pub(crate) use self::state::State;
use crate::{
    agent::Agent,
    binding::header_map,
    call::{Call, Request},
    failure::Failure,
    reply::{Answer, Reply},
    setup::Setup,
    store::{Owner, Settled},
};

/// One admitted call.
struct Service<'a> {
    agent: &'a Arc<Agent>,
    setup: &'a Setup,
    call: &'a Call,
    owner: Owner,
}

/// A call that has been carried out.
enum Served {
    Answered(Answer),
    /// A blocking send, with the number of messages that its task is to show.
    Waiting(oneshot::Receiver<Settled>, usize),
}

impl From<Reply> for Served {
    fn from(reply: Reply) -> Self {
        Self::Answered(Answer::One(reply))
    }
}

/// Carries out the call at once. Only its answer may have to be waited for.
pub(crate) fn answer(
    agent: &Arc<Agent>,
    setup: &Setup,
    call: &Call,
) -> impl Future<Output = Result<Answer, Failure>> + use<> {
    let served = admission::admit(setup, call).and_then(|(owner, request)| {
        Service {
            agent,
            setup,
            call,
            owner,
        }
        .serve(request)
    });
    async move {
        match served? {
            Served::Answered(answer) => Ok(answer),
            Served::Waiting(settled, history) => {
                let task = settled.await.map_err(|_| Failure::abandoned())??;
                Ok(Answer::One(Reply::wrapping(view(&task, history))))
            }
        }
    }
}

/// Names the extensions that are in force, and keeps the extended card out of caches (13.3).
pub(crate) fn headers(setup: &Setup, call: &Call) -> HeaderMap {
    let active = admission::active_extensions(setup, &call.parameters);
    let extensions = (!active.is_empty()).then(|| (header::EXTENSIONS, active.join(",")));
    let mut headers = header_map(extensions);
    if matches!(call.operation, Ok(Operation::GetExtendedAgentCard)) {
        headers.extend(header_map([(CACHE_CONTROL, "private, no-store")]));
    }
    headers
}

impl Service<'_> {
    fn serve(&self, request: Request) -> Result<Served, Failure> {
        let streams = matches!(self.call.operation, Ok(Operation::SendStreamingMessage));
        let stream = |events| Served::Answered(Answer::Stream(events));
        let reply = match request {
            Request::Send(request) if streams => return self.send_streaming(*request).map(stream),
            Request::Send(request) => return self.send(*request),
            Request::Subscribe(request) => return self.subscribe(&request).map(stream),
            Request::GetTask(request) => Reply::Task(self.get_task(&request)?),
            Request::ListTasks(request) => Reply::Tasks(self.list_tasks(&request)?),
            Request::Cancel(request) => Reply::Task(self.cancel(&request)?),
            Request::CreateConfig(config) => Reply::Config(self.create_config(config)?.into()),
            Request::GetConfig(request) => Reply::Config(self.get_config(&request)?.into()),
            Request::ListConfigs(request) => Reply::Configs(self.list_configs(&request)?),
            Request::DeleteConfig(it) => self.delete_config(&it).map(|()| Reply::Empty {})?,
            Request::ExtendedCard(_) => Reply::Card(self.setup.extended_card.clone().into()),
        };
        Ok(reply.into())
    }
}

/// The task with its most recent `history` messages (3.2.4). It is copied only if that cuts some.
fn view(task: &Arc<Task>, history: usize) -> Arc<Task> {
    if history >= task.history.len() {
        task.clone()
    } else {
        Arc::new(excerpt(task, history, true))
    }
}

fn excerpt(task: &Task, history: usize, with_artifacts: bool) -> Task {
    Task {
        id: task.id.clone(),
        context_id: task.context_id.clone(),
        status: task.status.clone(),
        artifacts: if with_artifacts {
            task.artifacts.clone()
        } else {
            Vec::new()
        },
        history: task.history[task.history.len().saturating_sub(history)..].to_vec(),
        metadata: task.metadata.clone(),
    }
}
