#include "workloads/gemm/tuner.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "workloads/gemm/measures.hpp"
#include "workloads/sustain.hpp"

namespace jetwatt::workloads {
namespace {

constexpr double kScreeningShare = 0.35;
constexpr double kScreeningTurnSeconds = 0.003;
// A candidate this much slower than the best is dropped.
constexpr double kHopelessRatio = 1.3;
// Each heat keeps one candidate in so many, until a final of at most so many.
constexpr std::size_t kHeatRatio = 3;
constexpr double kShortestTurnSeconds = 0.035;
constexpr double kLongestTurnSeconds = 0.5;
// At its power limit an H200's clock dips by up to a quarter, about once a second. With two turns each, the candidate
// whose turn meets the dip loses.
constexpr int kWantedRounds = 8;

}  // namespace

double tuning_seconds(Tune tune, double product_seconds) {
  // Short products need seconds to reach the power limit, tiny ones never do, and long ones need a few dozen turns.
  const double quick = std::clamp(50 * product_seconds, std::clamp(2500 * product_seconds, 0.5, 4.0), 9.0);
  return tune == Tune::kFull ? std::min(14 * quick, 56.0) : quick;
}

bool Tuner::may_screen(double share) const {
  return spent_seconds() < share * kScreeningShare * budget_seconds_ || ranked_entries().empty();
}

std::optional<double> Tuner::screen(std::size_t candidate, bool seeded) {
  trials_.announce(fmt::format("tuning: candidate {}", screened_ + 1));
  // The first product also loads the kernel, so its time says little.
  const auto first = trials_.run(candidate, 1);
  if (!first) return std::nullopt;
  ++screened_;
  // Candidates of like speed get batches of like size, so that a batch's fixed cost weighs the same on each.
  double best_rate = first->operations / first->seconds;
  for (const Entry& other : entries_) best_rate = std::max(best_rate, other.ops_per_second);
  Entry& entry = entries_.emplace_back(Entry{.candidate = candidate,
                                             .checksum = first->checksums.front(),
                                             .seeded = seeded,
                                             .product_seconds = first->operations / best_rate});
  const double guessed_seconds = entry.product_seconds;
  if (!run_turn(entry, 0)) return std::nullopt;
  // A batch that was sized from a cold product is too short to judge by.
  if (2 * entry.product_seconds < std::min(guessed_seconds, kScreeningTurnSeconds) && !run_turn(entry, 0))
    return std::nullopt;
  return entry.product_seconds;
}

// Screening is too brief for the clock to settle, so it is judged in cycles where they can be counted.
std::vector<std::size_t> Tuner::ranked_entries() const {
  std::vector<std::size_t> ranked;
  bool counted = true;
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (!entries_[index].qualified) continue;
    ranked.push_back(index);
    counted = counted && entries_[index].ops_per_cycle > 0;
  }
  const auto merit = [&](std::size_t index) {
    return counted ? entries_[index].ops_per_cycle : entries_[index].ops_per_second;
  };
  std::stable_sort(ranked.begin(), ranked.end(), [&](std::size_t a, std::size_t b) { return merit(a) > merit(b); });
  while (!ranked.empty() && merit(ranked.back()) * kHopelessRatio < merit(ranked.front())) ranked.pop_back();
  return ranked;
}

std::vector<std::size_t> Tuner::contenders() const {
  std::vector<std::size_t> candidates = ranked_entries();
  for (std::size_t& each : candidates) each = entries_[each].candidate;
  return candidates;
}

std::vector<Tuner::Entry*> Tuner::starting_field(std::size_t places) {
  std::vector<Entry*> field;
  std::vector<std::size_t> ranked = ranked_entries();
  const auto leaders = static_cast<std::ptrdiff_t>(std::min(kHeatRatio, ranked.size()));
  std::stable_partition(ranked.begin() + leaders, ranked.end(),
                        [this](std::size_t index) { return entries_[index].seeded; });
  for (std::size_t place = 0; place < std::min(places, ranked.size()); ++place) {
    Entry& entry = entries_[ranked[place]];
    trials_.announce("tuning: checking the best");
    entry.qualified = trials_.is_right(entry.candidate);
    if (entry.qualified) {
      field.push_back(&entry);
    } else {
      ++rejected_;
    }
  }
  // The default races too, however slow, unless its products are so long that screening already timed it well.
  Entry& standard = entries_.front();
  const bool absent = !field.empty() && std::find(field.begin(), field.end(), &standard) == field.end();
  if (absent && standard.qualified && standard.product_seconds < kShortestTurnSeconds) {
    standard.qualified = trials_.is_right(standard.candidate);
    if (standard.qualified) field.push_back(&standard);
  }
  return field;
}

