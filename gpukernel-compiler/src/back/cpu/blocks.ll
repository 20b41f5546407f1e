; Gives a block's shared memory the bytes that show a read before any write.
define void @__gpukernel_poison(ptr %block, i32 %static_bytes) alwaysinline {
  %static_field = getelementptr ptr, ptr %block, i32 2
  %dynamic_field = getelementptr ptr, ptr %block, i32 3
  %bytes_field = getelementptr ptr, ptr %block, i32 4
  %static = load ptr, ptr %static_field
  %dynamic = load ptr, ptr %dynamic_field
  %dynamic_bytes = load i32, ptr %bytes_field
  call void @llvm.memset.p0.i32(ptr %static, i8 -1, i32 %static_bytes, i1 false)
  %has_dynamic = icmp ne i32 %dynamic_bytes, 0
  br i1 %has_dynamic, label %fill, label %done
fill:
  call void @llvm.memset.p0.i32(ptr %dynamic, i8 -1, i32 %dynamic_bytes, i1 false)
  br label %done
done:
  ret void
}

; Moves a Block on to the next place in its grid.
define void @__gpukernel_advance(ptr %block) alwaysinline {
start:
  %ids = getelementptr i8, ptr %block, i32 36
  %sizes = getelementptr i8, ptr %block, i32 60
  br label %axis
axis:
  %index = phi i32 [ 0, %start ], [ %next, %axis ]
  %id_field = getelementptr i32, ptr %ids, i32 %index
  %size_field = getelementptr i32, ptr %sizes, i32 %index
  %id = load i32, ptr %id_field
  %size = load i32, ptr %size_field
  %moved = add i32 %id, 1
  %wraps = icmp eq i32 %moved, %size
  %new = select i1 %wraps, i32 0, i32 %moved
  store i32 %new, ptr %id_field
  %next = add i32 %index, 1
  %has_more = icmp ult i32 %next, 3
  %carries = and i1 %wraps, %has_more
  br i1 %carries, label %axis, label %done
done:
  ret void
}
