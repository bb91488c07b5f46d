//! A format string and its arguments.

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, LitStr, Token};

use super::path;

pub struct Format {
    pub template: LitStr,
    pub args: Vec<(Option<Ident>, Expr)>,
}

impl Format {
    /// No input gives an empty template.
    pub fn parse(input: ParseStream, span: Span) -> syn::Result<Format> {
        if input.is_empty() {
            return Ok(Format {
                template: LitStr::new("", span),
                args: Vec::new(),
            });
        }
        let literal = |error: syn::Error| {
            syn::Error::new(error.span(), "a kernel's format must be a string literal")
        };
        let (template, mut args) = (input.parse().map_err(literal)?, Vec::new());
        while !input.is_empty() && input.parse::<Token![,]>().map(|_| !input.is_empty())? {
            let named =
                input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            let name = named.then(|| Ident::parse_any(input)).transpose()?;
            if named {
                input.parse::<Token![=]>()?;
            }
            args.push((name, input.parse()?));
        }
        Ok(Format { template, args })
    }

    /// Puts text around the template, or `alone` in the place of an empty one.
    pub fn between(self, before: &str, after: &str, alone: &str) -> Format {
        let text = match self.template.value() {
            own if own.is_empty() => alone.to_owned(),
            own => format!("{before}{own}{after}"),
        };
        Format {
            template: LitStr::new(&text, self.template.span()),
            ..self
        }
    }

    /// What each pair of braces holds, before and after its colon.
    fn fields(&self) -> Vec<(String, String)> {
        let template = self.template.value().replace("{{", "");
        let fields = template
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split('}').next());
        let parts = fields.map(|field| field.split_once(':').unwrap_or((field, "")));
        parts
            .map(|(argument, spec)| (argument.trim().into(), spec.into()))
            .collect()
    }

    /// Whether there are surely too few or too many arguments.
    pub fn is_miscounted(&self) -> bool {
        let fields = self.fields();
        let by_number = |(argument, spec): &(String, String)| {
            argument.starts_with(|c: char| c.is_ascii_digit()) || spec.contains(['$', '*'])
        };
        let wanted = fields
            .iter()
            .filter(|(argument, _)| argument.is_empty())
            .count();
        let unnamed = self.args.iter().filter(|(name, _)| name.is_none()).count();
        !fields.iter().any(by_number) && !(unnamed..=self.args.len()).contains(&wanted)
    }

    /// Makes named arguments of the variables that the template names, as in `{x:width$}`.
    pub fn add_captures(&mut self) {
        for (argument, spec) in self.fields() {
            let counts = spec
                .split_inclusive('$')
                .filter_map(|part| part.strip_suffix('$'));
            let counts = counts.filter_map(|part| {
                part.rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            });
            for name in counts
                .map(|count| count.trim_start_matches('0'))
                .chain([&*argument])
            {
                let Ok(mut name) = Ident::parse_any.parse_str(name) else {
                    continue;
                };
                name.set_span(self.template.span());
                if !self
                    .args
                    .iter()
                    .any(|(given, _)| given.as_ref() == Some(&name))
                {
                    self.args.push((Some(name.clone()), path(&name)));
                }
            }
        }
    }
}
