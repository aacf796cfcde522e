#include "sensors/sources/mode/nvpmodel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "text/strings.hpp"

namespace jetwatt::sensors {
namespace {

// "< POWER_MODEL ID=0 NAME=15W >"
struct Header {
  std::string kind;
  std::map<std::string, std::string> fields;
};

// Stock files show sample headers in their comments, and do not always put a space after '<'.
std::optional<Header> parse_header(std::string_view line) {
  line = text::trim(line);
  if (!line.starts_with('<')) return std::nullopt;
  line.remove_prefix(1);
  // Between two '=' stand one field's value and the next one's key.
  const auto parts = text::split(line.substr(0, std::min(line.find('>'), line.find(" #"))), '=');
  Header header;
  std::string key;
  for (const auto& part : parts) {
    auto words = text::words(part);
    std::string next_key;
    if (&part != &parts.back() && !words.empty()) {
      next_key = text::upper(words.back());
      words.pop_back();
    }
    const std::string value = text::join({words.begin(), words.end()}, " ");
    if (&part == &parts.front()) {
      header.kind = text::upper(value);
    } else {
      header.fields[key] = value;
    }
    key = next_key;
  }
  return header;
}

std::optional<int> parse_id(std::string_view digits) {
  const auto id = text::parse_integer(digits);
  if (!id || *id < 0 || *id > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*id);
}

// 15W, MODE_15W_4CORE and 7.5W name a wattage. MAXN and 4WD do not.
std::optional<double> watts_in_name(const std::string& mode_name) {
  const std::string name = text::upper(mode_name);
  for (auto unit = name.find('W', 1); unit != std::string::npos; unit = name.find('W', unit + 1)) {
    if (name[unit + 1] >= 'A' && name[unit + 1] <= 'Z') continue;
    const std::size_t start = name.find_last_not_of("0123456789.", unit - 1) + 1;
    const auto watts = text::parse_number(std::string_view(name).substr(start, unit - start));
    if (watts > 0) return watts;
  }
  return std::nullopt;
}

class ConfigurationParser {
 public:
  NvpmodelConfiguration parse(std::string_view content) && {
    for (const auto line : text::split(content, '\n')) {
      ++line_number_;
      if (auto header = parse_header(line)) {
        begin_section(*header);
      } else if (const auto words = text::words(line.substr(0, line.find('#'))); !words.empty()) {
        if (section_ == Section::kParameter) add_path(words);
        if (section_ == Section::kMode) add_setting(words);
      }
    }
    // Only now, since a parameter may be defined below the mode that uses it.
    for (auto& declaration : result_.modes) {
      for (auto& setting : declaration.settings) find_paths(setting);
    }
    for (const auto& [names, path] : paths_) {
      const auto& [parameter, argument] = names;
      if (argument == "MAX_FREQ") find_paths(result_.caps.emplace_back(ModeSetting{parameter, argument}));
    }
    return std::move(result_);
  }

 private:
  enum class Section { kOther, kParameter, kMode };

  void fault(std::string_view why) {
    if (result_.fault.empty()) result_.fault = fmt::format("line {} is skipped: {}", line_number_, why);
  }

  void begin_section(Header& header) {
    section_ = Section::kOther;
    if (header.kind == "PARAM") {
      section_ = Section::kParameter;
      parameter_ = text::upper(header.fields["NAME"]);
    } else if (header.kind == "POWER_MODEL") {
      begin_mode(parse_id(header.fields["ID"]), text::printable(header.fields["NAME"]));
    } else if (header.kind == "PM_CONFIG") {
      result_.default_line = line_number_;
      result_.default_id = parse_id(header.fields["DEFAULT"]);
      if (!result_.default_id) fault("write it as < PM_CONFIG DEFAULT=0 >");
    } else if (!header.kind.ends_with("_CONFIG")) {  // FAN_CONFIG and its like say nothing about a mode.
      fault("a section begins with PARAM, POWER_MODEL or PM_CONFIG");
    }
  }

  void begin_mode(std::optional<int> id, const std::string& name) {
    if (!id) {
      fault("write it as < POWER_MODEL ID=4 NAME=MINE >");
    } else if (!ids_.insert(*id).second) {
      fault(fmt::format("mode {} is already declared; give this one a free ID", *id));
    } else {
      section_ = Section::kMode;
      result_.modes.push_back(
          {.mode = {*id, name, watts_in_name(name)}, .header_line = line_number_, .last_line = line_number_});
    }
  }

  // A HWMON parameter has a folder and an attribute in place of a path. It sets no clock or core.
  void add_path(const std::vector<std::string_view>& words) {
    if (words.size() == 2) paths_[{parameter_, text::upper(words[0])}] = words[1];
  }

  void add_setting(const std::vector<std::string_view>& words) {
    result_.modes.back().last_line = line_number_;
    if (words.size() < 3) {
      fault("write a setting as PARAMETER ARGUMENT VALUE");
      return;
    }
    const std::string argument = text::upper(words[1]);
    const auto value = words.size() == 3 ? text::parse_integer(words[2]) : std::nullopt;
    if (!value) {
      // Other arguments take words, such as "on" and "auto".
      if (argument.ends_with("_FREQ") || argument.starts_with("CORE_")) fault("its value must be one whole number");
      return;
    }
    ModeDeclaration& declaration = result_.modes.back();
    declaration.settings.push_back({text::upper(words[0]), argument, *value, {}, line_number_});
    // Thor has the second in place of the first.
    auto& mask = declaration.mode.gpu_gating_mask;
    if (argument == "TPC_PG_MASK" || (argument == "GPU_PG_MASK" && !mask)) mask = value;
  }

  void find_paths(ModeSetting& setting) const {
    for (const char* suffix : {"_KNEXT", ""}) {
      const auto found = paths_.find({setting.parameter, setting.argument + suffix});
      if (found != paths_.end()) setting.paths.emplace_back(found->second);
    }
  }

  NvpmodelConfiguration result_;
  int line_number_ = 0;
  Section section_ = Section::kOther;
  std::string parameter_;
  std::set<int> ids_;
  std::map<std::pair<std::string, std::string>, std::string_view> paths_;
};

}  // namespace

std::string chosen_mode_file(std::string_view choice) {
  const std::string_view path = text::trim(choice.substr(0, choice.find('\0')));
  return path.empty() ? kStockModeFile : std::filesystem::path(path).lexically_normal().string();
}

std::optional<int> parse_nvpmodel_status(std::string_view status) {
  const std::string lowered = text::lower(status);
  for (const auto line : text::split(lowered, '\n')) {
    const auto fields = text::split(line.substr(0, line.find('#')), ':');
    for (std::size_t field = 1; field < fields.size(); ++field) {
      const auto words = text::words(fields[field]);
      if (text::trim(fields[field - 1]).ends_with("pmode") && !words.empty()) return parse_id(words.front());
    }
  }
  return std::nullopt;
}

NvpmodelConfiguration parse_nvpmodel_configuration(std::string_view content) {
  return ConfigurationParser().parse(content);
}

}  // namespace jetwatt::sensors
