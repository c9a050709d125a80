#include "engine/import/model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/import/autograd.hpp"
#include "engine/import/custom.hpp"
#include "engine/import/growth.hpp"
#include "engine/import/loose.hpp"
#include "engine/import/signatures.hpp"
#include "engine/import/spec_text.hpp"
#include "engine/import/translate.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine::traces {
namespace {

constexpr const char* no_work = "views, allocation, and calls that pass their work on";
constexpr const char* autograd = "autograd's own work";

constexpr const char* wrappers = "operators that mostly call others";

/// Goes down from each outermost event until a call is a case. The time above it is left out.
class Walk {
 public:
  Walk(const Trace& trace, const Ops& ops, Device device)
      : trace_(trace),
        ops_(ops),
        device_(device),
        ties_(ties_of(trace)),
        wraps_(wrappers_of(trace, ops)),
        known_(trace.calls.size()) {}

  Model finish() && {
    visit_siblings(0, static_cast<Index>(trace_.events.size()));
    // A node may run forward calls and then their nodes, as checkpointing does.
    while (!nodes_.empty()) visit_nodes(std::exchange(nodes_, {}));
    for (auto& [text, entry] : entries_) model_.entries.push_back(std::move(entry));
    join_growing_cases(model_.entries, trace_.steps);
    std::ranges::stable_sort(model_.entries, std::greater(), [](auto& e) { return e.tally.ns; });
    return std::move(model_);
  }

 private:
  /// Where a call's time goes: all of it to an entry, or its own part to a reason.
  struct Account {
    Tally* tally = nullptr;
    bool is_entry = false;
    bool ours = false;
  };

  Tally& left_out(const std::string& reason, Index event) {
    const Call& call = trace_.call_of(event);
    return model_.left_out[reason][std::string(runs_node(call) ? "autograd::engine" : call.name())];
  }

  Translation translation_of(Index event) const {
    const Call& call = trace_.call_of(event);
    // Autograd records some views without their "aten::".
    if (is(call.name(), Fact::view)) return {};
    if (wraps_[trace_.events[event].call]) {
      return {{}, custom_name(call).empty() ? not_an_operator : wrappers};
    }
    Assumptions assumptions;
    const Arguments arguments = completed_arguments(trace_, event, assumptions);
    Translation result = translate(call, arguments, trace_.prompts_of(event), ops_);
    result.assumptions.merge(assumptions);
    return result;
  }

  Tally& entry_for(const Translation& translation) {
    Case c = *translation.as_case;
    c.device = device_;
    const std::string text = entry_text(c);
    Entry& entry = entries_.try_emplace(text, Entry{std::move(c)}).first->second;
    entry.assumptions.insert(translation.assumptions.begin(), translation.assumptions.end());
    return entry.tally;
  }

  Account account_of(Index event) {
    Account& known = known_[trace_.events[event].call];
    if (known.tally != nullptr) return known;
    const Translation found = translation_of(event);
    const Account account =
        found.as_case
            ? Account{&entry_for(found), true, found.as_case->op != nullptr}
            : Account{&left_out(found.obstacle.empty() ? no_work : found.obstacle, event)};
    // What a list or a server's batch holds may differ between events of one call.
    const Call& call = trace_.call_of(event);
    if (!call.has_list() && (trace_.prefills.empty() || !call.aten_name().empty())) known = account;
    return account;
  }

  /// Autocast converts a call's tensors, and makes the call again.
  bool calls_itself(Index event) const {
    const Call& call = trace_.call_of(event);
    for (Index i = event + 1; i < trace_.events[event].after; i = trace_.events[i].after) {
      const Call& inner = trace_.call_of(i);
      if (inner.name() == call.name() && inner.same_shapes(call)) return true;
    }
    return false;
  }

  void visit(Index event) {
    const double ns = trace_.time_of(event);
    if (trace_.on_gpu && ns == 0) return;
    if (runs_node(trace_.call_of(event))) return nodes_.push_back(event);
    if (calls_itself(event)) return descend(event, left_out(no_work, event));
    const Account account = account_of(event);
    if (!account.is_entry) return descend(event, *account.tally);
    *account.tally += {1, ns};
    if (account.ours && !ties_.empty()) forward_calls_.push_back(event);
  }

  /// Null if its op refuses it.
  Tally* loose_entry(LooseOp found) {
    std::vector<Index> calls;
    calls.reserve(found.events.size());
    for (const Index event : found.events) calls.push_back(trace_.events[event].call);
    const auto [known, added] = known_loose_.try_emplace(std::move(calls));
    if (!added) return known->second;
    const Translation translation = case_of(std::move(found.reading), ops_);
    return known->second = translation.as_case ? &entry_for(translation) : nullptr;
  }

