#pragma once

// The answers of runs. They are made when a run is shown, so runs of earlier releases have one too.

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/report/answers/answer.hpp"
#include "daemon/report/html/timeline.hpp"

namespace jetwatt::report {

// An answer about simulated figures says so.
Answer answer_of(const RunResult& run);
Answer answer_of(const RunResult& first, const RunResult& second, const Comparison& comparison, const RunNames& names);

// Throttling, or a fault that an owner can mend.
struct Trouble {
  static constexpr std::string_view kThrottled = "throttled";
  static constexpr std::string_view kSlowed = "slowed";

  std::string words;  // "heat throttled the board for 95 s of 100 s"
  std::string remedy;
  std::string_view brief = kThrottled;  // It follows "PASS, but".
};
std::optional<Trouble> slowdown_in(const RunResult& run);
// A slowdown, or else what cost no time: a stalled fan, a low supply, or a power over the user's budget.
std::optional<Trouble> trouble_in(const RunResult& run);
// It names the fan if that stood still.
std::string cooling_remedy(const RunResult& run);
// Empty unless such a fault slowed the phase.
std::optional<Trouble> fault_of(const PhaseResult& phase);
// Of a run that passed, because no check forbids it.
std::optional<Trouble> trouble_despite_pass(const RunResult& run);
// For a run with a verdict.
Tone tone_of_verdict(const RunResult& run);

// The parts of a run's answer. Each is empty for a run that has nothing for it.

// Why this rate, where the watts go, and what to do.
std::vector<std::string> explain_answer(const RunResult& run);
// What the verdict rests on.
std::optional<std::string> verdict_answer(const RunResult& run);
// Of a soak: its rate, power and heat, or what to do about a slowdown.
std::optional<std::string> soak_answer(const RunResult& run);
// Of a log, a stretch of the recorder or a part of a run: what held the board back, and when it peaked.
std::optional<std::string> readings_answer(const RunResult& run);

}  // namespace jetwatt::report
