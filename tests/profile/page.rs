//! The HTML page, in a real browser.

use std::process::Command;

use kernscope_suite::Tool;

use crate::child::{Program, has, program};
use crate::trace::busy_program;

/// What the page holds once Chromium has loaded it, or nothing where there is no Chromium.
fn in_browser(program: &Program, page: &str) -> Option<String> {
    program.write("page.html", page);
    let name = ["chromium", "chromium-browser", "google-chrome"]
        .into_iter()
        .find(|name| {
            std::env::split_paths(&std::env::var_os("PATH").unwrap())
                .any(|folder| folder.join(name).is_file())
        })?;
    let mut browser = Command::new(name);
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--window-size=1200,900",
        "--dump-dom",
    ]);
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]);
    browser.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    // SAFETY: it takes no arguments.
    browser.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    browser.arg(format!(
        "--user-data-dir={}",
        program.path("browser").display()
    ));
    let output = browser
        .arg(program.path("page.html"))
        .env("HOME", program.path("home"))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Some(String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_page_stands_alone() {
    let program = program(busy_program);
    program.run(&[("KERNSCOPE_TRACE", "run.html")]);
    let page = program.read("run.html");
    assert!(!page.contains("://") && !page.contains("<img") && !page.contains("incomplete: the "));
    has(
        &page,
        &[
            "-bound: ",
            "Wall time",
            "First calls",
            "compiled: not in the cache",
            "<table>",
        ],
    );
}

#[test]
fn in_a_browser_the_page_zooms_and_keeps_names_as_text() {
    let program = program(busy_program);
    program.run(&[("KERNSCOPE_TRACE", "run.html")]);
    let page = program.read("run.html");
    let Some(seen) = in_browser(
        &program,
        &format!("{page}<script>{}</script>", include_str!("data/drive.js")),
    ) else {
        return Tool::Browser.skip("Chromium is not on PATH.");
    };
    assert!(seen.starts_with("<!DOCTYPE html>\n<html lang=\"en\">wheel works; drag works; button works; tip bump 1x32"), "{seen}");
    has(
        &seen,
        &[
            "after the call began; click works; images 0; title profile",
            "&lt;/script&gt;&lt;img src=x",
        ],
    );

    let cut = &page[..page.rfind("</script>").unwrap() - 5];
    has(
        &in_browser(&program, cut).unwrap(),
        &[
            "<p class=\"note\">incomplete: this file",
            "<canvas",
            "height=\"",
        ],
    );
}
