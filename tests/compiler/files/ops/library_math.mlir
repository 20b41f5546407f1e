// The math that comes from libdevice, OCML or the C library.
// types: f16 bf16 f32 f64
// run: run 1 1 x=0.75 y=2.5
gpu.module @library_math {
  gpu.func @run(%x: !T, %y: !T) kernel {
    %acos = math.acos %x : !T
    vector.print %acos : !T  // prints: 0.722734
    %asin = math.asin %x : !T
    vector.print %asin : !T  // prints: 0.848062
    %asinh = math.asinh %x : !T
    vector.print %asinh : !T  // prints: 0.693147
    %atan = math.atan %x : !T
    vector.print %atan : !T  // prints: 0.643501
    %atanh = math.atanh %x : !T
    vector.print %atanh : !T  // prints: 0.972955
    %cbrt = math.cbrt %x : !T
    vector.print %cbrt : !T  // prints: 0.90856
    %cos = math.cos %x : !T
    vector.print %cos : !T  // prints: 0.731689
    %cosh = math.cosh %x : !T
    vector.print %cosh : !T  // prints: 1.29468
    %erf = math.erf %x : !T
    vector.print %erf : !T  // prints: 0.711156
    %erfc = math.erfc %x : !T
    vector.print %erfc : !T  // prints: 0.288844
    %exp = math.exp %x : !T
    vector.print %exp : !T  // prints: 2.117
    %exp2 = math.exp2 %x : !T
    vector.print %exp2 : !T  // prints: 1.68179
    %expm1 = math.expm1 %x : !T
    vector.print %expm1 : !T  // prints: 1.117
    %log = math.log %x : !T
    vector.print %log : !T  // prints: -0.287682
    %log10 = math.log10 %x : !T
    vector.print %log10 : !T  // prints: -0.124939
    %log1p = math.log1p %x : !T
    vector.print %log1p : !T  // prints: 0.559616
    %log2 = math.log2 %x : !T
    vector.print %log2 : !T  // prints: -0.415037
    %sin = math.sin %x : !T
    vector.print %sin : !T  // prints: 0.681639
    %sinh = math.sinh %x : !T
    vector.print %sinh : !T  // prints: 0.822317
    %tan = math.tan %x : !T
    vector.print %tan : !T  // prints: 0.931596
    %tanh = math.tanh %x : !T
    vector.print %tanh : !T  // prints: 0.635149
    %acosh = math.acosh %y : !T
    vector.print %acosh : !T  // prints: 1.5668
    %atan2 = math.atan2 %x, %y : !T
    vector.print %atan2 : !T  // prints: 0.291457
    %powf = math.powf %y, %x : !T
    vector.print %powf : !T  // prints: 1.98818
    %remf = arith.remf %y, %x : !T
    vector.print %remf : !T  // prints: 0.25

    %sine, %cosine = math.sincos %x : !T
    vector.print %sine : !T  // prints: 0.681639
    vector.print %cosine : !T  // prints: 0.731689

    %grid = vector.from_elements %x, %y, %y, %x : vector<2x2x!T>
    %exps = math.exp %grid : vector<2x2x!T>
    vector.print %exps : vector<2x2x!T>  // prints: ( ( 2.117, 12.1825 ), ( 12.1825, 2.117 ) )
    %logs = math.log1p %grid : vector<2x2x!T>
    vector.print %logs : vector<2x2x!T>  // prints: ( ( 0.559616, 1.25276 ), ( 1.25276, 0.559616 ) )
    gpu.return
  }
}
