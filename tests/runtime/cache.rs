//! The disk cache, across processes.

use std::env;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use kernscope::Cache;
use kernscope::prelude::*;

use crate::kernels::{accumulate, fill, fill_and_check, fill_and_wait};
use crate::sandbox::{Sandbox, asked, files, succeeds};

const WARNING: &str = "kernscope: warning";

fn age(path: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(3600 * hours);
    File::open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn a_second_process_in_another_folder_compiles_nothing() {
    let sandbox = Sandbox::new(|| {
        fill_and_check()?;
        let compiled = !kernscope::report().compilers.is_empty();
        let has_nvrtc = fs::read_to_string("/proc/self/maps")
            .unwrap()
            .contains("libnvrtc");
        assert_eq!(compiled, asked("COLD"));
        assert_eq!(has_nvrtc, compiled && Device::open()?.is_gpu());
        Ok(())
    });
    succeeds(sandbox.command().env("COLD", "1"))
        .has("[compiled: not in the cache]")
        .lacks("[disk");
    succeeds(sandbox.command().current_dir(sandbox.path("")))
        .has("[disk")
        .lacks("[compiled")
        .lacks(WARNING);
}

#[test]
fn a_hit_does_not_load_nvrtc() {
    let sandbox = Sandbox::new(fill_and_wait);
    succeeds(&mut sandbox.mocked())
        .has("mock: loaded")
        .has("[compiled");
    succeeds(&mut sandbox.mocked())
        .lacks("mock: loaded")
        .has("[disk")
        .has("got a cubin for sm_90");
}

#[test]
fn a_changed_kernel_is_a_miss_with_the_new_answer() {
    fn before(r: &mut Buffer<u32>) -> kernscope::Result<()> {
        #[kernel]
        fn answer(r: &mut [u32]) {
            r[0] = 1;
        }
        answer(r).launch(Grid::new(1, 1))
    }
    fn after(r: &mut Buffer<u32>) -> kernscope::Result<()> {
        #[kernel]
        fn answer(r: &mut [u32]) {
            r[0] = 2;
        }
        answer(r).launch(Grid::new(1, 1))
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(1)?;
        if asked("EDITED") {
            after(&mut r)?
        } else {
            before(&mut r)?
        }
        eprintln!("the answer is {}", r.to_vec()?[0]);
        Ok(())
    });
    succeeds(&mut sandbox.command()).has("the answer is 1");
    succeeds(sandbox.command().env("EDITED", "1"))
        .has("the answer is 2")
        .has("[compiled: source changed]");
}

#[test]
fn an_edit_in_another_crate_is_a_miss_with_the_new_answer() {
    // Each edition's kernel has the same name, text and lines.
    macro_rules! launch_with {
        ($edition:ident, $r:expr) => {{
            use kernscope_suite::editions::$edition as library;
            #[kernel]
            fn answer(r: &mut [u32]) {
                r[0] = library::scale(library::BASE);
            }
            answer($r).launch(Grid::new(1, 1))
        }};
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(1)?;
        match (asked("CONSTANT"), asked("HELPER")) {
            (true, _) => launch_with!(new_constant, &mut r)?,
            (_, true) => launch_with!(new_helper, &mut r)?,
            _ if asked("SAME") => launch_with!(original, &mut r)?,
            _ => launch_with!(original, &mut r)?,
        }
        eprintln!("the answer is {}", r.to_vec()?[0]);
        Ok(())
    });
    succeeds(&mut sandbox.command()).has("the answer is 30");
    for (edit, answer, code) in [
        ("SAME", 30, "[disk"),
        ("CONSTANT", 40, "[compiled"),
        ("HELPER", 60, "[compiled"),
    ] {
        succeeds(sandbox.command().env(edit, "1"))
            .has(&format!("the answer is {answer}"))
            .has(code);
    }
}

