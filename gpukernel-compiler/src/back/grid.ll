; The barrier for a whole grid. DEVICE_SCOPE is filled in.
;
; Together the blocks add 2^31, so the count's top bit flips when the last has come, and its other
; bits are then 0 again for the next barrier.

@__gpukernel_arrivals = addrspace(1) global i32 0

declare void @__gpukernel_barrier() convergent
POSITIONS

define void @__gpukernel_grid_barrier() alwaysinline convergent {
  call void @__gpukernel_barrier()
  %thread.x = call i32 @__gpukernel_thread_id_x()
  %thread.y = call i32 @__gpukernel_thread_id_y()
  %thread.z = call i32 @__gpukernel_thread_id_z()
  %thread.xy = or i32 %thread.x, %thread.y
  %thread = or i32 %thread.xy, %thread.z
  %leads = icmp eq i32 %thread, 0
  br i1 %leads, label %arrive, label %done
arrive:
  %block.x = call i32 @__gpukernel_block_id_x()
  %block.y = call i32 @__gpukernel_block_id_y()
  %block.z = call i32 @__gpukernel_block_id_z()
  %block.xy = or i32 %block.x, %block.y
  %block = or i32 %block.xy, %block.z
  %is_first = icmp eq i32 %block, 0
  %grid.x = call i32 @__gpukernel_grid_dim_x()
  %grid.y = call i32 @__gpukernel_grid_dim_y()
  %grid.z = call i32 @__gpukernel_grid_dim_z()
  %grid.xy = mul i32 %grid.x, %grid.y
  %blocks = mul i32 %grid.xy, %grid.z
  %rest = sub i32 u0x80000001, %blocks
  %share = select i1 %is_first, i32 %rest, i32 1
  fence syncscope("DEVICE_SCOPE") acq_rel
  %before = atomicrmw add ptr addrspace(1) @__gpukernel_arrivals, i32 %share syncscope("DEVICE_SCOPE") monotonic
  br label %wait
wait:
  %now = load atomic i32, ptr addrspace(1) @__gpukernel_arrivals syncscope("DEVICE_SCOPE") monotonic, align 4
  %changes = xor i32 %now, %before
  %has_flipped = icmp slt i32 %changes, 0
  br i1 %has_flipped, label %leave, label %wait
leave:
  fence syncscope("DEVICE_SCOPE") acq_rel
  br label %done
done:
  call void @__gpukernel_barrier()
  ret void
}
