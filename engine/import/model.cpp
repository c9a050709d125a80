#include "engine/import/model.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/import/autograd.hpp"
#include "engine/import/signatures.hpp"
#include "engine/import/spec_text.hpp"
#include "engine/import/translate.hpp"
#include "engine/spec/spec.hpp"

namespace opbench::engine::traces {
namespace {

constexpr const char* no_work = "views, allocation, and calls that pass their work on";
constexpr const char* autograd = "autograd's own work";

void add(Tally& to, const Tally& more) {
  to.calls += more.calls;
  to.ns += more.ns;
}

/// Goes down from each outermost event until a call is a case. The time above it is left out.
class Walk {
 public:
  Walk(const Trace& trace, const Ops& ops, Device device)
      : trace_(trace),
        ops_(ops),
        device_(device),
        ties_(ties_of(trace)),
        known_(trace.calls.size()) {}

  Model finish() && {
    for (Index i = 0; i < trace_.events.size(); i = trace_.events[i].after) visit(i);
    // A node may run forward calls and then their nodes, as checkpointing does.
    while (!nodes_.empty()) visit_nodes(std::exchange(nodes_, {}));
    while (!entries_.empty()) {
      auto held = entries_.extract(entries_.begin());
      held.mapped().text = std::move(held.key());
      model_.entries.push_back(std::move(held.mapped()));
    }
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
    // Autograd records some views without their "aten::".
    if (is(trace_.call_of(event).name(), Fact::view)) return {};
    Assumptions assumptions;
    const Arguments arguments = completed_arguments(trace_, event, assumptions);
    Translation result = translate(trace_.call_of(event).aten_name(), arguments, ops_);
    result.assumptions.merge(assumptions);
    if (result.as_case) result.as_case->device = device_;
    return result;
  }

  Tally& entry_for(const Translation& translation) {
    const Case& c = *translation.as_case;
    Entry& entry =
        entries_.try_emplace(entry_text(c), Entry{c.name, {}, c.op != nullptr}).first->second;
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
    // What a list holds may differ between events of one call.
    if (!trace_.call_of(event).has_list()) known = account;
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
    add(*account.tally, {1, ns});
    if (account.ours && !ties_.empty()) forward_calls_.push_back(event);
  }

  double own_time(Index event) const {
    double ns = trace_.time_of(event);
    for (const Index child : trace_.children_of(event)) ns -= trace_.time_of(child);
    return ns > 1e-6 * trace_.time_of(event) ? ns : 0;  // A GPU's times are summed as floats.
  }

  void descend(Index event, Tally& own) {
    add(own, {1, own_time(event)});
    for (const Index child : trace_.children_of(event)) visit(child);
  }

  /// Makes cases of the calls within a node, as if they were forward ones.
  void take_apart(Index node) {
    add(left_out(autograd, node), {1, own_time(node)});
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
      add(left_out(autograd, tie.node), {1, own_time(tie.node)});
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
  std::vector<Account> known_;  ///< By call.
  std::map<std::vector<Index>, Tally*> known_backward_;
  std::map<std::string, Entry> entries_;  ///< By text.
  std::vector<Index> forward_calls_;
  std::vector<Index> nodes_;  ///< They wait until every forward call is known.
  Model model_;
};

/// Why a spec cannot hold the entry, or "" if it can.
std::string refusal_of(const Entry& entry, const Ops& ops) {
  try {
    return parse_cases("benchmarks:\n" + entry.text, "a spec", {.ops = &ops})[0].refusal;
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

Model model_of(const Trace& trace, const Ops& ops, std::optional<Device> device) {
  Model model = Walk(trace, ops, device.value_or(trace.on_gpu ? cuda : cpu)).finish();
  model.steps = trace.steps;
  model.on_gpu = trace.on_gpu;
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
    const bool full = kept.size() == limit::cases || bytes + entry.text.size() > limit::spec_bytes;
    const std::string refusal = full ? "the spec is full" : refusal_of(entry, ops);
    if (refusal.empty()) {
      bytes += entry.text.size();
      kept.push_back(std::move(entry));
    } else {
      add(model.left_out[refusal][entry.op], entry.tally);
    }
  }
  model.entries = std::move(kept);
}

}  // namespace opbench::engine::traces
