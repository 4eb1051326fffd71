//! The agents of a fixture. Each has a path on the HTTP port, and may have a gRPC port of its own.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use parking_lot::{Mutex, RwLock};

use super::{Port, Server, listen};
use crate::{
    Error, agent::Agent, background::Background, edits::Overrides, limits, script::Script,
    setup::Mount,
};

/// The id of the agent at the root.
const ROOT_ID: &str = "default";

struct Mounted {
    agent: Arc<Agent>,
    path: String,
    /// When the control API made it. Agents from script files have no such time, and stay.
    made: Option<Instant>,
    grpc: Option<Background>,
}

impl Mounted {
    fn last_used(&self) -> Option<Instant> {
        self.made
            .map(|made| self.agent.journal.last_request_time().unwrap_or(made))
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.agent.service.forget_tasks();
    }
}

#[derive(Default)]
pub(crate) struct Agents {
    mounted: RwLock<Vec<Mounted>>,
    /// How many the control API has made.
    made: AtomicU64,
    deleted: Mutex<Deleted>,
}

/// Deleted agents that are kept for their journals.
#[derive(Default)]
struct Deleted {
    agents: Vec<Mounted>,
    journal_bytes: usize,
}

impl Agents {
    /// Removes every agent, which ends their streams.
    pub(super) fn clear(&self) {
        self.mounted.write().clear();
    }

    /// Every agent, those from script files first.
    pub(crate) fn all(&self) -> Vec<Arc<Agent>> {
        self.mounted
            .read()
            .iter()
            .map(|it| it.agent.clone())
            .collect()
    }

    /// The agent whose path fits best. The first agent answers for paths that belong to none.
    pub(super) fn at(&self, path: &str) -> Option<Arc<Agent>> {
        let agents = self.mounted.read();
        let fits = |it: &&Mounted| {
            path.strip_prefix(&it.path)
                .is_some_and(|rest| rest.starts_with('/') || rest.is_empty())
        };
        let best = agents.iter().filter(fits).max_by_key(|it| it.path.len());
        best.or(agents.first()).map(|it| it.agent.clone())
    }

    /// Serves these scripts in place of the earlier ones.
    /// An agent whose path stays keeps its tasks.
    pub(crate) fn load(&self, server: &Arc<Server>, scripts: &[Script]) -> Result<(), Error> {
        let mut agents = self.mounted.write();
        let is_first_load = agents.is_empty();
        let (mut added, mut kept) = (Vec::new(), Vec::new());
        for (index, script) in scripts.iter().enumerate() {
            let id = id_of(script.mount());
            let is_made = agents
                .iter()
                .any(|it| it.made.is_some() && it.agent.id == id);
            if is_made || scripts[..index].iter().any(|it| id_of(it.mount()) == id) {
                let problem =
                    format!("two agents are named `{id}`; give each script its own `path`");
                return Err(Error::Setting(problem));
            }
            if let Some(Mounted { agent, .. }) = agents.iter().find(|it| it.path == script.mount())
            {
                kept.push((agent.clone(), script, agent.setup_for(script)?));
            } else {
                let port = if is_first_load && server.options.serves_grpc {
                    grpc_port(server, index)?
                } else {
                    0
                };
                added.push(mount(
                    server,
                    script.mount(),
                    script,
                    server.overrides.clone(),
                    port,
                )?);
            }
        }
        let place = |it: &Mounted| scripts.iter().position(|script| script.mount() == it.path);
        agents.retain(|it| it.made.is_some() || place(it).is_some());
        for (agent, script, setup) in kept {
            agent.reload(script, setup);
        }
        agents.extend(added);
        agents.sort_by_key(|it| place(it).unwrap_or(usize::MAX));
        Ok(())
    }

