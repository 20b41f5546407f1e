; The device interface on the cpu; docs/cpu-abi.md has the structs. SUBGROUP_SIZE is filled in.
;
; `__gpukernel_thread` gives the running thread. It becomes a parameter of every function.
; A function whose name ends in `_at` is the one without, with the number of its site in front.

%gpukernel.Block = type { ptr, ptr, ptr, ptr, i32, [3 x i32], [3 x i32], [3 x i32], ptr, ptr, ptr }
%gpukernel.Thread = type { %gpukernel.Block, [3 x i32] }

declare ptr @__gpukernel_thread()

define internal ptr @runtime_function(i32 %index) alwaysinline {
  %thread = call ptr @__gpukernel_thread()
  %runtime = load ptr, ptr %thread
  %field = getelementptr ptr, ptr %runtime, i32 %index
  %function = load ptr, ptr %field
  ret ptr %function
}

define internal ptr @block_pointer(i32 %index) alwaysinline {
  %thread = call ptr @__gpukernel_thread()
  %field = getelementptr ptr, ptr %thread, i32 %index
  %pointer = load ptr, ptr %field
  ret ptr %pointer
}

define ptr @__gpukernel_shared(i32 %offset) alwaysinline {
  %start = call align 1024 ptr @block_pointer(i32 2)
  %variable = getelementptr inbounds i8, ptr %start, i32 %offset
  ret ptr %variable
}

define ptr @__gpukernel_dynamic_shared() alwaysinline {
  %start = call align 1024 ptr @block_pointer(i32 3)
  ret ptr %start
}

define ptr @__gpukernel_stored(i64 %offset) alwaysinline {
  %start = call align 16 ptr @block_pointer(i32 11)
  %moved = call i64 @storage_offset(i64 %offset)
  %variable = getelementptr inbounds i8, ptr %start, i64 %moved
  ret ptr %variable
}

define i32 @__gpukernel_dynamic_shared_bytes() alwaysinline {
  %thread = call ptr @__gpukernel_thread()
  %field = getelementptr %gpukernel.Block, ptr %thread, i32 0, i32 4
  %result = load i32, ptr %field
  ret i32 %result
}

; A block's shared memory is one piece, with the dynamic part at its end.
define i64 @__gpukernel_shared_to_generic(i32 %address) alwaysinline {
  %pointer = call ptr @block_pointer(i32 2)
  %start = ptrtoint ptr %pointer to i64
  %low = trunc i64 %start to i32
  %distance = sub i32 %address, %low
  %offset = sext i32 %distance to i64
  %result = add i64 %start, %offset
  ret i64 %result
}

define i1 @__gpukernel_is_shared(i64 %address) alwaysinline {
  %first = call ptr @block_pointer(i32 2)
  %dynamic = call ptr @__gpukernel_dynamic_shared()
  %bytes = call i32 @__gpukernel_dynamic_shared_bytes()
  %end = getelementptr i8, ptr %dynamic, i32 %bytes
  %pointer = inttoptr i64 %address to ptr
  %is_after = icmp uge ptr %pointer, %first
  %is_before = icmp ult ptr %pointer, %end
  %result = and i1 %is_after, %is_before
  ret i1 %result
}

define i1 @__gpukernel_is_global(i64 %address) alwaysinline {
  %is_shared = call i1 @__gpukernel_is_shared(i64 %address)
  %result = xor i1 %is_shared, true
  ret i1 %result
}

define i64 @__gpukernel_clock() alwaysinline {
  %result = call i64 @llvm.readcyclecounter()
  ret i64 %result
}

define internal i32 @thread_index() alwaysinline {
  %x = call i32 @__gpukernel_thread_id_x()
  %y = call i32 @__gpukernel_thread_id_y()
  %z = call i32 @__gpukernel_thread_id_z()
  %width = call i32 @__gpukernel_block_dim_x()
  %height = call i32 @__gpukernel_block_dim_y()
  %planes = mul i32 %z, %height
  %rows = add i32 %planes, %y
  %start = mul i32 %rows, %width
  %linear = add i32 %start, %x
  ret i32 %linear
}

define i32 @__gpukernel_lane_id() alwaysinline {
  %linear = call i32 @thread_index()
  %lane = urem i32 %linear, SUBGROUP_SIZE
  ret i32 %lane
}

define internal void @fail(i32 %site, i64 %first, i64 %second) alwaysinline noreturn {
  %fail = call ptr @runtime_function(i32 0)
  %state = call ptr @block_pointer(i32 1)
  %x = call i32 @__gpukernel_thread_id_x()
  %y = call i32 @__gpukernel_thread_id_y()
  %z = call i32 @__gpukernel_thread_id_z()
  %number = call i32 @site_number(i32 %site)
  call void %fail(ptr %state, i32 %number, i32 %x, i32 %y, i32 %z, i64 %first, i64 %second) cold noreturn
  unreachable
}

