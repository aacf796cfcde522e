// Simulates boards second by second for months, and prints how soon WearWatch finds a fault and how often it accuses a
// healthy board.
//
//   wear-months [--tuning | --batteries]
//
// With --tuning it runs the kinds of board and the seeds that the thresholds were set on. Without, it runs other seeds,
// and adds the kinds that were held out. With --batteries it runs more healthy boards of the held-out kinds on a
// battery, which come nearest to a false finding.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

#include "daemon/analysis/wear/wear_watch.hpp"

namespace jetwatt {
namespace {

constexpr int kMinutesInDay = 1440;
constexpr int kHealthyBoards = 3;  // Of each kind, for a year each.
constexpr int kFaultyBoardsOfKind = 8;
constexpr int kFaultyBoardsOfSize = 16;
constexpr double kDaysToFind = 30;  // After the fault has reached its size.

// The standard distributions differ between libraries, and are too slow for billions of samples.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(std::mt19937_64(seed)()) {
    for (double& value : normals_) {
      const double radius = std::sqrt(-2 * std::log(1 - between(0, 1)));
      value = radius * std::cos(between(0, 2 * std::numbers::pi));
    }
  }
  double between(double low, double high) { return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53; }
  bool chance(double share) { return share > 0 && between(0, 1) < share; }
  double normal() { return normals_[next() >> 52]; }

 private:
  std::uint64_t next() { return state_ = state_ * 6364136223846793005U + 1442695040888963407U; }

  std::uint64_t state_;
  std::array<double, 4096> normals_{};
};

// How a kind of board differs from an ordinary one.
struct Kind {
  const char* name = "";
  bool held_out = false;
  double season_celsius = 8;  // Either side of the mean.
  double noise = 1;           // A factor on every sensor's.
  double glitch_share = 0;
  double freeze_share = 0;  // Of the three-week spells.
  bool workload_changes = false;
  bool fan_profile_changes = false;
  double motor_amperes = 0;
  double motors_with_load_share = 0;  // Of the load's steps. The motors also start and stop alone.
  bool battery = false;
  double battery_ohms_per_celsius = 0;  // As a share, towards the cold.
  double dock_volts = 0;
  double bench_share = 0;  // Of the days.
  bool diode = false;
  int on_minutes = kMinutesInDay;  // Then its plug is pulled.
  int cycle_minutes = kMinutesInDay;
};

// clang-format off
constexpr Kind kKinds[] = {
    {.name = "Ordinary"},
    {.name = "Seasons of ±25 °C", .season_celsius = 25},
    {.name = "New workloads, idle and constant weeks", .workload_changes = true},
    {.name = "Noise x5, 1 % wild readings", .noise = 5, .glitch_share = 0.01},
    {.name = "Sensors freeze or die for weeks", .freeze_share = 0.3},
    {.name = "Battery, motors, 19 V dock", .motor_amperes = 3, .battery = true, .dock_volts = 19},
    {.name = "On for 20 minutes in each hour", .on_minutes = 20, .cycle_minutes = 60},
    {.name = "Fan profile changes", .held_out = true, .fan_profile_changes = true},
    {.name = "Days on a bench supply", .held_out = true, .bench_share = 0.1},
    {.name = "Diode in the supply, new workloads", .held_out = true, .workload_changes = true, .diode = true},
    {.name = "Noise x15, 5 % wild readings", .held_out = true, .noise = 15, .glitch_share = 0.05},
    {.name = "Dock at the battery's voltage, 8 h a day", .held_out = true, .battery = true, .dock_volts = 16,
     .on_minutes = 480},
    {.name = "Motors start with the load, new workloads", .held_out = true, .workload_changes = true,
     .motor_amperes = 3, .motors_with_load_share = 0.5, .battery = true},
    {.name = "±25 °C, new workloads and profiles, noise x3", .held_out = true, .season_celsius = 25, .noise = 3,
     .workload_changes = true, .fan_profile_changes = true},
    {.name = "Battery outdoors: twice the ohms at 25 °C less", .held_out = true, .season_celsius = 15,
     .battery = true, .battery_ohms_per_celsius = 0.028},
};
// clang-format on

// The fan and the supply fail together, which halves the time to simulate. The watch follows them apart.
struct Fault {
  double lost_speed_ratio = 0;
  double added_ohms = 0;
  double growth_days = 0;
};

constexpr Fault kFaultOfEachKind{0.3, 0.2};
constexpr Fault kFaults[] = {{0.1, 0.025}, {0.2, 0.05}, {0.3, 0.1}, {0.5, 0.3}, {0.3, 0.1, 180}};

