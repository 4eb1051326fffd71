//! Which servers the kit trusts, and the certificate that it presents.

use std::sync::Arc;

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

use crate::SettingsError;

fn unusable(what: &str, error: impl std::fmt::Display) -> SettingsError {
    SettingsError(format!("cannot use {what}: {error}"))
}

fn certificates(what: &str, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, SettingsError> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    match all.map_err(|error| unusable(what, error))? {
        all if all.is_empty() => Err(unusable(what, "it holds no PEM certificate")),
        all => Ok(all),
    }
}

/// The settings of one client. Loading the system's certificates costs more than all the requests
/// of a local run, so they are loaded only if `uses_tls`.
pub(super) fn config(
    ca_pem: Option<&[u8]>,
    identity_pem: Option<&[u8]>,
    uses_tls: bool,
) -> Result<ClientConfig, SettingsError> {
    const CA: &str = "the CA file";
    const IDENTITY: &str = "the client certificate";
    // An embedding program may have chosen a provider already.
    #[expect(deprecated, reason = "ring builds without CMake")]
    let ring = || Arc::new(rustls::crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().map_or_else(ring, Arc::clone);
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable("these TLS settings", error))?;
    let named = ca_pem.map_or(Ok(Vec::new()), |pem| certificates(CA, pem))?;
    let mut roots = RootCertStore::empty();
    for certificate in &named {
        let added = roots.add(certificate.clone());
        added.map_err(|error| unusable(CA, error))?;
    }
    let builder = if uses_tls {
        let verifier = Verifier::new(named, roots, provider);
        let verifier = verifier.map_err(|error| unusable("these TLS settings", error))?;
        (builder.dangerous()).with_custom_certificate_verifier(Arc::new(verifier))
    } else {
        builder.with_root_certificates(roots)
    };
    let Some(pem) = identity_pem else {
        return Ok(builder.with_no_client_auth());
    };
    let key = PrivateKeyDer::from_pem_slice(pem).map_err(|error| unusable(IDENTITY, error))?;
    let config = builder.with_client_auth_cert(certificates(IDENTITY, pem)?, key);
    config.map_err(|error| unusable(IDENTITY, error))
}

/// The system's verifier, with the user's certificates as further authorities. It also trusts a
/// server that presents one of those itself: `openssl req -x509` marks its certificate as an
/// authority, which rustls otherwise refuses from a server.
#[derive(Debug)]
struct Verifier {
    system: rustls_platform_verifier::Verifier,
    named: Vec<CertificateDer<'static>>,
    /// Knows only the named certificates. Absent if there are none.
    named_only: Option<Arc<WebPkiServerVerifier>>,
}

impl Verifier {
    fn new(
        named: Vec<CertificateDer<'static>>,
        roots: RootCertStore,
        provider: Arc<CryptoProvider>,
    ) -> Result<Self, Error> {
        let named_only =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
        Ok(Self {
            system: rustls_platform_verifier::Verifier::new_with_extra_roots(
                named.clone(),
                provider,
            )?,
            named,
            named_only: named_only.build().ok(),
        })
    }
}

/// Whether the only fault of a certificate so far is that it is an authority's. Its dates are
/// checked before that, and its name after.
fn is_authority_as_server(error: &Error) -> bool {
    matches!(error, Error::InvalidCertificate(CertificateError::Other(other))
        if matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)))
}

/// As in curl, the common name counts if the certificate has no alternative names.
fn verify_name(certificate: &CertificateDer, name: &ServerName) -> Result<(), Error> {
    const COMMON_NAME: &[u8] = &[6, 3, 85, 4, 3];
    const ALTERNATIVE_NAMES: &[u8] = &[6, 3, 85, 29, 17];
    let text = name.to_str();
    // In DER, the object identifier is followed by the type of the string and its length.
    let is_the_name = |attribute: &[u8]| {
        matches!(attribute.strip_prefix(COMMON_NAME), Some([_, length, value @ ..])
            if usize::from(*length) == text.len() && value.eq_ignore_ascii_case(text.as_bytes()))
    };
    let has_common_name = webpki::EndEntityCert::try_from(certificate).is_ok_and(|parsed| {
        let mut attributes = parsed.subject().windows(COMMON_NAME.len() + 2 + text.len());
        attributes.any(is_the_name)
    });
    let mut windows = certificate.windows(ALTERNATIVE_NAMES.len());
    if has_common_name && !windows.any(|bytes| bytes == ALTERNATIVE_NAMES) {
        return Ok(());
    }
    verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(named_only) = &self.named_only
            && self.named.iter().any(|named| named == certificate)
            && let Err(error) = named_only.verify_server_cert(certificate, chain, name, ocsp, now)
            && is_authority_as_server(&error)
        {
            return verify_name(certificate, name).map(|()| ServerCertVerified::assertion());
        }
        (self.system).verify_server_cert(certificate, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        (self.system).verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        (self.system).verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.system.supported_verify_schemes()
    }
}
