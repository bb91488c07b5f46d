//! What the ids in events stand for.

use std::collections::{BTreeMap, BTreeSet};

use super::event::*;

/// The devices, streams, kernels and paths that events have introduced so far.
#[derive(Clone, Default)]
pub struct Catalog {
    pub devices: BTreeMap<DeviceId, DeviceInfo>,
    pub streams: BTreeMap<StreamId, DeviceId>,
    pub compilers: Vec<CompilerInfo>,
    /// Module and name.
    pub listed: BTreeSet<(String, String)>,
    pub kernels: BTreeMap<KernelId, KernelInfo>,
    /// Parent and name.
    pub paths: BTreeMap<PathId, (PathId, String)>,
    /// The first few, each once.
    pub warnings: Vec<String>,
    /// The modules that hold a kernel of each name.
    modules: BTreeMap<String, BTreeSet<String>>,
}

const MAX_WARNINGS: usize = 32;

impl Catalog {
    pub fn record(&mut self, event: &Event) {
        match event {
            Event::Device(device) => _ = self.devices.insert(device.id, *device.clone()),
            Event::Stream { id, device } => _ = self.streams.insert(*id, *device),
            Event::Compiler(compiler) => self.compilers.push(compiler.clone()),
            Event::Listed { module, name } => {
                self.listed.insert((module.clone(), name.clone()));
            }
            Event::Kernel(kernel) => {
                self.modules
                    .entry(kernel.name.clone())
                    .or_default()
                    .insert(kernel.module.clone());
                self.kernels.insert(kernel.id, *kernel.clone());
            }
            Event::Path { id, parent, name } => {
                self.paths.insert(*id, (*parent, name.clone()));
            }
            Event::Warning { message, .. } if self.is_new_warning(message) => {
                self.warnings.push(message.clone());
            }
            _ => {}
        }
    }

    /// Events that introduce all of this again, for a recording that starts late.
    pub fn introductions(&self) -> impl Iterator<Item = Event> + use<> {
        let all = self.clone();
        (all.listed
            .into_iter()
            .map(|(module, name)| Event::Listed { module, name }))
        .chain(
            all.devices
                .into_values()
                .map(|device| Event::Device(device.into())),
        )
        .chain(
            all.streams
                .into_iter()
                .map(|(id, device)| Event::Stream { id, device }),
        )
        .chain(all.compilers.into_iter().map(Event::Compiler))
        .chain(
            all.kernels
                .into_values()
                .map(|kernel| Event::Kernel(kernel.into())),
        )
        .chain(
            all.paths
                .into_iter()
                .map(|(id, (parent, name))| Event::Path { id, parent, name }),
        )
    }

    pub fn is_new_warning(&self, message: &str) -> bool {
        self.warnings.len() < MAX_WARNINGS && !self.warnings.iter().any(|seen| seen == message)
    }

    /// A kernel's name and generic arguments, after as much of its module as tells it from others.
    pub fn kernel_label(&self, id: KernelId) -> String {
        let Some(KernelInfo {
            name,
            generics,
            module,
            ..
        }) = self.kernels.get(&id)
        else {
            return format!("kernel {id}");
        };
        let others = || self.modules[name].iter().filter(|other| *other != module);
        if others().next().is_none() || module.is_empty() {
            return format!("{name}{generics}");
        }
        let tails = module.rmatch_indices("::").map(|(at, _)| &module[at..]);
        let mut unique = tails.filter(|tail| !others().any(|other| other.ends_with(tail)));
        let prefix = unique.next().map_or(module.as_str(), |tail| &tail[2..]);
        format!("{prefix}::{name}{generics}")
    }

    pub fn gpu(&self, device: DeviceId) -> Option<&GpuInfo> {
        self.devices.get(&device)?.gpu.as_ref()
    }

    pub fn runs_on_gpu(&self, kernel: KernelId) -> bool {
        self.kernels
            .get(&kernel)
            .is_some_and(|kernel| self.gpu(kernel.device).is_some())
    }

    /// The driver's function that launches this kernel, if it is ours and on a GPU.
    pub fn launch_call(&self, kernel: KernelId) -> Option<&str> {
        let kernel = self
            .kernels
            .get(&kernel)
            .filter(|kernel| kernel.origin != Origin::Foreign)?;
        Some(&self.gpu(kernel.device)?.launch_call)
    }

    /// `cpu`, or such as `gpu:0`.
    pub fn device_label(&self, device: DeviceId) -> String {
        self.gpu(device)
            .map_or("cpu".into(), |gpu| format!("gpu:{}", gpu.ordinal))
    }

    /// Such as `gpu:0 stream 2`.
    pub fn stream_label(&self, stream: StreamId) -> String {
        let device = self.streams.get(&stream).copied().unwrap_or_default();
        format!("{} stream {stream}", self.device_label(device))
    }
}
