//! TLS, proxies, and cards that do not say where the agent really is.

use std::{net::SocketAddr, sync::Arc};

use a2a_tck_fixture::Fixture;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{RootCertStore, ServerConfig, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    runtime::Runtime,
};
use tokio_rustls::TlsAcceptor;

use crate::support::*;

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(rcgen::DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    /// TLS that lets in only the holders of this authority's certificates.
    fn demanding_acceptor(&self) -> TlsAcceptor {
        #[expect(deprecated, reason = "the kit itself uses ring")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .unwrap();
        let (certificate, key) = self.issue();
        let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
        let builder = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap();
        let mut config = builder
            .with_client_cert_verifier(verifier)
            .with_single_cert(vec![certificate.der().clone()], key)
            .unwrap();
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Arc::new(config).into()
    }
}

/// A loopback port that passes every connection on, after TLS if there is an acceptor.
fn front(runtime: &Runtime, behind: SocketAddr, tls: Option<TlsAcceptor>) -> SocketAddr {
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let tls = tls.clone();
            tokio::spawn(async move {
                let mut agent = TcpStream::connect(behind).await?;
                match tls {
                    Some(tls) => {
                        copy_bidirectional(&mut tls.accept(client).await?, &mut agent).await
                    }
                    None => copy_bidirectional(&mut client, &mut agent).await,
                }
            });
        }
    });
    address
}

#[test]
fn a_private_authority_is_trusted_on_every_binding_only_when_named() {
    let (project, authority) = (Project::new(), Authority::new());
    let (certificate, key) = authority.issue();
    let agent = Agent::start(
        Fixture::builder()
            .script(script(POLITE))
            .tls(certificate.pem(), key.serialize_pem()),
    );
    project.check(&agent, "").exits(3).says("--ca-cert");
    project.write(
        "ca.pem",
        format!("\u{feff}{}", authority.0.pem().replace('\n', "\r\n")),
    );
    let report = project
        .check(&agent, "--ca-cert ca.pem --report json=-")
        .exits(0)
        .json();
    assert!(outcomes(&report).contains(&"grpc team/manners passed".to_owned()));
    project.check(&agent, "--ca-cert team.yaml").exits(2);
}

/// `openssl req -x509` makes such a certificate: it is an authority, and often has only a common name.
#[test]
fn a_self_signed_certificate_is_trusted_if_it_is_the_named_one_and_its_name_and_dates_hold() {
    let project = Project::new();
    let self_signed = |common_name: &str, alternative: Option<&str>, last_year| {
        let names = Vec::from_iter(alternative.map(str::to_owned));
        let (mut params, key) = (
            CertificateParams::new(names).unwrap(),
            KeyPair::generate().unwrap(),
        );
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        (params.distinguished_name).push(rcgen::DnType::CommonName, common_name);
        (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
    };
    project.write("twin.pem", self_signed("127.0.0.1", None, 4000).0);
    for ((certificate, key), code) in [
        (self_signed("127.0.0.1", None, 4000), 0),
        (self_signed("agent", Some("127.0.0.1"), 4000), 0),
        (self_signed("127.0.0.10", None, 4000), 3),
        (self_signed("127.0.0.1", Some("agent"), 4000), 3),
        (self_signed("127.0.0.1", None, 2000), 3),
    ] {
        project.write("own.pem", &certificate);
        let agent = Agent::start(
            Fixture::builder()
                .script(script(POLITE))
                .tls(certificate, key),
        );
        project.check(&agent, "--ca-cert own.pem").exits(code);
        project.check(&agent, "--ca-cert twin.pem").exits(3);
    }
}

#[test]
fn a_client_certificate_is_presented_on_every_binding() {
    let (project, authority, agent) = (Project::new(), Authority::new(), Agent::answering(POLITE));
    let (runtime, urls) = (Runtime::new().unwrap(), agent.fixture.urls());
    let guard = |behind| {
        format!(
            "https://{}",
            front(&runtime, behind, Some(authority.demanding_acceptor()))
        )
    };
    let (http, grpc) = (
        guard(agent.fixture.address()),
        guard(urls.grpc.unwrap().parse().unwrap()),
    );
    let (certificate, key) = authority.issue();
    project.write("ca.pem", authority.0.pem());
    project.write("me.pem", certificate.pem());
    project.write("me.key", key.serialize_pem());
    let [jsonrpc, rest] =
        [urls.jsonrpc, urls.rest].map(|url| url.unwrap().replace(&agent.url, &http));
    let arguments = format!(
        "--ca-cert ca.pem --interface-url jsonrpc={jsonrpc} \
         --interface-url rest={rest} --interface-url grpc={grpc}"
    );
    Ran::of(&mut project.team_command(&http, &arguments)).exits(3);
    let with_certificate = format!("{arguments} --client-cert me.pem --client-key me.key");
    Ran::of(&mut project.team_command(&http, &with_certificate))
        .exits(0)
        .says("6 of 9 checks judged");
}

/// An agent whose card gives a name that only the test's own proxy knows.
fn far_away() -> Agent {
    let script = script(POLITE) + "bindings: [jsonrpc, rest]";
    Agent::start(
        Fixture::builder()
            .script(script)
            .public_url("http://agent.test"),
    )
}

fn through_proxy(project: &Project, agent: &Agent, target: &str, arguments: &str) -> Ran {
    // An HTTP server takes a proxy's form of request as well, so passing bytes on is enough.
    let runtime = Runtime::new().unwrap();
    let proxy = format!("http://{}", front(&runtime, agent.fixture.address(), None));
    Ran::of(
        project
            .team_command(target, arguments)
            .env("HTTP_PROXY", proxy),
    )
}

#[test]
fn a_remote_agent_is_reached_through_the_proxy_and_a_local_one_never() {
    let project = Project::new();
    through_proxy(&project, &far_away(), "http://agent.test", "").exits(0);
    let local = Agent::answering(POLITE);
    Ran::of(
        project
            .team_command(&local.url, "")
            .env("ALL_PROXY", dead_url()),
    )
    .exits(0);
}

#[test]
fn a_dead_proxy_is_named_without_its_password() {
    let proxy = dead_url().replace("//", "//me:hunter2@");
    let project = Project::new();
    let mut command = project.team_command("http://agent.test", "");
    Ran::of(command.env("HTTP_PROXY", proxy))
        .exits(3)
        .says("through the proxy 127.0.0.1:")
        .says("NO_PROXY")
        .omits("hunter2");
}

#[test]
fn another_host_gets_nothing_until_it_is_allowed_or_replaced() {
    let (project, agent) = (Project::new(), far_away());
    let local = format!("http://{}", agent.fixture.address());
    through_proxy(&project, &agent, &local, "")
        .exits(3)
        .says("--allow-host");
    assert_eq!(agent.messages(), 0);
    through_proxy(&project, &agent, &local, "--allow-host agent.test").exits(0);
    let rest = agent
        .fixture
        .urls()
        .rest
        .unwrap()
        .replace("http://agent.test", &local);
    through_proxy(
        &project,
        &agent,
        &local,
        &format!("--binding rest --interface-url rest={rest}"),
    )
    .exits(0);
}

#[test]
fn a_card_may_be_published_elsewhere() {
    let project = Project::new();
    let agent = Agent::scripted(&(script(POLITE) + "policy: { cardPath: /cards/desk.json }"));
    project.check(&agent, "").exits(3).says("no agent card");
    project
        .check(&agent, &format!("--card {}", agent.fixture.urls().card))
        .exits(0);
    project.write("card.json", agent.fixture.card().to_string());
    project.check(&agent, "--card card.json").exits(0);
}
