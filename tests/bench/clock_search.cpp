// Replays the search of `jetwatt optimize` on grids that were measured at every setting, beside a random search.
//
//   clock-search FOLDER [--noise PERCENT] [--trials N] [--limits N] [--seeds N] [--first-seed N]
//
// Each CSV file in FOLDER has the columns cpu_mhz, gpu_mhz, emc_mhz, seconds_each and watts, and may have cpu_cores.
// The limits divide a grid's range of power, or of rate, into equal parts. Regret is how much faster the grid's
// best setting within the budget is than the answer, or how much more the answer draws than the least that keeps the
// rate. It is never below 0, and is infinite without an answer. Random search answers with its best reading within the
// limit. The exit status is 1 if a target is missed, and 2 if nothing could be replayed.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <sstream>

#include "tests/support/search_replay.hpp"
#include "text/decode.hpp"
#include "text/strings.hpp"

namespace jetwatt::replay {
namespace {

constexpr double kFarOverBudget = 1.1;

constexpr double kMostMedianRegret = 0.03;
constexpr double kMostNinetiethRegret = 0.08;
constexpr double kMostBrokenShare = 0.01;
constexpr double kMostExcess = 0.01;
constexpr double kMostFarOverShare = 0.1;

constexpr const char* kUsage =
    "usage: clock-search FOLDER [--noise PERCENT] [--trials N] [--limits N] [--seeds N] [--first-seed N]";

struct Options {
  std::filesystem::path folder;
  double noise_ratio = 0.02;
  int trials = 20;
  int limits = 8;
  int seeds = 5;
  int first_seed = 1;
};

using Hertz = std::array<double, 3>;

struct Grid {
  std::string name;
  ClockSteps steps;
  std::map<Hertz, Truth> cells;

  Truth at(const ClockCaps& caps) const {
    return cells.at({caps.cpu_hertz.value_or(0), caps.gpu_hertz.value_or(0), caps.emc_hertz.value_or(0)});
  }
};

// The rows that have every figure. Of several numbers of cores, those with the most.
std::map<Hertz, Truth> read_cells(const std::filesystem::path& path) {
  std::istringstream file(text::read_text_file(path, 64U << 20U));
  std::string line;
  std::getline(file, line);
  std::map<std::string, std::size_t> columns;
  std::size_t column = 0;
  for (const auto title : text::split(line, ',')) columns[text::lower(text::trim(title))] = column++;
  for (const char* title : {"cpu_mhz", "gpu_mhz", "emc_mhz", "seconds_each", "watts"}) {
    if (!columns.contains(title)) throw std::runtime_error(fmt::format("it has no column {}", title));
  }
  std::map<double, std::map<Hertz, Truth>> by_cores;
  while (std::getline(file, line)) {
    const auto fields = text::split(line, ',');
    const auto number = [&](const char* title) {
      const auto found = columns.find(title);
      if (found == columns.end() || found->second >= fields.size()) return 0.0;
      const double value = text::parse_number(fields[found->second]).value_or(0);
      return std::isfinite(value) ? value : 0;
    };
    const Hertz hertz{number("cpu_mhz") * 1e6, number("gpu_mhz") * 1e6, number("emc_mhz") * 1e6};
    if (std::ranges::min(hertz) <= 0 || number("watts") <= 0 || number("seconds_each") <= 0) continue;
    by_cores[number("cpu_cores")][hertz] = {number("watts"), 1 / number("seconds_each")};
  }
  if (by_cores.empty()) throw std::runtime_error("no row has watts");
  const auto& [cores, cells] = *by_cores.rbegin();
  if (by_cores.size() > 1) fmt::print("{}: only the rows with {} cores are used\n", path.stem().string(), cores);
  return cells;
}

// The search may ask for any setting, so the steps that lack most of their cells are dropped until the grid is full.
Grid read_grid(const std::filesystem::path& path) {
  Grid grid{.name = path.stem().string(), .cells = read_cells(path)};
  const std::size_t rows = grid.cells.size();
  while (true) {
    std::map<std::pair<std::size_t, double>, double> cells_at_step;
    grid.steps = {};
    for (const auto& [hertz, truth] : grid.cells) {
      for (std::size_t clock = 0; clock < hertz.size(); ++clock) ++cells_at_step[{clock, hertz[clock]}];
    }
    const auto steps_of = [&](std::size_t clock) -> auto& {
      return grid.steps.*kClockTypes[clock].steps;
    };
    for (const auto& [step, cells] : cells_at_step) steps_of(step.first).push_back(step.second);
    if (std::max({steps_of(0).size(), steps_of(1).size(), steps_of(2).size()}) > kMostClockSteps) {
      throw std::runtime_error(fmt::format("a clock has more than {} steps", kMostClockSteps));
    }
    if (steps_of(0).size() * steps_of(1).size() * steps_of(2).size() == grid.cells.size()) break;
    const auto emptiest = std::ranges::min_element(cells_at_step, {}, [&](const auto& step) {
                            return step.second * static_cast<double>(steps_of(step.first.first).size());
                          })->first;
    std::erase_if(grid.cells, [&](const auto& cell) { return cell.first[emptiest.first] == emptiest.second; });
  }
  if (grid.cells.size() < 2) throw std::runtime_error("it has no full grid of two settings or more");
  if (grid.cells.size() < rows) {
    fmt::print("{}: cells are missing, so a full grid of {} of its {} is used\n", grid.name, grid.cells.size(), rows);
  }
  return grid;
}

struct Outcome {
  std::optional<ClockCaps> answer;
  bool confirmed = false;
  std::vector<Trial> trials;
  std::optional<SettingFigures> original;
};

// By how much the figures are outside the goal's limit, as a share of it.
double excess_of(const SearchGoal& goal, double watts, double per_second) {
  return goal.budget_watts ? watts / *goal.budget_watts - 1 : 1 - per_second / goal.per_second.value_or(1);
}

double merit_of(const SearchGoal& goal, double watts, double per_second) {
  return goal.budget_watts ? per_second : 1 / watts;
}

Outcome model_search(const Search& search, const Board& board, const Noise& noise) {
  Outcome outcome{.trials = play(search, board, noise)};
  const SearchFindings findings = findings_of(search, outcome.trials);
  outcome.answer = findings.optimum;
  outcome.confirmed = findings.confirmed;
  outcome.original = findings.original;
  return outcome;
}

Outcome random_search(const Search& search, const Board& board, Noise noise) {
  std::vector<ClockCaps> untried = every_setting(search.steps);
  Outcome outcome;
  double best = 0;
  while (std::ssize(outcome.trials) < search.most_trials && !untried.empty()) {
    const auto caps = untried.begin() + static_cast<int>(noise.uniform() * static_cast<double>(untried.size()));
    const Trial& trial = outcome.trials.emplace_back(measure(board, {*caps}, noise));
    untried.erase(caps);
    const double merit = merit_of(search.goal, trial.watts, trial.per_second);
    if (excess_of(search.goal, trial.watts, trial.per_second) > 0 || merit <= best) continue;
    best = merit;
    outcome.answer = trial;
  }
  return outcome;
}

// The least value that this share of them do not exceed.
double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

struct Tally {
  std::vector<double> regrets;
  // Of the estimates of the original setting, where it was not measured.
  std::vector<double> rate_errors;
  std::vector<double> watts_errors;
  double answers = 0;
  double broken = 0;
  double most_excess = 0;
  double confirmed = 0;
  double trials = 0;
  double far_over = 0;