// Sets the entry's rates to those of this turn, which has at least one batch.
bool Tuner::run_turn(Entry& entry, double seconds) {
  Products sum;
  do {
    const int count = products_in(std::max(seconds - sum.seconds, kScreeningTurnSeconds), entry.product_seconds);
    const auto products = trials_.run(entry.candidate, count);
    if (!products || products->matching(entry.checksum) != count) {
      ++rejected_;
      entry.qualified = false;
      return false;
    }
    entry.product_seconds = products->product_seconds();
    sum.operations += products->operations;
    sum.seconds += products->seconds;
    sum.cycles += products->cycles;
  } while (sum.seconds + std::max(entry.product_seconds, kScreeningTurnSeconds) < seconds);
  entry.ops_per_second = sum.operations / sum.seconds;
  if (seconds == 0 && sum.cycles > 0) entry.ops_per_cycle = sum.operations / sum.cycles;
  return true;
}

// A GPU's clock drifts as it warms and reaches its power limit. So the candidates take turns, in an order that is
// reversed each round. Leaves the field sorted, the fastest first.
void Tuner::run_heat(std::vector<Entry*>& field, double seconds) {
  const auto rounds_with = [&](double turn_seconds) {
    double round_seconds = 0;
    for (const Entry* entry : field) round_seconds += std::max(entry->product_seconds, turn_seconds);
    return 2 * std::max(1, static_cast<int>(seconds / (2 * round_seconds)));
  };
  const int rounds = std::clamp(kWantedRounds, rounds_with(kLongestTurnSeconds), rounds_with(kShortestTurnSeconds));
  const double turn_seconds = seconds / (rounds * static_cast<double>(field.size()));
  std::map<const Entry*, std::vector<double>> rates;
  for (int round = 0; round < rounds; ++round) {
    std::reverse(field.begin(), field.end());
    for (Entry* entry : field) {
      trials_.announce(fmt::format("tuning: racing {}", field.size()));
      // A turn starts at the clock that the last candidate left, so where it can be split only its second half counts.
      const int parts = turn_seconds >= 4 * entry->product_seconds ? 2 : 1;
      for (int part = 0; part < parts && entry->qualified; ++part) run_turn(*entry, turn_seconds / parts);
      rates[entry].push_back(entry->ops_per_second);
    }
  }
  std::erase_if(field, [](const Entry* entry) { return !entry->qualified; });
  for (Entry* entry : field) entry->ops_per_second = median(rates[entry]);
  std::stable_sort(field.begin(), field.end(),
                   [](const Entry* a, const Entry* b) { return a->ops_per_second > b->ops_per_second; });
}

void Tuner::run_heats(std::vector<Entry*>& field) {
  Entry* const standard = &entries_.front();
  const auto has_standard = [&] { return std::find(field.begin(), field.end(), standard) != field.end(); };
  while (field.size() > 1) {
    const double left_seconds = budget_seconds_ - spent_seconds();
    double least_seconds = 0;
    for (const Entry* entry : field) least_seconds += 2 * entry->product_seconds;
    if (least_seconds > left_seconds) return;
    if (field.size() <= kHeatRatio + 1) return run_heat(field, left_seconds);

    run_heat(field, left_seconds / 3);
    // The default stays to the end, so that its rate and the winner's come from the same heat.
    const bool had_standard = has_standard();
    field.resize((field.size() + kHeatRatio - 1) / kHeatRatio);
    if (had_standard && !has_standard()) field.push_back(standard);
  }
}

Tuning Tuner::race() {
  std::vector<Entry*> field;
  while (field.empty()) {
    const std::vector<std::size_t> ranked = ranked_entries();
    if (ranked.empty()) {
      throw LoadError(FailureKind::kWrongResult,
                      "no algorithm gave the right product twice. Check the power supply and the cooling, and undo any "
                      "overclocking");
    }
    // Each place costs a check and two turns, out of about half of the time that is left.
    const double product_seconds = entries_[ranked.front()].product_seconds;
    const double place_seconds = product_seconds + 2 * std::max(product_seconds, kShortestTurnSeconds);
    const double affordable = (budget_seconds_ - spent_seconds()) / 2 / place_seconds;
    // A quick search has time for a sound final, and for no heat before it.
    const double most = budget_seconds_ > 20 ? kHeatRatio * kHeatRatio * kHeatRatio : kHeatRatio;
    field = starting_field(static_cast<std::size_t>(std::clamp(affordable, 1.0, most)));

    run_heats(field);
  }
  const Entry& standard = entries_.front();
  return {field.front()->candidate,
          {standard.qualified ? standard.ops_per_second : 0, field.front()->ops_per_second, screened_, spent_seconds()},
          rejected_};
}

}  // namespace jetwatt::workloads
