#include "daemon/settings/mode_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "daemon/analysis/search/words.hpp"
#include "daemon/settings/setting_files.hpp"
#include "sensors/sources/mode/mode_check.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

bool is_cpu(const ClockType& clock) {
  return clock.cap == &ClockCaps::cpu_hertz;
}

double hertz_per_unit(const ClockType& clock) {
  return is_cpu(clock) ? 1e3 : 1;
}

// -1 is the top of the table. So is a cap of 0, which JetPack 5 has for the memory.
double hertz_of(const sensors::ModeSetting& setting, const ClockType& clock) {
  const bool top = setting.value < 0 || (setting.value == 0 && setting.argument == "MAX_FREQ");
  return top ? HUGE_VAL : static_cast<double>(setting.value) * hertz_per_unit(clock);
}

std::string setting_line(std::string_view parameter, std::string_view argument, double hertz, const ClockType& clock) {
  return fmt::format("{} {} {:.0f}\n", parameter, argument, hertz / hertz_per_unit(clock));
}

bool is_blank_or_comment(std::string_view line) {
  return text::trim(line.substr(0, line.find('#'))).empty();
}

}  // namespace

NewMode mode_of_answer(const Search& search, const RunResult& run) {
  const SettingFigures& best = run.search.value().optimum.value();
  NewMode mode{.caps = best, .name = "JETWATT"};
  // The wattage in a mode's name is read as its budget.
  if (const auto watts = search.goal.budget_watts) mode.name += fmt::format("_{:.4g}W", *watts);
  mode.comment =
      fmt::format("From `jetwatt optimize`{}{}: {}.", run.simulated ? ", simulated" : "",
                  run.search->confirmed ? "" : ", not confirmed", figures_words(run, best.per_second, best.watts));
  for (const ClockType& clock : kClockTypes) {
    if (const auto& steps = search.steps.*clock.steps; !steps.empty()) mode.floors.*clock.cap = steps.front();
  }
  return mode;
}

ModeFile::ModeFile(std::string path, std::string content, std::optional<int> present_id)
    : path_(std::move(path)),
      content_(std::move(content)),
      present_id_(present_id),
      configuration_(sensors::parse_nvpmodel_configuration(content_)) {}

const sensors::ModeDeclaration* ModeFile::present() const {
  const auto& modes = configuration_.modes;
  const auto found = std::ranges::find_if(modes, [&](const auto& each) { return each.mode.id == present_id_; });
  return found == modes.end() ? nullptr : &*found;
}

// The names of parameters differ by chip, so the file that one caps tells its clock.
const ClockType* ModeFile::clock_of(const std::string& parameter) const {
  using Kind = sensors::ModeCheck::Kind;
  constexpr Kind kKinds[] = {Kind::kCpuCap, Kind::kGpuCap, Kind::kMemoryCap};
  const auto cap = std::ranges::find(configuration_.caps, parameter, &sensors::ModeSetting::parameter);
  if (cap == configuration_.caps.end()) return nullptr;
  for (const auto& path : cap->paths) {
    for (std::size_t i = 0; i < std::size(kKinds); ++i) {
      if (sensors::ModeCheck::kind_of(*cap, path) == kKinds[i]) return &kClockTypes[i];
    }
  }
  return nullptr;
}

double ModeFile::cap_hertz(const sensors::ModeDeclaration& mode, const ClockType& clock) const {
  std::optional<double> highest;
  for (const auto& setting : mode.settings) {
    const ClockType* own = setting.argument == "MAX_FREQ" ? clock_of(setting.parameter) : nullptr;
    if (own == &clock) highest = std::max(highest.value_or(0), hertz_of(setting, clock));
  }
  return highest.value_or(HUGE_VAL);
}

double ModeFile::lowest_floor_hertz(const ClockType& clock) const {
  double lowest = HUGE_VAL;
  for (const auto& mode : configuration_.modes) {
    for (const auto& setting : mode.settings) {
      const ClockType* own = setting.argument == "MIN_FREQ" ? clock_of(setting.parameter) : nullptr;
      if (own == &clock) lowest = std::min(lowest, hertz_of(setting, clock));
    }
  }
  return std::isinf(lowest) ? 0 : lowest;
}

