// Holds the range of a phase's final temperature against the truth, on logs of real boards and on synthetic ones.
//
//   plateau [FOLDER] [--ambient N] [--fan] [--boards N] [--first-seed N] [--looks]
//
// Each CSV file in FOLDER has the columns seconds, celsius and watts, which may be empty. Its real plateau is its mean
// temperature from 20 min until its load ends: at 30 min if it has no power to show that, and otherwise with the file.
// The files have no ambient and no fan's speed: --ambient and --fan replay them as if they had.
// Each trace is looked at every 30 s from 3 min on, and --looks prints every look at a file. The exit status is 1 if
// the range of a file is refused, misses its plateau or is too wide, and 2 if nothing could be replayed.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <random>
#include <sstream>

#include "daemon/analysis/measure/thermal.hpp"
#include "text/decode.hpp"
#include "text/strings.hpp"

namespace jetwatt::replay {
namespace {

constexpr double kFirstLookSeconds = 180;
constexpr double kLookSeconds = 30;
constexpr double kEarlySeconds = 300;
constexpr double kNarrowFromSeconds = 600;
constexpr double kWidestCelsius = 2.5;
constexpr double kRealPlateauFromSeconds = 1200;
constexpr double kLoadWithoutPowerSeconds = 1800;
constexpr double kFanRpm = 3000;
constexpr int kSyntheticSeconds = 3 * 3600;

constexpr const char* kUsage = "usage: plateau [FOLDER] [--ambient N] [--fan] [--boards N] [--first-seed N] [--looks]";

struct Options {
  std::filesystem::path folder;
  int boards = 40;
  int first_seed = 1;
  bool looks = false;
  std::optional<double> ambient_celsius;
  bool fan = false;
};

struct Reading {
  double seconds = 0;
  double celsius = 0;
  std::optional<double> watts;
};

struct Heating {
  std::vector<Reading> readings;
  double plateau_celsius = 0;
  std::optional<double> ambient_celsius;
  std::optional<double> fan_rpm;
};

struct Look {
  double seconds = 0;
  ThermalResult thermal;
  double milliseconds = 0;
};

std::vector<Look> looks_at(const Heating& heating, bool until_settled) {
  std::vector<Look> looks;
  ThermalTrace trace;
  double next_seconds = kFirstLookSeconds;
  for (const auto& reading : heating.readings) {
    const double seconds = reading.seconds + 1;
    trace.add({.end_seconds = seconds,
               .seconds = 1,
               .module_watts = Level::steady(reading.watts, 1),
               .zone_celsius = {{"tj", Level::steady(reading.celsius, 1)}},
               .fan_rpm = Level::steady(heating.fan_rpm, 1)});
    if (seconds < next_seconds) continue;
    while (next_seconds <= seconds) next_seconds += kLookSeconds;
    const auto start = std::chrono::steady_clock::now();
    const auto thermal = trace.result({.ambient_celsius = heating.ambient_celsius}).value_or(ThermalResult{});
    const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
    looks.push_back({seconds, thermal, spent.count()});
    if (until_settled && thermal.plateau) break;
  }
  return looks;
}

// NaN if there are no values.
double quantile(std::vector<double> values, double share) {
  if (values.empty()) return std::nan("");
  std::ranges::sort(values);
  return values[std::lround(share * static_cast<double>(values.size() - 1))];
}

struct Tally {
  int looks = 0;
  int refused = 0;
  int too_low = 0;   // The high end is under the truth.
  int too_high = 0;  // The low end is over it.
  int unsafe = 0;    // So is the figure that allows for a slow enclosure, which a pass rests on.
  double most_unsafe_celsius = 0;
  double most_under_celsius = 0;
  double most_over_celsius = 0;
  std::vector<double> widths;        // From kNarrowFromSeconds on.
  std::vector<double> early_widths;  // Up to kEarlySeconds.
  std::vector<double> early_errors;  // Of the likeliest value.

