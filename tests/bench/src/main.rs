//! The native driver behind `tests/bench/run`, which starts it in the repository's root.

mod building;
mod compare;
mod compare_http;
mod converted;
mod endurance;
mod figures;
mod folder;
mod history;
mod http;
mod plan;
mod process;
mod scaling;
mod servers;
mod shipped;
mod stdio;

use figures::Figures;
use plan::Plan;
use std::process::ExitCode;

type Part = fn(&mut Figures, &Plan);

const PARTS: [(&str, Part); 7] = [
    ("stdio", compare::over_stdio),
    ("http", compare_http::over_http),
    ("history", history::its_cost),
    ("scale", scaling::many_plugins),
    ("reload", scaling::dropping_in),
    ("busy", scaling::beside_a_spinner),
    ("build", building::typescript),
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == "endurance") {
        return endurance::run(&arguments[1..]);
    }
    if arguments == ["servers"] {
        servers::run();
        return ExitCode::SUCCESS;
    }
    if arguments == ["shipped"] {
        shipped::run();
        return ExitCode::SUCCESS;
    }
    if arguments == ["converted"] {
        converted::run();
        return ExitCode::SUCCESS;
    }
    let names = select(&PARTS.map(|(name, _)| name), &arguments);
    let plan = Plan::from_environment();
    let mut figures = Figures::default();
    for (name, part) in PARTS {
        if names.contains(&name) {
            eprintln!("measuring: {name}");
            part(&mut figures, &plan);
        }
    }
    figures.print();
    ExitCode::SUCCESS
}

/// The names that are wanted, or all of them if none is given. An unknown name ends the program.
fn select(known: &[&'static str], wanted: &[String]) -> Vec<&'static str> {
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("{unknown:?} is not one of: {}", known.join(", "));
        std::process::exit(2);
    }
    known.iter().copied().filter(|name| wanted.is_empty() || wanted.iter().any(|one| one == name)).collect()
}
