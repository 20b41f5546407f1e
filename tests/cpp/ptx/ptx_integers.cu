#include "check.cuh"

__global__ void arithmetic() {
  GIVES(r, 0x80000000, "add.s32 %0, %1, %2;", R(0x7fffffff), R(1));
  GIVES(r, 0x7fffffff, "add.sat.s32 %0, %1, %2;", R(0x7fffffff), R(1));
  GIVES(h, 0xfffe, "sub.u16 %0, %1, %2;", H(1), H(3));
  GIVES(r, 0x80000000, "sub.sat.s32 %0, %1, %2;", R(-2), R(0x7fffffff));
  GIVES(r, 1, "mul.lo.u32 %0, %1, %2;", R(-1), R(-1));
  GIVES(r, 0xfffffffe, "mul.hi.u32 %0, %1, %2;", R(-1), R(-1));
  GIVES(r, -1, "mul.hi.s32 %0, %1, %2;", R(-1), R(5));
  GIVES(l, -6, "mul.wide.s32 %0, %1, %2;", R(-2), R(3));
  GIVES(r, 0xfffe0001, "mul.wide.u16 %0, %1, %2;", H(0xffff), H(0xffff));
  GIVES(l, 1ULL << 62, "mul.hi.s64 %0, %1, %1;", L(1ULL << 63));
  GIVES(r, 19, "mad.lo.s32 %0, %1, %2, %3;", R(3), R(4), R(7));
  GIVES(l, 0x200000005, "mad.wide.u32 %0, %1, %2, %3;", R(1 << 31), R(4), L(5));
  GIVES(r, 0x7fffffff, "mad.hi.sat.s32 %0, %1, %1, %2;", R(1 << 31), R(0x40000000));
  GIVES(r, -3, "mul24.lo.s32 %0, %1, %2;", R(0x55ffffff), R(3));
  GIVES(r, 0xfffffe00, "mul24.hi.u32 %0, %1, %1;", R(0xffffff));
  GIVES(r, 0x03000002, "mad24.lo.u32 %0, %1, %2, %3;", R(0x55ffffff), R(3), R(5));
  GIVES(r, -2, "div.s32 %0, %1, %2;", R(-7), R(3));
  GIVES(r, 0x55555553, "div.u32 %0, %1, %2;", R(-7), R(3));
  GIVES(l, 2, "rem.u64 %0, %1, %2;", L(1ULL << 63), L(3));
  GIVES(r, 1, "rem.s32 %0, %1, %2;", R(7), R(3));
  GIVES(r, 0x80000000, "abs.s32 %0, %1;", R(0x80000000));
  GIVES(h, 0xfffb, "neg.s16 %0, %1;", H(5));
  GIVES(r, -1, "min.s32 %0, %1, %2;", R(-1), R(1));
  GIVES(r, -1, "max.u32 %0, %1, %2;", R(-1), R(1));
  GIVES(r, 13, "sad.s32 %0, %1, %2, %3;", R(-1), R(2), R(10));
  GIVES(r, 7, "sad.u32 %0, %1, %2, %3;", R(-1), R(2), R(10));
  GIVES(r, 100 + 4 + 6 + 6 - 255, "dp4a.s32.u32 %0, %1, %2, %3;", R(0xff030201), R(0xff020304),
        R(100));
  GIVES(r, 65535 * 4 + 2 * 3, "dp2a.lo.u32.u32 %0, %1, %2, 0;", R(0x0002ffff), R(0xff020304));
  GIVES(r, -1 * 2 + 2 * -1, "dp2a.hi.s32.s32 %0, %1, %2, 0;", R(0x0002ffff), R(0xff020304));
}

// As libraries for large numbers have them: each instruction in a function of its own.
#define CHAINED(name, text)                                                                        \
  __device__ __forceinline__ r_t name(r_t a, r_t b, r_t c = 0) {                                   \
    return PTX(r, text, R(a), R(b), R(c));                                                         \
  }

