; The checks of the device interface, for a chip that makes none and tells nothing.

define void @__gpukernel_check(ptr %message, i1 %holds) alwaysinline {
  ret void
}

define void @__gpukernel_check_index(i32 %dimension, i64 %index, i64 %size) alwaysinline {
  ret void
}

define void @__gpukernel_check_view(i64 %offset, i64 %bytes, i64 %size) alwaysinline {
  ret void
}

define void @__gpukernel_panic(ptr %message, ptr %file, i32 %line) alwaysinline {
  call void @llvm.trap()
  unreachable
}
