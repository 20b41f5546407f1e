declare float @square(float)

define float @cube(float %x) {
  %square = call float @square(float %x)
  %cube = fmul float %square, %x
  ret float %cube
}

declare void @never_defined()

define void @unused() {
  call void @never_defined()
  ret void
}
