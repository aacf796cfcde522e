#include "daemon/report/comparison_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/answers/run_answer.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

constexpr std::size_t kWidestName = 20;

// Long names that begin alike lose that beginning: "…fan A" and "…fan B".
RunNames shortened_names(RunNames names) {
  constexpr std::size_t kSharedColumns = 10;
  for (std::string& each : names) each = text::printable(each);
  if (std::max(width(names[0]), width(names[1])) <= kWidestName) return names;
  const auto alike = static_cast<std::size_t>(std::ranges::mismatch(names[0], names[1]).in1 - names[0].begin());
  const std::size_t alike_columns = width(text::printable(names[0].substr(0, alike)));
  const std::size_t dropped =
      alike_columns > kSharedColumns ? clip(names[0], alike_columns - kSharedColumns).size() : 0;
  for (std::string& each : names) {
    if (dropped > 0) each = "…" + each.substr(dropped);
    if (width(each) > kWidestName) each = clip(each, kWidestName - 1) + "…";
  }
  return names;
}

// The first of these that tells the two apart: their labels, their hosts, their numbers.
RunNames short_names(const RunResult& first, const RunResult& second) {
  const auto number = [](const RunResult& run) { return run.id ? fmt::format("Run {}", *run.id) : run.plan; };
  const auto label = [&](const RunResult& run) { return run.label.value_or(number(run)); };
  std::vector<RunNames> choices;
  if (first.label || second.label) choices.push_back({label(first), label(second)});
  if (first.host && second.host) choices.push_back({*first.host, *second.host});
  choices.push_back({number(first), number(second)});
  for (const RunNames& choice : choices) {
    if (RunNames names = shortened_names(choice); names[0] != names[1]) return names;
  }
  return {"First", "Second"};
}

Row compared_row(const ComparedPhase& phase, const ComparedFigure& figure) {
  const auto shown = [&](std::optional<double> value, workloads::Precision precision) {
    if (figure.name == "ops_per_second") return rate(value, precision);
    if (figure.name == "ops_per_joule") return efficiency(value, precision);
    if (figure.name == "per_second") return items_a_second(value);
    if (figure.item && figure.name.ends_with("seconds")) return fine_duration(value);
    if (value && figure.name.ends_with("seconds")) return duration(*value);
    return figure.name.ends_with("celsius") ? celsius(value) : scaled(value, figure.unit);
  };
  return {(figure.item ? *figure.item + ", " : "") + figure.title, shown(figure.first, phase.first_precision),
          shown(figure.second, phase.second_precision), figure.ratio ? text::signed_percent(*figure.ratio) : ""};
}

void add_run_details(Printer& page, const RunResult& run, const std::string& short_name) {
  page.heading(fmt::format("{}: {}", short_name, short_name == run.label ? run.plan : title_of(run)));
  const std::string number = run.id ? fmt::format("Run {}, ", *run.id) : "";
  page.paragraph("  ", fmt::format("{}{}, {}", number, timestamp(run.start_timestamp_seconds), duration(run.seconds)));
  if (const auto setting = setting_of(run); !setting.empty()) page.paragraph("  ", setting);
  if (const auto status = run.command ? run.command->exit_status.value_or(0) : 0; status != 0)
    page.paragraph("  ", {fmt::format("Exit status {}", status), Tone::kBad});
  if (run.verdict) page.paragraph("  ", verdict_of(run));
  for (const auto& reason : words_of(run.reasons)) page.paragraph("  - ", reason);
}

class ComparedRuns {
 public:
  ComparedRuns(const RunResult& first, const RunResult& second)
      : runs_{&first, &second}, names_(short_names(first, second)), comparison_(compare(first, second)) {}

  const RunNames& names() const { return names_; }
  Answer answer() const { return answer_of(*runs_[0], *runs_[1], comparison_, names_); }
  bool simulated() const { return runs_[0]->simulated || runs_[1]->simulated; }

  void add_design(Printer& page) const {
    // Two runs of a program are about its speed and energy, unless an ambient says otherwise.
    const auto of_program = [](const RunResult* run) {
      return type_of(run->kind).watches_program() && !run->ambient_celsius();
    };
    if (comparison_.phases.empty() || std::ranges::all_of(runs_, of_program)) return;
    page.heading(kDesignTitle);
    const auto ambient = [](const RunResult* run) {
      return run->ambient_celsius() ? celsius(run->ambient_celsius()) : "not given";
    };
    std::vector<Row> rows{titles({"", names_[0], names_[1], "Difference"}),
                          {"Ambient", ambient(runs_[0]), ambient(runs_[1]), ""}};
    for (const DesignFigureType& type : kDesignFigureTypes) {
      const DesignFigure& a = comparison_.first_design.*type.member;
      const DesignFigure& b = comparison_.second_design.*type.member;
      const auto difference = difference_between(a, b);
      if (a.certainty || b.certainty)
        rows.push_back(
            {type.title, design_cell(type, a), design_cell(type, b), difference ? type.change(*difference) : ""});
    }
    page.table("lrrr", rows);
    if (comparison_.phases.size() > 1)
      page.paragraph(
          "  ", {fmt::format("The thermal figures are of the phase \"{}\".", comparison_.heated_phase), Tone::kFaint});
    add_remarks(page);
  }

