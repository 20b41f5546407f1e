//! What the bindings have besides a method for each kernel.

use gpukernel::{Device, DeviceKind, Element, Launch, Result};

use crate::kernels::generic::{self, Affine, Mode, SumInstance, Switched};
use crate::kernels::{in_mlir, tiled_2, tiled_4, variables};
use crate::refused;

checks! {
    each_load_has_its_own_variables,
    a_variable_may_point_into_another,
    the_globals_of_mlir_are_memory,
    a_struct_is_one_type_in_every_module,
    a_template_is_one_generic_method,
}

const _: () = {
    use generic::*;
    assert!(Mode::KEEP == 0_i16 && Mode::NEGATE == -3 && Colour::GREEN == 1_u32 && ANONYMOUS == 5);
    assert!(LIMITS_MOST == u64::MAX && LIMITS_HALF == 0.5_f64 && LIMITS_SIZES_ROWS == -4_i32);
    assert!(LIMITS_SIZES_ANONYMOUS == 6);
    assert!(UNUSED == 1.5_f32 && NEVER == f32::INFINITY && MODULE_);
    assert!(tiled_2::SIDE == 2 && tiled_4::SIDE == 4);
};

fn each_load_has_its_own_variables(device: &Device) -> Result<()> {
    let ([kernels, other], stream) =
        ([variables::load(device)?, variables::load(device)?], device.new_stream()?);
    let (globals, mut y) = (kernels.globals(), device.zeros(6)?);
    globals.table().copy_from(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0])?;
    for expected in [[1.0, 3.0, 5.0, 7.0, 9.0, 11.0], [0.0, -1.0, -2.0, -1.0, -3.0, -5.0]] {
        // SAFETY: the table and `y` have a number for each thread.
        unsafe { kernels.look_up(Launch::linear(6, 6).on(&stream), &mut y) }?;
        globals.line().fill(Affine { factor: -1.0, offset: 0.0 })?;
        globals.table().slice(3..).copy_from_device(y.slice(..3))?;
        assert_eq!(y.download()?, expected);
    }
    assert_eq!(globals.counter().download()?, [19]);
    assert_eq!(other.globals().counter().download()?, [7]);
    assert_eq!(other.globals().table().download()?, [0.0; 6]);
    assert_eq!(other.globals().line().download()?, [Affine { factor: 2.0, offset: 1.0 }]);
    assert_eq!(globals.unused().download()?, [[0.0; 4]]);

    refused(globals.table().copy_from(&[0.0]), "has 6 elements, and the host's has 1");
    refused(globals.table().slice(1..3).copy_from_device(globals.table().slice(..2)), "overlap");
    if device.kind() != DeviceKind::Cuda {
        // SAFETY: it is an `int` where it exists. Builds without NVIDIA's chips have no method.
        let absent = unsafe { kernels.__global::<i32>("only_on_nvidia") };
        refused(absent.download(), "is `only_on_nvidia`, which the loaded image lacks");
    }
    Ok(())
}

fn a_variable_may_point_into_another(device: &Device) -> Result<()> {
    for kernels in [variables::load(device)?, variables::load(device)?] {
        let (cells, cursor) = (kernels.globals().inner_cells(), kernels.globals().cursor());
        // SAFETY: the cursor starts at the second of four cells.
        (0..2).try_for_each(|_| unsafe { kernels.advance(Launch::linear(1, 1)) })?;
        assert_eq!(
            (cells.download()?, cursor.download()?),
            (vec![1, 6, 7, 4], vec![cells.address() + 12])
        );
    }
    Ok(())
}

fn the_globals_of_mlir_are_memory(device: &Device) -> Result<()> {
    let (kernels, mut y) = (in_mlir::load(device)?, device.zeros(2)?);
    assert_eq!(kernels.globals().weights().download()?, [1, 2, 3, 4]);
    kernels.globals().weights().slice(..1).fill(100)?;
    kernels.globals().total().copy_from(&[1000])?;
    // SAFETY: there is a row and a sum for each block.
    unsafe { kernels.add_rows(Launch::linear(2, 1).cooperative(), &mut y) }?;
    assert_eq!(kernels.globals().total().download()?, [1109]);
    assert_eq!(kernels.globals().place().download()?, [1_usize]);
    Ok(())
}

fn a_struct_is_one_type_in_every_module(device: &Device) -> Result<()> {
    let line: variables::Affine = Affine { factor: 2.0, offset: 1.0 };
    let (by, one) = (Switched { line, is_on: true }, Launch::linear(1, 1));
    let (mut x, mut sides) = (device.upload(&[5.0])?, device.zeros(2)?);
    // SAFETY: one thread has one number.
    unsafe {
        generic::load(device)?.apply(one, &mut x, by, Mode::NEGATE)?;
        generic::load(device)?.apply(one, &mut x, by, 0)?;
        tiled_2::load(device)?.side(one, sides.slice_mut(..1), by)?;
        tiled_4::load(device)?.side(one, sides.slice_mut(1..), by)?;
    }
    assert_eq!((x.download()?, sides.download()?), (vec![-21.0], vec![20, 40]));
    assert_eq!(device.upload(&[line])?.slice(..).cast::<f32>()?.download()?, [2.0, 1.0]);
    Ok(())
}

fn a_template_is_one_generic_method(device: &Device) -> Result<()> {
    fn sum<T: SumInstance<N>, const N: i32>(device: &Device, values: [T; 3]) -> Result<T::Total> {
        let (x, mut total) = (device.upload(&values)?, device.upload(&[T::Total::zeroed()])?);
        // SAFETY: no instance reads more than three numbers.
        unsafe { generic::load(device)?.sum::<T, N>(Launch::linear(1, 1), &x, &mut total, 1) }?;
        Ok(total.download()?[0])
    }
    assert_eq!(sum::<f32, 2>(device, [1.0, 2.0, 4.0])?, 3.0_f64);
    assert_eq!(sum::<f32, 3>(device, [1.0, 2.0, 4.0])?, 7.0);
    assert_eq!(sum::<i32, 2>(device, [i32::MAX; 3])?, 2 * i64::from(i32::MAX));
    Ok(())
}