  /// From `first` to before `end`. The calls of a loose op count as one.
  void visit_siblings(Index first, Index end) {
    std::vector<Index> joined;
    for (Index i = first; i < end; i = trace_.events[i].after) {
      if (const auto found =
              joined.empty() || i > joined.back() ? loose_op_at(trace_, i, end) : std::nullopt) {
        double ns = 0;
        for (const Index event : found->events) ns += trace_.time_of(event);
        if (Tally* entry = trace_.on_gpu && ns == 0 ? nullptr : loose_entry(*found)) {
          *entry += {1, ns};
          joined = found->events;
        }
      }
      if (!std::ranges::binary_search(joined, i)) visit(i);
    }
  }

  double own_time(Index event) const {
    double ns = trace_.time_of(event);
    for (const Index child : trace_.children_of(event)) ns -= trace_.time_of(child);
    return ns > 1e-6 * trace_.time_of(event) ? ns : 0;  // A GPU's times are summed as floats.
  }

  void descend(Index event, Tally& own) {
    own += {1, own_time(event)};
    visit_siblings(event + 1, trace_.events[event].after);
  }

  /// Makes cases of the calls within a node, as if they were forward ones.
  void take_apart(Index node) {
    left_out(autograd, node) += {1, own_time(node)};
    for (const Index child : trace_.children_of(node)) {
      if (is_node_itself(trace_, node, child)) {
        descend(child, left_out(autograd, child));
      } else {
        visit(child);
      }
    }
  }

  /// The case of ours that the event is, or is nested in.
  std::optional<Index> enclosing_forward_call(Index event, std::size_t sorted) const {
    const auto calls = std::span(forward_calls_).first(sorted);
    const auto next = std::ranges::upper_bound(calls, event);
    if (next == calls.begin() || event >= trace_.events[next[-1]].after) return std::nullopt;
    return next[-1];
  }

  void visit_nodes(const std::vector<Index>& nodes) {
    std::ranges::sort(forward_calls_);
    const std::size_t sorted = forward_calls_.size();
    std::vector<std::pair<Index, Tie>> tied;
    for (const Index node : nodes) {
      const auto tie = std::ranges::lower_bound(ties_, node, {}, &Tie::node);
      const bool found =
          tie != ties_.end() && tie->node == node && !runs_forward_calls(trace_, node);
      if (const auto call = found ? enclosing_forward_call(tie->maker, sorted) : std::nullopt) {
        tied.emplace_back(*call, *tie);
      } else {
        take_apart(node);
      }
    }
    std::ranges::sort(tied, {}, [](auto& t) { return std::pair(t.second.maker, t.second.node); });
    std::vector<Tie> group;
    for (std::size_t i = 0; i < tied.size(); ++i) {
      group.push_back(tied[i].second);
      if (i + 1 < tied.size() && tied[i + 1].first == tied[i].first) continue;
      visit_backward_pass(tied[i].first, group);
      group.clear();
    }
  }

  /// Null if the nodes do no work, or the op has no such backward pass.
  Tally* backward_entry(Index forward, std::span<const Tie> ties) {
    std::vector<Index> calls{trace_.events[forward].call};
    for (const Tie& tie : ties) {
      for (Index i = tie.node; i < trace_.events[tie.node].after; ++i) {
        calls.push_back(trace_.events[i].call);
      }
    }
    const auto [known, added] = known_backward_.try_emplace(std::move(calls));
    if (!added && !trace_.call_of(forward).has_list()) return known->second;
    if (std::ranges::none_of(ties, [&](const Tie& tie) { return does_work(trace_, tie.node); })) {
      return nullptr;
    }
    Translation found = translation_of(forward);
    Case& c = *found.as_case;
    clear_unused_gradients(c, trace_, ties);
    c.pass = Pass::backward;
    return known->second = plan_of(c) ? &entry_for(found) : nullptr;
  }

  /// `ties` are all those of one forward call, by maker. A retained graph's nodes run many times.
  void visit_backward_pass(Index forward, std::span<const Tie> ties) {
    Tally* entry = backward_entry(forward, ties);
    std::int64_t runs = 0;
    for (const Tie& tie : ties) {
      if (entry == nullptr) {
        take_apart(tie.node);
        continue;
      }
      runs = std::max(runs, std::ssize(std::ranges::equal_range(ties, tie.maker, {}, &Tie::maker)));
      left_out(autograd, tie.node) += {1, own_time(tie.node)};
      for (const Index child : trace_.children_of(tie.node)) {
        if (is_backward_pass(trace_, tie.node, child)) {
          entry->ns += trace_.time_of(child);
        } else {
          visit(child);
        }
      }
    }
    if (entry != nullptr) entry->calls += runs;
  }

