//! A folder of the library imports only from those below it.

use std::collections::BTreeMap;
use std::fs;

use kernscope_suite::files_under;
use proc_macro2::{TokenStream, TokenTree};

/// From the top. Folders that share a row may not import each other.
const LAYERS: &[&[&str]] = &[
    &["command"],
    &["algorithms", "random", "tile"],
    &["bundle"],
    &["tensor"],
    &["tune"],
    &["launch"],
    &["device"],
    &["backend"],
    &["jit"],
    &["compiler"],
    &["lang", "profile"],
    &["base"],
];

fn depth(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&folder))
}

/// Each path in `tokens`, with `{..}` spelled out. Comments and strings hold none.
fn paths(tokens: TokenStream, prefix: &[String]) -> Vec<Vec<String>> {
    let (mut all, mut path, mut colons) = (Vec::new(), Vec::new(), 0);
    for token in tokens {
        let continues = colons == 2;
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if continues => path.push(name.to_string()),
            TokenTree::Ident(name) => {
                all.push(path);
                path = [prefix, &[name.to_string()]].concat();
            }
            TokenTree::Group(group) if continues => all.extend(paths(group.stream(), &path)),
            TokenTree::Punct(_) if continues => path.push("*".into()),
            TokenTree::Group(group) => all.extend(paths(group.stream(), &[])),
            _ => {}
        }
        colons = 0;
    }
    all.push(path);
    all
}

/// The folder of each name that the crate's root re-exports.
fn exports(root: &str) -> BTreeMap<String, String> {
    let paths = paths(root.parse().unwrap(), &[]).into_iter();
    let paths = paths.filter(|path| path.len() > 1 && depth(&path[0]).is_some());
    let homes = paths.map(|path| (path[path.len() - 1].clone(), path[0].clone()));
    homes.collect()
}

/// The paths that point upward or sideways, in a file that is `nesting` modules below the root.
fn offences(
    folder: &str,
    nesting: usize,
    source: &str,
    exports: &BTreeMap<String, String>,
) -> Vec<String> {
    let offends = |path: &Vec<String>| {
        let supers = path.iter().take_while(|name| *name == "super").count();
        let name = match path.first().map(String::as_str) {
            Some("crate" | "kernscope") => path.get(1)?,
            _ if supers >= nesting => path.get(supers)?,
            _ => return None,
        };
        let home = exports.get(name).filter(|_| depth(name).is_none());
        // The macro `device` shares its name with a folder, and is below them all.
        let is_macro = name == "device" && path.last() == Some(name);
        let home = home.or(depth(name).filter(|_| !is_macro).map(|_| name))?;
        (home != folder && depth(home) <= depth(folder)).then(|| path.join("::"))
    };
    let paths = paths(source.parse().unwrap(), &[]);
    paths.iter().filter_map(offends).collect()
}

#[test]
fn no_import_points_upward() {
    let root = kernscope_suite::root().join("runtime/src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let (exports, mut found) = (exports(&library), Vec::new());
    assert_eq!(exports["Device"], "device");
    for file in files_under(&root, "rs") {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let modules = name.iter().map(|part| part.to_str().unwrap());
        let modules: Vec<_> = modules.filter(|&part| part != "mod").collect();
        if modules == ["lib"] || modules == ["main"] {
            continue;
        }
        assert!(depth(modules[0]).is_some(), "{name:?} is in no layer");
        let source = fs::read_to_string(&file).unwrap();
        let paths = offences(modules[0], modules.len(), &source, &exports);
        found.extend(paths.iter().map(|path| format!("{name:?} names {path}")));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn every_way_to_name_a_higher_layer_is_seen() {
    let exports = exports("pub use device::{Buffer, Device}; pub use base::error::Error;");
    let offences = |source| offences("jit", 2, source, &exports);
    for source in [
        "use crate::launch::Kernel;",
        "use crate::launch;",
        "use crate::{Error, base::{abi, sync}, Device};",
        "use super::super::backend::*;",
        "fn f() { g(crate::Buffer::new()) }",
    ] {
        assert_ne!(offences(source), [""; 0], "{source}");
    }
    let fine = "/// [`crate::Device`]\nuse crate::{Error, compiler::Math}; use super::device::X;";
    assert_eq!(offences(fine), [""; 0]);
}
