#include <fmt/core.h>

#include "daemon/cli/running.hpp"
#include "daemon/config/plan_file.hpp"

namespace jetwatt::cli {
namespace {

Plan plan_from_flags(const Arguments& arguments) {
  Plan plan{.kind = RunKind::kSoak, .name = "soak"};
  const auto groups = loads_from(arguments);
  for (const auto& loads : groups) {
    plan.phases.push_back({.name = groups.size() == 1 ? "sustain" : phase_name(loads.front()),
                           .seconds = arguments.get("--duration", config::parse_seconds).value_or(60),
                           .loads = loads,
                           .hold = arguments.get("--hold", config::parse_hold)});
  }
  return plan;
}

// The load options that were given replace those of a phase's first load, and of its copies on other GPUs.
void override_loads(std::vector<workloads::Load>& loads, const std::vector<workloads::Load>& typed,
                    const Arguments& arguments) {
  if (loads.empty()) return;
  const workloads::Load first = loads.front();
  if (arguments.has("--device") && typed.front().device != first.device) {
    loads = typed;
    return;
  }
  if (arguments.has("--gpu") && first.device == workloads::Device::kCuda) {
    std::erase_if(loads, [](const auto& load) { return load.device == workloads::Device::kCuda; });
    for (auto each = typed.rbegin(); each != typed.rend(); ++each) loads.insert(loads.begin(), first)->gpu = each->gpu;
  }
  for (auto& load : loads) {
    if (load.device != first.device) continue;
    if (arguments.has("--precision")) load.precision = typed.front().precision;
    if (arguments.has("--size")) config::Size{typed.front().shape, typed.front().sizing}.apply_to(load);
    if (arguments.has("--data")) load.data = typed.front().data;
    if (arguments.has("--tune")) load.tune = typed.front().tune;
  }
}

Plan named_plan(const Arguments& arguments) {
  for (const std::string option : {"--duration", "--hold"}) {
    if (arguments.has(option))
      throw InputError(option + " does not go with a plan: copy the plan, and set it in a phase");
  }
  Plan plan = config::find_plan(arguments.values.at("PLAN"), arguments.config().file);
  const auto groups = loads_from(arguments);
  if (groups.size() > 1) throw InputError("a plan takes one precision and one size: write a phase for each");
  for (auto& phase : plan.phases) override_loads(phase.loads, groups.front(), arguments);
  return plan;
}

void run_command_as_load(Plan& plan, const Arguments& arguments) {
  const auto start_up_seconds = arguments.get("--start-up", config::within(config::parse_seconds, 0, 3600, "s"));
  plan.kind = RunKind::kCommandSoak;
  bool running = false;
  for (auto& phase : plan.phases) {
    if (phase.hold || phase.square_seconds) {
      throw InputError(
          fmt::format("phase \"{}\" paces its load, which jetwatt cannot do to a command: use a plan with "
                      "only load, idle and cool phases",
                      phase.name));
    }
    if (!phase.loads.empty()) phase.program = ProgramWork{.runs_on = true};
    phase.loads.clear();
    if (phase.program && !running && start_up_seconds > phase.settle_seconds) phase.settle_seconds = start_up_seconds;
    running = phase.program.has_value();
  }
  if (!plan.has_work()) throw InputError("the plan has no phase with a load, so the command would never run");
}

int soak(const Arguments& arguments) {
  if (arguments.has("--scheduled") && arguments.has("--unscheduled"))
    throw InputError("--scheduled does not go with --unscheduled: keep one");
  if (arguments.rest.empty()) {
    refuse_with(arguments, "jetwatt's own load: give your command after --", {"--start-up", "--as-root"});
  } else {
    refuse_load_options(arguments);
    refuse_with(arguments, "a command, which the daemon never starts: use nohup", {"--detach"});
  }
  Plan plan = arguments.has("PLAN") ? named_plan(arguments) : plan_from_flags(arguments);
  plan.scheduled = (plan.scheduled || arguments.has("--scheduled")) && !arguments.has("--unscheduled");
  if (arguments.rest.empty()) return execute(arguments, plan);
  run_command_as_load(plan, arguments);
  return execute(arguments, plan, program_as_load(arguments));
}

}  // namespace

Command soak_command() {
  return {"soak",
          "Run a sustained, verified load, or your own program after --, and judge it",
          "jetwatt soak --precision fp16 --size 8192 --duration 5m\n  jetwatt soak enclosure --ambient 23C --label "
          "\"box A\"\n  jetwatt soak enclosure --ambient 23C --check min_safe_ambient=50C -- python3 infer.py",
          run_options(
              {{"PLAN", "NAME|FILE",
                "quick, nightly, enclosure, supply, or your own. Without one, the options describe the load"},
               {"--duration", "TIME", "Measured time, after set-up and settling [60s]"},
               {"--hold", "WATTS|N%", "Pace the load to this average power, or share of the budget"},
               {"--scheduled", "",
                "For unattended runs: start only on an idle board, and stop when your application needs it"},
               {"--unscheduled", "", "Start a scheduled plan now, without its gates and its before and after commands"},
               check_option(),
               {"--start-up", "TIME", "How long your command takes to reach its full load. That time is not measured"},
               as_root_option(),
               detach_option()}),
          soak,
          true};
}

}  // namespace jetwatt::cli