CHAINED(add_cc, "add.cc.u32 %0, %1, %2;")
CHAINED(addc_cc, "addc.cc.u32 %0, %1, %2;")
CHAINED(addc, "addc.u32 %0, %1, %2;")
CHAINED(sub_cc, "sub.cc.u32 %0, %1, %2;")
CHAINED(subc_cc, "subc.cc.u32 %0, %1, %2;")
CHAINED(subc, "subc.u32 %0, %1, %2;")
CHAINED(mad_lo_cc, "mad.lo.cc.u32 %0, %1, %2, %3;")
CHAINED(madc_hi_cc, "madc.hi.cc.u32 %0, %1, %2, %3;")

__global__ void carries() {
  const r_t a = add_cc(-1, 1), b = addc_cc(-1, 0), c = addc_cc(5, 6), d = addc(0, 0);
  assert(a == 0 && b == 0 && c == 12 && d == 0);
  const r_t e = sub_cc(0, 1), f = subc_cc(0, 0), g = subc_cc(5, 4), h = subc(0, 0);
  assert(e == ~0U && f == ~0U && g == 0 && h == 0);
  const r_t low = mad_lo_cc(-1, -1, -1), high = madc_hi_cc(-1, -1, 1), top = addc(0, 0);
  assert(low == 0 && high == 0 && top == 1);
  GIVES(l, 8, "{ .reg .u64 t; add.cc.u64 t, %1, %1; addc.u64 %0, 3, 4; }", L(1ULL << 63));
  // These two are from the machine code that ptxas makes, in which a borrow is the lack of a carry.
  GIVES(r, 1, "sub.cc.u32 %0, %1, %2; addc.u32 %0, 0, 0;", R(2), R(1));
  GIVES(r, -1, "add.cc.u32 %0, %1, %2; subc.u32 %0, 0, 0;", R(2), R(1));
}

__global__ void bits() {
  GIVES(r, 0b1000, "and.b32 %0, %1, %2;", R(0b1100), R(0b1010));
  GIVES(h, 0b1110, "or.b16 %0, %1, %2;", H(0b1100), H(0b1010));
  GIVES(l, 0b0110, "xor.b64 %0, %1, %2;", L(0b1100), L(0b1010));
  GIVES(r, ~5, "not.b32 %0, %1;", R(5));
  GIVES(r, 1, "cnot.b32 %0, %1;", R(0));
  GIVES(r, 0xeaeaeaea, "lop3.b32 %0, %1, %2, %3, (0xf0 & 0xcc) | 0xaa;", R(0xf0f0f0f0),
        R(0xcccccccc), R(0xaaaaaaaa));
  GIVES(r, 0x1b1b1b1b, "lop3.b32 %0, %1, %2, %3, %4;", R(0xf0f0f0f0), R(0xcccccccc), R(0xaaaaaaaa),
        "n"(0x1b));
  GIVES(r, 0, "shl.b32 %0, %1, %2;", R(1), R(32));
  GIVES(l, 1ULL << 63, "shl.b64 %0, %1, %2;", L(1), R(63));
  GIVES(h, 0, "shr.u16 %0, %1, %2;", H(0x8000), R(0x10000));
  GIVES(r, -1, "shr.s32 %0, %1, %2;", R(1 << 31), R(99));
  GIVES(r, 0xbcdef012, "shf.l.wrap.b32 %0, %1, %2, %3;", R(0x12345678), R(0x9abcdef0), R(40));
  GIVES(r, 0x12345678, "shf.l.clamp.b32 %0, %1, %2, %3;", R(0x12345678), R(0x9abcdef0), R(40));
  GIVES(r, 0xf0123456, "shf.r.wrap.b32 %0, %1, %2, %3;", R(0x12345678), R(0x9abcdef0), R(40));
  GIVES(r, 0x9abcdef0, "shf.r.clamp.b32 %0, %1, %2, %3;", R(0x12345678), R(0x9abcdef0), R(40));
  GIVES(r, 33, "popc.b64 %0, %1;", L(0x1ffffffff));
  GIVES(r, 64, "clz.b64 %0, %1;", L(0));
  GIVES(r, 0xc0000008, "brev.b32 %0, %1;", R(0x10000003));
  GIVES(r, 4, "bfind.u32 %0, %1;", R(17));
  GIVES(r, 4, "bfind.s32 %0, %1;", R(-17));
  GIVES(r, -1, "bfind.s64 %0, %1;", L(-1));
  GIVES(r, 59, "bfind.shiftamt.u64 %0, %1;", L(17));
  GIVES(r, -1, "bfind.shiftamt.u32 %0, %1;", R(0));
  GIVES(r, 3, "fns.b32 %0, %1, %2, %3;", R(0xaaaaaaaa), R(3), R(-1));
  GIVES(r, 1, "fns.b32 %0, %1, %2, %3;", R(0xaaaaaaaa), R(2), R(-1));
  GIVES(r, 7, "fns.b32 %0, %1, %2, %3;", R(0xaaaaaaaa), R(2), R(3));
  GIVES(r, -1, "fns.b32 %0, %1, %2, %3;", R(0xaaaaaaaa), R(2), R(0));
  GIVES(r, -1, "fns.b32 %0, %1, %2, %3;", R(0xaaaaaaaa), R(0), R(17));
}

