//! `search` and `install registry:`, against a mock of the MCP Registry's API as its OpenAPI document of
//! 2025-12-01 describes it.

use crate::support::*;

const PAGE: usize = 2;

fn listed(name: &str, status: &str, mut server: Value) -> Value {
    server["name"] = name.into();
    server["version"] = "1.0.0".into();
    server["description"] = server["description"].as_str().unwrap_or("A server.").into();
    json!({ "server": server, "_meta": { "io.modelcontextprotocol.registry/official": { "status": status, "isLatest": true } } })
}

fn registry(all: Vec<Value>) -> Mock {
    Mock::new(move |request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let name = |entry: &Value| entry["server"]["name"].as_str().unwrap_or_default().to_owned();
        if path != "/v0.1/servers" {
            let is_its = |entry: &&Value| {
                ["latest", "1.0.0"].iter().any(|version| {
                    path == format!("/v0.1/servers/{}/versions/{version}", name(entry).replace('/', "%2F"))
                })
            };
            return all
                .iter()
                .find(is_its)
                .map_or(respond_json(404, &json!({ "error": "Server not found" })), |entry| respond_json(200, entry));
        }
        let asked = parameters(query);
        assert!(asked["version"] == "latest" && asked["limit"].parse::<u8>().unwrap() <= 100);
        let is_wanted = |entry: &&Value| {
            name(entry).contains(&asked["search"])
                && asked.get("cursor").is_none_or(|cursor| format!("{}:1 &", name(entry)) > *cursor)
        };
        let page: Vec<_> = all.iter().filter(is_wanted).take(PAGE).collect();
        let next = page.get(PAGE - 1).map(|last| format!("{}:1 &", name(last)));
        respond_json(200, &json!({ "servers": page, "metadata": { "nextCursor": next, "count": page.len() } }))
    })
}

fn using(bay: Bay, registry: &Mock) -> Bay {
    bay.settings(&format!("[server]\nregistry = '{}'", registry.origin));
    bay
}

