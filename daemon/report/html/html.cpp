#include "daemon/report/html/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "daemon/report/assets.hpp"
#include "daemon/report/words.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

Html cell_html(const Cell& cell) {
  const auto piece = [](const char* colour, double ratio) {
    return element(fmt::format("i class='{}' style='width:{:.2f}%'", colour, 100 * ratio));
  };
  if (cell.bar_ratio) {
    const char* colour = cell.tone == Tone::kPlain ? "faint" : cell.tone == Tone::kStrong ? "c0" : colour_of(cell.tone);
    return element("span class='track'", piece(colour, *cell.bar_ratio) + piece("c1", cell.lost_ratio));
  }
  if (cell.tone == Tone::kPlain) return cell.text;
  return element(fmt::format("{} class='{}'", cell.tone == Tone::kFaint ? "span" : "b", colour_of(cell.tone)),
                 cell.text);
}

// A pair of backticks counts only at the start of a word, and within one piece of text. A text that is nothing but such
// a pair is no sentence: it is a name that a user chose.
std::string with_code_elements(std::string source) {
  for (auto open = source.find('`'); open != std::string::npos; open = source.find('`', open + 1)) {
    const auto close = source.find_first_of("`<", open + 1);
    if (close == std::string::npos || source[close] != '`') continue;
    const char before = open == 0 ? '>' : source[open - 1];
    const bool alone = before == '>' && (close + 1 == source.size() || source[close + 1] == '<');
    if (!alone && close > open + 1 && (before == '>' || before == ' ' || before == '(')) {
      source.replace(close, 1, "</code>").replace(open, 1, "<code>");
    } else {
      open = close;
    }
  }
  return source;
}

// The pieces of text between the tags. They are still escaped, quotes included.
std::vector<std::string> texts_of(const Html& html) {
  std::vector<std::string> texts;
  for (const auto piece : text::split(html.source(), '>')) texts.emplace_back(piece.substr(0, piece.find('<')));
  return texts;
}

// The characters of each column's longest text. A cell that spans columns widens none.
std::vector<std::size_t> column_widths(const std::vector<std::vector<Html>>& rows, std::size_t columns) {
  std::vector<std::size_t> widths(columns);
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < columns && i + (row.size() < columns ? 1 : 0) < row.size(); ++i) {
      for (const auto& piece : texts_of(row[i])) widths[i] = std::max(widths[i], text::width(piece));
    }
  }
  return widths;
}

// Estimates whether a table fits a screen of 360 px, where titles and long texts wrap.
bool fits_a_phone(const std::vector<std::string>& titles, std::vector<std::size_t> widths) {
  constexpr std::size_t kPhoneCharacters = 44;
  constexpr std::size_t kBarCharacters = 6;
  constexpr std::size_t kWrappedCharacters = 15;
  std::size_t characters = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    if (i < titles.size()) {
      for (const auto word : text::split(titles[i], ' ')) widths[i] = std::max(widths[i], text::width(word));
    }
    characters += (widths[i] == 0 ? kBarCharacters : std::min(widths[i], kWrappedCharacters)) + 1;
  }
  return characters <= kPhoneCharacters;
}

}  // namespace

Html::Html(std::string_view words) {
  for (const char c : text::printable(words)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      source_ += c;
    } else {
      source_ += fmt::format("&#{};", static_cast<int>(c));
    }
  }
}

Html Html::markup(std::string source) {
  Html html;
  html.source_ = std::move(source);
  return html;
}

Html Html::verbatim(std::string_view words) {
  std::string source;
  for (const char c : Html(words).source_) source += c == '`' ? "&#96;" : std::string(1, c);
  return markup(source);
}

Html Html::command(std::string_view line) {
  return element("code", verbatim(line));
}

Html& Html::operator+=(const Html& more) {
  source_ += more.source_;
  return *this;
}

Html operator+(Html left, const Html& right) {
  left += right;
  return left;
}

Html element(std::string_view opening, const Html& content) {
  const auto tag = opening.substr(0, opening.find(' '));
  const bool has_sentences = tag == "p" || tag == "li" || tag == "dd" || tag == "td" || tag == "small";
  return Html::markup(fmt::format("<{}>{}</{}>", opening,
                                  has_sentences ? with_code_elements(content.source()) : content.source(), tag));
}

