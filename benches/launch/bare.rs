//! The baseline: unchecked, untimed CUDA C, through the driver and NVRTC with nothing between.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

type Handle = *mut c_void;
type Launch = unsafe extern "C" fn(
    Handle,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    Handle,
    *const *const c_void,
    Handle,
) -> u32;

/// Calls a function of `library` by name, with these arguments and their types.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name));
        assert_eq!(function.unwrap()($($argument),*), 0, stringify!($name));
    }};
}

pub struct Bare {
    cuda: Library,
    nvrtc: Library,
    launch: Launch,
    synchronize: unsafe extern "C" fn(Handle) -> u32,
    options: Vec<CString>,
    stream: Handle,
    r: u64,
    x: u64,
    len: u32,
    threads: u32,
}

impl Bare {
    /// Uses the context that kernscope has made current on this thread.
    pub fn new(nvrtc: &str, len: usize, threads: usize) -> Self {
        let (mut stream, mut r, mut x, mut device) = (null_mut(), 0, 0, 0);
        let (mut sm, mut version, ones) = ((0, 0), (0, 0), vec![1.0f64; len]);
        // SAFETY: the calls are as `cuda.h` and `nvrtc.h` declare them.
        unsafe {
            let (cuda, nvrtc) = (
                Library::new("libcuda.so.1").unwrap(),
                Library::new(nvrtc).unwrap(),
            );
            call!(cuda, cuCtxGetDevice(&mut device => *mut i32));
            call!(cuda, cuDeviceGetAttribute(&mut sm.0 => *mut i32, 75 => u32, device => i32));
            call!(cuda, cuDeviceGetAttribute(&mut sm.1 => *mut i32, 76 => u32, device => i32));
            call!(cuda, cuStreamCreate(&mut stream => *mut Handle, 1 => u32));
            call!(cuda, cuMemAlloc_v2(&mut r => *mut u64, len * 8 => usize));
            call!(cuda, cuMemAlloc_v2(&mut x => *mut u64, len * 8 => usize));
            call!(cuda, cuMemcpyHtoD_v2(x => u64, ones.as_ptr() => *const f64, len * 8 => usize));
            call!(nvrtc, nvrtcVersion(&mut version.0 => *mut i32, &mut version.1 => *mut i32));
            let mut options = vec![CString::new(format!("-arch=sm_{}{}", sm.0, sm.1)).unwrap()];
            options.extend((version >= (12, 9)).then(|| c"--no-cache".to_owned()));
            let (launch, synchronize) = (
                *cuda.get("cuLaunchKernel").unwrap(),
                *cuda.get("cuStreamSynchronize").unwrap(),
            );
            let (len, threads) = (len as u32, threads as u32);
            Self {
                cuda,
                nvrtc,
                launch,
                synchronize,
                options,
                stream,
                r,
                x,
                len,
                threads,
            }
        }
    }

    /// Compiles and loads the add under this name.
    pub fn build(&self, name: &str) -> Handle {
        let source = format!(
            "extern \"C\" __global__ void {name}(double *r, const double *x, const double *y, unsigned n) {{
                 unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
                 if (i < n) r[i] = x[i] + y[i];
             }}"
        );
        let (source, name) = (CString::new(source).unwrap(), CString::new(name).unwrap());
        let options: Vec<_> = self.options.iter().map(|option| option.as_ptr()).collect();
        let (mut program, mut module, mut function, mut size) =
            (null_mut(), null_mut(), null_mut(), 0);
        type Text = *const c_char;
        // SAFETY: the calls are as `cuda.h` and `nvrtc.h` declare them.
        unsafe {
            call!(self.nvrtc, nvrtcCreateProgram(
                &mut program => *mut Handle, source.as_ptr() => Text, name.as_ptr() => Text,
                0 => i32, null() => *const Text, null() => *const Text
            ));
            call!(self.nvrtc, nvrtcCompileProgram(
                program => Handle, options.len() as i32 => i32, options.as_ptr() => *const Text
            ));
            call!(self.nvrtc, nvrtcGetCUBINSize(program => Handle, &mut size => *mut usize));
            let mut cubin = vec![0u8; size];
            call!(self.nvrtc, nvrtcGetCUBIN(program => Handle, cubin.as_mut_ptr() => *mut u8));
            call!(self.nvrtc, nvrtcDestroyProgram(&mut program => *mut Handle));
            call!(self.cuda, cuModuleLoadData(&mut module => *mut Handle, cubin.as_ptr() => *const u8));
            call!(self.cuda, cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, name.as_ptr() => Text
            ));
        }
        function
    }

    pub fn launch(&self, function: Handle) {
        let (r, x, len) = (&raw const self.r, &raw const self.x, &raw const self.len);
        let (arguments, blocks) = (
            [r.cast(), x.cast(), x.cast(), len.cast()],
            self.len / self.threads,
        );
        // SAFETY: these are the arguments of the function that `build` makes.
        let status = unsafe {
            (self.launch)(
                function,
                blocks,
                1,
                1,
                self.threads,
                1,
                1,
                0,
                self.stream,
                arguments.as_ptr(),
                null_mut(),
            )
        };
        assert_eq!(status, 0);
    }

    pub fn synchronize(&self) {
        // SAFETY: the stream is live.
        assert_eq!(unsafe { (self.synchronize)(self.stream) }, 0);
    }

    pub fn result(&self) -> Vec<f64> {
        let mut result = vec![0.0; self.len as usize];
        let bytes = size_of_val(&result[..]);
        // SAFETY: both arrays have that many bytes.
        unsafe {
            call!(self.cuda, cuMemcpyDtoH_v2(result.as_mut_ptr() => *mut f64, self.r => u64, bytes => usize))
        };
        result
    }
}
