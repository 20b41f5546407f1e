//! candle's kernels, launched as `candle-core` does, against what that computes on the CPU.

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{D, DType, Module, Tensor, WithDType};
use gpukernel::{Argument, Buffer, Device, Element, Launch, bf16, f16};

use crate::{Result, assert_close, kernels, noise};

type Op = fn(&Tensor) -> candle_core::Result<Tensor>;

fn tensor(seed: u64, rows: usize, columns: usize, ty: DType) -> Result<Tensor> {
    let numbers = noise(seed, rows * columns);
    let tensor = Tensor::from_vec(numbers, (rows, columns), &candle_core::Device::Cpu)?;
    Ok((tensor * 4.0)?.to_dtype(ty)?)
}

fn upload<T: WithDType + Element>(device: &Device, tensor: &Tensor) -> Result<Buffer<T>> {
    Ok(device.upload(&tensor.flatten_all()?.to_vec1::<T>()?)?)
}

fn found<T: WithDType + Element>(buffer: &Buffer<T>) -> Result<Vec<f32>> {
    Ok(buffer.download()?.into_iter().map(|it| it.to_f64() as f32).collect())
}

fn floats(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?)
}

/// The sizes and strides of a view, as the kernels take them.
fn layout(device: &Device, view: &Tensor) -> Result<Buffer<usize>> {
    Ok(device.upload(&[view.dims(), view.stride()].concat())?)
}

/// Makes a test of `$check` for each type, with a tolerance of a few of its last bits.
macro_rules! for_floats {
    ($check:ident) => {
        mod $check {
            use super::*;

            #[test]
            fn of_each_type() -> Result {
                $check::<f64>(1e-6)?;
                $check::<f32>(4e-6)?;
                $check::<f16>(4e-3)?;
                $check::<bf16>(3e-2)
            }
        }
    };
}

for_floats!(unary);
fn unary<T: WithDType + Element>(tolerance: f32) -> Result {
    let ops: [(&str, Op); 19] = [
        ("neg", Tensor::neg),
        ("recip", Tensor::recip),
        ("exp", Tensor::exp),
        ("log", Tensor::log),
        ("sin", Tensor::sin),
        ("cos", Tensor::cos),
        ("tanh", Tensor::tanh),
        ("erf", Tensor::erf),
        ("ceil", Tensor::ceil),
        ("floor", Tensor::floor),
        ("round", Tensor::round),
        ("abs", Tensor::abs),
        ("sqr", Tensor::sqr),
        ("sqrt", Tensor::sqrt),
        ("gelu", Tensor::gelu),
        ("gelu_erf", Tensor::gelu_erf),
        ("relu", Tensor::relu),
        ("silu", Tensor::silu),
        ("sign", Tensor::sign),
    ];
    let device = Device::cpu()?;
    let module = kernels::unary::load(&device)?;
    let whole = tensor(1, 37, 29, T::DTYPE)?;
    let (x, len) = (upload::<T>(&device, &whole)?, whole.elem_count());
    for view in [whole.clone(), whole.t()?] {
        let layout = layout(&device, &view)?;
        for (op, on_cpu) in ops {
            let (name, mut y) = (format!("u{op}_{}", T::DTYPE.as_str()), device.zeros::<T>(len)?);
            let arguments = [
                Argument::value(&len),
                Argument::value(&2usize),
                Argument::memory(&layout),
                Argument::memory(&x),
                Argument::memory(&mut y),
            ];
            // SAFETY: the checks of the cpu stop a kernel that strays or races.
            unsafe { module.launch(&name, Launch::linear(len, 1024), &arguments)? };
            assert_close(&name, &found(&y)?, &floats(&on_cpu(&view)?)?, tolerance, 1.0);
        }
    }
    Ok(())
}

