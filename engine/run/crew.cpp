#include "engine/run/crew.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "engine/core/random.hpp"
#include "engine/registry/level.hpp"

namespace opbench::engine {

std::string hash_of_file(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return fmt::format("{:016x}", fixed_hash(bytes.view()));
}

Worker& Crew::hire(const std::string& label, const std::filesystem::path& file) {
  return workers_.try_emplace(label, *workshop_, file).first->second;
}

Worker& Crew::worker(const Side& side) {
  // What a kernel leaked must not count against a later case.
  const auto old = workers_.find(side.label);
  if (old != workers_.end() &&
      old->second.private_bytes() > std::min(workshop_->memory_limit / 4, 1e9)) {
    workers_.erase(old);
  }
  // Fresh workers would otherwise mix the rounds of two builds.
  std::error_code missing;
  if (!workers_.contains(side.label) &&
      std::filesystem::last_write_time(side.file, missing) != side.written &&
      hash_of_file(side.file) != side.hash) {
    throw Fault(Status::failed,
                fmt::format("{} changed during the sweep; run it again", side.file.string()));
  }
  return hire(side.label, side.file);
}

Worker& Crew::probe_worker() {
  return hire("", level_folder(workshop_->module_folder) / "internal" / "probe.so");
}

std::string Crew::dismiss(const Side& side) {
  const auto node = workers_.extract(side.label);
  return node ? node.mapped().output() : "";
}

std::unique_ptr<SharedMemory> Crew::fresh_memory(std::size_t bytes, bool timed) const {
  SharedMemory::renew(workshop_->memory.get(), bytes);
  return std::make_unique<SharedMemory>(workshop_->memory.get(), bytes, timed);
}

}  // namespace opbench::engine
