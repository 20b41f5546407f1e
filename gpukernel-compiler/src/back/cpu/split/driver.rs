//! The code that takes a split kernel's threads through its step.

use gpukernel_model::Kernel;

use super::frame::{ALIGN, Preload};
use super::{Point, START, Split, Stop};
use crate::back::cpu::entry::Call;

/// What [`Split::block`] calls.
pub(in crate::back::cpu) const SCHEDULER: &str = include_str!("scheduler.ll");

/// What the two functions that call a step start with.
const MEMORIES: &str = "ptr noalias readonly %arguments, ptr noalias readonly %block, ptr noalias %frame, ptr %privates";

/// The most threads in a block.
const THREADS: u64 = 1024;

impl Split {
    fn has_lanes(&self) -> bool {
        self.points.iter().any(Point::is_of_lanes)
    }

    /// The stack that its threads take together.
    pub(in crate::back::cpu) fn stack_bytes(&self) -> u64 {
        self.frame.frame + self.frame.privates + self.frame.private_align + 8 * THREADS
    }

    /// The `alloca`s that [`Self::block`] needs.
    pub(in crate::back::cpu) fn memory(&self) -> String {
        let sizes = self.frame;
        format!(
            "%frame = alloca [{} x i8], align {ALIGN}
             %privates = alloca [{} x i8], align {}
             %points = alloca [{THREADS} x i32], align {ALIGN}
             %records = alloca [64 x %gpukernel.Lane]\n",
            sizes.frame, sizes.privates, sizes.private_align
        )
    }

    /// Code that runs a block of the kernel at `index`, whose sizes are at hand.
    pub(in crate::back::cpu) fn block(&self, index: usize, excuses_returned: bool) -> String {
        let (size, has_lanes) = (self.subgroup_size, self.has_lanes());
        let group = if has_lanes { size.to_string() } else { "%threads".to_owned() };
        // A loop takes a group row by row, so all its rows must be equally long.
        format!(
            "%rest.of.row = urem i32 %size.x, {size}
             %rest.of.group = urem i32 {size}, %size.x
             %has.whole.groups = icmp eq i32 %rest.of.row, 0
             %has.whole.rows = icmp eq i32 %rest.of.group, 0
             %is.one.row = icmp eq i32 %threads, %size.x
             %can.take.rows = and i1 %has.whole.rows, {}
             %lies.in.a.row = or i1 %has.whole.groups, %is.one.row
             %fits = or i1 %lies.in.a.row, %can.take.rows
             %is.regular = select i1 {has_lanes}, i1 %fits, i1 true
             %has.loops = and i1 %is.regular, {}
             call void @__gpukernel_schedule(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %points, ptr %records,
                 ptr @__gpukernel_together_{index}, ptr @__gpukernel_alone_{index}, ptr @__gpukernel_sites_{index},
                 i32 %threads, i32 {group}, i1 {has_lanes}, i1 %has.loops, i1 {excuses_returned})\n",
            self.reads_rows, !self.is_tangled
        )
    }

    /// The functions and the table that the code of [`Self::block`] names.
    pub(in crate::back::cpu) fn support(
        &self,
        index: usize,
        kernel: &Kernel,
        call: &Call,
    ) -> String {
        let start = format!(
            "%exchange = alloca [128 x i32], align {ALIGN}
             %common = alloca [{} x i8], align 16
             {}{}
             %x = urem i32 %first, %size.x
             %row = udiv i32 %first, %size.x
             %y = urem i32 %row, %size.y
             %z = udiv i32 %row, %size.y
             %first.wide = zext i32 %first to i64\n",
            self.frame.common,
            call.preparation,
            Call::sizes(kernel)
        );
        let sites: Vec<_> =
            self.points.iter().map(|it| format!("i32 {}", it.site.cast_signed())).collect();
        let alone = call.of(
            ["%x", "%y", "%z"],
            "%next",
            &step_arguments("%record", ["%first.wide", "%lane", "%answer"], "%point", false),
        );
        format!(
            "@__gpukernel_sites_{index} = private constant [{} x i32] [{}]
             define i32 @__gpukernel_alone_{index}({MEMORIES}, ptr %record, i32 %point, i32 %first, i64 %answer) noinline nounwind {{
               {start}
               %lane = urem i64 %first.wide, {}
               {alone}
               ret i32 %next
             }}
             define i32 @__gpukernel_together_{index}({MEMORIES}, ptr noalias %points, ptr noalias %records, i32 %point, i32 %group) noinline nounwind {{
               %first = select i1 {}, i32 %group, i32 0
               {start}{}
             }}
             {}",
            sites.len(),
            sites.join(", "),
            self.subgroup_size,
            self.has_lanes(),
            if self.is_tangled { "unreachable".to_owned() } else { self.together(index, call) },
            (START..self.points.len()).map(|number| self.metadata(index, number)).collect::<String>()
        )
    }

