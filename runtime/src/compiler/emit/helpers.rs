//! Picks the helpers that a text uses from the C files, and fills in their types.
//!
//! A section starts with `//> names: conditions`. `ks_NAME_TYPE` is the first section that has that
//! name and admits the type and the target. `$T` is the type, `$U` and `$S` the unsigned and signed
//! integers of its width, and `$W` the unsigned one of at least 32 bits; `substitute` has the rest.
//! A name that no section has may end in a number, which is then `$COUNT`.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::compiler::ir::Binary;
use crate::compiler::{Math, intrinsics};
use crate::lang::ty::Scalar;

const LIBRARY: [&str; 4] = [
    include_str!("../c/runtime.h"),
    include_str!("../c/integer.h"),
    include_str!("../c/float.h"),
    intrinsics::TABLE,
];

/// The conditions and body of each section that has a name.
static SECTIONS: LazyLock<HashMap<&str, Vec<(&str, &str)>>> = LazyLock::new(|| {
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for section in LIBRARY.iter().flat_map(|file| file.split("\n//> ").skip(1)) {
        let (header, body) = section.split_once('\n').unwrap_or_default();
        let body = body.split("\n//# ").next().unwrap_or(body);
        let (names, conditions) = header.split_once(':').unwrap_or_default();
        names
            .split(' ')
            .for_each(|name| by_name.entry(name).or_default().push((conditions, body)));
    }
    by_name
});

/// Does the once-a-process work, so that a first call needn't.
pub fn prepare() {
    LazyLock::force(&SECTIONS);
    intrinsics::Intrinsic::find("");
}

pub struct Helpers {
    /// The definitions so far, each after those that it needs.
    pub text: String,
    seen: HashSet<String>,
    on_gpu: bool,
    math: Math,
}

impl Helpers {
    pub fn new(on_gpu: bool, math: Math) -> Helpers {
        Helpers {
            text: String::new(),
            seen: HashSet::new(),
            on_gpu,
            math,
        }
    }

    /// Adds each helper that `code` names.
    pub fn provide(&mut self, code: &str) {
        for (start, _) in code.match_indices("ks_") {
            let word = code[start..]
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .next()
                .unwrap_or_default();
            if self.seen.insert(word.to_owned())
                && let Some(definition) = self.definition(&word[3..])
            {
                self.provide(&definition);
                self.text += definition.trim_end();
                self.text.push('\n');
            }
        }
    }

    fn definition(&self, word: &str) -> Option<String> {
        let typed = word
            .rsplit_once('_')
            .and_then(|(name, ty)| Some((name, Scalar::ALL.into_iter().find(|s| s.name() == ty)?)));
        let (name, scalar) = typed.unwrap_or((word, Scalar::U64));
        let (_, body) = SECTIONS
            .get(name)
            .or_else(|| SECTIONS.get(without_count(name)))?
            .iter()
            .find(|(conditions, _)| self.admits(conditions, scalar))?;
        Some(self.substitute(body, name, scalar))
    }

    fn admits(&self, conditions: &str, scalar: Scalar) -> bool {
        let (targets, types): (Vec<_>, Vec<_>) = conditions
            .split_whitespace()
            .partition(|word| matches!(*word, "gpu" | "cpu"));
        let is = |class: &&str| match *class {
            "integer" => scalar.is_integer(),
            "signed" => scalar.is_signed(),
            "unsigned" => scalar.is_unsigned(),
            "float" => scalar.is_float(),
            "half" => scalar.is_half(),
            name => name == scalar.name(),
        };
        targets
            .iter()
            .all(|&target| (target == "gpu") == self.on_gpu)
            && (types.is_empty() || types.iter().any(is))
    }

    fn substitute(&self, body: &str, name: &str, scalar: Scalar) -> String {
        let bits = scalar.bits();
        let count: usize = name[without_count(name).len()..].parse().unwrap_or(0);
        let each_sum =
            |text: fn(usize) -> String| Vec::from_iter((0..count / 2).map(text)).join(", ");
        let value = |key: &str| match key {
            "N" => name.to_owned(),
            "T" => scalar.name().to_owned(),
            "U" => scalar.unsigned().name().to_owned(),
            "S" => Scalar::integer(true, bits).name().to_owned(),
            "W" => Scalar::integer(false, bits.max(32)).name().to_owned(),
            "BITS" => bits.to_string(),
            "MAX" => format!("(({}){:#x}ull)", scalar.name(), scalar.limits().1),
            "MIN" => format!(
                "(({}){:#x}ull)",
                scalar.name(),
                scalar.wrap(scalar.limits().0)
            ),
            // The bits of a float's fraction.
            "FRACTION" => {
                [10, 7, 23, 52][(scalar as usize).saturating_sub(Scalar::F16 as usize)].to_string()
            }
            // The operator, or the last word, of the helper's name.
            "OP" => {
                use Binary::*;
                let all = [Add, Sub, Mul, Div, Rem, And, Or, Xor].map(Binary::spelling);
                let own = all.into_iter().find(|(own, _)| *own == name);
                own.map_or(name.rsplit('_').next().unwrap_or(name), |(_, symbol)| {
                    symbol
                })
                .to_owned()
            }
            "CAPITAL" => name
                .rsplit('_')
                .next()
                .map(|word| word[..1].to_uppercase() + &word[1..])
                .unwrap_or_default(),
            // What libm's names start and end with.
            "M" => (if self.on_gpu { "" } else { "__builtin_" }).to_owned(),
            "F" => (if scalar == Scalar::F32 { "f" } else { "" }).to_owned(),
            // With an explicit rounding mode, PTX instructions are not fused.
            "RN" => (if self.math == Math::Exact { ".rn" } else { "" }).to_owned(),
            "COUNT" => count.to_string(),
            // An `asm` with a thread's sums for so many columns: their places, they, and the inputs after them.
            "REGISTERS" => each_sum(|at| format!("%{at}")),
            "SUMS" => each_sum(|at| format!("\"+f\"(d[{at}])")),
            _ => match key.strip_prefix("INPUT").map(str::as_bytes) {
                Some(&[letter]) => format!("%{}", count / 2 + usize::from(letter - b'A')),
                _ => String::new(),
            },
        };
        let mut pieces = body.split('$');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            let (key, rest) = piece.split_at(
                piece
                    .find(|c: char| !c.is_ascii_uppercase())
                    .unwrap_or(piece.len()),
            );
            text + &value(key) + rest
        })
    }
}

fn without_count(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
