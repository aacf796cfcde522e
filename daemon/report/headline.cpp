#include "daemon/report/headline.hpp"

#include <algorithm>

namespace jetwatt::report {

std::string headline_text(const Headline& headline, Terminal terminal) {
  Page page(terminal);
  for (const std::string& sentence : headline.sentences)
    page.paragraph({sentence, page.text().empty() ? headline.tone : Tone::kStrong});
  return page.text();
}

std::string headline_and_evidence(const Headline& headline, const std::string& evidence, Terminal terminal) {
  std::string answer = headline_text(headline, terminal);
  if (evidence.empty()) return answer;
  std::string page = answer + '\n' + evidence;
  // The shell's prompt takes the last row.
  const bool scrolls = terminal.rows > 0 && static_cast<std::size_t>(std::ranges::count(page, '\n')) >= terminal.rows;
  return scrolls ? page + '\n' + answer : page;
}

}  // namespace jetwatt::report
