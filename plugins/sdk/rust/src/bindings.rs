//! The generated side of the `toolbay:plugin` package.

wit_bindgen::generate!({
    path: "../../../wit",
    world: "plugin",
    pub_export_macro: true,
    export_macro_name: "export_component",
});
