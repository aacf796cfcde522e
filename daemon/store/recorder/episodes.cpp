#include "daemon/store/recorder/episodes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/run/guards.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr double kQuietSeconds = 10;
constexpr double kLowMemoryBytes = 256 << 20;

// Puts a window's worst readings into an event, as values and in words.
class Worst {
 public:
  Worst(Event& event, const Sample& window) : event_(event), window_(window) {}

  Worst& add(const char* key, std::optional<double> value, const char* words, double unit = 1) {
    if (!value) return *this;
    event_.values[key] = *value;
    event_.detail += fmt::format(fmt::runtime(words), *value / unit);
    return *this;
  }
  Worst& volts() { return add("lowest_input_volts", lowest(window_.input_volts), "; input down to {:.2f} V"); }
  Worst& amperes() { return add("highest_input_amperes", highest(window_.input_amperes), "; up to {:.2f} A"); }
  Worst& watts() { return add("highest_module_power_watts", highest(window_.module_watts), "; up to {:.1f} W"); }
  Worst& memory() {
    return add("lowest_memory_available_bytes", lowest(window_.memory_available_bytes), "; {:.0f} MiB of memory left",
               1 << 20);
  }
  Worst& alarms(const Level& count) {
    return add("alarms", count ? std::optional(count.rise()) : std::nullopt, "; {:.0f} alarms");
  }
  Worst& celsius() {
    const auto* hottest = hottest_among(window_.zone_celsius, &Level::max);
    if (hottest == nullptr) return *this;
    event_.detail += "; zone " + hottest->first;
    return add("highest_celsius", hottest->second.max, " up to {:.1f} °C");
  }
  Worst& loss(const Level& ratio) {
    return add("lost_ratio", ratio.known_mean(), "; an estimated {:.1f} % of the time lost", 0.01);
  }

 private:
  static std::optional<double> lowest(const Level& level) { return level ? std::optional(level.min) : std::nullopt; }
  static std::optional<double> highest(const Level& level) { return level ? std::optional(level.max) : std::nullopt; }

  Event& event_;
  const Sample& window_;
};

void describe(Event& event, const Sample& window, const Level& lost_ratio, std::optional<double> usual_volts) {
  Worst worst(event, window);
  const auto say = [&](const char* words) -> Worst& {
    event.detail = words;
    return worst;
  };
  switch (event.kind) {
    case EventKind::kThermal:
      say(window.thermally_throttled.max > 0 ? "heat throttled the clocks" : "a zone was near the guard temperature")
          .celsius()
          .loss(lost_ratio);
      break;
    case EventKind::kOverCurrent:
      say(lost_ratio ? "over-current alarms slowed the clocks"
                     : "a burst of over-current alarms, whose cost is unknown")
          .alarms(window.over_current_events)
          .amperes()
          .watts()
          .loss(lost_ratio);
      break;
    case EventKind::kUnderVoltage:
      say("the supply sagged")
          .add("usual_input_volts", usual_volts, " from {:.2f} V")
          .volts()
          .amperes()
          .alarms(window.under_voltage_events)
          .loss(lost_ratio);
      break;
    case EventKind::kPowerCap:
      say("the GPU was at its power limit").watts().loss(lost_ratio);
      break;
    case EventKind::kFanStall:
      say(kFanStallWords).celsius();
      break;
    default:
      say("memory was nearly used up").memory();
  }
}

std::string mode_change(const std::string& from, const std::string& to) {
  return fmt::format("the power mode changed from {} to {}", from, to);
}

std::string clocks_change(bool pinned) {
  return pinned ? "the clocks were pinned, as by jetson_clocks"
                : "the clocks are no longer pinned: if they should be, run `sudo jetson_clocks`";
}

// The names are those of the kernel's Tegra PMC driver.
bool reason_has(const std::string& reset_reason, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) { return reset_reason.find(part) != std::string::npos; });
}

std::optional<std::string> fault_behind_reset(const std::string& reset_reason) {
  if (reason_has(reset_reason, {"VMON", "VREFRO"})) return "the chip's voltage monitor reset it: suspect the supply";
  if (reason_has(reset_reason, {"WDT", "WATCHDOG"})) return "a watchdog reset it";
  if (reason_has(reset_reason, {"SENSOR", "AOTAG", "THERM"})) return "the chip reset itself for heat";
  return std::nullopt;
}

// The last seconds of a segment, and whether the supply's voltage was down in any of them.
struct LastSeconds {
  Sample window;
  bool sagged = false;
};

LastSeconds last_seconds_of(const std::vector<Sample>& samples) {
  LastSeconds last;
  SagWatch sags;
  for (const Sample& sample : samples) {
    const bool fallen = sags.add(sample).fallen;
    if (sample.end_seconds - sample.seconds / 2 < samples.back().end_seconds - EarlierSegment::kLastSeconds) continue;
    last.window.merge(sample);
    last.sagged = last.sagged || fallen;
  }
  return last;
}

