// Runs the built program, as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace opbench::test {

inline const std::filesystem::path source_folder = OPBENCH_SOURCE_DIR;
inline const std::filesystem::path binary_folder = OPBENCH_BINARY_DIR;

/// Checks every case in full, and spends next to nothing on timing.
inline const std::string quickly = " --spread 0 --rounds 1 --min-time 100us ";
/// The fewest that a gate takes.
inline const std::string in_two_rounds = " --spread 0 --rounds 2 --min-time 100us ";

inline std::string read_file(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

/// One word for the shell.
inline std::string word(const std::filesystem::path& path) {
  std::string text = "'";
  for (const char c : path.string()) text.append(c == '\'' ? "'\\''" : std::string(1, c));
  return text.append("'");
}

inline std::string plugin(const std::string& name) {
  return word(binary_folder / "tests/plugins" / (name + ".so"));
}

/// A shell command, after which every program gets this library of `test_preload`. LD_PRELOAD
/// itself cannot hold a path with a space.
inline std::string preloading(const std::string& name) {
  return "export LD_PRELOAD=" + name +
         ".so LD_LIBRARY_PATH=" + word(binary_folder / "tests/preload") +
         "${LD_LIBRARY_PATH:+\":$LD_LIBRARY_PATH\"} "
         "ASAN_OPTIONS=\"$ASAN_OPTIONS:verify_asan_link_order=0\"\n";
}

/// A shell command, after which opbench runs on the clock of simulated_clock.cpp.
inline const std::string on_simulated_clock =
    preloading("simulated_clock") + "export SIMULATED_CLOCK=\"$PWD/.clock\"\n";

struct Finished {
  int status = 0;  ///< As a shell gives it: 128 + N after signal N.
  std::string out;
  std::string err;
};

/// A temporary folder in which commands run. Journals go there too.
class Folder {
 public:
  Folder() {
    std::string name = std::filesystem::temp_directory_path() / "opbench-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary folder");
    path_ = name;
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(path_ / name, std::ios::binary) << text;
  }
  std::string read(const std::string& name) const { return read_file(path_ / name); }

  /// A shell command, with `opbench` on the PATH.
  Finished shell(const std::string& command) const {
    std::ostringstream line;
    line << "cd " << word(path_) << " && export XDG_STATE_HOME=" << word(path_ / "state")
         << " PATH=" << word(binary_folder / "bin") << ":\"$PATH\" && unset COLUMNS && {\n"
         << command << "\n} </dev/null >.out 2>.err";
    const int status = std::system(line.str().c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read(".out"),
            read(".err")};
  }
  Finished opbench(const std::string& arguments) const { return shell("opbench " + arguments); }
  Finished simulated(const std::string& arguments) const {
    return shell(on_simulated_clock + "opbench " + arguments);
  }

 private:
  std::filesystem::path path_;
};

}  // namespace opbench::test
