// Reads Chrome's trace format as PyTorch's profiler writes it, one event at a time.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/import/text.hpp"
#include "engine/import/timeline.hpp"

namespace opbench::engine::traces {
namespace {

constexpr std::string_view how_to_record =
    "Record one with `torch.profiler.profile(record_shapes=True)`, and save it with "
    "`export_chrome_trace`";
constexpr std::string_view record_less = "record fewer steps";

/// The keys that matter: an event's own, then those of its `args`.
enum Key : std::uint8_t {
  ph,
  cat,
  name,
  pid,
  tid,
  ts,
  dur,
  args,
  shapes,
  strides,
  types,
  values,
  external_id,
  correlation,
  sequence,
  forward_thread,
  other
};
constexpr auto key_names = std::to_array<std::string_view>(
    {"ph", "cat", "name", "pid", "tid", "ts", "dur", "args", "Input Dims", "Input Strides",
     "Input type", "Concrete Inputs", "External id", "correlation", "Sequence number",
     "Fwd thread id"});
static_assert(key_names.size() == other);

/// One event's values as text, and those of arguments as Call packs them.
using Fields = std::array<std::string, other>;

template <class Number>
Number number_in(std::string_view text, Number otherwise) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && stop == text.end() ? number : otherwise;
}

/// A tool that rewrites a trace may give whole numbers a point.
std::int64_t whole_in(std::string_view text, std::int64_t otherwise) {
  return number_in(text.substr(0, text.find('.')), otherwise);
}

/// From microseconds. A double cannot hold the nanoseconds of a time since 1970, so the fraction is
/// read on its own.
std::optional<std::int64_t> nanoseconds(std::string_view text) {
  const double rough = number_in<double>(text, NAN);
  if (!(rough >= 0 && rough < 4e15)) return std::nullopt;
  const std::size_t point = text.find('.');
  if (text.find_first_of("eE") != text.npos) return std::llround(rough * 1000);
  const double fraction = point == text.npos ? 0 : number_in(text.substr(point), 0.0);
  return whole_in(text, 0) * 1000 + std::llround(fraction * 1000);
}

/// Keeps what each event adds to a trace.
class Collector {
 public:
  explicit Collector(const Text& text) : text_(text) {}

  void add(const Fields& event) {
    if (event[ph] != "X") return;
    const std::string& kind = event[cat];
    if (kind != "gpu_user_annotation" && event[name].starts_with("ProfilerStep#")) {
      timeline_.steps.push_back(span_of(event));
    } else if (kind == "user_annotation" && event[name].starts_with("execute_")) {
      add_batch(event);
    } else if (kind == "cpu_op") {
      add_operator(event);
    } else if (kind == "kernel" || kind == "gpu_memcpy" || kind == "gpu_memset") {
      add_work(event);
    } else if (kind == "cuda_runtime" || kind == "cuda_driver") {
      trace_.has_launches |= event[name].find("Launch") != std::string::npos;
      if (const std::uint32_t id = id_in(event[correlation]); id != 0) {
        timeline_.launches.push_back({span_of(event).first, id, thread_of(event)});
      }
    } else {
      trace_.has_python_frames |= kind == "python_function";
      return;
    }
    if (++kept_ > limit::events) {
      text_.refuse_here(fmt::format("this trace has more than the limit of {} events; {}",
                                    limit::events, record_less));
    }
  }

  /// Kineto writes an event's kind before its name, which is where such an event breaks.
  void add_unreadable(const Fields& event) {
    const std::string& kind = event[cat];
    ++trace_.unreadable;
    trace_.has_python_frames |= kind == "python_function";
    if (kind != "python_function" && !kind.ends_with("annotation")) ++trace_.unreadable_work;
  }

  Trace finish() && {
    if (trace_.events.empty()) {
      text_.refuse(fmt::format(
          "this trace has no operator events: it needs PyTorch's ProfilerActivity.CPU, also on a "
          "GPU. {}",
          how_to_record));
    }
    if (!has_shapes_) {
      text_.refuse(fmt::format("this trace was recorded without shapes. {}", how_to_record));
    }
    if (!has_values_) {
      text_.refuse("this trace lacks the values of arguments; record it with a newer PyTorch");
    }
    if (!arrange(trace_, std::move(timeline_))) {
      text_.refuse(
          fmt::format("its operators nest more deeply than the limit of {}", limit::nesting));
    }
    return std::move(trace_);
  }

 private:
  static std::uint32_t id_in(const std::string& text) {
    return static_cast<std::uint32_t>(whole_in(text, 0));
  }

