// `noalias` does not let a thread keep what another writes before a barrier.
// also build: sm_80
// code: ld.global
// CHECK: bar.sync
// CHECK: st.global
// CHECK: bar.sync
// CHECK: ld.global
// run: run 1 2 x=5,5
// gives: x 6 6
gpu.module @noalias_barrier {
  gpu.func @run(%x: memref<?xi32> {llvm.noalias}) kernel {
    %c0 = arith.constant 0 : index
    %one = arith.constant 1 : i32
    %t = gpu.thread_id x
    %before = memref.load %x[%c0] : memref<?xi32>
    gpu.barrier
    %is_first = arith.cmpi eq, %t, %c0 : index
    %next = arith.addi %before, %one : i32
    scf.if %is_first {
      memref.store %next, %x[%c0] : memref<?xi32>
    }
    gpu.barrier
    %after = memref.load %x[%c0] : memref<?xi32>
    scf.if %is_first {} else {
      memref.store %after, %x[%t] : memref<?xi32>
    }
    gpu.return
  }
}
