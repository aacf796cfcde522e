#include <algorithm>
#include <cmath>

#include "sensors/tegrastats/log.hpp"

namespace jetwatt::sensors {
namespace {

// A step is judged by its neighbours, as two logs in one file may have different intervals.
std::vector<std::size_t> find_breaks(std::span<const double> stamps) {
  constexpr std::size_t kNeighbours = 3;
  std::vector<std::size_t> breaks;
  std::vector<std::size_t> places;
  std::vector<double> steps;
  for (std::size_t i = 1; i < stamps.size(); ++i) {
    const double step = stamps[i] - stamps[i - 1];
    if (step < 0 || step > 1.5 * kLongestLogInterval) {
      breaks.push_back(i);
    } else if (step > 0) {
      places.push_back(i);
      steps.push_back(step);
    }
  }
  std::vector<double> near;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    near.assign(steps.data() + i - std::min(i, kNeighbours),
                steps.data() + std::min(i + kNeighbours + 1, steps.size()));
    // Lines that share a stamp show an interval under a second, even where there is no other step to compare with.
    const bool crowded = places[i] >= 2 && stamps[places[i] - 2] == stamps[places[i] - 1];
    std::sort(near.begin(), near.end());
    const double usual = crowded && steps.size() < 3 ? 1 : near[(near.size() - 1) / 2];
    // tegrastats runs a little slow, so whole-second stamps skip one now and then.
    if (steps[i] > 1.5 * usual + 1) breaks.push_back(places[i]);
  }
  std::sort(breaks.begin(), breaks.end());
  return breaks;
}

// Only the lines at which the stamp changes have a known time. The others are spread evenly between those, over
// stretches long enough to hide the rounding.
void time_part(std::span<const double> stamps, std::span<double> seconds, bool fine) {
  const double stretch_seconds = fine ? 0 : 20;
  std::vector<std::size_t> ticks;
  if (fine) ticks.push_back(0);
  for (std::size_t i = 1; i < stamps.size(); ++i) {
    if (stamps[i] != stamps[i - 1]) ticks.push_back(i);
  }
  if (ticks.size() < 2) {
    if (fine) return;  // The lines came in one burst.
    const std::size_t most = ticks.empty() ? stamps.size() : std::max(ticks[0], stamps.size() - ticks[0]);
    const double step = ticks.empty() ? 1 : stamps.back() - stamps.front();
    std::fill(seconds.begin(), seconds.end(), step / static_cast<double>(most));
    return;
  }
  std::size_t from = ticks.front();
  std::size_t timed = 0;
  for (const std::size_t to : ticks) {
    const bool last = to == ticks.back();
    const double room = std::min(stamps[to] - stamps[from], stamps.back() - stamps[to]);
    if (to == from || (!last && room < stretch_seconds)) continue;
    const double each = (stamps[to] - stamps[from]) / static_cast<double>(to - from);
    for (; timed < (last ? stamps.size() : to); ++timed) seconds[timed] = each;
    from = to;
  }
}

constexpr double kDaySeconds = 86400;
// A pipe delivers its whole buffer at once. Lines that are stamped within this time came together.
constexpr double kBurstSeconds = 0.009;

// How far the outer stamps are ahead of tegrastats' own, if they are finer and came without delay.
std::optional<double> steady_lead(std::span<const LogStamps> lines) {
  constexpr double kWidestSpreadSeconds = 1.1;  // The second that tegrastats cuts off, and a little more.
  std::vector<double> leads;
  std::size_t in_bursts = 0;
  double last = 0;
  for (const auto& [own, outer] : lines) {
    if (!own || !outer || !outer->fine) continue;
    leads.push_back(outer->seconds - own->seconds);
    if (std::abs(outer->seconds - last) < kBurstSeconds) ++in_bursts;
    last = outer->seconds;
  }
  if (2 * leads.size() <= lines.size() || 4 * in_bursts > leads.size()) return std::nullopt;
  const auto [least, most] = std::minmax_element(leads.begin(), leads.end());
  return *most - *least < kWidestSpreadSeconds ? std::optional(*least) : std::nullopt;
}

}  // namespace

