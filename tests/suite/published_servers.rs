//! Other people's servers, unmodified, against mocks in a network that has only loopback. Those that are
//! ignored here are for `tests/check-servers`.

use crate::support::*;

fn installed(args: &[&str]) -> Bay {
    let bay = Bay::empty();
    bay.run(&[&["install"], args].concat()).ok();
    // Every schema has been mended into what all clients take.
    let descriptor = bay.path("plugins").read_dir().unwrap().map(|file| file.unwrap().path());
    let descriptor = descriptor.into_iter().find(|file| file.to_str().unwrap().ends_with(".mcp.toml")).unwrap();
    let findings = bay.run(&["check", descriptor.to_str().unwrap()]).out;
    assert_has(&findings, "the list of");
    assert_lacks(&findings, "schema, which some clients reject");
    assert_lacks(&findings, "is skipped");
    bay
}

fn grant(bay: &Bay, name: &str, flags: &[&str]) -> String {
    bay.run(&[&["grant", name, "--yes"], flags].concat()).ok()
}

/// Makes a mock answer under a real name. It must be kept for as long as it is to answer.
fn behind_name(bay: &Bay, name: &str, mock: &Mock) -> Sites {
    let sites = Sites::start(bay, &[name], mock.port);
    bay.settings(&format!("{}\n{}", bay.read("plugins/toolbay.toml"), sites.settings));
    sites
}

fn json_api(answer: impl Fn(&Seen) -> Value + Send + Sync + 'static) -> Mock {
    Mock::new(move |request| respond(200, "content-type: application/json\r\n", answer(request).to_string()))
}

#[test]
fn filesystem_has_its_one_folder() {
    let prepare = || installed(&["npm:@modelcontextprotocol/server-filesystem@2026.8.31", "--", "/notes"]);
    in_own_network(prepare, |bay| {
        bay.write("notes/today.txt", "Buy milk.");
        grant(&bay, "server-filesystem", &["--folder", "/notes=notes"]);
        let mut client = bay.client();
        assert_eq!(client.text("read_text_file", json!({ "path": "/notes/today.txt" })), "Buy milk.");
        client.text("write_file", json!({ "path": "/notes/new.txt", "content": "Written." }));
        assert_eq!(bay.read("notes/new.txt"), "Written.");

        grant(&bay, "server-filesystem", &["--read", "/notes=notes"]);
        assert_has(bay.client().failure("write_file", json!({ "path": "/notes/more.txt", "content": "" })), "EROFS");
    });
}

#[test]
fn everything_has_the_whole_protocol_with_clients_of_both_eras() {
    let prepare = || installed(&["npm:@modelcontextprotocol/server-everything@2026.8.31"]);
    in_own_network(prepare, |bay| {
        assert_has(grant(&bay, "server-everything", &[]), "+ tool trigger-sampling-request");
        for era in ERAS {
            let mut client = bay.client_of(era, every_capability(), &[]);
            let mut call = |name: &str, arguments: Value| {
                let reply = client.converse("tools/call", json!({ "name": name, "arguments": arguments }), |asked| {
                    if asked["messages"].is_array() {
                        json!({ "role": "assistant", "model": "m", "content": { "type": "text", "text": "Sampled." } })
                    } else if asked["message"].is_string() {
                        accept(json!({ "name": "Ada" }))
                    } else {
                        json!({ "roots": [{ "uri": "file:///rooted" }] })
                    }
                });
                reply["result"].to_string()
            };
            assert_has(call("echo", json!({ "message": "hi" })), "Echo: hi");
            assert_has(call("get-tiny-image", json!({})), "image/png");
            assert_has(call("get-structured-content", json!({ "location": "Chicago" })), "structuredContent");
            assert_has(call("trigger-sampling-request", json!({ "prompt": "Hi" })), "Sampled.");
            assert_has(call("trigger-elicitation-request", json!({})), "Ada");
            assert_has(call("get-roots-list", json!({})), "file:///rooted");
            if era == LEGACY {
                // It must be run as one of that revision's tasks.
                assert_has(call("simulate-research-query", json!({ "topic": "tides" })), "Research Report: tides");
            }

            let long = client.begin("trigger-long-running-operation", json!({ "duration": 0.2, "steps": 2 }));
            assert_has(client.reply(long), "completed");
            assert_has(client.read("demo://resource/dynamic/text/7"), "Resource 7");
            assert_has(
                client.result("prompts/get", json!({ "name": "args-prompt", "arguments": { "city": "Oslo" } })),
                "Oslo",
            );
            let reference = json!({ "type": "ref/prompt", "name": "completable-prompt" });
            let asked = json!({ "ref": reference, "argument": { "name": "department", "value": "E" } });
            assert_eq!(client.result("completion/complete", asked)["completion"]["values"], json!(["Engineering"]));
            client.listen(&["demo://resource/dynamic/text/7"]);
            client.call("toggle-subscriber-updates", json!({}));
            assert_eq!(client.notice("resources/updated")["uri"], "demo://resource/dynamic/text/7");
        }
    });
}

