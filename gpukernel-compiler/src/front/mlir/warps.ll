; The device interface for a subgroup of 32 lanes, within one of 64.

declare i32 @__gpukernel_lane_id()
declare i64 @__gpukernel_active_lanes() convergent
declare i64 @__gpukernel_implied_lanes() convergent
declare void @__gpukernel_subgroup_barrier(i64) convergent
declare i64 @__gpukernel_ballot(i64, i1) convergent
declare i32 @__gpukernel_shuffle_idx(i64, i32, i32) convergent

define internal i64 @warp.start() alwaysinline {
  %lane = call i32 @__gpukernel_lane_id()
  %start = and i32 %lane, 32
  %wide = zext i32 %start to i64
  ret i64 %wide
}

define internal i64 @warp.in_subgroup(i64 %lanes) alwaysinline {
  %start = call i64 @warp.start()
  %own = and i64 %lanes, 4294967295
  %moved = shl i64 %own, %start
  ret i64 %moved
}

define internal i64 @warp.own_part(i64 %lanes) alwaysinline {
  %start = call i64 @warp.start()
  %moved = lshr i64 %lanes, %start
  %own = and i64 %moved, 4294967295
  ret i64 %own
}

define i32 @warp.__gpukernel_lane_id() alwaysinline {
  %lane = call i32 @__gpukernel_lane_id()
  %own = and i32 %lane, 31
  ret i32 %own
}

define i64 @warp.__gpukernel_active_lanes() alwaysinline convergent {
  %all = call i64 @__gpukernel_active_lanes()
  %own = call i64 @warp.own_part(i64 %all)
  ret i64 %own
}

define i64 @warp.__gpukernel_ballot(i64 %lanes, i1 %vote) alwaysinline convergent {
  %among = call i64 @warp.in_subgroup(i64 %lanes)
  %all = call i64 @__gpukernel_ballot(i64 %among, i1 %vote)
  %own = call i64 @warp.own_part(i64 %all)
  ret i64 %own
}

define i32 @warp.__gpukernel_shuffle_idx(i64 %lanes, i32 %value, i32 %other) alwaysinline convergent {
  %among = call i64 @warp.in_subgroup(i64 %lanes)
  %lane = call i32 @__gpukernel_lane_id()
  %start = and i32 %lane, 32
  %place = and i32 %other, 31
  %from = or i32 %start, %place
  %result = call i32 @__gpukernel_shuffle_idx(i64 %among, i32 %value, i32 %from)
  ret i32 %result
}

define i64 @warp.__gpukernel_implied_lanes() alwaysinline convergent {
  %all = call i64 @__gpukernel_implied_lanes()
  %own = call i64 @warp.own_part(i64 %all)
  ret i64 %own
}

define void @warp.__gpukernel_subgroup_barrier(i64 %lanes) alwaysinline convergent {
  %among = call i64 @warp.in_subgroup(i64 %lanes)
  call void @__gpukernel_subgroup_barrier(i64 %among)
  ret void
}
