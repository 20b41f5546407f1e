// Conversions between widths. A tie rounds to even.
// run: run 1 1 a=-7 x=1.5 odd=1.01171875
gpu.module @casts {
  gpu.func @run(%a: i8, %x: f32, %odd: f32) kernel {
    %wide = arith.extsi %a : i8 to i64
    vector.print %wide : i64  // prints: -7
    %positive = arith.extui %a : i8 to i32
    vector.print %positive : i32  // prints: 249
    %narrow = arith.trunci %positive : i32 to i4
    vector.print %narrow : i4  // prints: -7
    %at = arith.index_castui %a : i8 to index
    vector.print %at : index  // prints: 249
    %bits = arith.bitcast %x : f32 to i32
    vector.print %bits : i32  // prints: 1069547520

    %double = arith.extf %x : f32 to f64
    vector.print %double : f64  // prints: 1.5
    %half = arith.truncf %double : f64 to f16
    vector.print %half : f16  // prints: 1.5
    %brain = arith.truncf %odd : f32 to bf16
    vector.print %brain : bf16  // prints: 1.01562
    %brain_of_double = arith.truncf %double : f64 to bf16
    vector.print %brain_of_double : bf16  // prints: 1.5
    %single = arith.extf %brain : bf16 to f32
    vector.print %single : f32  // prints: 1.01562

    %scale = arith.constant 4.0 : f8E8M0FNU
    %scaled = arith.scaling_extf %half, %scale : f16, f8E8M0FNU to f32
    vector.print %scaled : f32  // prints: 6
    %unscaled = arith.scaling_truncf %x, %scale : f32, f8E8M0FNU to f16
    vector.print %unscaled : f16  // prints: 0.375
    %tiny = arith.truncf %x : f32 to f4E2M1FN
    %back = arith.extf %tiny : f4E2M1FN to f32
    vector.print %back : f32  // prints: 1.5
    gpu.return
  }
}
