// build: gfx942
// refuses: memref.realloc
gpu.module @realloc {
  gpu.func @run(%x: memref<4xi32>) kernel {
    %larger = memref.realloc %x : memref<4xi32> to memref<8192xi32>
    %address = memref.extract_aligned_pointer_as_index %larger : memref<8192xi32> -> index
    vector.print %address : index
    gpu.return
  }
}
