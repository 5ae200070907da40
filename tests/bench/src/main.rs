//! The native driver behind `tests/bench/run`, which starts it in the repository's root.

mod compare;
mod endurance;
mod figures;
mod folder;
mod http;
mod scaling;
mod stdio;

use figures::Figures;

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    if wanted == ["endurance"] {
        return endurance::run();
    }
    type Part = fn(&mut Figures, usize);
    let parts: [(&str, Part); 5] = [
        ("stdio", compare::over_stdio),
        ("http", compare::over_http),
        ("scale", scaling::many_plugins),
        ("reload", scaling::dropping_in),
        ("busy", scaling::beside_a_spinner),
    ];
    assert!(wanted.iter().all(|name| parts.iter().any(|(part, _)| part == name)), "unknown part in {wanted:?}");
    let rounds = std::env::var("ROUNDS").map_or(5, |rounds| rounds.parse().expect("ROUNDS is a number"));
    let mut figures = Figures::default();
    for (name, part) in parts.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
    {
        eprintln!("measuring: {name}");
        part(&mut figures, rounds);
    }
    figures.print();
}
