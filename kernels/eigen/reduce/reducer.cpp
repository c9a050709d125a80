#include "kernels/eigen/reduce/reducer.hpp"

#include "kernels/eigen/runtime/parallel.hpp"

namespace opbench::eigen::reducer {
namespace {

constexpr std::int64_t widest_tile = 1024;    // Groups.
constexpr std::int64_t cached_bytes = 16384;  // Of a tile, so that later traversals find it in L1.
constexpr std::int64_t staged = 8192;         // Elements of an operand, and the longest row.
constexpr std::int64_t most_rows = 128;       // Going across, before the totals are merged.
constexpr std::int64_t most_values = 24;
constexpr std::int64_t staging = staged + 80;  // Keeps the copies from lying 4 KiB apart.
constexpr double grain = 1 << 15;

/// Rows of an operand where it lies.
struct Rows {
  DType dtype;
  std::byte* data;
  std::int64_t count;
  std::int64_t pitch;
  std::int64_t columns;
  std::int64_t stride;

  /// Calls `copy(row, stride, packed_row, columns)`, with rows that lie end to end as one.
  template <class T, class R, class Copy>
  void each(R* packed, const Copy& copy) const {
    T* first = reinterpret_cast<T*>(data);
    if (pitch == columns * stride) return copy(first, stride, packed, count * columns);
    for (std::int64_t row = 0; row < count; ++row) {
      copy(first + (row * pitch), stride, packed + (row * columns), columns);
    }
  }
};

/// Calls `f` with a zero of the dtype, if its arithmetic happens in R.
template <class R, class F>
void with_stored(DType dtype, const F& f) {
  with_type(dtype, [&]<class T>(T zero) {
    if constexpr (std::is_integral_v<R> ? std::is_integral_v<T> : std::is_same_v<Real<T>, R>) {
      f(zero);
    }
  });
}

template <class P>
P reversed(P x) {
  return shuffle(x, x, [](int i) { return width<P> - 1 - i; });
}

template <class T, class R>
void gather_row(const T* from, std::int64_t stride, R* to, std::int64_t count) {
  if (stride == 0) return std::fill(to, to + count, static_cast<R>(*from));
  std::int64_t i = 0;
  if constexpr (!std::is_integral_v<T>) {
    constexpr int step = lanes<R>;
    for (; stride == 1 && i + step <= count; i += step) store(to + i, load(from + i));
    for (; stride == -1 && i + step <= count; i += step) {
      store(to + i, reversed(load(from - (i + step - 1))));
    }
  }
  for (; i < count; ++i) to[i] = static_cast<R>(from[i * stride]);
}

template <class T, class R>
void scatter_row(T* to, std::int64_t stride, const R* from, std::int64_t count) {
  std::int64_t i = 0;
  if constexpr (!std::is_integral_v<T>) {
    constexpr int step = lanes<R>;
    for (; stride == 1 && i + step <= count; i += step) store(to + i, load(from + i));
    for (; stride == -1 && i + step <= count; i += step) {
      store(to - (i + step - 1), reversed(load(from + i)));
    }
  }
  for (; i < count; ++i) to[i * stride] = static_cast<T>(from[i]);
}

template <class R>
void gather(const Rows& rows, R* packed) {
  with_stored<R>(rows.dtype, [&]<class T>(T) { rows.each<const T>(packed, gather_row<T, R>); });
}

template <class R>
void scatter(const Rows& rows, const R* packed) {
  with_stored<R>(rows.dtype, [&]<class T>(T) { rows.each<T>(packed, scatter_row<T, R>); });
}

template <class P, int shift = 1>
P running_sums(P x) {
  if constexpr (shift == width<P>) {
    return x;
  } else {
    const P moved = shuffle(P{}, x, [](int i) { return width<P> - shift + i; });
    return running_sums<P, 2 * shift>(Sum::of(x, moved));
  }
}

/// Sums start from 0 in each patch, and the earlier patches' total is added to each result, so that
/// small terms are not lost against it.
template <class R>
[[gnu::flatten]] void scan_along(const Patch<R>& patch) {
  using P = Packet<R>;
  const std::int64_t columns = patch.columns;
  for (std::int64_t row = 0; row < patch.rows; ++row) {
    const R* x = static_cast<const R*>(patch.data[0]) + (row * patch.pitches[0]);
    R* y = static_cast<R*>(patch.data[1]) + (row * patch.pitches[1]);
    const P earlier = broadcast<P>(patch.values[0][row]);
    P total{};
    const auto next = [&](P terms) {
      const P sums = running_sums(terms);
      const P result = Sum::of(earlier, Sum::of(total, sums));
      total = Sum::of(total, shuffle(sums, sums, [](int) { return width<P> - 1; }));
      return result;
    };
    std::int64_t i = 0;
    for (; i + lanes<R> <= columns; i += lanes<R>) store(y + i, next(load_as<P>(x + i)));
    if (const auto rest = static_cast<int>(columns - i); rest > 0) {
      store_first(y + i, next(load_first(x + i, rest)), rest);
    }
    patch.totals[0][row] = total[0];
  }
}

template <class R>
[[gnu::flatten]] void scan_across(const Patch<R>& patch) {
  using P = Packet<R>;
  const std::int64_t columns = patch.columns;
  const R* earlier = patch.values[0];
  R* totals = patch.totals[0];
  for (std::int64_t row = 0; row < patch.rows; ++row) {
    const R* x = static_cast<const R*>(patch.data[0]) + (row * patch.pitches[0]);
    R* y = static_cast<R*>(patch.data[1]) + (row * patch.pitches[1]);
    const auto next = [&](std::int64_t i, P terms) {
      const P total = row == 0 ? terms : Sum::of(load_as<P>(totals + i), terms);
      store(totals + i, total);
      return Sum::of(load_as<P>(earlier + i), total);
    };
    std::int64_t i = 0;
    for (; i + lanes<R> <= columns; i += lanes<R>) store(y + i, next(i, load_as<P>(x + i)));
    if (const auto rest = static_cast<int>(columns - i); rest > 0) {
      store_first(y + i, next(i, load_first(x + i, rest)), rest);
    }
  }
}

std::int64_t cached_groups(const Axes& members, std::int64_t cached) {
  // Short runs of members lie between those of other groups, and are best read together.
  const std::int64_t fitting = std::max(cached / std::max<std::int64_t>(members.count(), 1),
                                        cached / 4 / members.inner().size);
  return std::clamp<std::int64_t>(fitting, 1, widest_tile);
}

}  // namespace

template <class R>
class Driver {
 public:
  Driver(Grouping grouping, int threads, const Options& options,
         std::function<void(Tile<R>&)> steps)
      : grouping_(std::move(grouping)), options_(options), steps_(std::move(steps)) {
    const Axes& groups = grouping_.groups;
    const auto members = static_cast<double>(grouping_.members.count());
    threads_ = threads_for(static_cast<double>(groups.count()) * members, grain, threads);
    // Groups divide among threads only if each gets several, and long rows of memory.
    const bool few = groups.count() < (grouping_.across ? widest_tile : 8) * threads_;
    shared_ = threads_ > 1 && few && members >= 64 * threads_ &&
              (grouping_.across || groups.count() % threads_ != 0);
    const Axis& columns = grouping_.across ? groups.inner() : grouping_.members.inner();
    // Without masks, part of a packet of bf16 costs more than packing a short row does.
    const bool few_tails = has_masks || columns.size % lanes<R> == 0 || columns.size >= 768;
    for (std::size_t i = 0; i < grouping_.operands.size(); ++i) {
      const DType dtype = grouping_.operands[i].dtype;
      bytes_[i] = static_cast<std::int64_t>(size_of(dtype));
      const bool in_rows = columns.strides[i] == 1 || columns.size == 1;
      direct_[i] = dtype == dtype_of<R> && in_rows;
      direct_bf16_[i] = dtype == bf16 && in_rows && few_tails;
    }
    const bool wide = grouping_.across || (options.streams && direct_[x_slot]);
    width_ =
        std::min(wide ? widest_tile : cached_groups(grouping_.members, cached_bytes / sizeof(R)),
                 groups.inner().size);
    padded_ = (width_ + lanes<R> - 1) / lanes<R> * lanes<R>;
    scratch_.assign(threads_, Buffer<R>((max_operands * staging) + (most_values * padded_)));
    shares_.resize(threads_);
  }

