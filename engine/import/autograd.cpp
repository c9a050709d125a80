#include "engine/import/autograd.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/core/names.hpp"
#include "engine/import/signatures.hpp"
#include "engine/import/translate.hpp"

namespace opbench::engine::traces {
namespace {

constexpr std::string_view engine_prefix = "autograd::engine::evaluate_function: ";

/// "logsoftmax", for both `_log_softmax` and `LogSoftmaxBackward0`.
std::string stem_of(const Call& call) {
  const std::string_view node = call.name().substr(runs_node(call) ? engine_prefix.size() : 0);
  std::string stem =
      lower(runs_node(call) ? node.substr(0, node.find("Backward")) : call.aten_name());
  std::erase(stem, '_');
  return stem;
}

/// Calls `action(node, maker)` with each thread's candidate for each node. Calls bear the number
/// that their thread's next node will get, so the maker is the last with that number.
void for_each_candidate(const Trace& trace, const std::vector<Index>& numbered,
                        const auto& action) {
  const auto sequence = [&](Index i) { return trace.events[i].sequence; };
  for (Index node = 0; node < trace.events.size(); ++node) {
    if (sequence(node) < 0 || !runs_node(trace.call_of(node))) continue;
    const std::string stem = stem_of(trace.call_of(node));
    const auto same = std::ranges::equal_range(numbered, sequence(node), {}, sequence);
    for (auto call = same.end(); call != same.begin();) {
      const Index last = *--call;
      const Event& event = trace.events[last];
      if (event.start_ns <= trace.events[node].start_ns &&
          stem_of(trace.call_of(last)).starts_with(stem)) {
        action(node, last);
      }
      call = std::ranges::lower_bound(same.begin(), call, event.thread, {},
                                      [&](Index i) { return trace.events[i].thread; });
    }
  }
}

/// The ATen calls of a node's backward pass, but not those that they make in turn.
std::vector<Index> calls_of(const Trace& trace, Index node) {
  std::vector<Index> calls;
  for (const Index child : trace.children_of(node)) {
    if (!is_backward_pass(trace, node, child)) continue;
    for (Index i = child; i < trace.events[child].after;) {
      const std::string_view name = trace.call_of(i).aten_name();
      const bool wraps = name.empty() || is(name, Fact::view);
      if (!wraps) calls.push_back(i);
      i = wraps ? i + 1 : trace.events[i].after;
    }
  }
  return calls;
}

std::int64_t elements_of(const Input& input) {
  return input.shapes.empty() ? 0 : geometry_of(input, input.shapes[0]).elements();
}

class Gradients {
 public:
  Gradients(Case& c, const Trace& trace) : case_(c), trace_(trace) {}

  void read(const Tie& tie) {
    std::vector<Index> own;
    for (const Index call : calls_of(trace_, tie.node)) {
      const std::string_view name = trace_.call_of(call).aten_name();
      if (is(name, Fact::masked)) read_mask(trace_.call_of(call).arguments());
      if (is(name, Fact::broadcast_sum)) {
        summed_ = true;
      } else {
        own.push_back(call);
      }
    }
    worked_ |= !own.empty();
    const std::string_view maker = trace_.call_of(tie.maker).aten_name();
    for (const Words& words : rows_of(maker, Fact::product)) {
      read_product(trace_.call_of(tie.maker).arguments(), std::stoul(words[0]), own);
    }
    if (maker != case_.name) return;
    for (const Words& words : rows_of(maker, Fact::operands)) read_operands(words, own);
  }

  /// A broadcast input's gradient needs a sum. Those that are only passed on cost nothing.
  void read_sums() {
    const std::optional<Work> forward = plan_of(case_);
    const std::int64_t whole = forward->signature.outputs[0].geometry.elements();
    for (std::size_t i = 0; i < case_.inputs.size(); ++i) {
      const bool addend = !factors_.empty() && !factors_.contains(i);
      if (!addend && !case_.op->has(OPBENCH_OP_ELEMENTWISE)) continue;
      if (!(elements_of(case_.inputs[i]) < whole ? summed_ : worked_)) clear(i);
    }
  }

 private:
  void clear(std::size_t input) {
    if (input < case_.inputs.size()) case_.inputs[input].grad = false;
  }

  void read_mask(const Arguments& arguments) {
    const Shape* mask = arguments.empty() ? nullptr : std::get_if<Shape>(&arguments.back().value);
    for (std::size_t i = 0; mask != nullptr && i < mask->size(); ++i) {
      if ((*mask)[i] == 0) clear(i);
    }
  }