#[test]
fn github_has_one_host_and_a_token_that_it_never_sees() {
    in_own_network(
        || installed(&["npm:@modelcontextprotocol/server-github@2025.4.8"]),
        |bay| {
            let api = json_api(|_| json!({ "number": 7, "title": "From the mock" }));
            let _sites = behind_name(&bay, "api.github.com", &api);
            let issue = json!({ "owner": "acme", "repo": "tool", "issue_number": 7 });
            let refused = bay.client().request("tools/call", json!({ "name": "get_issue", "arguments": issue }));
            assert_has(refused, "may not look up api.github.com");

            Finished::of(&mut bay.command(&["grant", "server-github"]), "y\nghp_the_real_token\ny\n").ok();
            let mut client = bay.client();
            assert_has(client.text("get_issue", issue), "From the mock");
            let [request] = &api.seen()[..] else { panic!("{:?}", api.seen()) };
            assert_eq!(request.path, "/repos/acme/tool/issues/7");
            assert_has(&request.head, "authorization: Bearer ghp_the_real_token");
            let server = descendants(&client.process).pop().unwrap();
            let variables = std::fs::read_to_string(format!("/proc/{server}/environ")).unwrap();
            assert_has(&variables, "GITHUB_PERSONAL_ACCESS_TOKEN=standin");
            assert_lacks(variables + &bay.read("plugins/toolbay.toml"), "ghp_the_real_token");
        },
    );
}

