// opbench/device.h on the CUDA runtime.
#include <cuda_profiler_api.h>
#include <opbench/device.h>

#include <array>
#include <atomic>
#include <cstring>
#include <opbench/detail/guard.hpp>
#include <optional>

#include "kernels/cuda/device/facts.hpp"
#include "kernels/cuda/device/hold.hpp"
#include "kernels/cuda/device/peak.hpp"
#include "kernels/cuda/device/stamps.hpp"
#include "kernels/cuda/device/tracer.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {
namespace {

using Transfers = std::span<const opbench_transfer>;

constexpr std::size_t staging_bytes = 4 << 20;

/// Enough that a block of the second launch meets a multiprocessor of the first.
constexpr unsigned stamp_count = 256;
using Stamps = std::array<Stamp, stamp_count>;

struct Session {
  cudaStream_t stream = nullptr;
  std::vector<cudaEvent_t> marks;
  Tickets* tickets = nullptr;  ///< With unified addressing, the device's address is the same.
  std::uint64_t ticket = 0;
  std::byte* staging = nullptr;
  Workspace<std::byte> coolant;
  Workspace<Stamps> stamps;  ///< At the start, and at the end.
  std::optional<Peak> peak;
};

/// Never destroyed: at exit, the runtime may be gone first.
Session& session() {
  static auto* const only = new Session;
  return *only;
}

/// `F` as a function of the table, which takes a message last and returns a status.
template <auto F>
constexpr auto guarded = []<class... Arguments>(void (*)(Arguments...)) {
  return +[](Arguments... arguments, opbench_message* message) {
    return opbench::detail::guard(message, [&] { F(arguments...); });
  };
}(F);

/// For a failure that leaves the device usable.
void decline_unless(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Unsupported(std::string(what) + ": " + cudaGetErrorString(status));
}

void wait() { check(cudaStreamSynchronize(session().stream), "waiting for the stream"); }

void describe(std::int32_t ordinal, opbench_device_info* info) { *info = facts_of(ordinal); }

void reserve(std::size_t bytes, void** memory) {
  const cudaError_t status = cudaMalloc(memory, std::max<std::size_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) decline_unless(status, "the case does not fit the GPU");
  check(status, "cudaMalloc");
}

void queue_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  check(cudaMemcpyAsync(to, from, bytes, kind, session().stream), "cudaMemcpyAsync");
}

void upload(const opbench_transfer* pieces, std::size_t count) {
  for (const opbench_transfer& piece : Transfers(pieces, count)) {
    queue_copy(piece.device, piece.host, piece.bytes, cudaMemcpyHostToDevice);
  }
  wait();
}

/// A copy to pageable memory waits for the stream, so pieces that fit gather in pinned memory.
void download(const opbench_transfer* pieces, std::size_t count) {
  for (Transfers rest(pieces, count); !rest.empty();) {
    std::size_t taken = 0;
    for (std::size_t used = 0; taken < rest.size() && used + rest[taken].bytes <= staging_bytes;
         ++taken) {
      queue_copy(session().staging + used, rest[taken].device, rest[taken].bytes,
                 cudaMemcpyDeviceToHost);
      used += rest[taken].bytes;
    }
    if (taken == 0) queue_copy(rest[0].host, rest[0].device, rest[0].bytes, cudaMemcpyDeviceToHost);
    wait();
    const std::byte* staged = session().staging;
    for (const opbench_transfer& piece : rest.first(taken)) {
      std::copy_n(staged, piece.bytes, static_cast<std::byte*>(piece.host));
      staged += piece.bytes;
    }
    rest = rest.subspan(std::max<std::size_t>(taken, 1));
  }
}

