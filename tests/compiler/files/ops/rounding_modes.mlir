// An f16 has only even numbers from 2048 on, and none above 65504.
// run: run 1 1 x=2048.5,-2048.5,2049,2051,-2051.5,1e9,2050,-1e-30
!wide = vector<8xf32>
!narrow = vector<8xf16>
gpu.module @rounding_modes {
  gpu.func @run(%x: !wide) kernel {
    %even = arith.truncf %x to_nearest_even : !wide to !narrow
    vector.print %even : !narrow  // prints: ( 2048, -2048, 2048, 2052, -2052, inf, 2050, -0 )
    %away = arith.truncf %x to_nearest_away : !wide to !narrow
    vector.print %away : !narrow  // prints: ( 2048, -2048, 2050, 2052, -2052, inf, 2050, -0 )
    %inward = arith.truncf %x toward_zero : !wide to !narrow
    vector.print %inward : !narrow  // prints: ( 2048, -2048, 2048, 2050, -2050, 65504, 2050, -0 )
    %up = arith.truncf %x upward : !wide to !narrow
    vector.print %up : !narrow  // prints: ( 2050, -2048, 2050, 2052, -2050, inf, 2050, -0 )
    %down = arith.truncf %x downward : !wide to !narrow
    vector.print %down : !narrow  // prints: ( 2048, -2050, 2048, 2050, -2052, 65504, 2050, -5.96046e-08 )
    gpu.return
  }
}