  std::pair<std::int64_t, std::int64_t> span_of(const Fields& event) const {
    const auto start = nanoseconds(event[ts]);
    // An operator that was still running when the profiler stopped may have a negative length.
    const auto length = event[dur].starts_with('-') ? 0 : nanoseconds(event[dur]);
    if (!start || !length) {
      text_.refuse_here("this event's `ts` and `dur` are not both times; export the trace again");
    }
    return {*start, *start + *length};
  }

  std::uint16_t thread_of(const Fields& event) {
    const auto number = static_cast<std::uint16_t>(threads_.size());
    const std::uint16_t thread =
        threads_.try_emplace(event[pid].substr(0, 64) + '/' + event[tid].substr(0, 64), number)
            .first->second;
    if (threads_.size() > limit::threads) {
      text_.refuse_here(fmt::format("this trace has more than the limit of {} threads; {}",
                                    limit::threads, record_less));
    }
    return thread;
  }

  Index call_of(const Fields& event) {
    packed_ = printable(std::string_view(event[name]).substr(0, 200));
    for (const Key key : {shapes, strides, types, values}) (packed_ += '\n') += event[key];
    const auto [call, added] =
        trace_.packed_calls.try_emplace(packed_, static_cast<Index>(trace_.calls.size()));
    if (!added) return call->second;
    trace_.calls.emplace_back(call->first);
    constexpr std::size_t overhead = 128;
    call_bytes_ += packed_.size() + overhead;
    if (call_bytes_ > limit::call_bytes) {
      text_.refuse_here(
          fmt::format("its distinct calls fill more than the limit of 256 MiB; {}", record_less));
    }
    return call->second;
  }

  void add_operator(const Fields& event) {
    has_shapes_ |= !event[shapes].empty();
    has_values_ |= !event[values].empty();
    trace_.has_strides |= !event[strides].empty();
    const auto [start, end] = span_of(event);
    const auto number = whole_in(event[sequence], -1);
    trace_.events.push_back(
        {.start_ns = start,
         .end_ns = end,
         .call = call_of(event),
         .external_id = id_in(event[external_id]),
         .sequence = number < 0 ? -1 : static_cast<std::int32_t>(number & INT32_MAX),
         .thread = thread_of(event),
         .forward_thread = static_cast<std::uint16_t>(id_in(event[forward_thread]))});
  }

  void add_work(const Fields& event) {
    const auto [start, end] = span_of(event);
    const std::string& kernel = event[name];
    timeline_.work.push_back(
        {.start_ns = start,
         .ns = static_cast<float>(end - start),
         .correlation = id_in(event[correlation]),
         .external_id = id_in(event[external_id]),
         .kernel = static_cast<std::uint32_t>(std::hash<std::string>()(kernel)),
         .stream = thread_of(event),
         .is_transfer = kernel.starts_with("Memcpy HtoD") || kernel.starts_with("Memcpy DtoH")});
  }

  /// vLLM names a step "execute_context_2(888)_generation_0(0)", by its new and running requests.
  void add_batch(const Fields& event) {
    const auto count_after = [&](std::string_view word) -> std::int64_t {
      const std::size_t at = event[name].find(word);
      if (at == std::string::npos) return -1;
      const std::string_view rest = std::string_view(event[name]).substr(at + word.size());
      return whole_in(rest.substr(0, rest.find('(')), -1);
    };
    if (const auto prompts = count_after("context_");
        prompts > 0 && count_after("generation_") == 0) {
      const auto [start, end] = span_of(event);
      trace_.prefills.push_back({start, end, prompts});
    }
  }

  const Text& text_;
  Trace trace_;
  Timeline timeline_;
  std::unordered_map<std::string, std::uint16_t> threads_;
  std::string packed_;
  std::size_t kept_ = 0;
  std::size_t call_bytes_ = 0;
  bool has_shapes_ = false;
  bool has_values_ = false;
};

/// Takes the JSON parser's calls, and hands on each event as it ends.
class Reader {
 public:
  Reader(Text& text, Collector& collector) : text_(text), collector_(collector) {}

  bool found_events() const { return found_events_; }

  /// After an event that cannot be read, the others are parsed as a list of their own.
  bool parse() {
    const Text::Cursor cursor{{}, &text_};
    bool parsed = nlohmann::json::sax_parse(cursor, cursor, this);
    while (std::exchange(restarts_, false)) {
      parsed = nlohmann::json::sax_parse(cursor, cursor, this, nlohmann::json::input_format_t::json,
                                         /*strict=*/false);
    }
    return parsed;
  }

