#include "kernels/cuda/ops/families.hpp"
#include "kernels/cuda/runtime/runtime.hpp"
#include "kernels/fusion/eager.hpp"

namespace opbench::gpu {

void add_fusion(Backend& backend) {
  fusion::add_eager(backend, device, [](const fusion::Arena& arena) {
    // One copy of the whole block, since `allocate` waits until that has arrived.
    std::vector<std::byte> contents(arena.bytes());
    std::ranges::copy(arena.numbers(), contents.begin());
    return allocate(contents.size(), contents.data());
  });
}

}  // namespace opbench::gpu
