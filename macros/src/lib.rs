//! The `#[winddown::test]` attribute. Use it through the `winddown` crate.

use proc_macro::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Error, ItemFn, Meta, ReturnType, Token, parse_macro_input};

/// Makes an `async fn` a test that runs under the search, as `winddown::check` would run it.
///
/// Each argument calls the method of that name on `winddown::Search`: `#[winddown::test(runs = 2000, nearest_pass)]`.
/// The function may return a `Result`, whose error fails the run.
#[proc_macro_attribute]
pub fn test(settings: TokenStream, function: TokenStream) -> TokenStream {
    let settings = parse_macro_input!(settings with Punctuated::<Meta, Token![,]>::parse_terminated);
    let function = parse_macro_input!(function as ItemFn);
    expand(settings, function).unwrap_or_else(|error| error.into_compile_error().into())
}

fn expand(settings: Punctuated<Meta, Token![,]>, mut body: ItemFn) -> syn::Result<TokenStream> {
    let signature = &body.sig;
    if signature.asyncness.is_none() {
        return Err(Error::new_spanned(signature.fn_token, "a `#[winddown::test]` must be an `async fn`"));
    }
    if !signature.inputs.is_empty() {
        return Err(Error::new_spanned(&signature.inputs, "a `#[winddown::test]` takes no arguments"));
    }
    let calls = settings.iter().map(|setting| match setting {
        Meta::Path(name) => Ok(quote!(.#name())),
        Meta::NameValue(pair) => {
            let (name, value) = (&pair.path, &pair.value);
            Ok(quote!(.#name(#value)))
        }
        Meta::List(list) => Err(Error::new_spanned(list, "write a setting as `name` or `name = value`")),
    });
    let calls = calls.collect::<syn::Result<Vec<_>>>()?;
    let name = signature.ident.clone();
    let run = match signature.output {
        ReturnType::Default => quote!(#name),
        ReturnType::Type(..) => quote!(|| async {
            if let ::core::result::Result::Err(error) = #name().await {
                ::core::panic!("the test returned an error: {:?}", error);
            }
        }),
    };
    // A failure that is the point of the test is no regression to keep.
    let unsaved = body.attrs.iter().any(|it| it.path().is_ident("should_panic")).then(|| quote!(.unsaved()));
    let attributes = std::mem::take(&mut body.attrs);
    Ok(quote! {
        #[::core::prelude::v1::test]
        #(#attributes)*
        fn #name() {
            #body
            ::winddown::Search::new() #unsaved #(#calls)*.check(#run);
        }
    }
    .into())
}
