; Shuffles by distance, for a chip that can only shuffle by lane. SUBGROUP_SIZE is filled in.

define i32 @__gpukernel_shuffle_xor(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %lane = call i32 @__gpukernel_lane_id()
  %from = xor i32 %lane, %distance
  %result = call i32 @shuffle_within(i64 %lanes, i32 %value, i32 %from, i32 %lane)
  ret i32 %result
}

define i32 @__gpukernel_shuffle_up(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %lane = call i32 @__gpukernel_lane_id()
  %from = sub i32 %lane, %distance
  %result = call i32 @shuffle_within(i64 %lanes, i32 %value, i32 %from, i32 %lane)
  ret i32 %result
}

define i32 @__gpukernel_shuffle_down(i64 %lanes, i32 %value, i32 %distance) alwaysinline convergent {
  %lane = call i32 @__gpukernel_lane_id()
  %from = add i32 %lane, %distance
  %result = call i32 @shuffle_within(i64 %lanes, i32 %value, i32 %from, i32 %lane)
  ret i32 %result
}

define internal i32 @shuffle_within(i64 %lanes, i32 %value, i32 %from, i32 %lane) alwaysinline convergent {
  %exists = icmp ult i32 %from, SUBGROUP_SIZE
  %source = select i1 %exists, i32 %from, i32 %lane
  %result = call i32 @__gpukernel_shuffle_idx(i64 %lanes, i32 %value, i32 %source)
  ret i32 %result
}
