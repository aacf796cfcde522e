// The commands that record work which jetwatt does not make: a program, whatever runs now, or a log.

#include <fmt/format.h>

#include "daemon/cli/running.hpp"
#include "daemon/cli/selection.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/processes.hpp"
#include "daemon/session/log_import.hpp"
#include "sensors/tegrastats/log.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

ProgramPlan declared_work(const Arguments& arguments) {
  const auto operations = arguments.get("--ops", [](std::string_view typed) {
    if (typed.ends_with("/s")) throw InputError("give the command's total of operations, not a rate");
    return config::within(config::parse_operations, 1, 1e24, "operations")(typed);
  });
  const auto precision = arguments.get("--precision", parse<workloads::Precision>);
  if (operations && !precision)
    throw InputError("--ops and --precision go together, as in --ops 850T --precision fp16");
  return {.operations = operations,
          .precision = precision,
          .counts = declared_counts(arguments),
          .idle_watts = arguments.get("--idle", config::parse_watts)};
}

Plan one_phase_plan(RunKind kind, const std::string& phase_name, double seconds, const ProgramPlan& program) {
  // A command with declared counts starts this late, so that the idle power can be read first.
  constexpr double kRestSeconds = 1.5;
  const double rest_seconds = program.counts.empty() || program.idle_watts ? 0 : kRestSeconds;
  const PhasePlan phase{
      .name = phase_name, .seconds = seconds, .settle_seconds = rest_seconds, .program = ProgramWork{}};
  return {.kind = kind, .name = name(kind), .phases = {phase}, .program = program};
}

// The last part of a path, as far as a phase's name can hold it.
std::string name_after_file(const std::string& path) {
  std::string shown = text::printable(path.substr(path.rfind('/') + 1));
  while (shown.size() > kLongestName || text::printable(shown) != shown) shown.pop_back();
  return shown.empty() ? "command" : shown;
}

std::vector<Option> program_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {{"--precision", "NAME",
        "The precision that the program computes in, which sets the peak: fp32, tf32, fp16, bf16, int8 or fp8 [fp16]"},
       counters_option(),
       {"--idle", "WATTS",
        "The board's idle power, which is subtracted to give each item's energy above idle [as measured]"},
       {"--budget", "WATTS", "Show power against this budget"},
       battery_option(),
       label_option(),
       ambient_option(),
       check_option(),
       junit_option(),
       json_option()});
  return own;
}

int profile_board(const Arguments& arguments) {
  const auto seconds = arguments.get("--duration", config::within(config::parse_seconds, 1, kLongestPhaseSeconds, "s"));
  const Plan plan = one_phase_plan(RunKind::kProfile, "profile", seconds.value_or(30), declared_work(arguments));
  ProgramSpec program = program_from(arguments);
  program.pid = arguments.get("--pid", parse_running_process);
  return execute(arguments, plan, program);
}

int conclude_command(const Arguments& arguments, const RunResult& run) {
  const int status = conclude(arguments, run);
  if (!run.baseline && (arguments.has("--tolerance") || arguments.has("--item"))) {
    log(Priority::kWarning,
        "the command was not judged against a baseline: in CI, keep one in a file and give it with --baseline");
  }
  return status;
}

int exec_program(const Arguments& arguments) {
  if (arguments.rest.empty()) throw InputError("give the command after --, as in `jetwatt exec -- python3 infer.py`");
  ProgramPlan program = declared_work(arguments);
  program.guarded = arguments.has("--guard");
  program.traced = arguments.has("--trace");
  if (program.traced) {
    refuse_with(arguments, "--trace, which may slow the command", {"--baseline", "--tolerance", "--item"});
  } else {
    program.baseline = baseline_from(arguments);
  }
  const Plan plan = one_phase_plan(RunKind::kExec, name_after_file(arguments.rest.front()), 0, program);
  ProgramSpec spec = program_from(arguments);
  spec.traced = program.traced;
  return execute(arguments, plan, spec, conclude_command);
}

// tegrastats takes its own --interval in milliseconds, and jetwatt takes a bare number as seconds.
double parse_interval(std::string_view typed) {
  if (text::parse_number(typed).value_or(0) >= 10) {
    throw InputError(fmt::format("{0} could be {0}ms, as for tegrastats, or {0}s: add the unit", text::trim(typed)));
  }
  return config::within(config::parse_seconds, 0.001, sensors::kLongestLogInterval, "s")(typed);
}

int import_file(const Arguments& arguments) {
  const auto interval_seconds = arguments.get("--interval", parse_interval);
  const auto budget_watts = arguments.get("--budget", config::parse_watts);
  const auto config = arguments.config();
  const std::string& path = arguments.values.at("LOG");
  const std::string name = path == "-" ? "standard input" : name_after_file(path);
  const LogToImport request{path, name, interval_seconds, budget_watts, label_from(arguments), ambient_from(arguments)};
  RunResult run;
  try {
    run = import_log(request, config.state_dir, config.retention);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot import {}: {}", path == "-" ? name : text::printable(path), error.what()));
  }
  return conclude(arguments, run);
}

}  // namespace

Command exec_command() {
  return {
      "exec",
      "Measure and explain your own program, given after --",
      "jetwatt exec -- python3 infer.py\n  jetwatt exec --baseline good.jwrun --check max_mean_power=15W -- ./infer",
      program_options(
          {{"--ops", "COUNT",
            "The number of operations in the whole command, such as 850T, to give its rate. A multiply-add is two"},
           count_option(),
           as_root_option(),
           {"--trace", "", "Also list the command's kernels, copies and slow CUDA calls, which may slow it"},
           {"--guard", "", "End the command when a zone reaches the guard temperature"},
           run_option(
               "--baseline",
               "Judge time and energy against this earlier `exec` [the history's baseline of the same command line]",
               false),
           {"--tolerance", "PERCENT", "How much more time or energy than its baseline the command may take [5%]"},
           {"--item", "NAME", "The counter that the baseline judges [the most numerous]"}}),
      exec_program,
      true};
}

Command profile_command() {
  return {"profile", "Measure and explain whatever is running now",
          "jetwatt profile --duration 1m\n  jetwatt profile --pid 1234",
          program_options({{"--duration", "TIME", "How long to measure [30s]"},
                           {"--pid", "PID", "Also read the threads of this process and its descendants"}}),
          profile_board};
}

Command import_command() {
  return {"import",
          "Turn a tegrastats log into a run",
          "jetwatt import tegrastats.log",
          {{"LOG", "FILE|-", "A log of any JetPack, plain or compressed; - is standard input", true},
           {"--interval", "TIME", "The time between lines, for a log without timestamps [1s]"},
           {"--budget", "WATTS", "Show power against this budget"},
           label_option(),
           ambient_option(),
           json_option()},
          import_file};
}

}  // namespace jetwatt::cli
