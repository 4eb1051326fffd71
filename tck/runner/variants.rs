//! The requests of a step with `vary`: its usual one, changed in one way at a time.

use a2a_tck_schemas::{Operation, header, media_type};
use http::{
    Method,
    header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE},
};
use prost_reflect::{FieldDescriptor, Kind};
use serde_json::{Value, json};

use crate::{
    Binding,
    http::{Endpoint, set_header},
    protocol::card::Card,
    suite::{Abort, Vary, template::made_up_id},
    traffic::{Exchange, dialect::lower},
};

/// How many digits of a second ProtoJSON writes.
const FRACTION_DIGITS: [usize; 4] = [0, 3, 6, 9];

pub(super) struct Variant {
    pub unsent: Exchange,
    /// How it differs from the usual request, as words that can follow "a request with".
    pub difference: String,
}

/// The request that a step would send without `vary`.
pub(super) struct Usual<'u> {
    pub endpoint: &'u Endpoint,
    pub card: &'u Card,
    pub operation: Operation,
    pub unsent: &'u Exchange,
}

impl Usual<'_> {
    pub(super) fn variants(&self, vary: Vary) -> Result<Vec<Variant>, Abort> {
        match vary {
            Vary::Form => self.forms(),
            Vary::Spelling => Ok(self.with_each_value(|field| self.spellings(field))),
            Vary::Nulls | Vary::Type if !self.has_json_body() => Ok(Vec::new()),
            Vary::Nulls => Ok(Vec::from_iter(self.with_nulls())),
            Vary::Type => Ok(self.with_each_value(wrong_values)),
            Vary::Credentials => self.with_each_alternative(),
            Vary::Extensions => self.without_each_extension(),
        }
    }

    /// What SDKs and HTTP libraries send where the kit sends something else.
    fn forms(&self) -> Result<Vec<Variant>, Abort> {
        let (request, binding) = (&self.unsent.request, self.endpoint.binding);
        let (accept, content_type) = (ACCEPT.as_str(), CONTENT_TYPE.as_str());
        if binding == Binding::Grpc {
            let labelled = self.with_headers(&[(content_type, "application/grpc+proto")])?;
            return Ok(vec![labelled]);
        }
        let mut library_defaults = vec![(accept, "*/*")];
        if self.has_json_body() {
            library_defaults.push((content_type, "application/json; charset=utf-8"));
        }
        let mut forms = vec![self.with_headers(&library_defaults)?];
        if self.operation.streams() {
            forms.push(self.with_headers(&[(accept, media_type::EVENT_STREAM)])?);
        }
        if binding == Binding::Rest && self.has_json_body() {
            let mut repeated = self.changed("the fields of its path in its body too");
            repeated.unsent.request.body = request.params.to_string().into();
            forms.push(repeated);
        }
        if binding == Binding::Rest && request.body == "{}" {
            let mut labelled = self.changed("a Content-Type and no body");
            labelled.unsent.request.body.clear();
            set_header(&mut labelled.unsent.request, CONTENT_LENGTH.as_str(), "0")?;
            let mut bare = self.changed("no body and no Content-Type");
            bare.unsent.request = labelled.unsent.request.clone();
            bare.unsent.request.headers.remove(CONTENT_TYPE);
            forms.extend([labelled, bare]);
        }
        Ok(forms)
    }

    fn with_nulls(&self) -> Option<Variant> {
        let mut params = self.unsent.request.params.clone();
        for field in self.fields() {
            params
                .as_object_mut()?
                .entry(field.json_name())
                .or_insert(Value::Null);
        }
        self.with_params(params, "null for each field that is not set".to_owned())
    }

    /// The other ways to write the value that a field has. A time is cut or filled with zeros.
    fn spellings(&self, field: &FieldDescriptor) -> Vec<Value> {
        let value = &self.unsent.request.params[field.json_name()];
        match (value, self.endpoint.binding) {
            (_, Binding::Grpc) => Vec::new(),
            (Value::String(time), _) if is_timestamp(field) => {
                let time = time.trim_end_matches('Z');
                let (seconds, fraction) = time.split_once('.').unwrap_or((time, ""));
                let with_digits = |digits: usize| match digits {
                    0 => json!(format!("{seconds}Z")),
                    _ => json!(format!("{seconds}.{fraction:0<digits$.digits$}Z")),
                };
                FRACTION_DIGITS.map(with_digits).into()
            }
            (Value::Number(number), _) if self.has_json_body() => {
                vec![json!(number.to_string()), json!(number.as_f64())]
            }
            _ => Vec::new(),
        }
    }

    fn with_each_alternative(&self) -> Result<Vec<Variant>, Abort> {
        if self.card.requirements().len() < 2 {
            return Err(Abort::not_applicable("the card has one way to sign in"));
        }
        let requests = self.endpoint.with_each_alternative(self.unsent, self.card);
        if requests.is_empty() {
            return Err(Abort::not_exercised(
                "credentials were given for only one of the card's ways to sign in",
            ));
        }
        let variant = |(place, unsent): (usize, Exchange)| Variant {
            unsent,
            difference: format!(
                "only the credentials of the card's requirement {}",
                place + 1
            ),
        };
        Ok(requests.into_iter().map(variant).collect())
    }

    fn without_each_extension(&self) -> Result<Vec<Variant>, Abort> {
        let required = Vec::from_iter(self.card.extensions(true));
        let name = lower::header(header::EXTENSIONS, self.endpoint.version);
        if required.iter().all(|uri| *uri == required[0]) {
            return Err(Abort::not_applicable(
                "the card requires at most one extension",
            ));
        }
        let without = |left_out: &&str| {
            let others = Vec::from_iter(required.iter().copied().filter(|uri| uri != left_out));
            let mut variant = self.changed(&format!("each required extension but {left_out}"));
            set_header(&mut variant.unsent.request, name, &others.join(","))?;
            Ok(variant)
        };
        required.iter().map(without).collect()
    }

    fn has_json_body(&self) -> bool {
        self.endpoint.binding != Binding::Grpc && self.unsent.request.method == Method::POST
    }

    /// The tenant is left out, since it only says where the request goes.
    fn fields(&self) -> Vec<FieldDescriptor> {
        let message = self.operation.request();
        let fields = message.fields();
        fields.filter(|field| field.name() != "tenant").collect()
    }

    fn with_each_value(&self, values: impl Fn(&FieldDescriptor) -> Vec<Value>) -> Vec<Variant> {
        let mut variants = Vec::new();
        for field in self.fields() {
            for value in values(&field) {
                let (name, mut params) = (field.json_name(), self.unsent.request.params.clone());
                let difference = format!("`{name}` as {}", describe(&field, &value));
                params[name] = value;
                variants.extend(self.with_params(params, difference));
            }
        }
        variants
    }

    /// Nothing if that changes nothing, or if the binding or the version cannot express it.
    fn with_params(&self, params: Value, difference: String) -> Option<Variant> {
        if params == self.unsent.request.params {
            return None;
        }
        let caller = self.unsent.caller();
        let mut unsent = self
            .endpoint
            .exact_call(self.operation, params, caller)
            .ok()?;
        unsent.intent = self.unsent.intent;
        Some(Variant { unsent, difference })
    }

    fn with_headers(&self, headers: &[(&str, &str)]) -> Result<Variant, Abort> {
        let lines = headers
            .iter()
            .map(|(name, value)| format!("`{name}: {value}`"));
        let mut variant = self.changed(&Vec::from_iter(lines).join(" and "));
        for (name, value) in headers {
            set_header(&mut variant.unsent.request, name, value)?;
        }
        Ok(variant)
    }

    /// A copy to change, which is not sent again under another media type.
    fn changed(&self, difference: &str) -> Variant {
        let mut unsent = self.unsent.again();
        unsent.intent.get_or_insert_default().has_own_media_type = true;
        Variant {
            unsent,
            difference: difference.to_owned(),
        }
    }
}

