//! Sentences for outcomes. Each says what happened, to which plugin, and what can be done about it.
//! Callers read them, so none holds a path of the host or a secret.

use crate::approvals::LARGEST_ARGUMENTS;
use crate::config::PluginConfig;
use crate::limits::{DEEPEST_CALL, WAITING_FOR_APPROVAL};
use crate::model::{
    Access, Block, Busy, Content, Denial, Failure, Fault, Lane, Limit, PluginKind, ProxyFailure, Refusal,
    RemoteFailure, SignInNeed, TASKS_EXTENSION, ToolResult, Unapproved, Unfinished,
};
use crate::settings::{Origin, ServerSettings};
use crate::text::{counted, quoted, shortened, visible};

/// Names a limit or a grant of one plugin, at the end of a sentence.
pub fn setting(plugin: &PluginConfig, key: &str) -> String {
    format!("(`{key}` under [plugin.{}])", plugin.name)
}

/// Says who can `verb` something, such as "allow" or "set", and how.
fn how_to(plugin: &PluginConfig, verb: &str) -> String {
    let name = &plugin.name;
    if plugin.is_project {
        format!("its author can {verb} it under [plugin.{name}] in the project's toolbay.toml")
    } else {
        format!("the operator can {verb} it with \"toolbay grant {name}\"")
    }
}

pub fn no_buffer(server: &ServerSettings) -> String {
    let size = server.buffer_size;
    format!("the server is busy: the messages that it holds may take {size} (`buffer_size` under [server])")
}

pub fn reply_dropped(server: &ServerSettings) -> String {
    format!("The request ran, but its reply is dropped, as {}", no_buffer(server))
}

/// Tells the caller of each denial, unless the plugin has passed its sentence on already.
pub fn add_denials(result: &mut ToolResult, plugin: &PluginConfig, denials: &[Denial]) {
    for sentence in denials.iter().map(|denied| denial(plugin, denied)) {
        let says_it = |content: &Content| matches!(&content.block, Block::Text(text) if text.ends_with(&sentence));
        if !result.content.iter().any(says_it) {
            result.content.push(Content::text(sentence));
        }
    }
}

pub fn unknown_tool(name: &str) -> String {
    format!("Unknown tool: {}", quoted(name))
}

pub fn missing_scopes(scopes: &[String]) -> String {
    format!("This needs a token with the scopes: {}", scopes.join(" "))
}

pub fn needs_tasks(what: &str) -> String {
    format!("{what} needs a client that declares the extension {TASKS_EXTENSION}")
}

pub const TASK_STORE_FULL: &str = "This caller's tasks have no more room (`task_store_size` under [server])";

pub fn unconfigured(plugin: &PluginConfig, option: &str) -> String {
    format!("{} needs the option {}; {}", plugin.name, quoted(option), how_to(plugin, "set"))
}

/// `subject` is the tool or prompt, by the name that the caller used.
pub fn failure(plugin: &PluginConfig, subject: &str, failure: &Failure) -> String {
    match failure {
        Failure::Refused(why) => refusal(plugin, subject, why),
        Failure::Fault(why) => fault(plugin, why),
        Failure::Plugin(error) => error.message.clone(),
    }
}

