// A header line, a line for each entry as the sweep began, then a line for each round.
#include "engine/run/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "engine/result/json.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

constexpr int journal_version = 1;

struct Contents {
  SweepHashes fingerprint;
  Results results;
  bool begun = false;          ///< All of the entries are there.
  std::size_t good_bytes = 0;  ///< Up to the first line that was cut off.
};

void apply_round(const Json& line, std::vector<Result>& results) {
  auto index = line.at("first").get<std::size_t>();
  for (const Json& entry : line.at("entries")) {
    Result result = read_result(entry);
    Result& stored = results.at(index++);
    if (!result.rounds.empty()) {
      result.rounds.insert(result.rounds.begin(), stored.rounds.begin(), stored.rounds.end());
    }
    stored = std::move(result);
  }
}

Contents read_contents(const fs::path& file) {
  Contents contents;
  std::vector<Result>& results = contents.results.results;
  std::ifstream in(file, std::ios::binary);
  std::size_t entries = 0;
  std::size_t number = 1;
  // A line with no end was being written when the sweep was killed.
  for (std::string text; std::getline(in, text) && !in.eof(); ++number) {
    try {
      const Json line = Json::parse(text);
      if (number == 1) {
        if (line.at("version") != journal_version) throw InputError("a newer opbench wrote it");
        contents.fingerprint = line.at("fingerprint").get<SweepHashes>();
        contents.results.contexts = {read_context(line.at("context"))};
        entries = line.at("entries").get<std::size_t>();
      } else if (results.size() < entries) {
        results.push_back(read_result(line));
      } else {
        apply_round(line, results);
      }
    } catch (const std::exception& error) {
      throw InputError(fmt::format(
          "{}:{}: this journal cannot be read ({}); to keep the rounds before, delete the lines "
          "from this one on",
          file.string(), number, error.what()));
    }
    contents.good_bytes += text.size() + 1;
    contents.begun = results.size() == entries;
  }
  return contents;
}

}  // namespace

SweepHashes fingerprint_of(const Context& context, std::span<const Result> entries) {
  std::uint64_t cases = 0;
  for (const Result& entry : entries) {
    cases = mix(cases, fixed_hash(entry.id + " " + entry.backend + " " + entry.spec_entry));
  }
  std::string kernels = context.opbench + dump(to_json(context.build));
  for (const auto& [name, details] : context.backends) {
    kernels += name + std::get<std::string>(details.at("hash"));
  }
  // These say how long or how far a sweep may go, and change no measurement.
  Values settings = stored_settings(context);
  for (const char* key : {"budget_s", "timeout_s", "memory_limit_bytes"}) settings.erase(key);
  const auto hex = [](std::uint64_t hash) { return fmt::format("{:016x}", hash); };
  return {{cases_part, hex(cases)},
          {"settings", hex(fixed_hash(dump(to_json(settings))))},
          {"kernels", hex(fixed_hash(kernels))},
          {"machine label", hex(fixed_hash(context.machine))}};
}

std::optional<Journal> Journal::open(const fs::path& file) {
  Descriptor descriptor(
      checked(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), file.c_str()));
  if (flock(descriptor.get(), LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) return {};
  return Journal(file, std::move(descriptor));
}

void Journal::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t done =
        checked(::write(descriptor_.get(), text.data(), text.size()), file_.c_str());
    text.remove_prefix(static_cast<std::size_t>(done));
  }
}

void Journal::begin(const SweepHashes& fingerprint, const Results& results) {
  checked(ftruncate(descriptor_.get(), 0), file_.c_str());
  write(dump({{"format", journal_format},
              {"version", journal_version},
              {"fingerprint", fingerprint},
              {"entries", results.results.size()},
              {"context", to_json(results.contexts.at(0))}}) +
        "\n");
  for (const Result& result : results.results) write(dump(to_json(result)) + "\n");
}

std::optional<Results> Journal::resume(const SweepHashes& fingerprint) {
  Contents contents = read_contents(file_);
  if (!contents.begun) return {};
  for (const auto& [part, hash] : fingerprint) {
    if (contents.fingerprint[part] == hash) continue;
    throw InputError(fmt::format(
        "{}: this journal is of another sweep, with different {}; repeat that sweep's command, or "
        "drop --resume to start again",
        file_.string(), part));
  }
  checked(ftruncate(descriptor_.get(), static_cast<off_t>(contents.good_bytes)), file_.c_str());
  return std::move(contents.results);
}

void Journal::append(std::size_t first, std::span<const Result> entries) {
  Json stored = Json::array();
  for (Result entry : entries) {
    if (!entry.rounds.empty()) entry.rounds.erase(entry.rounds.begin(), entry.rounds.end() - 1);
    stored.push_back(to_json(entry));
  }
  write(dump({{"first", first}, {"entries", std::move(stored)}}) + "\n");
}

bool is_journal(const fs::path& file) {
  const std::string opening = fmt::format(R"({{"format":"{}")", journal_format);
  std::string start(opening.size(), '\0');
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return false;  // Reading would use up a pipe.
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == opening;
}

Results read_journal(const fs::path& file) {
  Contents contents = read_contents(file);
  if (!contents.begun) {
    throw InputError(file.string() + ": this sweep was stopped before it measured anything");
  }
  return std::move(contents.results);
}

}  // namespace opbench::engine
