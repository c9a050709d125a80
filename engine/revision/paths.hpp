// Where a loaded file lies.
#pragma once

#include <filesystem>

namespace opbench::engine {

/// Its folder's links are followed. Its own name stays, since a loader asks for it by that.
inline std::filesystem::path real_place(const std::filesystem::path& file) {
  const std::filesystem::path whole = absolute(file);
  return weakly_canonical(whole.parent_path()) / whole.filename();
}

/// Both must be real places.
inline bool lies_within(const std::filesystem::path& file, const std::filesystem::path& folder) {
  return file == folder || file.native().starts_with((folder / "").native());
}

/// Whether a Python or conda environment below `root` holds it.
inline bool is_installed(const std::filesystem::path& file, const std::filesystem::path& root) {
  for (auto above = file.parent_path(); above != root && above.has_relative_path();
       above = above.parent_path()) {
    std::error_code unreadable;
    if (above.filename().native().ends_with("-packages") ||
        exists(above / "pyvenv.cfg", unreadable) || exists(above / "conda-meta", unreadable)) {
      return true;
    }
  }
  return false;
}

}  // namespace opbench::engine
