// Each launch becomes a kernel, and the host's code is left out.
// also build: sm_80
// kernels: name:main_kernel,.*name:x,.*name:factor,.*block:\[4,1,1\],grid:\[2,1,1\]
// no code: host_only
// run: main_kernel 2 4 factor=3
// gives: x 0 3 6 9 12 15 18 21 8
// run: main_kernel 3 4
// stops: grid
// run: main_kernel_0 1 1
// prints: second
func.func private @host_only(memref<?xf32>)

func.func @scaled(%value: f32, %factor: f32) -> f32 {
  %product = arith.mulf %value, %factor : f32
  return %product : f32
}

func.func @main(%x: memref<?xf32>, %factor: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %old = memref.load %x[%i] : memref<?xf32>
    %new = func.call @scaled(%old, %factor) : (f32, f32) -> f32
    memref.store %new, %x[%i] : memref<?xf32>
    gpu.terminator
  }
  call @host_only(%x) : (memref<?xf32>) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf "second\n"
    gpu.terminator
  }
  return
}