Html bullets(const std::vector<std::string>& lines) {
  Html items;
  for (const auto& line : lines) items += element("li", line);
  return items.empty() ? items : element("ul", items);
}

Html definitions(const std::vector<std::pair<std::string, std::string>>& entries) {
  Html items;
  for (const auto& [title, value] : entries) items += element("div", element("dt", title) + element("dd", value));
  return items.empty() ? items : element("dl", items);
}

Html table(std::string_view alignment, const std::vector<Html>& titles, const std::vector<std::vector<Html>>& rows) {
  constexpr std::size_t kLongestShortText = 13;
  if (rows.empty()) return {};
  const auto widths = column_widths(rows, alignment.size());
  std::vector<std::string> title_texts;
  title_texts.reserve(titles.size());
  for (const Html& title : titles) title_texts.push_back(text::join(texts_of(title), ""));
  const bool wide = !fits_a_phone(title_texts, widths);
  const auto row_of = [&](const std::string& tag, const std::vector<Html>& cells) {
    Html row;
    for (std::size_t i = 0; i < std::min(cells.size(), alignment.size()); ++i) {
      const std::size_t span = i + 1 == cells.size() ? alignment.size() - i : 1;
      std::string opening = span > 1 ? fmt::format("{} colspan='{}'", tag, span) : tag;
      const bool is_long = span > 1 || widths[i] > kLongestShortText;
      const bool is_number = span == 1 && alignment[i] == 'r';
      if (is_number || is_long)
        opening += fmt::format(" class='{}'", !is_long ? "number" : is_number ? "number long" : "long");
      if (wide && tag == "td" && span == 1 && i < titles.size())
        opening += fmt::format(" data-title='{}'", title_texts[i]);
      row += element(opening, cells[i]);
    }
    return element("tr", row);
  };
  Html body;
  for (const auto& row : rows) body += row_of("td", row);
  return element("div class='scroll'",
                 element(wide ? "table class='wide'" : "table",
                         element("thead", titles.empty() ? Html() : row_of("th", titles)) + element("tbody", body)));
}

const char* colour_of(Tone tone) {
  constexpr std::array kColours{"ink", "ink", "faint", "good", "warn", "bad"};
  return kColours.at(static_cast<std::size_t>(tone));
}

std::string document(const Html& title, const Html& head, const Html& body) {
  const Html usual = Html::markup(R"(<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
)");
  const Html style = element("style", Html::markup(asset("style")));
  const Html whole_head = element("head", usual + head + element("title", title) + style);
  const Html script = element("script", Html::markup(asset("charts")));
  return "<!DOCTYPE html>\n" + element("html lang='en'", whole_head + element("body", body + script)).source() + '\n';
}

std::string report_document(const std::string& title, bool simulated, const Html& body) {
  const Html policy = Html::markup(fmt::format(
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src {}">)",
      charts_script_hash()));
  return document((simulated ? "SIMULATED · " : "") + title + " · jetwatt", policy,
                  (simulated ? element("p id='simulated'", kSimulatedNotice) : Html()) + body);
}

Html titled_section(std::string_view id, const Html& title, const Html& content) {
  if (content.empty()) return content;
  return element(fmt::format("section id='{}'", id), element("h2", title) + content) + Html::markup("\n");
}

void HtmlPrinter::heading(const Cell& title) {
  if (title.text != section_title_) html_ += element("h3", title.text);
}

void HtmlPrinter::paragraph(const Cell& lead, const Cell& words) {
  const auto introduction = text::trim(lead.text);
  if (introduction == "-") {
    html_ += bullets({words.text});
  } else {
    html_ +=
        element("p", cell_html(lead) + (introduction == "Command:" ? Html::command(words.text) : cell_html(words)));
  }
}

void HtmlPrinter::table(std::string_view alignment, const std::vector<Row>& rows, std::size_t) {
  std::vector<Html> head;
  std::vector<std::vector<Html>> body;
  for (const auto& row : rows) {
    auto& cells = !row.empty() && row.front().is_title ? head : body.emplace_back();
    for (const auto& cell : row) cells.push_back(cell_html(cell));
  }
  html_ += report::table(alignment, head, body);
}

}  // namespace jetwatt::report