  void add_conditions(Printer& page) const {
    const Differences& differences = comparison_.differences;
    page.heading(kConditionsTitle);
    const auto add = [&](const Cell& introduction, const std::vector<std::string>& lines) {
      if (!lines.empty()) page.paragraph("  ", introduction);
      for (const auto& line : lines) page.paragraph("  - ", line);
    };
    add({differences.of_test.empty() ? "These runs are not alike, so only the phases that both have are compared:"
                                     : "These runs are not alike, so no change in rate or power is given:",
         Tone::kWarning},
        differences.major());
    add(differences.major().empty() ? "These runs are alike, but differ in:" : "They also differ in:",
        differences.others);
    if (differences.major().empty() && differences.others.empty())
      page.paragraph("  ", "These runs are alike in all that jetwatt records.");
  }

  void add_phase_tables(Printer& page, std::size_t most) const {
    const char* change = comparison_.differences.of_test.empty() ? "Change" : "";
    const auto& phases = comparison_.phases;
    for (std::size_t i = 0; i < std::min(phases.size(), most); ++i) {
      page.heading(phases[i].name);
      std::vector<Row> rows{titles({"", names_[0], names_[1], change})};
      for (const auto& figure : phases[i].figures) rows.push_back(compared_row(phases[i], figure));
      page.table("lrrr", rows);
    }
    if (phases.size() > most) page.paragraph(fmt::format("`jetwatt compare` lists {} more.", phases.size() - most));
  }

  static constexpr const char* kDesignTitle = "Cooling and supply";
  static constexpr const char* kConditionsTitle = "Conditions";

 private:
  static Cell design_cell(const DesignFigureType& type, const DesignFigure& figure) {
    return {type.words(figure), !figure.certainty ? Tone::kFaint : figure.remark ? Tone::kWarning : Tone::kStrong};
  }

  // Why a figure is unknown or only a bound. What holds for both runs is said once.
  void add_remarks(Printer& page) const {
    std::vector<std::string> said;
    for (const DesignFigureType& type : kDesignFigureTypes) {
      const auto& a = (comparison_.first_design.*type.member).remark;
      const auto& b = (comparison_.second_design.*type.member).remark;
      const auto say = [&](const std::string& whose, const std::optional<std::string>& remark) {
        if (!remark || std::ranges::find(said, whose + *remark) != said.end()) return;
        said.push_back(whose + *remark);
        page.paragraph("  ", {fmt::format("{}{}: {}.", type.title, whose, *remark), Tone::kFaint});
      };
      say(a == b ? "" : " of " + names_[0], a);
      say(a == b ? "" : " of " + names_[1], b);
    }
  }

  std::array<const RunResult*, 2> runs_;
  RunNames names_;
  Comparison comparison_;
};

template <class Print>
Html printed_section(const char* id, const char* title, const Print& print) {
  HtmlPrinter printer(title);
  print(printer);
  return titled_section(id, title, printer.html());
}

Html run_details_html(const RunResult& run, const std::string& short_name, std::size_t side) {
  HtmlPrinter printer("");
  add_run_details(printer, run, short_name);
  return element(fmt::format("div class='contender {}'", series_colour(side)), printer.html());
}

}  // namespace

std::string comparison_text(const RunResult& first, const RunResult& second, Terminal terminal) {
  const ComparedRuns runs(first, second);
  Page page(terminal);
  if (runs.simulated()) page.paragraph({kSimulatedNotice, Tone::kWarning});
  add_run_details(page, first, runs.names()[0]);
  add_run_details(page, second, runs.names()[1]);
  runs.add_design(page);
  runs.add_conditions(page);
  runs.add_phase_tables(page, kMostPhases);
  return answer_and_evidence(runs.answer(), page.text(), terminal);
}

std::string comparison_html(const Timeline& first, const Timeline& second) {
  const ComparedRuns runs(first.run(), second.run());
  const RunNames& names = runs.names();
  const std::string title = fmt::format("{} against {}", names[0], names[1]);
  Html body = element("header", element("div", element("h1", title))) + answer_html(runs.answer());
  body += element("div class='pair'",
                  run_details_html(first.run(), names[0], 0) + run_details_html(second.run(), names[1], 1));
  body += printed_section("design", ComparedRuns::kDesignTitle, [&](Printer& page) { runs.add_design(page); });
  body +=
      printed_section("conditions", ComparedRuns::kConditionsTitle, [&](Printer& page) { runs.add_conditions(page); });
  body += titled_section("timelines", "Timelines", overlaid_charts(first, second, names));
  body += printed_section("phases", "Phases", [&](Printer& page) { runs.add_phase_tables(page, kMostListedPhases); });
  body += printed_section("notes", "Notes", [&](Printer& page) {
    for (const auto& note : words_of(first.run().notes)) page.paragraph("- ", names[0] + ": " + note);
    for (const auto& note : words_of(second.run().notes)) page.paragraph("- ", names[1] + ": " + note);
  });
  return report_document(title, runs.simulated(), body);
}

}  // namespace jetwatt::report