  void add(const Grid& grid, const SearchGoal& goal, const Outcome& outcome) {
    for (const Trial& trial : outcome.trials) {
      ++trials;
      if (goal.budget_watts && grid.at(trial).watts > kFarOverBudget * *goal.budget_watts) ++far_over;
    }
    if (const auto& original = outcome.original; original && original->trials == 0) {
      rate_errors.push_back(std::abs(original->per_second / grid.at(*original).per_second - 1));
      watts_errors.push_back(std::abs(original->watts / grid.at(*original).watts - 1));
    }
    if (!outcome.answer) {
      regrets.push_back(HUGE_VAL);
      return;
    }
    double best = 0;
    for (const auto& [hertz, cell] : grid.cells) {
      if (excess_of(goal, cell.watts, cell.per_second) > 0) continue;
      best = std::max(best, merit_of(goal, cell.watts, cell.per_second));
    }
    const Truth truth = grid.at(*outcome.answer);
    const double excess = excess_of(goal, truth.watts, truth.per_second);
    regrets.push_back(std::max(best / merit_of(goal, truth.watts, truth.per_second) - 1, 0.0));
    ++answers;
    if (excess > 0) ++broken;
    if (outcome.confirmed) ++confirmed;
    most_excess = std::max(most_excess, excess);
  }

