//! What the `tcp` grant gives a component, and what it does not.

use crate::support::*;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// Reads until its client has finished, and answers with the number of bytes.
struct Counter {
    port: u16,
    accepted: Arc<AtomicUsize>,
    ended: Arc<AtomicUsize>,
}

impl Counter {
    fn start() -> Self {
        let [accepted, ended] = [(); 2].map(|()| Arc::<AtomicUsize>::default());
        let counts = [accepted.clone(), ended.clone()];
        let port = raw_server(move |mut client| {
            let [accepted, ended] = &counts;
            accepted.fetch_add(1, SeqCst);
            let count = std::io::copy(&mut client, &mut std::io::sink()).unwrap_or(0);
            _ = write!(client, "{count}{}", " ".repeat(count as usize / 16));
            ended.fetch_add(1, SeqCst);
        });
        Self { port, accepted, ended }
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }
}

fn bay_with(settings: &str) -> Bay {
    Bay::with(&["direct"], &format!("[plugin.direct]\n{settings}"))
}

fn hello(address: &str) -> Value {
    json!({ "address": address, "text": "hello" })
}

/// Only this one host sees the bay's file `hosts` in place of the system's.
fn say_hello_with_own_hosts(bay: &Bay, address: &str) -> Finished {
    let script = "mount --bind hosts /etc/hosts && exec \"$0\" call exchange \"$1\"";
    let mut command = bay.program("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(built("release/toolbay"));
    Finished::of(command.arg(hello(address).to_string()), "")
}

#[test]
fn only_the_granted_hosts_and_ports_are_reached() {
    let [granted, named, other] = [(); 3].map(|()| Counter::start());
    let tcp = format!("tcp = ['{}', 'localhost:{}', 'db.test:1']", granted.address(), named.port);
    let bay = bay_with(&format!("{tcp}\nnet = ['http://{}']", other.address()));
    let mut client = bay.client();
    assert_eq!(client.text("exchange", hello(&granted.address())), "5");
    assert_eq!(client.text("exchange", hello(&format!("localhost:{}", named.port))), "5");
    // This is more than the system's buffers hold, in each direction.
    let answer =
        client.text("exchange", json!({ "address": granted.address(), "text": "12345678", "times": 4_000_000 }));
    assert_eq!((answer.trim(), answer.len()), ("32000000", 2_000_008));

    let denial = format!(
        "direct may not connect to {0}; the operator can allow it with \"toolbay grant direct\", adding --tcp {0}",
        other.address()
    );
    assert_has(client.failure("exchange", hello(&other.address())), &denial);
    assert_has(client.failure("exchange", hello("db.test:2")), "may not connect to db.test:2");
    assert_has(client.failure("look_up", json!({ "name": "other.test" })), "may not look up other.test");
    assert_has(client.failure("look_up", json!({ "name": "Bücher.test" })), "adding --tcp xn--bcher-kva.test:PORT");
    for no_name in ["db.test:1; echo #", "a;echo", "$(echo)", "`echo`"] {
        assert_lacks(client.failure("look_up", json!({ "name": no_name })), "echo");
    }
    assert_has(client.failure("listen", json!({ "udp": false })), "may not bind a socket or listen");
    assert_has(client.failure("listen", json!({ "udp": true })), "may not use UDP");
    assert_eq!(other.accepted.load(SeqCst), 0);
}

#[test]
fn a_server_that_is_down_is_no_denial() {
    let address = format!("127.0.0.1:{}", free_port());
    let said = bay_with(&format!("tcp = ['{address}']")).client().failure("exchange", hello(&address));
    assert_has(&said, "refused");
    assert_lacks(&said, "may not");
}

#[test]
fn a_name_that_leads_to_a_private_address_needs_private_net() {
    let server = Counter::start();
    let address = format!("db.test:{}", server.port);
    let bay = bay_with(&format!("tcp = ['{address}']"));
    bay.write("hosts", "127.0.0.1 db.test\n");
    let call = || say_hello_with_own_hosts(&bay, &address);
    assert_has(call().failed(), &format!("may not reach {address}, whose name leads to a private address"));
    assert_eq!(server.accepted.load(SeqCst), 0);
    bay.settings(&format!("[plugin.direct]\ntcp = ['{address}']\nprivate_net = ['127.0.0.0/8']"));
    assert_eq!(call().ok(), "5\n");
}

#[test]
fn a_connection_goes_through_the_operators_proxy() {
    in_own_network(
        || bay_with(""),
        |bay| {
            let server = Counter::start();
            let sites = Sites::start(&bay, &["db.test"], free_port());
            let address = format!("db.test:{}", server.port);
            bay.settings(&format!("{}[plugin.direct]\ntcp = ['{address}']", sites.settings));
            assert_eq!(bay.client().text("exchange", hello(&address)), "5");

            // The proxy could choose either address, and only one is allowed.
            bay.write("hosts", "127.0.0.1 db.test\n127.0.0.2 db.test\n");
            let grant = format!("tcp = ['{address}']\nprivate_net = ['127.0.0.1/32']");
            bay.settings(&format!("{}[plugin.direct]\n{grant}", sites.settings));
            assert_has(say_hello_with_own_hosts(&bay, &address).failed(), "whose name leads to a private address");
            assert_eq!(sites.tunnels(), [address]);
        },
    );
}

#[test]
fn connections_end_with_their_instance_and_with_their_grant() {
    let server = Counter::start();
    let keep = |wait| json!({ "address": server.address(), "count": 1, "wait": wait });
    let grant = format!("[plugin.direct]\ntcp = ['{}']", server.address());
    let bay = Bay::with(&["direct"], &grant);
    let mut client = bay.client();
    assert_eq!([client.text("keep", keep(false)), client.text("keep", keep(false))], ["1", "1"]);
    until("fresh instances' connections to end", || server.ended.load(SeqCst) == 2);

    bay.settings(&format!("{grant}\ninstances = 'reused'"));
    let mut client = bay.client();
    assert_eq!([client.text("keep", keep(false)), client.text("keep", keep(false))], ["1", "2"]);
    assert_eq!(server.ended.load(SeqCst), 2);
    // One instance now waits in a call, and another is idle.
    let waiting = client.begin("keep", keep(true));
    assert_eq!(client.text("keep", keep(false)), "1");
    bay.settings("[plugin.direct]\ninstances = 'reused'");
    assert_eq!(client.reply(waiting)["result"]["isError"], true);
    until("every connection to end", || server.ended.load(SeqCst) == 6);
    assert_has(client.failure("keep", keep(false)), "may not connect to");
}

#[test]
fn connections_are_charged_to_the_plugin() {
    let server = Counter::start();
    let bay = bay_with(&format!("tcp = ['{}']\ntotal_memory = '8 MiB'\ninstances = 'reused'", server.address()));
    let mut client = bay.client();
    assert_has(client.failure("keep", json!({ "address": server.address(), "count": 200 })), "total_memory");
    assert!(server.accepted.load(SeqCst) <= 64);
    // Neither a handle nor a charge is left over from a connection that was closed.
    for _ in 0..400 {
        assert_eq!(client.text("exchange", hello(&server.address())), "5");
    }
}

#[test]
fn grant_warns_of_an_entry_on_this_machine_or_a_private_network() {
    let entries = ["localhost:1", "10.0.0.1:2", "db.test:3"].map(|entry| ["--tcp", entry]).concat();
    let shown = bay_with("").run(&[&["grant", "direct", "--yes"], &entries[..]].concat()).ok();
    assert_has(&shown, "localhost:1 is on this machine or a private network");
    assert_has(&shown, "10.0.0.1:2 is on this machine or a private network");
    assert_lacks(&shown, "db.test:3 is on");
}
