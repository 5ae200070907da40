//! Ordinary Python libraries inside a component.
//!
//! The cases are in `tests/python/libraries`. Most run in plain Python too, which shows that what
//! they expect is what the libraries do natively.

use crate::support::*;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const GUEST: &str = "libraries-python";

/// The servers of `server.py`, and a bay whose plugin may reach them.
struct Web {
    origins: BTreeMap<String, String>,
    _servers: Process,
    bay: Bay,
}

impl Web {
    /// `settings` goes into the plugin's table.
    fn start(settings: &str) -> Self {
        let bay = Bay::with(&[GUEST], "");
        make_certificates(&bay);
        let mut command = bay.program("python3");
        command.arg(cases().join("server.py")).args(["server.pem", "server.key"]);
        let mut servers = bay.spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let line = BufReader::new(servers.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let origins: BTreeMap<String, String> = serde_json::from_str(&line).unwrap();

        let net = json!(origins.values().collect::<Vec<_>>());
        let tcp = origins["ORIGIN"].replace("http://127.0.0.1", "localhost");
        let env: String = origins.iter().map(|(name, origin)| format!("env.{name} = '{origin}'\n")).collect();
        let grants = format!("net = {net}\ntcp = ['{tcp}']\n{env}http_requests = 1000\ntimeout = '170s'");
        let trust = format!("ca_file = '{}'", bay.path("ca.pem").display());
        bay.settings(&format!("[server]\n{trust}\n[plugin.{GUEST}]\n{grants}\n{settings}"));
        Self { origins, _servers: servers, bay }
    }

    /// Returns how many cases there were.
    fn passes_in_the_component(&self, module: &str) -> String {
        let source = std::fs::read_to_string(cases().join(format!("{module}.py"))).unwrap();
        let report = self.bay.client().text("run_tests", json!({ "source": source }));
        assert_ne!(report, "0 passed");
        report.strip_suffix(" passed").unwrap_or_else(|| panic!("{report}")).into()
    }

    fn passes_in_both(&self, module: &str) {
        let count = self.passes_in_the_component(module);
        let packages = repository().join("tests/guests").join(GUEST).join(".toolbay/packages");
        let mut native = self.bay.program("python3");
        native.args(["-B", "-m", "unittest", module]).current_dir(cases()).envs(&self.origins);
        native.env("PYTHONPATH", packages).env("no_proxy", "*");
        native.env("SSL_CERT_FILE", self.bay.path("ca.pem")).env("REQUESTS_CA_BUNDLE", self.bay.path("ca.pem"));
        let finished = Finished::of(&mut native, "");
        assert_eq!(finished.code, Some(0), "{}", finished.err);
        assert_has(finished.err, &format!("Ran {count} tests"));
    }
}

fn cases() -> std::path::PathBuf {
    repository().join("tests/python/libraries")
}

#[test]
fn httpx_does_what_it_does_natively() {
    Web::start("").passes_in_both("test_httpx");
}

#[test]
fn requests_does_what_it_does_natively() {
    Web::start("").passes_in_both("test_requests");
}

#[test]
fn urllib_does_what_it_does_natively() {
    Web::start("").passes_in_both("test_urllib");
}

#[test]
fn asyncio_and_anyio_do_what_they_do_natively() {
    Web::start("").passes_in_both("test_asyncio");
}

#[test]
fn sockets_do_what_they_do_natively() {
    Web::start("").passes_in_both("test_sockets");
}

#[test]
fn tempfile_and_sqlite_do_what_they_do_natively() {
    Web::start("").passes_in_both("test_files");
}

#[test]
fn the_sdks_client_acts_as_a_browser_and_what_cannot_work_says_so() {
    Web::start("").passes_in_the_component("test_toolbay_http");
}

#[test]
fn the_requests_of_an_async_handler_are_in_flight_together() {
    let web = Web::start("");
    let urls = ["a", "b", "c"].map(|say| format!("{}/together?key=k&count=3&say={say}", web.origins["ORIGIN"]));
    assert_eq!(web.bay.client().text("fetch_together", json!({ "urls": urls })), "a b c");
}

#[test]
fn a_first_request_has_no_module_left_to_compile() {
    let web = Web::start("");
    let url = format!("{}/status?code=200", web.origins["SECURE"]);
    assert_eq!(web.bay.client().text("fetch_with_each", json!({ "url": url })), "");
}

#[test]
fn a_library_that_only_a_call_imports_is_adapted_too() {
    let mock = Mock::saying("fetched");
    let bay = Bay::with(&["packages-python"], &format!("[plugin.packages-python]\nnet = ['{}']", mock.origin));
    assert_eq!(bay.client().text("unforeseen_fetch", json!({ "url": mock.origin })), "fetched");
}

#[test]
fn each_client_raises_its_own_exception_for_a_denial_which_the_host_explains() {
    let mock = Mock::saying("unseen");
    let bay = Bay::with(&[GUEST], "");
    let mut client = bay.client();
    for (function, exception) in
        [("httpx.get", "ConnectError"), ("requests.get", "ConnectionError"), ("urllib.request.urlopen", "URLError")]
    {
        let error = client.failure("evaluate", json!({ "statements": format!("{function}('{}')", mock.origin) }));
        assert!(error.starts_with(exception), "{error}");
        assert_has(&error, &format!("may not reach {}", mock.origin));
    }
    assert!(mock.seen().is_empty());
}

/// Each call sends one request, and abandons or fails it in one of many ways. The instance has few handles to lose.
#[test]
fn a_reused_instance_loses_no_handles() {
    let web = Web::start("instances = 'reused'\nhandles = 64");
    let (origin, closed) = (&web.origins["ORIGIN"], &web.origins["CLOSED"]);
    let url = format!("'{origin}/status?code=200'");
    let ways = [
        format!("SESSION.get({url})"),
        format!("SESSION.get({url}, stream=True)"),
        format!("urllib.request.urlopen({url})"),
        format!("asyncio.run(CLIENT.post({url}, content='body'))"),
        format!("asyncio.run(CLIENT.send(CLIENT.build_request('GET', {url}), stream=True))"),
        format!("asyncio.run(asyncio.wait_for(CLIENT.get('{origin}/silent'), 0.001))"),
        format!("httpx.post('{closed}', content='body')"),
        format!("requests.post('{closed}', 'body')"),
        format!("__import__('toolbay').http.get({url})"),
        "asyncio.run(asyncio.sleep(0.0001))".into(),
    ];
    let mut client = web.bay.client();
    let count = "sys.calls = result = getattr(sys, 'calls', 0) + 1";
    let expected = "(TimeoutError, httpx.ConnectError, requests.ConnectionError)";
    for (call, way) in (1..=2000).zip(ways.iter().cycle()) {
        let statements = format!("{count}\ntry: {way}\nexcept {expected}: pass");
        // The count would start again in a new instance.
        assert_eq!(client.text("evaluate", json!({ "statements": statements })), call.to_string(), "{way}");
    }
}