  /// For a[M, K] b[K, N], the gradient of a sums over N and that of b over M. If those are equal,
  /// it is b's whose product starts with a transposed matrix.
  void read_product(const Arguments& forward, std::size_t first, const std::vector<Index>& calls) {
    const auto matrix = [](const Arguments& arguments, std::size_t i) {
      const bool found = i < arguments.size() && arguments[i].tensors.size() == 1 &&
                         arguments[i].tensors[0].shape.size() >= 2;
      return found ? arguments[i].tensors.data() : nullptr;
    };
    const Geometry* a = matrix(forward, first);
    const Geometry* b = matrix(forward, first + 1);
    const std::size_t left = is(case_.name, Fact::product) ? first : 0;
    if (a == nullptr || b == nullptr || left + 1 >= case_.inputs.size()) return;
    factors_ = {left, left + 1};
    std::vector<Arguments> products;
    for (const Index call : calls) {
      const Call& product = trace_.call_of(call);
      if (is(product.aten_name(), Fact::product)) products.push_back(product.arguments());
    }
    const Geometry* x = products.size() == 1 ? matrix(products[0], 0) : nullptr;
    if (x == nullptr) return;
    const std::int64_t m = a->shape.end()[-2];
    const bool of_b = m == b->shape.back() ? x->strides.back() != 1 : x->shape.back() == m;
    // A matrix times a batch runs as the transposed product.
    const bool swapped = a->elements() != elements_of(case_.inputs[left]) &&
                         a->elements() == elements_of(case_.inputs[left + 1]);
    clear(of_b != swapped ? left : left + 1);
  }

  /// Where one gradient's work is like the other's, it is the smaller input that needs a sum.
  void read_operands(const Words& signs, const std::vector<Index>& calls) {
    if (case_.inputs.size() != 2) return;
    const auto seen =
        std::ranges::count(calls, signs[1], [&](Index i) { return trace_.call_of(i).aten_name(); });
    if (signs[0] != signs[1]) {
      if (seen == 0) clear(1);
    } else if (seen == 1) {
      const std::size_t larger =
          elements_of(case_.inputs[1]) > elements_of(case_.inputs[0]) ? 1 : 0;
      clear(summed_ ? larger : 1 - larger);
    }
  }

  Case& case_;
  const Trace& trace_;
  std::set<std::size_t> factors_;
  bool summed_ = false;
  bool worked_ = false;
};

}  // namespace

bool runs_node(const Call& call) { return call.name().starts_with(engine_prefix); }

std::vector<Tie> ties_of(const Trace& trace) {
  std::vector<Index> numbered;
  for (Index i = 0; i < trace.events.size(); ++i) {
    if (trace.events[i].sequence >= 0 && !trace.call_of(i).aten_name().empty())
      numbered.push_back(i);
  }
  std::ranges::sort(numbered, {}, [&](Index i) { return std::pair(trace.events[i].sequence, i); });

  // Each thread has its own sequence, and nodes name theirs by a number that no other event has. So
  // that number goes to the thread whose calls fit its nodes most often.
  using Threads = std::pair<std::uint16_t, std::uint16_t>;
  const auto threads_of = [&](Index node, Index maker) {
    return Threads(trace.events[node].forward_thread, trace.events[maker].thread);
  };
  std::map<Threads, std::int64_t> fits;
  for_each_candidate(trace, numbered,
                     [&](Index node, Index maker) { ++fits[threads_of(node, maker)]; });
  std::multimap<std::int64_t, Threads, std::greater<>> best_first;
  for (const auto& [threads, count] : fits) best_first.emplace(count, threads);
  std::map<std::uint16_t, std::uint16_t> thread_named;
  std::set<std::uint16_t> taken;
  for (const auto& [count, threads] : best_first) {
    if (!taken.contains(threads.second) && thread_named.insert(threads).second) {
      taken.insert(threads.second);
    }
  }

  std::vector<Tie> ties;
  for_each_candidate(trace, numbered, [&](Index node, Index maker) {
    const auto [name, thread] = threads_of(node, maker);
    const auto named = thread_named.find(name);
    if (named != thread_named.end() && named->second == thread) ties.push_back({node, maker});
  });
  return ties;
}

bool is_node_itself(const Trace& trace, Index node, Index child) {
  return trace.call_of(child).name() == trace.call_of(node).name().substr(engine_prefix.size());
}

bool is_backward_pass(const Trace& trace, Index node, Index child) {
  return is_node_itself(trace, node, child) ||
         is(trace.call_of(child).aten_name(), Fact::broadcast_sum);
}

bool does_work(const Trace& trace, Index node) { return !calls_of(trace, node).empty(); }

bool runs_forward_calls(const Trace& trace, Index node) {
  return std::ranges::any_of(calls_of(trace, node),
                             [&](Index call) { return trace.events[call].sequence >= 0; });
}

void clear_unused_gradients(Case& c, const Trace& trace, std::span<const Tie> ties) {
  Case backward = c;
  backward.pass = Pass::backward;
  const std::optional<Work> full = plan_of(backward);
  if (!full) return;
  Gradients gradients(c, trace);
  for (const Tie& tie : ties) gradients.read(tie);
  gradients.read_sums();
  // An input that never takes a gradient needs no mark, which would change the case's id.
  for (const Operand& input : full->signature.inputs) {
    if (input.has(OPBENCH_TENSOR_NO_GRAD) && !input.has(OPBENCH_TENSOR_GRADIENT)) {
      c.inputs[static_cast<std::size_t>(input.argument)].grad = true;
    }
  }
}

}  // namespace opbench::engine::traces
