#include "kernels/cuda/device/tracer.hpp"

#include <opbench/views.hpp>

#if __has_include(<cupti.h>)
#include <cupti.h>
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <utility>

namespace opbench::gpu {
namespace {

/// Null if the library or the function is absent.
template <class Function>
Function* from_cupti(const char* name) {
  static void* const library =
      dlopen(("libcupti.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, name));
}
#define OPBENCH_CUPTI(name) from_cupti<decltype(name)>(#name)

void require(CUptiResult result, const char* what) {
  if (result == CUPTI_SUCCESS) return;
  throw Unsupported(std::string("CUPTI's ") + what + " failed with " + std::to_string(result));
}

/// CUPTI may hand records over on a thread of its own, and in any order.
struct Records {
  std::mutex mutex;
  std::multimap<std::uint64_t, std::uint64_t> spans;  ///< Ends, by start.
  /// By time: an address and its bytes, which are 0 when it is freed.
  std::multimap<std::uint64_t, std::pair<std::uint64_t, std::int64_t>> changes;
  std::map<std::uint64_t, std::int64_t> blocks;
  std::int64_t held = 0;
  std::int64_t peak = 0;
};

Records& records() {
  static auto* const only = new Records;
  return *only;
}

/// Later releases add to these records only at their ends.
void take(const CUpti_Activity* record) {
  const auto add_span = [](const auto* work) {
    if (work->start > 0) records().spans.emplace(work->start, work->end);
  };
  if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    add_span(reinterpret_cast<const CUpti_ActivityKernel10*>(record));
  } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    add_span(reinterpret_cast<const CUpti_ActivityMemcpy6*>(record));
  } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    add_span(reinterpret_cast<const CUpti_ActivityMemset4*>(record));
  } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
    const auto* change = reinterpret_cast<const CUpti_ActivityMemory4*>(record);
    if (change->memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE) return;
    const bool grows =
        change->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    records().changes.emplace(std::uint64_t{change->timestamp},
                              std::pair(std::uint64_t{change->address},
                                        grows ? static_cast<std::int64_t>(change->bytes) : 0));
  }
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = std::size_t{1} << 20;
  *buffer = new std::uint8_t[*size];
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t filled) {
  const std::scoped_lock lock(records().mutex);
  const auto next = OPBENCH_CUPTI(cuptiActivityGetNextRecord);
  for (CUpti_Activity* record = nullptr; next(buffer, filled, &record) == CUPTI_SUCCESS;) {
    take(record);
  }
  delete[] buffer;
}

}  // namespace

unsigned tracer_version() {
  std::uint32_t version = 0;
  const auto ask = OPBENCH_CUPTI(cuptiGetVersion);
  return ask != nullptr && ask(&version) == CUPTI_SUCCESS ? version : 0;
}

void start_trace() {
  static bool started = false;
  if (tracer_version() == 0) throw Unsupported("CUPTI cannot be loaded");
  if (!std::exchange(started, true)) {
    require(OPBENCH_CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, take_buffer), "set-up");
    for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                            CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2}) {
      require(OPBENCH_CUPTI(cuptiActivityEnable)(kind), "set-up");
    }
  }
  opbench_activity earlier{};
  read_trace(&earlier);
  Records& all = records();
  all.blocks.clear();
  all.held = all.peak = 0;
}

void read_trace(opbench_activity* activity) {
  require(OPBENCH_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush");
  Records& all = records();
  const std::scoped_lock lock(all.mutex);
  std::uint64_t busy = 0;
  std::uint64_t reached = 0;
  for (const auto& [start, end] : std::exchange(all.spans, {})) {
    if (end > reached) busy += end - std::max(start, std::exchange(reached, end));
  }
  for (const auto& [time, change] : std::exchange(all.changes, {})) {
    all.held += change.second - std::exchange(all.blocks[change.first], change.second);
    all.peak = std::max(all.peak, all.held);
  }
  *activity = {static_cast<double>(busy), all.peak};
}

}  // namespace opbench::gpu

#else

namespace opbench::gpu {

unsigned tracer_version() { return 0; }
void start_trace() { throw Unsupported("the cuda back end was built without CUPTI's headers"); }
void read_trace(opbench_activity* /*activity*/) { start_trace(); }

}  // namespace opbench::gpu

#endif
