#include "daemon/cli/running.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/model/run_json.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/signals.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"
#include "daemon/service/control_client.hpp"
#include "daemon/settings/board_settings.hpp"

namespace jetwatt::cli {
namespace {

using workloads::Load;

template <class Parse>
auto list_of(Parse parser) {
  return [parser](std::string_view typed) {
    std::vector<decltype(parser(typed))> values;
    for (const auto item : config::list_items(typed)) values.push_back(parser(item));
    return values;
  };
}

int detach_run(const Arguments& arguments, const config::Config& config, const Plan& plan) {
  const Reply answer = detach_in_daemon(config, plan);
  if (const auto* result = std::get_if<reply::Result>(&answer)) return conclude(arguments, run_from_json(result->body));
  const auto& reply = std::get<reply::Detached>(answer);
  if (!reply.id) {
    log(Priority::kWarning,
        fmt::format("the run has no number yet, because the history in {} is slow or cannot be written: check its "
                    "disk. The run goes on, and `jetwatt follow` still gives its result",
                    reply.state_dir));
  }
  if (arguments.has("--json")) {
    print(fmt::format("{{\"id\": {}}}\n", reply.id ? std::to_string(*reply.id) : "null"));
  } else {
    print(fmt::format("{} has started in the daemon. `jetwatt follow` shows it, and `jetwatt stop` ends it.\n",
                      reply.id ? fmt::format("Run {}", *reply.id) : "The run"));
  }
  return 0;
}

// Does nothing without the option. A failure is logged and not thrown, so that the result is still printed.
bool write_result_file(const Arguments& arguments, const char* option, std::string (*content_of)(const RunResult&),
                       const RunResult& run) {
  try {
    if (const auto path = arguments.text(option)) write_file(*path, content_of(run));
    return true;
  } catch (const std::runtime_error& error) {
    log(Priority::kError, error.what());
    return false;
  }
}

void print_result(const Arguments& arguments, RunResult run) {
  add_battery(arguments, run);
  if (!arguments.has("--json")) return print(report::run_text(run, terminal()));
  print(indented(run_json(run)));
  for (const auto& reason : words_of(run.reasons)) log(Priority::kInfo, reason);
}

RunResult run_to_its_end(const Arguments& arguments, const config::Config& config, const Plan& plan,
                         std::optional<ProgramSpec> program) {
  ProgressLine progress(program.has_value());
  RunOptions options{std::move(program), arguments.overrides().listen};
  // A search and a sweep of a command give a line for each phase themselves.
  if ((!options.program || is_soak(plan.kind)) && !plan.search)
    options.on_progress = [&](const LiveRun& live) { progress.show(live); };
  return run_plan(config, plan, std::move(options)).result;
}

}  // namespace

void write_error_as_junit(const Arguments& arguments, const std::string& command, const std::exception& error) {
  const RunResult run{.plan = command, .verdict = Verdict::kInterrupted, .reasons = {Note("error", "", error.what())}};
  write_result_file(arguments, "--junit", report::junit_xml, run);
}

void refuse_with(const Arguments& arguments, const char* context, std::initializer_list<const char*> options) {
  for (const char* option : options) {
    if (arguments.has(option)) throw InputError(fmt::format("{} does not go with {}", option, context));
  }
}

bool undo_earlier_change(const config::Config& config) {
  if (!has_saved_mode(config.root)) return true;
  const EndingSignals put_off([](int, const siginfo_t&) {});  // The board must not be left half restored.
  if (undo_cut_off_change(config)) return true;
  log(Priority::kError, "a run is active, so the mode and clocks stay: wait for it, or end it with `jetwatt stop`");
  return false;
}

void refuse_undetachable(const Arguments& arguments) {
  if (!arguments.has("--detach")) return;
  for (const auto& [option, remedy] :
       {std::pair("--junit", "give it to `jetwatt follow`, which has the result"),
        {"--script", "give it to `jetwatt follow`, which has the result"},
        {"--listen", "the daemon serves the metrics at its own address, so leave it out"},
        {"--modes", "the daemon never changes the power mode, so leave out --detach and use nohup"}}) {
    if (arguments.has(option)) throw InputError(fmt::format("{} does not go with --detach: {}", option, remedy));
  }
}

Option label_option() {
  return {"--label", "TEXT", "A name for the unit, enclosure or build under test, of up to 100 bytes"};
}

Option ambient_option() {
  return {"--ambient", "CELSIUS",
          "The temperature of the air around the enclosure, which °C per watt and the highest safe ambient need"};
}

std::optional<std::string> label_from(const Arguments& arguments) {
  return arguments.get("--label", [](std::string_view typed) {
    std::string label(text::trim(typed));
    validate_label(label);
    return label;
  });
}

std::optional<double> ambient_from(const Arguments& arguments) {
  return arguments.get("--ambient", config::parse_ambient);
}

Option battery_option() {
  return {"--battery", "ENERGY", "Also give the hours that the module alone would run on this battery, such as 100Wh"};
}

void add_battery(const Arguments& arguments, RunResult& run) {
  const auto watt_hours = arguments.get("--battery", config::parse_watt_hours);
  if (!watt_hours) return;
  BatteryResult& battery = run.battery.emplace(BatteryResult{*watt_hours});
  if (run.search) {
    if (run.search->optimum) battery.watts = run.search->optimum->watts;
  } else if (const auto* phase = report::featured_phase(run)) {
    battery.watts = phase->watts_at_work();
  }
  if (battery.watts > 0) battery.hours = *watt_hours / *battery.watts;
}

Option counters_option() {
  return {"--counters", "auto|on|off",
          "Whether to read the GPU's hardware counters. If they cannot be read, auto says why and goes on, and on "
          "fails [auto]"};
}

Option as_root_option() {
  return {"--as-root", "", "Under sudo, run the command as root and not as the user who called sudo"};
}

ProgramSpec program_from(const Arguments& arguments) {
  ProgramSpec program{arguments.rest, arguments.get("--counters", parse<UseCounters>).value_or(UseCounters::kAuto)};
  const bool as_root = arguments.has("--as-root");
  if (as_root && geteuid() != 0) throw InputError("--as-root needs root: run jetwatt with sudo");
  if (!as_root && !program.words.empty()) program.account = sudo_caller();
  return program;
}

ProgramSpec program_as_load(const Arguments& arguments) {
  ProgramSpec program = program_from(arguments);
  program.counters = UseCounters::kOff;  // They raise the GPU's power.
  program.role = UserCommand::Role::kRepeated;
  program.keeps_output = !arguments.has("--json");
  return program;
}

void refuse_load_options(const Arguments& arguments) {
  refuse_with(arguments, "a command, which runs in place of jetwatt's own load",
              {"--device", "--gpu", "--precision", "--size", "--data", "--tune", "--hold"});
}

std::vector<Option> run_options(std::vector<Option> own, const std::vector<std::string>& load_options) {
  const std::vector<Option> loads{
      {"--device", "cuda|cpu", "Where the load runs [cuda]"},
      {"--gpu", "N[,N]|all", "The GPUs that run the load together, numbered as in nvidia-smi [0]"},
      {"--precision", "LIST",
       "One or more of fp32, tf32, fp16, fp16-acc16, bf16, int8 and fp8, or all. The CPU has only fp32"},
      {"--size", "SIZE",
       "The matrices: small, medium or large (4096, 8192, 16384), auto (the fastest shape), cache (fits the L2 cache), "
       "N or MxNxK"},
      {"--tune", "off|quick|full", "How hard to search for the fastest algorithm [quick]"},
      {"--data", "KIND", "The values in the matrices: normal, uniform or zeros [normal]"},
  };
  std::copy_if(loads.begin(), loads.end(), std::back_inserter(own), [&](const Option& option) {
    return load_options.empty() || std::ranges::find(load_options, option.name) != load_options.end();
  });
  own.insert(own.end(),
             {label_option(),
              ambient_option(),
              {"--budget", "WATTS", "Judge power against this budget [the configuration's, or else the board's own]"},
              {"--unguarded", "", "Run even where no temperature can be read"},
              {"--listen", "HOST:PORT", "Without a daemon, serve /metrics here while the run lasts"},
              junit_option(),
              json_option()});
  return own;
}

std::vector<std::vector<Load>> loads_from(const Arguments& typed,
                                          const std::map<std::string, std::string>& gpu_defaults) {
  Load load = config::default_load(typed.get("--device", parse<workloads::Device>).value_or(workloads::Device::kCuda));
  const bool on_cpu = load.device == workloads::Device::kCpu;
  if (on_cpu && typed.has("--gpu")) throw InputError("--gpu does not go with --device cpu");
  Arguments arguments = typed;
  if (!on_cpu) arguments.values.insert(gpu_defaults.begin(), gpu_defaults.end());

  load.data = arguments.get("--data", parse<workloads::Data>).value_or(load.data);
  load.tune = arguments.get("--tune", parse<workloads::Tune>).value_or(load.tune);
  const auto gpus = arguments.get("--gpu", config::parse_gpus).value_or(std::vector{0});
  const auto parse_precisions = [&](std::string_view list) {
    if (!same_name(list, "all")) return list_of(parse<workloads::Precision>)(list);
    return on_cpu ? std::vector{load.precision} : all_of<workloads::Precision>();
  };
  const auto precisions = arguments.get("--precision", parse_precisions).value_or(std::vector{load.precision});
  const auto sizes =
      arguments.get("--size", list_of(config::parse_size)).value_or(std::vector{config::Size{load.shape, load.sizing}});
  if (precisions.size() * sizes.size() > kMostPhases) {
    throw InputError(fmt::format("--precision and --size may make at most {} phases", kMostPhases));
  }

  std::vector<std::vector<Load>> groups;
  for (const auto precision : precisions) {
    load.precision = precision;
    for (const auto& size : sizes) {
      size.apply_to(load);
      auto& group = groups.emplace_back();
      for (const int gpu : gpus) group.emplace_back(load).gpu = gpu;
    }
  }
  return groups;
}

std::string phase_name(const Load& load) {
  const bool chosen = load.sizing == workloads::Sizing::kAuto || load.sizing == workloads::Sizing::kCache;
  return fmt::format("{} {}", name(load.precision), chosen ? name(load.sizing) : report::shape(load.shape));
}

int execute(const Arguments& arguments, Plan plan, std::optional<ProgramSpec> program, const Conclude& conclude_with) {
  refuse_undetachable(arguments);
  if (arguments.has("--budget")) plan.budget_watts = arguments.get("--budget", config::parse_watts);
  if (arguments.has("--ambient")) plan.ambient_celsius = ambient_from(arguments);
  plan.label = label_from(arguments);
  plan.unguarded = arguments.has("--unguarded");
  if (program) plan.program.line = command_line(program->words);
  add_checks(arguments, plan);
  validate(plan);
  arguments.get("--script", writable_path);
  arguments.get("--battery", config::parse_watt_hours);
  const auto config = arguments.config();
  if (arguments.has("--detach")) return detach_run(arguments, config, plan);
  try {
    return conclude_with(arguments, run_to_its_end(arguments, config, plan, std::move(program)));
  } catch (const CannotStart& error) {
    log(Priority::kError, error.what());
    return error.status;
  }
}

int conclude(const Arguments& arguments, const RunResult& run) {
  const bool written = write_result_file(arguments, "--junit", report::junit_xml, run);
  arguments.wrote_junit = true;
  const bool scripted = write_result_file(arguments, "--script", report::torch_script, run);
  // Standard output is the command's too, so a fault of it is for the command to report.
  if (is_one_program(run) && run.command) {
    log_failure(Priority::kError, "`jetwatt show last` has the result", [&] { print_result(arguments, run); });
  } else {
    print_result(arguments, run);
  }
  // A command that the guard ended may still have exited with 0.
  if (const int status = run.command ? run.command->exit_status.value_or(0) : 0; status != 0) return status;
  if (!written || (!scripted && exit_status(run.verdict) == 0)) return 1;
  return exit_status(run.verdict);
}

}  // namespace jetwatt::cli
