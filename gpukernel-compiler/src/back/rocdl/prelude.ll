; The device interface on AMD's chips. SUBGROUP_SIZE is filled in, and `prelude.rs` adds the rest.

define i32 @__gpukernel_lane_id() alwaysinline {
  %low = call range(i32 0, 33) i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %both = call range(i32 0, 64) i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %is_wide = icmp eq i32 SUBGROUP_SIZE, 64
  %lane = select i1 %is_wide, i32 %both, i32 %low
  %is_lane = icmp ult i32 %lane, SUBGROUP_SIZE
  call void @llvm.assume(i1 %is_lane)
  ret i32 %lane
}

; Every such variable starts where the kernel's static shared memory ends, whichever function asks.
@__gpukernel_shared_end = external addrspace(3) global [0 x i8]

; The dispatch packet has the whole size of the group segment at byte 28.
define i32 @__gpukernel_dynamic_shared_bytes() alwaysinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr i8, ptr addrspace(4) %packet, i64 28
  %whole = load i32, ptr addrspace(4) %field, !invariant.load !{}
  %static = ptrtoint ptr addrspace(3) @__gpukernel_shared_end to i32
  %result = sub i32 %whole, %static
  ret i32 %result
}

define i64 @__gpukernel_shared_to_generic(i32 %address) alwaysinline {
  %shared = inttoptr i32 %address to ptr addrspace(3)
  %generic = addrspacecast ptr addrspace(3) %shared to ptr
  %result = ptrtoint ptr %generic to i64
  ret i64 %result
}

define i1 @__gpukernel_is_shared(i64 %address) alwaysinline {
  %generic = inttoptr i64 %address to ptr
  %result = call i1 @llvm.amdgcn.is.shared(ptr %generic)
  ret i1 %result
}

define i1 @__gpukernel_is_global(i64 %address) alwaysinline {
  %generic = inttoptr i64 %address to ptr
  %is_shared = call i1 @llvm.amdgcn.is.shared(ptr %generic)
  %is_private = call i1 @llvm.amdgcn.is.private(ptr %generic)
  %is_either = or i1 %is_shared, %is_private
  %result = xor i1 %is_either, true
  ret i1 %result
}

; On some chips the count of cycles has only 20 bits.
define i64 @__gpukernel_clock() alwaysinline {
  %result = call i64 @llvm.readsteadycounter()
  ret i64 %result
}

define void @__gpukernel_barrier() alwaysinline convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

; A wave runs in lockstep, so the lanes that take part are the ones that are here.

define void @__gpukernel_subgroup_barrier(i64 %lanes) alwaysinline convergent {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

define i64 @__gpukernel_ballot(i64 %lanes, i1 %vote) alwaysinline convergent {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  %result = and i64 %votes, %lanes
  ret i64 %result
}

define i64 @__gpukernel_active_lanes() alwaysinline convergent {
  %result = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  ret i64 %result
}

define i64 @__gpukernel_implied_lanes() alwaysinline convergent {
  %result = call i64 @__gpukernel_active_lanes()
  ret i64 %result
}

define i32 @__gpukernel_shuffle_idx(i64 %lanes, i32 %value, i32 %lane) alwaysinline convergent {
  %result = call i32 @read_lane(i32 %value, i32 %lane)
  ret i32 %result
}

define internal i32 @permute(i32 %value, i32 %lane) alwaysinline convergent {
  %byte = shl i32 %lane, 2
  %result = call i32 @llvm.amdgcn.ds.bpermute(i32 %byte, i32 %value)
  ret i32 %result
}

; For chips on which `permute` stays within its half of a wave of 64. If any lane wants the other
; half, each lane that is here is read in turn.
define internal i32 @read_each_lane(i32 %value, i32 %lane) alwaysinline convergent {
  %own = call i32 @__gpukernel_lane_id()
  %distance = xor i32 %own, %lane
  %crosses = icmp uge i32 %distance, 32
  %crossing = call i64 @llvm.amdgcn.ballot.i64(i1 %crosses)
  %all_stay = icmp eq i64 %crossing, 0
  br i1 %all_stay, label %within_halves, label %start
within_halves:
  %near = call i32 @permute(i32 %value, i32 %lane)
  ret i32 %near
start:
  %here = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %wanted = and i32 %lane, 63
  br label %next
next:
  %left = phi i64 [ %here, %start ], [ %rest, %next ]
  %so_far = phi i32 [ %value, %start ], [ %result, %next ]
  %lowest = call i64 @llvm.cttz.i64(i64 %left, i1 true)
  %from = trunc i64 %lowest to i32
  %theirs = call i32 @llvm.amdgcn.readlane.i32(i32 %value, i32 %from)
  %is_wanted = icmp eq i32 %from, %wanted
  %result = select i1 %is_wanted, i32 %theirs, i32 %so_far
  %less = add i64 %left, -1
  %rest = and i64 %left, %less
  %is_done = icmp eq i64 %rest, 0
  br i1 %is_done, label %done, label %next
done:
  ret i32 %result
}

; Printing the message would need ROCm's library, so a failed assertion only traps.
define void @__gpukernel_assert_fail(ptr %message, ptr %file, i32 %line, ptr %function) alwaysinline {
  call void @llvm.trap()
  unreachable
}
