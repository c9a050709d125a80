#include "kernels/fusion/eager.hpp"

#include <opbench/element.hpp>
#include <opbench/host.hpp>
#include <opbench/names.hpp>

namespace opbench::fusion {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t stagger = 768;  // Loads stall behind stores that lie whole pages away.
constexpr std::size_t number_bytes = 16;

std::size_t rounded_up(std::size_t bytes) { return (bytes + page - 1) / page * page; }

using State = std::unique_ptr<void, void (*)(void*)>;

State own(void* state, void (*release)(void*)) {
  return {state, release != nullptr ? release : [](void*) {}};
}

/// One step's kernel, prepared. Its problem must not move.
class Stage {
 public:
  Stage(const Step& step, const Problem& parent, const opbench_module& module)
      : step_(&step), problem_(step.subproblem(parent)) {
    const opbench_problem& raw = problem_.problem().raw();
    const std::span kernels(module.kernels, module.kernel_count);
    const auto found = std::ranges::find_if(kernels, [&](const opbench_kernel* kernel) {
      return step.name() == kernel->op && kernel->device == raw.device &&
             kernel->pass == OPBENCH_FORWARD && DTypes(kernel->dtypes).contains(step.dtype) &&
             (kernel->flags & (OPBENCH_KERNEL_STRIDED | OPBENCH_KERNEL_SYNCHRONISES)) ==
                 OPBENCH_KERNEL_STRIDED;
    });
    if (found == kernels.end()) {
      throw Unsupported("no kernel for " + std::string(step.name()) + " in " + name_of(step.dtype) +
                        " can be a step of an expression");
    }
    kernel_ = *found;
    void* state = nullptr;
    require_ok(kernel_->prepare(kernel_->user, &raw, &state, &message_), message_);
    state_ = own(state, kernel_->release);
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  State setup(const opbench_call& call) {
    void* state = nullptr;
    if (kernel_->setup != nullptr) require_ok(kernel_->setup(&call, &state), message_);
    return own(state, kernel_->teardown);
  }

  void run(const opbench_call& call) {
    require_ok(kernel_->run(&call), message_);
    if (kernel_->collect != nullptr) require_ok(kernel_->collect(&call), message_);
  }

  opbench_call aim(const Arena& arena, void* block, const Call& parent, void* set_state) {
    for (std::size_t i = 0; i < step_->inputs.size(); ++i) {
      problem_.aim_input(i, arena.address(step_->inputs[i].node, block, parent));
    }
    for (std::size_t i = 0; i < step_->outputs.size(); ++i) {
      problem_.aim_output(i, arena.address(step_->outputs[i].node, block, parent));
    }
    opbench_call call = problem_.call(parent).raw();
    call.state = state_.get();
    call.set_state = set_state;
    call.message = &message_;
    return call;
  }

 private:
  const Step* step_;
  Subproblem problem_;
  const opbench_kernel* kernel_ = nullptr;
  State state_ = own(nullptr, nullptr);
  opbench_message message_{};
};

class Eager {
 public:
  Eager(const Problem& problem, const opbench_module& module, Allocate allocate)
      : graph_(problem), arena_(graph_), block_(allocate(arena_)) {
    for (const Step& step : graph_.steps) stages_.emplace_back(step, problem, module);
    problem.note("eager: " + std::to_string(stages_.size()) + " kernels");
  }

  std::vector<State> setup(const Call& call) {
    std::vector<State> states;
    states.reserve(stages_.size());
    for (Stage& stage : stages_) {
      states.push_back(stage.setup(stage.aim(arena_, block_.get(), call, nullptr)));
    }
    return states;
  }

  void operator()(const Call& call, const std::vector<State>& states) {
    for (auto state = states.begin(); Stage & stage : stages_) {
      stage.run(stage.aim(arena_, block_.get(), call, (state++)->get()));
    }
  }

 private:
  Graph graph_;
  Arena arena_;
  std::shared_ptr<void> block_;
  std::list<Stage> stages_;
};

}  // namespace

Arena::Arena(const Graph& graph) : homes_(graph.nodes.size()) {
  using enum Home::Type;
  std::vector<std::size_t> last_use(graph.nodes.size());
  for (std::size_t s = 0; s < graph.steps.size(); ++s) {
    for (const Port& port : graph.steps[s].outputs) last_use[port.node] = s;
    for (const Port& port : graph.steps[s].inputs) {
      last_use[port.node] = s;
      const Node& node = graph.nodes[port.node];
      if (node.type == Node::Type::input) homes_[port.node] = {input, node.index};
      if (node.type != Node::Type::number) continue;
      homes_[port.node] = {block, numbers_.size()};
      numbers_.resize(numbers_.size() + number_bytes);
      with_type(node.geometry.dtype, [&]<class T>(T) {
        const T value = narrow<T>(node.number);
        std::memcpy(&numbers_[homes_[port.node].index], &value, sizeof value);
      });
    }
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) homes_[graph.outputs[i]] = {output, i};

  struct Slot {
    std::size_t offset;
    std::size_t bytes;
    std::size_t busy_until;
  };
  std::vector<Slot> slots;
  bytes_ = rounded_up(numbers_.size()) + stagger;
  for (std::size_t s = 0; s < graph.steps.size(); ++s) {
    for (const Port& port : graph.steps[s].outputs) {
      if (homes_[port.node].type == output) continue;
      const std::size_t size = rounded_up(port.geometry.span_bytes()) + stagger;
      auto slot = std::ranges::find_if(
          slots, [&](const Slot& old) { return old.busy_until < s && old.bytes >= size; });
      if (slot == slots.end()) {
        slot = slots.insert(slots.end(), {bytes_, size, 0});
        bytes_ += size;
        if (bytes_ > std::size_t{1} << 60) throw std::bad_alloc();
      }
      slot->busy_until = last_use[port.node];
      homes_[port.node] = {block, slot->offset};
    }
  }
}

std::optional<std::size_t> Arena::offset(std::size_t node) const {
  return homes_[node].type == Home::Type::block ? std::optional(homes_[node].index) : std::nullopt;
}

void* Arena::address(std::size_t node, void* block, const Call& call) const {
  const Home& home = homes_[node];
  switch (home.type) {
    case Home::Type::input: return call.raw().inputs[home.index].dl.data;
    case Home::Type::output: return call.raw().outputs[home.index].dl.data;
    case Home::Type::block: return static_cast<std::byte*>(block) + home.index;
    case Home::Type::none: break;
  }
  return nullptr;
}

void add_eager(Backend& backend, Device device, Allocate allocate) {
  backend.add("fused", device, floats,
              [module = backend.module(), allocate](const Problem& problem) {
                return Eager(problem, *module, allocate);
              });
}

}  // namespace opbench::fusion
