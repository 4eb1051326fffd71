//! Builds a request as a correct client would, and then changes what a step asks to.

use std::sync::atomic::Ordering;

use a2a_tck_schemas::{Operation, header, media_type};
use http::{HeaderName, HeaderValue, header::CONTENT_TYPE};
use serde_json::Value;

use super::link::Link;
use crate::{
    Binding, Caller,
    suite::{Abort, Raw, Sending, template::Variables},
    traffic::{
        Exchange, Intent, Request, Subject,
        codec::{self, Unencodable},
    },
};

impl Link {
    /// A call with the interface's tenant, the service parameters and the caller's credentials.
    pub(super) fn call(
        &self,
        operation: Operation,
        mut params: Value,
        caller: Caller,
    ) -> Result<Exchange, Abort> {
        if let (Some(tenant), None) = (&self.interface.tenant, params.get("tenant")) {
            params["tenant"] = tenant.as_str().into();
        }
        let request = Exchange::call(
            self.binding(),
            Default::default(),
            &self.url,
            operation,
            params,
        )
        .map(|it| it.request);
        let request = request.map_err(|Unencodable(why)| Abort::not_applicable(why))?;
        self.add_headers(Subject::Call(operation), request, caller)
    }

    pub(super) fn raw(&self, raw: &Raw, variables: &Variables) -> Result<Exchange, Abort> {
        let mut base = self.url.clone();
        let tenant = self.interface.tenant.as_deref();
        if let (Some(tenant), Binding::Rest) = (tenant, self.binding())
            && let Ok(mut path) = base.path_segments_mut()
        {
            path.pop_if_empty().push(tenant);
        }
        let request = raw_request(self.binding(), &base, raw, tenant, variables)?;
        self.add_headers(Subject::Raw, request, raw.sending.caller)
    }

    fn add_headers(
        &self,
        subject: Subject,
        mut request: Request,
        caller: Caller,
    ) -> Result<Exchange, Abort> {
        let credentials = self
            .credentials
            .get(&caller)
            .ok_or_else(|| Abort::not_exercised("no second caller was given"))?;
        set_header(&mut request, header::VERSION, &self.interface.version)?;
        if let Some(extensions) = &self.extensions {
            set_header(&mut request, header::EXTENSIONS, extensions)?;
        }
        if self.needs_plain_json.load(Ordering::Relaxed)
            && request.headers.contains_key(CONTENT_TYPE)
        {
            set_header(&mut request, CONTENT_TYPE.as_str(), media_type::JSON)?;
        }
        credentials.add_to(self.binding(), &mut request);
        let intent = Intent {
            caller,
            ..Intent::default()
        };
        Ok(Exchange {
            intent: Some(intent),
            ..Exchange::new(self.binding(), subject, request)
        })
    }
}

pub(super) fn raw_request(
    binding: Binding,
    base: &url::Url,
    raw: &Raw,
    tenant: Option<&str>,
    variables: &Variables,
) -> Result<Request, Abort> {
    let body = raw.body.as_ref().map(|body| variables.fill(body));
    let body = body.transpose()?.map(|mut body| {
        if let (Some(tenant), Some(Value::Object(params))) = (tenant, body.get_mut("params")) {
            params.entry("tenant").or_insert(tenant.into());
        }
        let mut bytes = crate::protocol::json::text(&body).into_bytes();
        bytes.resize(bytes.len() + raw.padding, b' ');
        bytes.into()
    });
    Ok(codec::raw(
        binding,
        raw.method.clone(),
        base,
        &variables.fill_text(&raw.path)?,
        body,
    ))
}

/// Applies a step's own headers and query.
pub(super) fn adjust(
    unsent: &mut Exchange,
    sending: &Sending,
    variables: &Variables,
) -> Result<(), Abort> {
    let request = &mut unsent.request;
    for (name, value) in &sending.headers {
        match value {
            Some(value) => {
                // A valid request goes on declaring the extensions that the card requires.
                let adds = name.eq_ignore_ascii_case(header::EXTENSIONS) && !sending.invalid;
                let required = request
                    .headers
                    .get(name)
                    .filter(|_| adds)
                    .and_then(|it| it.to_str().ok());
                let values: Vec<_> = [variables.fill_text(value)?]
                    .into_iter()
                    .chain(required.map(str::to_owned))
                    .collect();
                set_header(request, name, &values.join(","))?;
            }
            None => {
                request.headers.remove(name);
            }
        }
    }
    for (name, value) in &sending.query {
        request
            .url
            .query_pairs_mut()
            .append_pair(name, &variables.fill_text(value)?);
    }
    let intent = unsent.intent.get_or_insert_default();
    intent.invalid = sending.invalid;
    intent.caller = sending.caller;
    intent.has_own_media_type = sending
        .headers
        .keys()
        .any(|name| name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()));
    Ok(())
}

fn set_header(request: &mut Request, name: &str, value: &str) -> Result<(), Abort> {
    match (name.parse::<HeaderName>(), HeaderValue::from_str(value)) {
        (Ok(name), Ok(value)) => {
            request.headers.insert(name, value);
            Ok(())
        }
        _ => Err(Abort::not_exercised(format!(
            "no header can carry the value for `{name}`"
        ))),
    }
}
