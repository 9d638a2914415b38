//! Where tensors are: on the processor, or while a network trains, on a GPU if the user asks for one.

use std::cell::RefCell;
use std::env;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use burn::tensor::Device;

const VARIABLE: &str = "FIRSTFAIL_DEVICE";

/// With its name, or why it cannot be had.
static GPU: OnceLock<Result<(Device, String), String>> = OnceLock::new();

thread_local!(static FOREIGN: RefCell<Option<Device>> = const { RefCell::new(None) });

/// What the user asks for in place of the processor. Nothing is opened, since the machine that plans may not train.
pub fn wanted() -> Option<String> {
    let name = env::var_os(VARIABLE)?.to_string_lossy().trim().to_lowercase();
    Some(name).filter(|name| !name.is_empty() && name != "cpu")
}

/// To be called before a training. Gives the name of the GPU that will do it, if one is wanted.
pub fn open() -> Result<Option<String>> {
    let Some(wanted) = wanted() else { return Ok(None) };
    let open = || if wanted == "gpu" { open_gpu() } else { Err("set it to `cpu` or `gpu`".into()) };
    match GPU.get_or_init(open) {
        Ok((_, name)) => Ok(Some(name.clone())),
        Err(remedy) => Err(anyhow!("${VARIABLE} is `{wanted}`, which cannot be had; {remedy}")),
    }
}

#[cfg(not(feature = "wgpu"))]
fn open_gpu() -> Result<(Device, String), String> {
    Err("install firstfail with `--features wgpu`, or unset it".into())
}

#[cfg(feature = "wgpu")]
fn open_gpu() -> Result<(Device, String), String> {
    use burn::tensor::{DeviceKind, DeviceType};

    if Device::enumerate(DeviceType::Wgpu).into_vec().is_empty() {
        return Err("install the GPU's Vulkan, Metal or DirectX 12 driver, or unset it".into());
    }
    let device = Device::wgpu(DeviceKind::DefaultDevice);
    let name = device.identity().map_or_else(|| "a GPU".into(), |own| own.name.to_string());
    Ok((device, name))
}

/// Runs a training on the device that is open. Only plain numbers may come out of it.
pub(super) fn for_training<R>(train: impl FnOnce() -> R) -> R {
    match GPU.get() {
        Some(Ok((device, _))) => on(device.clone(), train),
        _ => train(),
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
