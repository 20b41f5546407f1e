// Its inline assembly needs a later PTX version than the chip does.
// build: sm_90
// code: .version 8.0
extern "C" __global__ void k(unsigned cta) {
  __shared__ unsigned long long b;
  unsigned a = __cvta_generic_to_shared(&b);
  asm volatile("{\n\t.reg .b32 remAddr32;\n\tmapa.shared::cluster.u32  remAddr32, %0, "
               "%1;\n\tmbarrier.arrive.shared::cluster.b64  _, [remAddr32];\n\t}" ::"r"(a),
               "r"(cta));
}
