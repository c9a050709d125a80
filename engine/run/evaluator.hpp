// A worker that runs no kernel, and in which a module surveys and evaluates its ops.
#pragma once

#include "engine/run/worker.hpp"
#include "engine/verify/derived.hpp"

namespace opbench::engine {

/// Everything throws Fault. After a crash or a hang, the next request gets a new worker.
class Evaluator {
 public:
  /// Starts the worker, and does not wait for it.
  Evaluator(const WorkerConfig& config, ModuleFile file);

  Survey survey(const Job& job);
  /// The job's inputs must be in `memory(job)`. So then are the results for which it has outputs.
  Reply evaluate(const Job& job);
  /// Its contents are lost when a job of another size asks for it.
  std::byte* memory(const Job& job);
  double memory_limit() const { return config_->memory_limit; }
  /// The end of what the last worker to fail had printed.
  const std::string& output() const { return output_; }

 private:
  template <class Request>
  auto ask(Request request);

  const WorkerConfig* config_;
  ModuleFile file_;
  Descriptor descriptor_;
  std::optional<SharedMemory> memory_;
  std::size_t bytes_ = 0;
  std::optional<Worker> worker_;
  std::string output_;
};

/// The function of the work's op, on the CPU. Only one of an evaluator's may be in use at a time.
class EvaluatedFunction final : public Function {
 public:
  EvaluatedFunction(Evaluator& evaluator, const Work& work);

  std::byte* input(std::size_t index) override;
  std::vector<opbench_tensor> evaluate(const Evaluation& how) override;
  /// With no results' values, so the work need not know its outputs.
  Reply describe(const Evaluation& how);

 private:
  Evaluator* evaluator_;
  Job job_;
  std::vector<Operand> results_;
};

}  // namespace opbench::engine
