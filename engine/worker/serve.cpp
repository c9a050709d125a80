// The worker's side of the protocol.
#include <fcntl.h>
#include <malloc.h>

#include <cfenv>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "engine/machine/process.hpp"
#include "engine/machine/system.hpp"
#include "engine/worker/cpu_kernel.hpp"
#include "engine/worker/fences.hpp"
#include "engine/worker/gpu_kernel.hpp"
#include "engine/worker/gpu_probes.hpp"
#include "engine/worker/heap.hpp"
#include "engine/worker/loaded_module.hpp"
#include "engine/worker/protocol.hpp"

namespace opbench::engine {
namespace {

class Server {
 public:
  explicit Server(std::function<std::unique_ptr<LoadedModule>()> load) : load_(std::move(load)) {}

  Reply answer(const Request& request) {
    Reply reply;
    try {
      if (!module_) module_ = load_();
      heap::allocations = 0;
      act(request, reply);
    } catch (const Fault& fault) {
      reply.status = fault.status;
      reply.text = fault.what();
    } catch (const std::exception& error) {
      reply.status = Status::failed;
      reply.text = error.what();
    }
    reply.usage = {heap::installed, heap::peak, heap::held, heap::allocations,
                   reply.usage.stolen_ns};
    // A library may load more in its first call.
    if (module_ &&
        (request.kind == Request::Kind::inspect || request.kind == Request::Kind::release)) {
      reply.files = new_files();
    }
    return reply;
  }

 private:
  std::vector<std::string> new_files() {
    std::vector<std::string> files = module_->sources();
    std::ranges::move(loaded_libraries(), std::back_inserter(files));
    std::erase_if(files, [&](const std::string& file) { return !named_.insert(file).second; });
    for (std::string& file : files) file = std::filesystem::absolute(file);
    return files;
  }

  Manifest inspect(int ordinal) const {
    Manifest manifest = module_->manifest();
    if (ordinal < 0 || !manifest.unavailable.empty()) return manifest;
    try {
      if (const opbench_device* table = module_->device_table()) {
        manifest.gpus.push_back(find_gpu(*table, ordinal));
      }
    } catch (const Fault& absent) {
      manifest.unavailable = absent.what();
    }
    return manifest;
  }

  std::unique_ptr<Kernel> bind(const opbench_module& module, const Job& job) {
    if (job.device_module.empty()) return std::make_unique<CpuKernel>(module, job, memory_->data());
    if (!device_) {
      const opbench_device* table = device_table_of(job.device_module);
      if (table == nullptr) throw Fault(Status::failed, job.device_module + " has no device table");
      probes_.emplace(device_.emplace(*table, job.ordinal));
    }
    if (job.traced) device_->ask(&opbench_device::start_trace);
    return std::make_unique<GpuKernel>(job.probe ? probes_->module() : module, job, memory_->data(),
                                       *device_);
  }

  /// The results go where the job has outputs of their shapes.
  void evaluate(const Job& job, Reply& reply) {
    const Placement& placement = job.placement;
    if (std::exchange(mapped_bytes_, placement.bytes()) != placement.bytes() || !memory_) {
      // Each step's large temporaries would otherwise be mapped, and cleared, afresh.
      mallopt(M_MMAP_MAX, 0);
      mallopt(M_TRIM_THRESHOLD, -1);
      malloc_trim(0);
      memory_.reset();
      memory_ = std::make_unique<SharedMemory>(memory_descriptor, placement.bytes(), false);
    }
    const auto place = [&](std::size_t tensor) {
      return memory_->data() + placement.set_at(0) + placement.offsets[tensor];
    };
    Signature signature = job.signature;
    const std::vector<Operand> outputs = std::exchange(signature.outputs, {});
    AbiProblem problem(signature, {}, job.evaluation.seed);
    problem.raw().arbitrary_values = job.evaluation.arbitrary_values ? 1 : 0;
    for (std::size_t i = 0; i < signature.inputs.size(); ++i)
      problem.tensors()[i].dl.data = place(i);
    std::fesetenv(FE_DFL_ENV);
    mallopt(M_PERTURB, job.evaluation.heap_fill);
    reply.survey = module_->evaluate(job, problem.raw(), [&](const opbench_tensor& raw) {
      const Tensor result(raw);
      const Shape shape(result.shape().begin(), result.shape().end());
      Geometry geometry{result.dtype(), shape, strides_for(shape, Layout::contiguous)};
      if (!result.contiguous() && raw.dl.strides != nullptr) {
        geometry.strides.assign(result.strides().begin(), result.strides().end());
      }
      const std::size_t i = reply.results.size();
      reply.results.push_back({geometry, raw.argument});
      if (i >= outputs.size() || outputs[i].geometry.shape != shape || raw.elements == 0) return;
      std::memcpy(place(signature.inputs.size() + i), raw.dl.data, geometry.bytes());
    });
  }