#[test]
fn git_commits_in_its_one_repository() {
    in_own_network(
        || installed(&["pypi:mcp-server-git==2026.10.19"]),
        |bay| {
            bay.write("repo/file.txt", "text");
            let start = "git init -q && git -c user.name=a -c user.email=a@a.test commit -q --allow-empty -m Start";
            Finished::of(bay.program("sh").args(["-c", start]).current_dir(bay.path("repo")), "").ok();
            grant(&bay, "mcp-server-git", &["--folder", "/repo=repo"]);
            let mut client = bay.client();
            assert_has(client.text("git_status", json!({ "repo_path": "/repo" })), "file.txt");
            client.text("git_add", json!({ "repo_path": "/repo", "files": ["file.txt"] }));
            client.text("git_commit", json!({ "repo_path": "/repo", "message": "From within" }));
            assert_has(Finished::of(bay.program("git").args(["-C", "repo", "log"]), "").ok(), "From within");
            client.failure("git_status", json!({ "repo_path": bay.path("repo") }));
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn memory_remembers_across_starts() {
    in_own_network(
        || installed(&["npm:@modelcontextprotocol/server-memory"]),
        |bay| {
            let entity = json!({ "name": "Ada", "entityType": "person", "observations": ["Counts."] });
            bay.client().text("create_entities", json!({ "entities": [entity] }));
            assert_has(bay.client().text("read_graph", json!({})), "Counts.");
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn notion_reaches_its_api_with_its_token() {
    in_own_network(
        || installed(&["npm:@notionhq/notion-mcp-server"]),
        |bay| {
            let bay = bay.env("TOKEN", "ntn_real");
            let api = json_api(|_| json!({ "object": "user", "name": "From the mock" }));
            let _sites = behind_name(&bay, "api.notion.com", &api);
            grant(&bay, "notion-mcp-server", &["--secret-env", "NOTION_TOKEN=TOKEN"]);
            assert_has(bay.client().text("API-get-self", json!({})), "From the mock");
            assert_has(&api.seen()[0].head, "authorization: Bearer ntn_real");
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn context7_reaches_its_api_with_its_key() {
    in_own_network(
        || installed(&["npm:@upstash/context7-mcp"]),
        |bay| {
            let bay = bay.env("TOKEN", "ctx7sk-real");
            let api = json_api(
                |_| json!({ "results": [{ "id": "/acme/tool", "title": "From the mock", "description": "" }] }),
            );
            let _sites = behind_name(&bay, "context7.com", &api);
            grant(&bay, "context7-mcp", &["--secret-env", "CONTEXT7_API_KEY=TOKEN"]);
            let found = bay.client().text("resolve-library-id", json!({ "libraryName": "tool", "query": "tool" }));
            assert_has(found, "From the mock");
            assert_has(&api.seen().pop().unwrap().head, "authorization: Bearer ctx7sk-real");
        },
    );
}

fn page(title: &'static str) -> Mock {
    let html =
        format!("<html><title>{title}</title><body><article><h1>{title}</h1><p>Some text.</p></article></body></html>");
    Mock::new(move |request| match request.path.as_str() {
        "/robots.txt" => respond(404, "", ""),
        _ => respond(200, "content-type: text/html\r\n", &html),
    })
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn playwright_opens_granted_pages_in_a_real_browser() {
    in_own_network(
        || installed(&["npm:@playwright/mcp"]),
        |bay| {
            let near = page("On loopback");
            let far = page("Over TLS");
            let other = page("Not granted");
            let _sites = behind_name(&bay, "site.example.com", &far);
            bay.settings(&(bay.read("plugins/toolbay.toml") + "no_proxy = ['127.0.0.1']"));
            let console = bay.console();
            let origins = [&near.origin, "https://site.example.com", &console.origin].map(|origin| ["--net", origin]);
            grant(&bay, "playwright", &[&["--decline", "https://*"], origins.as_flattened()].concat());
            for abi in ["", "4"] {
                let mut client =
                    Client::start(&bay, bay.command(&["serve"]).env("TOOLBAY_LANDLOCK_ABI", abi), MODERN, json!({}));
                assert_has(client.text("browser_navigate", json!({ "url": near.origin })), "On loopback");
                assert_has(client.call("browser_take_screenshot", json!({})), "image/png");
                assert_has(client.text("browser_navigate", json!({ "url": "https://site.example.com/" })), "Over TLS");
                let refused = client.failure("browser_navigate", json!({ "url": other.origin }));
                assert_has(refused, &format!("may not connect to 127.0.0.1:{}", other.port));
                let at_console = text_of(&client.call("browser_navigate", json!({ "url": console.address })));
                assert_has(&at_console, "may not reach the operator's console");
                assert_lacks(&at_console, "Page Title: Plugins");
                let below = descendants(&client.process);
                client.process.kill();
                until("the browser to end", || !below.iter().copied().any(is_running));
            }
            assert_eq!(other.seen().len(), 0);
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn time_converts_between_zones() {
    in_own_network(
        || installed(&["pypi:mcp-server-time"]),
        |bay| {
            let asked = json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo" });
            assert_has(bay.client().text("convert_time", asked), "T21:00:00+09:00");
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn fetch_reads_a_public_page() {
    in_own_network(
        || installed(&["pypi:mcp-server-fetch"]),
        |bay| {
            let _sites = behind_name(&bay, "site.example.com", &page("Over TLS"));
            grant(&bay, "mcp-server-fetch", &[]);
            assert_has(bay.client().text("fetch", json!({ "url": "https://site.example.com/" })), "Some text.");
        },
    );
}

#[test]
#[ignore = "tests/check-servers runs it"]
fn postgres_queries_a_real_database_over_tls_that_is_not_opened() {
    in_own_network(
        || installed(&["pypi:postgres-mcp"]),
        |bay| {
            let database = Postgres::start();
            let url = database.url().replace("postgres://", "postgresql://") + "&sslrootcert=/toolbay/ca.pem";
            // Its first release, which an index that lacks a later one's dependencies gives, reads no
            // variable, and has another name for the tool.
            let descriptor = "plugins/postgres-mcp.mcp.toml";
            let is_first_release = bay.read(descriptor).contains("==0.1.0");
            if is_first_release {
                bay.write(descriptor, format!("{}args = ['{url}']", bay.read(descriptor)));
            }
            let bay = bay.env("URL", &url);
            bay.settings(&format!("{}\n[server]\n{}", bay.read("plugins/toolbay.toml"), database.trust()));
            let option = format!("database=localhost:{}", database.port);
            grant(&bay, "postgres-mcp", &["--option", &option, "--secret-env", "DATABASE_URI=URL"]);
            let tool = if is_first_release { "query" } else { "execute_sql" };
            assert_has(bay.client().text(tool, json!({ "sql": "select 6 * 7 as answer" })), "42");
        },
    );
}
