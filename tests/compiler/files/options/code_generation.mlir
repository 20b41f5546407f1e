// build: sm_80 gfx942 opt-level=0
// ir: {{call .*twice}}
// build: sm_80 gfx942 cpu opt-level=3
// no ir: twice
// no ir: DILocation
// build: sm_80 gfx942 cpu debug=true
// ir: DIFile(filename: "code_generation.mlir", directory: "")
// ir: DILocation(line: 31,
// build: sm_80 target-features=+ptx84
// code: .version 8.4
// build: sm_90 target-features=+ptx70
// fails: 7\.8
// build: gfx1100
// code: workgroup_processor_mode: 1
// build: gfx1100 target-features=+cumode
// code: workgroup_processor_mode: 0
// build: gfx1100 target-features=+warp-drive
// fails: gfx1100 has no target feature `\+warp-drive`
// build: sm_80 index-bits=32
// code: .param .u32 run_param_1
// build: cpu
// run: run 1 1 n=4
// gives: out 8
gpu.module @code_generation {
  func.func @twice(%n: index) -> index {
    %sum = arith.addi %n, %n : index
    return %sum : index
  }
  gpu.func @run(%out: memref<index>, %n: index) kernel {
    %doubled = func.call @twice(%n) : (index) -> index
    memref.store %doubled, %out[] : memref<index>
    gpu.return
  }
}