    /// Makes an agent at a new path. When there are too many, the one idle for longest is dropped.
    pub(crate) fn create(
        &self,
        server: &Arc<Server>,
        script: &Script,
        overrides: Overrides,
    ) -> Result<Arc<Agent>, Error> {
        let mut agents = self.mounted.write();
        if agents.iter().filter(|it| it.made.is_some()).count() >= limits::AGENTS {
            let used = agents
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((it.last_used()?, index)));
            let idle = used
                .min()
                .filter(|(time, _)| time.elapsed() >= limits::AGENT_IDLE_TIME);
            self.discard(agents.remove(idle.ok_or(Error::TooManyAgents(limits::AGENTS))?.1));
        }
        let path = loop {
            let path = format!("/agent-{}", self.made.fetch_add(1, Ordering::Relaxed) + 1);
            if agents.iter().all(|it| it.path != path) {
                break path;
            }
        };
        let mut mounted = mount(
            server,
            &path,
            script,
            server.overrides.clone().and(overrides),
            0,
        )?;
        mounted.made = Some(Instant::now());
        Ok(agents.push_mut(mounted).agent.clone())
    }

    /// Removes an agent that the control API made, and says whether it was one.
    pub(crate) fn delete(&self, id: &str) -> bool {
        let mut agents = self.mounted.write();
        let is_named = |it: &Mounted| it.made.is_some() && it.agent.id == id;
        let Some(index) = agents.iter().position(is_named) else {
            return false;
        };
        self.discard(agents.remove(index));
        true
    }

    /// Stops an agent that has been removed, and keeps it if the options and the limits allow.
    fn discard(&self, mut mounted: Mounted) {
        let mut deleted = self.deleted.lock();
        let journal_bytes = deleted.journal_bytes + mounted.agent.journal.size_in_bytes();
        if mounted.agent.service.options.keeps_deleted_agents
            && deleted.agents.len() < limits::KEPT_AGENTS
            && journal_bytes <= limits::KEPT_JOURNAL_BYTES
        {
            mounted.agent.service.forget_tasks();
            mounted.grpc = None;
            deleted.agents.push(mounted);
            deleted.journal_bytes = journal_bytes;
        }
    }

    pub(crate) fn restore_deleted(&self) {
        let deleted = std::mem::take(&mut *self.deleted.lock());
        self.mounted.write().extend(deleted.agents);
    }
}

/// The ports after the HTTP port, unless that one was left to chance.
fn grpc_port(server: &Server, index: usize) -> Result<u16, Error> {
    let Some(http) = server.chosen_port else {
        return Ok(0);
    };
    u16::try_from(usize::from(http) + 1 + index).map_err(|_| {
        Error::Setting(format!(
            "gRPC needs the ports after {http}; choose a lower port"
        ))
    })
}

fn mount(
    server: &Arc<Server>,
    path: &str,
    script: &Script,
    overrides: Overrides,
    port: u16,
) -> Result<Mounted, Error> {
    let runtime = &server.options.runtime;
    let _inside = runtime.enter();
    let bind = || listen::bind(SocketAddr::new(server.address.ip(), port));
    let (listener, bound) = server.options.serves_grpc.then(bind).transpose()?.unzip();
    let scheme = if server.tls.is_some() { "https://" } else { "" };
    let mount = Mount {
        path: path.to_owned(),
        url: format!("{}{path}", server.url),
        grpc: bound.map(|bound| format!("{scheme}{}:{}", server.public_host, bound.port())),
    };
    let agent = Arc::new(Agent::new(
        id_of(path),
        script,
        overrides,
        &mount,
        server.options.clone(),
    )?);
    let grpc = listener.map(|listener| {
        let port = Port::Grpc(Arc::downgrade(&agent));
        Background::spawn(
            runtime,
            listen::accept(listener, Arc::downgrade(server), port),
        )
    });
    Ok(Mounted {
        agent,
        path: mount.path,
        made: None,
        grpc,
    })
}

fn id_of(path: &str) -> String {
    path.strip_prefix('/')
        .map_or_else(|| ROOT_ID.to_owned(), |it| it.replace('/', "."))
}
