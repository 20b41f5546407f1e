// A tile goes through shared memory into a product with the transpose of its upper half.
// build: sm_80 gfx942 cpu
// build: gfx1100 cpu race-checks=true opt-level=0
// run: run 1 32
// gives: out 51288 120664 190040 259416 57304 134872 212440 290008 63320 149080 234840 320600 69336 163288 257240 351192 75352 177496 279640 381784 81368 191704 302040 412376 87384 205912 324440 442968 93400 220120 346840 473560
// run: warp 1 32
// gives: out 497 496 499 498 501 500 503 502 505 504 507 506 509 508 511 510 513 512 515 514 517 516 519 518 521 520 523 522 525 524 527 526
!tile = memref<16x16xf16, #gpu.address_space<workgroup>>
gpu.module @nvgpu_values {
  gpu.func @run(%in: memref<16x16xf16>, %out: memref<32xf32>) workgroup(%tile: !tile {llvm.align = 16 : i64}) kernel {
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %lane = gpu.thread_id x
    %row = arith.remui %lane, %c16 : index
    %side = arith.divui %lane, %c16 : index
    %column = arith.muli %side, %c8 : index
    %copy = nvgpu.device_async_copy %in[%row, %column], %tile[%row, %column], 8 {bypassL1} : memref<16x16xf16> to !tile
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    gpu.barrier

    %a = nvgpu.ldmatrix %tile[%row, %column] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x2xf16>
    %upper_row = arith.remui %lane, %c8 : index
    %upper_column = arith.andi %lane, %c8 : index
    %b = nvgpu.ldmatrix %tile[%upper_row, %upper_column] {numTiles = 2 : i32, transpose = false} : !tile -> vector<2x2xf16>
    %zeros = arith.constant dense<0.0> : vector<2x2xf32>
    %d = nvgpu.mma.sync(%a, %b, %zeros) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
    %last = vector.extract %d[1, 1] : f32 from vector<2x2xf32>
    memref.store %last, %out[%lane] : memref<32xf32>
    gpu.return
  }

  gpu.func @warp(%out: memref<32xi32>) kernel {
    %all = arith.constant -1 : i32
    %one = arith.constant 1 : i32
    %last = arith.constant 31 : i32
    %lane = nvvm.read.ptx.sreg.laneid : i32
    %sum = nvvm.redux.sync add %lane, %all : i32 -> i32
    %other = nvvm.shfl.sync bfly %all, %lane, %one, %last : i32 -> i32
    nvvm.barrier0
    %both = llvm.inline_asm "add.s32 $0, $1, $2;", "=r,r,r" %sum, %other : (i32, i32) -> i32
    %at = gpu.thread_id x
    memref.store %both, %out[%at] : memref<32xi32>
    gpu.return
  }
}
