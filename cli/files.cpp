#include "cli/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "engine/machine/system.hpp"
#include "engine/result/format.hpp"

namespace opbench::cli {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

void write_file(const fs::path& file, const Writer& write) {
  std::ofstream out(file, std::ios::binary);
  require(out.is_open());
  write(out);
  out.close();
  require(out.good());
}

/// Whether the name still leads to this file, which its last holder may have renamed or removed.
bool is_at(const engine::Descriptor& descriptor, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor.get(), &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

/// A draft that nobody has locked was left by a writer that was killed.
void clear_drafts(const fs::path& folder) {
  std::error_code unreadable;
  for (const fs::path& file : fs::directory_iterator(folder, unreadable)) {
    if (file.extension() != ".tmp" || !file.filename().string().starts_with(".opbench-")) continue;
    const engine::Descriptor draft(
        open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (flock(draft.get(), LOCK_EX | LOCK_NB) == 0 && is_at(draft, file)) unlink(file.c_str());
  }
}

/// A new file beside the one that it may replace. Until then, the old one is untouched. All writers
/// of one file use one name for it, so its lock is theirs.
class Draft {
 public:
  explicit Draft(fs::path target) : target_(std::move(target)) {
    clear_drafts(target_.parent_path());
    name(engine::fixed_hash(target_.filename().string()));
    do {
      descriptor_ = engine::Descriptor(
          open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
      locked_ = flock(descriptor_.get(), LOCK_EX) == 0;
    } while (locked_ && !is_at(descriptor_, path_));
    if (locked_) return;
    // The file system has no locks, or the draft is another user's.
    if (descriptor_.get() >= 0) unlink(path_.c_str());
    name(std::random_device()());
    descriptor_ =
        engine::Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    require(descriptor_.get() >= 0);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (is_at(descriptor_, path_)) unlink(path_.c_str());
  }

  void write(const Writer& writer) const {
    const auto stamp = [&] {
      std::error_code absent;
      return fs::last_write_time(target_, absent);
    };
    const fs::file_time_type before = stamp();
    write_file(path_, writer);
    if (!locked_ && stamp() != before) throw std::system_error(EBUSY, std::generic_category());
  }

  void replace_target() const {
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions());
    require(fsync(descriptor_.get()) == 0);
    fs::rename(path_, target_);
    // The journal is deleted next, so the new name must be on disk. Not every folder can be synced.
    const engine::Descriptor folder(open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    if (folder.get() >= 0) fsync(folder.get());
  }

 private:
  void name(std::uint64_t number) {
    path_ = target_.parent_path() / fmt::format(".opbench-{:016x}.tmp", number);
  }

  fs::path target_;
  fs::path path_;
  engine::Descriptor descriptor_;
  bool locked_ = false;
};

/// Returns the file that the name leads to.
fs::path checked_target(const fs::path& name) {
  const auto refusal = [&](const std::string& cause) {
    return engine::InputError(fmt::format("{}: {}", name.string(), cause));
  };
  try {
    fs::path target = fs::weakly_canonical(fs::absolute(name));
    while (fs::is_symlink(target)) {  // A link to a file that does not exist yet.
      target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
    }
    if (!fs::is_directory(target.parent_path())) {
      throw refusal(fmt::format("there is no folder {}; create it, or name another file",
                                target.parent_path().string()));
    }
    require(!fs::exists(target) || access(target.c_str(), W_OK) == 0);
    if (!fs::is_other(target)) Draft(target).write([](std::ostream& out) { out << "room?"; });
    return target;
  } catch (const std::system_error& error) {
    throw refusal(fmt::format("cannot be written: {}; name another file", error.code().message()));
  }
}

}  // namespace

OutputFile::OutputFile(fs::path name) : name_(std::move(name)) {
  if (std::error_code unknown; fs::is_directory(name_, unknown)) {
    throw engine::InputError(fmt::format("{}: this is a folder; name a file, such as {}",
                                         name_.string(), (name_ / "results.json").string()));
  }
  target_ = checked_target(name_);
  std::string head(16, '\0');
  if (fs::is_regular_file(target_)) std::ifstream(target_).read(head.data(), std::ssize(head));
  if (engine::is_sqlite(head)) {
    throw engine::InputError(name_.string() +
                             ": this is a database, such as a history; name another file");
  }
}

std::string OutputFile::replace(const Writer& writer) const {
  try {
    if (fs::is_other(target_)) {  // A pipe or a device must not be replaced.
      write_file(target_, writer);
    } else {
      const Draft draft(target_);
      draft.write(writer);
      draft.replace_target();
    }
    return "";
  } catch (const std::system_error& error) {
    return fmt::format("{}: could not be written, and is as it was: {}", name_.string(),
                       error.code().message());
  }
}

void refuse_to_replace(std::span<const fs::path> inputs, std::span<const fs::path> outputs) {
  for (const fs::path& output : outputs) {
    for (const fs::path& input : inputs) {
      if (std::error_code absent; !fs::equivalent(input, output, absent)) continue;
      throw engine::InputError(fmt::format(
          "{}: the output would replace the file that it is made from; name another file",
          output.string()));
    }
  }
}

}  // namespace opbench::cli
