// Memory whose size is known only at run time.
// build: sm_80 cpu
// build: gfx942
// fails: `memref.(re)?alloc` cannot be compiled for gfx942
// fails: this chip has no heap
// run: run 1 1 x=5,6 n=9
gpu.module @heap {
  gpu.func @run(%x: memref<?xi32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %length = memref.dim %x, %c0 : memref<?xi32>
    %small = memref.alloc(%length) : memref<?xi32>
    memref.copy %x, %small : memref<?xi32> to memref<?xi32>
    %large = memref.realloc %small(%n) : memref<?xi32> to memref<?xi32>
    %kept = memref.load %large[%c1] : memref<?xi32>
    vector.print %kept : i32  // prints: 6
    memref.dealloc %large : memref<?xi32>
    gpu.return
  }
}
