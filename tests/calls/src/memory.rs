//! Memory, copies and events. These launch nothing, so they hold on the stand-in drivers too.

use std::time::Duration;

use gpukernel::{Device, Element, Result, f16};

use crate::refused;

checks! {
    copies_between_buffers_and_within_one,
    copies_to_and_from_every_other_device,
    pinned_memory_is_seen_once_its_copies_end,
    every_size_of_element_is_filled,
    a_stream_has_buffers_of_its_own,
    an_arena_holds_other_types,
    events_order_and_time_streams,
    a_graph_replays_copies,
    the_device_describes_itself,
}

fn copies_between_buffers_and_within_one(device: &Device) -> Result<()> {
    let (x, mut y) = (device.upload(&[1, 2, 3])?, device.zeros(6)?);
    y.slice_mut(..3).copy_from_device(&x)?;
    let (first, second) = y.slice_mut(..).split_at(3);
    device.new_stream()?.copy(first.slice(1..), second.slice(..2))?;
    assert_eq!(y.download()?, [1, 2, 3, 2, 3, 0]);
    refused(y.copy_from_device(&x), "has 6 elements, and the source has 3");
    refused(y.slice_mut(4..7).copy_from_device(&x), "is the range 4..7 of 6 elements");
    refused(y.slice_mut(..3).copy_from_device(x.shaped([3])), "a view may have gaps");
    y.slice_mut(6..).copy_from_device(x.slice(3..))
}

fn copies_to_and_from_every_other_device(device: &Device) -> Result<()> {
    let of_its_kind =
        (0..Device::count(device.kind())?).map(|it| Device::open_at(device.kind(), it));
    let values = Vec::from_iter((0..2_000_000).map(|it| [it, !it, 3_u32]));
    for other in of_its_kind.chain([Device::cpu()]) {
        let (mut there, mut back) = (other?.zeros(values.len())?, device.zeros(values.len())?);
        there.copy_from_device(&device.upload(&values)?)?;
        there.device().default_stream().copy(&there, &mut back)?;
        assert!(back.download()? == values, "with {}", there.device());
    }
    Ok(())
}

fn pinned_memory_is_seen_once_its_copies_end(device: &Device) -> Result<()> {
    let [mut input, mut output] = [device.pinned::<u64>(4)?, device.pinned(4)?];
    let (stream, mut x) = (device.new_stream()?, device.zeros(4)?);
    input.as_mut_slice()?.copy_from_slice(&[5, 6, 7, 8]);
    stream.copy(&input, &mut x)?;
    input.as_mut_slice()?[0] = 9;
    device.new_stream()?.copy(x.slice(..3), output.slice_mut(1..))?;
    assert_eq!(*output.as_slice()?, [0, 5, 6, 7]);
    stream.copy(&input, &mut output)?;
    drop(input);
    assert_eq!(output.slice(..).download()?, [9, 6, 7, 8]);
    Ok(())
}

fn every_size_of_element_is_filled(device: &Device) -> Result<()> {
    fn fill<T: Element + PartialEq + std::fmt::Debug>(device: &Device, value: T) -> Result<()> {
        for len in [0, 1, 2, 7, 1000] {
            // SAFETY: it is filled before it is read.
            let mut x = unsafe { device.alloc::<T>(len + 2) }?;
            x.fill(T::zeroed())?;
            device.new_stream()?.fill(x.slice_mut(1..=len), value)?;
            let expected = [vec![T::zeroed()], vec![value; len], vec![T::zeroed()]].concat();
            assert_eq!(x.download()?, expected);
        }
        Ok(())
    }
    fill(device, true)?;
    fill(device, f16::PI)?;
    fill(device, -1.5_f32)?;
    fill(device, 0.1_f64)?;
    fill(device, [1_u8, 2, 3, 4])?;
    fill(device, [1_u16, 2, 3])
}

fn a_stream_has_buffers_of_its_own(device: &Device) -> Result<()> {
    let (stream, mut sum) = (device.new_stream()?, device.zeros::<i32>(3)?);
    for round in 0..3 {
        let mut scratch = device.zeros_on(&stream, 1 << 16)?;
        stream.fill(scratch.slice_mut(1..), round + 1)?;
        sum.slice_mut(round as usize..).slice(..1).copy_from_device(scratch.slice(9..10))?;
    }
    let outlasting = device.zeros_on::<u8>(&stream, 2)?;
    drop(stream);
    assert_eq!((sum.download()?, outlasting.download()?), (vec![1, 2, 3], vec![0, 0]));
    Ok(())
}

fn an_arena_holds_other_types(device: &Device) -> Result<()> {
    let mut arena = device.zeros::<u8>(16)?;
    arena.slice_mut(4..12).cast::<f32>()?.copy_from(&[1.0, -2.0])?;
    assert_eq!(
        arena.slice(..).cast::<[u32; 2]>()?.download()?,
        [[0, 0x3f80_0000], [0xc000_0000, 0]]
    );
    refused(arena.slice(2..10).cast::<f32>(), "which is no multiple of 4");
    refused(arena.slice(..10).cast::<f32>(), "has 10 bytes, which is no multiple of 4");
    refused(arena.slice(..).cast::<[u8; 0]>(), "no multiple of 0");
    refused(arena.slice(..20).cast::<f32>(), "is the range 0..20");
    Ok(())
}

fn events_order_and_time_streams(device: &Device) -> Result<()> {
    let [first, second] = [device.new_stream()?, device.new_stream()?];
    let (mut x, start) = (device.zeros::<u32>(1 << 22)?, first.record()?);
    first.fill(&mut x, 3)?;
    second.wait(&first.record()?)?;
    first.join(&second)?;
    let end = second.record()?;
    let time = end.elapsed_since(&start)?;
    assert!(time > Duration::ZERO && end.is_complete()?, "{time:?}");
    assert_eq!(start.elapsed_since(&end)?, Duration::ZERO);
    Device::cpu()?.default_stream().wait(&end)
}

fn a_graph_replays_copies(device: &Device) -> Result<()> {
    let (stream, mut input, mut y) = (device.new_stream()?, device.pinned(2)?, device.zeros(5)?);
    let graph = device.capture(|| {
        // The graph keeps this alive.
        let mut scratch = device.zeros_on(&stream, 5)?;
        scratch.slice_mut(..3).fill(0.5_f64)?;
        stream.copy(&input, scratch.slice_mut(2..4))?;
        y.copy_from_device(&scratch)
    })?;
    assert_eq!(y.download()?, [0.0; 5], "a capture does nothing");
    for value in [1.0, 2.0] {
        input.as_mut_slice()?.fill(value);
        graph.launch_on(&stream)?;
        assert_eq!(y.download()?, [0.5, 0.5, value, value, 0.0]);
    }
    let loan = input.as_slice()?;
    refused(graph.launch(), "while the host holds a slice of its memory");
    drop(loan);
    drop((input, stream));
    y.fill_zeros()?;
    graph.launch()?;
    assert_eq!(y.download()?[2], 2.0);
    Ok(())
}

fn the_device_describes_itself(device: &Device) -> Result<()> {
    let (memory, properties) = (device.memory()?, device.properties());
    assert!(0 < memory.free && memory.free <= memory.total, "{memory:?}");
    assert!(device.multiprocessors() > 0 && matches!(properties.subgroup_size, 32 | 64));
    assert!(properties.multiprocessor_threads >= properties.max_block_threads, "{properties:?}");
    assert_eq!(properties.max_shared_bytes, device.max_shared_bytes());
    Ok(())
}
