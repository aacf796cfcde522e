#include "daemon/sampling/telemetry.hpp"

#include <algorithm>

#include "daemon/model/add_once.hpp"
#include "daemon/model/rail_doubt.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kMostLoggedProblems = 256;

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

template <class Item>
void append_new(std::vector<Item>& items, const std::vector<Item>& more) {
  const auto known = static_cast<std::ptrdiff_t>(items.size());
  for (const Item& item : more) {
    const auto same = [&](const Item& other) { return other.name == item.name; };
    if (std::none_of(items.begin(), items.begin() + known, same)) items.push_back(item);
  }
}

template <class Value>
void keep_first(std::optional<Value>& kept, const std::optional<Value>& offered) {
  if (!kept) kept = offered;
}

void join(sensors::Readings& into, const sensors::Readings& from) {
  append_new(into.zones, from.zones);
  append_new(into.clocks, from.clocks);
  keep_first(into.clocks_pinned, from.clocks_pinned);
  keep_first(into.mode, from.mode);
  keep_first(into.fan, from.fan);
  keep_first(into.activity, from.activity);
  append(into.declared_modes, from.declared_modes);
  keep_first(into.gpu_memory, from.gpu_memory);
  append(into.engines, from.engines);
  append(into.gpus, from.gpus);
  append(into.coolers, from.coolers);
  into.overcurrent_events.insert(from.overcurrent_events.begin(), from.overcurrent_events.end());
}

}  // namespace

void Telemetry::set_sources(const std::vector<std::string>& names) {
  std::vector<Entry> entries;
  for (const auto& name : names) {
    const auto known = std::find_if(entries_.begin(), entries_.end(), [&](auto& e) { return e.health.name == name; });
    entries.push_back(known != entries_.end() ? *known : Entry{.health = {.name = name}});
  }
  entries_ = std::move(entries);
}

std::vector<sensors::Problem> Telemetry::update(SourceReport report) {
  const auto entry =
      std::find_if(entries_.begin(), entries_.end(), [&](auto& e) { return e.health.name == report.source; });
  if (entry == entries_.end()) return {};
  std::vector<sensors::Problem> unseen;
  for (const auto& problem : report.readings.problems) {
    if (entry->logged.size() < kMostLoggedProblems && add_once(entry->logged, problem.what)) unseen.push_back(problem);
  }
  entry->health.errors += report.readings.problems.size();
  entry->health.was_up = entry->health.was_up || report.up;
  const auto& last = entry->last.emplace(std::move(report));
  if (power_source(last.at) == &*entry) ledger_.add(last.at, *last.readings.power, last.fresh_for);
  return unseen;
}

const Telemetry::Entry* Telemetry::power_source(Instant now) const {
  for (const auto& entry : entries_) {
    if (entry.fresh(now) && entry.last->up && entry.last->readings.power) return &entry;
  }
  return nullptr;
}

Board Telemetry::board(Instant now) const {
  Board board;
  for (const auto& entry : entries_) {
    auto& health = board.sources.emplace_back(entry.health);
    // What the board is, and above all whether it is simulated, does not go stale.
    if (entry.last) keep_first(board.identity, entry.last->readings.identity);
    if (!entry.fresh(now)) {
      health.problems.push_back({health.name, "a read has not returned"});
      continue;
    }
    health.up = entry.last->up;
    health.problems = entry.last->readings.problems;
    join(board, entry.last->readings);
  }
  if (const Entry* source = power_source(now)) board.power = source->last->readings.power;
  // Thor and discrete GPUs tell their load only through NVML.
  if (!board.gpus.empty() && board.gpus.front().load_ratio) {
    if (!board.activity) board.activity.emplace();
    keep_first(board.activity->gpu_ratio, board.gpus.front().load_ratio);
  }
  withdraw_doubted_power(board);
  ledger_.report(now, board);
  return board;
}

namespace {

constexpr Seconds kPeakWindow{60};

}  // namespace

double EnergyCounters::Account::add(Instant at, const sensors::Rail& rail, Seconds valid_for) {
  double added = 0;
  if (rail.joules) {
    added = *rail.joules - counter_joules.value_or(*rail.joules);
    counter_joules = rail.joules;
  } else if (!counter_joules && watts && rail.watts && at - since <= valid_for) {
    added = (*watts + *rail.watts) / 2 * (at - since).count();
  }
  watts = rail.watts;
  since = at;
  // Currents are signed and a driver's counter restarts with the driver, but a Prometheus counter may not fall.
  added = std::max(added, 0.0);
  joules += added;
  return added;
}

void EnergyCounters::add(Instant at, const sensors::Power& power, Seconds valid_for) {
  for (const auto& rail : power.rails) {
    const double added = rails_[rail.name].add(at, rail, valid_for);
    const auto& parts = power.module_rails;
    if (power.module_watts && std::find(parts.begin(), parts.end(), rail.name) != parts.end()) module_joules_ += added;
  }
  while (!peaks_.empty() && at - peaks_.front().first > kPeakWindow) peaks_.pop_front();
  if (!power.module_watts) return;
  while (!peaks_.empty() && peaks_.back().second <= *power.module_watts) peaks_.pop_back();
  peaks_.emplace_back(at, *power.module_watts);
}

void EnergyCounters::report(Instant now, Board& board) const {
  if (!board.power) return;
  for (const auto& rail : board.power->rails) {
    const auto account = rails_.find(rail.name);
    if (rail.watts && account != rails_.end()) board.rail_joules[rail.name] = account->second.joules;
  }
  if (!board.power->module_watts) return;
  board.module_joules = module_joules_;
  const auto peak = std::find_if(peaks_.begin(), peaks_.end(), [&](auto& p) { return now - p.first <= kPeakWindow; });
  if (peak != peaks_.end()) board.module_peak_watts = peak->second;
}

}  // namespace jetwatt
