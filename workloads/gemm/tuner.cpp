#include "workloads/gemm/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "workloads/gemm/race.hpp"

namespace jetwatt::workloads {
namespace {

constexpr double kScreeningShare = 0.25;
constexpr double kScreeningTrialSeconds = 0.003;
// A candidate this much slower than the best is dropped.
constexpr double kDroppedRatio = 1.3;
// At a power limit, a group that needs this many more cycles can still win by drawing less power.
constexpr double kCloseGroupRatio = 1.06;
// Screening cannot tell apart candidates that are closer than this.
constexpr double kScreeningTieRatio = 1.005;
// The race takes as many entrants as have time for so many turns, or for two if their products are long.
constexpr double kTurnsEach = 6;
constexpr std::size_t kMostEntrants = 27;
constexpr double kLongestQuickSeconds = 9;

}  // namespace

double tuning_seconds(Tune tune, double product_seconds) {
  // Tiny products never reach the power limit, whose noise is what takes the time.
  const double quick = std::clamp(50'000 * product_seconds, 0.5, kLongestQuickSeconds);
  return tune == Tune::kFull ? std::min(14 * quick, 56.0) : quick;
}

bool Tuner::may_screen(double share) const {
  const double screening_seconds = kScreeningShare * (budget_seconds_ - first_screened_seconds_);
  if (ranked_entries().empty()) return true;
  const double next_seconds = 2 * entries_.back().candidate.product_seconds();
  return spent_seconds() - first_screened_seconds_ < share * screening_seconds && has_time_for(next_seconds);
}

std::optional<double> Tuner::screen(std::size_t candidate, std::size_t group, double parts) {
  trials_.announce(fmt::format("tuning: candidate {}", entries_.size() + 1));
  // The first product also loads the kernel, so its time says little.
  const auto first = trials_.run(candidate, 1);
  if (!first) return std::nullopt;
  // Candidates of like speed get batches of like size, so that a batch's fixed cost weighs the same on each.
  double best_rate = first->operations / first->seconds;
  for (const Entry& other : entries_) best_rate = std::max(best_rate, other.ops_per_second);
  const double guessed_seconds = first->operations / best_rate;
  Entry& entry = entries_.emplace_back(Entry{{candidate, guessed_seconds}, group, parts});
  auto trial = entry.candidate.run_for(trials_, kScreeningTrialSeconds, true);
  // A batch that was sized from a cold product is too short to judge by, and the very first meets a cold GPU.
  const double seconds = entry.candidate.product_seconds();
  const bool too_short = 2 * seconds < std::min(guessed_seconds, kScreeningTrialSeconds);
  if (trial && (too_short || (entries_.size() == 1 && seconds < kTurnSeconds)))
    trial = entry.candidate.run_for(trials_, kScreeningTrialSeconds, true);
  if (entries_.size() == 1) first_screened_seconds_ = spent_seconds();
  if (!trial) {
    reject(entry);
    return std::nullopt;
  }
  entry.ops_per_second = trial->operations / trial->seconds;
  if (trial->cycles > 0) entry.ops_per_cycle = trial->operations / trial->cycles;
  return entry.whole_seconds();
}

void Tuner::reject(Entry& entry) {
  entry.qualified = false;
  ++rejected_;
}

bool Tuner::is_right(Entry& entry) {
  trials_.announce("tuning: checking the best");
  const auto checksum = trials_.right_checksum(entry.candidate.number());
  if (!checksum || !entry.candidate.repeats(*checksum)) reject(entry);
  return entry.qualified;
}

// Screening is too brief for the clock to settle, so it is judged in cycles where they can be counted.
double Tuner::merit_of(std::size_t index) const {
  const bool counted = std::all_of(entries_.begin(), entries_.end(),
                                   [](const Entry& entry) { return !entry.qualified || entry.ops_per_cycle > 0; });
  return counted ? entries_[index].ops_per_cycle : entries_[index].ops_per_second;
}

std::vector<std::size_t> Tuner::ranked_entries() const {
  std::vector<std::size_t> ranked;
  std::vector<double> merits;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].qualified) ranked.push_back(index);
    merits.push_back(merit_of(index));
  }
  std::stable_sort(ranked.begin(), ranked.end(), [&](std::size_t a, std::size_t b) { return merits[a] > merits[b]; });
  while (!ranked.empty() && merits[ranked.back()] * kDroppedRatio < merits[ranked.front()]) ranked.pop_back();
  return ranked;
}

std::size_t Tuner::earliest_tied_with(std::size_t best, bool in_its_group) const {
  for (std::size_t index = 0; index < best; ++index) {
    const Entry& entry = entries_[index];
    if (entry.qualified && (!in_its_group || entry.group == entries_[best].group) &&
        merit_of(index) * kScreeningTieRatio >= merit_of(best))
      return index;
  }
  return best;
}

std::optional<std::size_t> Tuner::leader() const {
  const std::vector<std::size_t> ranked = ranked_entries();
  if (ranked.empty()) return std::nullopt;
  return entries_[earliest_tied_with(ranked.front(), false)].candidate.number();
}

std::vector<std::size_t> Tuner::close_candidates() const {
  std::vector<std::size_t> candidates = ranked_entries();
  for (std::size_t& each : candidates) each = entries_[each].candidate.number();
  return candidates;
}