LogTiming time_lines(std::span<const double> stamps, double default_seconds, bool fine) {
  LogTiming timing{std::vector<double>(stamps.size()), find_breaks(stamps)};
  std::size_t start = 0;
  for (std::size_t i = 0; i <= timing.breaks.size(); ++i) {
    const std::size_t count = (i < timing.breaks.size() ? timing.breaks[i] : stamps.size()) - start;
    if (count > 1) time_part(stamps.subspan(start, count), std::span(timing.seconds).subspan(start, count), fine);
    start += count;
  }
  const auto known = std::find_if(timing.seconds.begin(), timing.seconds.end(), [](double each) { return each > 0; });
  timing.guessed = known == timing.seconds.end();
  double neighbour = timing.guessed ? default_seconds : *known;
  for (double& each : timing.seconds) neighbour = each = each > 0 ? each : neighbour;
  return timing;
}

LogClock::LogClock(std::span<const LogStamps> first_lines, bool interval_given) {
  using enum LogStamp::Kind;
  const auto mostly = [&](auto condition) {
    return 2 * std::count_if(first_lines.begin(), first_lines.end(), condition) > std::ssize(first_lines);
  };
  const auto first = [&](auto condition) { return *std::find_if(first_lines.begin(), first_lines.end(), condition); };
  const auto has_own = [](const LogStamps& line) { return line.own.has_value(); };
  const auto has_outer = [](const LogStamps& line) { return line.outer.has_value(); };
  const auto own = mostly(has_own) ? first(has_own).own : std::nullopt;
  const auto outer = mostly(has_outer) ? first(has_outer).outer : std::nullopt;

  if (own) start_timestamp_seconds_ = own->seconds;
  if (outer && outer->kind >= (own ? kUtc : kLocal)) start_timestamp_seconds_ = outer->seconds;
  if (own) {
    source_ = Source::kOwn;
    outer_lead_seconds_ = own->fine ? std::nullopt : steady_lead(first_lines);
    fine_ = own->fine || outer_lead_seconds_.has_value();
  } else if (outer && !interval_given) {
    // A stamp that never changes tells only when the log was copied.
    const auto differs = [&](const LogStamps& line) { return line.outer && line.outer->seconds != outer->seconds; };
    if (std::any_of(first_lines.begin(), first_lines.end(), differs)) source_ = Source::kOuter;
    fine_ = mostly([](const LogStamps& line) { return line.outer && line.outer->fine; });
  }
}

// Without a year the length of February is unknown too, so any turn from evening to morning is one midnight.
double LogClock::outer_seconds(const LogStamp& outer) {
  if (outer.kind == LogStamp::Kind::kClock && last_outer_seconds_) {
    const double turn = std::fmod(outer.seconds, kDaySeconds) - std::fmod(*last_outer_seconds_, kDaySeconds);
    if (turn < -kDaySeconds / 2) midnight_seconds_ += turn + kDaySeconds - (outer.seconds - *last_outer_seconds_);
  }
  last_outer_seconds_ = outer.seconds;
  return outer.seconds + midnight_seconds_;
}

std::optional<double> LogClock::seconds_of(const LogStamps& stamps) {
  const auto& stamp = source_ == Source::kOwn ? stamps.own : stamps.outer;
  if (!stamp) return std::nullopt;
  double seconds = source_ == Source::kOwn ? stamp->seconds : outer_seconds(*stamp);
  if (outer_lead_seconds_ && stamps.outer) {
    seconds += std::clamp(outer_seconds(*stamps.outer) - *outer_lead_seconds_ - seconds, 0.0, 1.0);
  }
  if (!last_seconds_ || std::abs(seconds - *last_seconds_) >= kBurstSeconds) last_seconds_ = seconds;
  return last_seconds_;
}

}  // namespace jetwatt::sensors
