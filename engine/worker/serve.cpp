// The worker's side of the protocol.
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>

#include <cfenv>
#include <cstdio>
#include <fstream>

#include "engine/machine/system.hpp"
#include "engine/registry/module.hpp"
#include "engine/worker/cpu_kernel.hpp"
#include "engine/worker/fences.hpp"
#include "engine/worker/gpu_kernel.hpp"
#include "engine/worker/gpu_probes.hpp"
#include "engine/worker/heap.hpp"
#include "engine/worker/protocol.hpp"

namespace opbench::engine {
namespace {

class Server {
 public:
  explicit Server(std::filesystem::path file) : file_(std::move(file)) {}

  Reply answer(const Request& request) {
    Reply reply;
    try {
      if (!module_) module_ = load_module(file_);
      heap::allocations = 0;
      act(request, *module_, reply);
    } catch (const Fault& fault) {
      reply.status = fault.status;
      reply.text = fault.what();
    } catch (const std::exception& error) {
      reply.status = Status::failed;
      reply.text = error.what();
    }
    reply.usage = {heap::installed, heap::peak, heap::held, heap::allocations,
                   reply.usage.stolen_ns};
    return reply;
  }

 private:
  /// A bare `#pragma omp parallel` would crowd the case's CPUs with a thread for each of the
  /// machine's.
  void size_thread_pool(int threads) const {
    void* library = dlopen(std::filesystem::absolute(file_).c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (void* set = dlsym(library, "omp_set_num_threads"))
      reinterpret_cast<void (*)(int)>(set)(threads);
  }

  Manifest inspect(const opbench_module& module, int ordinal) const {
    Manifest manifest = manifest_of(module);
    if (ordinal < 0 || !manifest.unavailable.empty()) return manifest;
    try {
      if (const opbench_device* table = device_table_of(file_)) {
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
    return std::make_unique<GpuKernel>(job.probe ? probes_->module() : module, job, memory_->data(),
                                       *device_);
  }

  void act(const Request& request, const opbench_module& module, Reply& reply) {
    switch (request.kind) {
      case Request::Kind::inspect: reply.manifest = inspect(module, request.ordinal); break;
      case Request::Kind::schemas: reply.text = schemas_of(file_); break;
      case Request::Kind::survey: reply.survey = survey_of(file_, request.job.signature); break;
      case Request::Kind::prepare:
        // An earlier kernel may have changed the rounding mode, or flushed denormals.
        std::fesetenv(FE_DFL_ENV);
        size_thread_pool(request.job.signature.threads);
        fences_.reset();
        memory_ = std::make_unique<SharedMemory>(memory_descriptor, request.job.placement.bytes(),
                                                 !request.job.checking);
        if (request.job.checking && request.job.device_module.empty()) {
          fences_.emplace(request.job, std::span(memory_->data(), memory_->size()));
        }
        heap::held = heap::peak = 0;
        checking_ = request.job.checking;
        kernel_ = bind(module, request.job);
        reply.text = kernel_->note();
        reply.elapsed_ns = {kernel_->prepare_ns()};
        reply.has_setup = kernel_->has_setup();
        break;
      case Request::Kind::setup: reply.elapsed_ns = {kernel_->setup()}; break;
      case Request::Kind::call: {
        const TheftWatch watch;
        kernel_->meter(checking_ || request.calls.metered);
        reply.elapsed_ns = kernel_->call(request.calls);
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

  std::filesystem::path file_;
  std::optional<opbench_module> module_;
  std::optional<GpuDevice> device_;
  std::optional<GpuProbes> probes_;
  std::unique_ptr<SharedMemory> memory_;
  std::optional<Fences> fences_;
  std::unique_ptr<Kernel> kernel_;
  bool checking_ = false;
};

}  // namespace

void serve(const std::filesystem::path& module_file) {
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  fcntl(memory_descriptor, F_SETFD, FD_CLOEXEC);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // A kernel's last words survive its crash.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // Left alone, glibc raises these as large blocks are freed, so that a kernel that allocates
  // would be faster after some cases than after others. This is where they end up.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);

  Server server(module_file);
  while (const auto request = receive_request(channel_descriptor)) {
    if (!send(channel_descriptor, server.answer(*request))) return;
  }
}

}  // namespace opbench::engine