// The entries that deserve a place in the race, the most deserving first. Some come more than once.
std::vector<std::size_t> Tuner::finalists() const {
  const std::vector<std::size_t> ranked = ranked_entries();
  if (ranked.empty()) throw wrong_result("no algorithm gave the right product twice");
  std::vector<std::size_t> listed{earliest_tied_with(ranked.front(), false)};
  // The default races too, unless it is far behind and its products are so long that screening timed it well.
  const bool default_is_close = std::ranges::count(ranked, 0) > 0;
  if (entries_.front().qualified && (default_is_close || entries_.front().whole_seconds() < kTurnSeconds / 2))
    listed.push_back(0);
  std::set<std::size_t> groups;
  for (const std::size_t best : ranked) {
    if (merit_of(best) * kCloseGroupRatio >= merit_of(ranked.front()) && groups.insert(entries_[best].group).second)
      listed.push_back(earliest_tied_with(best, true));
  }
  if (budget_seconds_ > kLongestQuickSeconds) listed.insert(listed.end(), ranked.begin(), ranked.end());
  return listed;
}

double Tuner::turn_seconds() const {
  return kTurnSeconds * std::min(1.0, 3 * budget_seconds_ / kLongestQuickSeconds);
}

// Each variant of each finalist, the most deserving first.
std::vector<Tuner::Place> Tuner::wanted_places(const Variants& variants) const {
  std::vector<Place> places;
  for (const std::size_t index : finalists()) {
    if (places.size() >= kMostEntrants || std::ranges::count(places, index, &Place::entry) > 0) continue;
    for (const std::size_t variant : variants(entries_[index].candidate.number())) places.push_back({index, variant});
  }
  // Where only two have time, they are the best and the default.
  const auto usual = std::ranges::find(places, 0, &Place::entry);
  if (usual != places.begin() && usual != places.end()) std::rotate(places.begin() + 1, usual, usual + 1);
  return places;
}

// How many of them there is time to check and race. At least one.
std::size_t Tuner::affordable_places(const std::vector<Place>& places) const {
  std::set<std::size_t> checked;
  double left_seconds = budget_seconds_ - spent_seconds();
  double round_seconds = 0;
  double race_seconds = 0;
  std::size_t count = 0;
  for (; count < std::min(places.size(), kMostEntrants); ++count) {
    const Entry& entry = entries_[places[count].entry];
    if (checked.insert(places[count].entry).second) left_seconds -= entry.candidate.product_seconds();
    const double turn = seconds_of_turn(turn_seconds(), entry.whole_seconds());
    round_seconds += turn;
    race_seconds += std::max(kTurnsEach * turn_seconds(), 2 * turn);
    // Two meet even if there is time for only one round.
    if (count > 0 && (count == 1 ? round_seconds : race_seconds) > left_seconds) break;
  }
  return count;
}

// Empty if an entrant proved wrong, or none repeated its products. Those no longer qualify.
std::optional<Tuning> Tuner::race_finalists(const Variants& variants) {
  std::vector<Place> places = wanted_places(variants);
  places.resize(affordable_places(places));
  std::ranges::stable_sort(places, {}, &Place::entry);
  std::vector<Candidate> entrants;
  for (std::size_t place = 0; place < places.size(); ++place) {
    Entry& entry = entries_[places[place].entry];
    const bool is_new = place == 0 || places[place - 1].entry != places[place].entry;
    // The load checks its first product too, so this check may be left out.
    if (is_new && has_time_for(entry.candidate.product_seconds()) && !is_right(entry)) return std::nullopt;
    entrants.emplace_back(places[place].variant, entry.whole_seconds());
  }
  const Entry& first = entries_[places.front().entry];
  const bool screening_decides = places.size() == 1 && (first.parts == 1 || !has_time_for(first.whole_seconds()));
  const RaceResult result = screening_decides
                                ? RaceResult{0, {first.ops_per_second}}
                                : race(trials_, entrants, turn_seconds(), start_seconds_ + budget_seconds_);
  rejected_ += static_cast<int>(std::ranges::count(result.ops_per_second, 0));
  if (!result.winner) {
    for (const Place& place : places) entries_[place.entry].qualified = false;
    return std::nullopt;
  }
  const Entry& usual = entries_.front();
  const double usual_rate = &first == &usual ? result.ops_per_second.front() : usual.ops_per_second;
  Tuning tuning{places[*result.winner].variant,
                {usual.qualified ? usual_rate : 0, result.ops_per_second[*result.winner]}};
  // A default that had no time to race has still made whole products.
  if (&first != &usual && tuning.tuned.best_ops_per_second < tuning.tuned.default_ops_per_second) {
    tuning.fastest = variants(usual.candidate.number()).front();
    tuning.tuned.best_ops_per_second = usual_rate;
  }
  return tuning;
}

Tuning Tuner::choose(const Variants& variants) {
  std::optional<Tuning> tuning;
  while (!tuning) tuning = race_finalists(variants);
  tuning->tuned.candidates = static_cast<int>(entries_.size());
  tuning->tuned.seconds = spent_seconds();
  tuning->rejected = rejected_;
  return *tuning;
}

}  // namespace jetwatt::workloads
