// A source's own scopes and locations are kept.
// also build: sm_80 gfx942 debug=true
// ir: DIFile(filename: "kernel.py"
// run: run 1 1 x=0
// gives: x 1
#file = #llvm.di_file<"kernel.py" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true,
                              emissionKind = LineTablesOnly>
#scope = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "run", file = #file,
                             subprogramFlags = "Definition", type = #llvm.di_subroutine_type<>>
gpu.module @own_debug_info {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %i = gpu.thread_id x loc("kernel.py":2:1)
    %old = memref.load %x[%i] : memref<?xf32> loc("kernel.py":3:1)
    %new = math.exp %old : f32 loc("kernel.py":3:1)
    memref.store %new, %x[%i] : memref<?xf32> loc("kernel.py":3:1)
    gpu.return
  } loc(fused<#scope>["kernel.py":1:1])
}