  bool null() { return take(""); }
  bool boolean(bool /*flag*/) { return take(""); }
  bool number_integer(std::int64_t number) { return take_whole(number); }
  bool number_unsigned(std::uint64_t number) { return take_whole(number); }
  bool number_float(double /*number*/, const std::string& text) { return take(text); }
  bool string(const std::string& text) { return take(text); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }

  bool key(const std::string& word) {
    text_.mark_value();
    if (depth_ == 1) events_follow_ = word == "traceEvents";
    if (level() == 1) {
      key_ = key_among(word, ph, shapes);
      in_args_ = key_ == args;
    } else if (level() == 2 && in_args_) {
      key_ = key_among(word, shapes, other);
    }
    if (key_ != other && level() <= 2) event_[key_].clear();
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    open();
    if (level() == 1) {
      for (std::string& field : event_) field.clear();
    }
    return true;
  }
  bool end_object() {
    if (level() == 1) {
      collector_.add(event_);
      key_ = other;
    }
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    open();
    if (depth_ == 1 || (depth_ == 2 && events_follow_)) {
      events_depth_ = depth_;
      found_events_ = true;
    }
    return true;
  }
  bool end_array() {
    if (in_arguments() && level() > 3) append(level() == 4 ? ";" : "|");
    if (depth_-- == events_depth_) events_depth_ = 0;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& token,
                   const nlohmann::json::exception& error) {
    if (!found_events_) return false;
    const bool wanted_more =
        !token.ends_with('}') || std::strstr(error.what(), "end of input") != nullptr;
    // Until mid-2026, Kineto escaped nothing in the names of Python's frames.
    if (level() > 0 && text_.restart_at_next_event()) {
      collector_.add_unreadable(event_);
      depth_ = events_depth_ = 0;
      key_ = other;
      restarts_ = true;
      return false;
    }
    text_.refuse_here(text_.ended() && depth_ > 0 && wanted_more
                          ? "this trace is cut short; copy or export it again"
                          : "this is not valid JSON; export the trace again");
  }

 private:
  static Key key_among(std::string_view word, Key first, Key last) {
    const auto* found = std::find(key_names.data() + first, key_names.data() + last, word);
    return found == key_names.data() + last ? other : static_cast<Key>(found - key_names.data());
  }

  /// 1 in an event, 2 in its `args`, 3 in the list of arguments, 4 in a shape.
  std::size_t level() const { return events_depth_ == 0 ? 0 : depth_ - events_depth_; }
  bool in_arguments() const { return key_ >= shapes && key_ <= values && level() >= 3; }

  void open() {
    if (++depth_ > limit::nesting) {
      text_.refuse_here(
          fmt::format("this is no trace: it nests more deeply than {} levels", limit::nesting));
    }
  }

  void append(std::string_view text) {
    event_[key_] += text;
    if (event_[key_].size() > limit::value_bytes) {
      text_.refuse_here("this is no trace: one event runs past the limit of 16 MiB");
    }
  }

  bool take_whole(auto number) {
    const fmt::format_int text(number);
    return take({text.data(), text.size()});
  }

  bool take(std::string_view text) {
    text_.mark_value();
    if (in_arguments()) {
      const auto fits = [](char c) { return c >= ' ' && c <= '~' && c != ';' && c != '|'; };
      append(std::ranges::all_of(text, fits) ? text : "?");
      append(level() == 3 ? ";" : ",");
    } else if (key_ != other && level() == (key_ < shapes ? 1U : 2U)) {
      event_[key_] = text;
    }
    return true;
  }

  Text& text_;
  Collector& collector_;
  Fields event_;
  Key key_ = other;
  std::size_t depth_ = 0;
  std::size_t events_depth_ = 0;  ///< 0 outside the list of events.
  bool events_follow_ = false;
  bool found_events_ = false;
  bool in_args_ = false;
  bool restarts_ = false;
};

}  // namespace

Trace read_trace(const std::filesystem::path& file) {
  Text text(file);
  if (text.ended()) text.refuse(fmt::format("this file is empty. {}", how_to_record));
  Collector collector(text);
  Reader reader(text, collector);
  const bool parsed = reader.parse();
  if (!parsed || !reader.found_events()) {
    text.refuse(fmt::format("this is not a PyTorch profiler trace: it {}. {}",
                            parsed ? "has no `traceEvents`" : "is not whole JSON, plain or gzipped",
                            how_to_record));
  }
  return std::move(collector).finish();
}

}  // namespace opbench::engine::traces
