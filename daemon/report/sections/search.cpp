// A search of the clocks: its answer, its trials, and their frontier of rate against power.

#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/search/words.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

bool is_of_answer(const SearchResult& search, const Trial& trial) {
  return search.optimum && ClockCaps(*search.optimum) == trial && !(trial.original && search.original_pinned);
}

// How a trial misses the goal's limits, if it does.
std::optional<std::string> miss_of(const SearchResult& search, const Trial& trial) {
  if (trial.throttled) return "throttled";
  if (search.goal.budget_watts && trial.watts > *search.goal.budget_watts) return "over budget";
  // At the program's own pace, a single trial is as often just under it as over.
  constexpr double kAtPaceRatio = 0.995;
  const double least = search.goal.per_second.value_or(0) * (search.paced_per_second ? kAtPaceRatio : 1);
  if (trial.per_second < least) return "too slow";
  return std::nullopt;
}

Row trial_row(const RunResult& run, std::size_t index) {
  const SearchResult& search = *run.search;
  const Trial& trial = search.trials[index];
  Row row{std::to_string(index + 1)};
  for (const ClockType& clock : kClockTypes) {
    const auto hertz = trial.*clock.cap;
    row.emplace_back(hertz ? fmt::format("{:.0f}", *hertz / 1e6) : "-");
  }
  const Tone tone = is_of_answer(search, trial) ? Tone::kGood : Tone::kPlain;
  row.insert(row.end(), {{rate_words(run, trial.per_second), tone}, {fmt::format("{:.2f} W", trial.watts), tone}});
  std::vector<std::string> remarks;
  if (is_of_answer(search, trial)) remarks.emplace_back("answer");
  if (trial.original) remarks.emplace_back("as before");
  if (const auto miss = miss_of(search, trial)) remarks.push_back(*miss);
  row.push_back(aside(text::join(remarks, ", ")));
  return row;
}

std::string goal_words(const RunResult& run) {
  return fmt::format("the setting with the {} that {}", run.search->goal.per_second ? "least power" : "highest rate",
                     limit_words(run));
}

void add_original(Printer& page, const RunResult& run) {
  const SearchResult& search = *run.search;
  if (!search.original) return;
  const SettingFigures& original = *search.original;
  const std::string figures = figures_words(run, original.per_second, original.watts);
  std::string line = fmt::format("{}{}: ", caps_words(original), search.original_pinned ? ", pinned" : "");
  if (original.trials > 0) {
    line += figures + (original.throttled ? ", throttled" : "");
  } else {
    line += "an estimated " + figures + ". It was not measured";
    if (search.goal.budget_watts && original.watts > *search.goal.budget_watts) line += ", as it is over the budget";
  }
  page.paragraph({"Before: ", Tone::kStrong}, line + '.');
}

void add_dependence(Printer& page, const RunResult& run) {
  // Less than this share of an item's time is within the error of the model.
  constexpr double kLeastShare = 0.1;
  const SearchResult& search = *run.search;
  if (search.paced_per_second) {
    page.paragraph({"Pace: ", Tone::kStrong},
                   fmt::format("higher clocks did not raise the rate above {}, as when a camera sets it.",
                               rate_words(run, *search.paced_per_second)));
  }
  std::vector<std::pair<double, const char*>> shares;
  for (const ClockType& clock : kClockTypes) {
    if (const auto share = search.dependence.*clock.share) shares.emplace_back(*share, clock.title);
  }
  if (shares.empty()) return;
  std::ranges::stable_sort(shares, std::greater{}, [](const auto& share) { return share.first; });
  std::vector<std::string> gains;
  gains.reserve(shares.size());
  for (const auto& [share, title] : shares) gains.push_back(fmt::format("{} {:.1f} %", title, share * 10));
  const auto& [most, title] = shares.front();
  page.paragraph({"Depends on: ", Tone::kStrong},
                 fmt::format("{}. The estimated gain in speed from 10 % more of each clock{}: {}.",
                             most >= kLeastShare ? fmt::format("the {} clock", title) : "none of the clocks",
                             search.paced_per_second ? ", if it were not paced" : "", text::join(gains, ", ")));
}

// The trials that no other beats in both rate and power, by rising power.
std::vector<ChartPoint> frontier_of(std::vector<Trial> trials) {
  std::ranges::sort(trials, {}, &Trial::watts);
  std::vector<ChartPoint> frontier;
  for (const Trial& trial : trials) {
    if (!trial.throttled && (frontier.empty() || trial.per_second > frontier.back().y))
      frontier.push_back({trial.watts, trial.per_second});
  }
  return frontier;
}

}  // namespace

