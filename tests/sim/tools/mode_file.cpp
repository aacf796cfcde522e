#include "tests/sim/tools/mode_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>

#include "text/strings.hpp"

namespace jetwatt::sim {
namespace {

constexpr std::size_t kLongestModeName = 31;

class ModeFileParser {
 public:
  std::vector<DeclaredMode> parse(std::string_view content) && {
    for (const auto line : text::split(content, '\n')) {
      ++line_number_;
      const Words words = text::words(line.substr(0, line.find('#')));
      if (words.empty()) continue;
      require(section_ != Section::kEnd, "nothing may follow PM_CONFIG");
      if (words.front().starts_with('<')) {
        require(line.starts_with('<'), "a header must start in the first column");
        begin_section(words);
      } else if (section_ == Section::kParameter) {
        add_argument(words);
      } else {
        add_line(words);
      }
    }
    if (section_ != Section::kEnd) throw std::runtime_error("the file must end with < PM_CONFIG DEFAULT=ID >");
    return std::move(modes_);
  }

 private:
  using Words = std::vector<std::string_view>;
  enum class Section { kNone, kParameter, kMode, kEnd };
  struct Parameter {
    bool is_clock = false;
    std::map<std::string, std::string> paths;  // By argument.
  };

  void require(bool holds, std::string_view rule) const {
    if (!holds) throw std::runtime_error(fmt::format("line {}: {}", line_number_, rule));
  }

  std::string field(std::string_view word, std::string_view key) const {
    require(word.starts_with(key) && word.size() > key.size(), fmt::format("{} and a value are expected", key));
    return std::string(word.substr(key.size()));
  }

  int id_field(std::string_view word, std::string_view key) const {
    const std::int64_t id = text::parse_integer(field(word, key)).value_or(-1);
    require(id >= 0 && id <= std::numeric_limits<int>::max(), "an ID is a whole number of at least 0");
    return static_cast<int>(id);
  }

  bool has_mode(int id) const {
    return std::any_of(modes_.begin(), modes_.end(), [&](const DeclaredMode& mode) { return mode.id == id; });
  }

  void begin_section(Words words) {
    if (words.front() == "<PARAM") {  // As in Orin's stock files.
      words.front() = "PARAM";
      words.insert(words.begin(), "<");
    }
    require(words.size() >= 4 && words.front() == "<" && words.back() == ">", "a header needs a space inside < and >");
    if (words[1] == "PARAM" && words.size() == 5) {
      section_ = Section::kParameter;
      parameter_ = field(words[3], "NAME=");
      const Parameter parameter{.is_clock = field(words[2], "TYPE=") == "CLOCK"};
      require(parameters_.emplace(parameter_, parameter).second, "this parameter is already declared");
    } else if (words[1] == "POWER_MODEL") {
      require(words.size() == 5, "write < POWER_MODEL ID=8 NAME=MINE >, with no blank in the name");
      section_ = Section::kMode;
      const DeclaredMode mode{id_field(words[2], "ID="), field(words[3], "NAME=")};
      require(!has_mode(mode.id), "this ID is already taken");
      require(mode.name.size() <= kLongestModeName, "a name has at most 31 characters");
      modes_.push_back(mode);
    } else {
      require(words[1] == "PM_CONFIG" && words.size() == 4, "this is no PARAM, POWER_MODEL or PM_CONFIG header");
      section_ = Section::kEnd;
      require(has_mode(id_field(words[2], "DEFAULT=")), "the default mode is not declared");
    }
  }

  void add_argument(const Words& words) {
    require(words.size() == 2, "write an argument and its path");
    require(parameters_.at(parameter_).paths.emplace(words[0], words[1]).second, "this argument is repeated");
  }

  void add_line(const Words& words) {
    require(section_ == Section::kMode, "this line is in no section");
    require(words.size() == 3, "write a parameter, an argument and a value");
    ModeLine line{
        .parameter = std::string(words[0]), .argument = std::string(words[1]), .value = std::string(words[2])};
    require(parameters_.contains(line.parameter), "this parameter is not declared above");
    const auto& [is_clock, paths] = parameters_.at(line.parameter);
    require(paths.contains(line.argument), "the parameter has no such argument");
    // The simulated board has JetPack 6, whose kernel has the newer paths.
    const std::string newer = line.argument + "_KNEXT";
    line.path = paths.at(paths.contains(newer) ? newer : line.argument);

    auto& lines = modes_.back().lines;
    const auto same = [&](const ModeLine& other) {
      return other.parameter == line.parameter && other.argument == line.argument;
    };
    require(std::none_of(lines.begin(), lines.end(), same), "this argument is repeated");
    require(line.argument != "CORE_0" || line.value == "1", "core 0 must stay online");
    if (is_clock) {
      const auto value = text::parse_integer(line.value);
      require(value >= -1, "a clock is a whole number, or -1 for no cap");
      if (value == -1) line.value = std::to_string(std::numeric_limits<std::int64_t>::max());
    }
    lines.push_back(std::move(line));
  }

  int line_number_ = 0;
  Section section_ = Section::kNone;
  std::string parameter_;
  std::map<std::string, Parameter> parameters_;
  std::vector<DeclaredMode> modes_;
};

}  // namespace

std::vector<DeclaredMode> parse_mode_file(std::string_view content) {
  return ModeFileParser().parse(content);
}

}  // namespace jetwatt::sim