__global__ void fields() {
  GIVES(r, 0xbc, "bfe.u32 %0, %1, %2, %3;", R(0xabcd), R(0x104), R(0x308));
  GIVES(r, 0xffffffbc, "bfe.s32 %0, %1, %2, %3;", R(0xabcd), R(4), R(8));
  GIVES(r, 0, "bfe.s32 %0, %1, %2, %3;", R(-1), R(4), R(0));
  GIVES(r, 0xfffffff9, "bfe.s32 %0, %1, %2, %3;", R(0x90000000), R(28), R(9));
  GIVES(r, -1, "bfe.s32 %0, %1, %2, %3;", R(0x90000000), R(40), R(1));
  GIVES(l, 0xf, "bfe.u64 %0, %1, %2, %3;", L(-1), R(60), R(200));
  GIVES(r, 0xfffff34f, "bfi.b32 %0, %1, %2, %3, %4;", R(0x1234), R(-1), R(4), R(8));
  GIVES(r, 0x40000001, "bfi.b32 %0, %1, %2, %3, %4;", R(0x1234), R(1), R(28), R(8));
  GIVES(l, 7, "bfi.b64 %0, %1, %2, %3, %4;", L(-1), L(7), R(64), R(8));
  GIVES(r, -3, "szext.wrap.s32 %0, %1, %2;", R(0x5d), R(36));
  GIVES(r, 0x5d, "szext.clamp.s32 %0, %1, %2;", R(0x5d), R(36));
  GIVES(r, 0, "szext.wrap.u32 %0, %1, %2;", R(0x5d), R(32));
  GIVES(r, 6, "bmsk.wrap.b32 %0, %1, %2;", R(33), R(34));
  GIVES(r, 0xfffffff0, "bmsk.clamp.b32 %0, %1, %2;", R(4), R(34));
  GIVES(r, 0, "bmsk.clamp.b32 %0, %1, %2;", R(32), R(1));
#define PERMUTES(wanted, mode, selector)                                                           \
  GIVES(r, wanted, "prmt.b32" mode " %0, %1, %2, %3;", R(0x33221100), R(0xf7665544), R(selector))
  PERMUTES(0x00f74422, "", 0x55550742);
  PERMUTES(0xff00f7ff, "", 0xf97f);
  PERMUTES(0x66554433, ".f4e", 7);
  PERMUTES(0x66f70011, ".b4e", 1);
  PERMUTES(0x22222222, ".rc8", 2);
  PERMUTES(0x33221111, ".ecl", 1);
  PERMUTES(0x22221100, ".ecr", 2);
  PERMUTES(0x33223322, ".rc16", 3);
  GIVES(l, 0x200000001, "mov.b64 %0, {%1, %2};", R(1), R(2));
  GIVES(h, 0x1234, "mov.b32 {_, %0}, %1;", R(0x12345678));
  GIVES(f, 1, "mov.f32 %0, 0f3F800000;", R(0));
}

