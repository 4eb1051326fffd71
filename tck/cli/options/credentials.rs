//! Who the kit says that it is. No message from here repeats a value.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use http::{HeaderName, HeaderValue, header::AUTHORIZATION};
use url::Url;

use super::value::Parse;
use crate::{
    Caller, Credentials, OAuthClient, TokenSource,
    cli::{Failure, token_command::TokenCommand},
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
    /// Get and renew bearer tokens as this OAuth 2 client
    #[arg(long, value_name = "ID")]
    pub oauth_client_id: Option<String>,
    /// That client's secret
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    pub oauth_client_secret: Option<String>,
    /// Its token endpoint [default: the card's]
    #[arg(long, value_name = "URL")]
    pub oauth_token_url: Option<String>,
    /// A scope that it asks for [default: those that the card requires]
    #[arg(long, value_name = "SCOPE")]
    pub oauth_scope: Vec<String>,
    /// A command that prints a bearer token. It runs again when that expires
    #[arg(long, value_name = "COMMAND")]
    pub token_command: Option<String>,
    /// A header of a second caller, who must not see the first one's tasks
    #[arg(long, value_name = "NAME: VALUE")]
    pub outsider_header: Vec<String>,
    /// That caller's bearer token
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub outsider_bearer: Option<String>,
    /// That caller's API key
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub outsider_api_key: Option<String>,
    /// That caller's OAuth 2 client
    #[arg(long, value_name = "ID")]
    pub outsider_oauth_client_id: Option<String>,
    /// That client's secret
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    pub outsider_oauth_client_secret: Option<String>,
    /// Its token endpoint [default: the first caller's]
    #[arg(long, value_name = "URL")]
    pub outsider_oauth_token_url: Option<String>,
    /// A scope that it asks for [default: the first caller's]
    #[arg(long, value_name = "SCOPE")]
    pub outsider_oauth_scope: Vec<String>,
    /// A command that prints the second caller's token
    #[arg(long, value_name = "COMMAND")]
    pub outsider_token_command: Option<String>,
    /// A header of a caller who is known to the agent, but may send no message
    #[arg(long, value_name = "NAME: VALUE")]
    pub forbidden_header: Vec<String>,
    /// That caller's bearer token
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub forbidden_bearer: Option<String>,
    /// That caller's API key
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub forbidden_api_key: Option<String>,
    /// That caller's OAuth 2 client
    #[arg(long, value_name = "ID")]
    pub forbidden_oauth_client_id: Option<String>,
    /// That client's secret
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    pub forbidden_oauth_client_secret: Option<String>,
    /// Its token endpoint [default: the first caller's]
    #[arg(long, value_name = "URL")]
    pub forbidden_oauth_token_url: Option<String>,
    /// A scope that it asks for [default: none]
    #[arg(long, value_name = "SCOPE")]
    pub forbidden_oauth_scope: Vec<String>,
    /// A command that prints the forbidden caller's token
    #[arg(long, value_name = "COMMAND")]
    pub forbidden_token_command: Option<String>,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", alias = "cacert")]
    pub ca_cert: Option<PathBuf>,
    /// Present this PEM certificate
    #[arg(long, value_name = "FILE")]
    pub client_cert: Option<PathBuf>,
    /// Its private key, if that is in a file of its own
    #[arg(long, value_name = "FILE")]
    pub client_key: Option<PathBuf>,
    /// Where a caller's token command runs, if it comes from the configuration file.
    #[arg(skip)]
    pub command_folders: HashMap<Caller, PathBuf>,
}

