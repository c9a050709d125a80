#include <host_block.hpp>
#include <vector>

namespace opbench::gpu::host {
namespace {

const void* block_frame = nullptr;
std::uint64_t draws = 0;

/// Whether to count downwards next. Hashed, so that no kernel's number of phases locks onto it.
bool downwards() { return (++draws * 0x9E3779B97F4A7C15 >> 63) != 0; }

/// Of the stack between two frames, redzones and all.
[[gnu::no_sanitize_address]] std::uint64_t stack_hash(const void* inner, const void* outer) {
  std::uint64_t hash = 0;
  for (const auto* word = static_cast<const volatile std::uint64_t*>(inner); word < outer; ++word) {
    hash = std::rotl(hash * 0x9E3779B97F4A7C15, 29) ^ *word;
  }
  return hash;
}

[[gnu::noinline]] void run_block(const void* kernel, Body body) {
  block_frame = __builtin_frame_address(0);
  body(kernel, -1);
  block_frame = nullptr;
}

}  // namespace

void run_grid(cudaStream_t stream, std::int64_t blocks, int threads, std::size_t shared_bytes,
              const void* kernel, Body body) {
  require_stream(stream);
  require(blocks > 0, "a launch has a negative number of blocks");
  require(shared_bytes <= 227 * 1024, "a launch asks for more shared memory than a block can have");
  std::vector<unsigned char> memory(shared_bytes);
  const bool reversed = downwards();
  for (std::int64_t i = 0; i < blocks; ++i) {
    std::ranges::fill(memory, 0xff);
    running = {
        reversed ? blocks - 1 - i : i, blocks, threads, -1, running.serial + 1, memory.data()};
    run_block(kernel, body);
  }
}

void run_phase(const void* phase, Body body) {
  require(running.thread < 0, "a phase is inside another");
  // The kernel's own variables are on the stack. Here the threads share them; on a GPU they don't.
  const void* frame = __builtin_dwarf_cfa();
  const std::uint64_t before = stack_hash(frame, block_frame);
  const bool reversed = downwards();
  for (int i = 0; i < running.threads; ++i) {
    running.thread = reversed ? running.threads - 1 - i : i;
    body(phase, running.thread);
  }
  running.thread = -1;
  require(stack_hash(frame, block_frame) == before,
          "a phase wrote to a variable outside it that is neither PerThread nor shared");
}

}  // namespace opbench::gpu::host
