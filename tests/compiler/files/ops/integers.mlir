// Integer arithmetic.
// types: i8 i16 i32 i64
// run: run 1 1 a=-7 b=3 c=20
gpu.module @integers {
  gpu.func @run(%a: !T, %b: !T, %c: !T) kernel {
    %addi = arith.addi %a, %b : !T
    vector.print %addi : !T  // prints: -4
    %subi = arith.subi %a, %b : !T
    vector.print %subi : !T  // prints: -10
    %muli = arith.muli %a, %b : !T
    vector.print %muli : !T  // prints: -21
    %divsi = arith.divsi %a, %b : !T
    vector.print %divsi : !T  // prints: -2
    %remsi = arith.remsi %a, %b : !T
    vector.print %remsi : !T  // prints: -1
    %ceildivsi = arith.ceildivsi %a, %b : !T
    vector.print %ceildivsi : !T  // prints: -2
    %floordivsi = arith.floordivsi %a, %b : !T
    vector.print %floordivsi : !T  // prints: -3
    %andi = arith.andi %a, %b : !T
    vector.print %andi : !T  // prints: 1
    %ori = arith.ori %a, %b : !T
    vector.print %ori : !T  // prints: -5
    %xori = arith.xori %a, %b : !T
    vector.print %xori : !T  // prints: -6
    %shli = arith.shli %a, %b : !T
    vector.print %shli : !T  // prints: -56
    %shrsi = arith.shrsi %a, %b : !T
    vector.print %shrsi : !T  // prints: -1
    %maxsi = arith.maxsi %a, %b : !T
    vector.print %maxsi : !T  // prints: 3
    %minsi = arith.minsi %a, %b : !T
    vector.print %minsi : !T  // prints: -7
    %maxui = arith.maxui %a, %b : !T
    vector.print %maxui : !T  // prints: -7
    %minui = arith.minui %a, %b : !T
    vector.print %minui : !T  // prints: 3
    %divui = arith.divui %c, %b : !T
    vector.print %divui : !T  // prints: 6
    %remui = arith.remui %c, %b : !T
    vector.print %remui : !T  // prints: 2
    %ceildivui = arith.ceildivui %c, %b : !T
    vector.print %ceildivui : !T  // prints: 7
    %shrui = arith.shrui %c, %b : !T
    vector.print %shrui : !T  // prints: 2
    %is_below = arith.cmpi ult, %a, %b : !T
    vector.print %is_below : i1  // prints: 0
    %chosen = arith.select %is_below, %a, %b : !T
    vector.print %chosen : !T  // prints: 3

    %absi = math.absi %a : !T
    vector.print %absi : !T  // prints: 7
    %ctlz = math.ctlz %a : !T
    vector.print %ctlz : !T  // prints: 0
    %cttz = math.cttz %c : !T
    vector.print %cttz : !T  // prints: 2
    %ctpop = math.ctpop %c : !T
    vector.print %ctpop : !T  // prints: 2
    %power = math.ipowi %b, %b : !T
    vector.print %power : !T  // prints: 27
    %fraction = math.ipowi %b, %a : !T
    vector.print %fraction : !T  // prints: 0

    %sum, %carry = arith.addui_extended %a, %c : !T, i1
    vector.print %carry : i1  // prints: 1
    %low, %high = arith.mulsi_extended %a, %b : !T
    vector.print %high : !T  // prints: -1
    %unsigned_low, %unsigned_high = arith.mului_extended %a, %b : !T
    vector.print %unsigned_high : !T  // prints: 2
    gpu.return
  }
}
