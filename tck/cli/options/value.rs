//! The values of options. Each is read from text by one parser, in a flag and in the file alike.

use std::{path::PathBuf, str::FromStr, time::Duration};

use a2a_tck_schemas::yaml::suggestion;
use strum::VariantNames;
use url::Url;

use crate::{
    Binding, Version,
    report::{Format, listed},
};

/// Longer than anyone waits, and short enough to add to a clock.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

/// A value that is written as text.
pub(crate) trait Parse: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

macro_rules! parse_as_std_does {
    ($($kind:ty: $expected:literal),+) => {
        $(impl Parse for $kind {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse().map_err(|_| concat!("expected ", $expected).to_owned())
            }
        })+
    };
}

parse_as_std_does!(
    usize: "a whole number",
    std::num::NonZeroUsize: "a whole number above 0",
    std::net::SocketAddr: "an address and a port, such as 0.0.0.0:9400",
    crate::Profile: "`production`"
);

impl Parse for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        let seconds = text
            .parse()
            .ok()
            .and_then(|seconds| Self::try_from_secs_f64(seconds).ok());
        let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
        duration
            .filter(|duration| !duration.is_zero() && *duration <= LONGEST)
            .ok_or_else(|| {
                "expected a time above 0 and up to a week, such as 500ms, 30s or 2m".to_owned()
            })
    }
}

/// With no scheme, a public name or port 443 gets https, and any other host http.
impl Parse for Url {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let parse = |text: &str| {
            Self::parse(text)
                .map_err(|error| format!("{error}; expected a URL such as http://localhost:9999"))
        };
        if text.contains("://") {
            let url = parse(text)?;
            let is_http = matches!(url.scheme(), "http" | "https");
            return is_http
                .then_some(url)
                .ok_or_else(|| "expected a URL that starts with http:// or https://".to_owned());
        }
        let plain = parse(&format!("http://{text}"))?;
        let is_public = |name: &str| name.contains('.') && !name.ends_with(".localhost");
        if plain.domain().is_some_and(is_public) || plain.port() == Some(443) {
            parse(&format!("https://{text}"))
        } else {
            Ok(plain)
        }
    }
}

impl Parse for Binding {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "http+json" => Ok(Self::Rest),
            "json-rpc" => Ok(Self::JsonRpc),
            name => named(name, &["jsonrpc", "rest", "grpc", "card"]),
        }
    }
}

/// A patch number changes nothing, and TOML reads `1.0` as a number that may lose its zero.
impl Parse for Version {
    fn parse(text: &str) -> Result<Self, String> {
        let mut numbers = text.trim().trim_start_matches(['v', 'V']).split('.');
        let (major, minor) = (numbers.next().unwrap_or_default(), numbers.next());
        let version = format!("{major}.{}", minor.unwrap_or("0")).parse();
        version.map_err(|_| format!("expected one of {}", listed(Self::ALL)))
    }
}

/// A report shows `"$A2A_TCK_START"` in place of the command, and that variable may be unset.
pub(super) fn command_line(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        return Err("the command is empty; check that the variable behind it is set");
    }
    Ok(text.to_owned())
}

fn named<T: FromStr>(name: &str, known: &[&str]) -> Result<T, String> {
    name.parse().map_err(|_| {
        format!(
            "`{name}` is not known; {}",
            suggestion(name, known.iter().copied())
        )
    })
}

/// The time between two requests.
#[derive(Clone)]
pub(crate) struct Rate(pub Duration);

impl Parse for Rate {
    fn parse(text: &str) -> Result<Self, String> {
        let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
        let period = humantime::parse_duration(&format!("1{}", unit.trim())).ok();
        let gap = period.zip(count.trim().parse::<f64>().ok());
        gap.and_then(|(period, count)| {
            Duration::try_from_secs_f64(period.as_secs_f64() / count).ok()
        })
        .filter(|gap| *gap <= LONGEST)
        .map(Self)
        .ok_or_else(|| "expected a rate above 0, such as 5, 5/s or 100/min".to_owned())
    }
}

/// `BINDING=URL`
#[derive(Clone)]
pub(crate) struct InterfaceUrl(pub Binding, pub String);

impl Parse for InterfaceUrl {
    fn parse(text: &str) -> Result<Self, String> {
        let (binding, url) = text
            .split_once('=')
            .ok_or("expected BINDING=URL, such as grpc=localhost:50051")?;
        match Binding::parse(binding)? {
            Binding::Card => {
                Err("the card is no interface; give its address with --card".to_owned())
            }
            binding => Ok(Self(binding, url.to_owned())),
        }
    }
}

/// `KIND=PATH`. With no path, it is standard output.
#[derive(Clone)]
pub(crate) struct ReportFile {
    pub format: Format,
    pub path: Option<PathBuf>,
}

impl ReportFile {
    pub(crate) fn is_standard_output(path: &str) -> bool {
        matches!(path, "-" | "/dev/stdout")
    }
}

impl Parse for ReportFile {
    fn parse(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(_, path)| !path.is_empty());
        let (kind, path) = parts.ok_or("expected KIND=PATH, such as json=report.json")?;
        let format = named(kind, Format::VARIANTS)?;
        Ok(Self {
            format,
            path: (!Self::is_standard_output(path)).then(|| path.into()),
        })
    }
}