double to_step(double value, double step) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the sum is positive, and std::round is a slow call.
  return static_cast<double>(static_cast<std::int64_t>(value * (1 / step) + 1e6 + 0.5) - 1000000) * step;
}

// One board, whose supply, fan and habits are drawn from its seed.
class AgeingBoard {
 public:
  AgeingBoard(const Kind& kind, std::uint64_t seed) : kind_(kind), random_(seed) {
    const double power = random_.between(0.6, 1.4);
    const double floor_duty = random_.between(0.1, 0.3);
    const double top_duty = random_.between(0.85, 1);
    for (std::size_t pwm = 1; pwm < speed_by_pwm_.size(); ++pwm) {
      const double duty = std::clamp(static_cast<double>(pwm) / 255, floor_duty, top_duty);
      speed_by_pwm_[pwm] = std::pow(duty / top_duty, power);
    }
  }

  // Sets what changes slowly. `fault_share` is how much of its size the fault has reached.
  void begin_minute(int minute, const Fault& fault, double fault_share) {
    const double day = static_cast<double>(minute) / kMinutesInDay;
    if (minute % (21 * kMinutesInDay) == 0) begin_spell(minute == 0);
    if (minute % kMinutesInDay == 0) on_bench_ = random_.chance(kind_.bench_share);
    constexpr double kTurn = 2 * std::numbers::pi;
    ambient_ = 20 + kind_.season_celsius * std::sin(kTurn * (day / 365 + season_)) + daily_ * std::sin(kTurn * day);
    // A cold bearing is stiffer.
    full_rpm_ = 5000 * (1 + 0.0015 * (ambient_ - 20)) * (1 - fault.lost_speed_ratio * fault_share);
    ohms_ = cable_ohms_ * (1 + 0.004 * (ambient_ - 20));
    source_volts_ = mains_volts_;
    if (kind_.battery) run_battery();
    ohms_ = on_bench_ ? bench_ohms_ : ohms_ + fault.added_ohms * fault_share;
  }

  WearReading second() {
    if (--load_seconds_left_ <= 0) change_load();
    if (kind_.motor_amperes > 0 && random_.chance(0.1)) motor_amperes_ = random_.between(0, kind_.motor_amperes);
    const double before = watts_;
    watts_ += 0.65 * (load_watts_ - watts_);  // The monitor's filter.
    const double amperes = watts_ / source_volts_;
    // The voltage is read a little before the current.
    const double earlier = amperes + 0.03 * (before - watts_) / source_volts_;
    double volts = source_volts_ - ohms_ * earlier - battery_ohms_ * motor_amperes_;
    if (kind_.diode) volts -= 0.035 * std::log(earlier * 1e4);
    run_fan();
    WearReading reading;
    reading.input_volts = sense(0, to_step(volts + 0.003 * kind_.noise * random_.normal(), 0.008));
    reading.input_amperes = sense(1, to_step(amperes + 0.005 * kind_.noise * random_.normal(), 0.008));
    reading.fan_duty_ratio = pwm_ * (1.0 / 255);
    reading.fan_rpm = sense(2, to_step(rpm_ * (1 + 0.007 * kind_.noise * random_.normal()), 1));
    return reading;
  }

 private:
  enum class Sensor { kSound, kFrozen, kDead };

  void begin_spell(bool first) {
    if (first || kind_.workload_changes) {
      idle_watts_ = random_.between(4, 8);
      busy_watts_ = idle_watts_ + random_.between(5, 17);
      load_seconds_ = std::exp(random_.between(std::log(5), std::log(900)));
    }
    if (!first && kind_.workload_changes && random_.chance(0.3)) {
      idle_watts_ = busy_watts_ = random_.chance(0.5) ? idle_watts_ : busy_watts_;
    }
    if (first || kind_.fan_profile_changes) fan_start_celsius_ = random_.between(-5, 30);
    for (Sensor& sensor : sensors_) {
      sensor = Sensor::kSound;
      if (random_.chance(kind_.freeze_share)) sensor = random_.chance(0.7) ? Sensor::kFrozen : Sensor::kDead;
    }
  }

  // Four lithium cells run down in 5 hours, and charge in 2.5. Without a dock, a full battery replaces them.
  void run_battery() {
    charge_ += docked_ ? 1.0 / 150 : -1.0 / 300;
    if (charge_ <= 0 && kind_.dock_volts == 0) charge_ = 1;
    if (charge_ <= 0 || charge_ >= 1) docked_ = charge_ <= 0;
    const double cold = std::exp(kind_.battery_ohms_per_celsius * (20 - ambient_));
    battery_ohms_ = docked_ ? 0 : cell_ohms_ * cold * (1.3 - 0.3 * charge_);
    ohms_ += battery_ohms_;
    source_volts_ = docked_ ? kind_.dock_volts : 13.2 + 3.6 * charge_;
  }

