#pragma once

// The answer that every result gives before its evidence: a run, a comparison, `status`, `events` and the live page.

#include <string>
#include <vector>

#include "daemon/report/html/html.hpp"

namespace jetwatt::report {

struct Answer {
  std::vector<std::string> sentences;  // The decision, and then perhaps what to do. Each of these starts a line.
  Tone tone = Tone::kStrong;
  bool has_commands = true;  // Otherwise any backticks are the user's own.
};

std::string answer_text(const Answer& answer, Terminal terminal);
// The answer, then the evidence. If that would scroll the answer off the terminal, it also comes last.
std::string answer_and_evidence(const Answer& answer, const std::string& evidence, Terminal terminal);
Html answer_html(const Answer& answer, std::string_view id = "answer");

// "the fan stood still" becomes "The fan stood still.".
std::string sentence(std::string_view words);
// "a, b and c"
std::string listed(std::vector<std::string> parts);

}  // namespace jetwatt::report