for_floats!(reductions);
fn reductions<T: WithDType + Element>(tolerance: f32) -> Result {
    let device = Device::cpu()?;
    let module = kernels::reduce::load(&device)?;
    let whole = tensor(2, 35, 1203, T::DTYPE)?;
    let (x, len) = (upload::<T>(&device, &whole)?, whole.elem_count());
    for view in [whole.clone(), whole.t()?.narrow(0, 0, 50)?] {
        let (layout, (rows, columns)) = (layout(&device, &view)?, view.dims2()?);
        let len = len.min(rows * columns);
        let launch = Launch::new([rows, 1, 1], [columns.min(1024).next_power_of_two(), 1, 1]);
        let reduce = |op: &str, y: Argument<'_>| -> Result<String> {
            let name = format!("fast_{op}_{}", T::DTYPE.as_str());
            let sizes = [&len, &columns, &2].map(Argument::value).into_iter();
            let memory = [Argument::memory(&layout), Argument::memory(&x), y];
            // SAFETY: the checks of the cpu stop a kernel that strays or races.
            unsafe { module.launch(&name, launch, &Vec::from_iter(sizes.chain(memory)))? };
            Ok(name)
        };
        // The order of a sum is open, so that is judged by the size of its terms.
        let sum = view.to_dtype(DType::F64)?.sum(1)?;
        let terms = 4.0 * (columns as f32).sqrt();
        for (op, expected, tolerance, scale) in [
            ("sum", sum, tolerance, terms),
            ("min", view.min(1)?, 0.0, 1.0),
            ("max", view.max(1)?, 0.0, 1.0),
        ] {
            let mut y = device.zeros::<T>(rows)?;
            let name = reduce(op, Argument::memory(&mut y))?;
            assert_close(&name, &found(&y)?, &floats(&expected)?, tolerance, scale);
        }
        // Narrow types have ties, of which either index will do.
        for (op, expected) in
            [("argmin", view.argmin_keepdim(1)?), ("argmax", view.argmax_keepdim(1)?)]
        {
            let mut y = device.zeros::<u32>(rows)?;
            let name = reduce(op, Argument::memory(&mut y))?;
            let indices = Tensor::from_vec(y.download()?, (rows, 1), view.device())?;
            let at = |indices| floats(&view.contiguous()?.gather(indices, 1)?);
            assert_close(&name, &at(&indices)?, &at(&expected)?, 0.0, 1.0);
        }
    }
    Ok(())
}

for_floats!(rows);
fn rows<T: WithDType + Element>(tolerance: f32) -> Result {
    let device = Device::cpu()?;
    let module = kernels::reduce::load(&device)?;
    let (rows, columns, ty) = (5, 1500_i32, T::DTYPE.as_str());
    let whole = tensor(3, rows, columns as usize, T::DTYPE)?;
    let weights = tensor(4, 1, columns as usize, T::DTYPE)?;
    let (x, alpha) = (upload::<T>(&device, &whole)?, upload::<T>(&device, &weights)?);
    let (exact, mut y) = (whole.to_dtype(DType::F64)?, device.zeros::<T>(x.len())?);

    let name = format!("softmax_{ty}");
    let arguments = [Argument::memory(&x), Argument::memory(&mut y), Argument::value(&columns)];
    // SAFETY: the checks of the cpu stop a kernel that strays or races.
    unsafe { module.launch(&name, Launch::new([rows, 1, 1], [1, 32, 1]), &arguments)? };
    let expected = exact.exp()?.broadcast_div(&exact.exp()?.sum_keepdim(1)?)?;
    assert_close(&name, &found(&y)?, &floats(&expected)?, tolerance, 1e-4);

    let name = format!("rmsnorm_{ty}");
    let arguments = [
        Argument::memory(&x),
        Argument::memory(&mut y),
        Argument::memory(&alpha),
        Argument::value(&columns),
        Argument::value(&1024_i32),
        Argument::value(&1e-5_f32),
    ];
    // SAFETY: as above.
    unsafe { module.launch(&name, Launch::linear(rows * 1024, 1024), &arguments)? };
    let norm = (exact.sqr()?.mean_keepdim(1)? + 1e-5)?.sqrt()?;
    let expected = exact.broadcast_div(&norm)?.broadcast_mul(&weights.to_dtype(DType::F64)?)?;
    assert_close(&name, &found(&y)?, &floats(&expected)?, tolerance, 1.0);
    Ok(())
}

for_floats!(sort);
fn sort<T: WithDType + Element>(_: f32) -> Result {
    let device = Device::cpu()?;
    let module = kernels::sort::load(&device)?;
    let (rows, columns, padded) = (3, 1100_i32, 2048_i32);
    let whole = tensor(5, rows, columns as usize, T::DTYPE)?;
    let x = upload::<T>(&device, &whole)?;
    for (order, ascends) in [("asc", true), ("desc", false)] {
        let name = format!("asort_{order}_{}", T::DTYPE.as_str());
        let mut y = device.zeros::<u32>(x.len())?;
        let arguments = [
            Argument::memory(&x),
            Argument::memory(&mut y),
            Argument::value(&columns),
            Argument::value(&padded),
        ];
        let launch = Launch::linear(rows * 1024, 1024).shared_bytes(4 * padded as usize);
        // SAFETY: the checks of the cpu stop a kernel that strays or races.
        unsafe { module.launch(&name, launch, &arguments)? };
        let indices = Tensor::from_vec(y.download()?, whole.dims(), whole.device())?;
        let sorted = floats(&whole.gather(&indices, D::Minus1)?)?;
        assert_close(&name, &sorted, &floats(&whole.sort_last_dim(ascends)?.0)?, 0.0, 1.0);
    }
    Ok(())
}

