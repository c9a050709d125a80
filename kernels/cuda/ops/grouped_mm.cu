// grouped_mm. cuBLAS needs the groups' sizes on the host, so it serves where `setup` may read them:
// constant offsets, and the backward pass. Otherwise one kernel finds its groups on the device.
#include "kernels/common/grouped_product.hpp"
#include "kernels/cuda/gemm/cublas.hpp"
#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/launch.hpp"

namespace opbench::gpu {
namespace {

constexpr int tile_rows = 16;
constexpr int tile_columns = 64;
constexpr int tile_depth = 32;

template <class T>
struct GroupedTiles {
  static constexpr int threads = 256;
  static constexpr int rows_each = tile_rows * tile_columns / threads;
  using W = Wide<T>;

  GroupedProduct product;
  GroupEnds ends;
  const T* left;
  const T* right;
  T* result;

  /// A spare column keeps a transposed operand's threads in different banks.
  struct Staged {
    W left[tile_rows][tile_depth + 1];
    W right[tile_depth][tile_columns + 1];
  };
  struct Sums {
    W of[rows_each];
  };

  /// Numbers the bands of rows. Each group has room for one that is partly filled.
  __host__ __device__ std::int64_t first_band(std::int64_t expert, std::int64_t begin) const {
    return product.cuts_depth ? expert * divide_up(product.rows, tile_rows)
                              : begin / tile_rows + expert;
  }

  __device__ std::int64_t expert_of(std::int64_t band) const {
    std::int64_t low = 0;
    for (std::int64_t high = product.experts; high - low > 1;) {
      const std::int64_t middle = (low + high) / 2;
      (first_band(middle, ends.begin_of(middle)) <= band ? low : high) = middle;
    }
    return low;
  }

  /// Neighbouring threads read along the operand's shorter stride.
  template <int height, int width>
  __device__ static void stage(int thread, W (&to)[height][width], const T* from,
                               const GroupedProduct::Operand& operand, std::int64_t rows,
                               std::int64_t columns) {
    const bool down = operand.row_stride < operand.column_stride;
    for (int i = thread; i < height * (width - 1); i += threads) {
      const int row = down ? i % height : i / (width - 1);
      const int column = down ? i / height : i % (width - 1);
      if (row >= rows || column >= columns) continue;
      to[row][column] = wide(from[row * operand.row_stride + column * operand.column_stride]);
    }
  }

  __device__ void operator()(const Block& block) const {
    const std::int64_t across = divide_up(product.columns, tile_columns);
    const std::int64_t band = block.index() / across;
    const std::int64_t expert = expert_of(band);
    const auto part = product.part(expert, ends.begin_of(expert), ends.end_of(expert));
    const std::int64_t top = (band - first_band(expert, ends.begin_of(expert))) * tile_rows;
    const std::int64_t first = block.index() % across * tile_columns;
    const std::int64_t rows = part.rows - top;
    const std::int64_t columns = product.columns - first;
    if (rows <= 0) return;

    Staged& staged = shared<Staged>();
    PerThread<Sums> sums;
    // Calls `f(sum, row, column)` for each of a thread's results.
    const auto each_result = [&](int thread, const auto& f) {
#pragma unroll
      for (int i = 0; i < rows_each; ++i) {
        const int row = i * (threads / tile_columns) + thread / tile_columns;
        const int column = thread % tile_columns;
        if (row < rows && column < columns) f(sums[thread].of[i], row, column);
      }
    };
    block.each_unsynced([&](int thread) { sums[thread] = {}; });
    for (std::int64_t k = 0; k < part.depth; k += tile_depth) {
      const int depth = static_cast<int>(part.depth - k < tile_depth ? part.depth - k : tile_depth);
      const T* a =
          left + part.left + top * product.left.row_stride + k * product.left.column_stride;
      const T* b =
          right + part.right + k * product.right.row_stride + first * product.right.column_stride;
      block.each([&](int thread) {
        stage(thread, staged.left, a, product.left, rows, depth);
        stage(thread, staged.right, b, product.right, depth, columns);
      });
      block.each([&](int thread) {
        each_result(thread, [&](W& sum, int row, int column) {
          W added = 0;
          for (int j = 0; j < depth; ++j) added += staged.left[row][j] * staged.right[j][column];
          sum += added;
        });
      });
    }
    block.each_unsynced([&](int thread) {
      each_result(thread, [&](W sum, int row, int column) {
        result[part.result + (top + row) * product.result.row_stride +
               (first + column) * product.result.column_stride] = narrow<T>(sum);
      });
    });
  }
};

BlasMatrix matrix_at(const Tensor& tensor, const GroupedProduct::Operand& operand,
                     std::int64_t start = 0) {
  const auto bytes = start * static_cast<std::int64_t>(size_of(tensor.dtype()));
  return {static_cast<char*>(address_of(tensor)) + bytes, tensor.dtype(), operand.row_stride,
          operand.column_stride};
}

class GroupedProducts {
 public:
  /// The offsets as they lie, if they keep their values.
  using Known = std::vector<std::int32_t>;

