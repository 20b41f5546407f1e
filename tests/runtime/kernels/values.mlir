!mixed = !llvm.struct<(i8, i32, f64)>
!span = !llvm.struct<(i16, ptr)>

gpu.module @values {
  gpu.func @scalars(%flag: i1, %byte: i8, %long: i64, %short: i16, %half: f16, %brain: bf16,
                    %int: i32, %double: f64, %float: f32, %size: index,
                    %out: memref<vector<16xf64>>) kernel {
    %0 = arith.uitofp %flag : i1 to f64
    %1 = arith.sitofp %byte : i8 to f64
    %2 = arith.sitofp %long : i64 to f64
    %3 = arith.sitofp %short : i16 to f64
    %4 = arith.extf %half : f16 to f64
    %5 = arith.extf %brain : bf16 to f64
    %6 = arith.sitofp %int : i32 to f64
    %8 = arith.extf %float : f32 to f64
    %wide = arith.index_cast %size : index to i64
    %9 = arith.sitofp %wide : i64 to f64
    %z = arith.constant 0.0 : f64
    %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %double, %8, %9, %z, %z, %z, %z, %z, %z
        : vector<16xf64>
    memref.store %all, %out[] : memref<vector<16xf64>>
    gpu.return
  }

  // out[0] = four * [pair[0], pair[1], number.re, number.im]
  gpu.func @vectors(%unused: i8, %four: vector<4xf32>, %pair: vector<2xf16>, %number: complex<f32>,
                    %out: memref<?xvector<4xf32>>) kernel {
    %c0 = arith.constant 0 : index
    %wide = arith.extf %pair : vector<2xf16> to vector<2xf32>
    %0 = vector.extract %wide[0] : f32 from vector<2xf32>
    %1 = vector.extract %wide[1] : f32 from vector<2xf32>
    %2 = complex.re %number : complex<f32>
    %3 = complex.im %number : complex<f32>
    %factors = vector.from_elements %0, %1, %2, %3 : vector<4xf32>
    %product = arith.mulf %four, %factors : vector<4xf32>
    memref.store %product, %out[%c0] : memref<?xvector<4xf32>>
    gpu.return
  }

  // *span.1 = mixed.0 + mixed.1 + mixed.2 + span.0 + *addend
  llvm.func @aggregates(%unused: i8, %mixed: !llvm.ptr {llvm.byval = !mixed}, %span: !span,
                        %addend: !llvm.ptr {llvm.readonly, llvm.nonnull,
                                            llvm.dereferenceable = 8 : i64})
      attributes {gpu.kernel} {
    %fields = llvm.load %mixed : !llvm.ptr -> !mixed
    %0 = llvm.extractvalue %fields[0] : !mixed
    %1 = llvm.extractvalue %fields[1] : !mixed
    %2 = llvm.extractvalue %fields[2] : !mixed
    %3 = llvm.extractvalue %span[0] : !span
    %4 = llvm.load %addend : !llvm.ptr -> f64
    %f0 = llvm.sitofp %0 : i8 to f64
    %f1 = llvm.sitofp %1 : i32 to f64
    %f3 = llvm.sitofp %3 : i16 to f64
    %s1 = llvm.fadd %f0, %f1 : f64
    %s2 = llvm.fadd %s1, %2 : f64
    %s3 = llvm.fadd %s2, %f3 : f64
    %s4 = llvm.fadd %s3, %4 : f64
    %out = llvm.extractvalue %span[1] : !span
    llvm.store %s4, %out : f64, !llvm.ptr
    llvm.return
  }

  gpu.func @scale_bytes(%factor: f8E5M2, %x: memref<?xf8E4M3FN>) kernel {
    %i = gpu.global_id x
    %value = memref.load %x[%i] : memref<?xf8E4M3FN>
    %0 = arith.extf %value : f8E4M3FN to f32
    %1 = arith.extf %factor : f8E5M2 to f32
    %product = arith.mulf %0, %1 : f32
    %result = arith.truncf %product : f32 to f8E4M3FN
    memref.store %result, %x[%i] : memref<?xf8E4M3FN>
    gpu.return
  }

  gpu.func @copy(%from: memref<?xi32> {llvm.readonly}, %to: memref<?xi32>) kernel {
    %i = gpu.global_id x
    %value = memref.load %from[%i] : memref<?xi32>
    memref.store %value, %to[%i] : memref<?xi32>
    gpu.return
  }

  gpu.func @"copy.apart"(%from: memref<?xi32> {llvm.readonly, llvm.noalias},
                         %to: memref<?xi32> {llvm.noalias})
      kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.global_id x
    %value = memref.load %from[%i] : memref<?xi32>
    memref.store %value, %to[%i] : memref<?xi32>
    gpu.return
  }
}
