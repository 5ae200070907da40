use toolbay_sdk::{export, tool};

/// Greets someone by name.
#[tool(read_only)]
fn greet(
    /// Who to greet.
    name: &str,
) -> String {
    format!("Hello, {name}!")
}

export!(greet);

#[cfg(test)]
mod tests {
    #[test]
    fn greets_by_name() {
        assert_eq!(super::greet("Ada"), "Hello, Ada!");
    }
}
