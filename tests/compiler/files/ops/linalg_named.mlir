// Each named `linalg` op on single elements: inputs of 4 and 2, and an output that starts as 1.
// run: run 1 1 fa0=4 fb0=2 fc0=1 ia0=4 ib0=2 ic0=1 zero=0 pick=0
#k = affine_map<(k) -> (k)>
gpu.module @linalg_named {
  func.func @show_f(%c: memref<f32>) {
    %result = memref.load %c[] : memref<f32>
    vector.print %result : f32
    %one = arith.constant 1.0 : f32
    memref.store %one, %c[] : memref<f32>
    return
  }

  func.func @show_i(%c: memref<i32>) {
    %result = memref.load %c[] : memref<i32>
    vector.print %result : i32
    %one = arith.constant 1 : i32
    memref.store %one, %c[] : memref<i32>
    return
  }

  gpu.func @run(%fa0: memref<f32>, %fb0: memref<f32>, %fc0: memref<f32>, %ia0: memref<i32>, %ib0: memref<i32>,
                %ic0: memref<i32>, %zero: i32, %pick: memref<i1>) kernel {
    %fa1 = memref.expand_shape %fa0 [] output_shape [1] : memref<f32> into memref<1xf32>
    %fa2 = memref.expand_shape %fa0 [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
    %fa3 = memref.expand_shape %fa0 [] output_shape [1, 1, 1] : memref<f32> into memref<1x1x1xf32>
    %fa4 = memref.expand_shape %fa0 [] output_shape [1, 1, 1, 1] : memref<f32> into memref<1x1x1x1xf32>
    %fa5 = memref.expand_shape %fa0 [] output_shape [1, 1, 1, 1, 1] : memref<f32> into memref<1x1x1x1x1xf32>
    %fb1 = memref.expand_shape %fb0 [] output_shape [1] : memref<f32> into memref<1xf32>
    %fb2 = memref.expand_shape %fb0 [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
    %fb3 = memref.expand_shape %fb0 [] output_shape [1, 1, 1] : memref<f32> into memref<1x1x1xf32>
    %fb4 = memref.expand_shape %fb0 [] output_shape [1, 1, 1, 1] : memref<f32> into memref<1x1x1x1xf32>
    %fb5 = memref.expand_shape %fb0 [] output_shape [1, 1, 1, 1, 1] : memref<f32> into memref<1x1x1x1x1xf32>
    %fc1 = memref.expand_shape %fc0 [] output_shape [1] : memref<f32> into memref<1xf32>
    %fc2 = memref.expand_shape %fc0 [] output_shape [1, 1] : memref<f32> into memref<1x1xf32>
    %fc3 = memref.expand_shape %fc0 [] output_shape [1, 1, 1] : memref<f32> into memref<1x1x1xf32>
    %fc4 = memref.expand_shape %fc0 [] output_shape [1, 1, 1, 1] : memref<f32> into memref<1x1x1x1xf32>
    %fc5 = memref.expand_shape %fc0 [] output_shape [1, 1, 1, 1, 1] : memref<f32> into memref<1x1x1x1x1xf32>
    %fc6 = memref.expand_shape %fc0 [] output_shape [1, 1, 1, 1, 1, 1] : memref<f32> into memref<1x1x1x1x1x1xf32>
    %ia1 = memref.expand_shape %ia0 [] output_shape [1] : memref<i32> into memref<1xi32>
    %ia2 = memref.expand_shape %ia0 [] output_shape [1, 1] : memref<i32> into memref<1x1xi32>
    %ia3 = memref.expand_shape %ia0 [] output_shape [1, 1, 1] : memref<i32> into memref<1x1x1xi32>
    %ia4 = memref.expand_shape %ia0 [] output_shape [1, 1, 1, 1] : memref<i32> into memref<1x1x1x1xi32>
    %ia5 = memref.expand_shape %ia0 [] output_shape [1, 1, 1, 1, 1] : memref<i32> into memref<1x1x1x1x1xi32>
    %ib1 = memref.expand_shape %ib0 [] output_shape [1] : memref<i32> into memref<1xi32>
    %ib2 = memref.expand_shape %ib0 [] output_shape [1, 1] : memref<i32> into memref<1x1xi32>
    %ib3 = memref.expand_shape %ib0 [] output_shape [1, 1, 1] : memref<i32> into memref<1x1x1xi32>
    %ib4 = memref.expand_shape %ib0 [] output_shape [1, 1, 1, 1] : memref<i32> into memref<1x1x1x1xi32>
    %ib5 = memref.expand_shape %ib0 [] output_shape [1, 1, 1, 1, 1] : memref<i32> into memref<1x1x1x1x1xi32>
    %ic1 = memref.expand_shape %ic0 [] output_shape [1] : memref<i32> into memref<1xi32>
    %ic2 = memref.expand_shape %ic0 [] output_shape [1, 1] : memref<i32> into memref<1x1xi32>
    %ic3 = memref.expand_shape %ic0 [] output_shape [1, 1, 1] : memref<i32> into memref<1x1x1xi32>
    %ic4 = memref.expand_shape %ic0 [] output_shape [1, 1, 1, 1] : memref<i32> into memref<1x1x1x1xi32>
    %ic5 = memref.expand_shape %ic0 [] output_shape [1, 1, 1, 1, 1] : memref<i32> into memref<1x1x1x1x1xi32>

    linalg.abs ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.ceil ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.erf ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 1
    linalg.exp ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 54.5982
    linalg.floor ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.log ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 1.38629
    linalg.negf ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: -4
    linalg.reciprocal ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 0.25
    linalg.round ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.rsqrt ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 0.5
    linalg.sqrt ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 2
    linalg.square ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 16
    linalg.tanh ins(%fa1 : memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 0.999329
    linalg.add ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 6
    linalg.sub ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 2
    linalg.mul ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 8
    linalg.div ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 2
    linalg.max ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.min ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 2
    linalg.powf ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 16
    linalg.div_unsigned ins(%ia1, %ib1 : memref<1xi32>, memref<1xi32>) outs(%ic1 : memref<1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 2
    linalg.batch_matmul ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.batch_matvec ins(%fa3, %fb2 : memref<1x1x1xf32>, memref<1x1xf32>) outs(%fc2 : memref<1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.batch_mmt4d ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.batch_reduce_matmul ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc2 : memref<1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.batch_vecmat ins(%fa2, %fb3 : memref<1x1xf32>, memref<1x1x1xf32>) outs(%fc2 : memref<1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.mmt4d ins(%fa4, %fb4 : memref<1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.vecmat ins(%fa1, %fb2 : memref<1xf32>, memref<1x1xf32>) outs(%fc1 : memref<1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d ins(%fa2, %fb2 : memref<1x1xf32>, memref<1x1xf32>) outs(%fc2 : memref<1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_3d ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.contract indexing_maps = [#k, #k, affine_map<(k) -> ()>] ins(%fa1, %fb1 : memref<1xf32>, memref<1xf32>) outs(%fc0 : memref<f32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.quantized_matmul ins(%ia2, %ib2, %zero, %zero : memref<1x1xi32>, memref<1x1xi32>, i32, i32) outs(%ic2 : memref<1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.quantized_batch_matmul ins(%ia3, %ib3, %zero, %zero : memref<1x1x1xi32>, memref<1x1x1xi32>, i32, i32) outs(%ic3 : memref<1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_1d_ncw_fcw ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_1d_nwc_wcf ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_nchw_fchw ins(%fa4, %fb4 : memref<1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_nchw_fchw_q ins(%ia4, %ib4, %zero, %zero : memref<1x1x1x1xi32>, memref<1x1x1x1xi32>, i32, i32) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_2d_ngchw_fgchw ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_ngchw_gfchw ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_ngchw_gfchw_q ins(%ia5, %ib5, %zero, %zero : memref<1x1x1x1x1xi32>, memref<1x1x1x1x1xi32>, i32, i32) outs(%ic5 : memref<1x1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_2d_nhwc_fhwc ins(%fa4, %fb4 : memref<1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_nhwc_fhwc_q ins(%ia4, %ib4, %zero, %zero : memref<1x1x1x1xi32>, memref<1x1x1x1xi32>, i32, i32) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_2d_nhwc_hwcf ins(%fa4, %fb4 : memref<1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_nhwc_hwcf_q ins(%ia4, %ib4, %zero, %zero : memref<1x1x1x1xi32>, memref<1x1x1x1xi32>, i32, i32) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_2d_nhwgc_gfhwc ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_2d_nhwgc_gfhwc_q ins(%ia5, %ib5, %zero, %zero : memref<1x1x1x1x1xi32>, memref<1x1x1x1x1xi32>, i32, i32) outs(%ic5 : memref<1x1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.conv_3d_ncdhw_fcdhw ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_3d_ndhwc_dhwcf ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.conv_3d_ndhwc_dhwcf_q ins(%ia5, %ib5, %zero, %zero : memref<1x1x1x1x1xi32>, memref<1x1x1x1x1xi32>, i32, i32) outs(%ic5 : memref<1x1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.depthwise_conv_1d_ncw_cw ins(%fa3, %fb2 : memref<1x1x1xf32>, memref<1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_1d_nwc_wc ins(%fa3, %fb2 : memref<1x1x1xf32>, memref<1x1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_1d_nwc_wcm ins(%fa3, %fb3 : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_2d_nchw_chw ins(%fa4, %fb3 : memref<1x1x1x1xf32>, memref<1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_2d_nhwc_hwc ins(%fa4, %fb3 : memref<1x1x1x1xf32>, memref<1x1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_2d_nhwc_hwc_q ins(%ia4, %ib3, %zero, %zero : memref<1x1x1x1xi32>, memref<1x1x1xi32>, i32, i32) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.depthwise_conv_2d_nhwc_hwcm ins(%fa4, %fb4 : memref<1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_2d_nhwc_hwcm_q ins(%ia4, %ib4, %zero, %zero : memref<1x1x1x1xi32>, memref<1x1x1x1xi32>, i32, i32) outs(%ic5 : memref<1x1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 9
    linalg.depthwise_conv_3d_ncdhw_cdhw ins(%fa5, %fb4 : memref<1x1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_3d_ndhwc_dhwc ins(%fa5, %fb4 : memref<1x1x1x1x1xf32>, memref<1x1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.depthwise_conv_3d_ndhwc_dhwcm ins(%fa5, %fb5 : memref<1x1x1x1x1xf32>, memref<1x1x1x1x1xf32>) outs(%fc6 : memref<1x1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 9
    linalg.pooling_nchw_max ins(%fa4, %fb2 : memref<1x1x1x1xf32>, memref<1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.pooling_nchw_sum ins(%fa4, %fb2 : memref<1x1x1x1xf32>, memref<1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    linalg.pooling_ncw_max ins(%fa3, %fb1 : memref<1x1x1xf32>, memref<1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.pooling_ncw_sum ins(%fa3, %fb1 : memref<1x1x1xf32>, memref<1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    linalg.pooling_ndhwc_max ins(%fa5, %fb3 : memref<1x1x1x1x1xf32>, memref<1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.pooling_ndhwc_min ins(%fa5, %fb3 : memref<1x1x1x1x1xf32>, memref<1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 1
    linalg.pooling_ndhwc_sum ins(%fa5, %fb3 : memref<1x1x1x1x1xf32>, memref<1x1x1xf32>) outs(%fc5 : memref<1x1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    linalg.pooling_nhwc_max ins(%fa4, %fb2 : memref<1x1x1x1xf32>, memref<1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 4
    linalg.pooling_nhwc_max_unsigned ins(%ia4, %ib2 : memref<1x1x1x1xi32>, memref<1x1xi32>) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 4
    linalg.pooling_nhwc_min ins(%fa4, %fb2 : memref<1x1x1x1xf32>, memref<1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 1
    linalg.pooling_nhwc_min_unsigned ins(%ia4, %ib2 : memref<1x1x1x1xi32>, memref<1x1xi32>) outs(%ic4 : memref<1x1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 1
    linalg.pooling_nhwc_sum ins(%fa4, %fb2 : memref<1x1x1x1xf32>, memref<1x1xf32>) outs(%fc4 : memref<1x1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    linalg.pooling_nwc_max_unsigned ins(%ia3, %ib1 : memref<1x1x1xi32>, memref<1xi32>) outs(%ic3 : memref<1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 4
    linalg.pooling_nwc_min ins(%fa3, %fb1 : memref<1x1x1xf32>, memref<1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 1
    linalg.pooling_nwc_min_unsigned ins(%ia3, %ib1 : memref<1x1x1xi32>, memref<1xi32>) outs(%ic3 : memref<1x1x1xi32>)
    func.call @show_i(%ic0) : (memref<i32>) -> ()  // prints: 1
    linalg.pooling_nwc_sum ins(%fa3, %fb1 : memref<1x1x1xf32>, memref<1xf32>) outs(%fc3 : memref<1x1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    linalg.select ins(%pick, %fa0, %fb0 : memref<i1>, memref<f32>, memref<f32>) outs(%fc0 : memref<f32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 2
    %five = arith.constant 5.0 : f64
    linalg.fill_rng_2d ins(%five, %five, %zero : f64, f64, i32) outs(%fc2 : memref<1x1xf32>)
    func.call @show_f(%fc0) : (memref<f32>) -> ()  // prints: 5
    gpu.return
  }
}
