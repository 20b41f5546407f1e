// A kernel in the `rocdl` dialect, outside any `gpu.module`.
// build: gfx942
// code: {{v_mfma_f32_32x32x2_?f32}}
// code: ds_swizzle_b32
// code: ds_bpermute_b32
// code: v_readlane_b32
// code: v_mbcnt_lo
// code: s_barrier
// code: s_setprio 2
// code: buffer_store_dword
// code: max_flat_workgroup_size: 128
// kernels: max_threads:128
// build: gfx1100
// refuses: rocdl.mfma
// build: sm_80
// fails: is for AMD's chips alone
llvm.func @run(%out: !llvm.ptr<1>, %a: f32, %sums: vector<16xf32>, %n: i32, %bytes: i64, %vote: i1)
    attributes {rocdl.kernel, rocdl.flat_work_group_size = "1,128"} {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %no_stride = llvm.mlir.constant(0 : i16) : i16
  %pattern = llvm.mlir.constant(1055 : i32) : i32
  %thread = rocdl.workitem.id.x : i32
  %lane = rocdl.mbcnt.lo %n, %thread : (i32, i32) -> i32
  %swizzled = rocdl.ds_swizzle %lane, %pattern : (i32, i32) -> i32
  %permuted = rocdl.ds_bpermute %thread, %swizzled : (i32, i32) -> i32
  %one = rocdl.readlane %permuted, %n : (i32, i32) -> i32
  %votes = rocdl.ballot %vote : i64
  rocdl.barrier
  rocdl.s.setprio 2
  %product = rocdl.mfma.f32.32x32x2f32 %a, %a, %sums, %zero, %zero, %zero
      : (f32, f32, vector<16xf32>, i32, i32, i32) -> vector<16xf32>
  llvm.store volatile %product, %out : vector<16xf32>, !llvm.ptr<1>
  llvm.store volatile %votes, %out : i64, !llvm.ptr<1>
  %buffer = rocdl.make.buffer.rsrc %out, %no_stride, %bytes, %n : !llvm.ptr<1> to !llvm.ptr<8>
  rocdl.raw.ptr.buffer.store %one, %buffer, %thread, %zero, %zero : i32
  llvm.return
}
