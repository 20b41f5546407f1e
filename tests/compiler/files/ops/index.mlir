// The `index` dialect, at both widths.
// run: run 1 1 int=-7 b=3 c=20
gpu.module @index_ops {
  gpu.func @run(%int: i32, %b: index, %c: index) kernel {
    %a = index.casts %int : i32 to index
    %add = index.add %a, %b
    gpu.printf "%d\n", %add : index  // prints: -4
    %sub = index.sub %a, %b
    gpu.printf "%d\n", %sub : index  // prints: -10
    %mul = index.mul %a, %b
    gpu.printf "%d\n", %mul : index  // prints: -21
    %divs = index.divs %a, %b
    gpu.printf "%d\n", %divs : index  // prints: -2
    %rems = index.rems %a, %b
    gpu.printf "%d\n", %rems : index  // prints: -1
    %ceildivs = index.ceildivs %a, %b
    gpu.printf "%d\n", %ceildivs : index  // prints: -2
    %floordivs = index.floordivs %a, %b
    gpu.printf "%d\n", %floordivs : index  // prints: -3
    %and = index.and %a, %b
    gpu.printf "%d\n", %and : index  // prints: 1
    %or = index.or %a, %b
    gpu.printf "%d\n", %or : index  // prints: -5
    %xor = index.xor %a, %b
    gpu.printf "%d\n", %xor : index  // prints: -6
    %shl = index.shl %a, %b
    gpu.printf "%d\n", %shl : index  // prints: -56
    %shrs = index.shrs %a, %b
    gpu.printf "%d\n", %shrs : index  // prints: -1
    %maxs = index.maxs %a, %b
    gpu.printf "%d\n", %maxs : index  // prints: 3
    %mins = index.mins %a, %b
    gpu.printf "%d\n", %mins : index  // prints: -7
    %maxu = index.maxu %a, %b
    gpu.printf "%d\n", %maxu : index  // prints: -7
    %minu = index.minu %a, %b
    gpu.printf "%d\n", %minu : index  // prints: 3
    %divu = index.divu %c, %b
    gpu.printf "%d\n", %divu : index  // prints: 6
    %remu = index.remu %c, %b
    gpu.printf "%d\n", %remu : index  // prints: 2
    %ceildivu = index.ceildivu %c, %b
    gpu.printf "%d\n", %ceildivu : index  // prints: 7
    %shru = index.shru %c, %b
    gpu.printf "%d\n", %shru : index  // prints: 2
    %size = math.absi %a : index
    vector.print %size : index  // prints: 7
    %narrow = index.castu %c : index to i8
    vector.print %narrow : i8  // prints: 20

    %bits = index.sizeof
    %one = index.constant 1
    %last = index.sub %bits, %one
    %top = index.shru %a, %last
    vector.print %top : index  // prints: 1
    %is_less = index.cmp slt(%a, %b)
    %yes = index.bool.constant true
    %both = arith.andi %is_less, %yes : i1
    vector.print %both : i1  // prints: 1
    gpu.return
  }
}
