define float @__nv_expf(float %x) {
  ret float 42.0
}
