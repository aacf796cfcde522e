#include "daemon/settings/saved_limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "daemon/sampling/board_sampler.hpp"
#include "daemon/settings/clock_caps.hpp"
#include "daemon/settings/memory_clock.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// The caps come first, as a floor cannot rise above its cap, and a locked memory clock hides its cap.
std::array<std::vector<FileSetting>, 2> caps_and_the_rest(const SavedMode& saved) {
  std::array<std::vector<FileSetting>, 2> stages;
  for (const FileSetting& limit : saved.limits) stages[is_cap_file(limit.path) ? 0 : 1].push_back(limit);
  stages[1].insert(stages[1].end(), saved.memory_clock.begin(), saved.memory_clock.end());
  return stages;
}

// Heat lowers what a clock's limits read, whatever was written.
bool is_lowered_by_heat(const config::Config& config, const FileSetting& setting) {
  const auto found = text::parse_number(read_setting(config.root, setting.path).value_or(""));
  return setting.path.ends_with("_freq") && found && found < text::parse_number(setting.value) &&
         read_board(config).thermal_throttled() == true;
}

// Writes until every file reads back. Returns the first that does not.
std::optional<std::string> put_back(const config::Config& config, std::vector<FileSetting> settings, bool write_all) {
  constexpr int kAttempts = 6;
  constexpr Seconds kTimeToTakeEffect{0.15};
  const auto in_force = [&](const FileSetting& setting) {
    return read_setting(config.root, setting.path) == setting.value;
  };
  std::optional<std::string> fault;
  for (int attempt = 0; attempt < kAttempts; ++attempt, write_all = false) {
    fault.reset();
    for (const FileSetting& setting : settings) {
      try {
        if (write_all || !in_force(setting) || shows_what_was_asked(setting.path)) write_setting(config.root, setting);
      } catch (const std::runtime_error& error) {
        if (!fault && !in_force(setting)) fault = error.what();
      }
    }
    std::this_thread::sleep_for(kTimeToTakeEffect);
    std::erase_if(settings, [&](const FileSetting& setting) { return is_lowered_by_heat(config, setting); });
    const auto difference = first_difference(config.root, settings);
    if (!difference) return std::nullopt;
    if (!fault) fault = difference;
  }
  return fault;
}

}  // namespace

void write_back_limits(const std::string& root, const SavedMode& saved) {
  for (const FileSetting& limit : saved.limits) {
    if (is_cap_file(limit.path) || read_setting(root, limit.path) != limit.value) write_setting(root, limit);
  }
  restore_memory_clock(root, saved.memory_clock);
}

std::string restore_limits(const config::Config& config, const SavedMode& saved) {
  const auto [caps, rest] = caps_and_the_rest(saved);
  std::optional<std::string> fault;
  try {
    if (!saved.memory_clock.empty()) free_memory_clock(config.root);
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }
  for (const auto& each : {put_back(config, caps, true), put_back(config, rest, false)}) {
    if (!fault) fault = each;
  }
  if (fault) throw std::runtime_error("the clocks are not back as they were: " + *fault);
  return fmt::format("the clocks are back as they were{}", saved.pinned ? ", pinned" : "");
}

}  // namespace jetwatt