  void operator()(const Pointers& pointers) {
    const std::int64_t groups = grouping_.groups.count();
    if (!shared_) {
      return parallel_for(groups, grouping_.across ? lanes<R> : 1, threads_,
                          [&](std::int64_t begin, std::int64_t end, int thread) {
                            run(pointers, begin, end, thread, 1);
                          });
    }
#pragma omp parallel num_threads(threads_)
    run(pointers, 0, groups, omp_get_thread_num(), omp_get_num_threads());
  }

 private:
  friend class Tile<R>;

  void run(const Pointers& pointers, std::int64_t begin, std::int64_t end, int thread,
           int sharers) {
    Tile<R> tile;
    tile.driver_ = this;
    tile.pointers_ = &pointers;
    tile.group_strides_ = grouping_.groups.inner().strides;
    tile.scratch_ = scratch_[thread].data();
    tile.thread_ = thread;
    tile.sharers_ = sharers;
    tile.across_ = grouping_.across;
    const std::int64_t members = grouping_.members.count();
    const auto cut = [&](int part) {
      return part == sharers ? members : members / lanes<R> * part / sharers * lanes<R>;
    };
    tile.first_member_ = sharers == 1 ? 0 : cut(thread);
    tile.last_member_ = sharers == 1 ? members : cut(thread + 1);
    auto origins = grouping_.origins;
    for (std::size_t i = 0; i < max_operands; ++i)
      origins[i] += thread * options_.thread_strides[i];
    for (; begin < end; begin += tile.count_) {
      tile.offsets_ = origins;
      tile.count_ = std::min({width_, end - begin, grouping_.groups.locate(begin, tile.offsets_)});
      tile.used_ = 0;
      steps_(tile);
    }
  }