#[test]
fn quantised_products() -> Result {
    use GgmlDType::*;
    // With the rows of a tile of `mul_mat_…`.
    let types = [
        (Q4_0, "q4_0", 128),
        (Q4_1, "q4_1", 128),
        (Q5_0, "q5_0", 64),
        (Q5_1, "q5_1", 64),
        (Q8_0, "q8_0", 64),
        (Q2K, "q2_K", 128),
        (Q3K, "q3_K", 128),
        (Q4K, "q4_K", 128),
        (Q5K, "q5_K", 128),
        (Q6K, "q6_K", 64),
    ];
    let device = Device::cpu()?;
    let module = kernels::quantized::load(&device)?;
    // With a part of a tile, `mul_mat_…` reads rows of shared memory that it did not fill.
    let (rows, depth, batch) = (256, 512, 9);
    let [rows_i32, depth_i32, batch_i32] = [rows, depth, batch].map(|it| it as i32);
    let input = tensor(6, batch, depth, DType::F32)?;
    let x = upload::<f32>(&device, &input)?;
    let mut bytes = device.zeros::<u8>(batch * depth / Q8_1.block_size() * Q8_1.type_size())?;
    let launch = Launch::new([depth / 256, batch, 1], [256, 1, 1]);
    // SAFETY: the checks of the cpu stop a kernel that strays or races.
    unsafe { module.quantize_q8_1(launch, &x, &mut bytes, depth_i32, depth_i32)? };

    for (ty, ty_name, tile) in types {
        let weights = QTensor::quantize(&tensor(7, rows, depth, DType::F32)?, ty)?;
        let w = device.upload(&weights.data()?)?;
        let exact = floats(&input.matmul(&weights.dequantize(input.device())?.t()?)?)?;
        let expected = floats(&QMatMul::from_qtensor(weights)?.forward(&input)?)?;
        let multiply = |name: String, grid, block, count: usize, y: Argument<'_>, sizes: &[i32]| {
            let mut product = device.zeros::<f32>(count * rows)?;
            let memory = [Argument::memory(&w), y, Argument::memory(&mut product)];
            let arguments =
                Vec::from_iter(memory.into_iter().chain(sizes.iter().map(Argument::value)));
            // SAFETY: as above.
            unsafe { module.launch(&name, Launch::new(grid, block), &arguments)? };
            Result::Ok((name, product.download()?))
        };
        // Both sides round the input to 8 bits, though not in the same blocks. A sum is about 120.
        let check = |(name, found): (String, Vec<f32>)| {
            assert_close(&name, &found, &expected[..found.len()], 0.03, 120.0);
        };
        let sizes = [depth_i32, rows_i32, depth_i32, rows_i32];
        for (count, blocks, warps) in [(1, rows, 4), (3, rows / 2, 4), (8, rows / 2, 2)] {
            let name = format!("mul_mat_vec_{ty_name}_q8_1_cuda{count}");
            let y = Argument::memory(&bytes);
            check(multiply(name, [blocks, 1, 1], [32, warps, 1], count, y, &sizes)?);
        }
        let sizes = [depth_i32, rows_i32, batch_i32, depth_i32, rows_i32];
        let (name, grid) = (format!("mul_mat_{ty_name}"), [rows.div_ceil(tile), 1, 1]);
        check(multiply(name, grid, [32, 4, 1], batch, Argument::memory(&bytes), &sizes)?);

        // This one takes the input as it is, so it can be held to the dequantised weights.
        let name = match ty_name.strip_suffix('K') {
            Some(start) => format!("dequantize_mul_mat_vec_{start}k"),
            None => format!("dequantize_mul_mat_vec_{ty_name}_cuda"),
        };
        let (y, sizes) = (Argument::memory(&x), [depth_i32, rows_i32]);
        let sizes = if ty == Q5K { &sizes[..1] } else { &sizes };
        let (name, found) = multiply(name, [rows, 1, 1], [32, 1, 1], 1, y, sizes)?;
        assert_close(&name, &found, &exact[..rows], 1e-5, 120.0);
    }
    Ok(())
}