std::optional<std::string> search_answer(const RunResult& run) {
  if (!run.search || !run.search->optimum) return std::nullopt;
  const SearchResult& search = *run.search;
  const SettingFigures& best = *search.optimum;
  std::string words =
      fmt::format("{} {}: {}.", search.confirmed ? "Cap the clocks at" : "The best so far, not confirmed, is",
                  caps_words(best), figures_words(run, best.per_second, best.watts));
  if (!search.original || !search.rate_ratio || !search.power_ratio) return words;
  if (ClockCaps(best) == *search.original && !search.original_pinned) return words + " That is the setting in force.";
  if (search.original->trials == 0) {
    return words + fmt::format(
                       " Against an estimate of the setting in force, that is roughly {:+.0f} % in rate and {:+.0f} % "
                       "in power.",
                       (*search.rate_ratio - 1) * 100, (*search.power_ratio - 1) * 100);
  }
  return words + fmt::format(" Against the setting in force, that is {} in rate and {} in power.",
                             text::signed_percent(*search.rate_ratio), text::signed_percent(*search.power_ratio));
}

void add_search(Printer& page, const RunResult& run) {
  if (!run.search) return;
  const SearchResult& search = *run.search;
  page.heading("Search of the clocks");
  if (run.command) page.paragraph("  Command: ", run.command->line);
  page.paragraph("  Goal: ", goal_words(run));
  if (search.trials.empty()) return;
  std::vector<Row> rows{titles({"Trial", "CPU MHz", "GPU MHz", "Memory MHz", "Rate", "Power", ""})};
  for (std::size_t i = 0; i < search.trials.size(); ++i) rows.push_back(trial_row(run, i));
  page.table("rrrrrrl", rows);

  page.gap();
  if (const auto& best = search.optimum) {
    std::string line =
        fmt::format("{}: {}, {}.", caps_words(*best), figures_words(run, best->per_second, best->watts),
                    best->trials == 1 ? "in one trial" : fmt::format("the mean of {} trials", best->trials));
    if (search.rate_noise_ratio && search.watts_noise_ratio) {
      line += fmt::format(" Repeats differ by about {:.1f} % in rate and {:.1f} % in power.",
                          *search.rate_noise_ratio * 100, *search.watts_noise_ratio * 100);
    }
    page.paragraph({search.confirmed ? "Answer: " : "Best so far: ", Tone::kStrong}, line);
  }
  add_original(page, run);
  add_dependence(page, run);
  if (!search.optimum) return;
  page.paragraph({"Next: ", Tone::kStrong},
                 "the board does not keep these caps: install them as a power mode, which --write-mode writes. Trials "
                 "are too short to show heat that builds up over minutes, so then test that mode with a long run.");
}

Html search_chart(const RunResult& run, const Timeline&) {
  if (!run.search || run.search->trials.empty()) return {};
  const SearchResult& search = *run.search;
  const auto& [budget_watts, least_per_second] = search.goal;
  ChartPoint most;
  for (const Trial& trial : search.trials) most = {std::max(most.x, trial.watts), std::max(most.y, trial.per_second)};
  // A limit that is far from every trial is left out, or it would squeeze them into a corner.
  const bool draws_budget = budget_watts && *budget_watts < 2 * most.x;
  const bool draws_rate = least_per_second && *least_per_second < 2 * most.y;
  if (draws_budget) most.x = std::max(most.x, *budget_watts);
  if (draws_rate) most.y = std::max(most.y, *least_per_second);
  const Prefix prefix = run.command ? Prefix{} : prefix_for(most.y);
  const double least_watts =
      std::min(std::ranges::min(search.trials, {}, &Trial::watts).watts, budget_watts.value_or(most.x));
  Axis power = value_axis(least_watts * 0.95, most.x * 1.05);
  power.title = "Module power, W";
  Chart chart(power, value_axis(0, most.y * 1.1, prefix.unit));

  chart.draw("c0 line", {frontier_of(search.trials)});
  chart.key("c0 line", "frontier of the trials");
  if (draws_budget) chart.draw("bad dashed", {{{*budget_watts, 0}, {*budget_watts, chart.y().high}}});
  if (draws_rate) chart.draw("bad dashed", {{{power.low, *least_per_second}, {power.high, *least_per_second}}});
  if (draws_budget || draws_rate) chart.key("bad dashed", "limit");
  chart.key("warn", "outside the limit, or throttled");
  for (const Trial& trial : search.trials) {
    chart.dot(
        miss_of(search, trial) ? "warn" : "c0", {trial.watts, trial.per_second},
        fmt::format("{}, {}: {}", trial.phase, caps_words(trial), figures_words(run, trial.per_second, trial.watts)),
        trial.original && !is_of_answer(search, trial) ? "before" : "");
  }
  if (const auto& best = search.optimum) {
    const auto tip =
        fmt::format("The answer, {}: {}", caps_words(*best), figures_words(run, best->per_second, best->watts));
    chart.dot("good", {best->watts, best->per_second}, tip, "answer");
  }
  const std::string unit = run.command ? search.item.value_or("runs") + "/s" : prefix.symbol + "OP/s";
  return element("div class='pair'", chart.figure("frontier", "Rate against power, " + unit));
}

}  // namespace jetwatt::report