  Rows per_group(const Tile<R>& tile, int slot) const {
    return {grouping_.operands[slot].dtype,
            static_cast<std::byte*>((*tile.pointers_)[slot]) + (tile.offsets_[slot] * bytes_[slot]),
            1,
            0,
            tile.count_,
            tile.group_strides_[slot]};
  }

  Grouping grouping_;
  Options options_;
  std::function<void(Tile<R>&)> steps_;
  int threads_;
  bool shared_;  ///< Whether threads divide the members, and not the groups.
  std::int64_t width_;
  std::int64_t padded_;
  std::array<std::int64_t, max_operands> bytes_{};
  std::array<bool, max_operands> direct_{};  ///< Whether the loops can work on it where it lies.
  std::array<bool, max_operands> direct_bf16_{};  ///< The same, for the loops on bf16.
  std::vector<Buffer<R>> scratch_;
  std::vector<std::array<R*, max_totals>> shares_;
};

template <class R>
R* Tile<R>::allocate() {
  if (used_ == most_values) std::abort();  // A kernel's steps ask for the same number every time.
  return scratch_ + (max_operands * staging) + (used_++ * driver_->padded_);
}

template <class R>
R* Tile<R>::read(int slot, R absent) {
  Values values = allocate();
  if (!has(slot)) {
    std::fill_n(values, count_, absent);
  } else {
    gather(driver_->per_group(*this, slot), values);
  }
  return values;
}

template <class R>
void Tile<R>::write(int slot, const R* values) {
  if (!has(slot) || (sharers_ > 1 && thread_ > 0)) return;
  scatter(driver_->per_group(*this, slot), values);
}

template <class R>
std::int64_t Tile<R>::offset(int slot, std::int64_t group, std::int64_t member) const {
  return offsets_[slot] + (group * group_strides_[slot]) +
         (member * driver_->grouping_.members.inner().strides[slot]);
}

template <class R>
R Tile<R>::get(int slot, std::int64_t group, std::int64_t member) const {
  R value = 0;
  with_stored<R>(driver_->grouping_.operands[slot].dtype, [&]<class T>(T) {
    value = static_cast<R>(static_cast<const T*>((*pointers_)[slot])[offset(slot, group, member)]);
  });
  return value;
}

template <class R>
void Tile<R>::set(int slot, std::int64_t group, std::int64_t member, R value) const {
  with_stored<R>(driver_->grouping_.operands[slot].dtype, [&]<class T>(T) {
    static_cast<T*>((*pointers_)[slot])[offset(slot, group, member)] = static_cast<T>(value);
  });
}

template <class R>
bool Tile<R>::finish() const {
  if (sharers_ == 1) return true;
#pragma omp barrier
  return thread_ == 0;
}

template <class R>
void Tile<R>::scan(int in, int out) {
  const std::array operands{in, out};
  const std::span from = std::span(operands).first(1);
  Values start = nullptr;
  if (sharers_ > 1) {
    using Loops = InnerLoops<R, Sum, Same, 1, 0, 0>;
    const Same same;
    Patch<R> patch{.function = &same};
    start =
        run({across_ ? Loops::across : Loops::along, from, {}, 1, merge<Sum, R>, 0, nullptr, true},
            patch)[0];
  } else {
    start = derive([] { return P{}; });
  }
  Patch<R> patch;
  run({across_ ? scan_across<R> : scan_along<R>, from, std::span(operands).last(1), 1,
       merge<Sum, R>, 0, start},
      patch);
}

template <class R>
std::array<R*, max_totals> Tile<R>::run(const Traversal& traversal, Patch<R>& patch) {
  std::array<Values, max_totals> totals{};
  std::array<Values, max_totals> lows{};
  for (std::size_t t = 0; t < traversal.totals; ++t) totals[t] = allocate();
  const std::int64_t kept = used_;
  patch.totals = totals;
  const auto start_merging = [&] {
    for (std::size_t t = 0; t < traversal.totals; ++t) {
      lows[t] = derive([] { return P{}; });
      patch.totals[t] = allocate();
    }
  };
  if (traversal.carried != nullptr) {
    patch.values[0] = totals[0] = traversal.carried;
    start_merging();
  } else if (first_member_ == last_member_) {
    for (std::size_t t = 0; t < traversal.totals; ++t)
      std::fill_n(totals[t], count_, traversal.identity);
  }

  const auto holds_for_all = [&](const std::array<bool, max_operands>& marks) {
    const auto is_marked = [&](int slot) { return marks[slot]; };
    return std::ranges::all_of(traversal.in, is_marked) &&
           std::ranges::all_of(traversal.out, is_marked);
  };
  const bool in_bf16 = traversal.bf16_loop != nullptr && holds_for_all(driver_->direct_bf16_);
  const bool direct = in_bf16 || holds_for_all(driver_->direct_);
  const std::int64_t most =
      std::min(across_ ? most_rows : staged, direct ? staged : staged / count_);
  for (std::int64_t member = first_member_; member < last_member_;) {
    auto offsets = offsets_;
    const std::int64_t members =
        std::min({most, last_member_ - member, driver_->grouping_.members.locate(member, offsets)});
    run_patch(traversal, in_bf16, patch, offsets, members);
    member += members;
    if (lows[0] != nullptr) {
      for (std::size_t t = 0; t < traversal.totals; ++t) {
        traversal.merge(totals[t], lows[t], patch.totals[t], count_);
      }
    } else if (member < last_member_) {
      start_merging();
    }
  }
  used_ = kept;
  if (sharers_ > 1 && traversal.totals > 0 && traversal.carried == nullptr) join(traversal, totals);
  return totals;
}

/// Packs the operands that the loop cannot work on where they lie.
template <class R>
void Tile<R>::run_patch(const Traversal& traversal, bool in_bf16, Patch<R>& patch,
                        const std::array<std::int64_t, max_operands>& offsets,
                        std::int64_t members) {
  const Driver<R>& driver = *driver_;
  const auto& member_strides = driver.grouping_.members.inner().strides;
  const auto& pitches = across_ ? member_strides : group_strides_;
  const auto& strides = across_ ? group_strides_ : member_strides;
  patch.rows = across_ ? members : count_;
  patch.columns = across_ ? count_ : members;
  const auto rows_of = [&](int slot) {
    return Rows{driver.grouping_.operands[slot].dtype,
                static_cast<std::byte*>((*pointers_)[slot]) + (offsets[slot] * driver.bytes_[slot]),
                pitches[slot] == 0 ? 1 : patch.rows,
                pitches[slot],
                patch.columns,
                strides[slot]};
  };
  std::size_t place = 0;
  const auto aim = [&](int slot) {
    const bool direct = in_bf16 || driver.direct_[slot];
    patch.data[place] =
        direct ? static_cast<void*>(rows_of(slot).data) : scratch_ + (slot * staging);
    patch.pitches[place++] = direct || pitches[slot] == 0 ? pitches[slot] : patch.columns;
    return direct;
  };
  for (const int slot : traversal.in) {
    if (!aim(slot)) gather(rows_of(slot), scratch_ + (slot * staging));
  }
  for (const int slot : traversal.out) aim(slot);
  if (in_bf16) return traversal.bf16_loop(patch);
  traversal.loop(patch);
  for (const int slot : traversal.out) {
    if (!driver.direct_[slot]) scatter(rows_of(slot), scratch_ + (slot * staging));
  }
}

/// Every thread merges the threads' totals, in the same order.
template <class R>
void Tile<R>::join(const Traversal& traversal, const std::array<Values, max_totals>& totals) {
  const std::int64_t kept = used_;
  driver_->shares_[thread_] = totals;
  std::array<Values, max_totals> joined{};
#pragma omp barrier
  for (std::size_t t = 0; t < traversal.totals; ++t) {
    joined[t] = derive([&] { return broadcast<P>(traversal.identity); });
    Values low = derive([] { return P{}; });
    for (int other = 0; other < (traversal.before_only ? thread_ : sharers_); ++other) {
      traversal.merge(joined[t], low, driver_->shares_[other][t], count_);
    }
  }
#pragma omp barrier
  for (std::size_t t = 0; t < traversal.totals; ++t) std::copy_n(joined[t], count_, totals[t]);
  used_ = kept;
}

template <class R>
Kernel make_kernel(Grouping grouping, int threads, const Options& options,
                   std::function<void(Tile<R>&)> steps) {
  return Driver<R>(std::move(grouping), threads, options, std::move(steps));
}

template class Tile<float>;
template class Tile<double>;
template class Tile<std::int64_t>;
template Kernel make_kernel(Grouping, int, const Options&, std::function<void(Tile<float>&)>);
template Kernel make_kernel(Grouping, int, const Options&, std::function<void(Tile<double>&)>);
template Kernel make_kernel(Grouping, int, const Options&,
                            std::function<void(Tile<std::int64_t>&)>);

Buffer<std::byte> reals(const Problem& problem, std::int64_t count, double value) {
  Buffer<std::byte> memory(count * size_of(real_dtype(problem)));
  if (real_dtype(problem) == f64) {
    std::fill_n(reinterpret_cast<double*>(memory.data()), count, value);
  } else {
    std::fill_n(reinterpret_cast<float*>(memory.data()), count, static_cast<float>(value));
  }
  return memory;
}

void add(Backend& backend, const Unary& unary) {
  backend.add(unary.op, cpu, unary.dtypes, [unary](const Problem& problem) {
    return [kernel = unary.forward(problem, unary.group(problem))](const Call& call) {
      kernel({input_data(call, 0), output_data(call)});
    };
  });
  struct Backward {
    Buffer<std::byte> setup(const Call& call) const {
      Buffer<std::byte> y(kept_bytes);
      if (forward) forward({input_data(call, 0), y.data()});
      return y;
    }
    void operator()(const Call& call, Buffer<std::byte>& y) const {
      backward({input_data(call, 0), y.data(), upstream_data(call), output_data(call)});
    }

    Kernel forward;
    Kernel backward;
    std::size_t kept_bytes;
  };
  const auto prepare = [unary](const Problem& problem) {
    const Grouping grouping = unary.group(problem);
    const auto bytes = problem.upstream().elements() * size_of(problem.dtype());
    return Backward{unary.keeps_output ? unary.forward(problem, grouping) : Kernel(),
                    unary.backward(problem, grouping), unary.keeps_output ? bytes : 0};
  };
  backend.add(unary.op, cpu, floats, prepare, Pass::backward);
}

}  // namespace opbench::eigen::reducer
