// No GPU has vectors of a length that only the chip knows.
// build: sm_80 gfx942 cpu
// refuses: vector.vscale vector.scalable.
gpu.module @scalable {
  gpu.func @run(%x: vector<4xf32>) kernel {
    %factor = vector.vscale
    %zeros = arith.constant dense<0.0> : vector<[4]xf32>
    %long = vector.scalable.insert %x, %zeros[0] : vector<4xf32> into vector<[4]xf32>
    %short = vector.scalable.extract %long[0] : vector<4xf32> from vector<[4]xf32>
    vector.print %factor : index
    vector.print %short : vector<4xf32>
    gpu.return
  }
}