void duplicate(void* to, const void* from, std::size_t bytes) {
  queue_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

void cool() {
  const Workspace<std::byte>& coolant = session().coolant;
  check(cudaMemsetAsync(coolant.data(), 0, coolant.bytes(), session().stream), "cudaMemsetAsync");
}

void mark(std::size_t number) {
  std::vector<cudaEvent_t>& marks = session().marks;
  while (marks.size() <= number) check(cudaEventCreate(&marks.emplace_back()), "cudaEventCreate");
  check(cudaEventRecord(marks[number], session().stream), "cudaEventRecord");
}

void elapsed(std::size_t from, std::size_t to, double* nanoseconds) {
  const std::vector<cudaEvent_t>& marks = session().marks;
  float milliseconds = 0;
  check(cudaEventSynchronize(marks.at(to)), "waiting for the stream");
  check(cudaEventElapsedTime(&milliseconds, marks.at(from), marks.at(to)), "cudaEventElapsedTime");
  *nanoseconds = 1e6 * milliseconds;
}

void finish() {
  check(cudaDeviceSynchronize(), "waiting for the GPU");
  check(cudaGetLastError(), "launching a kernel");
}

void stamp(std::size_t end) {
  queue_stamps(session().stream, reinterpret_cast<Stamp*>(session().stamps.data() + end),
               stamp_count);
  check(cudaGetLastError(), "launching a kernel");
}

/// The most that any multiprocessor counted in a nanosecond, since an idle one may stop counting.
void cycles(double* counted, double* nanoseconds) {
  std::array<Stamps, 2> both{};
  const opbench_transfer piece{both.data(), session().stamps.data(), sizeof both};
  download(&piece, 1);
  *counted = *nanoseconds = 0;
  for (const Stamp& end : both[1]) {
    const auto* const start =
        std::ranges::find(both[0], end.multiprocessor, &Stamp::multiprocessor);
    if (start == both[0].end() || end.cycles <= start->cycles ||
        end.nanoseconds <= start->nanoseconds)
      continue;
    const auto own = static_cast<double>(end.cycles - start->cycles);
    const auto took = static_cast<double>(end.nanoseconds - start->nanoseconds);
    if (own * *nanoseconds < *counted * took) continue;
    *counted = own;
    *nanoseconds = took;
  }
}

void hold(double patience_ns) {
  Session& now = session();
  queue_hold(now.stream, now.tickets, ++now.ticket, static_cast<std::uint64_t>(patience_ns));
  check(cudaGetLastError(), "launching a kernel");
}

std::int32_t resume() {
  Session& now = session();
  now.tickets->resumed = now.ticket;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return now.tickets->abandoned == now.ticket ? 1 : 0;
}

void open(std::int32_t ordinal, void** stream) {
  Session& now = session();
  const opbench_device_info facts = facts_of(ordinal);
  check(cudaSetDevice(ordinal), "cudaSetDevice");
  check(cudaStreamCreateWithFlags(&now.stream, cudaStreamNonBlocking), "creating a stream");
  check(cudaHostAlloc(&now.tickets, sizeof(Tickets), cudaHostAllocMapped), "cudaHostAlloc");
  check(cudaHostAlloc(&now.staging, staging_bytes, cudaHostAllocDefault), "cudaHostAlloc");
  now.coolant = Workspace<std::byte>(2 * static_cast<std::int64_t>(facts.cache_bytes));
  now.stamps = Workspace<Stamps>(2);
  now.tickets->resumed = 0;
  now.tickets->abandoned = 0;
  // Each is used once now, since a kernel's first launch loads it, and that waits for the device.
  hold(0);
  resume();
  cool();
  stamp(0);
  duplicate(now.coolant.data(), now.coolant.data() + 4096, 4096);
  duplicate(now.coolant.data() + 1, now.coolant.data() + 4096, 3);
  finish();
  *stream = now.stream;
}

void begin_capture() {
  check(cudaStreamBeginCapture(session().stream, cudaStreamCaptureModeRelaxed),
        "cudaStreamBeginCapture");
}

void end_capture(void** graph) {
  cudaGraph_t captured = nullptr;
  decline_unless(cudaStreamEndCapture(session().stream, &captured),
                 "the kernel cannot be captured in a graph");
  const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(captured, cudaGraphDestroy);
  cudaGraphExec_t ready = nullptr;
  decline_unless(cudaGraphInstantiate(&ready, captured, 0), "the kernel's graph cannot be run");
  check(cudaGraphUpload(ready, session().stream), "cudaGraphUpload");
  *graph = ready;
}

void replay(void* graph) {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph), session().stream), "cudaGraphLaunch");
}

void compute(std::int32_t dtype, double flops) {
  if (!session().peak) session().peak.emplace(session().stream);
  session().peak->queue(static_cast<DType>(dtype), flops);
}

constexpr opbench_device table{
    .version = OPBENCH_DEVICE_VERSION,
    .struct_size = sizeof(opbench_device),
    .describe = guarded<describe>,
    .open = guarded<open>,
    .allocate = guarded<reserve>,
    .deallocate = [](void* memory) { cudaFree(memory); },
    .upload = guarded<upload>,
    .download = guarded<download>,
    .copy = guarded<duplicate>,
    .cool = guarded<cool>,
    .mark = guarded<mark>,
    .elapsed = guarded<elapsed>,
    .finish = guarded<finish>,
    .stamp = guarded<stamp>,
    .cycles = guarded<cycles>,
    .hold = guarded<hold>,
    .resume = resume,
    .begin_capture = guarded<begin_capture>,
    .end_capture = guarded<end_capture>,
    .replay = guarded<replay>,
    .discard = [](void* graph) { cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph)); },
    .compute = guarded<compute>,
    .profile = [](std::int32_t on) { on != 0 ? cudaProfilerStart() : cudaProfilerStop(); },
    .start_trace = guarded<start_trace>,
    .read_trace = guarded<read_trace>};

}  // namespace
}  // namespace opbench::gpu

extern "C" const opbench_device* opbench_device_entry() { return &opbench::gpu::table; }