  void change_load() {
    busy_ = !busy_;
    load_watts_ = idle_watts_ + (busy_ ? (busy_watts_ - idle_watts_) * random_.between(0.6, 1) : 0);
    load_seconds_left_ = load_seconds_ * random_.between(0.2, 1.8);
    if (random_.chance(kind_.motors_with_load_share)) motor_amperes_ = busy_ ? kind_.motor_amperes : 0;
  }

  void run_fan() {
    celsius_ += (ambient_ + 1.6 * watts_ - celsius_) * (1.0 / 120);
    const double wanted = std::clamp((celsius_ - fan_start_celsius_) * (1.0 / 70), 0.0, 1.0);
    odd_second_ = !odd_second_;
    if (odd_second_ && closed_loop_) {
      const double error = 5000 * wanted - rpm_;
      if (std::abs(error) > 100) pwm_ = std::clamp(pwm_ + static_cast<int>(error * 0.015), 0, 255);
    } else if (odd_second_) {
      // The kernel's own levels.
      constexpr std::array kLevels{0, 88, 88, 187, 255, 255};
      pwm_ = kLevels[static_cast<std::size_t>(wanted * 5)];
    }
    rpm_ += 0.35 * (full_rpm_ * speed_by_pwm_[pwm_] - rpm_) + 1e-9;  // The last term keeps denormal numbers away.
  }

  double sense(std::size_t index, double value) {
    if (sensors_[index] == Sensor::kDead) return 0;
    if (sensors_[index] == Sensor::kSound) last_read_[index] = value;
    return random_.chance(kind_.glitch_share) ? value * random_.between(0, 3) : last_read_[index];
  }

  Kind kind_;
  Random random_;
  double mains_volts_ = std::array{5.1, 12.0, 19.0}[static_cast<std::size_t>(random_.between(0, 3))];
  double cable_ohms_ = random_.between(0.02, mains_volts_ < 6 ? 0.08 : 0.15);
  double cell_ohms_ = random_.between(0.05, 0.15);
  double bench_ohms_ = random_.between(0.01, 0.3);
  double season_ = random_.between(0, 1);
  double daily_ = random_.between(0, 5);
  bool closed_loop_ = random_.chance(0.75);
  std::array<double, 256> speed_by_pwm_{};

  double idle_watts_ = 0;
  double busy_watts_ = 0;
  double load_seconds_ = 0;
  double fan_start_celsius_ = 0;
  std::array<Sensor, 3> sensors_{};
  std::array<double, 3> last_read_{};
  bool on_bench_ = false;
  bool docked_ = false;
  double charge_ = 1;
  double ambient_ = 0;
  double full_rpm_ = 0;
  double source_volts_ = 0;
  double ohms_ = 0;
  double battery_ohms_ = 0;

  bool busy_ = false;
  bool odd_second_ = false;
  double load_watts_ = 0;
  double load_seconds_left_ = 0;
  double motor_amperes_ = 0;
  double watts_ = 5;
  double celsius_ = 40;
  int pwm_ = 0;
  double rpm_ = 0;
};

// Of one part, on many boards.
struct Outcomes {
  int false_findings = 0;
  int followed = 0;  // Those that had a reference before the fault, or by the end of a healthy year.
  std::vector<double> days_to_find;

  std::string found(int boards) const {
    std::string text = fmt::format("{} of {} ({})", days_to_find.size(), boards, followed);
    if (days_to_find.empty()) return text;
    return text + fmt::format(": {:.1f}, {:.1f}", ranked_value(days_to_find, 0.5), ranked_value(days_to_find, 0.9));
  }
};
using FanAndSupply = std::array<Outcomes, 2>;

