#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/model/add_once.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// A share of the budget moves a little with the supply's voltage.
constexpr double kSameHoldRatio = 0.02;
constexpr double kSameAmbientCelsius = 2;
// Below these, two readings of one thing are not worth a line.
constexpr double kSameStartCelsius = 3;
constexpr double kSameLevelRatio = 0.03;
constexpr double kSameLengthRatio = 0.2;

using Lines = std::vector<std::string>;

std::string loads_in_words(const PhaseResult& phase) {
  Lines loads;
  for (const auto& load : phase.workloads) {
    const auto* gemm = load.gemm();
    const auto size = gemm != nullptr ? fmt::format("{}x{}x{} ", gemm->shape.m, gemm->shape.n, gemm->shape.k) : "";
    loads.push_back(load.load() == nullptr ? fmt::format("{} program {}", load.device.label(), name(load.precision))
                                           : fmt::format("{} {} {} {}{}", load.device.label(), load.load()->name,
                                                         name(load.precision), size, name(load.data)));
  }
  return loads.empty() ? "none" : text::join(loads, " + ");
}

std::string hardware_in_words(const PhaseResult& phase, std::string workloads::Hardware::*member) {
  Lines names;
  for (const auto& load : phase.workloads) names.push_back(load.hardware ? *load.hardware.*member : "unknown");
  return text::join(names, " + ");
}

std::string pace_in_words(const PhaseResult& phase) {
  if (phase.hold) return fmt::format("held at {:.1f} W", phase.hold->target_watts);
  return phase.conditions.paced ? "paced" : "flat out";
}

std::string clocks_in_words(std::optional<bool> pinned) {
  return !pinned ? "unknown" : *pinned ? "pinned" : "not pinned";
}

// Returns whether they are the same.
template <class Value, class Words>
bool note_difference(Lines& lines, std::string_view what, const Value& a, const Value& b, const Words& words) {
  if (words(a) == words(b)) return true;
  add_once(lines, fmt::format("{}: {} against {}", what, words(a), words(b)));
  return false;
}

// For a figure that both runs have. `unit` is that of the words, in the figure's own.
void note_figure(Lines& lines, std::string_view what, std::optional<double> a, std::optional<double> b,
                 double tolerance, const char* format, double unit = 1) {
  if (!a || !b || std::abs(*a - *b) <= tolerance) return;
  note_difference(lines, what, *a, *b, [&](double value) { return fmt::format(fmt::runtime(format), value / unit); });
}

void note_ambient(Differences& found, std::optional<double> a, std::optional<double> b) {
  const bool far = a && b && std::abs(*a - *b) > kSameAmbientCelsius;
  note_difference(far ? found.of_test : found.others, "ambient", a, b,
                  [](auto celsius) { return celsius ? fmt::format("{:.1f} °C", *celsius) : "not given"; });
}

// Of the hottest zone, before the load had warmed it.
std::optional<double> start_celsius(const RunResult& run) {
  const auto* hottest = hottest_among(run.phases.front().temperature_celsius, &Statistic::min);
  return hottest != nullptr ? hottest->second.min : std::nullopt;
}