define internal void @fail_unless(i1 %holds, i32 %site, i64 %first, i64 %second) alwaysinline {
  br i1 %holds, label %done, label %failed
failed:
  call void @fail(i32 %site, i64 %first, i64 %second)
  unreachable
done:
  ret void
}

define void @__gpukernel_trap_at(i32 %site) alwaysinline {
  call void @fail(i32 %site, i64 0, i64 0)
  unreachable
}

define void @__gpukernel_assert_fail_at(i32 %site, ptr %message, ptr %file, i32 %line, ptr %function) alwaysinline {
  call void @fail(i32 %site, i64 0, i64 0)
  unreachable
}

define void @__gpukernel_panic_at(i32 %site, ptr %message, ptr %file, i32 %line) alwaysinline {
  %panic = call ptr @runtime_function(i32 6)
  %state = call ptr @block_pointer(i32 1)
  %x = call i32 @__gpukernel_thread_id_x()
  %y = call i32 @__gpukernel_thread_id_y()
  %z = call i32 @__gpukernel_thread_id_z()
  call void %panic(ptr %state, i32 %x, i32 %y, i32 %z, ptr %message, ptr %file, i32 %line) cold noreturn
  unreachable
}

define void @__gpukernel_check_at(i32 %site, ptr %message, i1 %holds) alwaysinline {
  call void @fail_unless(i1 %holds, i32 %site, i64 0, i64 0)
  ret void
}

define void @__gpukernel_check_index_at(i32 %site, i32 %dimension, i64 %index, i64 %size) alwaysinline {
  %holds = icmp ult i64 %index, %size
  call void @fail_unless(i1 %holds, i32 %site, i64 %index, i64 %size)
  ret void
}

define void @__gpukernel_check_view_at(i32 %site, i64 %offset, i64 %bytes, i64 %size) alwaysinline {
  %starts_inside = icmp ule i64 %offset, %size
  %room = sub i64 %size, %offset
  %fits = icmp ule i64 %bytes, %room
  %holds = and i1 %starts_inside, %fits
  call void @fail_unless(i1 %holds, i32 %site, i64 %offset, i64 %size)
  ret void
}

define void @__gpukernel_print(ptr %format, ptr %values, i32 %count) alwaysinline {
  %print = call ptr @runtime_function(i32 1)
  %state = call ptr @block_pointer(i32 1)
  call void %print(ptr %state, ptr %format, ptr %values, i32 %count)
  ret void
}

define void @__gpukernel_barrier_at(i32 %site) alwaysinline convergent {
  %barrier = call ptr @runtime_function(i32 2)
  %state = call ptr @block_pointer(i32 1)
  fence syncscope("singlethread") acq_rel
  %number = call i32 @site_number(i32 %site)
  call void %barrier(ptr %state, i32 %number)
  fence syncscope("singlethread") acq_rel
  ret void
}

define i32 @__gpukernel_shuffle_idx_at(i32 %site, i64 %lanes, i32 %value, i32 %lane) alwaysinline convergent {
  %shuffle = call ptr @runtime_function(i32 3)
  %state = call ptr @block_pointer(i32 1)
  %from = urem i32 %lane, SUBGROUP_SIZE
  fence syncscope("singlethread") acq_rel
  %number = call i32 @site_number(i32 %site)
  %result = call i32 %shuffle(ptr %state, i32 %number, i64 %lanes, i32 %value, i32 %from)
  fence syncscope("singlethread") acq_rel
  ret i32 %result
}

define i64 @__gpukernel_ballot_at(i32 %site, i64 %lanes, i1 %vote) alwaysinline convergent {
  %ballot = call ptr @runtime_function(i32 4)
  %state = call ptr @block_pointer(i32 1)
  %wide = zext i1 %vote to i32
  fence syncscope("singlethread") acq_rel
  %number = call i32 @site_number(i32 %site)
  %result = call i64 %ballot(ptr %state, i32 %number, i64 %lanes, i32 %wide)
  fence syncscope("singlethread") acq_rel
  ret i64 %result
}

define i64 @__gpukernel_active_lanes_at(i32 %site) alwaysinline convergent {
  %active_lanes = call ptr @runtime_function(i32 5)
  %state = call ptr @block_pointer(i32 1)
  %number = call i32 @site_number(i32 %site)
  %result = call i64 %active_lanes(ptr %state, i32 %number)
  ret i64 %result
}
