// The worker's allocation functions. They pass each call on to the usual allocator, or to one that
// is preloaded, and report to the meter while that is on.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdlib>
#include <utility>

#include "engine/worker/heap.hpp"

namespace {

namespace heap = opbench::engine::heap;

[[maybe_unused]] const bool installed = heap::installed = true;

/// An allocator that maps its own memory must not be counted twice.
thread_local bool in_allocator = false;
/// Files are unmapped by the same call, so the anonymous mappings are remembered.
std::array<std::atomic<void*>, 1024> mappings{};

bool is_metering() { return heap::metering.load(std::memory_order_relaxed) && !in_allocator; }

/// The definition that ours hides. Before glibc 2.34, `dlsym` calls `calloc` and takes null for an
/// answer, so this is null while another is being sought.
template <auto Ours>
decltype(Ours) hidden(const char* name) {
  static std::atomic<void*> found = nullptr;
  static thread_local bool seeking = false;
  if (found.load(std::memory_order_relaxed) == nullptr && !std::exchange(seeking, true)) {
    found = dlsym(RTLD_NEXT, name);
  }
  return reinterpret_cast<decltype(Ours)>(found.load(std::memory_order_relaxed));
}

/// `allocate` returns a block, which replaces `old`.
template <class Allocate>
void* counted(Allocate allocate, void* old = nullptr) {
  if (!is_metering()) return allocate();
  const std::size_t before = malloc_usable_size(old);
  in_allocator = true;
  void* block = allocate();
  in_allocator = false;
  if (block == nullptr) return nullptr;
  heap::gave_back(before);
  heap::took(malloc_usable_size(block));
  return block;
}

bool replace_mapping(void* old, void* fresh) {
  return std::ranges::any_of(mappings, [=](std::atomic<void*>& slot) {
    void* expected = old;
    return slot.compare_exchange_strong(expected, fresh);
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

void* malloc(std::size_t bytes) noexcept {
  return counted([=] { return hidden<malloc>("malloc")(bytes); });
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  const auto next = hidden<calloc>("calloc");
  return next == nullptr ? nullptr : counted([=] { return next(count, size); });
}

void* realloc(void* old, std::size_t bytes) noexcept {
  return counted([=] { return hidden<realloc>("realloc")(old, bytes); }, old);
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return counted([=] { return hidden<aligned_alloc>("aligned_alloc")(alignment, bytes); });
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return counted([=] { return hidden<memalign>("memalign")(alignment, bytes); });
}

void* valloc(std::size_t bytes) noexcept {
  return counted([=] { return hidden<valloc>("valloc")(bytes); });
}

void* pvalloc(std::size_t bytes) noexcept {
  return counted([=] { return hidden<pvalloc>("pvalloc")(bytes); });
}

int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  int error = 0;
  counted([&] {
    error = hidden<posix_memalign>("posix_memalign")(block, alignment, bytes);
    return error == 0 ? *block : nullptr;
  });
  return error;
}

void free(void* block) noexcept {
  if (is_metering()) heap::gave_back(malloc_usable_size(block));
  if (const auto next = hidden<free>("free")) next(block);
}

void* mmap(void* at, std::size_t bytes, int protection, int flags, int file, off_t start) noexcept {
  void* block = hidden<mmap>("mmap")(at, bytes, protection, flags, file, start);
  const bool is_memory = (flags & MAP_ANONYMOUS) != 0 && protection != PROT_NONE;
  if (is_metering() && is_memory && block != MAP_FAILED && replace_mapping(nullptr, block)) {
    heap::took(bytes);
  }
  return block;
}

void* mmap64(void* at, std::size_t bytes, int protection, int flags, int file,
             off64_t start) noexcept {
  return mmap(at, bytes, protection, flags, file, start);
}

void* mremap(void* old, std::size_t old_bytes, std::size_t bytes, int flags, ...) noexcept {
  std::va_list more;
  va_start(more, flags);
  void* at = (flags & MREMAP_FIXED) != 0 ? va_arg(more, void*) : nullptr;
  va_end(more);
  void* block = hidden<mremap>("mremap")(old, old_bytes, bytes, flags, at);
  if (is_metering() && block != MAP_FAILED && replace_mapping(old, block)) {
    heap::gave_back(old_bytes);
    heap::took(bytes);
  }
  return block;
}

int munmap(void* block, std::size_t bytes) noexcept {
  if (is_metering() && block != nullptr && replace_mapping(block, nullptr)) heap::gave_back(bytes);
  return hidden<munmap>("munmap")(block, bytes);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/// `dlerror` calls `realloc`, and a first `dlsym` just then would free the error that it reads.
[[gnu::constructor]] static void find_realloc() {
  const volatile auto call = &realloc;
  free(call(nullptr, 1));
}
