func.func private @product(%a: i32, %b: i32) -> i32 {
  %product = arith.muli %a, %b : i32
  return %product : i32
}

func.func @squared(%x: i32) -> i32 {
  %square = func.call @product(%x, %x) : (i32, i32) -> i32
  return %square : i32
}
