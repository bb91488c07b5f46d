//! Nsight's tools, as seen from the program that they run.

/// The tool that runs us, if it was told to record nothing until the program starts it.
///
/// Neither tool tells its child so, but each is an ancestor whose command line can be read.
pub fn waiting_profiler() -> Option<String> {
    let injected = [
        "NSYS_PROFILING_SESSION_ID",
        "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
        "CUDA_INJECTION64_PATH",
    ];
    injected.into_iter().find_map(std::env::var_os)?;
    let ancestors = std::iter::successors(parent(std::process::id()), |&id| parent(id));
    ancestors.take(16).find_map(|id| {
        let line = std::fs::read(format!("/proc/{id}/cmdline")).ok()?;
        waiting_option(&String::from_utf8_lossy(&line))
    })
}

fn parent(id: u32) -> Option<u32> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

/// `line` has a zero after each argument.
fn waiting_option(line: &str) -> Option<String> {
    let words: Vec<_> = line.split(['\0', '=']).collect();
    let tool = words[0].rsplit('/').next()?;
    let waits = |pair: &&[&str]| match (tool, pair[0]) {
        ("nsys", "--capture-range" | "-c") => pair[1].eq_ignore_ascii_case("cudaProfilerApi"),
        ("ncu", "--profile-from-start") => ["off", "no", "false", "0"].contains(&pair[1]),
        _ => false,
    };
    let option = words.windows(2).find(waits)?;
    Some(format!("`{tool} {} {}`", option[0], option[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_tool_that_waits_is_named() {
        let named = |line: &str| waiting_option(&line.replace(' ', "\0"));
        let nsys = named("/opt/nsys profile --capture-range=cudaProfilerApi ./app");
        assert_eq!(nsys.unwrap(), "`nsys --capture-range cudaProfilerApi`");
        assert_eq!(
            named("ncu --profile-from-start off ./app").unwrap(),
            "`ncu --profile-from-start off`"
        );
        for line in [
            "ncu --profile-from-start on ./app",
            "nsys profile ./app",
            "bash -c cudaProfilerApi",
            "",
        ] {
            assert_eq!(named(line), None);
        }
    }
}
