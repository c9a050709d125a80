// Writing a file so that a failure leaves the old one whole.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <span>

namespace opbench::cli {

using Writer = std::function<void(std::ostream&)>;

class OutputFile {
 public:
  /// Throws InputError if it could not be written.
  explicit OutputFile(std::filesystem::path name);

  const std::filesystem::path& name() const { return name_; }
  /// With links followed, so that they stay links.
  const std::filesystem::path& target() const { return target_; }

  /// Other writers of the file wait meanwhile, so the writer may read it first. Returns why it
  /// could not be written, or "".
  std::string replace(const Writer& writer) const;

 private:
  std::filesystem::path name_;
  std::filesystem::path target_;
};

/// Throws InputError if an output is one of the inputs.
void refuse_to_replace(std::span<const std::filesystem::path> inputs,
                       std::span<const std::filesystem::path> outputs);

}  // namespace opbench::cli