#[test]
fn many_processes_share_a_cold_cache_whose_first_writer_was_killed() {
    let sandbox = Sandbox::new(fill_and_check);
    // The CPU, since 32 contexts are more than a small GPU holds.
    let command = || {
        let mut command = sandbox.command();
        command
            .env("KERNSCOPE_DEVICE", "cpu")
            .env("TMPDIR", sandbox.path(""));
        command
    };
    let mut victim = command();
    victim.env("LD_PRELOAD", sandbox.lacking()).env(
        "FATAL",
        sandbox.path("").canonicalize().unwrap().join("cache"),
    );
    assert_eq!(
        victim.output().unwrap().status.signal(),
        Some(libc::SIGKILL)
    );
    let [half] = &sandbox.entries()[..] else {
        panic!("{:?}", sandbox.entries());
    };
    assert_ne!(fs::metadata(half).unwrap().len(), 0);

    let spawn = |_| {
        command()
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in Vec::from_iter((0..32).map(spawn)) {
        let output = child.wait_with_output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !log.contains(WARNING), "{log}");
    }
    assert_eq!(sandbox.entries().len(), 2, "the half, and one whole entry");
    succeeds(&mut command()).has("[disk");
}

#[test]
fn what_a_killed_writer_left_is_ignored_and_later_removed() {
    let sandbox = Sandbox::new(fill_and_check);
    fs::create_dir(sandbox.path("cache")).unwrap();
    let [old, fresh] =
        ["old", "fresh"].map(|name| sandbox.path(&format!("cache/.kernscope-partial-{name}")));
    fs::write(&old, "half an entry").unwrap();
    fs::write(&fresh, "still being written").unwrap();
    age(&old, 2);
    succeeds(&mut sandbox.command())
        .has("[compiled")
        .lacks(WARNING);
    assert!(!old.exists() && fresh.exists());
}

#[test]
fn a_damaged_entry_is_rejected_and_replaced() {
    let sandbox = Sandbox::new(fill_and_check);
    succeeds(&mut sandbox.command());
    let entry = &sandbox.entries()[0];
    let good = fs::read(entry).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bad in [&good[..good.len() - 1], &[], &flipped] {
        fs::write(entry, bad).unwrap();
        succeeds(&mut sandbox.command())
            .has("[compiled: cache entry damaged]")
            .times(1, WARNING);
    }
    succeeds(&mut sandbox.command()).has("[disk");
}

#[test]
fn the_driver_never_sees_a_damaged_entry() {
    let sandbox = Sandbox::new(fill_and_check);
    succeeds(&mut sandbox.mocked());
    let entry = &sandbox.entries()[0];
    let good = fs::read(entry).unwrap();
    for at in (0..good.len()).step_by(4) {
        let mut flipped = good.clone();
        flipped[at] ^= 1 << (at / 4 % 8);
        for bad in [&good[..at], &flipped] {
            fs::write(entry, bad).unwrap();
            let log = succeeds(&mut sandbox.mocked());
            log.has("[compiled: cache entry damaged]")
                .times(1, "mock: got");
            assert!(log.0.find("mock: compiling") < log.0.find("mock: got"));
        }
    }
}

#[test]
fn kernels_of_one_name_in_two_modules_have_two_entries() {
    mod other {
        #[kernscope::kernel]
        pub fn fill(r: &mut [u32], value: u32) {
            r[0] = 2 * value;
        }
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(2)?;
        fill(&mut r, 7).launch(2)?;
        other::fill(&mut r, 7).launch(Grid::new(1, 1))?;
        assert_eq!(r.to_vec()?, [14, 7]);
        Ok(())
    });
    succeeds(&mut sandbox.command()).times(2, "[compiled: not in the cache]");
    assert_eq!(sandbox.entries().len(), 2);
    succeeds(&mut sandbox.command()).times(2, "[disk");
}

#[test]
fn an_entry_that_others_can_write_is_not_run() {
    let sandbox = Sandbox::new(fill_and_check);
    succeeds(&mut sandbox.command());
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let entry = &sandbox.entries()[0];
    assert_eq!((mode(&sandbox.path("cache")), mode(entry)), (0o700, 0o600));
    fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap();
    succeeds(&mut sandbox.command())
        .has("[compiled: cache unreadable]")
        .has("another user");
}

