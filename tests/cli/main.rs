//! The command line, end to end. Most tests bring their own scenarios and their own mock agent, so
//! that they do not change when the built-in suite does.

mod baseline;
mod browser;
#[cfg(unix)]
mod client;
mod configuration;
mod cost;
mod credentials;
mod exit_codes;
mod explore;
mod harm;
mod harness;
mod hostile;
mod init;
#[cfg(unix)]
mod launch;
mod listing;
mod network;
mod oauth;
mod optional_checks;
#[cfg(unix)]
mod proxy;
mod reports;
#[cfg(unix)]
mod reproduction;
mod saved_files;
mod schemas;
mod selection;
mod serve;
mod signatures;
mod snapshot;
mod stored_files;
mod support;
mod versions;
