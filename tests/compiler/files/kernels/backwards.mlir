// A view can step backwards through its buffer.
gpu.module @backwards {
  // run: fixed 1 4 x=1,2,3,4
  // gives: y 4 3 2 1
  gpu.func @fixed(%x: memref<4xf32>, %y: memref<4xf32>) kernel {
    %t = gpu.thread_id x
    %back = memref.reinterpret_cast %x to offset: [3], sizes: [4], strides: [-1] : memref<4xf32> to memref<4xf32, strided<[-1], offset: 3>>
    %v = memref.load %back[%t] : memref<4xf32, strided<[-1], offset: 3>>
    memref.store %v, %y[%t] : memref<4xf32>
    gpu.return
  }

  // run: open 1 1 x=1,2,3,4 step=-1
  // gives: y 2
  gpu.func @open(%x: memref<4xf32>, %y: memref<1xf32>, %step: index) kernel {
    %back = memref.subview %x[3] [4] [%step] : memref<4xf32> to memref<4xf32, strided<[?], offset: 3>>
    %v = affine.load %back[2] : memref<4xf32, strided<[?], offset: 3>>
    affine.store %v, %y[0] : memref<1xf32>
    gpu.return
  }
}
