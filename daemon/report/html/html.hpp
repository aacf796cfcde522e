#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/report/terminal/page.hpp"

namespace jetwatt::report {

// A piece of a page. Whatever is made from a string is escaped, so text cannot become markup by an oversight.
class Html {
 public:
  Html() = default;
  Html(std::string_view words);                                      // NOLINT(google-explicit-constructor)
  Html(const std::string& words) : Html(std::string_view(words)) {}  // NOLINT(google-explicit-constructor)
  Html(const char* words) : Html(std::string_view(words)) {}         // NOLINT(google-explicit-constructor)

  // Only for what this program wrote itself.
  static Html markup(std::string source);
  // A user's words, in which backticks stay what they are.
  static Html verbatim(std::string_view words);
  static Html command(std::string_view line);

  Html& operator+=(const Html& more);
  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }

 private:
  std::string source_;
};

Html operator+(Html left, const Html& right);

// `opening` is a name with its attributes, "td class='number'", and never contains a user's text.
// In the elements that hold sentences (p, li, dd, td and small), words between backticks become <code>.
Html element(std::string_view opening, const Html& content = {});

Html bullets(const std::vector<std::string>& lines);
Html definitions(const std::vector<std::pair<std::string, std::string>>& entries);

// `alignment` has 'l' or 'r' for each column. The last cell of a short row spans the rest. On a screen too
// narrow for the table, each row becomes a block in which every cell stands under its column's title.
Html table(std::string_view alignment, const std::vector<Html>& titles, const std::vector<std::vector<Html>>& rows);

// The style sheet's class for a tone.
const char* colour_of(Tone tone);
// A whole page with the style sheet and the charts' script. `head` is what else its head contains.
std::string document(const Html& title, const Html& head, const Html& body);
// The same for a report, which may load nothing, and run only that script.
std::string report_document(const std::string& title, bool simulated, const Html& body);
// Empty without content.
Html titled_section(std::string_view id, const Html& title, const Html& content);

// Renders the content of one section. A heading that only repeats the section's title is left out.
// The words after the lead "Command: " are a user's command line.
class HtmlPrinter final : public Printer {
 public:
  explicit HtmlPrinter(std::string_view section_title) : section_title_(section_title) {}

  void heading(const Cell& title) override;
  void paragraph(const Cell& lead, const Cell& words) override;
  void table(std::string_view alignment, const std::vector<Row>& rows, std::size_t indent) override;
  const Html& html() const { return html_; }

 private:
  std::string section_title_;
  Html html_;
};

}  // namespace jetwatt::report