fn two_kernels() -> kernscope::Result<()> {
    let device = Device::open()?;
    let (mut r, mut x) = (device.zeros(8)?, device.zeros(8)?);
    fill(&mut x, 3).launch(8)?;
    accumulate(&mut r, &x).launch(8)?;
    assert_eq!(r.to_vec()?, [3; 8]);
    Ok(())
}

#[test]
fn no_usable_folder_is_one_warning() {
    let sandbox = Sandbox::new(two_kernels);
    let mut homeless = sandbox.command();
    homeless.env_remove("KERNSCOPE_CACHE").env_remove("HOME");
    succeeds(&mut homeless)
        .times(1, WARNING)
        .times(2, "[compiled: no cache folder]");

    fs::write(sandbox.path("cache"), "a file").unwrap();
    succeeds(&mut sandbox.command())
        .times(1, WARNING)
        .has("KERNSCOPE_CACHE")
        .times(2, "[compiled");
    assert_eq!(fs::read(sandbox.path("cache")).unwrap(), b"a file");
}

#[test]
fn a_read_only_disk_is_one_warning_and_its_entries_still_serve() {
    let sandbox = Sandbox::new(|| match crate::sandbox::asked("READ_ONLY") {
        true => two_kernels(),
        false => fill_and_check(),
    });
    let mut read_only = sandbox.command();
    read_only
        .env("LD_PRELOAD", sandbox.lacking())
        .env("READ_ONLY", sandbox.path("cache"));
    succeeds(&mut read_only)
        .times(1, WARNING)
        .has("Read-only file system")
        .times(2, "[compiled");
    assert_eq!(sandbox.entries().len(), 0);

    succeeds(&mut sandbox.command());
    let entries = sandbox.entries();
    succeeds(&mut read_only)
        .times(1, WARNING)
        .times(1, "[disk")
        .times(1, "[compiled");
    assert_eq!(sandbox.entries(), entries);
}

#[test]
fn a_full_disk_is_one_warning_and_leaves_no_partial_entry() {
    let sandbox = Sandbox::new(|| {
        let limit = libc::rlimit {
            rlim_cur: 16,
            rlim_max: 16,
        };
        // SAFETY: both calls only change this child's own settings.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
        }
        two_kernels()
    });
    succeeds(&mut sandbox.mocked())
        .times(1, WARNING)
        .has("cannot write the kernel cache");
    assert_eq!(sandbox.entries().len(), 0);
}

#[test]
fn the_folder_follows_the_settings() {
    let sandbox = Sandbox::new(|| {
        if let Some(folder) = env::var_os("IN_CODE") {
            kernscope::set_cache(Cache::folder(folder));
        }
        fill_and_check()
    });
    let count = |folder| files(&sandbox.path(folder)).len();
    succeeds(sandbox.command().env("KERNSCOPE_CACHE", "off"))
        .has("[compiled: cache off]")
        .lacks(WARNING);
    assert_eq!(count("home/.cache/kernscope"), 0);
    succeeds(sandbox.command().env_remove("KERNSCOPE_CACHE"));
    assert_eq!(count("home/.cache/kernscope"), 1);
    succeeds(
        sandbox
            .command()
            .env_remove("KERNSCOPE_CACHE")
            .env("XDG_CACHE_HOME", sandbox.path("xdg")),
    );
    assert_eq!(count("xdg/kernscope"), 1);
    succeeds(sandbox.command().env("IN_CODE", sandbox.path("chosen")));
    assert_eq!((count("chosen"), count("cache")), (1, 0));
}

#[test]
fn another_architecture_or_compiler_is_a_miss_with_that_reason() {
    let sandbox = Sandbox::new(fill_and_wait);
    succeeds(&mut sandbox.mocked());
    succeeds(sandbox.mocked().env("MOCK_SM", "80")).has("[compiled: new architecture]");
    let other = sandbox.nvrtc("another build/libnvrtc.so.13", 13);
    succeeds(sandbox.mocked().env("KERNSCOPE_NVRTC", other)).has("[compiled: compiler changed]");
}