double ModeFile::highest_cap_hertz(const ClockType& clock) const {
  double highest = configuration_.modes.empty() ? HUGE_VAL : 0;
  for (const auto& mode : configuration_.modes) highest = std::max(highest, cap_hertz(mode, clock));
  return highest;
}

std::optional<double> ModeFile::present_cap_hertz(const ClockType& clock) const {
  return present() != nullptr ? std::optional(cap_hertz(*present(), clock)) : std::nullopt;
}

std::string ModeFile::copy_of_present(const NewMode& mode, const std::vector<std::string_view>& lines) const {
  const sensors::ModeDeclaration& source = *present();
  std::string block;
  std::set<const ClockType*> capped;
  for (int number = source.header_line + 1; number <= source.last_line; ++number) {
    const std::string_view line = lines.at(static_cast<std::size_t>(number - 1));
    if (is_blank_or_comment(line)) continue;
    const auto setting = std::ranges::find(source.settings, number, &sensors::ModeSetting::line);
    const ClockType* clock = setting != source.settings.end() ? clock_of(setting->parameter) : nullptr;
    std::optional<double> hertz;
    if (clock != nullptr && setting->argument == "MAX_FREQ") {
      hertz = mode.caps.*clock->cap;
      capped.insert(clock);
    } else if (clock != nullptr && setting->argument == "MIN_FREQ" &&
               hertz_of(*setting, *clock) > mode.floors.*clock->cap) {
      hertz = mode.floors.*clock->cap;
    }
    const auto words = text::words(line);
    block += hertz ? setting_line(words.at(0), words.at(1), *hertz, *clock) : std::string(line) + '\n';
  }
  for (const ClockType& clock : kClockTypes) {
    const auto hertz = mode.caps.*clock.cap;
    if (!hertz || capped.contains(&clock)) continue;
    std::string added;
    for (const auto& cap : configuration_.caps) {
      if (clock_of(cap.parameter) == &clock) added += setting_line(cap.parameter, cap.argument, *hertz, clock);
    }
    // A line for a core that is offline would make nvpmodel fail.
    if (added.empty() || is_cpu(clock))
      throw std::runtime_error(
          fmt::format("mode {} of {} cannot cap the {} clock", source.mode.id, path_, clock.title));
    block += added;
  }
  return block;
}

ModeFile::Extended ModeFile::with_mode(const NewMode& mode) const {
  if (present() == nullptr)
    throw std::runtime_error(path_ + " cannot be read, or lacks the mode in force: see `jetwatt status`");
  if (!configuration_.fault.empty()) throw std::runtime_error(fmt::format("in {}, {}", path_, configuration_.fault));
  const auto& modes = configuration_.modes;
  const auto has = [&](const auto& matches) {
    return std::ranges::any_of(modes, matches, &sensors::ModeDeclaration::mode);
  };
  Extended extended{.name = mode.name};
  while (has([&](const auto& each) { return each.id == extended.id; })) ++extended.id;
  for (int number = 2; has([&](const auto& each) { return each.name == extended.name; }); ++number)
    extended.name = fmt::format("{}_{}", mode.name, number);

  // It goes before PM_CONFIG, and before the comments that belong to that.
  const auto lines = text::split(content_, '\n');
  auto end = configuration_.default_line > 0 ? lines.begin() + (configuration_.default_line - 1) : lines.end();
  while (end != lines.begin() && is_blank_or_comment(*(end - 1))) --end;
  extended.content = text::join({lines.begin(), end}, "\n") +
                     fmt::format("\n\n# {}\n< POWER_MODEL ID={} NAME={} >\n", text::printable(mode.comment),
                                 extended.id, extended.name) +
                     copy_of_present(mode, lines) + text::join({end, lines.end()}, "\n");
  if (!extended.content.ends_with('\n')) extended.content += '\n';
  return extended;
}

std::optional<int> read_mode_id(const std::string& root) {
  const auto files = files_under(root);
  return sensors::parse_nvpmodel_status(files.read_decoded(sensors::kModeStatusFile).bytes);
}

ModeFile read_mode_file(const std::string& root) {
  const auto files = files_under(root);
  const std::string path = sensors::chosen_mode_file(files.read(sensors::kModeChoiceFile).bytes);
  // Nothing records the folder that a relative path started from.
  return {path, path.starts_with('/') ? files.read_decoded(path).bytes : "", read_mode_id(root)};
}

}  // namespace jetwatt