  double regret(double share) const { return percentile(regrets, share); }
  double share_of_answers(double count) const { return count / std::max(answers, 1.0); }
};

void print_row(const std::string& title, const Tally& tally, bool budget) {
  fmt::print("  {:<30}{:>7.1f}{:>7.1f}{:>7.1f}{:>8.1f}{:>9.2f}{:>11.1f}{:>11}{:>8.1f}\n", title,
             100 * tally.regret(0.5), 100 * tally.regret(0.9), 100 * tally.regret(1),
             100 * tally.share_of_answers(tally.broken), 100 * tally.most_excess,
             100 * tally.share_of_answers(tally.confirmed),
             budget ? fmt::format("{:.1f}", 100 * tally.far_over / tally.trials) : "-",
             tally.trials / static_cast<double>(tally.regrets.size()));
}

bool meets_targets(const Tally& tally) {
  bool met = true;
  const auto check = [&](const char* title, double figure, double most) {
    if (figure <= most) return;
    fmt::print("  MISSED: {} is {:.2f} %, and should be at most {:.0f} %\n", title, 100 * figure, 100 * most);
    met = false;
  };
  check("the median regret", tally.regret(0.5), kMostMedianRegret);
  check("the 90th percentile of regret", tally.regret(0.9), kMostNinetiethRegret);
  check("the share of answers that break their limit", tally.share_of_answers(tally.broken), kMostBrokenShare);
  check("the most by which an answer breaks its limit", tally.most_excess, kMostExcess);
  check("the share of trials over the budget by a tenth", tally.far_over / tally.trials, kMostFarOverShare);
  if (met) fmt::print("  Every target is met.\n");
  return met;
}

Search search_of(const Grid& grid, const Options& options, bool budget, int limit) {
  double least = HUGE_VAL;
  double most = 0;
  for (const auto& [hertz, cell] : grid.cells) {
    least = std::min(least, budget ? cell.watts : cell.per_second);
    most = std::max(most, budget ? cell.watts : cell.per_second);
  }
  Search search{.steps = grid.steps, .original = every_setting(grid.steps).back(), .most_trials = options.trials};
  (budget ? search.goal.budget_watts : search.goal.per_second) = least + (most - least) * limit / (options.limits + 1);
  return search;
}

bool replay_goal(const std::vector<Grid>& grids, const Options& options, bool budget) {
  fmt::print("\n{:<32}{:>7}{:>7}{:>7}{:>8}{:>9}{:>11}{:>11}{:>8}\n",
             budget ? "Fastest within a budget, %" : "Least power for a rate, %", "median", "p90", "worst", "broken",
             "at most", "confirmed", "far over", "trials");
  Tally all;
  Tally all_random;
  unsigned stream = 0;
  for (const Grid& grid : grids) {
    const Board board = [&](const NextTrial& next) { return grid.at(next.caps); };
    Tally own;
    Tally own_random;
    for (int limit = 1; limit <= options.limits; ++limit) {
      const Search search = search_of(grid, options, budget, limit);
      ++stream;
      for (int i = 0; i < options.seeds; ++i) {
        const Noise noise(options.noise_ratio, (static_cast<unsigned>(options.first_seed + i) << 12) + stream);
        const Outcome outcome = model_search(search, board, noise);
        const Outcome random = random_search(search, board, noise);
        for (Tally* tally : {&own, &all}) tally->add(grid, search.goal, outcome);
        for (Tally* tally : {&own_random, &all_random}) tally->add(grid, search.goal, random);
      }
    }
    print_row(grid.name, own, budget);
    print_row("  random search", own_random, budget);
  }
  print_row("All grids", all, budget);
  print_row("  random search", all_random, budget);
  if (!all.rate_errors.empty()) {
    fmt::print(
        "  The top setting was estimated in {} of {} searches. Median and p90 of the error: {:.0f} and {:.0f} % in "
        "rate, "
        "{:.0f} and {:.0f} % in power.\n",
        all.rate_errors.size(), all.regrets.size(), 100 * percentile(all.rate_errors, 0.5),
        100 * percentile(all.rate_errors, 0.9), 100 * percentile(all.watts_errors, 0.5),
        100 * percentile(all.watts_errors, 0.9));
  }
  return meets_targets(all);
}

Options options_of(const std::vector<std::string>& words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto number = [&](double least, double most) {
      const auto value = ++i < words.size() ? text::parse_number(words[i]) : std::nullopt;
      if (value && *value >= least && *value <= most) return *value;
      throw std::runtime_error(fmt::format("{} takes a number from {} to {}", word, least, most));
    };
    if (word == "--noise") {
      options.noise_ratio = number(0, 20) / 100;
    } else if (word == "--trials") {
      options.trials = static_cast<int>(number(kFewestTrials, kMostTrials));
    } else if (word == "--limits") {
      options.limits = static_cast<int>(number(1, 100));
    } else if (word == "--seeds") {
      options.seeds = static_cast<int>(number(1, 1000));
    } else if (word == "--first-seed") {
      options.first_seed = static_cast<int>(number(0, 100000));
    } else if (word.starts_with('-') || !options.folder.empty()) {
      throw std::runtime_error(kUsage);
    } else {
      options.folder = word;
    }
  }
  if (options.folder.empty()) throw std::runtime_error(kUsage);
  return options;
}

bool replay_folder(const Options& options) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(options.folder)) {
    if (text::lower(entry.path().extension().string()) == ".csv") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  std::vector<Grid> grids;
  for (const auto& path : paths) {
    try {
      grids.push_back(read_grid(path));
    } catch (const std::runtime_error& error) {
      fmt::print("{}: skipped, as {}\n", path.stem().string(), error.what());
    }
  }
  if (grids.empty()) throw std::runtime_error(fmt::format("{} has no grid with power", options.folder.string()));
  fmt::print("{} grids, {} limits, {} seeds from {}, {} trials, {:g} % noise\n", grids.size(), options.limits,
             options.seeds, options.first_seed, options.trials, 100 * options.noise_ratio);
  const bool budget_met = replay_goal(grids, options, true);
  return replay_goal(grids, options, false) && budget_met;
}

}  // namespace
}  // namespace jetwatt::replay

int main(int argc, char** argv) try {
  return jetwatt::replay::replay_folder(jetwatt::replay::options_of({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
