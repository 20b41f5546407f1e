//! Streams, events and graphs. Work is done at once, unless its stream is capturing.

use crate::memory::Side;
use crate::state::{INVALID_VALUE, Object, current};
use crate::{Event, Launched, Machine};

// The statuses that both vendors have for these.
const INVALID_HANDLE: u32 = 400;
const ILLEGAL_STATE: u32 = 401;
const NOT_READY: u32 = 600;
const UNSUPPORTED_IN_CAPTURE: u32 = 900;

pub(crate) struct Stream {
    number: usize,
    captured: Option<Vec<Work>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    is_timed: bool,
    /// The stream that it was last recorded on, and when.
    recorded: Option<(usize, u32)>,
}

#[derive(Clone)]
pub(crate) enum Work {
    Copy {
        to: (u64, Side),
        from: (u64, Side),
        bytes: usize,
    },
    Fill {
        at: u64,
        bytes: Vec<u8>,
    },
    /// With its function's handle.
    Launch(usize, Launched),
}

impl Machine {
    pub(crate) fn create_stream(&mut self) -> usize {
        self.state.streams += 1;
        self.create(Object::Stream(Stream { number: self.state.streams, captured: None }))
    }

    fn own_stream(&mut self, handle: usize) -> Option<&mut Stream> {
        current();
        match (handle != 0).then(|| self.object(handle))? {
            Object::Stream(stream) => Some(stream),
            _ => panic!("the handle is no stream"),
        }
    }

    /// The number of the stream with this handle.
    pub(crate) fn stream(&mut self, handle: usize) -> usize {
        self.own_stream(handle).map_or(0, |it| it.number)
    }

    pub(crate) fn is_capturing(&mut self, stream: usize) -> bool {
        self.own_stream(stream).is_some_and(|it| it.captured.is_some())
    }

    pub(crate) fn submit(&mut self, stream: usize, work: Work) -> Result<(), u32> {
        if let Some(captured) = self.own_stream(stream).and_then(|it| it.captured.as_mut()) {
            captured.push(work);
        } else {
            let number = self.stream(stream);
            self.perform(number, work, false);
        }
        Ok(())
    }

    fn perform(&mut self, stream: usize, work: Work, is_replayed: bool) {
        self.state.clock += 1;
        match work {
            Work::Copy { to, from, bytes } => {
                let [(to, knows_to), (from, knows_from)] =
                    [to, from].map(|it| self.reach(it.0, bytes, it.1));
                assert!(
                    !is_replayed || knows_to && knows_from,
                    "a graph copies memory that may be gone"
                );
                assert!(to.addr().abs_diff(from.addr()) >= bytes, "the two sides overlap");
                // SAFETY: our own memory has been measured, and the caller vouches for the host's.
                unsafe { to.copy_from(from, bytes) };
            }
            Work::Fill { at, bytes } => {
                // SAFETY: the memory has been measured.
                unsafe {
                    self.reach(at, bytes.len(), Side::Device)
                        .0
                        .copy_from(bytes.as_ptr(), bytes.len())
                };
            }
            Work::Launch(function, launch) => {
                self.function(function);
                return self.events.push(Event::Launch(Launched { stream, ..launch }));
            }
        }
        self.events.push(Event::Copy(stream));
    }

    pub(crate) fn synchronize(&mut self, stream: usize) -> Result<(), u32> {
        if self.is_capturing(stream) {
            return Err(UNSUPPORTED_IN_CAPTURE);
        }
        let stream = self.stream(stream);
        self.events.push(Event::Synchronize(stream));
        Ok(())
    }

    pub(crate) fn create_event(&mut self, is_timed: bool) -> usize {
        self.create(Object::Event(Mark { is_timed, recorded: None }))
    }

    /// An event of any device, with that device.
    fn mark(&mut self, event: usize) -> (usize, &mut Mark) {
        match self.state.objects.get_mut(&event) {
            Some((device, Object::Event(mark))) => (*device, mark),
            _ => panic!("the handle is no event"),
        }
    }

    pub(crate) fn record(&mut self, event: usize, stream: usize) -> Result<(), u32> {
        let recorded = Some((self.stream(stream), self.state.clock));
        let (device, mark) = self.mark(event);
        mark.recorded = recorded;
        if device == current() { Ok(()) } else { Err(INVALID_HANDLE) }
    }

    pub(crate) fn wait(&mut self, stream: usize, event: usize) {
        let stream = self.stream(stream);
        let other = self.mark(event).1.recorded.filter(|it| it.0 != stream);
        self.events.extend(other.map(|other| Event::Wait(stream, other.0)));
    }

    /// Work counts as done only once the host has waited for an event after it.
    pub(crate) fn query_event(&mut self, event: usize) -> Result<(), u32> {
        let time = self.mark(event).1.recorded.map_or(0, |it| it.1);
        if time <= self.state.reached { Ok(()) } else { Err(NOT_READY) }
    }

    pub(crate) fn synchronize_event(&mut self, event: usize) {
        let time = self.mark(event).1.recorded.map_or(0, |it| it.1);
        self.state.reached = self.state.reached.max(time);
    }

    pub(crate) fn elapsed(&mut self, start: usize, end: usize) -> Result<f32, u32> {
        let [start, end] = [start, end].map(|event| {
            let (device, &mut Mark { is_timed, recorded }) = self.mark(event);
            let (_, time) =
                recorded.filter(|_| is_timed && device == current()).ok_or(INVALID_HANDLE)?;
            self.query_event(event).map(|()| time as f32)
        });
        Ok(end? - start?)
    }

    pub(crate) fn begin_capture(&mut self, stream: usize) -> Result<(), u32> {
        let stream = self.own_stream(stream).ok_or(UNSUPPORTED_IN_CAPTURE)?;
        stream.captured.replace(Vec::new()).map_or(Ok(()), |_| Err(ILLEGAL_STATE))
    }

    pub(crate) fn end_capture(&mut self, stream: usize) -> Result<usize, u32> {
        let captured =
            self.own_stream(stream).and_then(|it| it.captured.take()).ok_or(ILLEGAL_STATE)?;
        Ok(self.create(Object::Graph(captured)))
    }

    pub(crate) fn instantiate(&mut self, graph: usize) -> Result<usize, u32> {
        let Object::Graph(steps) = self.object(graph) else { return Err(INVALID_VALUE) };
        let instance = Object::Instance(steps.clone());
        Ok(self.create(instance))
    }

    pub(crate) fn launch_graph(&mut self, instance: usize, stream: usize) -> Result<(), u32> {
        let stream = self.stream(stream);
        let Object::Instance(steps) = self.object(instance) else { return Err(INVALID_VALUE) };
        let steps = steps.clone();
        self.events.push(Event::Graph(steps.len(), stream));
        steps.into_iter().for_each(|step| self.perform(stream, step, true));
        Ok(())
    }
}
