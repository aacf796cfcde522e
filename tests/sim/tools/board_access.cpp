#include "tests/sim/tools/board_access.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <fstream>
#include <iostream>
#include <sstream>

#include "tests/sim/link.hpp"
#include "text/strings.hpp"

namespace jetwatt::sim {

std::optional<std::string> file_text(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void replace_file(const std::filesystem::path& path, const std::string& bytes) {
  const std::string part = path.string() + ".part";
  if (!(std::ofstream(part) << bytes << std::flush)) throw std::runtime_error("cannot write " + path.string());
  std::filesystem::permissions(part, std::filesystem::perms{0644});
  std::filesystem::rename(part, path);
}

std::string ask(const std::string& question) {
  std::cout << question << '\n' << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  return std::string(text::trim(answer));
}

void BoardAccess::require_root() const {
  struct stat top {};
  if (stat(root_.c_str(), &top) != 0) throw_errno("cannot use the simulated board in " + root_.string());
  if (geteuid() != 0 && geteuid() != top.st_uid) throw std::runtime_error("only root may do this: use sudo");
}

std::string BoardAccess::read(const std::string& path) const {
  return std::string(text::trim(file_text(file(path)).value_or("")));
}

void BoardAccess::write(const std::string& path, const std::string& value) const {
  const Descriptor link = connect_to(root_);
  send_line(link,
            fmt::format("{}\n{}\n{}", kWriteRequest, std::filesystem::path(path).relative_path().string(), value));
  const int error = receive_packet<int>(link).value_or(ECONNRESET);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), fmt::format("cannot write {} to {}", value, path));
}

}  // namespace jetwatt::sim
