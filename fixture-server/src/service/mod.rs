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

use a2a_tck_schemas::{Operation, model::Task};
use http::{HeaderMap, header::CACHE_CONTROL};
use parking_lot::{Mutex, RwLock};
use tokio::sync::oneshot;

use self::state::State;
use crate::{
    budget::Budget,
    call::{Call, Request},
    edits::ActiveEdits,
    failure::Failure,
    http_util::header_map,
    id::Id,
    journal::Recorder,
    options::Options,
    reply::{Answer, Reply},
    script::RuleUses,
    setup::Setup,
    store::{Owner, Settled},
};

/// One agent's tasks, and the operations on them.
pub(crate) struct Service {
    pub options: Arc<Options>,
    /// Webhook deliveries pass through these.
    edits: Arc<ActiveEdits>,
    state: Mutex<State>,
    setup: RwLock<Arc<Setup>>,
}

impl Service {
    pub(crate) fn new(setup: Setup, edits: Arc<ActiveEdits>, options: Arc<Options>) -> Self {
        Self {
            state: Mutex::new(State::new(&options)),
            setup: RwLock::new(Arc::new(setup)),
            edits,
            options,
        }
    }

    pub(crate) fn setup(&self) -> Arc<Setup> {
        self.setup.read().clone()
    }

    pub(crate) fn set_setup(&self, setup: Setup) {
        *self.setup.write() = Arc::new(setup);
        self.state.lock().rule_uses = RuleUses::default();
    }

    /// Whether any task is at work.
    pub(crate) fn is_busy(&self) -> bool {
        let state = self.state.lock();
        let mut statuses = state
            .store
            .live()
            .filter_map(|record| record.task().status.as_ref());
        statuses.any(|status| !status.state().is_interrupted())
    }

    /// Forgets every task. Their streams and blocking calls end with an error.
    pub(crate) fn forget_tasks(&self) {
        let forgotten = std::mem::replace(&mut *self.state.lock(), State::new(&self.options));
        drop(forgotten);
    }

    /// Lets the tasks at a gate go on, or only the one with `task_id`, and says how many did.
    pub(crate) fn release(self: &Arc<Self>, gate: &str, task_id: Option<&str>) -> usize {
        work::release(self, gate, task_id)
    }

    /// Carries out the call at once. Only its answer may have to be waited for.
    pub(crate) fn answer(
        self: &Arc<Self>,
        setup: &Setup,
        call: &Call,
        recorder: &Recorder,
    ) -> impl Future<Output = Result<Answer, Failure>> + use<> {
        let served = admission::admit(setup, call).and_then(|(owner, request)| {
            let admitted = Admitted {
                service: self,
                setup,
                original: call,
                recorder,
                owner,
                budget: Budget::default(),
            };
            admitted.serve(request)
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
}

/// A call that has passed admission, with all that an operation needs to serve it.
struct Admitted<'a> {
    service: &'a Arc<Service>,
    setup: &'a Setup,
    original: &'a Call,
    recorder: &'a Recorder,
    owner: Owner,
    /// For finding the rule of a message, and for its first response.
    budget: Budget,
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

/// Names the extensions that are in force, and keeps the extended card out of caches (13.3).
pub(crate) fn headers(setup: &Setup, call: &Call) -> HeaderMap {
    let active = admission::active_extensions(setup, call);
    let extensions =
        (!active.is_empty()).then(|| (admission::extensions_header(call), active.join(",")));
    let mut headers = header_map(extensions);
    if matches!(call.operation, Ok(Operation::GetExtendedAgentCard)) {
        headers.extend(header_map([(CACHE_CONTROL, "private, no-store")]));
    }
    headers
}

impl Admitted<'_> {
    fn serve(&self, request: Request) -> Result<Served, Failure> {
        let streams = matches!(self.original.operation, Ok(Operation::SendStreamingMessage));
        let streamed = |events| Served::Answered(Answer::Stream(events));
        let reply = match request {
            Request::Send(request) if streams => {
                return stream::send_streaming(self, *request).map(streamed);
            }
            Request::Send(request) => return send::send(self, *request),
            Request::Subscribe(request) => return stream::subscribe(self, &request).map(streamed),
            Request::GetTask(request) => Reply::Task(tasks::get_task(self, &request)?),
            Request::ListTasks(request) => Reply::Tasks(tasks::list_tasks(self, &request)?),
            Request::Cancel(request) => Reply::Task(tasks::cancel(self, &request)?),
            Request::CreateConfig(config) => {
                Reply::Config(push::create_config(self, config)?.into())
            }
            Request::GetConfig(request) => Reply::Config(push::get_config(self, &request)?.into()),
            Request::ListConfigs(request) => Reply::Configs(push::list_configs(self, &request)?),
            Request::DeleteConfig(it) => {
                push::delete_config(self, &it).map(|()| Reply::Empty {})?
            }
            Request::ExtendedCard(_) => Reply::Card(self.setup.extended_card.clone().into()),
        };
        Ok(reply.into())
    }

    /// A hash of the seed, the owner and this content.
    fn hash(&self, content: &[u8]) -> Id {
        let caller = self.owner.caller.as_deref().unwrap_or_default();
        let seed = self.service.options.seed.to_le_bytes();
        Id::hash(&[
            &seed,
            caller.as_bytes(),
            self.owner.tenant.as_bytes(),
            content,
        ])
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
