//! An agent in a process of its own: the fixture, or a peer.

use std::{
    fs,
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use a2a_tck_schemas::CARD_PATH;

use crate::{Bench, Result};

/// A peer's first start installs or compiles it.
const PATIENCE: Duration = Duration::from_secs(20 * 60);
/// The unit of CPU time in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub struct Agent {
    pub url: String,
    pub grpc_url: String,
    /// From the start of the process to the first answer for its card.
    pub startup: Duration,
    process: Child,
}

impl Agent {
    pub fn fixture(bench: &Bench, options: &[&str]) -> Result<Self> {
        Self::start(
            Command::new(&bench.binary)
                .arg("serve")
                .args(options)
                .arg("--port"),
        )
    }

    /// An SDK's echo agent, which works on each task for this long.
    pub fn peer(bench: &Bench, name: &str, delay_ms: u32) -> Result<Self> {
        Self::start(peer_command(bench, name)?.env("PEER_DELAY_MS", delay_ms.to_string()))
    }

    /// A framework's agent, whose fake model adds a line to this file for each call.
    pub fn framework(bench: &Bench, name: &str, model_log: &str) -> Result<Self> {
        Self::start(peer_command(bench, name)?.env("MODEL_LOG", model_log))
    }

    /// Runs a command whose last argument is the port, and waits for its card.
    pub fn start(command: &mut Command) -> Result<Self> {
        let port = free_port_pair()?;
        command
            .arg(port.to_string())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = Instant::now();
        let mut agent = Self {
            url: format!("http://127.0.0.1:{port}"),
            grpc_url: format!("http://127.0.0.1:{}", port + 1),
            startup: Duration::ZERO,
            process: command
                .spawn()
                .map_err(|error| format!("cannot run {command:?}: {error}"))?,
        };
        while !serves_card(port).unwrap_or(false) {
            if agent.process.try_wait()?.is_some() || start.elapsed() > PATIENCE {
                return Err(format!("{command:?} served no card; run it to see why").into());
            }
            thread::sleep(start.elapsed() / 50);
        }
        agent.startup = start.elapsed();
        Ok(agent)
    }

    /// The program that is serving, without the script that launched it.
    pub fn program(&self) -> Result<PathBuf> {
        Ok(fs::read_link(self.proc("exe"))?)
    }

    pub fn cpu(&self) -> Result<Duration> {
        let stat = fs::read_to_string(self.proc("stat"))?;
        let after_name = stat.rsplit(") ").next().unwrap_or_default();
        let user_and_system = after_name.split(' ').skip(11).take(2);
        Ok(TICK * user_and_system.flat_map(str::parse::<u32>).sum::<u32>())
    }

    pub fn peak_bytes(&self) -> Result<f64> {
        let status = fs::read_to_string(self.proc("status"))?;
        let mut words = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:");
        Ok(words.nth(1).ok_or("the agent has ended")?.parse::<f64>()? * 1024.0)
    }

    fn proc(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.process.id())
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn peer_command(bench: &Bench, name: &str) -> Result<Command> {
    let words = shlex::split(&bench.peers).unwrap_or_default();
    let (program, arguments) = words.split_first().ok_or("--peers is not a command")?;
    let mut command = Command::new(program);
    command.args(arguments).arg(name);
    Ok(command)
}

/// Searches below the ephemeral range, where the connections of a load test take no port.
fn free_port_pair() -> Result<u16> {
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let port = (9350..9400)
        .step_by(2)
        .find(|&port| is_free(port) && is_free(port + 1));
    Ok(port.ok_or("there are no two free ports from 9350 to 9399")?)
}

fn serves_card(port: u16) -> io::Result<bool> {
    let mut socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let request = format!("GET {CARD_PATH} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n");
    socket.write_all(request.as_bytes())?;
    let mut status = [0; 12];
    socket.read_exact(&mut status)?;
    Ok(status.ends_with(b"200"))
}
