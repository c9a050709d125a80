#include "kernels/eigen/elementwise/list_loop.hpp"

#include <cstring>

#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen {
namespace {

constexpr std::int64_t tiny = 128;     // Cheaper to copy than to give a loop of its own.
constexpr std::int64_t overhead = 64;  // What reaching a tensor costs, in elements.

/// The output is dense, so its inputs then are too.
bool laid_out_alike(std::span<const LoopOperand> operands) {
  for (std::size_t back = 1; back <= operands[0].shape.size(); ++back) {
    for (const LoopOperand& operand : operands) {
      if (operand.stride(back) != operands[0].stride(back)) return false;
    }
  }
  return true;
}

}  // namespace

/// Tiny tensors end to end, up to a tile of them.
class ListLoop::Pack {
 public:
  explicit Pack(const ListLoop& list) : list_(&list), bytes_(size_of(list.problem_.dtype())) {}

  void add(const Loop::Bases& bases, std::int64_t count) {
    if (count == 0) return;
    if (used_ + count > StridedAccess::tile || tensors_ == results_.size()) flush();
    for (std::size_t i = 1; i <= list_->body_.inputs; ++i) {
      std::memcpy(buffers_[i].bytes + (used_ * bytes_), bases[i], count * bytes_);
    }
    results_[tensors_++] = {bases[0], count * bytes_};
    used_ += count;
  }

  void flush() {
    if (used_ == 0) return;
    list_->packed_->run({&buffers_[0], &buffers_[1], &buffers_[2]}, 0, used_);
    const std::byte* from = buffers_[0].bytes;
    for (const Result& result : std::span(results_).first(tensors_)) {
      std::memcpy(result.to, from, result.bytes);
      from += result.bytes;
    }
    used_ = 0;
    tensors_ = 0;
  }

 private:
  struct Result {
    void* to;
    std::size_t bytes;
  };

  StridedAccess::Buffer buffers_[3];
  std::array<Result, 128> results_;
  const ListLoop* list_;
  std::size_t bytes_;
  std::size_t tensors_ = 0;
  std::int64_t used_ = 0;
};

ListLoop::ListLoop(const UnaryRow& row, const Problem& problem, bool batched)
    : problem_(problem),
      backward_(problem.pass() == Pass::backward),
      batched_(batched),
      body_(backward_ ? row.derivative.choose(problem) : row.forward_body(problem)) {
  if (backward_ && row.derivative.by_result) forward_ = row.forward(problem);
  for (std::size_t k = 0; k < problem.output_count(); ++k) {
    const Tensor x = problem.input(k);
    const Tensor first = backward_ ? problem.upstream(k) : x;
    const std::array<LoopOperand, 3> operands{problem.output(k), first, forward_ ? first : x};
    Entry& entry = entries_.emplace_back(Entry{work_, x.elements(), lines_, {}});
    work_ += (entry.count + overhead + max_step - 1) & -max_step;
    if (forward_) lines_ += lines_for(first);
    if (batched && entry.count <= tiny && laid_out_alike(operands)) continue;
    entry.loop = loops_.size();
    loops_.emplace_back(body_, operands, problem.threads());
  }
  if (!batched) return;
  const std::array shape{StridedAccess::tile};
  const std::array<std::int64_t, 1> strides{1};
  const LoopOperand buffer(problem.dtype(), shape, strides);
  packed_.emplace(body_, std::array{buffer, buffer, buffer}, 1);
}

Saved ListLoop::setup(const Call& call) const {
  Saved saved(lines_);
  for (std::size_t k = 0; forward_ && k < entries_.size(); ++k) {
    const std::array<LoopOperand, 2> operands{problem_.upstream(k), problem_.input(k)};
    const Loop loop(*forward_, operands, problem_.threads());
    loop(Loop::Bases{saved.data() + entries_[k].line, address_of(call.input_tensor(k))});
  }
  return saved;
}

Loop::Bases ListLoop::bases_of(std::size_t tensor, const Call& call, Saved& saved) const {
  const opbench_call& raw = call.raw();
  void* output = raw.outputs[tensor].dl.data;
  if (!backward_) return {output, raw.inputs[tensor].dl.data};
  return {output, raw.inputs[entries_.size() + tensor].dl.data,
          forward_ ? saved.data() + entries_[tensor].line : raw.inputs[tensor].dl.data};
}

void ListLoop::run(const Call& call, Saved& saved, std::int64_t begin, std::int64_t end) const {
  Pack pack(*this);
  auto entry = std::ranges::upper_bound(entries_, begin, {}, &Entry::start) - 1;
  for (; entry != entries_.end() && entry->start < end; ++entry) {
    const Loop::Bases bases = bases_of(entry - entries_.begin(), call, saved);
    if (entry->loop) {
      loops_[*entry->loop].run(bases, std::max<std::int64_t>(begin - entry->start, 0),
                               std::min(end - entry->start, entry->count));
    } else if (entry->start >= begin) {
      pack.add(bases, entry->count);
    }
  }
  pack.flush();
}

void ListLoop::operator()(const Call& call, Saved& saved) const {
  if (!batched_) {
    for (std::size_t k = 0; k < loops_.size(); ++k) loops_[k](bases_of(k, call, saved));
    return;
  }
  const int threads =
      threads_for(static_cast<double>(work_), static_cast<double>(body_.cost), problem_.threads());
  parallel_for(work_, max_step, threads,
               [&](std::int64_t begin, std::int64_t end, int) { run(call, saved, begin, end); });
}

}  // namespace opbench::eigen
