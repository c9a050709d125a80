// Results as JSON, in the form that `schemas/result.schema.json` describes.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "engine/result/format.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine {

using Json = nlohmann::ordered_json;

/// An ordered object deep-copies its members whenever it grows, so it starts with room.
Json object_with_room(std::size_t keys);
Json text_or_null(const std::string& text);

std::string name_of(Status status);
std::string name_of(Verdict verdict);

/// JSON has no NaN or infinities: a figure becomes "nan", "inf" or "-inf", and among Values, where
/// text may say the same, {"real": "nan"}.
Json to_json(const Values& values);
Json to_json(const Round& round);
Json to_json(const Check& check);
Json to_json(const Change& change);
Json to_json(const Result& result);
Json to_json(const BaselineSummary& baseline);
Json to_json(const Context& context);
Json to_json(const Finding& finding);

/// These ignore unknown keys, and throw InputError with the path to a bad one.
Values read_values(const Json& json);
Round read_round(const Json& json);
Check read_check(const Json& json);
Result read_result(const Json& json);
Context read_context(const Json& json);

/// One line. Invalid UTF-8 becomes U+FFFD.
std::string dump(const Json& json);
/// The same for one string, without the library's header.
std::string json_string(const std::string& text);

/// One entry a line, so that stored baselines diff well.
void write_results(std::ostream& out, const Results& results);

/// Throws InputError with the file, place, cause and remedy.
Results read_results(const std::filesystem::path& file);

}  // namespace opbench::engine