void note_runs(Differences& found, const RunResult& first, const RunResult& second) {
  const auto test = [&](const char* what, const auto& words) {
    note_difference(found.of_test, what, first, second, words);
  };
  const auto other = [&](const char* what, const auto& words) {
    note_difference(found.others, what, first, second, words);
  };
  test("source", [](auto& run) { return std::string(run.simulated ? "simulated" : "hardware"); });
  test("kind of run", [](auto& run) { return std::string(command_name(run.kind)); });
  if (first.command && second.command) test("command", [](auto& run) { return run.command->line; });
  test("--trace", [](auto& run) { return std::string(run.command && run.command->traced ? "on" : "off"); });
  test("module", [](auto& run) { return run.board.module.value_or(run.board.model.value_or("unknown")); });
  test("power mode", [](auto& run) { return run.board.power_mode.value_or("unknown"); });
  test("clocks", [](auto& run) { return clocks_in_words(run.board.clocks_pinned); });

  other("host", [](auto& run) { return run.host.value_or("unknown"); });
  if (first.board.module == second.board.module)
    other("board", [](auto& run) { return run.board.model.value_or("unknown"); });
  other("plan", [](auto& run) { return run.plan; });
  other("L4T", [](auto& run) { return run.board.l4t.value_or("unknown"); });
  other("jetwatt", [](auto& run) { return run.version; });
  if (first.phases.empty() || second.phases.empty()) return;
  note_ambient(found, first.ambient_celsius(), second.ambient_celsius());
  note_figure(found.others, "temperature at the start", start_celsius(first), start_celsius(second), kSameStartCelsius,
              "{:.1f} °C");
  const auto volts = first.highest_input_volts();
  note_figure(found.others, "highest input voltage", volts, second.highest_input_volts(),
              kSameLevelRatio * volts.value_or(0), "{:.2f} V");
}

void note_phases(Differences& found, const PhaseResult& a, const PhaseResult& b, bool has_loads) {
  const auto test = [&](const char* what, const auto& words) {
    return note_difference(found.of_test, what, a, b, words);
  };
  using workloads::Hardware;
  const auto processors = [](const PhaseResult& phase) { return hardware_in_words(phase, &Hardware::name); };
  if (has_loads && test("workload", loads_in_words)) {
    test("processor", processors);
    note_difference(found.others, "library", a, b,
                    [](auto& phase) { return hardware_in_words(phase, &Hardware::library); });
  }
  // A program's GPU is known only if its counters were read.
  const auto knows_gpu = [](const PhaseResult& phase) {
    return !phase.workloads.empty() && phase.workloads[0].hardware;
  };
  if (!has_loads && knows_gpu(a) && knows_gpu(b)) test("processor", processors);
  test("power mode", [](auto& phase) { return phase.conditions.power_mode.value_or("unknown"); });
  test("clocks", [](auto& phase) { return clocks_in_words(phase.conditions.clocks_pinned); });
  test("window", [](auto& phase) { return std::string(phase.settled ? "settled" : "not settled"); });
  const bool same_hold = a.hold && b.hold &&
                         std::abs(a.hold->target_watts - b.hold->target_watts) <= kSameHoldRatio * a.hold->target_watts;
  if (!same_hold) test("pace", pace_in_words);

  Lines& others = found.others;
  note_figure(others, "throttling begins at", a.conditions.throttle_celsius, b.conditions.throttle_celsius, 0,
              "{:.1f} °C");
  note_figure(others, "highest GPU clock allowed", a.conditions.allowed_gpu_hertz, b.conditions.allowed_gpu_hertz, 0,
              "{:.0f} MHz", 1e6);
  note_figure(others, "highest CPU clock allowed", a.conditions.allowed_cpu_hertz, b.conditions.allowed_cpu_hertz, 0,
              "{:.0f} MHz", 1e6);
  if (a.budget && b.budget)
    note_figure(others, "power budget", a.budget->watts, b.budget->watts, kSameLevelRatio * a.budget->watts,
                "{:.0f} W");
  // A board warms and slows as it runs, so a phase that was cut short says little about a whole one.
  const auto length = [](const PhaseResult& phase) { return fmt::format("{:.0f} s", phase.seconds); };
  const bool same_length = std::abs(a.seconds - b.seconds) <= kSameLengthRatio * std::max(a.seconds, b.seconds);
  if (a.ended_early || b.ended_early) {
    const char* where = !b.ended_early ? "the first run" : !a.ended_early ? "the second run" : "both runs";
    (same_length ? others : found.of_test)
        .push_back(
            fmt::format("phase \"{}\": ended early in {}, so {} against {}", a.name, where, length(a), length(b)));
  } else if (!same_length && has_loads) {
    note_difference(others, fmt::format("length of phase \"{}\"", a.name), a, b, length);
  }
}

