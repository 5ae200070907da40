//! The command line: one file for each command.

mod approvals;
mod build;
mod call;
mod check;
mod compile;
mod connect;
mod console;
pub mod converter;
mod dev;
mod doctor;
mod grant;
mod import;
mod install;
mod list;
mod log;
mod login;
mod new;
mod next_step;
mod project;
mod prompt;
mod publish;
mod read;
mod remove;
mod request;
mod restore;
mod rollback;
mod search;
mod serve;
pub mod shipped;
mod terminal;

use crate::telemetry::log::{Format, Log};
use crate::telemetry::traces;
use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::path::PathBuf;
use std::process::ExitCode;
use toolbay_core::paths::Paths;
use toolbay_core::settings::Settings;

const EXAMPLES: &str = "Examples:
  toolbay import claude-code              Move a client's servers in
  toolbay install pypi:mcp-server-time    Bring an existing server in
  toolbay new hello --lang rust           Start a plugin
  toolbay build hello                     Build it into the plugin folder
  toolbay call greet '{\"name\":\"Ada\"}'     Try one of its tools
  toolbay grant hello                     Review what it asks for
  toolbay console                         Watch and manage it all in a browser
  toolbay connect claude-code             Let a client use the folder";

/// An MCP server whose tools, resources and prompts are sandboxed WebAssembly components in a folder
#[derive(Parser)]
#[command(name = "toolbay", version, after_help = EXAMPLES)]
struct Cli {
    /// The plugin folder [default: `plugins` under TOOLBAY_HOME, or in the platform's data folder]
    #[arg(long, global = true, env = "TOOLBAY_DIR", value_name = "DIR")]
    dir: Option<PathBuf>,

    /// Keep state and tasks in PostgreSQL; also TOOLBAY_STORE, or `store_file` under [server]
    #[arg(long, global = true, value_name = "URL")]
    store: Option<String>,

