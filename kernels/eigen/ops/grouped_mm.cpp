// grouped_mm: the threads take the experts' products from a queue, the largest first.
#include "kernels/common/grouped_product.hpp"
#include "kernels/eigen/gemm/packing.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/queue.hpp"

namespace opbench::eigen {
namespace {

constexpr double grain = 1 << 18;  // Products that repay waking a thread.

class GroupedProducts {
 public:
  explicit GroupedProducts(const Problem& problem) : threads_(problem.threads()) {
    for (std::size_t i = 0; i < problem.output_count(); ++i) products_.emplace_back(problem, i);
  }

  void operator()(const Call& call) {
    tasks_.clear();
    for (const GroupedProduct& product : products_) list(call, product);
    double work = 0;
    for (const Task& task : tasks_) work += task.work();
    const int threads = threads_for(work, grain, threads_);
    if (threads > 1) divide(work / (4 * threads), threads);
    parallel_queue(std::ssize(tasks_), threads, [&](std::int64_t i, int) {
      gemm(tasks_[i].size, tasks_[i].left, tasks_[i].right, tasks_[i].result, {});
    });
  }

 private:
  struct Task {
    /// With few rows, reading the operands takes longer than the products.
    double work() const {
      return static_cast<double>(size.rows + 8) * static_cast<double>(size.columns + 8) *
             static_cast<double>(size.depth + 8);
    }

    GemmSize size;
    GemmMatrix left;
    GemmMatrix right;
    GemmMatrix result;
  };

  static GemmMatrix matrix(const Tensor& tensor, const GroupedProduct::Operand& operand,
                           std::int64_t start) {
    return GemmMatrix(address_of(tensor), tensor.dtype(), operand.row_stride, operand.column_stride)
        .shifted(start);
  }

  void list(const Call& call, const GroupedProduct& product) {
    const auto ends = GroupEnds::of(call.input_tensor(GroupedProduct::offsets));
    for (std::int64_t expert = 0; expert < product.experts; ++expert) {
      const auto part = product.part(expert, ends.begin_of(expert), ends.end_of(expert));
      if (part.rows == 0 || product.columns == 0) continue;
      tasks_.push_back(
          {{part.rows, product.columns, part.depth},
           matrix(call.input_tensor(product.left.tensor), product.left, part.left),
           matrix(call.input_tensor(product.right.tensor), product.right, part.right),
           matrix(call.output_tensor(product.result.tensor), product.result, part.result)});
    }
  }

  /// Cuts each task of more than `most` work along its longer side.
  void divide(double most, int threads) {
    for (std::size_t i = tasks_.size(); i-- > 0;) {
      const Task whole = tasks_[i];
      if (whole.work() <= most) continue;
      const auto [rows, columns, depth] = whole.size;
      const std::int64_t side = std::max(rows, columns);
      const std::int64_t step = blocked::round_up(blocked::parts_of(side, threads), 16);
      for (std::int64_t first = 0; first < side; first += step) {
        const std::int64_t count = std::min(step, side - first);
        (first == 0 ? tasks_[i] : tasks_.emplace_back()) = rows > columns
                                                               ? Task{{count, columns, depth},
                                                                      whole.left.at(first, 0),
                                                                      whole.right,
                                                                      whole.result.at(first, 0)}
                                                               : Task{{rows, count, depth},
                                                                      whole.left,
                                                                      whole.right.at(0, first),
                                                                      whole.result.at(0, first)};
      }
    }
    std::ranges::sort(tasks_, std::greater(), &Task::work);
  }

  std::vector<GroupedProduct> products_;
  std::vector<Task> tasks_;
  int threads_;
};

}  // namespace

void add_grouped_mm(Backend& backend) {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    backend.add(
        "grouped_mm", cpu, floats, [](const Problem& p) { return GroupedProducts(p); }, pass);
  }
}

}  // namespace opbench::eigen
