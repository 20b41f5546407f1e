// An atomic has the scope that its name says, and orders nothing else.
// build: sm_80
// code: atom{{.*}}.sys.{{.*}}add
// CHECK: atom{{.*}}.sys.{{.*}}exch
// CHECK: atom{{.*}}.sys.{{.*}}cas
// CHECK: atom.{{(gpu.|global.)?}}or
// CHECK: {{fence.sc.cta|membar.cta}}
// build: gfx942
// ir: atomicrmw add {{[^"]*("one-as"\))?}} monotonic, align 4{{$}}
// CHECK: atomicrmw xchg
// CHECK: cmpxchg
// CHECK: atomicrmw or {{.*}}syncscope("agent{{.*}} monotonic
extern "C" __global__ void count(int *x, int *old) {
  old[0] = atomicAdd_system(x, 1);
  old[1] = atomicExch_system(x + 1, 2);
  old[2] = atomicCAS_system(x + 2, 3, 4);
  old[3] = atomicOr(x + 3, 5);
  __threadfence_block();
}
