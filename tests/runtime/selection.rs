//! The image that each device loads, as the stand-in reads it from the bytes that it is given.

use gpukernel::{Device, DeviceKind, Format, Launch, Result};
use stand_in::Event;

use crate::driver::{Driver, with_driver};
use crate::kernels::{choice, values};
use crate::refused;

/// Loads and launches `choice`, and says which image that was.
fn chosen(driver: &Driver, kind: DeviceKind) -> Result<String> {
    let choice = choice::load(&Device::open_at(kind, 0)?)?;
    // SAFETY: the kernel is empty.
    unsafe { choice.nothing(Launch::linear(1, 1))? };
    let name = |event| if let Event::Load(name) = event { Some(name) } else { None };
    let [name] = Vec::from_iter(driver.events().into_iter().filter_map(name)).try_into().unwrap();
    assert_eq!(name, choice.image().to_string());
    Ok(name)
}

#[test]
fn an_nvidia_gpu_gets_machine_code_if_any_fits_and_else_the_nearest_ptx() {
    with_driver(|driver| {
        for (chip, cuda, expected) in [
            (75, (12090, 88), "sm_75 cubin"),
            (80, (12090, 88), "sm_75 ptx"),
            (89, (12090, 88), "sm_86 fatbin"),
            (90, (12090, 88), "sm_90a ptx"),
            (100, (12090, 88), "sm_90 ptx"),
            (90, (11080, 78), "sm_86 fatbin"),
        ] {
            driver.machine().nvidia = vec![chip];
            driver.machine().cuda = cuda;
            assert_eq!(chosen(driver, DeviceKind::Cuda).unwrap(), expected, "sm_{chip}");
        }
    });
}

#[test]
fn ptx_stands_in_for_a_cubin_that_the_driver_is_too_old_for() {
    with_driver(|driver| {
        driver.machine().nvidia = vec![75];
        for invalid_image in [200, 300] {
            driver.fail("cuModuleLoadDataEx", invalid_image);
            assert_eq!(chosen(driver, DeviceKind::Cuda).unwrap(), "sm_75 ptx");
        }
        driver.fail("cuModuleLoadDataEx", 2);
        refused(chosen(driver, DeviceKind::Cuda), "(sm_75 cubin): CUDA_ERROR_OUT_OF_MEMORY");
    });
}

#[test]
fn an_amd_gpu_gets_its_own_target_id() {
    with_driver(|driver| {
        for (id, expected) in
            [("gfx90a:sramecc+:xnack+", "gfx90a:xnack+ hsaco"), ("gfx1100", "gfx1100 hsaco")]
        {
            driver.machine().amd = vec![id];
            assert_eq!(chosen(driver, DeviceKind::Hip).unwrap(), expected);
        }
    });
}

#[test]
fn the_error_says_why_each_image_does_not_fit() {
    with_driver(|driver| {
        driver.machine().amd = vec!["gfx90a:sramecc+:xnack-"];
        assert_eq!(
            chosen(driver, DeviceKind::Hip).unwrap_err().to_string(),
            "\
module `choice` has no image that runs on hip:0 (Stand-in, gfx90a:sramecc+:xnack-, HIP 6.4)
  sm_75 ptx is for NVIDIA GPUs
  sm_75 cubin is for NVIDIA GPUs
  sm_86 fatbin is for NVIDIA GPUs
  sm_90 ptx is for NVIDIA GPUs
  sm_90a ptx is for NVIDIA GPUs
  gfx90a:xnack+ hsaco needs `xnack` on
  gfx1100 hsaco runs on exactly that chip
help: add \"gfx90a\" to the module's `targets` under [package.metadata.gpukernel]"
        );
        driver.machine().nvidia = vec![70];
        refused(chosen(driver, DeviceKind::Cuda), "sm_75 ptx is for a later chip");
        refused(chosen(driver, DeviceKind::Cuda), "help: add \"sm_70\"");
        refused(chosen(driver, DeviceKind::Cpu), "help: add \"cpu\"");
    });
}

#[test]
fn the_bytes_suit_any_other_driver_binding() -> Result<()> {
    for image in choice::MODULE.images() {
        assert!(image.bytes().as_ptr().addr().is_multiple_of(64), "{image}");
        assert_eq!(image.kernel_names()?, ["nothing"]);
        if image.format() == Format::Ptx {
            let text = std::ffi::CStr::from_bytes_with_nul(image.bytes()).unwrap();
            assert_eq!(image.ptx(), text.to_str().ok());
        } else {
            assert_eq!(image.ptx(), None);
        }
    }
    assert_eq!(values::MODULE.image_for("sm_86")?.to_string(), "sm_80 cubin");
    assert_eq!(values::MODULE.image_for("gfx942:sramecc+:xnack-")?.chip(), "gfx942");
    refused(values::MODULE.image_for("sm_75"), "has no image that runs on sm_75");
    refused(values::MODULE.image_for("H100"), "`H100` is not a device's chip");
    Ok(())
}

#[test]
fn a_module_without_images_names_what_takes_them_away() {
    // SAFETY: it has no image.
    static EMPTY: gpukernel::Module = unsafe { gpukernel::Module::new("empty", &[]) };
    refused(EMPTY.load(&crate::cpu()), "GPUKERNEL_ONLY, GPUKERNEL_CHIPS or `exclude-targets`");
}

#[test]
fn a_module_that_a_rule_took_off_the_cpu_is_not_told_to_add_it() {
    let error =
        crate::kernels::hopper::MODULE.load(&crate::cpu()).map(drop).unwrap_err().to_string();
    assert!(
        error.contains("`exclude-targets` takes the module off") && !error.contains("add"),
        "{error}"
    );
}
