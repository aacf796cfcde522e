#pragma once

// What the commands that start a run share.

#include "daemon/cli/command.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/tally.hpp"
#include "daemon/service/run_client.hpp"

namespace jetwatt::cli {

// What is under test, and in what air. Every command that records a run takes both.
Option label_option();
Option ambient_option();
std::optional<std::string> label_from(const Arguments& arguments);
std::optional<double> ambient_from(const Arguments& arguments);

Option battery_option();
// With that option, works out the hours from the power of a search's answer, or of the phase that stands for the run.
void add_battery(const Arguments& arguments, RunResult& run);

Option count_option();
// What was given with that option. Throws InputError.
Items declared_counts(const Arguments& arguments);

Option counters_option();
Option as_root_option();
// The command after --, whom it runs as, and how --counters says to watch it.
ProgramSpec program_from(const Arguments& arguments);
// The same for a command that jetwatt starts and ends in place of its own load.
ProgramSpec program_as_load(const Arguments& arguments);
// Throws InputError if an option describes the load that such a command replaces.
void refuse_load_options(const Arguments& arguments);

Option check_option();
// Adds those of that option, over all phases. Throws InputError for any check that this run could never judge.
void add_checks(const Arguments& arguments, Plan& plan);
// How --baseline, --tolerance and --item say to judge a command. Throws InputError if the baseline cannot be read.
BaselinePlan baseline_from(const Arguments& arguments);

// `own`, then the load options that are named, or all of them if none is, and then the options of every run.
std::vector<Option> run_options(std::vector<Option> own, const std::vector<std::string>& load_options = {});

// The loads that the options describe: for each precision and size, those that run together. On a GPU,
// `gpu_defaults` stand in for options that were not given.
std::vector<std::vector<workloads::Load>> loads_from(const Arguments& typed,
                                                     const std::map<std::string, std::string>& gpu_defaults = {});

// Throws InputError if one of the options was given. `context` completes "does not go with".
void refuse_with(const Arguments& arguments, const char* context, std::initializer_list<const char*> options);
// Puts back what an earlier sweep or search left changed, if anything. False if a run is in the way, which is logged.
bool undo_earlier_change(const config::Config& config);

// Throws InputError if --detach comes with an option that needs this process.
void refuse_undetachable(const Arguments& arguments);

// "fp16 8192^3"
std::string phase_name(const workloads::Load& load);

// Prints the result as the options ask, and returns the exit status.
int conclude(const Arguments& arguments, const RunResult& run);
using Conclude = std::function<int(const Arguments&, const RunResult&)>;

// Adds the options of every run to the plan and runs it: in the daemon if one takes it, and otherwise here.
// Prints the result, or with --detach the run's number, and returns the exit status.
int execute(const Arguments& arguments, Plan plan, std::optional<ProgramSpec> program = std::nullopt,
            const Conclude& conclude_with = conclude);

// For a run that an error left without a result. Otherwise CI would find no file, or the last run's.
void write_error_as_junit(const Arguments& arguments, const std::string& command, const std::exception& error);

}  // namespace jetwatt::cli