  void add(const Look& look, double truth_celsius) {
    const auto& thermal = look.thermal;
    const bool early = look.seconds < kEarlySeconds + kLookSeconds;
    ++looks;
    if (!thermal.final_celsius) {
      ++refused;
      return;
    }
    const double low = thermal.final_low_celsius.value_or(*thermal.final_celsius);
    const double high = thermal.final_high_celsius.value_or(*thermal.final_celsius);
    if (high < truth_celsius) ++too_low;
    if (const double judged = thermal.slow_enclosure_celsius.value_or(high); judged < truth_celsius) {
      ++unsafe;
      most_unsafe_celsius = std::max(most_unsafe_celsius, truth_celsius - judged);
    }
    if (low > truth_celsius) ++too_high;
    most_under_celsius = std::max(most_under_celsius, truth_celsius - high);
    most_over_celsius = std::max(most_over_celsius, low - truth_celsius);
    if (look.seconds >= kNarrowFromSeconds) widths.push_back(high - low);
    if (early) early_widths.push_back(high - low);
    if (early) early_errors.push_back(*thermal.final_celsius - truth_celsius);
  }
};

Heating read_heating(const std::filesystem::path& path) {
  std::istringstream file(text::read_text_file(path, 64U << 20U));
  std::string line;
  std::getline(file, line);
  if (text::trim(line) != "seconds,celsius,watts")
    throw std::runtime_error("its columns are not seconds, celsius and watts");
  Heating heating;
  Level plateau;
  while (std::getline(file, line)) {
    const auto fields = text::split(line, ',');
    const auto number = [&](std::size_t column) {
      return column < fields.size() ? text::parse_number(text::trim(fields[column])) : std::nullopt;
    };
    if (!number(0) || !number(1)) continue;
    const Reading reading{*number(0), *number(1), number(2)};
    if (!reading.watts && reading.seconds >= kLoadWithoutPowerSeconds) break;
    heating.readings.push_back(reading);
    if (reading.seconds >= kRealPlateauFromSeconds) plateau.merge(Level::steady(reading.celsius, 1));
  }
  if (!plateau) throw std::runtime_error("it is too short to show its plateau");
  heating.plateau_celsius = plateau.mean;
  return heating;
}

void print_look(const Look& look) {
  const auto& thermal = look.thermal;
  const double none = std::nan("");
  fmt::print("  {:5.0f} s: {:.2f} now, {:.2f} to {:.2f}, likeliest {:.2f}{} {}\n", look.seconds, thermal.last_celsius,
             thermal.final_low_celsius.value_or(none), thermal.final_high_celsius.value_or(none),
             thermal.final_celsius.value_or(none), thermal.plateau ? ", settled" : "", thermal.refusal.value_or(""));
}

bool replay_file(const std::filesystem::path& path, const Options& options) {
  Heating heating = read_heating(path);
  heating.ambient_celsius = options.ambient_celsius;
  if (options.fan) heating.fan_rpm = kFanRpm;
  Tally tally;
  std::optional<double> settled_seconds;
  for (const auto& look : looks_at(heating, false)) {
    tally.add(look, heating.plateau_celsius);
    if (look.thermal.plateau && !settled_seconds) settled_seconds = look.seconds;
    if (options.looks) print_look(look);
  }
  const auto too_wide = std::ranges::count_if(tally.widths, [](double width) { return width > kWidestCelsius; });
  fmt::print("| {} | {:.1f} | {} | {} | {} | {} | {} | {:.1f} | {:.1f}, {:.1f} | {:+.1f} to {:+.1f} | {:.1f} |\n",
             path.stem().string(), heating.plateau_celsius, tally.looks, tally.refused, tally.too_low, tally.too_high,
             too_wide, quantile(tally.early_widths, 1), quantile(tally.widths, 0.5), quantile(tally.widths, 1),
             quantile(tally.early_errors, 0), quantile(tally.early_errors, 1),
             settled_seconds.value_or(std::nan("")) / 60);
  return tally.refused + tally.too_low + tally.too_high + too_wide == 0;
}

bool replay_folder(const Options& options) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(options.folder)) {
    if (text::lower(entry.path().extension().string()) == ".csv") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  fmt::print(
      "| Log | Plateau, °C | Looks | Refused | Too low | Too high | Too wide | Widest at 3 to 5 min | "
      "Width from 10 min: median, most | Error of the likeliest at 3 to 5 min | Settled, min |\n");
  bool met = true;
  int replayed = 0;
  for (const auto& path : paths) {
    try {
      met = replay_file(path, options) && met;
      ++replayed;
    } catch (const std::runtime_error& error) {
      fmt::print("{}: skipped, as {}\n", path.stem().string(), error.what());
    }
  }
  if (replayed == 0) throw std::runtime_error(fmt::format("{} has no log of heating", options.folder.string()));
  return met;
}

// A kind of slow board. Its slow masses have time constants of 5 to 60 min, and it rises by 20 to 60 °C.
struct Family {
  const char* name = "";
  int masses = 2;
  bool quick_sink = false;  // The first mass has 1 to 3 min instead.
  bool starts_up = false;   // The load draws nothing for its first 10 to 60 s.
  bool bursts = false;      // It draws half more and half less by turns, of 2 to 30 s each.
  double least_start = 0;   // Where each mass starts, as a share of its rise.
  double most_start = 0;
  bool ambient = true;  // It is given.
  double rise_scale = 1;
  double slow_scale = 1;  // Of the time constants.
  bool fan = false;       // One turns inside the box.
};

constexpr Family kFamilies[] = {
    {.name = "One mass", .masses = 1},
    {.name = "Two masses"},
    {.name = "Quick heat sink in a slow box", .quick_sink = true},
    {.name = "Two masses, late start", .starts_up = true},
    {.name = "Two masses, bursts", .bursts = true},
    {.name = "Two masses, begun warm", .least_start = 0.3, .most_start = 0.9},
    {.name = "Two masses, begun warm or hot", .least_start = 0.5, .most_start = 1.5},
    {.name = "Two masses, no ambient given", .ambient = false},
    {.name = "Two masses, begun warm, no ambient given", .least_start = 0.3, .most_start = 0.9, .ambient = false},
    {.name = "Fan in a slow box", .quick_sink = true, .fan = true},
    {.name = "Fan in a slow box, begun warm", .quick_sink = true, .least_start = 0.3, .most_start = 0.9, .fan = true},
    {.name = "Two masses of 15 min to 3 h", .slow_scale = 3},
    {.name = "Two masses, rise of 5 to 15 °C, no ambient given", .ambient = false, .rise_scale = 0.25},
};

Heating synthetic_heating(const Family& family, int seed) {
  constexpr double kAmbientCelsius = 25;
  constexpr double kIdleCelsius = 35;
  constexpr double kIdleWatts = 5;
  constexpr double kLoadWatts = 10;  // Over idle.
  constexpr double kDieShare = 0.1;
  constexpr double kDieSeconds = 2;
  constexpr double kNoiseCelsius = 0.1;
  constexpr double kStepCelsius = 1.0 / 32;
  constexpr double kWanderCelsius = 0.15;
  constexpr double kWanderSeconds = 600;
  struct Mass {
    double constant_seconds;
    double rise_celsius;
    double share;
  };
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto slow_seconds = [&] { return family.slow_scale * 300 * std::pow(12, between(0, 1)); };
  const auto start = [&] { return between(family.least_start, family.most_start); };
  const double rise = family.rise_scale * between(20, 60);
  const double first_share = family.masses == 1 ? 1 : between(0.2, 0.8);
  std::vector<Mass> masses{
      {kDieSeconds, rise * kDieShare, 0},
      {family.quick_sink ? between(60, 180) : slow_seconds(), rise * (1 - kDieShare) * first_share, start()},
      {slow_seconds(), rise * (1 - kDieShare) * (1 - first_share), start()}};
  const double start_up_seconds = family.starts_up ? between(10, 60) : 0;
  const double turn_seconds = std::round(between(2, 30));

  Heating heating{.plateau_celsius = kIdleCelsius + rise};
  if (family.ambient) heating.ambient_celsius = kAmbientCelsius;
  if (family.fan) heating.fan_rpm = kFanRpm;
  double wander = kWanderCelsius * normal(random);
  for (int second = 0; second < kSyntheticSeconds; ++second) {
    double load = second < start_up_seconds ? 0 : 1;
    if (family.bursts) load = std::fmod(second, 2 * turn_seconds) < turn_seconds ? 1.5 : 0.5;
    wander += kWanderCelsius * std::sqrt(2 / kWanderSeconds) * normal(random) - wander / kWanderSeconds;
    double celsius = kIdleCelsius + wander + kNoiseCelsius * normal(random);
    for (auto& mass : masses) {
      mass.share = load + (mass.share - load) * std::exp(-1 / mass.constant_seconds);
      celsius += mass.share * mass.rise_celsius;
    }
    heating.readings.push_back({static_cast<double>(second), std::round(celsius / kStepCelsius) * kStepCelsius,
                                (kIdleWatts + kLoadWatts * load) * (1 + 0.01 * normal(random))});
  }
  return heating;
}

void replay_synthetic(const Options& options) {
  fmt::print("{} boards of each kind, seeds from {}, each until it settles or for 3 h\n", options.boards,
             options.first_seed);
  fmt::print(
      "| Boards | Looks | Refused | Too low | By at most, °C | Too high | By at most, °C | Settled | Median min | "
      "Settled too low | By at most, °C | Median width | A pass too low | By at most, °C |\n");
  std::vector<double> milliseconds;
  for (const Family& family : kFamilies) {
    Tally all;
    Tally settled;
    std::vector<double> minutes;
    for (int seed = options.first_seed; seed < options.first_seed + options.boards; ++seed) {
      const Heating heating = synthetic_heating(family, seed);
      for (const auto& look : looks_at(heating, true)) {
        all.add(look, heating.plateau_celsius);
        milliseconds.push_back(look.milliseconds);
        if (!look.thermal.plateau) continue;
        settled.add(look, heating.plateau_celsius);
        minutes.push_back(look.seconds / 60);
      }
    }
    fmt::print("| {} | {} | {} | {} | {:.1f} | {} | {:.1f} | {} | {:.0f} | {} | {:.1f} | {:.1f} | {} | {:.1f} |\n",
               family.name, all.looks, all.refused, all.too_low, all.most_under_celsius, all.too_high,
               all.most_over_celsius, settled.looks, quantile(minutes, 0.5), settled.too_low,
               settled.most_under_celsius, quantile(settled.widths, 0.5), all.unsafe, all.most_unsafe_celsius);
  }
  fmt::print("One look takes {:.1f} ms at the median, and 99 % take under {:.1f} ms\n", quantile(milliseconds, 0.5),
             quantile(milliseconds, 0.99));
}

Options options_of(const std::vector<std::string>& words) {
  constexpr double kLargestNumber = 1e6;
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto number = [&] {
      const double value = ++i < words.size() ? text::parse_number(words[i]).value_or(-1) : -1;
      if (!(value >= 0 && value <= kLargestNumber)) throw std::runtime_error(kUsage);
      return static_cast<int>(value);
    };
    if (words[i] == "--boards") {
      options.boards = number();
    } else if (words[i] == "--first-seed") {
      options.first_seed = number();
    } else if (words[i] == "--ambient") {
      options.ambient_celsius = number();
    } else if (words[i] == "--fan") {
      options.fan = true;
    } else if (words[i] == "--looks") {
      options.looks = true;
    } else if (words[i].starts_with('-') || !options.folder.empty()) {
      throw std::runtime_error(kUsage);
    } else {
      options.folder = words[i];
    }
  }
  return options;
}

}  // namespace
}  // namespace jetwatt::replay

int main(int argc, char** argv) try {
  const auto options = jetwatt::replay::options_of({argv + 1, argv + argc});
  const bool met = options.folder.empty() || jetwatt::replay::replay_folder(options);
  if (options.boards > 0) jetwatt::replay::replay_synthetic(options);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
