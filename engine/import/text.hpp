// A trace's text, for a parser that takes one character at a time.
#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <boost/iterator/iterator_facade.hpp>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <memory>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/import/trace.hpp"

namespace opbench::engine::traces {

/// zlib tells gzip by its first bytes, and passes anything else through.
class Text {
 public:
  explicit Text(const std::filesystem::path& path)
      : name_(printable(path.string())), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) refuse(fmt::format("cannot be read ({})", std::strerror(errno)));
    refill();
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
  }
  [[noreturn]] void refuse_here(std::string_view cause) const {
    const auto line = lines_ + 1 + std::count<const char*>(buffer_.data(), at_, '\n');
    throw InputError(fmt::format("{}:{}: {}", name_, line, cause));
  }

  bool ended() const { return at_ == end_; }
  /// The parser keeps all that it has read since the last string or number.
  void mark_value() { since_value_ = 0; }

  /// Moves to the next event, and has the text go on as if that were the first in a bare list.
  /// False if there is none near.
  bool restart_at_next_event() {
    constexpr std::string_view wanted = R"({"ph":)";
    constexpr std::size_t longest_event = 1 << 20;
    std::size_t matched = 0;
    for (std::size_t passed = 0; matched < wanted.size(); ++passed) {
      if (ended() || passed > longest_event) return false;
      const char next = *at_;
      Cursor{{}, this}.increment();
      if (std::isspace(static_cast<unsigned char>(next)) != 0) continue;
      matched = next == wanted[matched] ? matched + 1 : next == wanted[0] ? 1 : 0;
    }
    const auto opening = std::string("[").append(wanted);
    at_ -= opening.size();
    lines_ += std::count(at_, at_ + opening.size(), '\n');
    std::ranges::copy(opening, at_);
    return true;
  }

  struct Cursor : boost::iterator_facade<Cursor, char, std::input_iterator_tag, char> {
    Text* text;

    char dereference() const { return *text->at_; }
    void increment() const {
      if (++text->at_ == text->end_) text->refill();
    }
    /// Only ever compared with the end.
    bool equal(const Cursor& /*end*/) const { return text->ended(); }
  };

 private:
  static constexpr std::size_t margin = 16;  ///< Before the text, for a restart's opening.

  char* start() { return buffer_.data() + margin; }

  void refill() {
    lines_ += std::count(buffer_.data(), end_, '\n');
    at_ = end_ = start();
    const int size = gzread(file_.get(), start(), static_cast<unsigned>(buffer_.size() - margin));
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) refuse(fmt::format("cannot be read ({})", std::strerror(errno)));
    if (error != Z_OK && size <= 0) {
      refuse(fmt::format("this gzip file is {}; copy or export it again",
                         error == Z_BUF_ERROR ? "cut short" : "damaged"));
    }
    end_ += size;
    since_value_ += static_cast<std::size_t>(size);
    if (since_value_ > limit::value_bytes) {
      refuse_here("this is no trace: one value runs past the limit of 16 MiB");
    }
  }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  char* at_ = buffer_.data();
  char* end_ = buffer_.data();
  std::ptrdiff_t lines_ = 0;
  std::size_t since_value_ = 0;
};

}  // namespace opbench::engine::traces
