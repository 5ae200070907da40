//! `wasi:http`, sent through the call's egress.

use crate::state::State;
use futures_util::TryStreamExt;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use std::sync::Arc;
use std::time::Duration;
use toolbay_core::egress;
use toolbay_core::kind::Context;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::http::outgoing_handler::Host;
use wasmtime_wasi_http::p2::types::HostOutgoingRequest;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks, WasiHttpView};

type Outgoing = (Resource<HostOutgoingRequest>, Option<Resource<RequestOptions>>);

/// Wasmtime 48 takes a request's options from the guest and never frees them. A reused instance would
/// lose a handle with each request that has a timeout.
pub fn free_request_options(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    linker.instance("wasi:http/outgoing-handler@0.2.12")?.func_wrap(
        "handle",
        |mut store, (request, options): Outgoing| {
            let state = store.data_mut();
            let lent = options.as_ref().map(|options| Resource::new_borrow(options.rep()));
            let sent = state.http().handle(request, lent);
            if let Some(options) = options {
                state.table.delete(options)?;
            }
            match sent {
                Ok(response) => Ok((Ok(response),)),
                Err(error) => Ok((Err(error.downcast()?),)),
            }
        },
    )
}

/// Has no call while the manifest runs.
#[derive(Default)]
pub struct Hooks(pub Option<Arc<dyn Context>>);

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let egress = self.0.as_ref().map(|context| context.egress());
        let options = options.unwrap_or_default();
        Box::new(async move {
            let sending = egress.ok_or(Error::HttpRequestDenied)?.send(request, options.connect_timeout);
            let sent = tokio::time::timeout(options.first_byte_timeout.unwrap_or(Duration::MAX), sending).await;
            let response = sent.map_err(|_| Error::HttpResponseTimeout)?.map_err(wasi_error)?;
            let between_bytes = options.between_bytes_timeout.unwrap_or(Duration::MAX);
            let response = response.map(|body| wasi_body(body, between_bytes));
            Ok((response, Box::new(async { Ok(()) }) as Pending<()>))
        })
    }

    /// The host names the server itself, from the URL that it has checked.
    fn set_host_header(&mut self) -> bool {
        false
    }
}

/// A body that fails once the server has sent nothing for as long as `between_bytes`.
fn wasi_body(body: egress::ResponseBody, between_bytes: Duration) -> WasiBody {
    let frames = futures_util::stream::try_unfold(body, move |mut body| async move {
        let next = tokio::time::timeout(between_bytes, body.try_next()).await;
        let chunk = next.map_err(|_| Error::ConnectionReadTimeout)?.map_err(wasi_error)?;
        Ok(chunk.map(|chunk| (Frame::data(chunk), body)))
    });
    StreamBody::new(frames).boxed_unsync()
}

fn wasi_error(error: egress::Error) -> Error {
    match error {
        egress::Error::InvalidUrl => Error::HttpRequestUriInvalid,
        egress::Error::Denied => Error::HttpRequestDenied,
        egress::Error::PrivateAddress => Error::DestinationIpProhibited,
        egress::Error::UnknownName => Error::DestinationNotFound,
        egress::Error::NoClient | egress::Error::Proxy => Error::DestinationUnavailable,
        egress::Error::Certificate => Error::TlsCertificateError,
        egress::Error::ConnectTimeout => Error::ConnectionTimeout,
        egress::Error::Refused => Error::ConnectionRefused,
        egress::Error::Terminated => Error::ConnectionTerminated,
        egress::Error::Incomplete => Error::HttpResponseIncomplete,
    }
}
