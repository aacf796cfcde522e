#include "daemon/report/comparison_report.hpp"
#include "daemon/report/export/perfetto.hpp"
#include "daemon/report/export/sample_table.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/store/run_file.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "text/input_error.hpp"
#include "text/json_fields.hpp"

namespace jetwatt::testing {

// A file that is accepted must survive every command that takes one.
void fuzz(std::string_view input) {
  std::optional<RunFile> file;
  attempt<InputError>([&] { file.emplace(input); });
  if (!file) return;
  const RunResult& run = file->run();
  report::Timeline timeline(run);
  std::string trace;
  report::PerfettoWriter perfetto(run, [&](std::string_view piece) { trace += piece; });
  Sample whole;
  file->for_each_sample([&](const Sample& sample) {
    timeline.add(sample);
    perfetto.add(sample);
    whole.merge(sample);
  });
  perfetto.finish();
  require(Json::accept(trace), "a trace for Perfetto is JSON");
  for (const auto& page : {report::run_html(run, timeline), report::comparison_html(timeline, timeline)})
    require(page.find("<img") == std::string::npos, "a file's text does not become markup");
  for (const auto& text : {report::run_text(run, {}), report::comparison_text(run, run, {})})
    require(text.find('\x1B') == std::string::npos, "a file's text does not steer the terminal");
  report::comparison_json(run, run);
  report::junit_xml(run);
  report::SampleTable(run, whole, false).row(whole);
  attempt<std::runtime_error>([&] { report::torch_script(run); });
}

}  // namespace jetwatt::testing
