#include "workloads/gemm/race.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workloads/gemm/measures.hpp"

namespace jetwatt::workloads {
namespace {

// Rates are compared as logarithms, so these are shares. A difference under this is a tie.
constexpr double kTie = 0.003;
// A difference of so many standard errors is sure.
constexpr double kSureErrors = 2;
// With fewer rounds, one dip of the clock could decide.
constexpr std::size_t kLeastRounds = 5;

struct Entrant {
  Candidate candidate;
  std::vector<double> log_rates;  // Of each round.
  bool repeats = true;

  // The mean of the faster half of its first so many turns: an H200's clock dips by up to a quarter about once a
  // second. A kernel that caused such dips itself would be overrated.
  double score(std::size_t rounds) const {
    std::vector<double> rates(log_rates.begin(), log_rates.begin() + static_cast<std::ptrdiff_t>(rounds));
    std::sort(rates.begin(), rates.end(), std::greater{});
    rates.resize(rounds / 2 + 1);
    return mean(rates);
  }
  double score() const { return score(log_rates.size()); }
};

// The standard deviation of one turn, from how much each entrant's rate changes between rounds.
double noise_of(const std::vector<Entrant>& entrants) {
  std::vector<double> changes;
  for (const Entrant& entrant : entrants) {
    for (std::size_t round = 1; round < entrant.log_rates.size(); ++round)
      changes.push_back(std::abs(entrant.log_rates[round] - entrant.log_rates[round - 1]));
  }
  constexpr double kDeviationsInMeanChange = 1.128;
  return mean(changes) / kDeviationsInMeanChange;
}

void take_turn(const Trials& trials, Entrant& entrant, double turn_seconds) {
  Candidate& candidate = entrant.candidate;
  const bool settles = candidate.product_seconds() < turn_seconds;
  std::optional<RawBatch> counted;
  if (!settles || candidate.run_for(trials, turn_seconds / 2, false))
    counted = candidate.run_for(trials, turn_seconds / 2, settles);
  entrant.repeats = counted.has_value();
  if (counted) entrant.log_rates.push_back(std::log(counted->operations / counted->seconds));
}

// Returns the one that would win now, and removes those that are sure not to.
const Entrant* judge(std::vector<Entrant*>& left, const std::vector<Entrant>& all) {
  const double best = (*std::ranges::max_element(left, {}, [](const Entrant* each) { return each->score(); }))->score();
  const Entrant* first = *std::ranges::find_if(left, [&](const Entrant* each) { return each->score() >= best - kTie; });
  const std::size_t rounds = first->log_rates.size();
  if (rounds < kLeastRounds) return first;

  const double doubt = kSureErrors * noise_of(all) * std::sqrt(2.0 / static_cast<double>(rounds));
  std::erase_if(left, [&](const Entrant* each) {
    const bool wins_a_tie = each < first;  // They point into `all`, which is in the list's order.
    return each != first && each->score() + doubt < (wins_a_tie ? best - kTie : first->score() + kTie);
  });
  return first;
}

}  // namespace

double seconds_of_turn(double turn_seconds, double product_seconds) {
  return product_seconds < turn_seconds ? std::max(turn_seconds, 2 * product_seconds) : product_seconds;
}

RaceResult race(const Trials& trials, const std::vector<Candidate>& entrants, double turn_seconds, double end_seconds) {
  std::vector<Entrant> all;
  all.reserve(entrants.size());
  std::vector<Entrant*> left;
  left.reserve(entrants.size());
  for (const Candidate& candidate : entrants) left.push_back(&all.emplace_back(Entrant{candidate}));

  const Entrant* winner = nullptr;
  // A GPU's clock drifts as it warms, so each round is in the reverse order of the one before.
  for (bool forward = true;; forward = !forward) {
    for (std::size_t turn = 0; turn < left.size(); ++turn) {
      trials.announce(fmt::format("tuning: comparing {}", left.size()));
      take_turn(trials, *left[forward ? turn : left.size() - 1 - turn], turn_seconds);
    }
    std::erase_if(left, [](const Entrant* entrant) { return !entrant->repeats; });
    winner = left.empty() ? nullptr : judge(left, all);
    double round_seconds = 0;
    for (const Entrant* each : left) round_seconds += seconds_of_turn(turn_seconds, each->candidate.product_seconds());
    if (left.size() < 2 || trials.now_seconds() + round_seconds > end_seconds) break;
  }

  RaceResult result{.ops_per_second = std::vector(all.size(), 0.0)};
  if (winner == nullptr) return result;
  result.winner = winner - all.data();
  for (std::size_t place = 0; place < all.size(); ++place) {
    const Entrant& entrant = all[place];
    if (!entrant.repeats) continue;
    const double lead = entrant.score() - winner->score(entrant.log_rates.size());
    result.ops_per_second[place] = std::exp(median(winner->log_rates) + lead);
  }
  return result;
}

}  // namespace jetwatt::workloads
