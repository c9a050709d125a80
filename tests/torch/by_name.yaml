# A spread of operators, run by name. `params` holds what the test expects: the overload, and words
# of the reason for a case that is unchecked, skipped or failed.
benchmarks:
  - {ops: [aten::cumprod], inputs: [[8, 8]], args: {dim: 1, dtype: f64}, passes: [forward, backward], params: {overload: "aten::cumprod"}}
  - {ops: [aten::exp_], inputs: [[64]], passes: [forward, backward], params: {overload: "aten::exp_"}}
  - {ops: [aten::add], inputs: [[8], [8]], params: {overload: "aten::add.Tensor"}}
  - {ops: [aten::add], inputs: [[8]], args: {arg1: 0.5}, params: {overload: "aten::add.Scalar"}}
  - {ops: [aten::add], inputs: [[8], [8], [0]], params: {overload: "aten::add.out"}}
  - {ops: [aten::ADD.tensor], inputs: [[8], {shape: [], dtype: f64}], dtypes: [bf16, i64], params: {overload: "aten::add.Tensor"}}
  - {ops: [aten::max], inputs: [[8, 8]], args: {dim: -1}, params: {overload: "aten::max.dim"}}
  - {ops: [aten::sum], inputs: [[8, 8]], args: {arg1: [0], arg2: true, arg3: null}, params: {overload: "aten::sum.dim_IntList"}}
  - {ops: [aten::stack], inputs: [{shape: [8], count: 3}], params: {overload: "aten::stack"}}
  - {ops: [aten::cat], inputs: [[8], [4]], params: {overload: "aten::cat"}}
  - {ops: [aten::_foreach_sqrt_], inputs: [{shape: [64], count: 3}], params: {overload: "aten::_foreach_sqrt_"}}
  - {ops: [aten::_foreach_mul_], inputs: [{shape: [8], count: 2}], args: {arg1: [0.5, 2]}, params: {overload: "aten::_foreach_mul_.ScalarList"}}
  - {ops: [aten::index], inputs: [[3, 50], null, {shape: [9], dtype: i64}], params: {overload: "aten::index.Tensor"}}
  - {ops: [aten::index_put_], inputs: [[3, 4], {shape: [9], dtype: i64}, [9, 4]], params: {overload: "aten::index_put_", unchecked: index repeats}}
  - {ops: [aten::gather], inputs: [[4, 3], {shape: [4, 20], dtype: i64}], args: {dim: 1}, params: {overload: "aten::gather"}}
  - {ops: [aten::nll_loss_forward], inputs: [[20, 3], {shape: [20], dtype: i64}, null], args: {arg3: 1, arg4: -100}, params: {overload: "aten::nll_loss_forward"}}
  - {ops: [aten::embedding_dense_backward], inputs: [[20, 4], {shape: [20], dtype: i64}], args: {arg2: 3, arg3: -1, arg4: false}, params: {overload: "aten::embedding_dense_backward"}}
  - {ops: [aten::native_batch_norm], inputs: [[4, 3, 5], null, null, [3], [3]], args: {arg5: true, arg6: 0.1, arg7: 1e-5}, passes: [forward, backward], params: {overload: "aten::native_batch_norm"}}
  - {ops: [aten::native_layer_norm_backward], inputs: [[2, 8], [2, 8], [2, 1], [2, 1], [8], [8]], args: {arg2: [8], arg7: [true, true, false]}, params: {overload: "aten::native_layer_norm_backward"}}
  - {ops: [aten::upsample_nearest2d], inputs: [[1, 2, 4, 4]], args: {arg1: null, arg2: [1.5, 2.]}, params: {overload: "aten::upsample_nearest2d.vec"}}
  - {ops: [aten::gelu], inputs: [[8]], grid: {approximate: [tanh, null]}, params: {overload: "aten::gelu"}}
  - {ops: [aten::einsum], inputs: [{shape: [4, 4], count: 2}], args: {equation: "ij,jk->ik"}, params: {overload: "aten::einsum"}}
  - {ops: [aten::nonzero], inputs: [[64]], dtypes: [bool], params: {overload: "aten::nonzero", unchecked: depends on the data}}
  - {ops: [aten::_to_copy], inputs: [[2, 3, 4, 4]], args: {arg1: 5, memory_format: channels_last}, params: {overload: "aten::_to_copy"}}
  - {ops: [aten::reshape], inputs: [{shape: [4, 6], layout: transposed}], args: {shape: [24]}, params: {overload: "aten::reshape"}}
  - {ops: [aten::full], args: {size: [8, 8], fill_value: -inf}, dtypes: [f16], params: {overload: "aten::full"}}
  - {ops: [aten::arange], args: {arg0: 0, arg1: 128, arg2: 4, arg5: false}, params: {overload: "aten::arange.start"}}
  - {ops: [aten::arange], args: {arg0: 0, arg1: 5}, params: {overload: "aten::arange.start"}}
  - {ops: [aten::arange], args: {arg0: 0, arg1: 128, arg2: 4}, params: {overload: "aten::arange.start_step"}}

  # What they mean depends on the dtype, or their results need care.
  - {ops: [aten::rms_norm], inputs: [{shape: [4, 8], fill: {uniform: [0, 0.001]}}], args: {normalized_shape: [8]}, dtypes: [f32, bf16], params: {overload: "aten::rms_norm"}}
  - {ops: [aten::nan_to_num], inputs: [[64]], params: {overload: "aten::nan_to_num"}}
  - {ops: [aten::gt], inputs: [{shape: [8], fill: {values: [0.1, 0.2]}}], args: {other: 0.1}, dtypes: [bf16], params: {overload: "aten::gt.Scalar"}}
  - {ops: [aten::linspace], args: {start: -3, end: 3, steps: 31}, params: {overload: "aten::linspace"}}
  - {ops: [aten::item], inputs: [[1]], params: {overload: "aten::item"}}
  - {ops: [aten::avg_pool2d], inputs: [{shape: [2, 3, 4, 4], layout: channels_last}], args: {kernel_size: 2}, passes: [backward], params: {overload: "aten::avg_pool2d"}}
  - {ops: [aten::nextafter], inputs: [[8], [8]], params: {overload: "aten::nextafter", unchecked: dtype}}
  - {ops: [aten::native_dropout], inputs: [[64]], args: {p: 0.5, train: true}, passes: [forward, backward], params: {overload: "aten::native_dropout", unchecked: random}}
  - {ops: [aten::topk], inputs: [[64]], args: {k: 3, sorted: false}, params: {overload: "aten::topk", unchecked: several answers}}
  - {ops: [aten::fft_rfft], inputs: [[8]], params: {overload: "aten::fft_rfft", unchecked: Complex}}

  - {ops: [aten::reshape], inputs: [[4, 6]], args: {shape: [24]}, params: {skipped: view}}
  - {ops: [aten::dropout], inputs: [[8]], args: {p: 0.5, train: false}, params: {skipped: view}}
  - {ops: [aten::t_, aten::empty_like], inputs: [[4, 6]], params: {skipped: no work}}
  - {ops: [aten::acosh, aten::acosh_], inputs: [[64]], passes: [forward, backward], params: {skipped: fill}}
  - {ops: [aten::argmax], inputs: [[8]], passes: [backward], params: {skipped: no gradient}}

  - {ops: [aten::cumprodd], inputs: [[8]], params: {failed: "did you mean 'aten::cumprod'"}}
  - {ops: [aten::cumprod.in], inputs: [[8]], params: {failed: "aten::cumprod.out(Tensor self"}}
  - {ops: [aten::cumprod], inputs: [[8]], params: {failed: "dtype=None) needs 'dim'"}}
  - {ops: [aten::randperm], args: {n: 8}, dtypes: [bool], params: {skipped: Bool}}
  - {ops: [aten::_to_copy], inputs: [[8]], args: {device: cuda}, params: {failed: another device}}
  - {ops: [aten::mm], inputs: [[2, 3], [4, 5]], params: {failed: cannot be multiplied}}
