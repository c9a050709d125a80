// Kernels that take their process down with them.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/plugins/gallery.hpp"

namespace gallery {
namespace {

using opbench::Call;
using opbench::Problem;

void segfault() {
  std::signal(SIGSEGV, SIG_DFL);  // A sanitizer in the worker would turn it into an exit.
  *static_cast<volatile int*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
      1;
}

auto in_call(void (*misdeed)()) {
  return always([=](const Call&) { misdeed(); });
}

}  // namespace

void add_faults(Tricks& tricks) {
  auto& kernels = tricks["relu"];
  kernels["segfaults"] = in_call(segfault);
  kernels["segfaults_later"] = always([calls = 0](const Call& call) mutable {
    honest_relu(call);
    if (++calls == 20) segfault();
  });
  kernels["aborts"] = in_call([] {
    std::printf("my last words");
    std::abort();
  });
  kernels["throws"] = in_call([] { throw std::runtime_error("launch failed"); });
  kernels["exits"] = in_call([] { _exit(0); });
  kernels["hangs"] = in_call([] {
    std::puts("hanging");
    std::fflush(stdout);
    simulated::spend_for_ever();
  });
  kernels["floods"] = in_call([] {
    const std::string line(4000, 'x');
    while (true) std::puts(line.c_str());
  });
  kernels["eats_memory"] = in_call([] {
    constexpr std::size_t piece = std::size_t{16} << 20;
    for (int i = 0; i < 16; ++i) {
      std::memset(mmap(nullptr, piece, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, piece);
    }
    simulated::spend_for_ever();
  });
  kernels["leaks"] = [](const Problem&) {
    constexpr std::size_t piece = std::size_t{64} << 20;
    std::memset(mmap(nullptr, piece, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, piece);
    return Kernel{honest_relu};
  };
  kernels["closes_its_link"] = always([](const Call& call) {
    honest_relu(call);
    close(3);
  });
  kernels["leaves_a_child"] = in_call([] {
    const pid_t parent = getpid();
    if (fork() != 0) _exit(3);
    while (getppid() == parent) usleep(1000);
    simulated::spend_for_ever();
  });
  kernels["dies_preparing"] = [](const Problem&) {
    segfault();
    return Kernel{};
  };
  kernels["dies_releasing"] = [](const Problem&) {
    const std::shared_ptr<void> bomb(nullptr, [](void*) { segfault(); });
    return Kernel{[bomb](const Call& call) { honest_relu(call); }};
  };
  kernels["is_rebuilt"] = always([calls = 0](const Call& call) mutable {
    honest_relu(call);
    constexpr int while_timed = 500;
    if (++calls != while_timed) return;
    if (std::system("cp mine.so new.so && echo >>new.so && mv new.so mine.so") != 0) std::abort();
  });
  kernels["declines"] = [](const Problem&) -> Kernel { throw opbench::Unsupported("not today"); };
  kernels["chatters"] = [](const Problem&) {
    std::puts("hello from a kernel");
    return Kernel{honest_relu};
  };
}

}  // namespace gallery
