#pragma once

// The answer that a result begins with: the decision, in a sentence or two. It is made when a run is shown, so runs of
// earlier releases have one too.

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/report/html/timeline.hpp"

namespace jetwatt::report {

// A paragraph each. An answer about simulated figures says so.
using Answer = std::vector<std::string>;

Answer answer_of(const RunResult& run);
Answer answer_of(const RunResult& first, const RunResult& second, const Comparison& comparison, const RunNames& names);

void print_answer(Printer& page, const Answer& answer);
// A terminal shows only the end of a long text.
void repeat_if_scrolled_away(Page& page, Terminal terminal, const Answer& answer);
Html answer_html(const Answer& answer);

// It passed although heat or the supply slowed it, because no check forbids that.
bool passed_while_throttled(const RunResult& run);

// The parts of an answer. Each is empty for a run that has nothing for it.

// Why this rate, where the watts go, and what to do.
Answer explain_answer(const RunResult& run);
// What the verdict rests on.
std::optional<std::string> verdict_answer(const RunResult& run);
// Of a soak: its rate, power and heat, or what throttled it.
std::optional<std::string> soak_answer(const RunResult& run);
// Of a log, a stretch of the recorder or a part of a run: what held the board back, and when it peaked.
std::optional<std::string> readings_answer(const RunResult& run);

// "the fan stood still" becomes "The fan stood still.".
std::string sentence(const std::string& words);
// "a, b and c"
std::string listed(std::vector<std::string> parts);

}  // namespace jetwatt::report
