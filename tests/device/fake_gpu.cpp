// The device table on a simulated GPU: two streams with deferred work, memory that the host cannot
// touch, and clocks that only launches and work advance.
#include "tests/device/fake_gpu.hpp"

#include <fcntl.h>
#include <opbench/device.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <opbench/detail/guard.hpp>
#include <utility>
#include <vector>

namespace opbench::test {
namespace {

constexpr std::size_t memory_bytes = std::size_t{256} << 20;
constexpr std::size_t free_bytes = std::size_t{96} << 20;
constexpr std::size_t cache_bytes = std::size_t{1} << 20;
constexpr double bytes_per_ns = 1000;
constexpr double flops_per_ns = 50000;

struct Work {
  double ns;
  std::function<void()> effect;
};
using Graph = std::vector<Work>;

struct Simulation final : FakeGpu {
  void launch(Stream stream, double ns, std::function<void()> effect) override {
    if (std::exchange(cold, false)) ns *= cold_factor;
    activity.busy_ns += ns;
    queue(stream, {ns, std::move(effect)});
  }

  void borrow(std::size_t bytes) override {
    for (const auto& block : asked) bytes += block.second;
    activity.peak_bytes = std::max(activity.peak_bytes, static_cast<std::int64_t>(bytes));
  }

  void wait(Stream stream) override {
    if (captured) throw std::runtime_error("a stream that is being captured cannot be waited for");
    if (stream == Stream::given && held) give_up();
    if (free_at(stream) > host_ns) ++waits;
    host_ns = std::max(host_ns, free_at(stream));
    while (!scheduled.empty() && scheduled.begin()->first <= host_ns) {
      const auto next = scheduled.extract(scheduled.begin());
      device_ns = next.key();
      try {
        if (error.empty()) next.mapped()();
      } catch (const std::exception& fault) {
        error = fault.what();  // It sticks, as an illegal address does.
      }
    }
    if (!error.empty()) throw std::runtime_error(error);
  }

  /// Each block is followed by its twin, which alone can be touched.
  void* reach(const void* device_address) override {
    auto* address = static_cast<std::byte*>(const_cast<void*>(device_address));
    auto block = blocks.upper_bound(address);
    if (block == blocks.begin() || address >= (--block)->first + block->second) {
      throw std::runtime_error("an illegal memory access was encountered");
    }
    return address + block->second;
  }

  double& free_at(Stream stream) { return free_ns.at(static_cast<std::size_t>(stream)); }

  void schedule(Stream stream, Work work) {
    free_at(stream) = std::max(free_at(stream), host_ns) + work.ns;
    scheduled.emplace(free_at(stream), std::move(work.effect));
  }

  void queue(Stream stream, Work work) {
    host_ns += launch_ns;
    if (stream == Stream::given && captured) return captured->push_back(std::move(work));
    if (stream != Stream::given || !held) return schedule(stream, std::move(work));
    behind_hold.push_back(std::move(work));
    if (behind_hold.size() > queue_depth) give_up();
  }

  void let_go() {
    held = false;
    for (Work& work : std::exchange(behind_hold, {})) schedule(Stream::given, std::move(work));
  }

  void give_up() {
    ++holds_given_up;
    host_ns = std::max(host_ns, patience_ends_ns);
    let_go();
  }

  void require_not_held() const {
    if (held) throw std::logic_error("the engine may not do this while the stream is held");
  }

  void transfer(const opbench_transfer* pieces, std::size_t count, bool up) {
    require_not_held();
    wait(Stream::given);
    for (const opbench_transfer& piece : std::span(pieces, count)) {
      void* device = reach(piece.device);
      std::memcpy(up ? device : piece.host, up ? piece.host : device, piece.bytes);
      transferred_bytes += piece.bytes;
    }
  }

