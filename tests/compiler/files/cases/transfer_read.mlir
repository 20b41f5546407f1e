// Every target. One thread, x = [1, 2, 3]: x[0] = 6, since reads past the end give the padding.
// run: run 1 1 x=1,2,3
// gives: x 6 2 3
gpu.module @transfer_read {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %pad = arith.constant 0.0 : f32
    %four = vector.transfer_read %x[%i], %pad : memref<?xf32>, vector<4xf32>
    %r = vector.reduction <add>, %four : vector<4xf32> into f32
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
