// Operations across a warp.
// build: sm_80
// code: redux.sync.add.s32
// code: redux.sync.max.u32
// code: shfl.sync.bfly.b32
// code: {{shfl\.sync\.up\.b32[[:space:]]+%r[0-9]+\|%p}}
// code: match.any.sync.b32
// code: match.all.sync.b64
// code: vote.sync.ballot
// code: vote.sync.uni
// code: bar.warp.sync
// code: .version 7.0
// build: sm_75
// refuses: nvvm.redux
// build: gfx942 cpu
gpu.module @warps {
  gpu.func @run(%out: !llvm.ptr, %v: i32, %wide: i64, %mask: i32, %vote: i1) kernel {
    %sum = nvvm.redux.sync add %v, %mask : i32 -> i32
    %most = nvvm.redux.sync umax %sum, %mask : i32 -> i32
    %swapped = nvvm.shfl.sync bfly %mask, %most, %v, %v : i32 -> i32
    %raised = nvvm.shfl.sync up %mask, %swapped, %v, %v {return_value_and_is_valid} : i32 -> !llvm.struct<(i32, i1)>
    %peers = nvvm.match.sync any %mask, %swapped : i32 -> i32
    %all = nvvm.match.sync all %peers, %wide : i64 -> !llvm.struct<(i32, i1)>
    %votes = nvvm.vote.sync ballot %peers, %vote -> i32
    %agree = nvvm.vote.sync uni %votes, %vote -> i1
    nvvm.bar.warp.sync %mask : i32
    llvm.store volatile %raised, %out : !llvm.struct<(i32, i1)>, !llvm.ptr
    llvm.store volatile %all, %out : !llvm.struct<(i32, i1)>, !llvm.ptr
    llvm.store volatile %agree, %out : i1, !llvm.ptr
    gpu.return
  }
}
