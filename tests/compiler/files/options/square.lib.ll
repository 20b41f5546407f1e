define float @square(float %x) {
  %square = fmul float %x, %x
  ret float %square
}
