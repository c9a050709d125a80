// A compiled row, run over a whole loop nest: this deals with strides, tails and threads.
#pragma once

#include "kernels/eigen/runtime/walk.hpp"
#include "kernels/jit/compiler.hpp"
#include "kernels/jit/emit.hpp"

namespace opbench::jit {

class Runner {
 public:
  Runner(fusion::Loop loop, int threads, Compiler& compiler);
  void operator()(const Call& call);

 private:
  using Addresses = std::array<void*, fusion::most_streams>;

  struct Path {
    eigen::Walk walk;
    std::int64_t bytes = 0;  ///< Of one element.
    bool repeated = false;
    bool staged = false;  ///< Its elements are no neighbours, so the row works on copies.
  };
  struct alignas(64) Tile {
    static constexpr std::int64_t elements = 512;
    std::byte bytes[elements * sizeof(double)];
  };

  [[gnu::noinline]] void run_parts(const Call& call);
  void run_part(const Call& call, std::int64_t begin, std::int64_t end, Tile* tiles) const;
  void run_piece(const Call& call, std::int64_t begin, std::int64_t count, Tile* tiles) const;

  fusion::Loop loop_;
  std::vector<Path> paths_;  ///< One for each stream.
  std::int64_t count_ = 1;
  std::int64_t lanes_;
  std::int64_t row_size_;  ///< No piece crosses a multiple of this.
  std::int64_t longest_piece_;
  int threads_;
  bool one_piece_;           ///< The row can take the tensors as they are, which saves 10 ns.
  std::vector<Tile> tiles_;  ///< For each thread, one for each stream.
  std::shared_ptr<void> code_;
};

}  // namespace opbench::jit