__global__ void choices() {
  HOLDS(1, "setp.lt.s32 p, %1, %2;", R(-1), R(1));
  HOLDS(0, "setp.lt.u32 p, %1, %2;", R(-1), R(1));
  HOLDS(1, "setp.hs.u64 p, %1, %1;", L(3));
  HOLDS(1, "setp.eq.b16 q|p, %1, %2;", H(1), H(2));
  HOLDS(0, "setp.eq.s32 q, %1, %1; setp.eq.and.s32 p, %1, %1, !q;", R(1));
  HOLDS(1, "setp.eq.s32 q, %1, %1; not.pred p, q; or.pred p, p, q;", R(1));
  GIVES(r, -1, "set.ge.u32.s32 %0, %1, %2;", R(1), R(-1));
  GIVES(f, 1, "set.ne.f32.u32 %0, %1, %2;", R(1), R(-1));
  GIVES(r, 5, "slct.u32.s32 %0, %1, %2, %3;", R(5), R(6), R(0));
  GIVES(r, 6, "slct.u32.f32 %0, %1, %2, %3;", R(5), R(6), F(NOT_A_NUMBER));
  GIVES(r, 5, "slct.ftz.u32.f32 %0, %1, %2, %3;", R(5), R(6), F(-1e-40));
  GIVES(r, 55,
        "{ .reg .pred p; .reg .u32 n<2>; mov.u32 n0, %1; mov.u32 n1, 0;\n"
        "again: add.u32 n1, n1, n0; sub.u32 n0, n0, 1; setp.eq.u32 p, n0, 0; @!p bra again;\n"
        "{ .reg .u32 n1; mov.u32 n1, 9; } @p mov.u32 %0, n1; }",
        R(10));
  GIVES(r, 0xffffff80, "cvt.s32.s8 %0, %1;", R(0x180));
  GIVES(r, 0xffffff80, "cvt.s8.u32 %0, %1;", R(0x180));
  GIVES(r, 0xff, "cvt.sat.u8.s32 %0, %1;", R(0x180));
  GIVES(r, 0x7fffffff, "cvt.sat.s32.u64 %0, %1;", L(-1));
  GIVES(l, 0, "cvt.sat.u64.s16 %0, %1;", H(-1));
  GIVES(r, 0x7fff8000, "cvt.pack.sat.s16.s32 %0, %1, %2;", R(99999), R(-99999));
  GIVES(r, 0x567800ff, "cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;", R(-1), R(300), R(0x12345678));
  GIVES(r, 0x3456787f, "cvt.pack.sat.s4.s32.b32 %0, %1, %2, %3;", R(9), R(-1), R(0x12345678));
}

