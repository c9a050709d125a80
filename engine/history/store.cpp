// Opening a history, and its schema.
#include "engine/history/store.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "engine/history/database.hpp"
#include "engine/result/format.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x4f504248;  // "OPBH"
/// Rises only when an opbench of the version before would misread or spoil a file.
constexpr std::int64_t schema_version = 1;

// Only facts are stored. Sweeps and regressions are worked out on reading, so the method may
// change. The journal stays SQLite's default: WAL works on no network file system, and needs side
// files.
constexpr const char* schema = R"(
CREATE TABLE sweeps (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  machine TEXT NOT NULL,
  started TEXT NOT NULL,
  label TEXT NOT NULL,
  context TEXT NOT NULL
);
CREATE INDEX sweeps_by_start ON sweeps (machine, started);
CREATE TABLE series (
  number INTEGER PRIMARY KEY,
  machine TEXT NOT NULL,
  id TEXT NOT NULL,
  backend TEXT NOT NULL,
  op TEXT NOT NULL,
  dtype TEXT NOT NULL,
  device TEXT NOT NULL,
  pass TEXT NOT NULL,
  tags TEXT NOT NULL,
  as_of TEXT NOT NULL,
  UNIQUE (machine, id, backend)
);
CREATE TABLE entries (
  sweep INTEGER NOT NULL REFERENCES sweeps,
  series INTEGER NOT NULL REFERENCES series,
  status TEXT NOT NULL,
  time_ns REAL,
  low_ns REAL,
  high_ns REAL,
  pace_ns REAL,
  flags TEXT,
  reason TEXT,
  trips INTEGER,
  PRIMARY KEY (sweep, series)
) WITHOUT ROWID;
CREATE TABLE acceptances (
  series INTEGER NOT NULL REFERENCES series,
  began INTEGER NOT NULL REFERENCES sweeps,
  through INTEGER NOT NULL REFERENCES sweeps,
  ratio REAL,
  accepted TEXT NOT NULL,
  note TEXT NOT NULL
);
CREATE INDEX acceptances_by_series ON acceptances (series);
)";

[[noreturn]] void refuse(const fs::path& file, const std::string& cause) {
  throw InputError(fmt::format("{}: {}", file.string(), cause));
}

void require_ours(const fs::path& file, std::int64_t id, std::int64_t version) {
  if (id != application_id || version < 1) {
    refuse(file, "this is not an opbench history; name one, or a new file for `history add`");
  }
  if (version > schema_version) {
    refuse(file, fmt::format("this history has version {}, and this opbench reads up to version "
                             "{}. Update opbench",
                             version, schema_version));
  }
}

/// SQLite would replay another program's journal, or leave side files, just to read these bytes.
void check_header(const fs::path& file) {
  std::array<char, 72> header{};
  std::ifstream in(file, std::ios::binary);
  in.read(header.data(), header.size());
  if (in.gcount() == 0) return;  // Another writer has just created it, or `mktemp` has.
  const auto number_at = [&](std::size_t offset) {
    std::int64_t number = 0;
    for (const char byte : std::span(header).subspan(offset, 4)) {
      number = (number << 8) | static_cast<unsigned char>(byte);
    }
    return number;
  };
  require_ours(file, is_sqlite({header.data(), header.size()}) ? number_at(68) : 0, number_at(60));
}

fs::path checked(const fs::path& file, Store::Use use) {
  std::error_code fault;
  const fs::file_status status = fs::status(file, fault);
  if (!exists(status)) {
    if (use == Store::Use::create) return file;
    refuse(file, fault.message() + "; `opbench history add` starts a history");
  }
  if (!is_regular_file(status)) refuse(file, "a history is a plain file; name one");
  const bool writes = use != Store::Use::read;
  if (access(file.c_str(), writes ? R_OK | W_OK : R_OK) != 0 ||
      (writes && access(canonical(file).parent_path().c_str(), W_OK) != 0)) {
    refuse(file, std::generic_category().message(errno) +
                     (writes ? "; both it and its folder must be writable" : ""));
  }
  check_header(file);
  return file;
}

}  // namespace

Store::Store(const fs::path& file, Use use, Waiting waiting) {
  try {
    database_ =
        std::make_unique<Database>(checked(file, use), use == Use::create, std::move(waiting));
  } catch (const SQLite::Exception& error) {
    explain(file, error);
  }
  if (use != Use::create) return;
  // Apart from any entries: a large transaction writes other pages before the header.
  guarded([&] {
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    if (has_schema()) return;
    database_->exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                application_id, schema_version, schema));
    transaction.commit();
  });
}

Store::~Store() = default;

bool Store::has_schema() {
  SQLite::Statement about(
      *database_,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
      "FROM pragma_application_id, pragma_user_version");
  about.executeStep();
  const std::int64_t id = about.getColumn(0).getInt64();
  if (id == 0 && about.getColumn(2).getInt64() == 0) return false;
  require_ours(database_->file, id, about.getColumn(1).getInt64());
  return true;
}

void Store::accept(std::span<const AcceptedStep> regressions, const std::string& note) {
  guarded([&] {
    // A writer takes its lock at once: two that had read first would deadlock.
    SQLite::Transaction transaction(*database_, SQLite::TransactionBehavior::IMMEDIATE);
    has_schema();
    SQLite::Statement insert(*database_, R"(
      INSERT INTO acceptances (series, began, through, ratio, accepted, note)
      SELECT number, ?4, ?5, nullif(?6, 0), strftime('%Y-%m-%dT%H:%M:%SZ'), ?7 FROM series
      WHERE machine = ?1 AND id = ?2 AND backend = ?3 AND NOT EXISTS (
        SELECT 1 FROM acceptances WHERE series = number AND began = ?4 AND through = ?5
          AND ratio IS nullif(?6, 0)))");
    for (const auto& [series, began, through, ratio] : regressions) {
      with(insert, series.machine, series.id, series.backend, began, through, ratio, note).exec();
    }
    transaction.commit();
  });
}

}  // namespace opbench::engine
