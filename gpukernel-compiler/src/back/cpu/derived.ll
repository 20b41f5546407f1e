; The functions of the device interface that, on the cpu, only call others. They are inlined before
; the sites are numbered, so that each call is a site of its own.

declare i32 @__gpukernel_shuffle_idx(i64, i32, i32) convergent
declare i64 @__gpukernel_ballot(i64, i1) convergent
declare i64 @__gpukernel_active_lanes() convergent

define void @__gpukernel_subgroup_barrier(i64 %lanes) alwaysinline convergent {
  call i64 @__gpukernel_ballot(i64 %lanes, i1 false)
  ret void
}

define i64 @__gpukernel_implied_lanes() alwaysinline convergent {
  %result = call i64 @__gpukernel_active_lanes()
  ret i64 %result
}