pub fn refusal(plugin: &PluginConfig, subject: &str, refusal: &Refusal) -> String {
    let name = &plugin.name;
    match refusal {
        Refusal::Scopes(scopes) => missing_scopes(scopes),
        Refusal::Unconfigured(option) => unconfigured(plugin, option),
        Refusal::Rate(wait) => {
            let rate = plugin.settings.rate.map(|rate| format!("{} calls in {}", rate.calls, rate.per));
            let setting = setting(plugin, "rate");
            let seconds = wait.as_secs() + 1;
            format!("{name} takes {} from each caller {setting}; try again in {seconds} s", rate.unwrap_or_default())
        }
        Refusal::Malformed(sentence) => sentence.clone(),
        Refusal::InvalidArguments(why) => format!("Invalid arguments for {subject}: {why}"),
        Refusal::HeaderMismatch { header, pointer } => {
            format!("The header {header} must repeat the argument at {}", quoted(pointer))
        }
        Refusal::ExpiredState => "`requestState` has expired; send the request afresh".into(),
        Refusal::ForeignState => "`requestState` was altered, or is for another request, caller, sealing key or \
                                  version of the plugin; send the request afresh"
            .into(),
        Refusal::NeedsTasks => needs_tasks(subject),
        Refusal::TooManyTasks => {
            "Too many tasks are unfinished (`tasks` and `queue` under [server]); try again later".into()
        }
        Refusal::TaskStoreFull => TASK_STORE_FULL.into(),
        Refusal::Revoked => format!("{name} could not go on: it was removed or lost a grant meanwhile"),
        Refusal::Hidden => format!("{name} could not go on: {} is no longer offered", quoted(subject)),
        Refusal::Reworded => format!(
            "{name} now describes {} in other words than those that are pinned; {}",
            quoted(subject),
            how_to(plugin, "review")
        ),
        Refusal::SignedOut => format!("{name} could not go on: the caller's token was withdrawn meanwhile"),
        Refusal::NotSignedIn(origin, why) => format!("{name} needs you to sign in to {origin}, and {why}"),
        Refusal::Unapproved(why) => unapproved(plugin, &quoted(subject), why),
    }
}

fn unapproved(plugin: &PluginConfig, tool: &str, why: &Unapproved) -> String {
    let setting = setting(plugin, "approve");
    let why = match why {
        Unapproved::StillWaiting(id) => format!(
            "It waits for the operator, who can approve it in the console or with \"toolbay approve {id}\". Once it is \
             approved, call again with exactly the same arguments"
        ),
        Unapproved::Denied => "This call was denied".into(),
        Unapproved::TooMany => {
            format!("Too many calls wait already, of which one caller may have {WAITING_FOR_APPROVAL}; try again later")
        }
        Unapproved::TooLarge => {
            format!("Its arguments are over {LARGEST_ARGUMENTS}, which is more than a person can check")
        }
        Unapproved::NewlyNeeded => "That was set after this call began; call again".into(),
    };
    format!("{tool} has not run, as it needs a person's approval {setting}. {why}")
}

pub fn fault(plugin: &PluginConfig, fault: &Fault) -> String {
    let name = &plugin.name;
    match fault {
        Fault::Exceeded(exceeded) => format!("{name} {}", limit(plugin, *exceeded)),
        Fault::Busy { why, lane, concurrency } => {
            let setting = setting(plugin, if *lane == Lane::Task { "tasks" } else { "concurrency" });
            let why = match why {
                Busy::QueueIsFull => format!("{} calls are waiting (`queue` under [server])", plugin.server().queue),
                Busy::WaitedTooLong => format!("this one waited for {}", plugin.settings.time_for(*lane)),
            };
            let calls = counted(*concurrency, "call");
            format!("{name} is busy: it runs {calls} at once {setting}, and {why}; try again later")
        }
        Fault::Crashed { cause, last_words } => {
            let cause = cause.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
            let separator = if last_words.is_empty() { "" } else { ": " };
            format!("{name} crashed{cause}{separator}{last_words}")
        }
        Fault::Unavailable(why) => format!("{name} cannot run: {why}"),
        Fault::Resting { wait, after } => {
            format!(
                "{name} is not started again for {} s, as it has been failing. {}",
                wait.as_secs() + 1,
                self::fault(plugin, after)
            )
        }
        Fault::Remote(failure) => remote(plugin, *failure),
        Fault::Host(sentence) => (*sentence).into(),
        Fault::InvalidResult(why) => format!("{name} returned something that is not valid: {}", visible(why)),
        Fault::BreaksOutputSchema(why) => {
            format!("{name} returned a result that breaks the tool's output schema: {why}")
        }
        Fault::UngrantedApp(uri) => format!("{name} may not show the app {}; {}", quoted(uri), how_to(plugin, "allow")),
        Fault::UngrantedQuestion => format!("{name} asked for what it is not allowed"),
        Fault::Unfinished(Unfinished::NotATool) => format!("{name} {}", unfinished(plugin, &Unfinished::NotATool)),
        Fault::Unfinished(why) => format!("{name} could not go on: {}", unfinished(plugin, why)),
        Fault::ReplyDropped => reply_dropped(plugin.server()),
    }
}

