#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sensors/readings.hpp"
#include "sensors/sysfs/read_watch.hpp"

namespace jetwatt::sensors {

inline void append(Problems& problems, const Problems& more) {
  problems.insert(problems.end(), more.begin(), more.end());
}

// In place of an errno: an earlier read of the same file has not returned.
inline constexpr int kStillPending = EINPROGRESS;

// The errno's text, with a remedy where there is one.
Problem failed_read(const std::string& path, int error);
Problem unexpected_text(const std::string& path, std::string_view text, std::string_view expected);

struct FileText {
  std::string bytes;
  int error = 0;
};

// Differs once a file has been edited or replaced.
using FileVersion = std::array<std::int64_t, 5>;

// The board's files, by their paths on the board: an absolute link starts from the root too. Every call that can block
// is registered with the source's ReadWatch.
class BoardFiles {
 public:
  BoardFiles(std::string root, std::shared_ptr<ReadWatch> watch, std::shared_ptr<ReadLog> log = nullptr)
      : root_(std::move(root)), watch_(std::move(watch)), log_(std::move(log)) {}

  // Opens, reads and closes.
  FileText read(const std::string& path) const;
  // For a file that people edit: as UTF-8 with LF, however it was saved.
  FileText read_decoded(const std::string& path) const;
  // The trimmed text. A missing file is only absent; any other failure is also a Problem.
  std::optional<std::string> text_if_present(const std::string& path, Problems& problems) const;
  // The names in a folder, with hwmon2 before hwmon10. Empty if it cannot be listed.
  std::vector<std::string> list(const std::string& folder) const;
  // The name of what a symbolic link leads to. Empty if there is no such link.
  std::string link_name(const std::string& path) const;
  std::optional<FileVersion> version(const std::string& path) const;
  // Where a link leads, as a path on the board, if nothing is there.
  std::optional<std::string> missing_target(const std::string& link) const;
  // The remedy for a file or folder that is missing.
  std::string mount_advice(const std::string& path) const;
  ReadWatch& watch() const { return *watch_; }
  bool has_root() const { return !root_.empty(); }

 private:
  friend class Attribute;
  std::string locate(const std::string& path) const;
  int open(const std::string& path) const;
  FileText read_whole(const std::string& path) const;
  void note(const std::string& path, std::string_view bytes, int error) const;

  std::string root_;
  std::shared_ptr<ReadWatch> watch_;
  std::shared_ptr<ReadLog> log_;
};

}  // namespace jetwatt::sensors
