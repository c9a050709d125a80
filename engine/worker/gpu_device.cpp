#include "engine/worker/gpu_device.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opbench/from_abi.hpp>

#include "engine/core/quantity.hpp"

namespace opbench::engine {

const opbench_device* device_table_of(const std::filesystem::path& module_file) {
  void* library = dlopen(std::filesystem::absolute(module_file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Fault(Status::failed, dlerror());
  const auto entry =
      reinterpret_cast<decltype(&opbench_device_entry)>(dlsym(library, "opbench_device_entry"));
  const opbench_device* table = entry == nullptr ? nullptr : entry();
  if (table != nullptr &&
      (table->version != OPBENCH_DEVICE_VERSION || table->struct_size < sizeof *table)) {
    throw Fault(Status::failed,
                fmt::format("{}: its device table is of another opbench; rebuild it",
                            module_file.string()));
  }
  return table;
}

Gpu find_gpu(const opbench_device& table, int ordinal) {
  opbench_device_info info{};
  opbench_message message{};
  GpuDevice::require(table.describe(ordinal, &info, &message), message);
  Gpu gpu{read_text(info.name), ordinal, info.memory_bytes, info.cache_bytes};
  for (const opbench_value& detail : std::span(info.details, info.detail_count)) {
    gpu.details[read_text(detail.name)] = from_abi(detail);
  }
  return gpu;
}

GpuDevice::GpuDevice(const opbench_device& table, int ordinal) : table_(&table) {
  ask(&opbench_device::open, ordinal, &stream_);
  Values details = find_gpu(table, ordinal).details;
  if (const auto* clock = std::get_if<std::int64_t>(&details["clock_mhz"])) {
    highest_mhz_ = static_cast<double>(*clock);
  }
}

void GpuDevice::require(opbench_status status, const opbench_message& message) {
  if (status == OPBENCH_OK) return;
  const std::string text = read_text(message);
  if (status == OPBENCH_UNSUPPORTED) throw Fault(Status::skipped, text);
  throw Fault(Status::failed, "the GPU reported an error: " + text);
}

GpuDevice::Memory GpuDevice::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  try {
    ask(&opbench_device::allocate, bytes, &memory);
  } catch (const Fault& fault) {
    if (fault.status != Status::skipped) throw;
    throw Fault(Status::skipped, fmt::format("needs {} of GPU memory, and less is free",
                                             format_bytes(static_cast<double>(bytes))));
  }
  return {static_cast<std::byte*>(memory), table_->deallocate};
}

double GpuDevice::mark_cost() {
  constexpr int attempts = 16;
  if (mark_ns_) return *mark_ns_;
  double least = INFINITY;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    holding([&] {
      ask(&opbench_device::mark, 0);
      ask(&opbench_device::mark, 1);
    });
    double elapsed = 0;
    ask(&opbench_device::elapsed, 0, 1, &elapsed);
    least = std::min(least, elapsed);
  }
  return mark_ns_.emplace(least);
}

}  // namespace opbench::engine
