// Ops that move elements without changing them, so only a dtype's width matters.
#include "kernels/eigen/copy/gather_scatter.hpp"
#include "kernels/eigen/ops/families.hpp"
#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

/// Threads divide the blocks of all of the copies, as one list.
class Copies {
 public:
  explicit Copies(const Problem& problem)
      : moves_(moves::moves_of(problem)),
        bytes_(static_cast<std::int64_t>(size_of(problem.dtype()))) {
    double elements = 0;
    for (std::size_t i = 0; i < problem.output_count(); ++i) {
      elements += static_cast<double>(problem.output(i).elements());
    }
    threads_ = threads_for(elements * static_cast<double>(bytes_), copy_grain, problem.threads());
    for (const moves::Move& move : moves_) {
      starts_.push_back(starts_.back() + copies_.emplace_back(move.axes, problem.dtype()).blocks());
    }
    const auto short_rows = [&](const moves::Move& move) {
      const auto& axes = move.axes;
      return axes.size() == 2 && axes[0].strides == std::array<std::int64_t, 2>{1, 1} &&
             axes[0].size >= 8 && axes[0].size * bytes_ <= 4096 && axes[1].size > threads_ &&
             axes[1].size == moves_[0].axes[1].size;
    };
    if (problem.pass() != Pass::backward && std::ranges::all_of(moves_, short_rows)) {
      sources_.resize(moves_.size());
    }
  }

  void operator()(const Call& call) {
    if (!sources_.empty()) return interleave(call);
    parallel_for(starts_.back(), 1, threads_, [&](std::int64_t begin, std::int64_t end, int) {
      for (auto i = std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1; begin < end;
           ++i) {
        const moves::Move& move = moves_[i];
        const std::int64_t stop = std::min(end, starts_[i + 1]);
        copies_[i].run(words_of<std::byte>(call.output_tensor(move.output)) + move.to * bytes_,
                       words_of<std::byte>(call.input_tensor(move.input)) + move.from * bytes_,
                       begin - starts_[i], stop - starts_[i]);
        begin = stop;
      }
    });
  }

 private:
  /// Short rows that lie far apart are slow to write, so the inputs alternate, a row each.
  void interleave(const Call& call) {
    for (std::size_t i = 0; i < moves_.size(); ++i) {
      sources_[i] = words_of<const std::byte>(call.input_tensor(moves_[i].input));
    }
    auto* y = words_of<std::byte>(call.output_tensor(0));
    parallel_for(moves_[0].axes[1].size, 1, threads_,
                 [&](std::int64_t begin, std::int64_t end, int) {
                   for (std::int64_t row = begin; row < end; ++row) {
                     for (auto source = sources_.begin(); const moves::Move& move : moves_) {
                       const auto [to_step, from_step] = move.axes[1].strides;
                       copy_bytes(y + (move.to + row * to_step) * bytes_,
                                  *source++ + row * from_step * bytes_, move.axes[0].size * bytes_);
                     }
                   }
                 });
  }

  std::vector<moves::Move> moves_;
  std::int64_t bytes_;
  std::vector<StridedCopy> copies_;
  std::vector<std::int64_t> starts_{0};
  int threads_;
  std::vector<const std::byte*> sources_;  ///< Empty unless the copies interleave.
};

}  // namespace

void add_layout(Backend& backend) {
  const auto copies = [](const Problem& problem) { return Copies(problem); };
  for (const char* op : {"cat", "stack", "contiguous"}) {
    backend.add(op, cpu, every_dtype, copies);
    backend.add(op, cpu, floats, copies, Pass::backward);
  }
  backend.add("index_select", cpu, every_dtype, select_kernel);
  backend.add("index_select", cpu, floats, select_backward, Pass::backward);
  backend.add("gather", cpu, every_dtype, gather_kernel);
  backend.add("gather", cpu, floats, gather_backward, Pass::backward);
}

}  // namespace opbench::eigen
