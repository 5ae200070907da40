//! The attributes of `toolbay-sdk`, which documents them.
//!
//! Each leaves its function as it is, and adds an empty struct of the same name whose `ITEM`
//! constant is what `export!` collects.

mod function;

use function::Function;
use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;

fn expand(
    options: TokenStream,
    item: TokenStream,
    named: bool,
    build: fn(&Function) -> syn::Result<Tokens>,
) -> TokenStream {
    Function::parse(options.into(), item.into(), named)
        .and_then(|function| Ok(function.with_item(build(&function)?)))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a function a tool.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, true, |function| {
        let (name, output, call) = (function.name(), function.output(), function.call());
        let (arguments, options) = (function.arguments(), function.options());
        Ok(quote! {
            #arguments
            __sdk::Item::Tool {
                name: #name,
                define: || __sdk::tool::<Arguments, #output>(#name) #options,
                call: |arguments| {
                    let arguments: Arguments = __sdk::arguments(arguments)?;
                    ::toolbay_sdk::IntoToolResult::into_tool_result(#call)
                },
            }
        })
    })
}

/// Makes a function a resource, or a resource template if its URI has variables.
#[proc_macro_attribute]
pub fn resource(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, true, |function| {
        let uri = function.required("uri")?;
        function.check_template(uri)?;
        let (name, call) = (function.name(), function.call());
        let (arguments, options) = (function.arguments(), function.options());
        Ok(quote! {
            #arguments
            __sdk::Item::Resource {
                uri: #uri,
                define: || ::toolbay_sdk::Resource::new(#uri, #name) #options,
                read: |variables| {
                    let arguments: Arguments = __sdk::text_arguments(variables)?;
                    ::toolbay_sdk::IntoContents::into_contents(#call)
                },
            }
        })
    })
}

/// Makes a function a prompt.
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, true, |function| {
        let (name, call) = (function.name(), function.call());
        let (arguments, options) = (function.arguments(), function.options());
        Ok(quote! {
            #arguments
            __sdk::Item::Prompt {
                name: #name,
                define: || __sdk::prompt::<Arguments>(#name) #options,
                get: |arguments| {
                    let arguments: Arguments = __sdk::text_arguments(arguments)?;
                    ::toolbay_sdk::IntoMessages::into_messages(#call)
                },
            }
        })
    })
}

/// Makes a function the completer of one argument of a prompt or template.
#[proc_macro_attribute]
pub fn completer(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, false, |function| {
        let (of, argument) = (function.required("of")?, function.required("argument")?);
        let ident = function.ident();
        Ok(quote! {
            __sdk::Item::Completer {
                of: &<#of>::ITEM,
                argument: #argument,
                complete: |typed, others| __sdk::OrError::or_error(#ident(typed, others)),
            }
        })
    })
}
