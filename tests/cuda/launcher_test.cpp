// The CUDA module's building blocks, and the faults that their host build must expose.
#include <sys/mman.h>

#include <numeric>
#include <set>

#include "kernels/cuda/elementwise/broadcast_sum.hpp"
#include "kernels/cuda/random/philox.hpp"
#include "tests/support/catch.hpp"

namespace opbench::gpu {
namespace {

template <class F>
struct Kernel {
  static constexpr int threads = 128;
  F f;
  void operator()(const Block& block) const { f(block); }
};

template <class F>
void run(const F& f, std::int64_t blocks = 1, std::size_t shared_bytes = 0) {
  launch(host::stream(), blocks, Kernel<F>{f}, shared_bytes);
}

/// A run of threads. Joining is not commutative, and marks any gap.
struct Span {
  int first;
  int end;
  bool operator==(const Span&) const = default;
};
constexpr Span none{0, 0};

Span join(Span a, Span b) {
  if (a == none) return b;
  return a.end == b.first ? Span{a.first, b.end} : Span{-1, -1};
}

TEST_CASE("a divider is exact for every size of index") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const std::int64_t values[] = {1,        2,          3,         7,         641,
                                 65536,    0x7fffffff, 1LL << 31, 1LL << 32, 0x1fffffffd,
                                 most / 3, most - 1,   most};
  for (const std::int64_t size : values) {
    for (const std::int64_t near : values) {
      for (const std::int64_t index : {near, near - 1, near / size * size}) {
        const auto [quotient, remainder] = Divider(size).divide(index);
        CHECK((quotient == index / size && remainder == index % size));
      }
    }
  }
}

TEST_CASE("an indexer merges axes, and reaches past 2^32") {
  Indexer<2> indexer;
  indexer.add_outer(1000, {1, 3});
  indexer.add_outer(1, {9, 9});
  indexer.add_outer(1000, {1000, 3000});
  indexer.add_outer(100'000, {1'000'000, 0});
  CHECK(indexer.rank() == 2);
  CHECK(indexer.count() == 100'000'000'000);
  CHECK(indexer.offsets(99'999'123'456) == Indexer<2>::Offsets{99'999'123'456, 370'368});
}

TEST_CASE("maps reach elements that lie past 2^32") {
  constexpr std::int64_t far = (1LL << 32) + 1;
  constexpr std::size_t bytes = (far + 8) * sizeof(float);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  std::int64_t shape[] = {2, 5};
  std::int64_t apart[] = {far, 1};
  std::int64_t together[] = {5, 1};
  const auto tensor = [&](int rank, std::int64_t* strides) {
    opbench_tensor raw{};
    raw.dl.ndim = rank;
    raw.dl.shape = shape + 2 - rank;
    raw.dl.strides = strides + 2 - rank;
    raw.elements = rank == 2 ? 10 : 5;
    return raw;
  };
  const opbench_tensor spread = tensor(2, apart);
  const opbench_tensor dense = tensor(2, together);
  const opbench_tensor row = tensor(1, together);
  const opbench_call call{};
  const float values[] = {1, 2, 3, 4, 5, 10, 20, 30, 40, 50};
  std::array<float, 5> sums{};

  Map<Identity, float, float>({}, {Tensor(spread), Tensor(dense)})(Call(call), {memory, values});
  CHECK(static_cast<float*>(memory)[far + 4] == 50);
  BroadcastSum<Identity, float, float>({}, {Tensor(row), Tensor(spread)})(Call(call),
                                                                          {sums.data(), memory});
  CHECK(sums == std::array<float, 5>{11, 22, 33, 44, 55});
  munmap(memory, bytes);
}

TEST_CASE("a map is right on either side of a whole tile, aligned or not, alone or in a list") {
  using Sum = Map<Plus, float, float, float>;
  static constexpr int tile = 2048;
  std::int64_t length = GENERATE(tile - 1, tile, 2 * tile + 5);
  const int shifted = GENERATE(-1, 0, 1, 2);
  const bool listed = GENERATE(false, true);
  const bool has_second = GENERATE(false, true);
  std::int64_t stride = 1;
  opbench_tensor raw{};
  raw.dl.ndim = 1;
  raw.dl.shape = &length;
  raw.dl.strides = &stride;
  raw.elements = length;
  std::vector<float> x(std::size_t{3} * tile);
  std::iota(x.begin(), x.end(), 1.0F);
  std::vector<float> y(x.size());
  float* out = y.data() + (shifted == 0 ? 1 : 0);
  const float* a = x.data() + (shifted == 1 ? 1 : 0);
  const float* b = has_second ? x.data() + (shifted == 2 ? 5 : 4) : nullptr;
  std::vector<float> expected(y.size());
  for (std::int64_t i = 0; i < length; ++i)
    expected[out - y.data() + i] = a[i] + (has_second ? b[i] : 0);

  const opbench_call call{};
  const Sum sum({}, {Tensor(raw), Tensor(raw), Tensor(raw)});
  const Addresses<3> data{out, a, b};
  if (listed) {
    Sum::List({sum}, {data})(Call(call));
  } else {
    sum(Call(call), data);
  }
  CHECK(y == expected);
}

TEST_CASE("Philox gives its authors' known answers") {
  using Words = std::array<std::uint32_t, 4>;
  CHECK(philox(0, 0, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x0370734413198a2e) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("groups of every width reduce and scan in order") {
  for (int width = 1; width <= 128; width *= 2) {
    int wrong = 0;
    run([&](const Block& block) {
      PerThread<Span> totals;
      PerThread<Span> before;
      block.each([&](int thread) { totals[thread] = before[thread] = {thread, thread + 1}; });
      block.reduce(totals, join, width);
      block.scan(before, none, join, width);
      wrong = block.total(Plus(), [&](int thread) {
        const int first = thread / width * width;
        return int{totals[thread] != Span{first, first + width}} +
               int{before[thread] != (thread == first ? none : Span{first, thread})};
      });
    });
    INFO(width);
    CHECK(wrong == 0);
  }
}

TEST_CASE("a missing barrier shows, whichever neighbour is read") {
  for (const int neighbour : {63, 65}) {
    std::set<int> seen;
    run(
        [&](const Block& block) {
          auto& values = shared<int[128]>();
          block.each([&](int thread) {
            values[thread] = 1;
            if (thread == 64) seen.insert(values[neighbour]);
          });
        },
        4);
    CHECK(seen == std::set{-1, 1});
  }
}

TEST_CASE("the host refuses what would go wrong on a GPU") {
  const auto plain_variable = [](const Block& block) {
    int sum = 0;
    block.each([&](int thread) { sum += thread; });
  };
  const auto foreign_value = [](const Block& block) {
    PerThread<int> values;
    block.each([&](int thread) { values[thread ^ 1] = 0; });
  };
  const auto inner_barrier = [](const Block& block) { block.each([&](int) { block.sync(); }); };
  auto nothing = [](const Block&) {};
  const Workspace<float> memory(8);
  CHECK_THROWS(run(plain_variable));
  CHECK_THROWS(run(foreign_value));
  CHECK_THROWS(run(inner_barrier));
  CHECK_THROWS(run(nothing, max_blocks + 1));
  CHECK_THROWS(run(nothing, 1, 300'000));
  CHECK_THROWS(launch(nullptr, 1, Kernel<decltype(nothing)>{nothing}));
  CHECK_THROWS(load_pack<4>(memory.data() + 1));
  CHECK_THROWS(store_pack(memory.data() + 2, Pack<float>{}));
  CHECK(std::isnan(load_pack<4>(memory.data() + 4)[3]));
}

}  // namespace
}  // namespace opbench::gpu
