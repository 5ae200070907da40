//! Write Toolbay plugins in Rust: a typed function with a doc comment is a tool.
//!
//! ```
//! use toolbay_sdk::{export, tool};
//!
//! /// Greets someone.
//! #[tool(read_only)]
//! fn greet(
//!     /// Who to greet.
//!     name: &str,
//! ) -> String {
//!     format!("Hello, {name}!")
//! }
//!
//! export!(greet);
//! # fn main() { assert_eq!(greet("Ada"), "Hello, Ada!") }
//! ```
//!
//! | Attribute | The function takes | and returns | Options: the methods of |
//! |---|---|---|---|
//! | `#[tool]` | deserializable arguments | [`IntoToolResult`] | [`Tool`] |
//! | `#[resource(uri = "x://{id}")]` | the URI's variables | [`IntoContents`] | [`Resource`] |
//! | `#[prompt]` | string arguments | [`IntoMessages`] | [`Prompt`] |
//! | `#[completer(of = f, argument = "id")]` | `&str` and [`&Others`](Others) | `Vec<String>` | |
//!
//! An option is written `title = "Greet"`, or `read_only` for `read_only = true`. `name = "..."`
//! replaces the function's name. Any of these functions may return its value in a [`Result`].

pub mod ask;
mod bindings;
pub mod calls;
mod content;
pub mod context;
mod definitions;
mod error;
pub mod handles;
pub mod http;
mod json;
mod manifest;
pub mod notify;
mod results;
mod runtime;
mod schema;
pub mod store;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;
mod text_arguments;

pub use ask::{continue_as_task, once};
pub use content::{Content, Contents, Message};
pub use definitions::{Prompt, Resource, Task, Tool};
pub use error::{Error, Result};
pub use manifest::{Changes, Manifest, Skill};
pub use results::{IntoContents, IntoMessages, IntoToolResult, Json, ToolResult};
pub use serde_json::{Value, json};
pub use toolbay_sdk_macros::{completer, prompt, resource, tool};
pub use {schemars, serde, serde_json};

/// The arguments that the user has already chosen, as a completer sees them.
pub type Others = std::collections::BTreeMap<String, String>;

#[cfg(target_arch = "wasm32")]
use bindings::toolbay::plugin as host;
#[cfg(not(target_arch = "wasm32"))]
use testing::host;

/// Makes the listed functions a plugin. Write it once, in the crate's root.
///
/// After a semicolon, `manifest = f` names a `fn(Manifest) -> Manifest` that adds instructions,
/// options, requests and skills, and `dynamic = g` a `fn() -> Result<Changes>`.
#[macro_export]
macro_rules! export {
    ($($item:path),* $(,)? $(; $($hook:ident = $function:expr),* $(,)?)?) => {
        const _: () = {
            #[allow(dead_code)]
            struct Exported;

            impl $crate::__private::Plugin for Exported {
                #[allow(clippy::needless_update)]
                const PARTS: $crate::__private::Parts = $crate::__private::Parts {
                    version: env!("CARGO_PKG_VERSION"),
                    items: &[$(<$item>::ITEM),*],
                    $($($hook: Some($function),)*)?
                    ..$crate::__private::Parts::EMPTY
                };
            }

            #[allow(dead_code)]
            type Component = $crate::__private::Exports<Exported>;

            #[cfg(target_arch = "wasm32")]
            $crate::__private::export_component!(Component with_types_in $crate::__private::bindings);

            // Without WebAssembly nothing is exported, and every tool would look unused.
            #[cfg(not(target_arch = "wasm32"))]
            #[used]
            static PARTS: &$crate::__private::Parts = &<Exported as $crate::__private::Plugin>::PARTS;
        };
    };
}

/// What the macros expand to. Not for direct use.
#[doc(hidden)]
pub mod __private {
    pub mod bindings {
        pub use crate::bindings::*;
    }
    pub use crate::bindings::export_component;
    pub mod schema {
        pub use crate::schema::*;
    }
    pub use crate::definitions::{prompt, tool};
    pub use crate::results::OrError;
    pub use crate::runtime::{Exports, Item, Parts, Plugin, arguments};
    pub use crate::text_arguments::text_arguments;
}
