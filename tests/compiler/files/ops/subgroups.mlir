// Each subgroup op on each type. `subgroups.rs` has every lane's value in every mode.
// types: f16 bf16 f32 f64
// also build: gfx1100 gfx1201 cpu wave64=true
// run: run 1 64
gpu.module @subgroups {
  gpu.func @run(%x: memref<?x!T>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c5 = arith.constant 5 : index
    %two = arith.constant 2 : i32
    %width = arith.constant 16 : i32
    %t = gpu.thread_id x
    %v = memref.load %x[%t] : memref<?x!T>
    %shuffled, %is_shuffled = gpu.shuffle xor %v, %two, %width : !T
    %rotated, %is_rotated = gpu.rotate %v, 13, 16 : !T
    %third = gpu.subgroup_broadcast %v, specific_lane %two : !T
    %four = gpu.subgroup_reduce add %v cluster(size = 4, stride = 2) : (!T) -> !T
    %most = gpu.subgroup_reduce maximumf %v : (!T) -> !T
    %of_block = gpu.all_reduce maxnumf %v {} : (!T) -> !T
    %by_region = gpu.all_reduce %four uniform {
    ^least(%a: !T, %b: !T):
      %less = arith.minimumf %a, %b : !T
      gpu.yield %less : !T
    } : (!T) -> !T
    %pair = vector.from_elements %v, %four : vector<2x!T>
    %pairs = gpu.subgroup_reduce maxnumf %pair cluster(size = 2) : (vector<2x!T>) -> vector<2x!T>

    %is_shown = arith.cmpi eq, %t, %c5 : index
    scf.if %is_shown {
      gpu.printf "%g %g %g %g\n", %shuffled, %rotated, %third, %four : !T, !T, !T, !T  // prints: 7 2 2 16
      // prints on 32: 31 63 12
      // prints on 64: 63 63 12
      gpu.printf "%g %g %g\n", %most, %of_block, %by_region : !T, !T, !T
      vector.print %pairs : vector<2x!T>  // prints: ( 5, 16 )
    }
    gpu.return
  }
}
