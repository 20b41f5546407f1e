//! Work on one buffer keeps its order across streams, and the host waits where it must.

use gpukernel::{Buffer, Device, DeviceKind, Error, Launch, Stream};
use stand_in::Event::{self, *};

use crate::driver::{Driver, on_each_gpu};
use crate::kernels::values;
use crate::{cpu, refused};

/// Two streams and three buffers, with no work on any.
struct Bench<'a> {
    driver: &'a Driver,
    values: values::Kernels,
    streams: [Stream; 2],
    /// The stand-in's number for each stream.
    numbers: [usize; 2],
}

impl<'a> Bench<'a> {
    fn new(driver: &'a Driver, device: &Device) -> (Self, [Buffer<i32>; 3]) {
        let buffers = [(); 3].map(|()| device.upload(&[0]).unwrap());
        buffers.iter().for_each(|buffer| drop(buffer.download()));
        let streams = [(); 2].map(|()| device.new_stream().unwrap());
        let values = values::load(device).unwrap();
        let numbers = streams.each_ref().map(|stream| {
            stream.synchronize().unwrap();
            let Some(Synchronize(number)) = driver.events().pop() else { unreachable!() };
            number
        });
        (Self { driver, values, streams, numbers }, buffers)
    }

    /// Launches on a stream, and gives the waits that came with that.
    fn copy(&self, stream: usize, from: &Buffer<i32>, to: &mut Buffer<i32>) -> Vec<Event> {
        // SAFETY: the stand-in runs nothing.
        unsafe { self.values.copy(Launch::linear(1, 1).on(&self.streams[stream]), from, to) }
            .unwrap();
        let mut events = self.driver.events();
        assert!(matches!(events.pop(), Some(Launch(it)) if it.stream == self.numbers[stream]));
        events
    }
}

#[test]
fn only_a_write_makes_streams_wait() {
    on_each_gpu(|driver, device| {
        let (bench, [mut x, mut y, mut z]) = Bench::new(driver, device);
        let [first, second] = bench.numbers;
        assert_eq!(bench.copy(0, &x, &mut y), []);
        assert_eq!(bench.copy(0, &x, &mut y), [], "one stream is in order anyway");
        assert_eq!(bench.copy(1, &x, &mut z), [], "both only read x");
        assert_eq!(bench.copy(1, &y, &mut z), [Wait(second, first)], "a read after a write");
        assert_eq!(bench.copy(1, &y, &mut z), [], "it has waited already");
        let mut waits = bench.copy(0, &y, &mut x);
        waits.dedup();
        assert_eq!(waits, [Wait(first, second)], "a write after a read");
    });
}

#[test]
fn copies_and_drops_wait_for_launches_on_any_stream() {
    on_each_gpu(|driver, device| {
        let (bench, [mut x, mut y, mut z]) = Bench::new(driver, device);
        let [first, second] = bench.numbers;
        bench.copy(0, &x, &mut y);
        y.download().unwrap();
        assert_eq!(driver.events(), [Synchronize(first), Copy(0), Synchronize(0)]);

        x.copy_from(&[1]).unwrap();
        assert_eq!(driver.events(), [Wait(0, first), Copy(0), Synchronize(0)]);

        y.fill_zeros().unwrap();
        assert_eq!(bench.copy(1, &y, &mut z), [Copy(0), Wait(second, 0)]);

        let address = y.address();
        drop(y);
        assert_eq!(driver.events(), [Synchronize(0), Synchronize(second), Free(address)]);
    });
}

#[test]
fn a_stream_and_a_module_outlive_their_work() {
    on_each_gpu(|driver, device| {
        let (bench, [x, mut y, _]) = Bench::new(driver, device);
        driver.events();
        bench.copy(0, &x, &mut y);
        let Bench { values, streams: [stream, _], numbers: [number, _], .. } = bench;
        driver.events();
        drop(stream);
        assert_eq!(driver.events(), [Synchronize(number)]);
        y.download().unwrap();
        assert_eq!(driver.events(), [Copy(0), Synchronize(0)]);
        drop(values);
        assert_eq!(driver.events(), [SynchronizeDevice, Unload]);
    });
}

#[test]
fn a_crash_is_blamed_on_the_last_kernel_of_its_stream() {
    on_each_gpu(|driver, device| {
        let (bench, [x, mut y, _]) = Bench::new(driver, device);
        driver.events();
        bench.copy(1, &x, &mut y);
        let is_cuda = device.kind() == DeviceKind::Cuda;
        let call = if is_cuda { "cuStreamSynchronize" } else { "hipStreamSynchronize" };
        driver.fail(call, 700);
        let Err(Error::Driver(error)) = y.download() else { panic!("the download succeeded") };
        assert_eq!((error.call, error.code), (call, Some(700)));
        assert_eq!(error.kernel.as_deref(), Some("copy"));
    });
}

#[test]
fn any_thread_may_launch() {
    on_each_gpu(|driver, device| {
        let (values, x) = (values::load(device).unwrap(), device.zeros(1).unwrap());
        let launch = || {
            let (stream, mut y) = (device.new_stream().unwrap(), device.zeros(1).unwrap());
            // SAFETY: the stand-in runs nothing.
            unsafe { values.copy(Launch::linear(1, 1).on(&stream), &x, &mut y) }.unwrap();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(launch))));
        assert_eq!(driver.launches().len(), 4);
    });
}

#[test]
fn a_stream_belongs_to_its_device() {
    on_each_gpu(|_, device| {
        let (x, mut y) = (cpu().upload(&[5]).unwrap(), cpu().zeros(1).unwrap());
        let values = values::load(&cpu()).unwrap();
        // SAFETY: one thread copies one element.
        let mut copy = |stream| unsafe { values.copy(Launch::linear(1, 1).on(stream), &x, &mut y) };
        let own = cpu().new_stream().unwrap();
        refused(copy(device.default_stream()), "the stream is not one of cpu");
        copy(&own).unwrap();
        assert_eq!(y.download().unwrap(), [5]);
    });
}
