#include "daemon/report/answers/answer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace jetwatt::report {

std::string answer_text(const Answer& answer, Terminal terminal) {
  constexpr std::size_t kMostWithoutBlankLines = 2;
  Page page(terminal);
  for (const std::string& words : answer.sentences) {
    if (answer.sentences.size() > kMostWithoutBlankLines) page.gap();
    page.paragraph({words, page.text().empty() ? answer.tone : Tone::kStrong});
  }
  return page.text();
}

std::string answer_and_evidence(const Answer& answer, const std::string& evidence, Terminal terminal) {
  std::string words = answer_text(answer, terminal);
  if (evidence.empty()) return words;
  std::string page = words + '\n' + evidence;
  // The shell's prompt takes the last row.
  const bool scrolls = terminal.rows > 0 && static_cast<std::size_t>(std::ranges::count(page, '\n')) >= terminal.rows;
  return scrolls ? page + '\n' + words : page;
}

Html answer_html(const Answer& answer, std::string_view id) {
  Html paragraphs;
  for (const std::string& words : answer.sentences)
    paragraphs += element("p", answer.has_commands ? Html(words) : Html::verbatim(words));
  return element(fmt::format("div id='{}' class='answer {}'", id, colour_of(answer.tone)), paragraphs);
}

std::string sentence(std::string_view words) {
  if (words.empty()) return "";
  return fmt::format("{}{}{}", text::upper(words.substr(0, 1)), words.substr(1), words.ends_with('.') ? "" : ".");
}

std::string listed(std::vector<std::string> parts) {
  if (parts.size() < 2) return text::join(parts, "");
  const std::string last = parts.back();
  parts.pop_back();
  return text::join(parts, ", ") + " and " + last;
}

}  // namespace jetwatt::report
