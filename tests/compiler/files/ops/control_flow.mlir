// Loops, branches and calls.
gpu.module @control_flow {
  // run: structured 1 1 n=5
  gpu.func @structured(%x: memref<?xi32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %c0) -> index {
      %next = arith.addi %so_far, %i : index
      scf.yield %next : index
    }
    vector.print %sum : index  // prints: 10

    %power = scf.while (%value = %c1) : (index) -> index {
      %is_small = arith.cmpi ult, %value, %n : index
      scf.condition(%is_small) %value : index
    } do {
    ^double(%value: index):
      %twice = arith.addi %value, %value : index
      scf.yield %twice : index
    }
    vector.print %power : index  // prints: 8

    %case = scf.index_switch %n -> index
    case 4 { scf.yield %c0 : index }
    case 5 { scf.yield %sum : index }
    default {
      %unknown = ub.poison : index
      scf.yield %unknown : index
    }
    %is_sum = arith.cmpi eq, %case, %sum : index
    %chosen = scf.execute_region -> index {
      %either = scf.if %is_sum -> index { scf.yield %n : index } else { scf.yield %c0 : index }
      scf.yield %either : index
    }
    vector.print %chosen : index  // prints: 5

    %total = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c1) -> index {
      scf.reduce(%i : index) {
      ^add(%a: index, %b: index):
        %both = arith.addi %a, %b : index
        scf.reduce.return %both : index
      }
    }
    vector.print %total : index  // prints: 11

    // gives: x 7 7 7 7 7 5
    %seven = arith.constant 7 : i32
    scf.forall (%i) in (%n) {
      memref.store %seven, %x[%i] : memref<?xi32>
      scf.forall.in_parallel {}
    }
    gpu.return
  }

  // run: unstructured 1 1 n=2
  gpu.func @unstructured(%n: i32) kernel {
    %one = arith.constant 1 : i32
    %is_positive = arith.cmpi sge, %n, %one : i32
    cf.cond_br %is_positive, ^switch, ^never
  ^switch:
    cf.switch %n : i32, [default: ^done(%n : i32), 2: ^two]
  ^two:
    cf.br ^done(%one : i32)
  ^never:
    ub.unreachable
  ^done(%result: i32):
    vector.print %result : i32  // prints: 1
    gpu.return
  }

  func.func @fibonacci(%n: i32) -> i32 {
    %one = arith.constant 1 : i32
    %is_small = arith.cmpi sle, %n, %one : i32
    %result = scf.if %is_small -> i32 {
      scf.yield %n : i32
    } else {
      %less = arith.subi %n, %one : i32
      %least = arith.subi %less, %one : i32
      %a = func.call @fibonacci(%less) : (i32) -> i32
      %b = func.call @fibonacci(%least) : (i32) -> i32
      %sum = arith.addi %a, %b : i32
      scf.yield %sum : i32
    }
    func.return %result : i32
  }

  func.func @plus_block(%n: i32) -> i32 {
    %width = gpu.block_dim x
    %int = arith.index_cast %width : index to i32
    %sum = arith.addi %n, %int : i32
    func.return %sum : i32
  }

  func.func @ends(%x: memref<?xi32>) -> (i32, index) {
    %c0 = arith.constant 0 : index
    %first = memref.load %x[%c0] : memref<?xi32>
    %length = memref.dim %x, %c0 : memref<?xi32>
    func.return %first, %length : i32, index
  }

  // run: calls 1 1 x=10,0,0 pick=0
  gpu.func @calls(%x: memref<?xi32>, %pick: i1) kernel {
    %first, %length = func.call @ends(%x) : (memref<?xi32>) -> (i32, index)
    vector.print %length : index  // prints: 3
    %number = func.call @fibonacci(%first) : (i32) -> i32
    vector.print %number : i32  // prints: 55

    %f = func.constant @fibonacci : (i32) -> i32
    %g = func.constant @plus_block : (i32) -> i32
    %either = arith.select %pick, %f, %g : (i32) -> i32
    %called = func.call_indirect %either(%first) : (i32) -> i32
    vector.print %called : i32  // prints: 11
    gpu.return
  }
}
