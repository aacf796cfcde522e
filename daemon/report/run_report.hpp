#pragma once

#include <string>

#include "daemon/report/html/timeline.hpp"

namespace jetwatt::report {

// The summary that a run prints at its end, and `show` later.
std::string run_text(const RunResult& run, Terminal terminal);
// One page that needs no other file, no network and no script.
std::string run_html(const RunResult& run, const Timeline& timeline, const Html& navigation = {});
// One line on a run under way.
std::string progress_line(const LiveRun& live);

// JUnit XML: a case for the run, and one for each check.
std::string junit_xml(const RunResult& run);

// A PyTorch program that times the plain product of an `explain` run, and then each change that the run advises.
// Throws InputError if the run explains nothing.
std::string torch_script(const RunResult& run);

}  // namespace jetwatt::report