  void act(const Request& request, Reply& reply) {
    switch (request.kind) {
      case Request::Kind::inspect: reply.manifest = inspect(request.ordinal); break;
      case Request::Kind::schemas: reply.text = module_->schemas(); break;
      case Request::Kind::survey: reply.survey = module_->survey(request.job.signature); break;
      case Request::Kind::evaluate: evaluate(request.job, reply); break;
      case Request::Kind::prepare:
        // An earlier kernel may have changed the rounding mode, or flushed denormals.
        std::fesetenv(FE_DFL_ENV);
        module_->begin(request.job);
        fences_.reset();
        memory_ = std::make_unique<SharedMemory>(memory_descriptor, request.job.placement.bytes(),
                                                 !request.job.checking);
        if (request.job.checking && request.job.device_module.empty()) {
          fences_.emplace(request.job, std::span(memory_->data(), memory_->size()));
        }
        heap::held = heap::peak = 0;
        checking_ = request.job.checking;
        kernel_ = bind(module_->raw(), request.job);
        reply.text = kernel_->note();
        reply.elapsed_ns = {kernel_->prepare_ns()};
        reply.has_setup = kernel_->has_setup();
        break;
      case Request::Kind::setup: reply.elapsed_ns = {kernel_->setup()}; break;
      case Request::Kind::call: {
        const TheftWatch watch;
        kernel_->meter(checking_ || request.calls.metered);
        const auto call = [&] { reply.elapsed_ns = kernel_->call(request.calls); };
        if (request.calls.sampled) {
          reply.functions = sample_functions(call);
        } else {
          call();
        }
        if (request.calls.collect && module_->collects_for_kernels()) reply.elapsed_ns.back() = 0;
        kernel_->meter(checking_);
        reply.usage.stolen_ns = watch.stolen_ns();
        break;
      }
      case Request::Kind::compile:
        reply.elapsed_ns = kernel_->compile(request.calls.batches);
        break;
      case Request::Kind::upload: kernel_->upload(request.extents); break;
      case Request::Kind::download: kernel_->download(request.extents); break;
      case Request::Kind::release:
        kernel_.reset();
        fences_.reset();
        memory_.reset();
        malloc_trim(0);
        if (device_) device_->finish();
        break;
    }
    if (fences_) fences_->require_untouched();
    if (kernel_) reply.breakdown = kernel_->breakdown();
  }

  std::function<std::unique_ptr<LoadedModule>()> load_;
  std::unique_ptr<LoadedModule> module_;
  std::optional<GpuDevice> device_;
  std::optional<GpuProbes> probes_;
  std::unique_ptr<SharedMemory> memory_;
  std::size_t mapped_bytes_ = 0;  ///< For evaluations, whose worker runs no kernel.
  std::optional<Fences> fences_;
  std::unique_ptr<Kernel> kernel_;
  bool checking_ = false;
  std::set<std::string> named_;
};

}  // namespace

void serve(const std::function<std::unique_ptr<LoadedModule>()>& load) {
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  fcntl(memory_descriptor, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // A kernel's last words survive its crash.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // Left alone, glibc raises these as large blocks are freed, so that a kernel that allocates
  // would be faster after some cases than after others. This is where they end up.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  Server server(load);
  while (const auto request = receive_request(channel_descriptor)) {
    if (!send(channel_descriptor, server.answer(*request))) return;
  }
}

}  // namespace opbench::engine
