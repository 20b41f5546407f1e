; Runs a block of a split kernel. Its threads go in groups: subgroups, or all at once if they only
; ever wait at barriers. A group's point is 0 once it has returned, and -1 while its threads each have
; their own, in `points`.

%gpukernel.Lane = type { i32, i32, i32, i32, i64 }

define void @__gpukernel_schedule(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %points, ptr %records,
    ptr %together, ptr %alone, ptr %sites, i32 %threads, i32 %size, i1 %has_lanes, i1 %has_loops, i1 %excuses_returned) alwaysinline {
start:
  %groups = alloca [32 x i32]
  store <32 x i32> splat (i32 1), ptr %groups, align 4
  br label %round
round:
  br label %group

group:
  %first = phi i32 [ 0, %round ], [ %end, %parked ]
  %index = phi i32 [ 0, %round ], [ %next_index, %parked ]
  %all = phi i32 [ -1, %round ], [ %all_now, %parked ]
  %any = phi i32 [ 0, %round ], [ %any_now, %parked ]
  %full_end = add nuw nsw i32 %first, %size
  %end = call i32 @llvm.umin.i32(i32 %full_end, i32 %threads)
  %count = sub nuw nsw i32 %end, %first
  %is_full = icmp eq i32 %count, %size
  %can_loop = and i1 %has_loops, %is_full
  %own = getelementptr i32, ptr %points, i32 %first
  %slot = getelementptr i32, ptr %groups, i32 %index
  %was = load i32, ptr %slot
  switch i32 %was, label %as_one [ i32 0, label %parked  i32 -1, label %apart ]
apart:
  %agree = call i1 @__gpukernel_agree(ptr %own, ptr null, i32 %count)
  %lead = load i32, ptr %own
  br i1 %agree, label %rejoined, label %one_by_one
rejoined:
  %is_over = icmp eq i32 %lead, 0
  br i1 %is_over, label %parked, label %as_one
as_one:
  %point = phi i32 [ %was, %group ], [ %lead, %rejoined ]
  br i1 %can_loop, label %loop, label %spread
loop:
  %reached = call i32 %together(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %points, ptr %records, i32 %point, i32 %first)
  %has_parted = icmp eq i32 %reached, -1
  br i1 %has_parted, label %meet, label %parked
spread:
  call void @fill(ptr %own, i32 %count, i32 %point)
  br label %one_by_one
one_by_one:
  %going = phi i64 [ -1, %apart ], [ -1, %spread ], [ %released, %ask ]
  call void @resume(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %own, ptr %records, ptr %alone, i32 %first, i32 %count, i64 %going)
  br label %meet
meet:
  br i1 %has_lanes, label %ask, label %parked
ask:
  %runtime = load ptr, ptr %block
  %meet_field = getelementptr ptr, ptr %runtime, i32 13
  %meet_lanes = load ptr, ptr %meet_field
  %state_field = getelementptr ptr, ptr %block, i32 1
  %state = load ptr, ptr %state_field
  %released = call i64 %meet_lanes(ptr %state, i32 %first, ptr %records, i32 %count)
  %is_settled = icmp eq i64 %released, 0
  br i1 %is_settled, label %parked, label %one_by_one
parked:
  %now = phi i32 [ 0, %group ], [ 0, %rejoined ], [ %reached, %loop ], [ -1, %meet ], [ -1, %ask ]
  store i32 %now, ptr %slot
  %all_now = and i32 %all, %now
  %any_now = or i32 %any, %now
  %next_index = add nuw nsw i32 %index, 1
  %has_more = icmp ult i32 %end, %threads
  br i1 %has_more, label %group, label %barrier

barrier:
  %is_one = icmp eq i32 %all_now, %any_now
  %common = select i1 %is_one, i32 %any_now, i32 -1
  switch i32 %common, label %round [ i32 0, label %done  i32 -1, label %compare ]
compare:
  %goes_on = call i1 @at_one_barrier(ptr %block, ptr %groups, ptr %points, ptr %sites, i32 %threads, i32 %size, i1 %excuses_returned)
  br i1 %goes_on, label %round, label %done
done:
  ret void
}

; Whether `count` threads are at one point, and name the same lanes in their `records` unless that is null.
define i1 @__gpukernel_agree(ptr %points, ptr %records, i32 %count) alwaysinline {
start:
  %has_records = icmp ne ptr %records, null
  %lead = load i32, ptr %points
  br label %thread
thread:
  %i = phi i32 [ 0, %start ], [ %next, %compared ]
  %so_far = phi i1 [ true, %start ], [ %all, %compared ]
  %place = getelementptr i32, ptr %points, i32 %i
  %point = load i32, ptr %place
  %is_here = icmp eq i32 %point, %lead
  br i1 %has_records, label %masks, label %compared
masks:
  %first_field = getelementptr %gpukernel.Lane, ptr %records, i32 0, i32 4
  %own_field = getelementptr %gpukernel.Lane, ptr %records, i32 %i, i32 4
  %first_mask = load i64, ptr %first_field
  %own_mask = load i64, ptr %own_field
  %is_same = icmp eq i64 %first_mask, %own_mask
  br label %compared
compared:
  %names_same = phi i1 [ true, %thread ], [ %is_same, %masks ]
  %agrees = and i1 %is_here, %names_same
  %all = and i1 %so_far, %agrees
  %next = add nuw nsw i32 %i, 1
  %has_more = icmp ult i32 %next, %count
  br i1 %has_more, label %thread, label %done
done:
  ret i1 %all
}

