; Turns a part's own numbers into those of its module; joining.rs says why.

@__gpukernel_bases = external constant { i32, i32, i64 }

define internal i32 @site_number(i32 %own) alwaysinline {
  %base = load i32, ptr @__gpukernel_bases
  %number = add i32 %own, %base
  ret i32 %number
}

; Variables count down from -2, and the lowest number is for null.
define internal i32 @memory_number(i32 %own) alwaysinline {
  %field = getelementptr i32, ptr @__gpukernel_bases, i32 1
  %base = load i32, ptr %field
  %moved = sub i32 %own, %base
  %is_below = icmp slt i32 %own, -1
  %is_memory = icmp ne i32 %own, -2147483648
  %is_variable = and i1 %is_below, %is_memory
  %number = select i1 %is_variable, i32 %moved, i32 %own
  ret i32 %number
}

define internal i64 @storage_offset(i64 %own) alwaysinline {
  %field = getelementptr i64, ptr @__gpukernel_bases, i32 1
  %base = load i64, ptr %field
  %offset = add i64 %own, %base
  ret i64 %offset
}
