#include "daemon/report/terminal/page.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace jetwatt::report {
namespace {

std::vector<std::string> page_lines(std::string_view page) {
  auto lines = text::split(page, '\n');
  if (lines.back().empty()) lines.pop_back();
  return {lines.begin(), lines.end()};
}

std::size_t painted_width(std::string line) {
  for (auto at = line.find('\x1B'); at != std::string::npos; at = line.find('\x1B'))
    line.erase(at, line.find('m', at) - at + 1);
  return width(line);
}

std::size_t widest(const std::vector<std::string>& lines) {
  std::size_t most = 0;
  for (const auto& line : lines) most = std::max(most, painted_width(line));
  return most;
}

// Such as "W", "MiB)," or "frame/s", if it follows a number.
bool is_unit(std::string_view word) {
  word = word.substr(0, word.find_last_not_of(".,;:)") + 1);
  return width(word) <= 3 || word.ends_with("/s") || word.ends_with("/J");
}

}  // namespace

Tone tone_of(Verdict verdict) {
  return verdict == Verdict::kPass ? Tone::kGood : verdict == Verdict::kFail ? Tone::kBad : Tone::kWarning;
}

Cell::Cell(std::string_view words, Tone how) : text(text::printable(words)), tone(how) {}

Cell aside(std::string_view words) {
  Cell cell(words, Tone::kFaint);
  cell.spills = true;
  return cell;
}

Cell bar(double ratio, std::size_t columns, Tone tone, double lost_ratio) {
  Cell cell("", tone);
  cell.bar_ratio = std::clamp(ratio, 0.0, 1.0);
  cell.lost_ratio = lost_ratio;
  const auto filled = static_cast<std::size_t>(std::lround(*cell.bar_ratio * static_cast<double>(columns)));
  for (std::size_t i = 0; i < columns; ++i) cell.text += i < filled ? "█" : "░";
  return cell;
}

std::string sparkline(const std::vector<std::optional<double>>& values, double bottom, double top) {
  constexpr std::array kLevels{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string result;
  for (const auto& value : values) {
    const double height = value && top > bottom ? std::clamp((*value - bottom) / (top - bottom), 0.0, 1.0) : 0;
    result += value ? kLevels.at(static_cast<std::size_t>(std::lround(height * (kLevels.size() - 1)))) : " ";
  }
  return result;
}

std::vector<std::string> fit(std::string_view page, std::size_t rows) {
  auto lines = page_lines(page);
  for (std::size_t i = lines.size(); i-- > 0 && lines.size() > rows;) {
    if (lines[i].empty()) lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(i));
  }
  if (lines.size() <= rows) return lines;
  const std::size_t hidden = lines.size() - rows + 1;
  lines.resize(rows);
  if (rows > 0) lines.back() = "… " + std::to_string(hidden) + " more lines in a taller window";
  return lines;
}

Row titles(const std::vector<std::string>& names) {
  Row row;
  for (const auto& name : names) row.emplace_back(name, Tone::kFaint).is_title = true;
  return row;
}

std::string Page::paint(const Cell& cell) const {
  constexpr std::array kCodes{"", "1", "2", "32", "33", "1;31"};
  if (!terminal_.colour || cell.tone == Tone::kPlain || cell.text.empty()) return cell.text;
  return std::string("\x1B[") + kCodes[static_cast<std::size_t>(cell.tone)] + "m" + cell.text + "\x1B[0m";
}

void Page::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::heading(const Cell& title) {
  gap();
  paragraph({title.text, title.tone == Tone::kPlain ? Tone::kStrong : title.tone});
}

void Page::paragraph(const Cell& lead, const Cell& words) {
  const std::size_t indent = width(lead.text);
  text_ += paint(lead);
  std::string line;
  for (const auto word : text::words(words.text)) {
    // A figure stays with its unit.
    const bool unit = !line.empty() && line.back() >= '0' && line.back() <= '9' && is_unit(word);
    if (!line.empty() && indent + width(line) + 1 + width(word) > terminal_.columns) {
      const std::size_t cut = unit && line.rfind(' ') != std::string::npos ? line.rfind(' ') : line.size();
      text_ += paint({line.substr(0, cut), words.tone}) + '\n' + std::string(indent, ' ');
      line.erase(0, std::min(cut + 1, line.size()));
    }
    line.append(line.empty() ? "" : " ").append(word);
  }
  text_ += paint({line, words.tone}) + '\n';
}

Page Page::pane(const std::string& title, std::string_view alignment, const std::vector<Row>& rows,
                std::size_t indent) const {
  Page page(terminal_);
  if (!rows.empty() && !title.empty()) page.heading(title);
  page.table(alignment, rows, indent);
  return page;
}

void Page::side_by_side(const Page& left, const Page& right) {
  constexpr std::size_t kGutter = 3;
  auto lefts = page_lines(left.text_);
  auto rights = page_lines(right.text_);
  const std::size_t split = widest(lefts) + kGutter;
  if (lefts.empty() || rights.empty() || split + widest(rights) > terminal_.columns) {
    for (const Page* part : {&left, &right}) {
      if (!part->text_.empty()) gap();
      text_ += part->text_;
    }
    return;
  }
  gap();
  lefts.resize(std::max(lefts.size(), rights.size()));
  for (std::size_t i = 0; i < lefts.size(); ++i) {
    text_ += lefts[i];
    if (i < rights.size()) text_ += std::string(split - painted_width(lefts[i]), ' ') + rights[i];
    text_ += '\n';
  }
}

void Page::table(std::string_view alignment, const std::vector<Row>& rows, std::size_t indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!row[i].spills) widths.at(i) = std::max(widths.at(i), width(row[i].text));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths.at(i) == 0 && !row[i].spills) continue;
      const std::string padding(row[i].spills ? 0 : widths[i] - width(row[i].text), ' ');
      line += std::string(line.empty() ? indent : 2, ' ') +
              (alignment[i] == 'r' ? padding + paint(row[i]) : paint(row[i]) + padding);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text_ += line + '\n';
  }
}

}  // namespace jetwatt::report
