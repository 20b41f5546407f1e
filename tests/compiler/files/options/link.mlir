// Libraries may need each other in any order, and only what is called is taken.
// build: sm_80 gfx942 cpu link=['square.lib.ll','cube.lib.ll']
// no ir: unused
// build: sm_80 gfx942 cpu
// fails: undefined symbol `cube` in the module `link`
// fails: \| +%cubed = func.call @cube
// build: sm_80 link=['cube.lib.ll']
// fails: undefined symbol `square`
// run: run 1 1 x=3
// gives: out 27
gpu.module @link {
  func.func private @cube(f32) -> f32
  gpu.func @run(%out: memref<f32>, %x: f32) kernel {
    %cubed = func.call @cube(%x) : (f32) -> f32
    memref.store %cubed, %out[] : memref<f32>
    gpu.return
  }
}
