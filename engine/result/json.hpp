// Results as JSON, in the form that `schemas/result.schema.json` describes.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "engine/result/format.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

using Json = nlohmann::ordered_json;

/// An ordered object deep-copies its members whenever it grows, so it starts with room.
Json object_with_room(std::size_t keys);
Json text_or_null(const std::string& text);

/// What a file has under `settings`: the context's own, with its shard, limit and narrowing.
Values stored_settings(const Context& context);

/// JSON has no NaN or infinities: a figure becomes "nan", "inf" or "-inf", and among Values, where
/// text may say the same, {"real": "nan"}.
Json to_json(const Value& value);
Json to_json(const Values& values);
Json to_json(const Change& change);
Json to_json(const Result& result);
Json to_json(const BaselineSummary& baseline);
Json to_json(const Context& context);
Json to_json(const Finding& finding);

/// These ignore unknown keys, and throw InputError with the path to a bad one.
Result read_result(const Json& json);
Context read_context(const Json& json);

/// One line. Invalid UTF-8 becomes U+FFFD.
std::string dump(const Json& json);
/// The same for one string, without the library's header.
std::string json_string(const std::string& text);

/// One entry a line, so that stored baselines diff well.
void write_results(std::ostream& out, const Results& results);

/// The member `"findings": [...]` in the same style, for any export that ends with a verdict.
void write_findings(std::ostream& out, std::span<const Finding> findings);

/// Throws InputError with the file, place, cause and remedy.
Results read_results(const std::filesystem::path& file);
/// The same, but it refuses a file of `opbench check`.
Results read_timed(const std::filesystem::path& file);

/// In a file's text, from 1.
struct Position {
  int line = 1;
  int column = 1;
};

/// `tokens` has a position for each key and value of the case, itself first, in the text's order.
using CaseVisitor = std::function<void(const Json& stored, std::span<const Position> tokens)>;

/// Reads only the `case` of each entry that the sweep itself had, holding one at a time. The file's
/// text is `head`, then `rest`, which may be null.
void read_cases(const std::string& file, std::string head, std::streambuf* rest,
                const CaseVisitor& visit);

}  // namespace opbench::engine
