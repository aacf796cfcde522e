#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tests/sim/descriptor.hpp"

namespace jetwatt::sim {

// A file of one line that both the board and other programs write, as a limit in sysfs is.
//
// It is a plain file, so the board learns of a write only by looking. It keeps the file's time at zero, which tells it
// also of a write that repeats what the file showed.
class SettingFile {
 public:
  // Creates the file, in a folder that exists.
  explicit SettingFile(const std::filesystem::path& path);

  // What another program has written since the last call. A file that is empty is taken to be in mid-write.
  std::optional<std::string> take_write();
  // Leaves the file alone while it has a write that was not taken.
  void show(const std::string& value);

 private:
  std::string read_bytes() const;
  bool is_written(const std::string& bytes) const;
  void clear_time() const;

  std::string failure_;
  Descriptor file_;
  std::string bytes_;  // As last shown or taken.
};

}  // namespace jetwatt::sim
