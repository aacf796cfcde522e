#include "daemon/run/cap_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace jetwatt {
namespace {

// During a run the clocks are read twice a second.
constexpr Seconds kFreshReadings{0.65};
constexpr Seconds kThreeReadings{1.2};
constexpr Seconds kLongestChange{4};
// Heat from the phase before must not be charged to this one.
constexpr Seconds kLongestCooling{20};
constexpr double kSameClockRatio = 1.005;
// A CPU's rate is counted over a short time, and can read somewhat over its cap.
constexpr double kOverCapRatio = 1.1;

// The cap that is farthest from the wanted one, and the lowest rate, among the domains of one clock.
struct Seen {
  std::optional<double> cap_hertz;
  std::optional<double> hertz;
};

Seen seen_of(const Board& board, const ClockType& clock, double wanted_hertz) {
  Seen seen;
  for (const auto& domain : board.clocks) {
    if (!domain.name.starts_with(clock.domain)) continue;
    if (domain.hertz) seen.hertz = std::min(seen.hertz.value_or(*domain.hertz), *domain.hertz);
    if (!domain.max_hertz) continue;
    if (!seen.cap_hertz || std::abs(*domain.max_hertz - wanted_hertz) > std::abs(*seen.cap_hertz - wanted_hertz))
      seen.cap_hertz = domain.max_hertz;
  }
  return seen;
}

}  // namespace

std::optional<CapWatch::Fault> CapWatch::shortfall(const Board& board) const {
  for (const ClockType& clock : kClockTypes) {
    const auto wanted = setting_.caps.*clock.cap;
    if (!wanted) continue;
    const auto fault = [&](const char* code, const std::string& words, std::optional<double> hertz) {
      Fault found{{code, words}, setting_.caps};
      found.in_force.*clock.cap = hertz;
      return found;
    };
    const auto [cap, hertz] = seen_of(board, clock, *wanted);
    // An original cap may be lifted, or lie above the step that it allows.
    if (!cap && !setting_.original)
      return fault("caps_changed", fmt::format("the cap on the {} clock cannot be read", clock.title), cap);
    const bool higher = cap > *wanted * kSameClockRatio && !setting_.original;
    // Heat lowers the caps, which is throttling and no fault of the setting.
    const bool lower = cap && *cap * kSameClockRatio < *wanted && !was_hot_;
    if (higher || lower) {
      return fault(
          "caps_changed",
          fmt::format("the {} clock is capped at {:.0f} MHz, not {:.0f}", clock.title, *cap / 1e6, *wanted / 1e6), cap);
    }
    if (hertz > *wanted * kOverCapRatio) {
      return fault("not_set",
                   fmt::format("the {} clock runs at {:.0f} MHz, over its cap of {:.0f}", clock.title, *hertz / 1e6,
                               *wanted / 1e6),
                   hertz);
    }
  }
  return std::nullopt;
}

std::optional<CapWatch::Fault> CapWatch::observe(Instant now, const Board& board) {
  if (!start_) start_ = last_agreed_ = now;
  if (now - *start_ < kFreshReadings) return std::nullopt;
  const bool hot = board.thermal_throttled() == true;
  was_hot_ = was_hot_ || hot;
  auto fault = shortfall(board);
  if (!fault) {
    last_agreed_ = now;
    confirmed_ = confirmed_ || !hot || now - *start_ >= kLongestCooling;
    return std::nullopt;
  }
  if (now - last_agreed_ < (confirmed_ ? kThreeReadings : kLongestChange)) return std::nullopt;
  if (!confirmed_) fault->note.code = "not_set";
  fault->note = fault->note.after(fault->note.code == "not_set" ? "did not take effect" : "did not stay in force");
  return fault;
}

bool CapWatch::wants_second_write(Instant now) {
  return start_ && !confirmed_ && now - last_agreed_ >= kThreeReadings && !std::exchange(written_again_, true);
}

}  // namespace jetwatt
