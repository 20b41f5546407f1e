// Each kind of memory that a kernel can have of its own.
#shared = #gpu.address_space<workgroup>
#private = #gpu.address_space<private>
gpu.module @allocations {
  memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>
  memref.global @counter : memref<i32, #gpu.address_space<global>> = dense<40>

  // run: globals 1 1 at=3
  gpu.func @globals(%at: index) kernel {
    %primes = memref.get_global @primes : memref<4xi32>
    %prime = memref.load %primes[%at] : memref<4xi32>
    %counter = memref.get_global @counter : memref<i32, #gpu.address_space<global>>
    %count = memref.load %counter[] : memref<i32, #gpu.address_space<global>>
    %sum = arith.addi %count, %prime : i32
    memref.store %sum, %counter[] : memref<i32, #gpu.address_space<global>>
    vector.print %sum : i32  // prints: 47
    gpu.return
  }

  // run: scratch 1 1 at=3
  gpu.func @scratch(%x: memref<4xi32>, %at: index) kernel {
    %heap = memref.alloc() : memref<4xi32>
    memref.copy %x, %heap : memref<4xi32> to memref<4xi32>
    %value = memref.alloca_scope -> i32 {
      %stack = memref.alloca() : memref<4xi32>
      memref.copy %heap, %stack : memref<4xi32> to memref<4xi32>
      %found = memref.load %stack[%at] : memref<4xi32>
      memref.alloca_scope.return %found : i32
    }
    memref.dealloc %heap : memref<4xi32>
    vector.print %value : i32  // prints: 3
    gpu.return
  }

  // Each block reverses its elements three times, through three kinds of shared memory.
  // run: reverse 2 4 shared-bytes=32
  // gives: x 3 2 1 0 7 6 5 4 8
  gpu.func @reverse(%x: memref<?xi32>)
      workgroup(%first: memref<4xi32, #shared>) private(%own: memref<4xi32, #private>) kernel {
    %c3 = arith.constant 3 : index
    %c16 = arith.constant 16 : index
    %second = memref.alloc() : memref<4xi32, #shared>
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #shared>
    %third = memref.view %bytes[%c16][] : memref<?xi8, #shared> to memref<4xi32, #shared>
    %i = gpu.global_id x
    %t = gpu.thread_id x
    %mirror = arith.subi %c3, %t : index

    %a = memref.load %x[%i] : memref<?xi32>
    memref.store %a, %first[%mirror] : memref<4xi32, #shared>
    gpu.barrier
    %b = memref.load %first[%t] : memref<4xi32, #shared>
    memref.store %b, %second[%mirror] : memref<4xi32, #shared>
    gpu.barrier
    %c = memref.load %second[%t] : memref<4xi32, #shared>
    memref.store %c, %third[%mirror] : memref<4xi32, #shared>
    gpu.barrier
    %d = memref.load %third[%t] : memref<4xi32, #shared>
    memref.store %d, %own[%t] : memref<4xi32, #private>
    %e = memref.load %own[%t] : memref<4xi32, #private>
    memref.store %e, %x[%i] : memref<?xi32>
    gpu.return
  }
}
