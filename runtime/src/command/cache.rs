//! `kernscope cache`.

use std::path::Path;

use crate::jit::inspect::{Cached, cache_folder, cached};
use crate::profile::text::units::{bytes, counted};
use crate::profile::text::{Table, printable};

fn contents(folder: &Path) -> Result<Vec<Cached>, String> {
    cached(folder)
        .map_err(|error| format!("cannot read the cache in {}: {error}", folder.display()))
}

/// Such as `3 entries, 20.1 kB, in /home/me/.cache/kernscope`.
pub fn size(files: &[Cached], folder: &Path) -> String {
    let (count, total) = (
        files.len() as u64,
        files.iter().map(|file| file.bytes).sum(),
    );
    printable(&format!(
        "{}, {}, in {}",
        counted(count, "entry", "entries"),
        bytes(total),
        folder.display()
    ))
}

pub fn list(colour: bool) -> Result<String, String> {
    let folder = cache_folder()?;
    let files = contents(&folder)?;
    let mut table = Table::new(&["kernel", "for"], &["size", "last used"]);
    for file in &files {
        let ago = match file.used.elapsed().unwrap_or_default().as_secs() / 60 {
            minutes @ ..120 => format!("{minutes} min ago"),
            minutes @ 120..2880 => format!("{} h ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        };
        let kernel = file
            .kernel
            .clone()
            .unwrap_or("(damaged or unfinished)".into());
        table.row([kernel, file.machine.clone(), bytes(file.bytes), ago]);
    }
    let table = if files.is_empty() {
        String::new()
    } else {
        table.render(colour)
    };
    Ok(format!("{}\n{table}", size(&files, &folder)))
}

/// Other files in the folder are left alone.
pub fn clear() -> Result<String, String> {
    let folder = cache_folder()?;
    let files = contents(&folder)?;
    for Cached { path, .. } in &files {
        match std::fs::remove_file(path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                return Err(format!("cannot remove {}: {error}", path.display()));
            }
            _ => {}
        }
    }
    Ok(format!("removed {}\n", size(&files, &folder)))
}