fn remote(plugin: &PluginConfig, failure: RemoteFailure) -> String {
    let name = &plugin.name;
    let origin = plugin.manifest.url.as_deref().and_then(Origin::of).map_or("its server".into(), |own| own.to_string());
    match failure {
        RemoteFailure::Unsent(why) => format!("{name} cannot reach {origin}, and sent nothing: {why}"),
        RemoteFailure::SessionEnded => format!("{name} got nothing run, as its server keeps forgetting its session"),
        RemoteFailure::Status(401) => format!(
            "{name} is not let in by its server (401); the operator can sign in with \"toolbay login {name}\", or give \
             it a token with \"toolbay grant {name} --secret {origin}\""
        ),
        RemoteFailure::Status(status) => {
            let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
            format!("{name} got the status {status} {} from its server", reason.unwrap_or("(unknown)"))
        }
        RemoteFailure::Lost => {
            format!(
                "{name} lost its connection before the answer came. The request may have run, so it is not sent again"
            )
        }
    }
}

fn sign_in(name: &str, origin: &str, is_callers_own: bool, need: &SignInNeed) -> String {
    let state = match need {
        SignInNeed::NoToken => format!("is not signed in to {origin}"),
        SignInNeed::Rejected => format!("has a token that {origin} no longer takes"),
        SignInNeed::Scopes(scopes) => format!("has a token for {origin} that lacks the scopes {}", quoted(scopes)),
        SignInNeed::ScopesWithheld(scopes) => {
            let scopes = quoted(scopes);
            return format!(
                "{name} asked for the scopes {scopes} at sign-in, and {origin} says that its account lacks them"
            );
        }
        SignInNeed::Failed => return format!("{name} could get no token for {origin}; the log says why"),
    };
    if is_callers_own {
        format!("{name} {state}; call again to sign in")
    } else {
        format!("{name} {state}; the operator can sign in with \"toolbay login {name}\"")
    }
}

const DESCRIPTORS: &str = "its share of the files and connections that the host may have open (`ulimit -n`)";

fn limit(plugin: &PluginConfig, limit: Limit) -> String {
    let settings = &plugin.settings;
    let key = |key| setting(plugin, key);
    match limit {
        Limit::Time(lane) => {
            let key = key(if lane == Lane::Task { "task_timeout" } else { "timeout" });
            format!("ran out of time: a call may take {} {key}", settings.time_for(lane))
        }
        Limit::Memory if plugin.manifest.kind == PluginKind::Process => {
            format!("ran out of memory: its processes may use {} {}", settings.memory, key("memory"))
        }
        Limit::Processes => {
            format!("started too much: it may have {} processes and threads {}", settings.processes, key("processes"))
        }
        Limit::Memory => format!("ran out of memory: a call may use {} {}", settings.memory, key("memory")),
        Limit::TotalMemory => {
            format!("ran out of memory: its calls together may use {} {}", settings.total_memory, key("total_memory"))
        }
        Limit::HostMemory => {
            let memory = plugin.server().memory;
            format!("ran out of memory: all plugins together may use {memory} (`memory` under [server])")
        }
        Limit::ResultSize => {
            format!("returned too much: a result may have {} {}", settings.result_size, key("result_size"))
        }
        Limit::Handles => format!("opened too many things: a call may hold {} {}", settings.handles, key("handles")),
        Limit::Descriptors => format!("has used up {DESCRIPTORS}"),
        Limit::AddressSpace => {
            "ran out of memory: the system gives the host no more address space (`ulimit -v`)".into()
        }
    }
}