__global__ void video() {
#define VIDEO(wanted, text, a, b, c) GIVES(r, wanted, text, R(a), R(b), R(c))
  VIDEO(0x7e, "vadd.s32.s32.u32 %0, %1.b3, %2.h0;", 0xff000000, 0x7f, 0);
  VIDEO(0, "vsub.u32.u32.u32.sat %0, %1, %2;", 1, 2, 0);
  VIDEO(0x11117f11, "vadd.s32.s32.s32.sat %0.b1, %1, %2, %3;", 100, 100, 0x11111111);
  VIDEO(13, "vabsdiff.s32.s32.s32.add %0, %1, %2, %3;", -1, 2, 10);
  VIDEO(-1, "vmin.s32.s32.u32.max %0, %1, %2, %3;", -1, -1, -5);
  VIDEO(0xff, "vmax.u32.u32.s32 %0, %1.b0, %2.b0;", 0xff, 0xff, 0);
  VIDEO(7, "vshl.u32.u32.u32.clamp.add %0, %1, %2, %3;", 1, 33, 7);
  VIDEO(-2, "vshr.s32.s32.u32.wrap %0, %1, %2;", -4, 33, 0);
  VIDEO(11, "vset.s32.u32.lt.add %0, %1, %2, %3;", -1, 0, 10);
  VIDEO(-2, "vmad.s32.s32.u32 %0, -%1.b0, %2.b1, %3;", 3, 0x400, 10);
  VIDEO(0x1ff, "vmad.u32.u32.u32.po.shr7 %0, %1.b0, %2.h0, %3;", 0xff, 0x100, 0x7f);
  VIDEO(-1, "vmad.u32.u32.u32.sat %0, %1, %2, %3;", 1 << 16, 1 << 16, 0);
  VIDEO(0x00800004, "vadd4.u32.u32.u32 %0, %1, %2, %3;", 0xff7f8001, 0x01018003, 0);
  VIDEO(0x007f8004, "vadd4.s32.s32.s32.sat %0, %1, %2, %3;", 0xff7f8001, 0x01018003, 0);
  VIDEO(0xaa7ecc00, "vsub4.u32.u32.u32.sat %0.b20, %1, %2, %3;", 0xff7f8001, 0x01018003,
        0xaabbccdd);
  VIDEO(0x02fe0001, "vavrg4.s32.s32.s32 %0, %1, %2, %3;", 0x01ff0000, 0x02fe0001, 0);
  VIDEO(254 + 126 + 2 + 5, "vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;", 0xff7f8001, 0x01018003, 5);
  VIDEO(0x01020202, "vmin4.u32.u32.u32 %0, %1.b0123, %2.b5555, %3;", 0x04030201, 0x0200, 0);
  VIDEO(0x01000001, "vset4.s32.s32.lt %0, %1, %2, %3;", 0xff7f8001, 0x01018003, 0);
  VIDEO(0x00010005, "vmax2.s32.s32.s32 %0, %1, %2, %3;", 0xffff0005, 0x00018000, 0);
  VIDEO(0x0003bbbb, "vadd2.u32.u32.u32 %0.h1, %1.h01, %2.h22, %3;", 1, 2, 0xaaaabbbb);
  assert(__vsubss4(opaque(0x807f0005), 0x01ff0107) == 0x807ffffe);
  assert(__vcmpne4(opaque(0x01020304), 0x01ff0300) == 0x00ff00ff);
  assert(__vcmpgts2(opaque(0x0001ffff), 0) == 0xffff0000);
  assert(__vabs4(opaque(0x80ff0105)) == 0x80010105 && __vabsss4(opaque(0x80ff0105)) == 0x7f010105);
  assert(__vhaddu4(opaque(0xff010002), 0xff020104) == 0xff010003);
}

__global__ void named_intrinsics() {
  assert(__hadd(opaque(0x7fffffff), 0x7ffffffe) == 0x7ffffffe && __hadd(opaque(-1), 0) == -1);
  assert(__rhadd(opaque(-1), 0) == 0 && __uhadd(opaque(~0U), 2U) == 0x80000000 &&
         __urhadd(opaque(~0U), 2U) == 0x80000001);
  assert(__sad(opaque(-1), 2, 10) == 13 && __usad(opaque(1U), 3U, 1U) == 3);
  assert(__funnelshift_rc(opaque(1U), 2U, 99U) == 2 && __fns(opaque(0xaU), 0U, 2) == 3);
  assert(__hiloint2double(opaque(0x40000000), 0) == 2 && __double2hiint(opaque(2.0)) == 0x40000000);
}