  double host_ns = 0;
  double device_ns = 0;
  std::array<double, 2> free_ns{};
  std::multimap<double, std::function<void()>> scheduled;  ///< By when each ends.
  bool held = false;
  double patience_ends_ns = 0;
  std::vector<Work> behind_hold;
  std::unique_ptr<Graph> captured;
  std::map<std::size_t, double> marks;
  std::map<std::byte*, std::size_t> blocks;
  std::map<void*, std::size_t> asked;  ///< The blocks since the trace started, unrounded.
  opbench_activity activity{};
  bool traced = false;
  std::array<double, 2> stamps{};
  bool cold = false;
  std::string error;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
Simulation gpu;
constexpr auto given = FakeGpu::Stream::given;
using detail::guard;

opbench_status describe(std::int32_t ordinal, opbench_device_info* info, opbench_message* message) {
  const auto text = [](const char* name, const char* value) {
    return opbench_value{name, OPBENCH_VALUE_TEXT, 0, 0, nullptr, 0, value};
  };
  static const std::array details{
      text("driver", "1.2"), text("tracer", "fake"),
      text("compute_mode", std::getenv("FAKE_GPU_EXCLUSIVE") != nullptr ? "exclusive" : "default"),
      opbench_value{"clock_mhz", OPBENCH_VALUE_INTEGER, std::int64_t{2000}, 0, nullptr, 0,
                    nullptr}};
  return guard(message, [&] {
    if (std::getenv("FAKE_GPU_ABSENT") != nullptr) throw Unsupported("there is no driver");
    if (ordinal > 1) throw Unsupported("there are only 2 GPUs");
    *info = {ordinal == 0 ? "Fake Zero" : "Fake One", memory_bytes, cache_bytes, details.data(),
             details.size()};
  });
}

/// FAKE_GPU_EXCLUSIVE names a file to lock, and FAKE_GPU_LOG one that gets a line each time.
opbench_status open_stream(std::int32_t /*ordinal*/, void** stream, opbench_message* message) {
  *stream = static_cast<FakeGpu*>(&gpu);
  return guard(message, [] {
    if (const char* log = std::getenv("FAKE_GPU_LOG")) std::ofstream(log, std::ios::app) << '\n';
    const char* lock = std::getenv("FAKE_GPU_EXCLUSIVE");
    if (lock != nullptr && flock(creat(lock, 0600), LOCK_EX | LOCK_NB) != 0) {
      throw std::runtime_error("the device is busy or unavailable");
    }
  });
}

opbench_status allocate(std::size_t bytes, void** memory, opbench_message* message) {
  constexpr std::size_t page = 65536;
  return guard(message, [&] {
    if (bytes > free_bytes) throw Unsupported("out of memory");
    gpu.borrow(bytes);
    const std::size_t asked = std::exchange(bytes, (bytes + page - 1) / page * page);
    *memory = mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(*memory, bytes, PROT_NONE);
    gpu.blocks[static_cast<std::byte*>(*memory)] = bytes;
    gpu.asked[*memory] = asked;
  });
}

void deallocate(void* memory) {
  gpu.asked.erase(memory);
  munmap(memory, 2 * gpu.blocks.extract(static_cast<std::byte*>(memory)).mapped());
}

opbench_status upload(const opbench_transfer* pieces, std::size_t count, opbench_message* message) {
  return guard(message, [&] { gpu.transfer(pieces, count, true); });
}

opbench_status download(const opbench_transfer* pieces, std::size_t count,
                        opbench_message* message) {
  return guard(message, [&] { gpu.transfer(pieces, count, false); });
}

opbench_status copy(void* to, const void* from, std::size_t bytes, opbench_message* message) {
  return guard(message, [&] {
    gpu.launch(given, std::ceil(2 * static_cast<double>(bytes) / bytes_per_ns) + 1000,
               [=] { std::memcpy(gpu.reach(to), gpu.reach(from), bytes); });
  });
}

opbench_status cool(opbench_message* message) {
  return guard(message, [&] {
    gpu.require_not_held();
    gpu.queue(given, {20000, [] {}});
    gpu.cold = true;
  });
}

opbench_status mark(std::size_t number, opbench_message* message) {
  return guard(message, [&] {
    if (gpu.traced) throw std::logic_error("a process that traces may time nothing");
    gpu.queue(given, {FakeGpu::mark_ns, [=] { gpu.marks[number] = gpu.device_ns; }});
  });
}

opbench_status elapsed(std::size_t from, std::size_t to, double* ns, opbench_message* message) {
  return guard(message, [&] {
    gpu.require_not_held();
    gpu.wait(given);
    *ns = gpu.marks.at(to) - gpu.marks.at(from);
  });
}

opbench_status finish(opbench_message* message) {
  return guard(message, [&] {
    gpu.require_not_held();
    gpu.wait(given);
    gpu.wait(FakeGpu::Stream::other);
  });
}

opbench_status stamp(std::size_t end, opbench_message* message) {
  return guard(message,
               [&] { gpu.queue(given, {0, [=] { gpu.stamps.at(end) = gpu.device_ns; }}); });
}

opbench_status cycles(double* counted, double* nanoseconds, opbench_message* /*message*/) {
  *nanoseconds = gpu.stamps[1] - gpu.stamps[0];
  *counted = *nanoseconds * gpu.clock_mhz / 1000;
  return OPBENCH_OK;
}

opbench_status start_trace(opbench_message* /*message*/) {
  gpu.traced = true;
  gpu.activity = {};
  gpu.asked.clear();
  return OPBENCH_OK;
}

opbench_status read_trace(opbench_activity* activity, opbench_message* /*message*/) {
  *activity = gpu.activity;
  gpu.activity.busy_ns = 0;
  return OPBENCH_OK;
}

opbench_status hold(double patience_ns, opbench_message* message) {
  return guard(message, [&] {
    gpu.require_not_held();
    gpu.held = true;
    gpu.patience_ends_ns = std::max(gpu.host_ns, gpu.free_at(given)) + patience_ns;
  });
}

std::int32_t resume() {
  if (!gpu.held) return 1;
  gpu.host_ns += FakeGpu::launch_ns;
  gpu.let_go();
  return 0;
}

opbench_status begin_capture(opbench_message* message) {
  return guard(message, [&] {
    gpu.require_not_held();
    gpu.captured = std::make_unique<Graph>();
  });
}

opbench_status end_capture(void** graph, opbench_message* /*message*/) {
  *graph = gpu.captured.release();
  return OPBENCH_OK;
}

/// One launch, however much the graph holds.
opbench_status replay(void* graph, opbench_message* message) {
  const Graph* all = static_cast<Graph*>(graph);
  double ns = 0;
  for (const Work& work : *all) ns += work.ns;
  return guard(message, [&] {
    gpu.launch(given, ns, [all] {
      for (const Work& work : *all) work.effect();
    });
  });
}

void discard(void* graph) { delete static_cast<Graph*>(graph); }

opbench_status compute(std::int32_t dtype, double flops, opbench_message* message) {
  return guard(message, [&] {
    if (dtype == OPBENCH_BF16) throw Unsupported("this card has no bf16");
    gpu.launch(given, flops / flops_per_ns, [] {});
  });
}

void profile(std::int32_t on) { std::puts(on != 0 ? "profiler on" : "profiler off"); }

}  // namespace
}  // namespace opbench::test

extern "C" const opbench_device* opbench_device_entry() {
  using namespace opbench::test;
  static const opbench_device table{.version = OPBENCH_DEVICE_VERSION,
                                    .struct_size = sizeof table,
                                    .describe = describe,
                                    .open = open_stream,
                                    .allocate = allocate,
                                    .deallocate = deallocate,
                                    .upload = upload,
                                    .download = download,
                                    .copy = copy,
                                    .cool = cool,
                                    .mark = mark,
                                    .elapsed = elapsed,
                                    .finish = finish,
                                    .stamp = stamp,
                                    .cycles = cycles,
                                    .hold = hold,
                                    .resume = resume,
                                    .begin_capture = begin_capture,
                                    .end_capture = end_capture,
                                    .replay = replay,
                                    .discard = discard,
                                    .compute = compute,
                                    .profile = profile,
                                    .start_trace = start_trace,
                                    .read_trace = read_trace};
  return &table;
}