  explicit GroupedProducts(const Problem& problem) {
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      if (problem.output(i).elements() > 0) products_.emplace_back(problem, i);
    }
    const auto suits = [&](const GroupedProduct& p) {
      return p.depth > 0 &&
             matrix_at(problem.input(p.left.tensor), p.left).suits(p.rows, p.depth) &&
             matrix_at(problem.input(p.right.tensor), p.right).suits(p.depth, p.columns) &&
             matrix_at(problem.output(p.result.tensor), p.result).suits(p.rows, p.columns);
    };
    const bool held =
        problem.pass() == Pass::backward || problem.input(GroupedProduct::offsets).constant();
    if (held && std::ranges::all_of(products_, suits)) {
      blas_.emplace(problem.attribute<bool>("allow_tf32"));
    }
    problem.note(blas_ ? "cuBLAS" : "tiles");
  }

  Known setup(const Call& call) const {
    if (!blas_) return {};
    const Tensor offsets = call.input_tensor(GroupedProduct::offsets);
    Known known(offsets.offset(offsets.elements() - 1) + 1);
    check(cudaMemcpyAsync(known.data(), address_of(offsets), known.size() * sizeof known[0],
                          cudaMemcpyDeviceToHost, stream_of(call)),
          "reading the offsets");
    check(cudaStreamSynchronize(stream_of(call)), "waiting for the offsets");
    return known;
  }

  void operator()(const Call& call, const Known& known) const {
    const auto ends = GroupEnds::of(call.input_tensor(GroupedProduct::offsets));
    for (const GroupedProduct& product : products_) {
      const Tensor left = call.input_tensor(product.left.tensor);
      const Tensor right = call.input_tensor(product.right.tensor);
      const Tensor result = call.output_tensor(product.result.tensor);
      if (blas_) {
        by_blas(call, product, {known.data(), ends.stride}, left, right, result);
        continue;
      }
      with_float(result.dtype(), [&]<class T>(T) {
        const GroupedTiles<T> kernel{product, ends, left.data<const T>(), right.data<const T>(),
                                     result.data<T>()};
        const std::int64_t bands = kernel.first_band(product.experts, product.rows);
        launch(call, bands * divide_up(product.columns, tile_columns), kernel);
      });
    }
  }

 private:
  /// With a depth of 0, cuBLAS writes zeros.
  void by_blas(const Call& call, const GroupedProduct& product, const GroupEnds& ends,
               const Tensor& left, const Tensor& right, const Tensor& result) const {
    for (std::int64_t expert = 0; expert < product.experts; ++expert) {
      const auto part = product.part(expert, ends.begin_of(expert), ends.end_of(expert));
      blas_->gemm(call, {part.rows, product.columns, part.depth},
                  matrix_at(left, product.left, part.left),
                  matrix_at(right, product.right, part.right),
                  matrix_at(result, product.result, part.result));
    }
  }

  std::vector<GroupedProduct> products_;
  std::optional<Blas> blas_;
};

}  // namespace

void add_grouped_mm(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add(
        "grouped_mm", device, floats, [](const Problem& p) { return GroupedProducts(p); }, pass);
  }
}

}  // namespace opbench::gpu
