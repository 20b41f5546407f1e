// The version is that of the newest fence.
// build: sm_90
// code: membar.cta
// code: membar.gl
// code: membar.sys
// code: fence.sc.cluster
// code: fence.proxy.alias
// code: fence.proxy.async.shared::cta
// code: fence.proxy.tensormap::generic.acquire.gpu
// code: fence.proxy.tensormap::generic.release.sys
// code: fence.acquire.sync_restrict::shared::cluster
// code: fence.proxy.async::generic.release.sync_restrict
// code: fence.mbarrier_init
// code: .version 8.6
gpu.module @fences {
  gpu.func @run(%map: !llvm.ptr) kernel {
    %size = arith.constant 128 : i32
    nvvm.memory.barrier #nvvm.mem_scope<cta>
    nvvm.memory.barrier #nvvm.mem_scope<gpu>
    nvvm.memory.barrier #nvvm.mem_scope<sys>
    nvvm.fence.sc.cluster
    nvvm.fence.proxy {kind = #nvvm.proxy_kind<alias>}
    nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
    nvvm.fence.proxy.acquire #nvvm.mem_scope<gpu> %map, %size
    nvvm.fence.proxy.release #nvvm.mem_scope<sys>
    nvvm.fence.sync_restrict {order = #nvvm.mem_order<acquire>}
    nvvm.fence.proxy.sync_restrict {order = #nvvm.mem_order<release>}
    nvvm.fence.mbarrier.init
    gpu.return
  }
}
