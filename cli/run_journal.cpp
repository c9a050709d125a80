#include "cli/run_journal.hpp"

#include <spdlog/spdlog.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace opbench::cli {

namespace fs = std::filesystem;

RunJournal::RunJournal(const Options& options, engine::Results& results) {
  const engine::SweepHashes fingerprint = fingerprint_of(results.contexts.at(0), results.results);
  try {
    open(options, fingerprint);
    if (options.resume) {
      if (auto stored = journal_->resume(fingerprint)) {
        results = *std::move(stored);
        return;
      }
      spdlog::info("there is no journal of this sweep, so it starts from the beginning");
    } else if (!journal_->empty()) {
      const fs::path file = journal_->file();
      fs::rename(file, file.string() + ".old");
      spdlog::warn("starting again without --resume; the earlier journal is now {}.old",
                   file.string());
      open(options, fingerprint);
    }
    journal_->begin(fingerprint, results);
  } catch (const std::system_error& error) {
    give_up(error);
  }
}

void RunJournal::open(const Options& options, const engine::SweepHashes& fingerprint) {
  if (!options.outputs.empty()) {
    journal_ = engine::Journal::open(options.outputs[0].string() + ".journal");
    if (journal_) return;
    throw engine::InputError(fmt::format("{}: another opbench is writing it; name another file",
                                         options.outputs[0].string()));
  }
  // Named for the cases alone, so that resuming with other settings or kernels is refused.
  const fs::path folder = user_folder("XDG_STATE_HOME", ".local/state");
  fs::create_directories(folder);
  journal_.reset();
  for (int copy = 1; !journal_; ++copy) {
    journal_ = engine::Journal::open(
        folder / fmt::format("{}-{}.journal", fingerprint.at(engine::cases_part), copy));
  }
}

void RunJournal::give_up(const std::exception& error) {
  spdlog::warn("the journal cannot be written, so later rounds could not be resumed: {}",
               error.what());
  writing_ = false;
}

void RunJournal::append(std::size_t first, std::span<const engine::Result> entries) {
  try {
    if (writing_) journal_->append(first, entries);
  } catch (const std::system_error& error) {
    give_up(error);
  }
}

void RunJournal::keep() const {
  if (!journal_) return;
  spdlog::info("the rounds so far are kept: add --resume to go on, or see `opbench report {}`",
               engine::shell_word(engine::path_argument(journal_->file())));
}

void RunJournal::remove() {
  std::error_code gone;
  if (journal_) fs::remove(journal_->file(), gone);
}

}  // namespace opbench::cli
