// Every target. With all ones in x, each element becomes the subgroup size.
// also build: gfx1030 gfx1100 gfx1201 cpu wave64=true
// run: run 1 128 x=128*1
// gives on 32: x 128*32
// gives on 64: x 128*64
gpu.module @subgroup_reduce {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %r = gpu.subgroup_reduce add %v uniform : (f32) -> f32
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
