// A library's plan, with the memory that it needs.
#pragma once

#include <map>
#include <variant>

#include "kernels/cuda/libraries/plan.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {

class LibraryCall {
 public:
  /// Throws Unsupported if the library has no plan for the work.
  template <class Work>
  LibraryCall(const Problem& problem, const Work& work)
      : plan_(&known_plan(work)), workspace_(plan_->workspace_bytes) {
    problem.note(plan_->name);
  }

  void operator()(const Call& call, std::span<void* const> tensors) const {
    for (const void* tensor : tensors) {
      if (reinterpret_cast<std::uintptr_t>(tensor) % LibraryPlan::alignment == 0) continue;
      throw Unsupported(plan_->name + " needs tensors that are aligned to 16 bytes");
    }
    plan_->queue(stream_of(call), tensors, workspace_.data());
  }

 private:
  /// Every round prepares again, and cuDNN takes seconds to compile attention. Plans are never
  /// destroyed: at exit, their library may be gone first.
  template <class Work>
  static const LibraryPlan& known_plan(const Work& work) {
    static auto* const plans = new std::map<Work, std::variant<LibraryPlan, Unsupported>>;
    if (!plans->contains(work)) {
      try {
        plans->emplace(work, plan_of(work));
      } catch (const Unsupported& refusal) {
        plans->emplace(work, refusal);
      }
    }
    if (const auto* refusal = std::get_if<Unsupported>(&plans->at(work)))
      throw Unsupported(*refusal);
    return std::get<LibraryPlan>(plans->at(work));
  }

  const LibraryPlan* plan_;
  Workspace<std::byte> workspace_;
};

/// The first if a library takes it, and otherwise the second, with a note that says why.
template <class Fast, class General>
Runner by_library_or(const Problem& problem, const Fast& fast, const General& general) {
  try {
    if (Runner runner = fast()) return runner;
  } catch (const Unsupported& refusal) {
    problem.note(std::string("the general kernel, since ") + refusal.what());
  }
  return general();
}

}  // namespace opbench::gpu
