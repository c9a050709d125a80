#include "engine/history/database.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <thread>

#include "engine/core/error.hpp"
#include "engine/machine/system.hpp"

namespace opbench::engine {
namespace {

using namespace std::chrono_literals;

/// SQLite takes a file system that has no locks for another writer, and would wait for it.
void require_locks(const std::filesystem::path& file) {
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock first_byte{};  // SQLite's own locks lie elsewhere.
  first_byte.l_type = F_RDLCK;
  first_byte.l_len = 1;
  if (descriptor.get() < 0 || fcntl(descriptor.get(), F_SETLK, &first_byte) == 0) return;
  if (errno == EAGAIN || errno == EACCES) return;
  throw InputError(fmt::format(
      "{}: its file system cannot lock it ({}), and a history is not safe without locks; keep it "
      "on a local disk",
      file.string(), std::generic_category().message(errno)));
}

}  // namespace

// A relative name may mean something else to SQLite, as `:memory:` and `file:` do. A reader asks to
// write too, so as to undo what a killed writer left; SQLite settles for less if it must.
Store::Database::Database(const std::filesystem::path& name, bool create, Waiting on_wait)
    : SQLite::Database(absolute(name).string(), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                                                    (create ? SQLITE_OPEN_CREATE : 0)),
      file(name),
      waiting(std::move(on_wait)) {
  require_locks(file);
  const auto when_busy = [](void* self, int attempts) {
    constexpr int attempts_in_silence = 100;
    Database& database = *static_cast<Database*>(self);
    const auto now = std::chrono::steady_clock::now();
    if (attempts == 0) database.waiting_since = now;
    if (attempts == attempts_in_silence && database.waiting.say) database.waiting.say();
    database.stopped = database.waiting.stop != nullptr && *database.waiting.stop;
    std::this_thread::sleep_for(10ms);
    return database.stopped || now - database.waiting_since > 5min ? 0 : 1;
  };
  sqlite3_busy_handler(getHandle(), when_busy, this);
}

void explain(const std::filesystem::path& file, const SQLite::Exception& error) {
  const std::string fault = fmt::format("{}: {}", file.string(), error.what());
  switch (error.getErrorCode()) {
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_PERM: throw InputError(fault + "; check that its folder exists and may be written");
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
      throw InputError(fault + "; restore it, or add the result files to a new history");
    case SQLITE_BUSY:
      throw std::runtime_error(fault +
                               " after five minutes; end the program that holds it or, if "
                               "none does, keep it on a local disk");
    default: throw std::runtime_error(fault + "; the history is as it was");
  }
}

}  // namespace opbench::engine
