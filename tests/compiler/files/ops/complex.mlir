// Complex numbers.
// types: f16 bf16 f32 f64
// run: run 1 1 parts=0.75,0.5 w=1.5,-0.25 n=2
gpu.module @complex {
  func.func @show(%z: complex<!T>) {
    %re = complex.re %z : complex<!T>
    %im = complex.im %z : complex<!T>
    gpu.printf "%g %g\n", %re, %im : !T, !T
    func.return
  }

  gpu.func @run(%parts: memref<1xcomplex<!T>>, %w: complex<!T>, %n: i32) kernel {
    %c0 = arith.constant 0 : index
    %z = memref.load %parts[%c0] : memref<1xcomplex<!T>>
    %add = complex.add %z, %w : complex<!T>
    func.call @show(%add) : (complex<!T>) -> ()  // prints: 2.25 0.25
    %sub = complex.sub %z, %w : complex<!T>
    func.call @show(%sub) : (complex<!T>) -> ()  // prints: -0.75 0.75
    %mul = complex.mul %z, %w : complex<!T>
    func.call @show(%mul) : (complex<!T>) -> ()  // prints: 1.25 0.5625
    %div = complex.div %z, %w : complex<!T>
    func.call @show(%div) : (complex<!T>) -> ()  // prints: 0.432432 0.405405
    %pow = complex.pow %z, %w : complex<!T>
    func.call @show(%pow) : (complex<!T>) -> ()  // prints: 0.610008 0.781399
    %atan2 = complex.atan2 %z, %w : complex<!T>
    func.call @show(%atan2) : (complex<!T>) -> ()  // prints: 0.463648 0.346574
    %neg = complex.neg %z : complex<!T>
    func.call @show(%neg) : (complex<!T>) -> ()  // prints: -0.75 -0.5
    %conj = complex.conj %z : complex<!T>
    func.call @show(%conj) : (complex<!T>) -> ()  // prints: 0.75 -0.5
    %sign = complex.sign %z : complex<!T>
    func.call @show(%sign) : (complex<!T>) -> ()  // prints: 0.83205 0.5547
    %sqrt = complex.sqrt %z : complex<!T>
    func.call @show(%sqrt) : (complex<!T>) -> ()  // prints: 0.908677 0.275125
    %rsqrt = complex.rsqrt %z : complex<!T>
    func.call @show(%rsqrt) : (complex<!T>) -> ()  // prints: 1.00809 -0.305224
    %exp = complex.exp %z : complex<!T>
    func.call @show(%exp) : (complex<!T>) -> ()  // prints: 1.85784 1.01494
    %expm1 = complex.expm1 %z : complex<!T>
    func.call @show(%expm1) : (complex<!T>) -> ()  // prints: 0.857842 1.01494
    %log1p = complex.log1p %z : complex<!T>
    func.call @show(%log1p) : (complex<!T>) -> ()  // prints: 0.598852 0.2783
    %sin = complex.sin %z : complex<!T>
    func.call @show(%sin) : (complex<!T>) -> ()  // prints: 0.768634 0.38128
    %cos = complex.cos %z : complex<!T>
    func.call @show(%cos) : (complex<!T>) -> ()  // prints: 0.825071 -0.355199
    %tan = complex.tan %z : complex<!T>
    func.call @show(%tan) : (complex<!T>) -> ()  // prints: 0.618096 0.728212
    %tanh = complex.tanh %z : complex<!T>
    func.call @show(%tanh) : (complex<!T>) -> ()  // prints: 0.736084 0.290893
    %log = complex.log %w : complex<!T>
    func.call @show(%log) : (complex<!T>) -> ()  // prints: 0.419165 -0.165149
    %powi = complex.powi %w, %n : complex<!T>, i32
    func.call @show(%powi) : (complex<!T>) -> ()  // prints: 2.1875 -0.75
    %abs = complex.abs %z : complex<!T>
    vector.print %abs : !T  // prints: 0.901388
    %angle = complex.angle %z : complex<!T>
    vector.print %angle : !T  // prints: 0.588003
    %create = complex.create %abs, %angle : complex<!T>
    func.call @show(%create) : (complex<!T>) -> ()  // prints: 0.901388 0.588003
    %same = complex.constant [0.75 : !T, 0.5 : !T] : complex<!T>
    %equal = complex.eq %z, %same : complex<!T>
    vector.print %equal : i1  // prints: 1
    %unequal = complex.neq %z, %same : complex<!T>
    vector.print %unequal : i1  // prints: 0
    gpu.return
  }
}
