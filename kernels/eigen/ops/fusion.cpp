#include "kernels/eigen/ops/families.hpp"
#include "kernels/fusion/eager.hpp"

namespace opbench::eigen {

void add_fusion(Backend& backend) {
  fusion::add_eager(backend, cpu, [](const fusion::Arena& arena) {
    constexpr std::align_val_t alignment{4096};
    std::shared_ptr<void> block(::operator new(arena.bytes(), alignment),
                                [](void* start) { ::operator delete(start, alignment); });
    std::ranges::copy(arena.numbers(), static_cast<std::byte*>(block.get()));
    return block;
  });
}

}  // namespace opbench::eigen