std::string names_outside(const RunResult& run, const std::vector<PhasePair>& pairs, std::size_t PhasePair::*side) {
  constexpr std::size_t kMostNames = 5;
  std::vector<bool> matched(run.phases.size());
  for (const auto& pair : pairs) matched[pair.*side] = true;
  Lines names;
  for (std::size_t i = 0; i < run.phases.size(); ++i) {
    if (!matched[i]) names.push_back('"' + run.phases[i].name + '"');
  }
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostNames));
  return text::join(names, ", ") + (count > kMostNames ? fmt::format(" and {} more", count - kMostNames) : "");
}

void note_unmatched(Lines& lines, const RunResult& first, const RunResult& second,
                    const std::vector<PhasePair>& pairs) {
  if (pairs.size() == first.phases.size() && pairs.size() == second.phases.size()) return;
  std::string line = fmt::format("phases: {} against {}", first.phases.size(), second.phases.size());
  if (pairs.size() < first.phases.size())
    line += "; only the first run has " + names_outside(first, pairs, &PhasePair::first);
  if (pairs.size() < second.phases.size())
    line += "; only the second run has " + names_outside(second, pairs, &PhasePair::second);
  lines.push_back(line);
}

}  // namespace

std::vector<PhasePair> matching_phases(const RunResult& first, const RunResult& second) {
  std::map<std::string, std::deque<std::size_t>> places;
  for (std::size_t i = 0; i < second.phases.size(); ++i) places[second.phases[i].name].push_back(i);
  std::vector<PhasePair> pairs;
  for (std::size_t i = 0; i < first.phases.size(); ++i) {
    auto& open = places[first.phases[i].name];
    if (open.empty()) continue;
    pairs.push_back({i, open.front()});
    open.pop_front();
  }
  const bool in_place = std::ranges::all_of(pairs, [](const PhasePair& pair) { return pair.first == pair.second; });
  if (in_place && first.phases.size() == second.phases.size()) {
    pairs.clear();
    for (std::size_t i = 0; i < first.phases.size(); ++i) pairs.push_back({i, i});
  }
  const auto main_of = [](const RunResult& run) {
    return static_cast<std::size_t>(run.main_phase() - run.phases.data());
  };
  if (pairs.empty() && !first.phases.empty() && !second.phases.empty())
    pairs.push_back({main_of(first), main_of(second)});
  return pairs;
}

std::vector<std::string> Differences::major() const {
  Lines lines = of_test;
  lines.insert(lines.end(), of_phases.begin(), of_phases.end());
  return lines;
}

std::vector<std::string> differences_from_baseline(RunResult baseline, const RunResult& run) {
  if (baseline.command && run.command) baseline.command->line = run.command->line;
  Lines lines = differences_between(baseline, run).major();
  note_difference(lines, "power mode in force", baseline, run, [](auto& each) {
    return std::string(!each.phases.empty() && each.phases[0].conditions.mode_mismatch ? "no" : "yes");
  });
  if (baseline.board.module == run.board.module && run.board.module)
    note_difference(lines, "board", baseline, run, [](auto& each) { return each.board.model.value_or("unknown"); });
  return lines;
}

Differences differences_between(const RunResult& first, const RunResult& second) {
  Differences found;
  note_runs(found, first, second);
  const auto pairs = matching_phases(first, second);
  // A program's workload depends on whether the GPU's counters could be read, unless the user declared it.
  const bool has_loads = !first.command || !second.command || (first.command->operations && second.command->operations);
  for (const auto& pair : pairs) note_phases(found, first.phases[pair.first], second.phases[pair.second], has_loads);
  note_unmatched(found.of_phases, first, second, pairs);
  return found;
}

}  // namespace jetwatt
