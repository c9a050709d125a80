#include "kernels/eigen/elementwise/strided_access.hpp"

#include "kernels/common/dtypes.hpp"
#include "kernels/eigen/simd/packet.hpp"

namespace opbench::eigen {
namespace {

/// Some rows of equal length.
struct Plane {
  std::int64_t offset;
  std::int64_t done;  ///< The positions before it.
  std::int64_t length;
  std::int64_t rows;
};

constexpr std::int64_t short_row = 8;  // Is not worth a call of memcpy.

/// Writes `bytes` at a time, so up to that many beyond `count`.
template <int bytes = packet_bytes, class Word>
void repeat(Word* to, std::int64_t count, Word value) {
  const auto line = value + Packet<Word, bytes / sizeof(Word)>{};
  for (std::int64_t i = 0; i < count; i += bytes / sizeof(Word)) std::memcpy(to + i, &line, bytes);
}

template <class Word>
void gather_plane(const Word* from, std::int64_t stride, std::int64_t row_stride,
                  std::int64_t length, std::int64_t rows, Word* to) {
  const auto each_row = [&](const auto& copy) {
    for (std::int64_t r = 0; r < rows; ++r) copy(from + (r * row_stride), to + (r * length));
  };
  if (stride == 0 && length * sizeof(Word) <= 16) {
    each_row([](const Word* x, Word* y) { repeat<16>(y, 1, *x); });
  } else if (stride == 0) {
    each_row([&](const Word* x, Word* y) { repeat(y, length, *x); });
  } else if (stride == 1 && length > short_row) {
    each_row([&](const Word* x, Word* y) { std::memcpy(y, x, length * sizeof(Word)); });
  } else {
    each_row([&](const Word* x, Word* y) {
      for (std::int64_t i = 0; i < length; ++i) y[i] = x[i * stride];
    });
  }
}

/// Whole packets, so up to one beyond `count`.
template <class From, class To>
void convert(const void* from, std::int64_t count, void* to) {
  for (std::int64_t i = 0; i < count; i += lanes<float>) {
    store(static_cast<To*>(to) + i, load(static_cast<const From*>(from) + i));
  }
}

std::int64_t whole_packets(std::int64_t count) {
  return (count + lanes<float> - 1) & -lanes<float>;
}

}  // namespace

void StridedAccess::add_outer(std::int64_t size, std::int64_t stride) {
  if (size <= 1) return;
  if (count_ == 1) stride_ = stride;
  if (count_ == size_ && (count_ == 1 || stride == size_ * stride_)) {
    size_ *= size;
  } else {
    rows_.add_outer(size, stride);
  }
  count_ *= size;
  if (stride != 0) period_ = count_;
}

template <class Visit>
void StridedAccess::planes(std::int64_t begin, std::int64_t count, const Visit& visit) const {
  if (begin + count <= size_) return visit(Plane{begin * stride_, 0, count, 1});
  std::int64_t row = begin / size_;
  std::int64_t done = 0;
  if (const std::int64_t column = begin % size_; column > 0) {
    done = std::min(count, size_ - column);
    visit(Plane{rows_.offset(row++) + (column * stride_), 0, done, 1});
  }
  if (const std::int64_t whole = (count - done) / size_; whole > 0) {
    rows_.rows(row, whole, [&](std::int64_t offset, std::int64_t before, std::int64_t rows) {
      visit(Plane{offset, done + (before * size_), size_, rows});
    });
    row += whole;
    done += whole * size_;
  }
  if (done < count) visit(Plane{rows_.offset(row), done, count - done, 1});
}

void StridedAccess::gather(const void* base, std::int64_t begin, std::int64_t count,
                           std::int64_t padded, void* to) const {
  with_word(dtype_, [&]<class Word>(Word) {
    auto* words = static_cast<Word*>(to);
    const auto* from = static_cast<const Word*>(base);
    if (stride_ == 1 && begin + count <= size_) {
      std::memcpy(words, from + begin, count * sizeof(Word));
    } else {
      planes(begin, count, [&](const Plane& plane) {
        gather_plane(from + plane.offset, stride_, rows_.row_stride(), plane.length, plane.rows,
                     words + plane.done);
      });
    }
    // Leftovers in the padding could send a function down its slow path for special values.
    if (count < padded) repeat(words + count, padded - count, words[0]);
  });
}

void StridedAccess::scatter(const void* from, std::int64_t begin, std::int64_t count,
                            void* base) const {
  if (stride_ == 1 && begin + count <= size_) {
    std::memcpy(at(base, begin), from, count * bytes_);
    return;
  }
  with_word(dtype_, [&, stride = stride_]<class Word>(Word) {
    planes(begin, count, [&](Plane plane) {
      for (std::int64_t r = 0; r < plane.rows; ++r) {
        const Word* x = static_cast<const Word*>(from) + plane.done + (r * plane.length);
        Word* y = static_cast<Word*>(base) + plane.offset + (r * rows_.row_stride());
        if (stride == 1 && plane.length > short_row) {
          std::memcpy(y, x, plane.length * sizeof(Word));
        } else {
          for (std::int64_t i = 0; i < plane.length; ++i) y[i * stride] = x[i];
        }
      }
    });
  });
}

void StridedAccess::read(void* base, std::int64_t begin, std::int64_t count, std::int64_t padded,
                         Buffer& to) const {
  if (!widened_) return gather(base, begin, count, padded, &to);
  Buffer narrow;
  const bool direct = in_line(begin, whole_packets(padded)) && count == padded;
  if (!direct) gather(base, begin, count, whole_packets(padded), &narrow);
  (dtype_ == f16 ? convert<Half, float>
                 : convert<BFloat16, float>)(direct ? at(base, begin) : &narrow, padded, &to);
}

void StridedAccess::write(const Buffer& from, std::int64_t begin, std::int64_t count,
                          void* base) const {
  if (!widened_) return scatter(&from, begin, count, base);
  Buffer narrow;
  const bool direct = in_line(begin, count) && count == whole_packets(count);
  (dtype_ == f16 ? convert<float, Half>
                 : convert<float, BFloat16>)(&from, count, direct ? at(base, begin) : &narrow);
  if (!direct) scatter(&narrow, begin, count, base);
}

}  // namespace opbench::eigen
