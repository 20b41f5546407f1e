// The float ops that need no library.
// types: f16 bf16 f32 f64
// run: run 1 1 x=4 y=-2.5 zero=0 n=-3
gpu.module @exact_math {
  gpu.func @run(%x: !T, %y: !T, %zero: !T, %n: i32) kernel {
    %absf = math.absf %y : !T
    vector.print %absf : !T  // prints: 2.5
    %ceil = math.ceil %y : !T
    vector.print %ceil : !T  // prints: -2
    %floor = math.floor %y : !T
    vector.print %floor : !T  // prints: -3
    %trunc = math.trunc %y : !T
    vector.print %trunc : !T  // prints: -2
    %round = math.round %y : !T
    vector.print %round : !T  // prints: -3
    %even = math.roundeven %y : !T
    vector.print %even : !T  // prints: -2
    %signed = math.copysign %x, %y : !T
    vector.print %signed : !T  // prints: -4
    %sqrt = math.sqrt %x : !T
    vector.print %sqrt : !T  // prints: 2
    %rsqrt = math.rsqrt %x : !T
    vector.print %rsqrt : !T  // prints: 0.5
    %fma = math.fma %x, %y, %x : !T
    vector.print %fma : !T  // prints: -6
    %clamped = math.clampf %x to [%y, %zero] : !T
    vector.print %clamped : !T  // prints: 0
    %cube = math.fpowi %x, %n : !T, i32
    vector.print %cube : !T  // prints: 0.015625

    %sum = arith.addf %x, %y : !T
    vector.print %sum : !T  // prints: 1.5
    %difference = arith.subf %x, %y : !T
    vector.print %difference : !T  // prints: 6.5
    %product = arith.mulf %x, %y : !T
    vector.print %product : !T  // prints: -10
    %quotient = arith.divf %y, %x : !T
    vector.print %quotient : !T  // prints: -0.625
    %minus_zero = arith.negf %zero : !T
    vector.print %minus_zero : !T  // prints: -0
    %nan = arith.divf %zero, %zero : !T
    vector.print %nan : !T  // prints: nan
    %infinity = arith.divf %x, %zero : !T
    vector.print %infinity : !T  // prints: inf

    %max_nan = arith.maximumf %x, %nan : !T
    vector.print %max_nan : !T  // prints: nan
    %min_nan = arith.minimumf %nan, %x : !T
    vector.print %min_nan : !T  // prints: nan
    %max_zero = arith.maximumf %minus_zero, %zero : !T
    vector.print %max_zero : !T  // prints: 0
    %min_zero = arith.minimumf %zero, %minus_zero : !T
    vector.print %min_zero : !T  // prints: -0
    %max_number = arith.maxnumf %nan, %y : !T
    vector.print %max_number : !T  // prints: -2.5
    %min_number = arith.minnumf %x, %nan : !T
    vector.print %min_number : !T  // prints: 4

    %is_less = arith.cmpf olt, %nan, %x : !T
    vector.print %is_less : i1  // prints: 0
    %may_be_less = arith.cmpf ult, %nan, %x : !T
    vector.print %may_be_less : i1  // prints: 1
    %is_nan = math.isnan %nan : !T
    vector.print %is_nan : i1  // prints: 1
    %is_infinite = math.isinf %infinity : !T
    vector.print %is_infinite : i1  // prints: 1
    %is_finite = math.isfinite %infinity : !T
    vector.print %is_finite : i1  // prints: 0
    %is_normal = math.isnormal %y : !T
    vector.print %is_normal : i1  // prints: 1
    %zero_is_normal = math.isnormal %zero : !T
    vector.print %zero_is_normal : i1  // prints: 0

    %int = arith.fptosi %y : !T to i64
    vector.print %int : i64  // prints: -2
    %unsigned = arith.fptoui %x : !T to i8
    vector.print %unsigned : i8  // prints: 4
    %float = arith.sitofp %n : i32 to !T
    vector.print %float : !T  // prints: -3
    %count = arith.uitofp %unsigned : i8 to !T
    vector.print %count : !T  // prints: 4
    %long = arith.sitofp %int : i64 to !T
    vector.print %long : !T  // prints: -2

    %grid = vector.from_elements %x, %y, %y, %x : vector<2x2x!T>
    %sizes = math.absf %grid : vector<2x2x!T>
    vector.print %sizes : vector<2x2x!T>  // prints: ( ( 4, 2.5 ), ( 2.5, 4 ) )
    %floors = math.floor %grid : vector<2x2x!T>
    vector.print %floors : vector<2x2x!T>  // prints: ( ( 4, -3 ), ( -3, 4 ) )
    %greatest = arith.maximumf %grid, %floors : vector<2x2x!T>
    vector.print %greatest : vector<2x2x!T>  // prints: ( ( 4, -2.5 ), ( -2.5, 4 ) )
    %ratios = arith.divf %grid, %sizes : vector<2x2x!T>
    vector.print %ratios : vector<2x2x!T>  // prints: ( ( 1, -1 ), ( -1, 1 ) )
    gpu.return
  }
}
