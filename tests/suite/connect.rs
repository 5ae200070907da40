//! `toolbay connect`.

use crate::support::*;

fn connect(bay: &Bay, args: &[&str]) -> Finished {
    let mut command = bay.command(&["connect", "--dir", "plugins"]);
    for variable in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"] {
        command.env_remove(variable);
    }
    Finished::of(command.args(args).env("HOME", bay.path("user")), "")
}

#[test]
fn each_client_gets_an_entry_that_works_and_keeps_the_rest_of_its_file() {
    let desktop = if cfg!(target_os = "macos") { "user/Library/Application Support" } else { "user/.config" };
    let json = |key: &str| {
        format!(
            "{{\n  // Mine.\n  \"big\": 12345678901234567890123,\n  \"{key}\": {{ \"other\": {{ \"command\": \"x\" }} }}\n}}\n"
        )
    };
    for (args, file, key) in [
        (&["claude-code"][..], "user/.claude.json".into(), "mcpServers"),
        (&["claude-desktop"], format!("{desktop}/Claude/claude_desktop_config.json"), "mcpServers"),
        (&["cursor"], "user/.cursor/mcp.json".into(), "mcpServers"),
        (&["vscode"], ".vscode/mcp.json".into(), "servers"),
        (&["gemini"], "user/.gemini/settings.json".into(), "mcpServers"),
    ] {
        let bay = Bay::with(&["echo"], "");
        connect(&bay, args).ok();
        assert!(bay.read(&file).parse::<Value>().unwrap()[key]["toolbay"].is_object());
        bay.write(&file, json(key));
        connect(&bay, args).ok();
        let written = bay.read(&file);
        assert!(
            written.starts_with("{\n  // Mine.\n  \"big\": 12345678901234567890123,\n")
                && written.contains("{ \"command\": \"x\" }"),
            "{written}"
        );
        assert_has(connect(&bay, args).ok(), "already");
        assert_eq!(bay.read(&file), written);

        let entry = written.replace("// Mine.", "").parse::<Value>().unwrap()[key]["toolbay"].take();
        let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
        command
            .args(entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()))
            .current_dir("/")
            .env_clear();
        command.env("TOOLBAY_HOME", entry["env"]["TOOLBAY_HOME"].as_str().unwrap());
        assert_eq!(Client::start(&bay, &mut command, MODERN, json!({})).tools(), ["echo", "fill"]);
    }
}

