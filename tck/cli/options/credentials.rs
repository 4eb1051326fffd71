//! Who the kit says that it is. No message from here repeats a value.

use std::path::PathBuf;

use http::{HeaderName, HeaderValue, header::AUTHORIZATION};

use crate::{
    Credentials,
    cli::Failure,
    files,
    report::{Trouble, variable_for},
};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Credentials")]
pub(crate) struct CredentialOptions {
    /// A header for every request
    #[arg(long, value_name = "NAME: VALUE", short = 'H')]
    pub header: Vec<String>,
    /// A bearer token
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    #[arg(aliases = ["token", "bearer-token"])]
    pub bearer: Option<String>,
    /// An API key, sent where the card says
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub api_key: Option<String>,
    /// A header of a second caller, who must not see the first one's tasks
    #[arg(long, value_name = "NAME: VALUE")]
    pub outsider_header: Vec<String>,
    /// That caller's bearer token
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub outsider_bearer: Option<String>,
    /// That caller's API key
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub outsider_api_key: Option<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", alias = "cacert")]
    pub ca_cert: Option<PathBuf>,
    /// Present this PEM certificate
    #[arg(long, value_name = "FILE")]
    pub client_cert: Option<PathBuf>,
    /// Its private key, if that is in a file of its own
    #[arg(long, value_name = "FILE")]
    pub client_key: Option<PathBuf>,
}

impl CredentialOptions {
    pub(crate) fn main(&self) -> Result<Option<Credentials>, Failure> {
        caller("", &self.header, &self.bearer, &self.api_key)
    }

    pub(crate) fn outsider(&self) -> Result<Option<Credentials>, Failure> {
        let (bearer, api_key) = (&self.outsider_bearer, &self.outsider_api_key);
        caller("outsider-", &self.outsider_header, bearer, api_key)
    }

    pub(crate) fn ca_pem(&self) -> Result<Option<Vec<u8>>, Failure> {
        pem(&[&self.ca_cert])
    }

    pub(crate) fn identity_pem(&self) -> Result<Option<Vec<u8>>, Failure> {
        if self.client_key.is_some() && self.client_cert.is_none() {
            return Err("--client-key needs --client-cert".into());
        }
        pem(&[&self.client_cert, &self.client_key])
    }

    /// Each secret with the shell variable that stands for it, the longest first.
    pub(crate) fn secrets(&self) -> Vec<(String, String)> {
        let mut secrets = Vec::new();
        for (prefix, credentials) in [("", self.main()), ("outsider-", self.outsider())] {
            let Ok(Some(credentials)) = credentials else {
                continue;
            };
            let variable = |option: &str| variable_for(&format!("{prefix}{option}"));
            for (name, value) in &credentials.headers {
                let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
                secrets.push((value, variable(&format!("header {name}"))));
            }
            secrets.extend(credentials.bearer.map(|it| (it, variable("bearer"))));
            secrets.extend(credentials.api_key.map(|it| (it, variable("api-key"))));
        }
        // A shorter header value, such as a tenant's `a`, would match all over a command.
        secrets.retain(|(value, _)| value.len() >= 6);
        secrets.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        secrets
    }
}

/// The files that were given, one after the other.
fn pem(paths: &[&Option<PathBuf>]) -> Result<Option<Vec<u8>>, Failure> {
    let given = paths.iter().copied().flatten();
    let texts: Vec<_> = given
        .map(|it| files::read_text(it))
        .collect::<Result<_, _>>()?;
    Ok((!texts.is_empty()).then(|| texts.join("\n").into_bytes()))
}

fn caller(
    prefix: &str,
    headers: &[String],
    bearer: &Option<String>,
    api_key: &Option<String>,
) -> Result<Option<Credentials>, Failure> {
    let checked = |option: &str, given: &Option<String>| {
        let flag = format!("--{prefix}{option}");
        given.as_deref().map(|it| token(&flag, it)).transpose()
    };
    let mut credentials = Credentials {
        bearer: checked("bearer", bearer)?.map(|it| it.trim_start_matches("Bearer ").to_owned()),
        api_key: checked("api-key", api_key)?,
        ..Credentials::default()
    };
    // One variable can hold several headers, a line each.
    let lines = headers.iter().flat_map(|text| text.lines());
    for line in lines.filter(|line| !line.trim().is_empty()) {
        let (name, value) = header(line)
            .ok_or_else(|| format!("a --{prefix}header is not of the form 'Name: value'"))?;
        credentials.headers.append(name, value);
    }
    if credentials.bearer.is_some() && credentials.headers.contains_key(AUTHORIZATION) {
        let problem = format!("--{prefix}bearer and an Authorization header are both set");
        return Err(Trouble::new(problem, "keep one of them").into());
    }
    Ok((!credentials.is_empty()).then_some(credentials))
}

fn token(flag: &str, text: &str) -> Result<String, Failure> {
    match text.trim() {
        "" => {
            let fix = "check that the variable behind it is set";
            Err(Trouble::new(format!("{flag} is empty"), fix).into())
        }
        text if HeaderValue::from_str(text).is_err() => {
            Err(format!("{flag} holds a line break or a control character").into())
        }
        text => Ok(text.to_owned()),
    }
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}
