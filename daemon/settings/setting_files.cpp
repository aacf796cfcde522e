#include "daemon/settings/setting_files.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "text/strings.hpp"

namespace jetwatt {

sensors::BoardFiles files_under(const std::string& root) {
  return {root, std::make_shared<sensors::ReadWatch>()};
}

std::optional<std::string> file_under_root(const std::string& root, const std::string& path) {
  std::error_code error;
  std::string file = std::filesystem::canonical(root + '/' + path, error);
  if (error || !file.starts_with(root + '/')) return std::nullopt;
  return file;
}

std::optional<std::string> read_setting(const std::string& root, const std::string& path) {
  const auto file = file_under_root(root, path);
  std::string line;
  if (!file || !std::getline(std::ifstream(*file), line)) return std::nullopt;
  return std::string(text::trim(line));
}

void write_setting(const std::string& root, const FileSetting& setting) {
  const auto file = file_under_root(root, setting.path);
  if (!file) throw std::runtime_error(fmt::format("{} is missing, or not under the root {}/", setting.path, root));
  if (!(std::ofstream(*file) << setting.value + '\n' << std::flush))
    throw std::system_error(errno, std::generic_category(), "cannot write " + setting.path);
}

std::optional<std::string> first_difference(const std::string& root, const std::vector<FileSetting>& settings) {
  for (const auto& [path, value] : settings) {
    if (const auto found = read_setting(root, path); found != value)
      return fmt::format("{} is {}, not {}", path, found.value_or("unreadable"), value);
  }
  return std::nullopt;
}

std::optional<std::string> unpinned_value(std::string_view path) {
  constexpr std::pair<std::string_view, const char*> kUnpinned[] = {
      {"min_freq", "0"}, {"/disable", "0"}, {"/mrq_rate_locked", "0"}, {"/bwmgr_halt", "0"}, {"/railgate_enable", "1"}};
  for (const auto& [ending, value] : kUnpinned) {
    if (path.ends_with(ending)) return value;
  }
  return std::nullopt;
}

std::vector<FileSetting> parse_settings(std::string_view lines) {
  std::vector<FileSetting> settings;
  for (const auto line : text::split(lines, '\n')) {
    if (const auto colon = line.rfind(':'); colon != std::string_view::npos)
      settings.push_back({std::string(line.substr(0, colon)), std::string(line.substr(colon + 1))});
  }
  return settings;
}

std::string settings_text(const std::vector<FileSetting>& settings) {
  std::string lines;
  for (const auto& [path, value] : settings) lines += fmt::format("{}:{}\n", path, value);
  return lines;
}

}  // namespace jetwatt
