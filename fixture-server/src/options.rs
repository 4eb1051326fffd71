//! What all agents of one fixture share.

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use a2a_tck_schemas::Version;
use tokio::runtime::Handle;

use crate::{clock::Clock, hosts::Hosts, journal::Log, webhook::Sender};

pub(crate) struct Options {
    pub seed: u64,
    /// The protocol versions that agents may serve.
    pub versions: Vec<Version>,
    pub serves_grpc: bool,
    pub keeps_deleted_agents: bool,
    pub clock: Clock,
    /// How many times faster than written a script's waits pass.
    pub speed: f64,
    pub most_tasks: usize,
    /// How long a client may take to send, or to read.
    pub client_time: Duration,
    pub webhook_hosts: Hosts,
    pub runtime: Handle,
    pub sender: Arc<Sender>,
    pub log: Option<Log>,
    /// Counts requests, to order the journals of several agents.
    pub requests: AtomicU64,
}