// A brown-out and a pulled plug both give a power-on reset.
std::string restart_cause(const std::string& reset_reason, const LastSeconds& last_seconds) {
  if (const auto fault = fault_behind_reset(reset_reason)) return *fault;
  if (reason_has(reset_reason, {"SWRST", "SW_MAIN", "SOFTWARE"}))
    return "software reset it, as after a kernel panic or a forced reboot";
  if (last_seconds.window.seconds == 0) return "its last seconds were not recorded, so the cause is unknown";
  if (last_seconds.sagged) return "the supply sagged in its last seconds, so a brown-out is likely";
  return "it lost power or was reset; no sag was seen, and nothing tells a pulled plug from a sudden fault of the "
         "supply";
}

// Without the log of boots, a stop of the daemon shows a shutdown only if the board was soon back.
std::optional<bool> was_orderly(const EarlierSegment& earlier, const std::string& reset_reason) {
  constexpr double kLongestRebootSeconds = 600;
  if (earlier.orderly.has_value()) return earlier.orderly;
  if (!earlier.stopped || fault_behind_reset(reset_reason)) return false;
  return earlier.pause_seconds <= kLongestRebootSeconds ? std::optional(true) : std::nullopt;
}

Event restart_event(const EarlierSegment& earlier, const Board& board, double at_seconds) {
  Event event{.kind = EventKind::kRestart, .start_seconds = at_seconds, .end_seconds = at_seconds};
  if (board.identity && !board.identity->reset_reason.empty()) event.reset_reason = board.identity->reset_reason;
  event.orderly = was_orderly(earlier, event.reset_reason.value_or(""));
  const LastSeconds last_seconds = last_seconds_of(earlier.last_samples);
  if (!event.orderly.has_value()) {
    event.detail = "the board restarted long after the daemon was stopped, and no log tells whether it was shut down";
  } else if (*event.orderly) {
    event.detail = "the board restarted after an orderly shutdown";
  } else {
    // After the daemon had stopped, its last readings say nothing of the end.
    event.detail = "the board restarted without a shutdown: " +
                   restart_cause(event.reset_reason.value_or(""), earlier.stopped ? LastSeconds{} : last_seconds);
  }
  if (const auto& later = earlier.later_orderly; !later.empty()) {
    event.detail += fmt::format("; the system's log shows {} more since, {} without a shutdown", later.size(),
                                std::count(later.begin(), later.end(), false));
  }
  if (event.reset_reason) event.detail += "; reset reason " + *event.reset_reason;
  if (earlier.last_samples.empty()) return event;
  const Sample& last = earlier.last_samples.back();
  Worst worst(event, last_seconds.window);
  worst.add("last_input_volts", last.input_volts.known_mean(), "; last readings {:.2f} V")
      .add("last_input_amperes", last.input_amperes.known_mean(), ", {:.2f} A");
  event.detail += "; in the last seconds";
  const std::size_t list_start = event.detail.size();
  worst.volts().amperes().celsius().memory();
  if (list_start < event.detail.size()) event.detail[list_start] = ':';
  for (const auto& [zone, level] : last.zone_celsius) event.values["last_" + zone + "_celsius"] = level.mean;
  return event;
}

}  // namespace

// Returns whether an episode began.
bool EpisodeFinder::follow(EventKind kind, bool active, const Sample& sample, std::optional<double> lost_ratio) {
  const double shortest_seconds = kind == EventKind::kFanStall ? kShortestFanStallSeconds : 0;
  // No sample sees the cause while the board is suspended, so that time counts as quiet too.
  const double quiet_until = active ? sample.end_seconds - sample.seconds : sample.end_seconds;
  const auto found = episodes_.find(kind);
  if (found != episodes_.end() && quiet_until - found->second.event.end_seconds >= kQuietSeconds) {
    found->second.event.ongoing = false;
    if (found->second.listed) note(found->second.event);
    episodes_.erase(found);
  }
  if (!active) return false;
  const bool began = !episodes_.contains(kind);
  Episode& episode = episodes_[kind];
  if (began) {
    episode.event = {.kind = kind, .start_seconds = sample.end_seconds - sample.seconds, .ongoing = true};
    episode.usual_volts = usual_volts_;
  }
  episode.event.end_seconds = sample.end_seconds;
  episode.window.merge(sample);
  if (lost_ratio) episode.lost_ratio.merge({sample.seconds, *lost_ratio, *lost_ratio, *lost_ratio});
  if (episode.window.seconds < shortest_seconds) return began;
  const std::string before = episode.event.detail;
  describe(episode.event, episode.window, episode.lost_ratio, episode.usual_volts);
  if (!std::exchange(episode.listed, true) || episode.event.detail != before) note(episode.event);
  return began;
}

