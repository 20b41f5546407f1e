// build: sm_80
// code: cp.async.cg.shared.global
// code: ldmatrix.sync
// code: mma.sync.aligned.m16n8k16
// code: rcp.approx.ftz
// code: mbarrier.test_wait
// build: gfx1100 cpu
// build: gfx942
// fails: two warps share a wave of 64
#shared = #gpu.address_space<workgroup>
!barriers = !nvgpu.mbarrier.group<memorySpace = #shared>
gpu.module @nvgpu_ampere {
  gpu.func @run(%in: memref<16x16xf16>, %out: memref<2x2xf16>, %x: vector<2xf32>)
      workgroup(%tile: memref<16x16xf16, #shared>) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %copy = nvgpu.device_async_copy %in[%c0, %c0], %tile[%c0, %c0], 8 {bypassL1} : memref<16x16xf16> to memref<16x16xf16, #shared>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group

    %barrier = nvgpu.mbarrier.create -> !barriers
    nvgpu.mbarrier.init %barrier[%c0], %c32 : !barriers
    %early = nvgpu.mbarrier.arrive.nocomplete %barrier[%c0], %c32 : !barriers -> !nvgpu.mbarrier.token
    %token = nvgpu.mbarrier.arrive %barrier[%c0] : !barriers -> !nvgpu.mbarrier.token
    %is_done = nvgpu.mbarrier.test.wait %barrier[%c0], %token : !barriers, !nvgpu.mbarrier.token
    %address = nvgpu.mbarrier.get %barrier[%c0] : !barriers -> i32

    %a = nvgpu.ldmatrix %tile[%c0, %c0] {numTiles = 4 : i32, transpose = false} : memref<16x16xf16, #shared> -> vector<4x2xf16>
    %b = nvgpu.ldmatrix %tile[%c0, %c0] {numTiles = 2 : i32, transpose = true} : memref<16x16xf16, #shared> -> vector<2x2xf16>
    %dense = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    vector.store %dense, %out[%c0, %c0] : memref<2x2xf16>, vector<2x2xf16>
    %inverse = nvgpu.rcp %x {rounding = approx, ftz} : vector<2xf32>
    vector.print %inverse : vector<2xf32>
    gpu.printf "%d %d\n", %is_done, %address : i1, i32
    gpu.return
  }
}
