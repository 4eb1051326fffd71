//! TLS, for the fixture's own ports and for webhooks.

use std::sync::Arc;

use rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use crate::Error;

/// Named outright, because rustls cannot choose when the user's program links a second provider.
#[expect(
    deprecated,
    reason = "ring builds without CMake, and a test agent needs no post-quantum keys"
)]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub(crate) fn acceptor(certificates: &[u8], key: &[u8]) -> Result<TlsAcceptor, Error> {
    let chain = CertificateDer::pem_slice_iter(certificates).collect::<Result<Vec<_>, _>>();
    let chain = chain.ok().filter(|it| !it.is_empty());
    let chain =
        chain.ok_or_else(|| Error::Setting("the TLS certificate is not in PEM form".into()))?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| {
        Error::Setting("the TLS key is not an unencrypted private key in PEM form".into())
    })?;
    let mut config = rustls::ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|it| it.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            Error::Setting(format!("the TLS certificate and key do not work: {error}"))
        })?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
