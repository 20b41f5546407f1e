!shared = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<?xi32, #gpu.address_space<workgroup>>
!private = memref<4xi32, #gpu.address_space<private>>

gpu.module @template {
  // Row i of out is thread i's subgroup size, its neighbour's value and its subgroup's sum.
  gpu.func @lanes(%x: memref<?xi32> {llvm.readonly}, %out: memref<?x3xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32
    %i = gpu.global_id x
    %size = gpu.subgroup_size : index
    %width = arith.index_cast %size : index to i32
    %value = memref.load %x[%i] : memref<?xi32>
    %neighbour, %valid = gpu.shuffle xor %value, %one, %width : i32
    %sum = gpu.subgroup_reduce add %value : (i32) -> i32
    memref.store %width, %out[%i, %c0] : memref<?x3xi32>
    memref.store %neighbour, %out[%i, %c1] : memref<?x3xi32>
    memref.store %sum, %out[%i, %c2] : memref<?x3xi32>
    gpu.return
  }

  // Reverses x through the far end of dynamic shared memory, which is `skip` bytes in. Each
  // thread's private copy of its index must outlast the barrier.
  gpu.func @reverse(%x: memref<?xi32>, %skip: index) private(%own: !private) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %length = memref.dim %x, %c0 : memref<?xi32>
    %i = gpu.thread_id x
    %bytes = gpu.dynamic_shared_memory : !shared
    %words = memref.view %bytes[%skip][%length] : !shared to !words
    %slot = arith.remui %i, %c4 : index
    %index = arith.index_cast %i : index to i32
    memref.store %index, %own[%slot] : !private
    %value = memref.load %x[%i] : memref<?xi32>
    memref.store %value, %words[%i] : !words
    gpu.barrier
    %kept = memref.load %own[%slot] : !private
    %own_index = arith.index_cast %kept : i32 to index
    %last = arith.subi %length, %c1 : index
    %mirror = arith.subi %last, %own_index : index
    %theirs = memref.load %words[%mirror] : !words
    memref.store %theirs, %x[%i] : memref<?xi32>
    gpu.return
  }

  // Every thread adds 1 to visits[z, y, x], by its place in the grid, and to total.
  gpu.func @visit(%visits: memref<?x?x?xi32>, %total: memref<f32>) kernel {
    %one = arith.constant 1 : i32
    %unit = arith.constant 1.0 : f32
    %x = gpu.global_id x
    %y = gpu.global_id y
    %z = gpu.global_id z
    memref.atomic_rmw addi %one, %visits[%z, %y, %x] : (i32, memref<?x?x?xi32>) -> i32
    memref.atomic_rmw addf %unit, %total[] : (f32, memref<f32>) -> f32
    gpu.return
  }

  gpu.func @greet(%x: f32) kernel {
    %block = gpu.block_id x
    %thread = gpu.thread_id x
    %root = math.sqrt %x : f32
    gpu.printf "%lld.%lld: %.2f\n", %block, %thread, %root : index, index, f32
    gpu.return
  }
}
