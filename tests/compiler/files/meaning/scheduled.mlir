// MLIR 22's canonicaliser mixes up this loop's results (llvm/llvm-project#219456).
// also build: sm_80 gfx942
// no ir: 1000
// run: twice 1 1 limit=10
// gives: out 27
module attributes {transform.with_named_sequence} {
gpu.module @twice {
  gpu.func @twice(%limit: i32, %out: memref<1xi32>) kernel {
    %at = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %stop = arith.constant 1000 : i32
    %r:3 = scf.while (%n = %one) : (i32) -> (i32, i32, i32) {
      %go = arith.cmpi slt, %n, %limit : i32
      %next = scf.if %go -> i32 {
        %t = arith.muli %n, %three : i32
        scf.yield %t : i32
      } else {
        scf.yield %stop : i32
      }
      scf.condition(%go) %n, %next, %next : i32, i32, i32
    } do {
    ^bb0(%seen: i32, %a: i32, %b: i32):
      scf.yield %b : i32
    }
    memref.store %r#0, %out[%at] : memref<1xi32>
    gpu.return
  }
}
transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %m = transform.structured.match ops{["gpu.module"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.apply_patterns to %m { transform.apply_patterns.canonicalization } : !transform.any_op
  transform.yield
}
}