// Without a fault it runs for a year.
void simulate(const Kind& kind, std::uint64_t seed, const std::optional<Fault>& fault, FanAndSupply& outcomes) {
  AgeingBoard board(kind, seed);
  const double fault_day = fault ? Random(~seed).between(20, 30) : 365;
  const double last_day = fault ? fault_day + fault->growth_days + kDaysToFind : fault_day;
  WearWatch watch;
  std::string saved = watch.save();
  std::array<bool, 2> was_worn{};
  std::array<bool, 2> found{};
  for (int minute = 0; minute < last_day * kMinutesInDay && !(found[0] && found[1]); ++minute) {
    const double fault_days = static_cast<double>(minute) / kMinutesInDay - fault_day;
    const double share = fault ? std::clamp(fault_days / std::max(fault->growth_days, 1e-9), 0.0, 1.0) : 0;
    if (minute == static_cast<int>(fault_day * kMinutesInDay) - 1) {
      outcomes[0].followed += watch.fan() ? 1 : 0;
      outcomes[1].followed += watch.supply() ? 1 : 0;
    }
    board.begin_minute(minute, fault.value_or(Fault{}), share);
    if (minute % kind.cycle_minutes == kind.on_minutes) watch = WearWatch(saved);
    if (minute % kind.cycle_minutes >= kind.on_minutes) continue;
    for (int second = 0; second < 60; ++second) watch.add(board.second());
    if (!watch.worth_saving()) continue;
    if (kind.on_minutes < kind.cycle_minutes) saved = watch.save();
    const std::array worn{watch.fan().value_or(FanWear{}).worn, watch.supply().value_or(SupplyWear{}).worn};
    for (std::size_t part = 0; part < worn.size(); ++part) {
      if (!worn[part] || was_worn[part] || found[part]) continue;
      found[part] = fault_days > 0;
      if (found[part]) outcomes[part].days_to_find.push_back(fault_days);
      if (!found[part]) ++outcomes[part].false_findings;
    }
    was_worn = worn;
  }
}

FanAndSupply simulate_boards(int boards, const Kind& kind, const std::optional<Fault>& fault, std::uint64_t& seed) {
  FanAndSupply outcomes;
  for (int board = 0; board < boards; ++board) simulate(kind, ++seed, fault, outcomes);
  return outcomes;
}

void print_sizes(std::uint64_t& seed) {
  fmt::print(
      "Found, of how many (with a reference by then): days from the fault's start, median, 90th percentile.\n\n");
  fmt::print("| Fault grows for | Fan loses | Found: days | Supply gains | Found: days |\n|---|---|---|---|---|\n");
  for (const Fault& fault : kFaults) {
    const auto [fan, supply] = simulate_boards(kFaultyBoardsOfSize, kKinds[0], fault, seed);
    fmt::print("| {:.0f} days | {:.0f} % | {} | {:.0f} mΩ | {} |\n", fault.growth_days, 100 * fault.lost_speed_ratio,
               fan.found(kFaultyBoardsOfSize), 1000 * fault.added_ohms, supply.found(kFaultyBoardsOfSize));
  }
}

void print_kinds(bool tuning, std::uint64_t& seed) {
  fmt::print("\nFalse findings in a year on {} healthy boards (with a reference by its end), and a sudden fault.\n\n",
             kHealthyBoards);
  fmt::print("| Kind of board | False: fan | False: supply | Fan loses {:.0f} % | Supply gains {:.0f} mΩ |\n",
             100 * kFaultOfEachKind.lost_speed_ratio, 1000 * kFaultOfEachKind.added_ohms);
  fmt::print("|---|---|---|---|---|\n");
  for (const Kind& kind : kKinds) {
    if (tuning && kind.held_out) continue;
    const auto [sound_fan, sound_supply] = simulate_boards(kHealthyBoards, kind, std::nullopt, seed);
    const auto [fan, supply] = simulate_boards(kFaultyBoardsOfKind, kind, kFaultOfEachKind, seed);
    fmt::print("| {}{} | {} ({}) | {} ({}) | {} | {} |\n", kind.name, kind.held_out ? " (held out)" : "",
               sound_fan.false_findings, sound_fan.followed, sound_supply.false_findings, sound_supply.followed,
               fan.found(kFaultyBoardsOfKind), supply.found(kFaultyBoardsOfKind));
  }
}

void print_batteries(std::uint64_t seed) {
  constexpr int kBoards = 16;
  fmt::print("False findings in a year on {} healthy boards.\n\n| Kind of board | Fan | Supply |\n|---|---|---|\n",
             kBoards);
  for (const Kind& kind : kKinds) {
    if (!kind.held_out || !kind.battery) continue;
    const auto [fan, supply] = simulate_boards(kBoards, kind, std::nullopt, seed);
    fmt::print("| {} | {} | {} |\n", kind.name, fan.false_findings, supply.false_findings);
  }
}

}  // namespace
}  // namespace jetwatt

int main(int argc, char** argv) {
  const std::string_view option = argc > 1 ? argv[1] : "";
  const bool tuning = option == "--tuning";
  if (argc > 2 || (argc == 2 && !tuning && option != "--batteries")) {
    fmt::print(stderr, "usage: wear-months [--tuning | --batteries]\n");
    return 2;
  }
  if (option == "--batteries") {
    jetwatt::print_batteries(2000000);
    return 0;
  }
  std::uint64_t seed = tuning ? 0 : 1000000;
  jetwatt::print_sizes(seed);
  jetwatt::print_kinds(tuning, seed);
}
