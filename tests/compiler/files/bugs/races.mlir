// Accesses that nothing orders, and reads of shared memory that nothing wrote.
// build: cpu race-checks=true
// build: cpu race-checks=true opt-level=0
!Cells = memref<8xindex, #gpu.address_space<workgroup>>
gpu.module @races {
  // run: no_barrier 1 8
  // stops: mlir@write: data race in shared memory: .* the read at races.mlir@read by thread
  gpu.func @no_barrier(%y: memref<?xindex>) workgroup(%cells: !Cells) kernel {
    %i = gpu.thread_id x
    %last = arith.constant 7 : index
    %other = arith.subi %last, %i : index
    memref.store %i, %cells[%i] : !Cells // @write
    %value = memref.load %cells[%other] : !Cells // @read
    memref.store %value, %y[%i] : memref<?xindex>
    gpu.return
  }

  // run: half_written 1 4
  // stops: mlir@unwritten: a read of uninitialised shared memory
  // run: half_written 1 8
  // gives: y 7 6 5
  gpu.func @half_written(%y: memref<?xindex>) workgroup(%cells: !Cells) kernel {
    %i = gpu.thread_id x
    %last = arith.constant 7 : index
    %other = arith.subi %last, %i : index
    memref.store %i, %cells[%i] : !Cells
    gpu.barrier
    %value = memref.load %cells[%other] : !Cells // @unwritten
    memref.store %value, %y[%i] : memref<?xindex>
    gpu.return
  }

  // run: no_atomic 1 2
  // stops: mlir@load: data race in `total`: .* the write at races.mlir@store by thread \[0, 0, 0\] \(
  // run: no_atomic 2 1
  // stops: mlir@load: data race in `total`: .* of block \[0, 0, 0\]
  gpu.func @no_atomic(%total: memref<i32>, %n: i32) kernel {
    %old = memref.load %total[] : memref<i32> // @load
    %new = arith.addi %old, %n : i32
    memref.store %new, %total[] : memref<i32> // @store
    gpu.return
  }
}
