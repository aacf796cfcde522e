#include <fmt/core.h>

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/report/run_report.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

const char* junit_element(std::optional<Verdict> verdict) {
  if (verdict == Verdict::kPass) return "system-out";
  if (verdict == Verdict::kFail) return "failure";
  return !verdict || verdict == Verdict::kSkipped ? "skipped" : "error";
}

// The detail of a pass or a failure has them already.
std::string words_with_figures(const CheckResult& check) {
  if (check.verdict != Verdict::kInconclusive || !check.limit || !check.unit) return check.detail.words();
  return fmt::format("{}; {}, limit {}", check.detail.words(),
                     check.value ? in_unit(*check.value, *check.unit) : "no figure",
                     in_unit(*check.limit, *check.unit));
}

void add_figures(pugi::xml_node test, const CheckResult& check) {
  if (!check.limit || !check.unit) return;
  auto properties = test.append_child("properties");
  const auto add = [&](const char* key, const std::string& value) {
    auto property = properties.append_child("property");
    property.append_attribute("name") = key;
    property.append_attribute("value") = value.c_str();
  };
  for (const auto& [key, figure] :
       {std::pair("value", check.value), {"limit", check.limit}, {"margin", check.margin}}) {
    if (figure) add(key, fmt::format("{:.6g}", *figure));
  }
  add("unit", name(*check.unit));
}

}  // namespace

std::string junit_xml(const RunResult& run) {
  const auto suite_name = text::printable("jetwatt." + run.plan + (run.simulated ? " (simulated)" : ""));
  pugi::xml_document document;
  auto suite = document.append_child("testsuites").append_child("testsuite");
  std::map<std::string, int> counts;
  std::map<std::string, int> uses;
  const auto add = [&](std::string title, std::optional<Verdict> verdict, const std::string& detail, double seconds) {
    if (const int use = ++uses[title]; use > 1) title += fmt::format(" #{}", use);
    auto test = suite.append_child("testcase");
    test.append_attribute("classname") = suite_name.c_str();
    test.append_attribute("name") = text::printable(title).c_str();
    test.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
    const auto message =
        text::printable((verdict ? name(*verdict) : "no verdict") + (detail.empty() ? "" : ": " + detail));
    auto outcome = test.append_child(junit_element(verdict));
    ++counts[outcome.name()];
    // Some CI systems show the attribute, and others the text.
    outcome.text() = message.c_str();
    if (verdict != Verdict::kPass) outcome.append_attribute("message") = message.c_str();
    return test;
  };
  const int command_status = run.command ? run.command->exit_status.value_or(0) : 0;
  if (!run.verdict && command_status != 0) {
    add("run", Verdict::kFail, fmt::format("the command ended with status {}", command_status), run.seconds);
  } else {
    add("run", run.verdict, text::join(words_of(run.reasons), "; "), run.seconds);
  }
  for (const auto& check : run.checks) add_figures(add(check.name, check.verdict, words_with_figures(check), 0), check);
  suite.append_attribute("name") = suite_name.c_str();
  suite.append_attribute("tests") = run.checks.size() + 1;
  suite.append_attribute("failures") = counts["failure"];
  suite.append_attribute("errors") = counts["error"];
  suite.append_attribute("skipped") = counts["skipped"];
  suite.append_attribute("time") = fmt::format("{:.3f}", run.seconds).c_str();
  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace jetwatt::report