  const Trace& trace_;
  const Ops& ops_;
  Device device_;
  std::vector<Tie> ties_;
  std::vector<bool> wraps_;     ///< By call.
  std::vector<Account> known_;  ///< By call.
  std::map<std::vector<Index>, Tally*> known_backward_;
  std::map<std::vector<Index>, Tally*> known_loose_;
  std::map<std::string, Entry> entries_;  ///< By text.
  std::vector<Index> forward_calls_;
  std::vector<Index> nodes_;  ///< They wait until every forward call is known.
  Model model_;
};

/// Why a spec cannot hold the entry, or "" if it can.
std::string refusal_of(const std::string& entry, const Ops& ops) {
  try {
    return parse_cases("benchmarks:\n" + entry, "a spec", {.ops = &ops})[0].refusal;
  } catch (const InputError&) {
    return "no spec can state the call";
  }
}

}  // namespace

std::int64_t Model::divisor() const {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(steps), 1);
  const auto divides = [&](const Entry& entry) { return entry.tally.calls % count == 0; };
  return std::ranges::all_of(entries, divides) ? count : 1;
}

double Model::total_ns() const {
  double ns = 0;
  for (const Entry& entry : entries) ns += entry.tally.ns;
  for (const auto& [reason, calls] : left_out) {
    for (const auto& [name, tally] : calls) ns += tally.ns;
  }
  return ns;
}

double Model::weight_bytes() const {
  double bytes = 0;
  for (const auto& [c, tally, assumptions, lengths] : entries) {
    double own = c.op == nullptr ? 0 : plan_of(c).value().weight_bytes();
    for (const Input& input : c.op == nullptr ? std::span(c.inputs) : std::span<const Input>()) {
      for (const Shape& shape : input.shapes) {
        own += static_cast<double>(geometry_of(input, shape).bytes());
      }
    }
    bytes += own * static_cast<double>(tally.calls);
  }
  return std::ceil(bytes / static_cast<double>(std::max<std::size_t>(steps, 1)));
}

Model model_of(const Trace& trace, const Ops& ops, std::optional<Device> device) {
  Model model = Walk(trace, ops, device.value_or(trace.on_gpu ? cuda : cpu)).finish();
  model.steps = trace.steps;
  model.on_gpu = trace.on_gpu;
  model.on_other_device = device && (*device != cpu) != trace.on_gpu;
  if (trace.on_gpu) {
    model.left_out["copies between the host and a GPU"][""].ns = trace.transfer_ns;
    model.left_out["kernels that no operator launched, as in a CUDA graph"][""].ns = trace.stray_ns;
    double host_ns = 0;
    for (Index i = 0; i < trace.events.size(); i = trace.events[i].after) {
      const Event& event = trace.events[i];
      if (event.gpu_ns == 0) host_ns += static_cast<double>(event.end_ns - event.start_ns);
    }
    model.notes.push_back(
        "Times are those of GPU kernels, so a call that launched none has no case. Such calls "
        "took " +
        time_text(host_ns) + " on the host, in all.");
  } else if (trace.has_launches) {
    model.notes.emplace_back(
        "This trace launches GPU kernels but holds none, so its times are the host's. Record it "
        "with ProfilerActivity.CUDA too.");
  }
  if (trace.has_python_frames) {
    model.notes.emplace_back(
        "Tracing Python's frames slowed this trace's steps, so a report cannot give the effect on "
        "a whole step. Record it without `with_stack`.");
  } else if (model.total_ns() <= trace.steps_ns && trace.steps_ns > 0) {
    model.operator_share = model.total_ns() / trace.steps_ns;
  }
  if (trace.unreadable > 0) {
    model.notes.push_back(
        fmt::format("Passed over {} that the profiler did not write as valid JSON. {}",
                    counted(trace.unreadable, "event"),
                    trace.unreadable_work == 0
                        ? "No operator or kernel was among them."
                        : fmt::format("{} may have been work, whose time is then missing.",
                                      trace.unreadable_work)));
  }
  if (trace.overruns > 0) {
    model.notes.push_back(
        fmt::format("Clipped {} that overran the next on the same stream, by {} in all.",
                    counted(trace.overruns, "kernel"), time_text(trace.overrun_ns)));
  }
  if (!trace.has_strides) {
    model.notes.emplace_back(
        "This trace has no strides, so every tensor is assumed to be contiguous. A newer PyTorch "
        "records them.");
  }
  return model;
}

void fit_to_spec(Model& model, const Ops& ops) {
  std::vector<Entry> kept;
  std::size_t bytes = 0;
  for (Entry& entry : model.entries) {
    const std::string text = kept.size() == limit::cases ? "" : entry_text(entry.c);
    const bool full = text.empty() || bytes + text.size() > limit::spec_bytes;
    const std::string refusal = full ? "the spec is full" : refusal_of(text, ops);
    if (refusal.empty()) {
      bytes += text.size();
      kept.push_back(std::move(entry));
    } else {
      model.left_out[refusal][entry.c.name] += entry.tally;
    }
  }
  model.entries = std::move(kept);
}

}  // namespace opbench::engine::traces