fn is_timestamp(field: &FieldDescriptor) -> bool {
    let kind = field.kind();
    kind.as_message()
        .is_some_and(|message| message.full_name() == "google.protobuf.Timestamp")
}

/// One value of each JSON type that a field cannot have.
fn wrong_values(field: &FieldDescriptor) -> Vec<Value> {
    // An agent that makes its own ids for configs need not read the client's.
    if field
        .full_name()
        .ends_with(".TaskPushNotificationConfig.id")
    {
        return Vec::new();
    }
    let text = made_up_id();
    // A lenient parser could read a number or a flag as the id of someone's task.
    if ["id", "task_id"].contains(&field.name()) {
        return vec![json!([text]), json!({ "value": text })];
    }
    let fits = |value: &Value| match field.kind() {
        _ if field.is_list() => value.is_array(),
        _ if is_timestamp(field) => value.is_string(),
        Kind::String | Kind::Bytes => value.is_string(),
        Kind::Bool => value.is_boolean(),
        Kind::Message(_) => value.is_object(),
        // The official Python SDKs read `true` as the number 1.
        Kind::Enum(_) => !value.is_array() && !value.is_object(),
        _ => value.is_number() || value.is_boolean(),
    };
    let mut values = vec![json!(text), json!(7), json!(true)];
    values.extend([json!([text]), json!({ "value": text })]);
    values.retain(|value| !fits(value));
    values
}

/// A value in words that are the same in every run.
fn describe(field: &FieldDescriptor, value: &Value) -> String {
    match value {
        Value::String(time) if is_timestamp(field) => {
            let digits = time.split_once('.').map_or(0, |(_, rest)| rest.len() - 1);
            format!("a time with {digits} digits after its seconds")
        }
        Value::String(_) => "a string".to_owned(),
        Value::Array(_) => "an array".to_owned(),
        Value::Object(_) => "an object".to_owned(),
        scalar => scalar.to_string(),
    }
}