void EpisodeFinder::follow_settings(const Sample& sample, const Board& board) {
  constexpr double kSteadySeconds = 2.5;  // A floor and its cap are read at different moments.
  const double at = sample.end_seconds;
  if (board.mode) {
    const auto before = std::exchange(mode_, board.mode->name);
    if (before && before != mode_) note({EventKind::kModeChange, at, at, false, mode_change(*before, *mode_)});
  }
  // Heat lowers a cap to its floor, which looks like pinning.
  if (!board.clocks_pinned || board.thermal_throttled() == true) return;
  if (!pinned_) pinned_ = board.clocks_pinned;
  pinned_differs_seconds_ = board.clocks_pinned == pinned_ ? 0 : pinned_differs_seconds_ + sample.seconds;
  if (pinned_differs_seconds_ < kSteadySeconds) return;
  pinned_ = board.clocks_pinned;
  const double since = at - std::exchange(pinned_differs_seconds_, 0);
  Event event{EventKind::kClocksChange, since, since, !*pinned_, clocks_change(*pinned_)};
  // The loss of the pinning is an episode, which lasts until the clocks are pinned again.
  if (unpinned_)
    event = {event.kind, unpinned_->start_seconds, since, false,
             "the clocks lost their pinning, and were pinned again at the end"};
  unpinned_ = *pinned_ ? std::nullopt : std::optional(event);
  note(event);
}

EpisodeFinder::Danger EpisodeFinder::add(const Sample& sample, const Board& board, const Throttling& throttling) {
  const auto throttle_of = [&](Limiter cause) {
    return throttling.contains(cause) ? throttling.at(cause) : Throttle{};
  };
  const auto follow_throttle = [&](EventKind kind, Limiter cause, bool other_sign, const Sample& seen) {
    const Throttle throttle = throttle_of(cause);
    return follow(kind, throttle.active || other_sign, seen, throttle.active ? throttle.lost_ratio : std::nullopt);
  };
  const bool hot = near_guard(board, guard_).has_value();
  const auto supply = sags_.add(sample);
  usual_volts_ = supply.usual_volts;
  const Level& memory = sample.memory_available_bytes;
  const bool short_of_memory = memory && memory.min < kLowMemoryBytes;
  bool is_new = follow_throttle(EventKind::kUnderVoltage, Limiter::kUnderVoltage, supply.sag.has_value(),
                                supply.sag ? *supply.sag : sample);
  is_new = follow(EventKind::kLowMemory, short_of_memory, sample) || is_new;
  const bool was_hot = worst_celsius_ > 0;
  if (follow_throttle(EventKind::kThermal, Limiter::kThermal, hot || sample.thermally_throttled.max > 0, sample) && hot)
    is_new = true;
  Sample two_seconds = std::exchange(previous_, sample);
  two_seconds.merge(sample);
  const bool burst = is_burst_of_unknown_cost(throttle_of(Limiter::kOverCurrent), two_seconds);
  const bool begins = burst && !episodes_.contains(EventKind::kOverCurrent);
  follow_throttle(EventKind::kOverCurrent, Limiter::kOverCurrent, burst, begins ? two_seconds : sample);
  follow_throttle(EventKind::kPowerCap, Limiter::kPowerCap, false, sample);
  follow(EventKind::kFanStall, fan_is_stalled(board), sample);
  follow_settings(sample, board);

  // Heat and lack of memory can last for days, so they count again only when they get worse.
  if (!episodes_.contains(EventKind::kThermal)) worst_celsius_ = 0;
  if (!episodes_.contains(EventKind::kLowMemory)) least_memory_bytes_ = kLowMemoryBytes;
  const bool hotter = hot && board.hottest_zone()->celsius >= worst_celsius_ + 0.5;
  const bool shorter = short_of_memory && memory.min <= 0.9 * least_memory_bytes_;
  if (hotter) worst_celsius_ = board.hottest_zone()->celsius;
  if (shorter) least_memory_bytes_ = memory.min;
  if (is_new || (hot && !was_hot)) return Danger::kNew;
  return supply.fallen || hotter || shorter ? Danger::kLasting : Danger::kNone;
}

std::vector<Event> events_since(const EarlierSegment& earlier, const Board& board, double at_seconds) {
  std::vector<Event> events;
  if (earlier.rebooted) events.push_back(restart_event(earlier, board, at_seconds));
  const std::string when = earlier.rebooted ? "since before the restart, " : "while the daemon was not running, ";
  if (const auto& mode = earlier.board.power_mode; mode && board.mode && mode != board.mode->name) {
    events.push_back(
        {EventKind::kModeChange, at_seconds, at_seconds, false, when + mode_change(*mode, board.mode->name)});
  }
  if (const auto pinned = board.clocks_pinned;
      pinned && earlier.board.clocks_pinned && pinned != earlier.board.clocks_pinned) {
    events.push_back({EventKind::kClocksChange, at_seconds, at_seconds, false, when + clocks_change(*pinned)});
  }
  return events;
}

}  // namespace jetwatt
