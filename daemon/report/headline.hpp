#pragma once

// The answer that `status`, `events` and the live page give before their evidence.

#include <string>
#include <vector>

#include "daemon/report/terminal/page.hpp"

namespace jetwatt::report {

struct Headline {
  std::vector<std::string> sentences;  // The decision, and then perhaps what to do.
  Tone tone = Tone::kGood;
};

// Each sentence starts a line, so that a command in the second one is seldom broken.
std::string headline_text(const Headline& headline, Terminal terminal);
// The headline, then the evidence. If that would scroll the headline off the terminal, it also comes last.
std::string headline_and_evidence(const Headline& headline, const std::string& evidence, Terminal terminal);

}  // namespace jetwatt::report
