#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace jetwatt::sim {

// Empty if the file cannot be read.
std::optional<std::string> file_text(const std::filesystem::path& path);
// Throws std::runtime_error if it fails.
void replace_file(const std::filesystem::path& path, const std::string& bytes);
// Prints the question, and returns the next line of the standard input. That is empty at the end of input.
std::string ask(const std::string& question);

// A running simulated board, as its tools see it. A path is one on the board, with or without its first slash.
class BoardAccess {
 public:
  explicit BoardAccess(std::filesystem::path root) : root_(std::move(root)) {}

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path file(const std::filesystem::path& path) const { return root_ / path.relative_path(); }
  // Throws std::runtime_error unless this user is root, or started the simulator.
  void require_root() const;
  // Without the space around it. Empty if the file cannot be read.
  std::string read(const std::string& path) const;
  // As a write to sysfs, it is in force on return. Throws std::system_error if the board refuses it.
  void write(const std::string& path, const std::string& value) const;

 private:
  std::filesystem::path root_;
};

}  // namespace jetwatt::sim