impl CredentialOptions {
    fn of(&self, caller: Caller) -> CallerOptions<'_> {
        match caller {
            Caller::Outsider => CallerOptions {
                caller,
                headers: &self.outsider_header,
                bearer: &self.outsider_bearer,
                api_key: &self.outsider_api_key,
                client_id: &self.outsider_oauth_client_id,
                client_secret: &self.outsider_oauth_client_secret,
                token_url: &self.outsider_oauth_token_url,
                scopes: &self.outsider_oauth_scope,
                token_command: &self.outsider_token_command,
            },
            Caller::Forbidden => CallerOptions {
                caller,
                headers: &self.forbidden_header,
                bearer: &self.forbidden_bearer,
                api_key: &self.forbidden_api_key,
                client_id: &self.forbidden_oauth_client_id,
                client_secret: &self.forbidden_oauth_client_secret,
                token_url: &self.forbidden_oauth_token_url,
                scopes: &self.forbidden_oauth_scope,
                token_command: &self.forbidden_token_command,
            },
            Caller::Main | Caller::Anonymous | Caller::Wrong => CallerOptions {
                caller,
                headers: &self.header,
                bearer: &self.bearer,
                api_key: &self.api_key,
                client_id: &self.oauth_client_id,
                client_secret: &self.oauth_client_secret,
                token_url: &self.oauth_token_url,
                scopes: &self.oauth_scope,
                token_command: &self.token_command,
            },
        }
    }

    /// A caller's headers, fixed token and API key.
    pub(crate) fn fixed(&self, caller: Caller) -> Result<Option<Credentials>, Failure> {
        self.of(caller).fixed()
    }

    pub(crate) fn token_commands(&self) -> impl Iterator<Item = &str> {
        let callers = Caller::GIVEN.into_iter();
        callers.filter_map(|caller| self.of(caller).token_command.as_deref())
    }

    pub(crate) fn token_sources(
        &self,
        timeout: Duration,
    ) -> Result<HashMap<Caller, TokenSource>, Failure> {
        let mut sources = HashMap::new();
        for caller in Caller::GIVEN {
            let options = self.of(caller);
            if let Some(client) = options.oauth_client(&self.of(Caller::Main))? {
                sources.insert(caller, TokenSource::OAuth(client));
            } else if let Some(line) = options.token_command {
                let folder = self.command_folders.get(&caller);
                let command = TokenCommand {
                    flag: caller.flag("token-command"),
                    line: line.clone(),
                    folder: folder.cloned().unwrap_or(".".into()),
                    timeout,
                };
                sources.insert(caller, command.into_source());
            }
        }
        Ok(sources)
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
        for caller in Caller::GIVEN {
            let variable = |option: &str| variable_for(&caller.option(option));
            let client_secret = self.of(caller).client_secret.clone();
            secrets.extend(client_secret.map(|it| (it, variable("oauth-client-secret"))));
            let Ok(Some(credentials)) = self.fixed(caller) else {
                continue;
            };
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

/// The options of one caller.
struct CallerOptions<'a> {
    caller: Caller,
    headers: &'a [String],
    bearer: &'a Option<String>,
    api_key: &'a Option<String>,
    client_id: &'a Option<String>,
    client_secret: &'a Option<String>,
    token_url: &'a Option<String>,
    scopes: &'a [String],
    token_command: &'a Option<String>,
}

impl CallerOptions<'_> {
    fn checked(&self, option: &str, given: &Option<String>) -> Result<Option<String>, Failure> {
        let flag = self.caller.flag(option);
        given.as_deref().map(|it| token(&flag, it)).transpose()
    }

    fn fixed(&self) -> Result<Option<Credentials>, Failure> {
        let flag = |option| self.caller.flag(option);
        let bearer = self.checked("bearer", self.bearer)?;
        let mut credentials = Credentials {
            bearer: bearer.map(|it| it.trim_start_matches("Bearer ").to_owned()),
            api_key: self.checked("api-key", self.api_key)?,
            ..Credentials::default()
        };
        // One variable can hold several headers, a line each.
        let lines = self.headers.iter().flat_map(|text| text.lines());
        for line in lines.filter(|line| !line.trim().is_empty()) {
            let (name, value) = header(line)
                .ok_or_else(|| format!("a {} is not of the form 'Name: value'", flag("header")))?;
            credentials.headers.append(name, value);
        }
        let has_header = credentials.headers.contains_key(AUTHORIZATION);
        let rivals = [
            self.bearer.as_ref().map(|_| flag("bearer")),
            self.client_id.as_ref().map(|_| flag("oauth-client-id")),
            self.token_command.as_ref().map(|_| flag("token-command")),
            has_header.then(|| "an Authorization header".to_owned()),
        ];
        if let [one, other, ..] = &Vec::from_iter(rivals.into_iter().flatten())[..] {
            let problem = format!("{one} and {other} are both set");
            return Err(Trouble::new(problem, "keep one of them").into());
        }
        Ok((!credentials.is_empty()).then_some(credentials))
    }

    /// Other callers use the `main` one's token endpoint, and the outsider also its scopes.
    fn oauth_client(&self, main: &Self) -> Result<Option<OAuthClient>, Failure> {
        let flag = |option| self.caller.flag(option);
        let needs = |given, missing| {
            let variable = variable_for(&self.caller.option(missing));
            let problem = format!("{} needs {}", flag(given), flag(missing));
            Err(Trouble::new(problem, format!("give it, or set {variable}")).into())
        };
        let id = self.checked("oauth-client-id", self.client_id)?;
        let mut client = match (id, self.checked("oauth-client-secret", self.client_secret)?) {
            (Some(id), Some(secret)) => OAuthClient::new(id, secret),
            (Some(_), None) => return needs("oauth-client-id", "oauth-client-secret"),
            (None, Some(_)) => return needs("oauth-client-secret", "oauth-client-id"),
            (None, None) => return Ok(None),
        };
        if let Some(url) = self.token_url.as_ref().or(main.token_url.as_ref()) {
            let invalid = |why| format!("{}: {why}", flag("oauth-token-url"));
            client.token_url = Some(<Url as Parse>::parse(url).map_err(invalid)?);
        }
        let is_forbidden = self.caller == Caller::Forbidden;
        let scopes = if self.scopes.is_empty() && !is_forbidden {
            main.scopes
        } else {
            self.scopes
        };
        if !scopes.is_empty() || is_forbidden {
            let words = scopes.iter().flat_map(|text| text.split_whitespace());
            client.scopes = Some(words.map(str::to_owned).collect());
        }
        Ok(Some(client))
    }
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
