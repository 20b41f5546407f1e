; The device interface on NVIDIA's chips. What is one special register is added to it.

define i64 @__gpukernel_shared_to_generic(i32 %address) alwaysinline {
  %shared = inttoptr i32 %address to ptr addrspace(3)
  %generic = addrspacecast ptr addrspace(3) %shared to ptr
  %result = ptrtoint ptr %generic to i64
  ret i64 %result
}

define i1 @__gpukernel_is_shared(i64 %address) alwaysinline {
  %generic = inttoptr i64 %address to ptr
  %result = call i1 @llvm.nvvm.isspacep.shared(ptr %generic)
  ret i1 %result
}

define i1 @__gpukernel_is_global(i64 %address) alwaysinline {
  %generic = inttoptr i64 %address to ptr
  %result = call i1 @llvm.nvvm.isspacep.global(ptr %generic)
  ret i1 %result
}

define i64 @__gpukernel_clock() alwaysinline {
  %result = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  ret i64 %result
}

define void @__gpukernel_barrier() alwaysinline convergent {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

define void @__gpukernel_subgroup_barrier(i64 %lanes) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}

; The last operand of a shuffle is the furthest lane that it may read.

define i32 @__gpukernel_shuffle_idx(i64 %lanes, i32 %value, i32 %lane) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  %result = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %value, i32 %lane, i32 31)
  ret i32 %result
}

define i32 @__gpukernel_shuffle_xor(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  %result = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 %mask, i32 %value, i32 %distance, i32 31)
  ret i32 %result
}

define i32 @__gpukernel_shuffle_up(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  %result = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 %mask, i32 %value, i32 %distance, i32 0)
  ret i32 %result
}

define i32 @__gpukernel_shuffle_down(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  %result = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 %mask, i32 %value, i32 %distance, i32 31)
  ret i32 %result
}

define i64 @__gpukernel_ballot(i64 %lanes, i1 %vote) alwaysinline convergent {
  %mask = trunc i64 %lanes to i32
  %votes = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %vote)
  %result = zext i32 %votes to i64
  ret i64 %result
}

define i64 @__gpukernel_active_lanes() alwaysinline convergent {
  %lanes = call i32 @llvm.nvvm.activemask()
  %result = zext i32 %lanes to i64
  ret i64 %result
}

define i64 @__gpukernel_implied_lanes() alwaysinline convergent {
  ret i64 u0xFFFFFFFF
}

declare void @__assertfail(ptr, ptr, i32, ptr, i64) noreturn

define void @__gpukernel_assert_fail(ptr %message, ptr %file, i32 %line, ptr %function) alwaysinline {
  call void @__assertfail(ptr %message, ptr %file, i32 %line, ptr %function, i64 1)
  unreachable
}
