#include "daemon/report/html/html.hpp"

#include <fmt/format.h>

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

Html& Html::operator+=(const Html& more) {
  source_ += more.source_;
  return *this;
}

Html operator+(Html left, const Html& right) {
  left += right;
  return left;
}

Html element(std::string_view opening, const Html& content) {
  return Html::markup(fmt::format("<{}>{}</{}>", opening, content.source(), opening.substr(0, opening.find(' '))));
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
  if (rows.empty()) return {};
  const auto row_of = [&](std::string_view tag, const std::vector<Html>& cells) {
    Html row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t span = i + 1 == cells.size() ? alignment.size() - i : 1;
      row += element(span > 1              ? fmt::format("{} colspan='{}'", tag, span)
                     : alignment[i] == 'r' ? fmt::format("{} class='number'", tag)
                                           : std::string(tag),
                     cells[i]);
    }
    return element("tr", row);
  };
  Html body;
  for (const auto& row : rows) body += row_of("td", row);
  return element(
      "div class='scroll'",
      element("table", element("thead", titles.empty() ? Html() : row_of("th", titles)) + element("tbody", body)));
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
  return "<!DOCTYPE html>\n" + element("html lang='en'", whole_head + element("body", body)).source() + '\n';
}

std::string report_document(const std::string& title, bool simulated, const Html& body) {
  const Html policy = Html::markup(
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)");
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
  html_ += text::trim(lead.text) == "-" ? bullets({words.text}) : element("p", cell_html(lead) + cell_html(words));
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
