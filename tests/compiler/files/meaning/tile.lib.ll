@tile = internal addrspace(3) global [16384 x i32] undef

define void @stage(ptr %x) {
  %at = load i32, ptr %x
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %at
  store volatile i32 %at, ptr addrspace(3) %slot
  ret void
}
