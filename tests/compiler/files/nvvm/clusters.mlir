// build: sm_90
// code: %clusterid.x
// code: %nclusterid.y
// code: %cluster_ctaid.z
// code: %cluster_nctaid.x
// build: sm_80
// fails: `gpu\.cluster_\w+` cannot be compiled for sm_80
// build: gfx942 cpu
// refuses: gpu.cluster_
gpu.module @clusters {
  gpu.func @run() kernel {
    %a = gpu.cluster_id x
    %b = gpu.cluster_dim y
    %c = gpu.cluster_block_id z
    %d = gpu.cluster_dim_blocks x
    gpu.printf "%d %d %d %d\n", %a, %b, %c, %d : index, index, index, index
    gpu.return
  }
}
