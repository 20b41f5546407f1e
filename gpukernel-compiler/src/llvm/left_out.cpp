// Definitions that the linker finds before the real ones, and that so keep things out of the
// binary.

#include <stdint.h>
#include <sys/random.h>

extern "C" {

#define NOTHING(name)                                                                              \
  __attribute__((weak)) void name() {}

// LLD and MLIR start every code generator that LLVM was built with. These have a quarter of its
// code.
#define WITHOUT(target)                                                                            \
  NOTHING(LLVMInitialize##target##TargetInfo)                                                      \
  NOTHING(LLVMInitialize##target##Target)                                                          \
  NOTHING(LLVMInitialize##target##TargetMC)                                                        \
  NOTHING(LLVMInitialize##target##AsmPrinter)                                                      \
  NOTHING(LLVMInitialize##target##AsmParser)                                                       \
  NOTHING(LLVMInitialize##target##Disassembler)

WITHOUT(ARM)
WITHOUT(AVR)
WITHOUT(BPF)
WITHOUT(Hexagon)
WITHOUT(Lanai)
WITHOUT(LoongArch)
WITHOUT(M68k)
WITHOUT(MSP430)
WITHOUT(Mips)
WITHOUT(PowerPC)
WITHOUT(RISCV)
WITHOUT(SPIRV)
WITHOUT(Sparc)
WITHOUT(SystemZ)
WITHOUT(VE)
WITHOUT(WebAssembly)
WITHOUT(XCore)
WITHOUT(Xtensa)

// `inkwell` names these, and the interpreter would bring in libffi.
NOTHING(LLVMLinkInInterpreter)
NOTHING(LLVMLinkInMCJIT)

// LLVM names its temporary files with it. The C library has it only from glibc 2.36 on.
__attribute__((weak, visibility("hidden"))) uint32_t arc4random() {
  uint32_t number = 0;
  (void)!getrandom(&number, sizeof number, 0);
  return number;
}
}
