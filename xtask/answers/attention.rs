//! mistral.rs's paged attention, through its launchers, against plain Rust.

use std::ffi::c_void;

use gpukernel::{Device, f16};

use crate::{Result, assert_close, noise};

#[rustfmt::skip]
unsafe extern "C" {
    fn reshape_and_cache(
        key: u64, value: u64, key_cache: u64, value_cache: u64, slots: u64,
        tokens: i32, heads: i32, head_size: i32, page_size: i32, x: i32, key_stride: i32, value_stride: i32,
        stream: *mut c_void, ty: u32, cache_ty: u32, key_scale: u64, value_scale: u64,
    );
    fn paged_attention_v1_f16(
        out: u64, query: u64, key_cache: u64, value_cache: u64, slopes: u64,
        kv_heads: i32, scale: f32, soft_cap: f32, tables: u64, lengths: u64, page_size: i32, longest: i32,
        sequences: i32, heads: i32, head_size: i32, table_len: i32, query_stride: i32, page_stride: i32, head_stride: i32,
        stream: *mut c_void, cache_ty: u32, key_scale: u64, value_scale: u64, sinks: u64,
    );
}

const HEADS: usize = 4;
const KV_HEADS: usize = 2;
const LENGTHS: [usize; 3] = [1, 37, 150];
/// The pages of each sequence.
const TABLE_LEN: usize = 19;

#[test]
fn attends_to_what_was_cached() -> Result {
    // A soft cap of 1 stands for none.
    attend(64, 16, 1.0)?;
    attend(80, 8, 1.0)?;
    attend(128, 32, 3.0)
}

fn attend(size: usize, page: usize, soft_cap: f32) -> Result {
    let device = Device::cpu()?;
    device.make_current()?;
    let halves = |seed, len| Vec::from_iter(noise(seed, len).into_iter().map(f16::from_f32));
    let (tokens, pages) = (LENGTHS.iter().sum::<usize>(), LENGTHS.len() * TABLE_LEN);
    let [keys, values] = [1, 2].map(|seed| halves(seed, tokens * KV_HEADS * size));
    let queries = halves(3, LENGTHS.len() * HEADS * size);
    let tables = Vec::from_iter((0..pages).map(|it| (it * 7 % pages) as u32));
    let slots = LENGTHS.iter().zip(tables.chunks(TABLE_LEN)).flat_map(|(&length, table)| {
        (0..length).map(move |at| (table[at / page] as usize * page + at % page) as i64)
    });

    let (k, v, q) = (device.upload(&keys)?, device.upload(&values)?, device.upload(&queries)?);
    let (slots, tables) = (device.upload(&Vec::from_iter(slots))?, device.upload(&tables)?);
    let lengths = device.upload(&LENGTHS.map(|it| it as u32))?;
    let cache = || device.zeros::<f16>(pages * KV_HEADS * size * page);
    let (k_cache, v_cache, out) = (cache()?, cache()?, device.zeros::<f16>(queries.len())?);
    let (scale, stream) = (4.0 / (size as f32).sqrt(), device.default_stream().handle());
    let [heads, kv_heads, n, p] = [HEADS, KV_HEADS, size, page].map(|it| it as i32);
    // SAFETY: the signatures are the source's, and the checks of the cpu stop a kernel that strays.
    #[rustfmt::skip]
    unsafe {
        reshape_and_cache(
            k.address(), v.address(), k_cache.address(), v_cache.address(), slots.address(),
            tokens as i32, kv_heads, n, p, 8, kv_heads * n, kv_heads * n,
            stream, 0, 0, 0, 0,
        );
        paged_attention_v1_f16(
            out.address(), q.address(), k_cache.address(), v_cache.address(), 0,
            kv_heads, scale, soft_cap, tables.address(), lengths.address(), p, LENGTHS[2] as i32,
            LENGTHS.len() as i32, heads, n, TABLE_LEN as i32, heads * n, kv_heads * n * p, n * p,
            stream, 0, 0, 0, 0,
        );
    };

    let mut expected = Vec::new();
    for (row, query) in queries.chunks(size).enumerate() {
        let (sequence, head) = (row / HEADS, row % HEADS / (HEADS / KV_HEADS));
        let first: usize = LENGTHS[..sequence].iter().sum();
        let starts = (first..first + LENGTHS[sequence]).map(|it| (it * KV_HEADS + head) * size);
        let weights = Vec::from_iter(starts.clone().map(|start| {
            let terms = query.iter().zip(&keys[start..]).map(|(q, k)| q.to_f32() * k.to_f32());
            let score = scale * terms.sum::<f32>();
            if soft_cap == 1.0 { score } else { (score / soft_cap).tanh() * soft_cap }.exp()
        }));
        expected.extend((0..size).map(|at| {
            let terms = starts.clone().zip(&weights).map(|(it, w)| w * values[it + at].to_f32());
            terms.sum::<f32>() / weights.iter().sum::<f32>()
        }));
    }
    let found = Vec::from_iter(out.download()?.into_iter().map(f16::to_f32));
    assert_close(&format!("heads of {size}, pages of {page}"), &found, &expected, 2e-3, 1.0);
    Ok(())
}
