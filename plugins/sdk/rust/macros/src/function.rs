//! An annotated function, taken apart.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Meta, Pat, Result, ReturnType, Token, Type,
    ext::IdentExt, parse::Parser, punctuated::Punctuated,
};

struct Parameter {
    attributes: Vec<Attribute>,
    ident: Ident,
    ty: Type,
}

impl Parameter {
    fn has_serde_attribute(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.path().is_ident("serde"))
    }

    /// Any other name may stand for an `Option` or a list.
    fn is_text_or_number(&self) -> bool {
        const NAMES: [&str; 15] = [
            "String", "PathBuf", "bool", "f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64",
            "usize",
        ];
        is_str(&self.ty) || NAMES.contains(&self.ty.to_token_stream().to_string().as_str())
    }
}

/// What an expression of a URI template can start with.
const OPERATORS: [char; 7] = ['+', '#', '.', '/', ';', '?', '&'];

pub struct Function {
    item: ItemFn,
    parameters: Vec<Parameter>,
    options: Vec<Meta>,
}

impl Function {
    /// Parameters are read only where they are `named`: a completer's go by position.
    pub fn parse(options: TokenStream, item: TokenStream, named: bool) -> Result<Self> {
        let options = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(options)?;
        let mut item: ItemFn = syn::parse2(item)?;
        if let Some(keyword) = item.sig.asyncness {
            let message = "write a plain function: each call has an instance of its own to block";
            return Err(Error::new_spanned(keyword, message));
        }
        let parameters = item.sig.inputs.iter_mut().filter(|_| named).map(|input| {
            if let FnArg::Typed(typed) = input
                && let Pat::Ident(pattern) = &*typed.pat
            {
                return Ok(Parameter {
                    // They move to the arguments struct: Rust allows no doc comment here.
                    attributes: std::mem::take(&mut typed.attrs),
                    ident: pattern.ident.clone(),
                    ty: (*typed.ty).clone(),
                });
            }
            Err(Error::new_spanned(input, "expected `name: Type`"))
        });
        Ok(Self { parameters: parameters.collect::<Result<_>>()?, options: options.into_iter().collect(), item })
    }

    pub fn ident(&self) -> &Ident {
        &self.item.sig.ident
    }

    fn option(&self, key: &str) -> Option<&Expr> {
        self.options.iter().find_map(|option| match option {
            Meta::NameValue(pair) if pair.path.is_ident(key) => Some(&pair.value),
            _ => None,
        })
    }

    pub fn required(&self, key: &str) -> Result<&Expr> {
        let missing = || Error::new_spanned(self.ident(), format!("the attribute needs `{key} = ...`"));
        self.option(key).ok_or_else(missing)
    }

    pub fn name(&self) -> TokenStream {
        match self.option("name") {
            Some(name) => name.to_token_stream(),
            None => self.ident().unraw().to_string().to_token_stream(),
        }
    }

    pub fn output(&self) -> TokenStream {
        match &self.item.sig.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        }
    }

    /// The doc comment and the attribute's options, as calls on the definition's builder.
    pub fn options(&self) -> TokenStream {
        let description = self.description().map(|text| quote!(.description(#text)));
        let calls = self.options.iter().filter_map(|option| match option {
            _ if option.path().is_ident("name") || option.path().is_ident("uri") => None,
            Meta::Path(method) => Some(quote!(.#method(true))),
            Meta::List(call) => Some(quote!(.#call)),
            Meta::NameValue(pair) => {
                let (method, value) = (&pair.path, &pair.value);
                Some(quote!(.#method(#value)))
            }
        });
        quote!(#description #(#calls)*)
    }

    fn description(&self) -> Option<String> {
        let docs = self.item.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let lines = docs.filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => {
                let line = line.value();
                Some(line.strip_prefix(' ').unwrap_or(&line).to_owned())
            }
            _ => None,
        });
        let text = lines.collect::<Vec<_>>().join("\n").trim().to_owned();
        (!text.is_empty()).then_some(text)
    }

    /// Refuses a resource that could be listed and never read. Only a URI that is a literal can be checked.
    pub fn check_template(&self, uri: &Expr) -> Result<()> {
        let Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) = uri else { return Ok(()) };
        let template = literal.value();
        let expressions = template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        let variables: Vec<_> =
            expressions.flat_map(|expression| expression.trim_start_matches(OPERATORS).split(',')).collect();
        // An attribute of serde's can give a parameter another name, or a default.
        for parameter in self.parameters.iter().filter(|parameter| !parameter.has_serde_attribute()) {
            let name = parameter.ident.unraw().to_string();
            let variable = variables.iter().find(|variable| variable.split(['*', ':']).next() == Some(&name));
            let why = match variable {
                None if parameter.is_text_or_number() => format!("the URI has no variable {{{name}}} to fill this"),
                Some(variable) if variable.ends_with('*') && parameter.is_text_or_number() => {
                    format!("{{{name}*}} is a list, so take a `Vec`; for a path with `/` in it, write {{+{name}}}")
                }
                _ => continue,
            };
            return Err(Error::new_spanned(&parameter.ident, why));
        }
        Ok(())
    }

    /// A struct `Arguments` with one field for each parameter.
    pub fn arguments(&self) -> TokenStream {
        let fields = self.parameters.iter().map(|Parameter { attributes, ident, ty }| {
            let ty = if is_str(ty) { quote!(::std::string::String) } else { quote!(#ty) };
            quote!(#(#attributes)* #ident: #ty)
        });
        quote! {
            #[derive(::toolbay_sdk::serde::Deserialize, ::toolbay_sdk::schemars::JsonSchema)]
            #[serde(crate = "::toolbay_sdk::serde")]
            #[schemars(crate = "::toolbay_sdk::schemars")]
            struct Arguments { #(#fields),* }
        }
    }

    /// A call of the function with the fields of a variable `arguments`.
    pub fn call(&self) -> TokenStream {
        let function = self.ident();
        let values = self.parameters.iter().map(|Parameter { ident, ty, .. }| {
            let borrow = is_str(ty).then(|| quote!(&));
            quote!(#borrow arguments.#ident)
        });
        quote!(self::#function(#(#values),*))
    }

    pub fn with_item(&self, value: TokenStream) -> TokenStream {
        let (item, visibility, ident) = (&self.item, &self.item.vis, self.ident());
        quote! {
            #item

            #[doc(hidden)]
            #[allow(non_camel_case_types)]
            #visibility struct #ident {}

            impl #ident {
                #[allow(unused_variables)]
                #visibility const ITEM: ::toolbay_sdk::__private::Item = {
                    use ::toolbay_sdk::__private as __sdk;
                    #value
                };
            }
        }
    }
}

fn is_str(ty: &Type) -> bool {
    matches!(ty, Type::Reference(reference) if reference.elem.to_token_stream().to_string() == "str")
}
