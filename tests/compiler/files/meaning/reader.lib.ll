@table = external addrspace(1) global float

define float @read() {
  %value = load float, ptr addrspace(1) @table
  ret float %value
}