#[test]
fn another_option_is_a_miss_with_that_reason() {
    let sandbox = Sandbox::new(fill_and_check);
    let with = |cc| {
        succeeds(
            sandbox
                .command()
                .env("KERNSCOPE_DEVICE", "cpu")
                .env("CC", cc),
        )
    };
    with("cc").has("[compiled: not in the cache]");
    with("cc -g").has("[compiled: options changed]");
    with("cc").has("[disk");
}

#[test]
fn another_math_mode_is_a_miss_for_its_options() {
    macro_rules! launch_with {
        ($math:tt, $r:expr) => {{
            #[kernel(math = $math)]
            fn fill(r: &mut [u32], value: u32) {
                r[0] = value;
            }
            fill($r, 1).launch(Grid::new(1, 1))
        }};
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(1)?;
        match &*env::var("MATH").unwrap() {
            "exact" => launch_with!("exact", &mut r),
            "fused" => launch_with!("fused", &mut r),
            _ => launch_with!("fast", &mut r),
        }
    });
    let with = |math| succeeds(sandbox.mocked().env("MATH", math));
    with("exact").has("[compiled: not in the cache]");
    with("fused").has("[compiled: options changed]");
    with("fast").has("[compiled: options changed]");
    with("exact").has("[disk");
}

#[test]
fn a_machine_with_no_compiler_runs_from_a_filled_cache() {
    let sandbox = Sandbox::new(fill_and_check);
    let with = |cc| {
        succeeds(
            sandbox
                .command()
                .env("KERNSCOPE_DEVICE", "cpu")
                .env("CC", cc),
        )
    };
    with("cc");
    with("no-such-compiler").has("[disk");
}

#[test]
fn compiling_ahead_fills_the_cache_for_a_gpu() {
    let sandbox = Sandbox::new(|| match asked("AHEAD") {
        true => fill(&mut Device::cpu()?.zeros(1)?, 0)
            .compile("sm_90")
            .map(drop),
        false => fill_and_wait(),
    });
    succeeds(sandbox.mocked().env("AHEAD", "1"));
    succeeds(&mut sandbox.mocked()).has("[disk");
}

#[test]
fn a_name_of_400_characters_works() {
    #[kernel]
    fn long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_at_its_end(
        r: &mut [u32],
    ) {
        r[0] = 400;
    }
    let sandbox = Sandbox::new(|| {
        let mut r = Device::open()?.zeros(1)?;
        long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_long_name_at_its_end(&mut r).launch(Grid::new(1, 1))?;
        assert_eq!(r.to_vec()?, [400]);
        Ok(())
    });
    succeeds(&mut sandbox.command())
        .has("[compiled")
        .lacks(WARNING);
    succeeds(&mut sandbox.command()).has("[disk");
}

#[test]
fn past_the_limit_the_least_recently_used_go() {
    let sandbox = Sandbox::new(|| {
        if let Ok(limit) = env::var("LIMIT") {
            kernscope::set_cache(Cache::default().limit(limit.parse().unwrap()));
        }
        fill_and_wait()
    });
    // Entries of one size, for three architectures.
    let entry = |sm| {
        sandbox
            .entries()
            .into_iter()
            .find(|path| path.to_string_lossy().contains(&format!("-sm_{sm}-")))
    };
    for (sm, hours) in [("75", 3), ("80", 2)] {
        succeeds(sandbox.mocked().env("MOCK_SM", sm));
        age(&entry(sm).unwrap(), hours);
    }
    let notes = sandbox.path("cache/notes.kernel");
    fs::write(&notes, [0; 4096]).unwrap();
    age(&notes, 9);

    succeeds(sandbox.mocked().env("MOCK_SM", "75")).has("[disk");
    let two = 2 * fs::metadata(entry("75").unwrap()).unwrap().len();
    succeeds(sandbox.mocked().env("LIMIT", two.to_string()));
    assert_eq!(
        ["75", "80", "90"].map(|sm| entry(sm).is_some()),
        [true, false, true]
    );
    assert!(notes.exists());
}
