#include "daemon/report/assets.hpp"

#include <map>

namespace jetwatt::report {

std::string asset(std::string_view name) {
  static const std::map<std::string_view, const char*> files{
#include "assets.inc"
  };
  return files.at(name);
}

std::string filled_asset(std::string_view name, std::string_view lines) {
  std::string file = asset(name);
  const std::size_t begin = file.rfind('\n', file.find("BEGIN EXAMPLE")) + 1;
  const std::size_t end = file.find('\n', file.find("END EXAMPLE")) + 1;
  return file.replace(begin, end - begin, lines);
}

}  // namespace jetwatt::report
