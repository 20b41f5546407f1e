; What the checks of the cpu call, beside the functions of prelude.ll.

define internal ptr @argument(i32 %slot, i32 %field) alwaysinline {
  %arguments = call ptr @block_pointer(i32 9)
  %address = getelementptr [2 x i64], ptr %arguments, i32 %slot, i32 %field
  ret ptr %address
}

define i64 @__gpukernel_argument_offset(i32 %slot) alwaysinline {
  %address = call ptr @argument(i32 %slot, i32 0)
  %offset = load i64, ptr %address, !range !{i64 0, i64 u0x2000000000000000}
  ret i64 %offset
}

define i64 @__gpukernel_argument_size(i32 %slot) alwaysinline {
  %address = call ptr @argument(i32 %slot, i32 1)
  %size = load i64, ptr %address, !range !{i64 0, i64 u0x2000000000000000}
  ret i64 %size
}

define internal void @stray(i32 %site, i32 %memory, i64 %offset, i64 %size, i64 %bytes, i64 %excess) alwaysinline noreturn {
  %stray = call ptr @runtime_function(i32 7)
  %state = call ptr @block_pointer(i32 1)
  %thread = call i32 @thread_index()
  %number = call i32 @site_number(i32 %site)
  %which = call i32 @memory_number(i32 %memory)
  call void %stray(ptr %state, i32 %number, i32 %thread, i32 %which, i64 %offset, i64 %size, i64 %bytes, i64 %excess) cold noreturn
  unreachable
}

; Whether `bytes` at `offset + index * unit` lie within `size`. Only `index` changes in a loop.
define internal i1 @is_inside(i64 %offset, i64 %index, i64 %unit, i64 %bytes, i64 %size) alwaysinline {
  %units_before = udiv i64 %offset, %unit
  %skew = urem i64 %offset, %unit
  %needed = add i64 %skew, %bytes
  %size_and_one = add i64 %size, %unit
  %room = call i64 @llvm.usub.sat.i64(i64 %size_and_one, i64 %needed)
  %places = udiv i64 %room, %unit
  %place = add i64 %units_before, %index
  %fits = icmp ult i64 %place, %places
  %is_nothing = icmp eq i64 %bytes, 0
  %holds = or i1 %fits, %is_nothing
  ret i1 %holds
}

define void @__gpukernel_inside_at(i32 %site, i64 %offset, i64 %index, i64 %unit, i64 %bytes, i64 %size, i32 %memory) alwaysinline {
  %holds = call i1 @is_inside(i64 %offset, i64 %index, i64 %unit, i64 %bytes, i64 %size)
  br i1 %holds, label %done, label %failed
failed:
  %moved = mul i64 %index, %unit
  %total = add i64 %offset, %moved
  call void @stray(i32 %site, i32 %memory, i64 %total, i64 %size, i64 %bytes, i64 0)
  unreachable
done:
  ret void
}

; For a pointer whose memory is not known. `root` is the address that it is derived from.
define void @__gpukernel_loose_at(i32 %site, i64 %root, i64 %address, i64 %bytes) alwaysinline {
  %ranges = call ptr @block_pointer(i32 10)
  %index = urem i32 %site, 256
  %range = getelementptr [2 x i64], ptr %ranges, i32 %index
  %size_field = getelementptr i64, ptr %range, i32 1
  %start = load i64, ptr %range
  %size = load i64, ptr %size_field
  %offset = sub i64 %address, %start
  %is_inside = call i1 @is_inside(i64 0, i64 %offset, i64 1, i64 %bytes, i64 %size)
  %root_offset = sub i64 %root, %start
  %is_meant = icmp ule i64 %root_offset, %size
  %is_known = and i1 %is_inside, %is_meant
  br i1 %is_known, label %done, label %ask
ask:
  %locate = call ptr @runtime_function(i32 8)
  %state = call ptr @block_pointer(i32 1)
  %thread = call i32 @thread_index()
  %number = call i32 @site_number(i32 %site)
  call void %locate(ptr %state, i32 %number, i32 %thread, i64 %root, i64 %address, i64 %bytes, ptr %range) cold
  br label %done
done:
  ret void
}

define void @__gpukernel_inside_or_loose_at(i32 %site, i64 %offset, i64 %index, i64 %unit, i64 %bytes, i64 %size, i32 %memory, i64 %address) alwaysinline {
  %is_loose = icmp eq i32 %memory, -1
  br i1 %is_loose, label %loose, label %known
loose:
  %moved = mul i64 %index, %unit
  %total = add i64 %offset, %moved
  %root = sub i64 %address, %total
  call void @__gpukernel_loose_at(i32 %site, i64 %root, i64 %address, i64 %bytes)
  ret void
known:
  call void @__gpukernel_inside_at(i32 %site, i64 %offset, i64 %index, i64 %unit, i64 %bytes, i64 %size, i32 %memory)
  ret void
}

define void @__gpukernel_aligned_at(i32 %site, i64 %address, i64 %align, i64 %bytes, i32 %memory) alwaysinline {
  %excess = urem i64 %address, %align
  %is_aligned = icmp eq i64 %excess, 0
  %is_nothing = icmp eq i64 %bytes, 0
  %holds = or i1 %is_aligned, %is_nothing
  br i1 %holds, label %done, label %failed
failed:
  call void @stray(i32 %site, i32 %memory, i64 0, i64 0, i64 %bytes, i64 %excess)
  unreachable
done:
  ret void
}

define void @__gpukernel_stack_at(i32 %site, i64 %bytes) alwaysinline {
  %reserve = call ptr @runtime_function(i32 9)
  %state = call ptr @block_pointer(i32 1)
  %thread = call i32 @thread_index()
  %number = call i32 @site_number(i32 %site)
  call void %reserve(ptr %state, i32 %number, i32 %thread, i64 %bytes)
  ret void
}

define void @__gpukernel_pause_at(i32 %site, i32 %only_waits, i64 %seen) alwaysinline convergent {
  %pause = call ptr @runtime_function(i32 10)
  %state = call ptr @block_pointer(i32 1)
  %number = call i32 @site_number(i32 %site)
  call void %pause(ptr %state, i32 %number, i32 %only_waits, i64 %seen)
  ret void
}

define void @__gpukernel_touch_at(i32 %site, i32 %manner, i64 %address, i64 %bytes) alwaysinline {
  %touch = call ptr @runtime_function(i32 11)
  %state = call ptr @block_pointer(i32 1)
  %thread = call i32 @thread_index()
  %number = call i32 @site_number(i32 %site)
  call void %touch(ptr %state, i32 %number, i32 %thread, i32 %manner, i64 %address, i64 %bytes)
  ret void
}

define void @__gpukernel_order(i32 %event, i64 %lanes) alwaysinline {
  %order = call ptr @runtime_function(i32 12)
  %state = call ptr @block_pointer(i32 1)
  %thread = call i32 @thread_index()
  call void %order(ptr %state, i32 %thread, i32 %event, i64 %lanes)
  ret void
}
