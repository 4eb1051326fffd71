//! Who the kit says that it is. No message from here repeats a value.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use http::{HeaderName, HeaderValue};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Layered, fill,
    value::{many, one},
};
use crate::{Credentials, cli::Failure, files, report::variable_for};

#[derive(Default, clap::Args, Deserialize, JsonSchema)]
#[command(next_help_heading = "Credentials", about = None, long_about = None)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct CredentialOptions {
    /// A header for every request
    #[arg(long, value_name = "NAME: VALUE", short = 'H')]
    #[serde(deserialize_with = "many")]
    pub header: Vec<String>,
    /// A bearer token
    #[arg(long, value_name = "TOKEN", aliases = ["token", "bearer-token"], allow_hyphen_values = true)]
    #[serde(deserialize_with = "one")]
    pub bearer: Option<String>,
    /// An API key, sent where the card says
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    #[serde(deserialize_with = "one")]
    pub api_key: Option<String>,
    /// A header of a second caller, who must not see the first one's tasks
    #[arg(long, value_name = "NAME: VALUE")]
    #[serde(deserialize_with = "many")]
    pub outsider_header: Vec<String>,
    /// That caller's bearer token
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    #[serde(deserialize_with = "one")]
    pub outsider_bearer: Option<String>,
    /// That caller's API key
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    #[serde(deserialize_with = "one")]
    pub outsider_api_key: Option<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", alias = "cacert")]
    #[serde(deserialize_with = "one")]
    pub ca_cert: Option<PathBuf>,
    /// Present this PEM certificate
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "one")]
    pub client_cert: Option<PathBuf>,
    /// Its private key, if that is in a file of its own
    #[arg(long, value_name = "FILE")]
    #[serde(deserialize_with = "one")]
    pub client_key: Option<PathBuf>,
}

impl Layered for CredentialOptions {
    fn fill_from(&mut self, mut file: Self, folder: &Path) -> Result<(), String> {
        let paths = [
            &mut file.ca_cert,
            &mut file.client_cert,
            &mut file.client_key,
        ];
        paths
            .into_iter()
            .flatten()
            .for_each(|path| *path = folder.join(&path));
        fill!(self from file: ca_cert, client_cert, client_key);
        // Only what is taken is expanded, so a variable that a flag replaces may be unset.
        for (own, filed) in [
            (&mut self.header, file.header),
            (&mut self.outsider_header, file.outsider_header),
        ] {
            if own.is_empty() {
                *own = filed
                    .iter()
                    .map(|text| expand(text))
                    .collect::<Result<_, _>>()?;
            }
        }
        for (own, filed) in [
            (&mut self.bearer, file.bearer),
            (&mut self.api_key, file.api_key),
            (&mut self.outsider_bearer, file.outsider_bearer),
            (&mut self.outsider_api_key, file.outsider_api_key),
        ] {
            if own.is_none() {
                *own = filed.as_deref().map(expand).transpose()?;
            }
        }
        Ok(())
    }
}

impl CredentialOptions {
    pub(crate) fn main(&self) -> Result<Option<Credentials>, Failure> {
        caller("", &self.header, &self.bearer, &self.api_key)
    }

    pub(crate) fn outsider(&self) -> Result<Option<Credentials>, Failure> {
        caller(
            "outsider-",
            &self.outsider_header,
            &self.outsider_bearer,
            &self.outsider_api_key,
        )
    }

    pub(crate) fn ca_pem(&self) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self
            .ca_cert
            .as_deref()
            .map(files::read_text)
            .transpose()?
            .map(String::into_bytes))
    }

    pub(crate) fn identity_pem(&self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(certificate) = &self.client_cert else {
            return self
                .client_key
                .as_ref()
                .map_or(Ok(None), |_| Err("--client-key needs --client-cert".into()));
        };
        let key = self
            .client_key
            .as_deref()
            .map(files::read_text)
            .transpose()?;
        Ok(Some(
            format!(
                "{}\n{}",
                files::read_text(certificate)?,
                key.unwrap_or_default()
            )
            .into_bytes(),
        ))
    }

    /// Each secret with the shell variable that stands for it, the longest first.
    pub(crate) fn secrets(&self) -> Vec<(String, String)> {
        let mut secrets = Vec::new();
        for (prefix, credentials) in [("", self.main()), ("outsider-", self.outsider())] {
            let Credentials {
                headers,
                bearer,
                api_key,
            } = credentials.ok().flatten().unwrap_or_default();
            let headers = headers.iter().map(|(name, value)| {
                (
                    Some(String::from_utf8_lossy(value.as_bytes()).into_owned()),
                    format!("header {name}"),
                )
            });
            for (value, option) in headers.chain([
                (bearer, "bearer".to_owned()),
                (api_key, "api-key".to_owned()),
            ]) {
                secrets
                    .extend(value.map(|value| (value, variable_for(&format!("{prefix}{option}")))));
            }
        }
        secrets.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        secrets
    }
}

fn caller(
    prefix: &str,
    headers: &[String],
    bearer: &Option<String>,
    api_key: &Option<String>,
) -> Result<Option<Credentials>, Failure> {
    let token = |option: &str, given: &Option<String>| {
        let checked = given.as_deref().map(|text| match text.trim() {
            "" => Err(format!(
                "--{prefix}{option} is empty\n  fix: check that the variable behind it is set"
            )),
            text if HeaderValue::from_str(text).is_err() => Err(format!(
                "--{prefix}{option} holds a line break or a control character"
            )),
            text => Ok(text.to_owned()),
        });
        checked.transpose()
    };
    let mut credentials = Credentials {
        bearer: token("bearer", bearer)?
            .map(|token| token.trim_start_matches("Bearer ").to_owned()),
        api_key: token("api-key", api_key)?,
        ..Credentials::default()
    };
    // One variable can hold several headers, a line each.
    for line in headers
        .iter()
        .flat_map(|text| text.lines())
        .filter(|line| !line.trim().is_empty())
    {
        let (name, value) = header(line)
            .ok_or_else(|| format!("a --{prefix}header is not of the form 'Name: value'"))?;
        credentials.headers.append(name, value);
    }
    if credentials.bearer.is_some()
        && credentials
            .headers
            .contains_key(http::header::AUTHORIZATION)
    {
        return Err(format!(
            "--{prefix}bearer and an Authorization header are both set\n  fix: keep one of them"
        )
        .into());
    }
    let is_given = !headers.is_empty() || bearer.is_some() || api_key.is_some();
    Ok(is_given.then_some(credentials))
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}

/// In the file, `${NAME}` stands for an environment variable, so that the file holds no secret.
fn expand(text: &str) -> Result<String, String> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)\}").expect("the pattern is valid"));
    let mut missing = None;
    let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
        let value = std::env::var(&found[1]).unwrap_or_default();
        if value.is_empty() {
            missing = Some(format!("the environment variable {} is not set", &found[1]));
        }
        value
    });
    missing.map_or(Ok(expanded.into_owned()), Err)
}
