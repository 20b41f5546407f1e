// MLIR leaves open which side of a strided DMA has the stride, and no chip has such an engine.
// build: sm_80 gfx942 cpu
// refuses: memref.dma_
gpu.module @transfers {
  gpu.func @run(%x: memref<16xf32>, %y: memref<16xf32>, %at: index) kernel {
    %tag = memref.alloca() : memref<1xi32>
    memref.dma_start %x[%at], %y[%at], %at, %tag[%at] : memref<16xf32>, memref<16xf32>, memref<1xi32>
    memref.dma_wait %tag[%at], %at : memref<1xi32>
    gpu.return
  }
}
