//! The derive for `upsweep::Item`.

use proc_macro::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, parse_macro_input, parse_quote};

fn is_repr_c(attribute: &Attribute) -> bool {
    let Ok(list) = attribute.meta.require_list() else { return false };
    list.path.is_ident("repr") && list.tokens.clone().into_iter().any(|token| token.to_string() == "C")
}

/// Describes a `#[repr(C)]` struct whose fields are all items. Named fields are matched with an operator's by
/// name, and those of a tuple struct by position.
#[proc_macro_derive(Item)]
pub fn derive_item(input: TokenStream) -> TokenStream {
    let DeriveInput { attrs, ident, mut generics, data, .. } = parse_macro_input!(input);
    let fields = match data {
        Data::Struct(data) if attrs.iter().any(is_repr_c) => data.fields,
        _ => {
            return Error::new(ident.span(), "an Item must be a #[repr(C)] struct").to_compile_error().into();
        }
    };
    let members = fields.members();
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let names = fields.iter().map(|field| match field.ident.as_ref().map(|name| name.unraw().to_string()) {
        Some(name) => quote!(::core::option::Option::Some(#name)),
        None => quote!(::core::option::Option::None),
    });
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::upsweep::Item));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        unsafe impl #parameters ::upsweep::Item for #ident #arguments #bounds {
            const HAS_HALF: bool = false #(|| <#types as ::upsweep::Item>::HAS_HALF)*;
            fn describe() -> ::upsweep::Result<::upsweep::Type> {
                ::upsweep::Type::structure::<Self>(&[#((
                    #names,
                    <#types as ::upsweep::Item>::describe()?,
                    ::core::mem::offset_of!(Self, #members),
                )),*])
            }
        }
    }
    .into()
}
