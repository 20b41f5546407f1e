// Memrefs that pass through control flow, calls and memory.
// also build: sm_80 opt-level=0
// no ir: {{alloca .*addrspace\(5\)}}
!tile = memref<2xi32, #gpu.address_space<workgroup>>
!view = memref<2xi32, strided<[1], offset: ?>>
gpu.module @moving_memrefs {
  // run: double_buffer 1 1 rounds=3
  gpu.func @double_buffer(%rounds: index, %one: i32) private(%own: memref<4xi32, 5>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = memref.alloc() : !tile
    %b = memref.alloc() : !tile
    memref.store %one, %a[%c0] : !tile
    %last:2 = scf.for %i = %c0 to %rounds step %c1 iter_args(%from = %a, %to = %b) -> (!tile, !tile) {
      %old = memref.load %from[%c0] : !tile
      %new = arith.addi %old, %old : i32
      memref.store %new, %to[%c0] : !tile
      memref.store %new, %own[%i] : memref<4xi32, 5>
      scf.yield %to, %from : !tile, !tile
    }
    %newest = memref.load %last#0[%c0] : !tile
    %second = memref.load %own[%c1] : memref<4xi32, 5>
    gpu.printf "%d %d\n", %newest, %second : i32, i32  // prints: 8 4
    memref.dealloc %last#1 : !tile
    gpu.return
  }

  func.func @set_last(%view: !view, %v: i32) {
    affine.store %v, %view[1] : !view
    return
  }

  // run: either 1 1 at=2 pick=0 v=9
  // gives: y 0 1 2 9
  // run: either 1 1 at=3 pick=0
  // stops: moving_memrefs.mlir:29
  // run: either 1 1 at=900000000 pick=1
  // stops: moving_memrefs.mlir:29
  gpu.func @either(%x: memref<4xi32>, %y: memref<4xi32>, %at: index, %pick: i1, %v: i32) kernel {
    %of_x = memref.subview %x[%at] [2] [1] : memref<4xi32> to !view
    %view = scf.if %pick -> !view {
      scf.yield %of_x : !view
    } else {
      %of_y = memref.subview %y[%at] [2] [1] : memref<4xi32> to !view
      scf.yield %of_y : !view
    }
    func.call @set_last(%view, %v) : (!view, i32) -> ()
    gpu.return
  }

  func.func @dynamic_bytes() -> index {
    %c0 = arith.constant 0 : index
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %count = memref.dim %bytes, %c0 : memref<?xi8, #gpu.address_space<workgroup>>
    return %count : index
  }

  // run: measure 1 1 shared-bytes=48
  gpu.func @measure() kernel {
    %count = func.call @dynamic_bytes() : () -> index
    vector.print %count : index  // prints: 48
    gpu.return
  }
}
