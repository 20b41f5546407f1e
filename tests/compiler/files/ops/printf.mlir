// Each value takes the width that its conversion reads, whatever its own.
// also build: sm_80
// ir: store i32
// CHECK-NEXT: getelementptr
// CHECK-NEXT: store i64
// run: run 1 1 small=-2 at=7 x=0.5
gpu.module @printf {
  gpu.func @run(%small: i8, %at: index, %x: f16) kernel {
    gpu.printf "100%% plain\n"  // prints: 100% plain
    gpu.printf "%d %ld %u\n", %at, %small, %small : index, i8, i8  // prints: 7 -2 254
    gpu.printf "[%6.2f] [%-3x] \"größe\"\n", %x, %at : f16, index  // prints: [  0.50] [7  ] "größe"
    vector.print str "done\n"  // prints: done
    gpu.return
  }
}
