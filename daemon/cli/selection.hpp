#pragma once

// What `show`, `report` and `export` act on: a run from the history or a file, a part of one, or a stretch of the
// flight recorder.

#include "daemon/cli/command.hpp"
#include "daemon/store/recorder/recorder_reader.hpp"

namespace jetwatt::cli {

inline constexpr std::size_t kMostEvents = 10000;  // In one list.

struct Selection {
  using Visit = std::function<void(const Sample&)>;

  RunResult run;
  std::string json;
  double from_seconds = 0;  // Where a part begins in its run.
  // The recorder merges samples beyond `most_samples`.
  std::function<void(double most_samples, const Visit&)> for_each_sample;
};

// `own`, after the options that choose a selection.
std::vector<Option> selection_options(const std::vector<Option>& own);
// `run_argument` is the argument that names the run.
Selection select(const Arguments& arguments, const std::string& run_argument = "RUN");
// Otherwise it names a run of the history.
bool names_run_file(const std::string& typed);
Option run_option(const std::string& name, const std::string& help, bool required);

std::vector<Option> stretch_options();
// Has a running daemon write its last seconds first.
RecorderReader open_recorder(const config::Config& config, RecorderReader::View view = RecorderReader::View::kLive);
// The same, with only what is on the disk already.
RecorderReader open_committed_recorder(const config::Config& config, RecorderReader::View view);
// Without --since, it begins `usual_seconds` before its end.
Stretch stretch_from(const Arguments& arguments, const RecorderReader& recorder, double usual_seconds);

}  // namespace jetwatt::cli
