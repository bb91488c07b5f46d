//! Compiling ahead of the first call.

use std::time::Duration;
use std::{env, fs, thread};

use kernscope::prelude::*;
use kernscope::{Error, fill_cache, warm_up};

use crate::kernels::{LISTED, fill, launch_all, launch_unlisted};
use crate::sandbox::{Sandbox, asked, fails, succeeds};

#[test]
fn a_warm_up_compiles_every_listed_kernel_and_the_next_finds_them() {
    let sandbox = Sandbox::new(|| {
        let warmed = warm_up()?.wait()?;
        let (all, none) = match asked("AGAIN") {
            true => (&warmed.cached, &warmed.compiled),
            false => (&warmed.compiled, &warmed.cached),
        };
        assert_eq!((&all[..], none.len()), (&LISTED.map(String::from)[..], 0));
        assert_eq!(warmed.unlisted, ["unlisted"]);
        launch_all()
    });
    succeeds(&mut sandbox.command())
        .has("0 on disk, 8 compiled (fill, fill, fused, look_up,")
        .times(8, "[compiled: not in the cache");
    succeeds(sandbox.command().env("AGAIN", "1"))
        .has("8 on disk, 0 compiled\n")
        .times(8, "[disk");
}

#[test]
fn launches_during_a_warm_up_give_their_own_results_and_need_no_cache() {
    let sandbox = Sandbox::new(|| {
        let _first = warm_up()?;
        let _second = Device::open()?.warm_up()?;
        thread::scope(|scope| {
            scope.spawn(|| launch_all().unwrap());
            launch_all()
        })
    });
    succeeds(sandbox.command().env("KERNSCOPE_CACHE", "off")).times(8, "[compiled: cache off");
}

/// An NVRTC that takes its time, and names the entry points that it is given.
fn slow_nvrtc(sandbox: &Sandbox) -> std::path::PathBuf {
    let source = format!(
        "#define NAME \"slow\"\n#define MAJOR 13\n#define nvrtcCreateProgram create\n{}{}",
        include_str!("../runtime/mock_nvrtc.c"),
        include_str!("slow_nvrtc.c")
    );
    sandbox.library("slow/libnvrtc.so.13", &source)
}

#[test]
fn a_launch_waits_for_its_kernel_and_nothing_is_compiled_twice() {
    let sandbox = Sandbox::new(|| {
        let warm_up = warm_up()?;
        thread::sleep(Duration::from_millis(50));
        launch_all()?;
        warm_up.wait().map(drop)
    });
    let mut child = sandbox.mocked();
    child.env("KERNSCOPE_NVRTC", slow_nvrtc(&sandbox));
    succeeds(child.env("KERNSCOPE_CACHE", "off")).times(8, "mock: entry point");
}

#[test]
fn kernels_share_programs_and_the_log_says_that_they_were_ready() {
    let sandbox = Sandbox::new(|| {
        warm_up()?.wait()?;
        launch_all()?;
        launch_unlisted()
    });
    let mut child = sandbox.mocked();
    child.env("KERNSCOPE_NVRTC", slow_nvrtc(&sandbox));
    // Seven exact kernels in two programs, the fused one, and the unlisted one.
    succeeds(&mut child)
        .times(4, "mock: compiling")
        .times(9, "mock: entry point")
        .times(8, "[compiled: not in the cache; readied ahead in");
    assert_eq!(sandbox.entries().len(), 9);
}

#[test]
fn the_real_nvrtc_takes_the_shared_programs() {
    let sandbox = Sandbox::new(|| {
        warm_up()?.wait()?;
        let calls = kernscope::report().driver_calls;
        let compiles = calls.iter().find(|call| call.name == "nvrtcCompileProgram");
        assert_eq!(compiles.unwrap().time.count, 3);
        Ok(())
    });
    let mut r = kernscope_suite::device().zeros(1).unwrap();
    if let Err(missing) = fill(&mut r, 0).compile("sm_90") {
        return kernscope_suite::Tool::Nvrtc.skip(missing);
    }
    // The mock driver, and whatever finds the suite's NVRTC.
    let _ = sandbox.mocked();
    fs::remove_file(sandbox.path("mock/libnvrtc.so.13")).unwrap();
    let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = [sandbox.path("mock")]
        .into_iter()
        .chain(env::split_paths(&others));
    let mut child = sandbox.unwatched();
    child.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap());
    succeeds(child.env("KERNSCOPE_DEVICE", "gpu"));
}

#[test]
fn a_kernel_that_fails_is_named_and_its_batch_goes_on() {
    let sandbox = Sandbox::new(|| {
        let error = warm_up()?.wait().unwrap_err();
        assert!(matches!(&error, Error::Compile { kernel, .. } if kernel == "reverse"));
        launch_all()
    });
    let mut child = sandbox.mocked();
    child.env("KERNSCOPE_NVRTC", slow_nvrtc(&sandbox));
    fails(child.env("MOCK_REJECT_ENTRY", "reverse_kernel"))
        .has("0 on disk, 1 failed, 7 compiled")
        .has("failed with error 6");
}

#[test]
fn an_exit_waits_for_the_compiler() {
    let sandbox = Sandbox::new(|| {
        warm_up()?;
        let started = env::var_os("MOCK_STARTED").unwrap();
        while !fs::exists(&started).unwrap() {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    });
    let mut child = sandbox.mocked();
    child.env("KERNSCOPE_NVRTC", slow_nvrtc(&sandbox));
    succeeds(child.env("MOCK_STARTED", sandbox.path("started")));
    assert!(!sandbox.entries().is_empty());
}

#[test]
fn a_cache_filled_without_a_gpu_serves_a_machine_without_nvrtc() {
    let sandbox = Sandbox::new(|| match asked("FILL") {
        true => {
            let architectures = ["sm_80", "sm_90", "sm_80"];
            assert_eq!(fill_cache(&architectures)?.compiled.len(), 16);
            assert_eq!(fill_cache(&architectures)?.cached.len(), 16);
            Ok(())
        }
        false => launch_all(),
    });
    // The driver would fail if it were started. Each kernel has two versions.
    succeeds(sandbox.mocked().env("FILL", "1").env("MOCK_INIT", "999"))
        .times(32, "mock: compiling");
    for sm in ["80", "90"] {
        succeeds(sandbox.mocked().env("MOCK_SM", sm))
            .times(8, "[disk")
            .times(8, &format!("got a cubin for sm_{sm}"))
            .lacks("mock: loaded");
    }
}

#[test]
fn a_cache_that_is_not_filled_is_an_error() {
    let sandbox = Sandbox::new(|| {
        if asked("TINY") {
            kernscope::set_cache(kernscope::Cache::default().limit(600));
        }
        fill_cache(&[&env::var("ARCHITECTURE").unwrap()]).map(drop)
    });
    let child = |architecture| {
        let mut child = sandbox.mocked();
        child.env("ARCHITECTURE", architecture);
        child
    };
    fails(&mut child("hopper")).has("`sm_` and a compute capability");
    fails(&mut child("sm_200")).has("doesn't know sm_200");
    fails(child("sm_90").env("KERNSCOPE_CACHE", "off")).has("no cache to fill");
    fails(child("sm_90").env("KERNSCOPE_CACHE", sandbox.path("library.c"))).has("did not keep");
    fails(child("sm_90").env("TINY", "1")).has("did not keep");
}