define internal void @fill(ptr %points, i32 %count, i32 %point) {
start:
  br label %thread
thread:
  %i = phi i32 [ 0, %start ], [ %next, %thread ]
  %place = getelementptr i32, ptr %points, i32 %i
  store i32 %point, ptr %place
  %next = add nuw nsw i32 %i, 1
  %has_more = icmp ult i32 %next, %count
  br i1 %has_more, label %thread, label %done
done:
  ret void
}

; Takes each thread that has a bit in `lanes`, counted round, to its next point.
define internal void @resume(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %points, ptr %records, ptr %alone, i32 %first, i32 %count, i64 %lanes) noinline {
start:
  br label %thread
thread:
  %i = phi i32 [ 0, %start ], [ %next, %after ]
  %lane = urem i32 %i, 64
  %shift = zext i32 %lane to i64
  %bits = lshr i64 %lanes, %shift
  %goes = trunc i64 %bits to i1
  %place = getelementptr i32, ptr %points, i32 %i
  %record = getelementptr %gpukernel.Lane, ptr %records, i32 %lane
  br i1 %goes, label %chosen, label %after
chosen:
  %point = load i32, ptr %place
  %has_returned = icmp eq i32 %point, 0
  br i1 %has_returned, label %gone, label %step
gone:
  store %gpukernel.Lane zeroinitializer, ptr %record
  br label %after
step:
  %answer_field = getelementptr %gpukernel.Lane, ptr %record, i32 0, i32 4
  %left = load i64, ptr %answer_field
  %answer = freeze i64 %left
  %index = add i32 %first, %i
  %reached = call i32 %alone(ptr %arguments, ptr %block, ptr %frame, ptr %privates, ptr %record, i32 %point, i32 %index, i64 %answer)
  store i32 %reached, ptr %place
  br label %after
after:
  %next = add nuw nsw i32 %i, 1
  %has_more = icmp ult i32 %next, %count
  br i1 %has_more, label %thread, label %done
done:
  ret void
}

; Whether some thread waits at a barrier. It is a fault if another will not come there.
define internal i1 @at_one_barrier(ptr %block, ptr %groups, ptr %points, ptr %sites, i32 %threads, i32 %size, i1 %excuses_returned) noinline {
start:
  br label %thread
thread:
  %i = phi i32 [ 0, %start ], [ %next, %fine ]
  %lead = phi i32 [ 0, %start ], [ %lead_now, %fine ]
  %lead_site = phi i32 [ -1, %start ], [ %site_now, %fine ]
  %index = udiv i32 %i, %size
  %group_place = getelementptr i32, ptr %groups, i32 %index
  %own_place = getelementptr i32, ptr %points, i32 %i
  %of_group = load i32, ptr %group_place
  %is_apart = icmp eq i32 %of_group, -1
  %place = select i1 %is_apart, ptr %own_place, ptr %group_place
  %point = load i32, ptr %place
  %site_place = getelementptr i32, ptr %sites, i32 %point
  %site = load i32, ptr %site_place
  %has_no_lead = icmp eq i32 %lead_site, -1
  %lead_now = select i1 %has_no_lead, i32 %i, i32 %lead
  %site_now = select i1 %has_no_lead, i32 %site, i32 %lead_site
  %has_returned = icmp eq i32 %site, -1
  %is_excused = and i1 %has_returned, %excuses_returned
  %is_there = icmp eq i32 %site, %site_now
  %is_fine = or i1 %is_there, %is_excused
  br i1 %is_fine, label %fine, label %stuck
fine:
  %next = add nuw nsw i32 %i, 1
  %has_more = icmp ult i32 %next, %threads
  br i1 %has_more, label %thread, label %end
end:
  %waits = icmp ne i32 %site_now, -1
  %follows_returned = icmp ne i32 %lead_now, 0
  %is_missed = and i1 %waits, %follows_returned
  %is_fault = select i1 %excuses_returned, i1 false, i1 %is_missed
  br i1 %is_fault, label %stuck, label %done
done:
  ret i1 %waits
stuck:
  %other = phi i32 [ %i, %thread ], [ 0, %end ]
  %other_site = phi i32 [ %site, %thread ], [ -1, %end ]
  %runtime = load ptr, ptr %block
  %field = getelementptr ptr, ptr %runtime, i32 14
  %report = load ptr, ptr %field
  %state_field = getelementptr ptr, ptr %block, i32 1
  %state = load ptr, ptr %state_field
  %base = load i32, ptr @__gpukernel_bases
  %number = add i32 %site_now, %base
  %other_moved = add i32 %other_site, %base
  %is_gone = icmp eq i32 %other_site, -1
  %other_number = select i1 %is_gone, i32 -1, i32 %other_moved
  call void %report(ptr %state, i32 %number, i32 %lead_now, i32 %other, i32 %other_number) cold noreturn
  unreachable
}

; See bases.ll.
@__gpukernel_bases = external constant { i32, i32, i64 }
