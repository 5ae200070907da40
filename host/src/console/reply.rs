//! The console's responses.

use crate::refusal;
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};
use serde_json::{Value, json};
use toolbay_core::admin::{self, Refusal};
use toolbay_core::store;
use toolbay_core::text::quoted;
use toolbay_mcp::http::{Response, whole};

pub type Reply = Result<Value, Failure>;

/// The page loads only its own files, and no text can become markup in it.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    media-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

pub struct Failure {
    status: StatusCode,
    message: String,
    /// For a failure to which the page has an answer of its own.
    code: Option<&'static str>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), code: None }
    }

    /// The page asks the operator, and sends its request again with the answer.
    pub fn question(code: &'static str, message: String) -> Self {
        Self { status: StatusCode::CONFLICT, message, code: Some(code) }
    }

    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "The console has nothing at that address")
    }

    /// Words what `Admin` says of the plugin `name`.
    pub fn of(name: &str) -> impl Fn(admin::Error) -> Self {
        move |error| match error {
            admin::Error::Refused(Refusal::UndecidedState) => {
                Self::question("undecided_state", format!("Data is stored under the name {name}"))
            }
            admin::Error::Refused(Refusal::MissingOption(option)) => {
                anyhow::anyhow!("{name} needs a value for the option {}", quoted(&option)).into()
            }
            other => refusal::worded(name, other).into(),
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}"))
    }
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("{:#}", error.into_cause()))
    }
}

pub fn message(text: impl Into<String>) -> Reply {
    Ok(json!({ "message": text.into() }))
}

pub fn json(reply: Reply) -> Response {
    let (status, body) = match reply {
        Ok(body) => (StatusCode::OK, body),
        Err(Failure { status, message, code }) => (status, json!({ "error": message, "code": code })),
    };
    whole(status, "application/json", body.to_string().into())
}

pub fn redirect(path: &str) -> Response {
    let mut response = whole(StatusCode::SEE_OTHER, "text/plain", Bytes::new());
    response.headers_mut().insert(header::LOCATION, path.parse().expect("the path is plain ASCII"));
    response
}

pub fn guarded(mut response: Response) -> Response {
    for (name, value) in [
        ("content-security-policy", CONTENT_POLICY),
        ("x-content-type-options", "nosniff"),
        // The address holds the secret. With `no-referrer`, a browser may send `Origin: null` to the page's own server.
        ("referrer-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