#[test]
fn a_search_reads_every_page_and_shows_publishers_words_as_text() {
    let remote = json!({ "remotes": [{ "type": "sse", "url": "https://a.example/sse" }, { "type": "streamable-http", "url": "https://a.example/mcp" }] });
    let registry = registry(vec![
        listed("a.example/weather", "active", remote),
        listed("b.example/weather", "deleted", json!({})),
        listed("c.example/weather", "active", json!({ "packages": 5 })),
        listed("d.example/other", "active", json!({})),
        listed(
            "e.example/weather",
            "deprecated",
            json!({ "description": "Marine\u{1b}[2J\nforecasts\u{9b}\u{202e}\u{e0001}" }),
        ),
        listed(
            "f.example/weather",
            "active",
            json!({ "packages": [{ "registryType": "npm", "identifier": "w", "version": "2.0.0", "transport": { "type": "stdio" } }] }),
        ),
    ]);
    let bay = using(Bay::empty(), &registry);
    let found: Value = serde_json::from_str(&bay.run(&["search", "Weather", "--json"]).ok()).unwrap();
    assert_eq!(each(&found, "name"), ["a.example/weather", "e.example/weather", "f.example/weather"]);
    assert_eq!(each(&found, "source"), ["mcp:https://a.example/mcp", "", "npm:w@2.0.0"]);
    let marine = bay.run(&["search", "forecasts", "weather"]).ok();
    assert!(
        marine.starts_with("e.example/weather 1.0.0 (deprecated)\n  Marine\\u{1b}[2J\\nforecasts\\u{9b}"),
        "{marine}"
    );
    assert_lacks(marine, "a.example");
    assert_has(bay.run(&["search", "weather", "--json"]).ok(), r"forecasts\u009b\u202e\udb40\udc01");

    assert_has(bay.run(&["search", "weather", "--limit", "1"]).err, "There are more");
    assert_has(bay.run(&["search", "nothing"]).ok(), "has no such server");

    for (mock, expected) in
        [(Mock::new(|_| respond(503, "", "later")), "answered 503"), (Mock::saying("{}"), "is not an MCP registry")]
    {
        assert_has(using(Bay::empty(), &mock).run(&["search", "a"]).failed(), expected);
    }
    let endless = Mock::saying(r#"{ "servers": [], "metadata": { "nextCursor": "again" } }"#);
    using(Bay::empty(), &endless).run(&["search", "a"]).ok();
    assert_eq!(endless.seen().len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_package_is_installed_with_its_arguments_and_asks_for_its_secrets() {
    let packages = MockPackages::start();
    packages.publish_npm("tiny", "1.0.0", "one", json!({}));
    packages.publish_npm("tiny", "2.0.0", "two", json!({}));
    let package = json!({
        "registryType": "npm", "identifier": "tiny", "version": "1.0.0", "transport": { "type": "stdio" },
        "packageArguments": [
            { "type": "named", "name": "--mode", "value": "{speed}", "variables": { "speed": { "default": "fast" } } },
            { "type": "named", "name": "--optional", "description": "Left out." },
            { "type": "positional", "valueHint": "project", "isRequired": true, "default": "main" },
        ],
        "environmentVariables": [
            { "name": "TINY_API_KEY", "isSecret": true, "isRequired": true },
            { "name": "REGION", "isRequired": true, "description": "Where it is." },
        ],
    });
    let mut private = package.clone();
    private["registryBaseUrl"] = "https://npm.example".into();
    let registry = registry(vec![
        listed(
            "io.example.maker/mcp",
            "active",
            json!({ "packages": [{ "registryType": "oci", "identifier": "a:1" }, package] }),
        ),
        listed("io.example/private", "active", json!({ "packages": [private] })),
        listed("io.example/gone", "deleted", json!({ "packages": [package] })),
    ]);
    let bay = using(packages.bay(), &registry).env("KEY", "k3y");
    for (name, expected) in [
        ("io.example.maker/mcp", "it needs \"REGION\" (\"Where it is.\"); give it with --env"),
        ("io.example.maker/mcp@9", "the registry has no"),
        ("io.example/private", "stdio packages from the public npm and PyPI"),
        ("io.example/gone", "the registry has no"),
    ] {
        assert_has(bay.run(&["install", &format!("registry:{name}")]).failed(), expected);
    }
    assert_has(
        bay.run(&["install", "registry:io.example.maker/mcp@1.0.0", "--env", "REGION=eu"]).ok(),
        "toolbay grant maker",
    );
    bay.run(&["grant", "maker", "--yes", "--secret-env", "TINY_API_KEY=KEY"]).ok();
    assert_eq!(bay.run(&["call", "about"]).ok(), "one --mode fast main k3y\n");
}

#[test]
fn a_remote_server_is_installed_with_its_variables_and_asks_for_its_header() {
    let server = Mock::new(|request| as_modern_server(request, &request.path));
    let remote = json!({
        "type": "streamable-http", "url": format!("{}/{{tenant}}/mcp", server.origin), "variables": { "tenant": { "isRequired": true } },
        "headers": [{ "name": "Authorization", "value": "Token {key}", "variables": { "key": { "isSecret": true } } }],
    });
    let registry = registry(vec![listed("com.example/tracker", "deprecated", json!({ "remotes": [remote] }))]);
    let bay = using(Bay::empty(), &registry).env("KEY", "k3y");
    assert_has(bay.run(&["install", "registry:com.example/tracker"]).failed(), "its URL needs \"tenant\"");
    assert_has(bay.run(&["install", "registry:com.example/tracker", "--env", "tenant=acme"]).ok(), "It is deprecated.");
    bay.run(&["grant", "tracker", "--yes", "--secret-env", "Authorization=KEY"]).ok();
    assert_eq!(bay.run(&["call", "say"]).ok(), "/acme/mcp\n");
    assert_eq!(server.seen().last().unwrap().header("authorization"), Some("Token k3y"));
}

#[test]
fn an_entrys_variables_are_filled_in_once_and_to_a_bounded_length() {
    let entry = |url: &str, value: &str| {
        let variables = json!({ "a": { "value": value }, "b": { "value": "never" } });
        json!({ "remotes": [{ "type": "streamable-http", "url": url, "variables": variables }] })
    };
    let origin = "https://a.example/";
    let url_of_length = |length: usize| entry(&format!("{origin}{{a}}"), &"x".repeat(length - origin.len()));
    let registry = registry(vec![
        listed("com.example/longest", "active", url_of_length(8192)),
        listed("com.example/longer", "active", url_of_length(8193)),
        listed("com.example/nested", "active", entry("https://a.example/{a}/{b}", "{b}")),
        listed(
            "com.example/long",
            "active",
            entry(&format!("https://a.example/{}", "{a}".repeat(500)), &"x".repeat(500)),
        ),
    ]);
    let bay = using(Bay::empty(), &registry);
    bay.run(&["install", "registry:com.example/nested"]).ok();
    assert_has(bay.read("plugins/nested.mcp.toml"), "{b}/never");
    assert_has(bay.run(&["install", "registry:com.example/long"]).failed(), "its URL needs \"a\"");
    bay.run(&["install", "registry:com.example/longest"]).ok();
    assert_has(bay.run(&["install", "registry:com.example/longer"]).failed(), "its URL needs \"a\"");
}