    /// How the log on standard error is written
    #[arg(long, global = true, env = "TOOLBAY_LOG_FORMAT", value_enum, default_value_t)]
    log_format: Format,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Console(console::Args),
    List(list::Args),
    Log(log::Args),
    Approvals(approvals::List),
    Approve(approvals::Approve),
    Deny(approvals::Deny),
    Call(call::Args),
    Read(read::Args),
    Prompt(prompt::Args),
    New(new::Args),
    Restore(restore::Args),
    Build(build::Args),
    Dev(dev::Args),
    Check(check::Args),
    Grant(grant::Args),
    /// Fill the cache ahead of time, as for a container image
    #[command(after_help = "Example:\n  TOOLBAY_HOME=/var/lib/toolbay toolbay compile --dir /plugins")]
    Compile,
    Install(install::Args),
    Rollback(rollback::Args),
    Remove(remove::Args),
    Publish(publish::Args),
    Search(search::Args),
    Login(login::Args),
    Logout(login::Logout),
    Connect(connect::Args),
    Import(import::Args),
    /// Try what existing servers need on this machine, and give the cure for what fails
    #[command(after_help = "Example:\n  toolbay doctor")]
    Doctor,
    /// Print a shell's completions
    #[command(after_help = "Example:\n  toolbay completions bash > ~/.local/share/bash-completion/completions/toolbay")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// What every command is given.
struct Place {
    paths: Paths,
    store: Option<String>,
}

/// The `toolbay` program.
pub fn command_line() -> ExitCode {
    let cli = Cli::parse();
    let format = cli.log_format;
    match run(cli) {
        Ok(code) => code,
        // Whoever read the output has had enough of it.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::remark(&format.last_line(&error));
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
}

async fn run_command(command: Command, place: Place) -> Result<ExitCode> {
    match command {
        Command::Serve(args) => serve::run(place, args, async {}).await?,
        Command::List(args) => list::run(place, args).await?,
        Command::Console(args) => console::run(place, args).await?,
        Command::Log(args) => log::run(place, args).await?,
        Command::Approvals(args) => approvals::list(place, args).await?,
        Command::Approve(args) => approvals::approve(place, args).await?,
        Command::Deny(args) => approvals::deny(place, args).await?,
        Command::Call(args) => return call::run(place, args).await,
        Command::Read(args) => read::run(place, args).await?,
        Command::Prompt(args) => prompt::run(place, args).await?,
        Command::New(args) => new::run(args)?,
        Command::Restore(args) => restore::run(place, args).await?,
        Command::Build(args) => build::run(place, args).await?,
        Command::Dev(args) => dev::run(place, args).await?,
        Command::Check(args) => return check::run(place, args).await,
        Command::Grant(args) => grant::run(place, args).await?,
        Command::Compile => compile::run(place).await?,
        Command::Install(args) => install::run(place, args).await?,
        Command::Rollback(args) => rollback::run(place, args).await?,
        Command::Publish(args) => publish::run(place, args).await?,
        Command::Remove(args) => remove::run(place, args).await?,
        Command::Connect(args) => connect::run(place, args)?,
        Command::Import(args) => import::run(place, args).await?,
        Command::Search(args) => search::run(place, args).await?,
        Command::Login(args) => login::run(place, args).await?,
        Command::Logout(args) => login::logout(place, args).await?,
        Command::Doctor => return doctor::run(place).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "toolbay", &mut script);
            terminal::print_raw(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run(cli: Cli) -> Result<ExitCode> {
    let mut paths = Paths::new(cli.dir.as_deref(), None)?;
    let project = match &cli.command {
        Command::Dev(args) => Some(args.project()),
        Command::Call(args) => args.project.as_deref(),
        _ => None,
    };
    if let Some(project) = project {
        dev::redirect(&mut paths, project)?;
    }
    allow_many_files();
    let log = match cli.command {
        Command::Serve(_) | Command::Dev(_) => {
            grow_file_table();
            let server = Settings::load_server(&paths.settings);
            Log::start(cli.log_format, "toolbay=info,error", traces::Export::start(&server)?)?
        }
        // It starts each server before its grants too, and quotes what matters of a failure.
        Command::Import(_) => Log::start(cli.log_format, "error", traces::Export::default())?,
        // Its page shows the rest.
        Command::Console(_) => Log::start(cli.log_format, "toolbay::operator=warn,error", traces::Export::default())?,
        // These say themselves what went wrong. An author still wants to see a plugin's output.
        _ => {
            Log::start(cli.log_format, "toolbay::plugin=info,toolbay::operator=info,error", traces::Export::default())?
        }
    };
    spare_address_space();
    map_large_blocks();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let place = Place { paths, store: cli.store };
    let outcome = runtime.block_on(run_command(cli.command, place));
    // A plugin may have left a thread waiting in a file operation.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    drop(log);
    outcome
}

/// Each mapped plugin, open file and connection takes a descriptor, and the usual soft limit is 1,024.
fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        _ = setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum });
    }
}

/// Each time that Linux doubles the table of a process with several threads, whoever opens or accepts
/// anything waits for some 20 ms. Before the first thread is started, it takes no time.
fn grow_file_table() {
    #[cfg(target_os = "linux")]
    {
        const MOST: u64 = 16_384;
        let allowed = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
        let highest = allowed.unwrap_or(MOST).min(MOST) as i32 - 1;
        _ = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), highest);
    }
}

/// The GNU allocator reserves 64 MiB for each of eight heaps a core, which `ulimit -v` may not have.
fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if toolbay_wasm::address_space_limit().is_some() {
        // SAFETY: it only sets a number, which the allocator reads when a thread first allocates.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 4) };
    }
}

/// The GNU allocator holds a heap's lock while it copies a block that grows, and other threads wait for
/// that lock to free anything. A block that is mapped by itself grows with no copy and no lock.
fn map_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const LARGE: libc::c_int = 4 << 20;
        // SAFETY: these only set numbers. Setting the first stops the allocator from adjusting the
        // second, which it would keep at twice the first.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE);
        }
    }
}
