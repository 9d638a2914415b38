//! Where tensors are: on the processor, or while a network trains, on a GPU if the user asks for one.

use std::cell::RefCell;
use std::env;
use std::sync::OnceLock;

use anyhow::{Result, bail};
use burn::tensor::Device;

const VARIABLE: &str = "FIRSTFAIL_DEVICE";

/// With its name.
static GPU: OnceLock<(Device, String)> = OnceLock::new();

thread_local!(static FOREIGN: RefCell<Option<Device>> = const { RefCell::new(None) });

/// Opens the device that the environment names, so that a command fails before it has begun.
pub fn choose() -> Result<()> {
    match &*env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().trim().to_lowercase() {
        "" | "cpu" => Ok(()),
        "gpu" => open_gpu().map(|gpu| _ = GPU.set(gpu)),
        other => bail!("${VARIABLE} is `{other}`; set it to `cpu` or `gpu`"),
    }
}

#[cfg(not(feature = "wgpu"))]
fn open_gpu() -> Result<(Device, String)> {
    bail!("${VARIABLE} is `gpu`, which this build lacks; install firstfail with `--features wgpu`, or unset it")
}

#[cfg(feature = "wgpu")]
fn open_gpu() -> Result<(Device, String)> {
    use burn::tensor::{DeviceKind, DeviceType};

    if Device::enumerate(DeviceType::Wgpu).into_vec().is_empty() {
        bail!("${VARIABLE} is `gpu`, but none was found; install its Vulkan, Metal or DirectX 12 driver, or unset it");
    }
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    let name = device.identity().map_or_else(|| "a GPU".into(), |own| own.name.to_string());
    Ok((device, name))
}

/// Of the GPU that trains, if one does.
pub fn gpu_name() -> Option<&'static str> {
    GPU.get().map(|gpu| gpu.1.as_str())
}

/// Runs a training where the user chose. Only plain numbers may come out of it.
pub(super) fn for_training<R>(train: impl FnOnce() -> R) -> R {
    match GPU.get() {
        Some((device, _)) => on(device.clone(), train),
        None => train(),
    }
}

/// With none of our kernels, even if the device is the processor.
pub(super) fn on<R>(device: Device, work: impl FnOnce() -> R) -> R {
    let before = FOREIGN.replace(Some(device));
    let result = work();
    FOREIGN.set(before);
    result
}

pub(super) fn current() -> Device {
    FOREIGN.with_borrow(Clone::clone).unwrap_or_else(Device::flex)
}

pub(super) fn is_foreign() -> bool {
    FOREIGN.with_borrow(Option::is_some)
}