fn unfinished(plugin: &PluginConfig, why: &Unfinished) -> String {
    let server = plugin.server();
    match why {
        Unfinished::OutOfTime(lane) => {
            format!("it ran out of time, which is {} between questions", plugin.settings.time_for(*lane))
        }
        Unfinished::TooManyRounds(rounds) => format!("it has asked {rounds} times"),
        Unfinished::AlreadyATask => "it is a task already".into(),
        Unfinished::NotATool => "tried to become a task, which only a tool can".into(),
        Unfinished::QuestionWithinCall => {
            "it has a question, which cannot reach this client from within another tool's call; call it directly".into()
        }
        Unfinished::TaskWithinCall => {
            "the tool runs only as a task, which another tool's call cannot start; call it directly".into()
        }
        Unfinished::InvalidQuestion(why) | Unfinished::NotStored(why) => why.clone(),
        Unfinished::Unsupported { capabilities, needs_session } => {
            let session = if *needs_session { ", and in this revision a session" } else { "" };
            format!("it needs a client that declares {capabilities}{session}")
        }
        Unfinished::StateTooLarge => format!(
            "its state and answers may take half of a message's {} (`message_size` under [server])",
            server.message_size
        ),
        Unfinished::NoRoomToWait => no_buffer(server),
        Unfinished::TooManyStreams => "too many requests are waiting (`streams` under [server.http])".into(),
        Unfinished::Stopping => "the server is stopping".into(),
        Unfinished::Unanswered => {
            format!("the client did not answer in {} (`input_timeout` under [server])", server.input_timeout)
        }
        Unfinished::NoStream => "the client accepts no stream to ask on".into(),
        Unfinished::Lost => {
            "its question was answered already, or its process was restarted or is on another replica; call again"
                .into()
        }
        Unfinished::ClientGone => "the client has gone".into(),
        Unfinished::ClientError(why) => format!("the client answered with an error: {}", visible(why)),
    }
}

/// Whether `grant` asks about this host with no flag.
fn asks_for(plugin: &PluginConfig, host: &str) -> bool {
    plugin.ungranted().any(|access| matches!(access, Access::Net(origin) if origin == format!("https://{host}")))
}

