//! `approve` and `approver`: which of a plugin's tools wait for a person, and for whom.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Approve {
    /// By their authors' names.
    Tools(Vec<String>),
    /// Every tool that is not marked read-only.
    Writes,
    All,
}

impl Default for Approve {
    fn default() -> Self {
        Self::Tools(Vec::new())
    }
}

impl Approve {
    /// The tools that are named one by one.
    pub fn named(&self) -> &[String] {
        match self {
            Self::Tools(names) => names,
            Self::Writes | Self::All => &[],
        }
    }
}

impl TryFrom<toml::Value> for Approve {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let advice = format!(r#"{value} is not "writes", "all", or a list of tools such as ["delete_file"]"#);
        match value.as_str() {
            Some("writes") => Ok(Self::Writes),
            Some("all") => Ok(Self::All),
            _ => value.try_into().map(Self::Tools).map_err(|_| advice),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approver {
    #[default]
    Operator,
    /// The caller is asked in their client. The operator may approve too, and must where the client cannot ask.
    Caller,
}
