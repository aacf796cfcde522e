#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "files/descriptor.hpp"
#include "sensors/sysfs/board_files.hpp"

namespace jetwatt::sensors {

// A short sysfs file that is read again and again. It stays open, so that a reading costs one system call.
// A file that cannot seek, as some in debugfs, is opened anew for each reading.
class Attribute {
 public:
  // `files` must outlive it. The first read opens the file.
  Attribute(const BoardFiles& files, std::string path) : files_(&files), path_(std::move(path)) {}

  // Each adds a Problem when it gives nothing.
  std::optional<std::string> text(Problems& problems);
  // The file's whole number divided by `per_unit`: 1000 turns millivolts into volts.
  std::optional<double> number(Problems& problems, double per_unit = 1);
  // The same, for a number that must lie between 0 and `full`.
  std::optional<double> ratio(Problems& problems, double full);

  const std::string& path() const { return path_; }
  // The last read found the device gone. Its number may be given to another device, so its source must search again.
  bool gone() const;
  // The errno of the last read, or 0.
  int error() const { return error_; }

 private:
  const BoardFiles* files_;
  std::string path_;
  Descriptor descriptor_;
  int error_ = 0;
  bool seekable_ = true;
};

// The first of `paths` that contains a number, for a value that many healthy boards lack or keep for root.
// Those that this user may not read are added to `denied`.
std::optional<Attribute> first_readable(const BoardFiles& files, std::initializer_list<std::string> paths,
                                        Problems* denied = nullptr);

}  // namespace jetwatt::sensors