pub fn denial(plugin: &PluginConfig, denial: &Denial) -> String {
    let name = &plugin.name;
    let settings = &plugin.settings;
    let key = |key| setting(plugin, key);
    let how_to_allow = how_to(plugin, "allow");
    let file = |verb, path| {
        let path = quoted(path);
        format!("{verb} {path}, as named from a granted folder; the operator can grant a folder for that {}", key(verb))
    };
    let denied = match denial {
        Denial::Origin(origin) if plugin.is_project => format!("reach {origin}; {how_to_allow}"),
        Denial::Origin(origin) => {
            format!(
                "reach {origin}; {how_to_allow}, adding --net {origin} if the plugin does not ask for that origin itself"
            )
        }
        Denial::Request { method, url } => {
            format!("send {method} to {url}; the operator can allow that method and path {}", key("net"))
        }
        Denial::Name(host) if asks_for(plugin, host) => format!("look up {host}; {how_to_allow}"),
        Denial::Name(host) => {
            format!("look up {host}; {how_to_allow}, adding --net https://{host} or --tcp {host}:PORT")
        }
        Denial::TcpName(host) if plugin.is_project => format!("look up {host}; {how_to_allow}, as `tcp`"),
        Denial::TcpName(host) => format!("look up {host}; {how_to_allow}, adding --tcp {host}:PORT"),
        Denial::Tcp(endpoint) if plugin.is_project => format!("connect to {endpoint}; {how_to_allow}, as `tcp`"),
        Denial::Tcp(endpoint) if plugin.manifest.kind == PluginKind::Component => {
            format!("connect to {endpoint}; {how_to_allow}, adding --tcp {endpoint}")
        }
        Denial::Listen => "bind a socket or listen for connections; no grant allows that".into(),
        Denial::Console => "reach the operator's console; no grant allows that".into(),
        Denial::Udp => "use UDP; no grant allows that".into(),
        Denial::Tcp(endpoint) => format!(
            "connect to {endpoint}; {how_to_allow}, adding --tcp {endpoint}, or --net http://{endpoint} for a web server"
        ),
        Denial::PrivateAddress(origin) => format!(
            "reach {origin}, whose name leads to a private address; the operator can allow that range {}",
            key("private_net")
        ),
        Denial::Method(method) => format!("send {method} requests"),
        Denial::HttpRequests => {
            format!("make more than {} requests in a call {}", settings.http_requests, key("http_requests"))
        }
        Denial::HttpSize => format!("move more than {} over HTTP in a call {}", settings.http_size, key("http_size")),
        Denial::Descriptors => format!("go beyond {DESCRIPTORS}"),
        Denial::UnreadSecret { origin, why } => format!("reach {origin}, because {why}"),
        Denial::UnfitSecret(origin) => format!("reach {origin}, because its secret does not fit in a header"),
        Denial::Read(path) => file("read", path),
        Denial::Write(path) => file("write", path),
        Denial::TmpSize => format!(
            "keep more in /tmp, which may hold {} {} and counts towards `total_memory`",
            settings.memory,
            key("memory")
        ),
        Denial::LockFolder(path) => {
            let path = quoted(path);
            return format!(
                "{name} cannot lock a database, because the folder {path} is there; a program that was stopped may have left it, so remove it if nothing is using that database"
            );
        }
        Denial::WalDatabase(path) => {
            let path = quoted(path);
            return format!(
                "{name} cannot open {path} as usual, because it is in WAL mode; the operator can run \"PRAGMA journal_mode = DELETE\" on that file, or the plugin \"PRAGMA locking_mode = EXCLUSIVE\" in a `write` folder"
            );
        }
        Denial::ReadOnlyDatabase => {
            format!("write to a database in a `read` folder; the operator can grant a folder for that {}", key("write"))
        }
        Denial::StoreSize => format!("store more than {} {}", settings.store_size, key("store_size")),
        Denial::Feature(feature) => format!("{}; {how_to_allow}", Access::Allow(*feature)),
        Denial::Calls => format!("call other tools; {how_to_allow}"),
        Denial::Call(rule) if plugin.is_project => format!("call {}; {how_to_allow}, as `calls`", quoted(rule)),
        Denial::Call(rule) => format!("call {}; {how_to_allow}, adding --calls {}", quoted(rule), visible(rule)),
        Denial::CallDepth => format!("call a tool from here, as calls within calls go only {DEEPEST_CALL} deep"),
        Denial::InnerCalls { plugin: outer, most } => format!(
            "call more tools, as a call of {outer} may lead to {} (`inner_calls` under [plugin.{outer}])",
            counted(*most, "call")
        ),
        Denial::MissingSecret(origin) => return format!("{name} has no secret for {origin}; {how_to_allow}"),
        Denial::SignIn { origin, is_callers_own, need } => return sign_in(name, origin, *is_callers_own, need),
        Denial::Proxy { origin, why } => {
            let why = match why {
                ProxyFailure::WantsPassword => "wants a valid user and password (407)",
                ProxyFailure::RefusesTunnel => "refuses to connect to it",
                ProxyFailure::Unreachable => "cannot be reached",
            };
            return format!("{name} cannot reach {origin}, because the proxy {why} (`proxy` under [server])");
        }
        Denial::Ungranted(access) => {
            let wish = access.to_string();
            return format!("{name} asked to {}, and has not been granted that; {how_to_allow}", shortened(&wish, 200));
        }
    };
    format!("{name} may not {denied}")
}
