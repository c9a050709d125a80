#include "engine/run/evaluator.hpp"

#include <sys/mman.h>

#include "engine/registry/foreign.hpp"

namespace opbench::engine {

Evaluator::Evaluator(const WorkerConfig& config, ModuleFile file)
    : config_(&config),
      file_(std::move(file)),
      descriptor_(checked(memfd_create("opbench-reference", MFD_CLOEXEC), "memfd_create")),
      worker_(std::in_place, config, file_, &descriptor_) {}

template <class Request>
auto Evaluator::ask(Request request) {
  if (!worker_) worker_.emplace(*config_, file_, &descriptor_);
  try {
    return request(*worker_);
  } catch (const Fault&) {
    output_ = worker_->output();
    if (worker_->is_busy()) worker_.reset();
    throw;
  }
}

Survey Evaluator::survey(const Job& job) {
  return ask([&](Worker& worker) { return worker.survey(job); });
}

Reply Evaluator::evaluate(const Job& job) {
  return ask([&](Worker& worker) { return worker.evaluate(job); });
}

std::byte* Evaluator::memory(const Job& job) {
  const std::size_t bytes = job.placement.bytes();
  if (bytes != bytes_) {
    bytes_ = 0;
    memory_.reset();
    SharedMemory::renew(descriptor_.get(), bytes, bytes);
    memory_.emplace(descriptor_.get(), bytes, false);
    bytes_ = bytes;
  }
  return memory_->data();
}

EvaluatedFunction::EvaluatedFunction(Evaluator& evaluator, const Work& work)
    : evaluator_(&evaluator) {
  job_.signature = work.signature;
  job_.signature.device = cpu;
  job_.definition = work.op->definer.path;
  for (Operand& input : job_.signature.inputs) input.flags &= ~written_input;
  for (Operand& output : job_.signature.outputs) {
    const Shape& shape = output.geometry.shape;
    output = make_operand({f64, shape, strides_for(shape, Layout::contiguous)}, 0);
  }
  job_.placement = place(job_.signature, 0, false, {});
}

std::byte* EvaluatedFunction::input(std::size_t index) {
  return evaluator_->memory(job_) + job_.placement.set_at(0) + job_.placement.offsets[index];
}

Reply EvaluatedFunction::describe(const Evaluation& how) {
  job_.evaluation = how;
  evaluator_->memory(job_);
  return evaluator_->evaluate(job_);
}

std::vector<opbench_tensor> EvaluatedFunction::evaluate(const Evaluation& how) {
  results_ = describe(how).results;
  if (!have_same_shapes(results_, job_.signature.outputs)) {
    throw Fault(Status::failed, "the shapes of its results depend on the inputs' values or dtype");
  }
  std::vector<opbench_tensor> tensors;
  for (const Operand& result : results_) {
    void* data = input(job_.signature.inputs.size() + tensors.size());
    tensors.emplace_back(to_abi(result.geometry, cpu)).dl.data = data;
  }
  return tensors;
}

}  // namespace opbench::engine
