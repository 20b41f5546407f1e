// The real part is the low half.
// run: run 1 1 z=1,2
gpu.module @complex_bits {
  gpu.func @run(%z: complex<f32>) kernel {
    %bits = complex.bitcast %z : complex<f32> to i64
    gpu.printf "%llx\n", %bits : i64  // prints: 400000003f800000
    %back = complex.bitcast %bits : i64 to complex<f32>
    %im = complex.im %back : complex<f32>
    vector.print %im : f32  // prints: 2
    gpu.return
  }
}
