#include "daemon/analysis/wear/lasting_change.hpp"

#include <algorithm>

namespace jetwatt {
namespace {

constexpr std::size_t kLatestWearPeriods = 18;
constexpr std::ptrdiff_t kAgreeingWearPeriods = 15;
// Two weeks, so that the way back from some days on a bench supply is no change for the worse.
constexpr double kBetterPeriodsForNewReference = 84;

}  // namespace

void LastingChange::add(Comparison comparison, double figure) {
  if (comparisons.size() == kLatestWearPeriods) {
    comparisons.erase(comparisons.begin());
    figures.erase(figures.begin());
  }
  comparisons.push_back(comparison);
  figures.push_back(figure);
  const auto count = [&](int wanted) { return std::ranges::count(comparisons, wanted); };
  if (count(kWorse) >= kAgreeingWearPeriods) worn = true;
  if (count(kNormal) + count(kBetter) >= kAgreeingWearPeriods) worn = false;
  better_periods = count(kBetter) >= kAgreeingWearPeriods ? better_periods + 1 : 0;
}

bool LastingChange::improved() const {
  return better_periods >= kBetterPeriodsForNewReference;
}

bool LastingChange::valid() const {
  return comparisons.size() <= kLatestWearPeriods && figures.size() == comparisons.size();
}

}  // namespace jetwatt
