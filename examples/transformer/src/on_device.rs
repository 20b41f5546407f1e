//! One step is captured as a graph, and launched for each token.

use std::time::Duration;

use gpukernel::{Buffer, Device, Launch, Result};

use crate::kernels::dense::{Finish, Step};
use crate::kernels::{attention, dense};
use crate::{CONTEXT, HEAD, HIDDEN, PROMPT, Text, VOCABULARY, WIDTH, Weights, frequencies};

/// The text, and the device's time for all of it.
pub(crate) fn generate(device: &Device, weights: &Weights<Vec<f32>>) -> Result<(Text, Duration)> {
    let (dense, attention) = (dense::load(device)?, attention::load(device)?);
    attention.globals().frequencies().copy_from(&frequencies())?;
    let (embedding, scoring) =
        (device.upload(&weights.embedding)?, device.upload(&weights.scoring)?);
    let matrices = weights.layers.as_flattened().iter().map(|it| device.upload(it));
    let matrices: Vec<Buffer<f32>> = matrices.collect::<Result<_>>()?;
    let (mut x, mut qkv) = (device.zeros(WIDTH)?, device.zeros::<f32>(3 * WIDTH)?);
    let (mut mixed, mut hidden) = (device.zeros(WIDTH)?, device.zeros(HIDDEN)?);
    let mut scores = device.zeros(VOCABULARY)?;
    let mut cache = device.zeros::<f32>(weights.layers.len() * 2 * CONTEXT * WIDTH)?;
    let (mut step, mut on_host) = (device.zeros::<Step>(1)?, device.pinned::<Step>(1)?);

    let stream = device.new_stream()?;
    let (block, warps) =
        (|threads| Launch::linear(threads, threads), |count| Launch::linear(count * 32, 32));
    // SAFETY: each buffer has the size that its kernel and launch need, and the position stays
    // below `CONTEXT`.
    let graph = device.capture(|| unsafe {
        stream.copy(&on_host, &mut step)?;
        dense.embed(block(WIDTH), &step, &embedding, &mut x)?;
        for (layer, [inward, outward, up, down]) in matrices.as_chunks().0.iter().enumerate() {
            let own = cache.slice_mut(layer * 2 * CONTEXT * WIDTH..).slice(..2 * CONTEXT * WIDTH);
            let (mut keys, mut values) = own.split_at(CONTEXT * WIDTH);
            dense.product::<true>(warps(3 * WIDTH), inward, &x, WIDTH, &mut qkv, Finish::STORE)?;
            let [qkv_pairs, key_pairs, value_pairs] = [
                qkv.slice_mut(..).cast()?,
                keys.slice_mut(..).cast()?,
                values.slice_mut(..).cast()?,
            ];
            attention.append(block(WIDTH / 2), &step, qkv_pairs, key_pairs, value_pairs)?;
            attention.attend(warps(WIDTH / HEAD), &step, &qkv, &keys, &values, &mut mixed)?;
            dense.product::<false>(warps(WIDTH), outward, &mixed, WIDTH, &mut x, Finish::ADD)?;
            dense.product::<true>(warps(HIDDEN), up, &x, WIDTH, &mut hidden, Finish::SILU)?;
            dense.product::<false>(warps(WIDTH), down, &hidden, HIDDEN, &mut x, Finish::ADD)?;
        }
        dense.product::<true>(
            warps(VOCABULARY),
            &scoring,
            &x,
            WIDTH,
            &mut scores,
            Finish::STORE,
        )?;
        dense.choose(block(1), &scores, &mut step)?;
        stream.copy(&step, &mut on_host)
    })?;

    let (mut tokens, start) = (PROMPT.to_vec(), stream.record()?);
    for position in 0..CONTEXT {
        on_host.as_mut_slice()?[0] = Step { token: tokens[position], position: position as u32 };
        graph.launch_on(&stream)?;
        if position + 1 == tokens.len() {
            tokens.push(on_host.as_slice()?[0].token);
        }
    }
    let time = stream.record()?.elapsed_since(&start)?;
    Ok((Text { tokens, scores: scores.download()? }, time))
}