#[test]
fn codex_keeps_its_comments_and_hears_of_tool_search_and_of_secrets() {
    let secret = "secret = [{ origin = 'https://a.example', header = 'k', from_env = 'A_TOKEN' }]";
    let (bay, file) =
        (Bay::with(&[], &format!("[plugin.a]\nnet = ['https://a.example']\n{secret}")), "user/.codex/config.toml");
    let own = "# Mine.\nmodel = \"m\"\n\n[mcp_servers.other] # also mine\ncommand = \"x\"\n";
    bay.write(file, own);
    let printed = connect(&bay, &["codex", "--print"]);
    assert!(
        printed.err.contains("--tool-search")
            && printed.err.contains("comes from A_TOKEN")
            && printed.out.starts_with("[mcp_servers.toolbay]")
    );
    assert_eq!(bay.read(file), own);
    assert_lacks(connect(&bay, &["codex", "--tool-search"]).err, "--tool-search");
    assert!(bay.read(file).starts_with(own) && bay.read(file).contains("\"--tool-search\"]"));
    bay.write(file, bay.read(file).replace("--tool-search", "--tool-search=only"));
    for args in [&["codex", "--tool-search"][..], &["codex"]] {
        let again = connect(&bay, args);
        assert_lacks(&again.err, "--tool-search");
        assert_has(again.ok(), "already");
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_left_untouched() {
    let bay = Bay::empty();
    for (client, file, text) in [
        ("cursor", "user/.cursor/mcp.json", "{ \"mcpServers\": {"),
        ("cursor", "user/.cursor/mcp.json", "{ \"mcpServers\": [] }"),
        ("cursor", "user/.cursor/mcp.json", "[1]"),
        ("codex", "user/.codex/config.toml", "[mcp_servers"),
    ] {
        bay.write(file, text);
        assert_has(connect(&bay, &[client]).failed(), "is left as it is");
        assert_eq!(bay.read(file), text);
    }
}

#[test]
fn a_projects_entry_works_in_a_colleagues_copy_of_the_project() {
    for (client, file, key) in [
        ("claude-code", ".mcp.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
    ] {
        let (bay, colleague) = (Bay::with(&[], ""), Bay::with(&["echo"], ""));
        connect(&bay, &[client, "--project"]).ok();
        assert_lacks(bay.read(file), "\"/");
        let entry = bay.read(file).replace("${workspaceFolder}", colleague.path("").to_str().unwrap());
        let entry = entry.parse::<Value>().unwrap()[key]["toolbay"].take();
        let mut command = colleague.program(entry["command"].as_str().unwrap());
        command.args(entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()));
        command.env("PATH", built("release")).env_remove("TOOLBAY_DIR");
        assert_eq!(Client::start(&colleague, &mut command, MODERN, json!({})).tools(), ["echo", "fill"]);
    }
    let (bay, elsewhere) = (Bay::empty(), Bay::empty());
    let outside = bay.run(&["connect", "cursor", "--project", "--dir", elsewhere.path("plugins").to_str().unwrap()]);
    assert_has(outside.err, "colleagues cannot use it");
    assert_has(bay.read(".cursor/mcp.json"), elsewhere.path("plugins").to_str().unwrap());
}

#[test]
fn a_teams_server_is_written_in_each_clients_form_with_a_variable_for_the_token() {
    const URL: &str = "https://tools.example.com/mcp";
    let bay = Bay::empty();
    let to_team =
        |client| connect(&bay, &[client, "--project", "--url", "https://tools.example.com", "--token-env", "TEAM"]);
    let entry =
        |token: &str| json!({ "type": "http", "url": URL, "headers": { "Authorization": format!("Bearer {token}") } });
    for (client, file, key, expected) in [
        ("claude-code", ".mcp.json", "mcpServers", entry("${TEAM}")),
        ("gemini", ".gemini/settings.json", "mcpServers", entry("${TEAM}")),
        ("vscode", ".vscode/mcp.json", "servers", entry("${env:TEAM}")),
        ("cursor", ".cursor/mcp.json", "mcpServers", json!({ "url": URL, "headers": entry("${env:TEAM}")["headers"] })),
    ] {
        to_team(client).ok();
        assert_eq!(bay.read(file).parse::<Value>().unwrap(), json!({ key: { "toolbay": expected } }));
        assert_has(to_team(client).ok(), "already");
    }
    to_team("codex").ok();
    assert_eq!(
        bay.read(".codex/config.toml"),
        format!("[mcp_servers.toolbay]\nurl = \"{URL}\"\nbearer_token_env_var = \"TEAM\"\n")
    );

    for client in ["codex", "cursor"] {
        let elsewhere = connect(&bay, &[client, "--project", "--url", "https://other.example.com"]);
        assert_has(elsewhere.failed(), "whose token would go to this one");
    }

    connect(&bay, &["cursor"]).ok();
    let local = bay.read("user/.cursor/mcp.json");
    for (args, why) in [
        (&["cursor", "--url", URL][..], "starts a program"),
        (&["claude-desktop", "--url", URL], "Connectors"),
        (&["cursor", "--url", "https://ada:hush@tools.example.com"], "no password"),
        (&["cursor", "--url", "http://tools.example.com", "--token-env", "TEAM"], "must use HTTPS"),
        (&["cursor", "--url", URL, "--token-env", "a.token"], "not the token"),
    ] {
        assert_has(connect(&bay, args).failed(), why);
    }
    assert_eq!(bay.read("user/.cursor/mcp.json"), local);
}