    /// Takes a group from a barrier to the next, or to where it parts.
    fn together(&self, index: usize, call: &Call) -> String {
        let size = self.subgroup_size;
        let [count, width] = match (self.has_lanes(), self.reads_rows) {
            (false, _) => ["add i32 %threads, 0".to_owned(), "add i32 %size.x, 0".to_owned()],
            (true, false) => [format!("add i32 {size}, 0"), format!("add i32 {size}, 0")],
            (true, true) => [
                format!("add i32 {size}, 0"),
                format!("call i32 @llvm.umin.i32(i32 %size.x, i32 {size})"),
            ],
        };
        let barriers =
            self.points.iter().enumerate().skip(START + 1).filter(|it| !it.1.is_of_lanes());
        format!(
            "%count = {count}
             %width = {width}
             %received = getelementptr i32, ptr %exchange, i32 64
             %own.points = getelementptr i32, ptr %points, i64 %first.wide
             switch i32 %point, label %point.{START} [{}]
             parted:
             ret i32 -1\n{}",
            cases(barriers.map(|it| it.0)),
            (START..self.points.len())
                .map(|number| self.region(index, number, call))
                .collect::<String>()
        )
    }

    /// The loops that take a group from the point `k` to the next.
    fn region(&self, index: usize, k: usize, call: &Call) -> String {
        let (point, size) = (&self.points[k], self.subgroup_size);
        let preloads = point.preloads.iter().map(|Preload { row, bytes, common }| {
            format!(
                "%row.{k}.{row} = getelementptr i8, ptr %frame, i64 {row}
                 %from.{k}.{row} = getelementptr [{bytes} x i8], ptr %row.{k}.{row}, i64 %first.wide
                 %to.{k}.{row} = getelementptr i8, ptr %common, i64 {common}
                 call void @llvm.memcpy.p0.p0.i64(ptr %to.{k}.{row}, ptr %from.{k}.{row}, i64 {bytes}, i1 false)\n"
            )
        });
        let words = format!("<{size} x i32>");
        let sources = point.sources.clone().unwrap_or_else(|| (0..size).collect());
        let meeting = match point.stop {
            Stop::Shuffle => format!(
                "%moved.{k} = shufflevector {words} %sent.{k}, {words} poison, {words} <{}>
                 store {words} %moved.{k}, ptr %received, align {ALIGN}
                 %answer.{k} = add i64 0, 0",
                sources.iter().map(|it| format!("i32 {it}")).collect::<Vec<_>>().join(", ")
            ),
            Stop::Ballot => format!(
                "%votes.{k} = icmp ne {words} %sent.{k}, zeroinitializer
                 %wide.{k} = call <64 x i1> @llvm.vector.insert.v64i1.v{size}i1(<64 x i1> zeroinitializer, <{size} x i1> %votes.{k}, i64 0)
                 %answer.{k} = bitcast <64 x i1> %wide.{k} to i64"
            ),
            Stop::ActiveLanes | Stop::Barrier | Stop::Returned => format!("%answer.{k} = lshr i64 -1, {}", 64 - size),
        };

        let has_records = point.may_part && self.has_lanes();
        let record = if has_records { format!("%record.{k}") } else { "null".to_owned() };
        let [numbers, position] = [["thread", "lane.wide", "answer"], ["x", "y", "z"]]
            .map(|names| names.map(|it| format!("%{it}.{k}")));
        let [numbers, position] = [&numbers, &position].map(|it| it.each_ref().map(String::as_str));
        let step = call.of(
            position,
            &format!("%next.{k}"),
            &step_arguments(&record, numbers, &k.to_string(), true),
        );
        let (accesses, repetition) = metadata_numbers(index, k);
        let [note, ending] = match point.may_part {
            true => [
                format!("store i32 %next.{k}, ptr %own.point.{k}, !llvm.access.group !{accesses}"),
                format!(
                    "%agree.{k} = call i1 @__gpukernel_agree(ptr %own.points, ptr {}, i32 %count)
                     %exit.{k} = load i32, ptr %own.points
                     br i1 %agree.{k}, label %go.{k}, label %parted",
                    if has_records { "%records" } else { "null" }
                ),
            ],
            false => [String::new(), format!("%exit.{k} = add i32 %next.{k}, 0\nbr label %go.{k}")],
        };
        format!(
            "point.{k}:
               {}
               %sent.{k} = load {words}, ptr %exchange, align {ALIGN}
               {meeting}
               br label %rows.{k}
             rows.{k}:
               %done.{k} = phi i32 [ 0, %point.{k} ], [ %done.next.{k}, %row.end.{k} ]
               %y.{k} = phi i32 [ %y, %point.{k} ], [ %y.next.{k}, %row.end.{k} ]
               %z.{k} = phi i32 [ %z, %point.{k} ], [ %z.next.{k}, %row.end.{k} ]
               br label %lanes.{k}
             lanes.{k}:
               %i.{k} = phi i32 [ 0, %rows.{k} ], [ %i.next.{k}, %lanes.{k} ]
               %x.{k} = add nuw nsw i32 %x, %i.{k}
               %lane.{k} = add nuw nsw i32 %done.{k}, %i.{k}
               %lane.wide.{k} = zext i32 %lane.{k} to i64
               %thread.{k} = add nuw nsw i64 %first.wide, %lane.wide.{k}
               %record.{k} = getelementptr inbounds %gpukernel.Lane, ptr %records, i64 %lane.wide.{k}
               %own.point.{k} = getelementptr i32, ptr %own.points, i64 %lane.wide.{k}
               {step}, !llvm.access.group !{accesses}
               {note}
               %i.next.{k} = add nuw nsw i32 %i.{k}, 1
               %in.row.{k} = icmp ult i32 %i.next.{k}, %width
               br i1 %in.row.{k}, label %lanes.{k}, label %row.end.{k}, !llvm.loop !{repetition}
             row.end.{k}:
               %done.next.{k} = add nuw nsw i32 %done.{k}, %width
               %below.{k} = add nuw nsw i32 %y.{k}, 1
               %wraps.{k} = icmp eq i32 %below.{k}, %size.y
               %y.next.{k} = select i1 %wraps.{k}, i32 0, i32 %below.{k}
               %layers.{k} = zext i1 %wraps.{k} to i32
               %z.next.{k} = add nuw nsw i32 %z.{k}, %layers.{k}
               %in.group.{k} = icmp ult i32 %done.next.{k}, %count
               br i1 %in.group.{k}, label %rows.{k}, label %end.{k}
             end.{k}:
               {ending}
             go.{k}:
               switch i32 %exit.{k}, label %stop.{k} [{}]
             stop.{k}:
               ret i32 %exit.{k}\n",
            preloads.collect::<String>(),
            cases(point.exits.iter().copied().filter(|&it| self.points[it].is_of_lanes())),
        )
    }

    /// Says that no round of a loop depends on another: between two waits that would be a race.
    fn metadata(&self, index: usize, number: usize) -> String {
        let (accesses, repetition) = metadata_numbers(index, number);
        let independent = format!(", !{{!\"llvm.loop.parallel_accesses\", !{accesses}}}");
        format!(
            "!{accesses} = distinct !{{}}\n!{repetition} = distinct !{{!{repetition}{}}}\n",
            if self.is_whole { &*independent } else { "" }
        )
    }
}

fn metadata_numbers(kernel: usize, point: usize) -> (usize, usize) {
    // Cantor's pairing.
    let pair = (kernel + point) * (kernel + point + 1) / 2 + point;
    (2 * pair, 2 * pair + 1)
}

fn cases(points: impl Iterator<Item = usize>) -> String {
    points.map(|it| format!("i32 {it}, label %point.{it} ")).collect()
}

fn step_arguments(
    record: &str,
    [thread, lane, answer]: [&str; 3],
    point: &str,
    is_together: bool,
) -> String {
    format!(
        "ptr %frame, ptr %privates, ptr %exchange, ptr %common, ptr {record}, i64 {thread}, i64 {lane}, i64 {answer}, i32 {point}, i1 {is_together}, "
    )
}
