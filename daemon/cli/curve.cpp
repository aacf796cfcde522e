#include "daemon/analysis/explain/curve.hpp"

#include <fmt/format.h>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/config/plan_file.hpp"
#include "daemon/sampling/board_sampler.hpp"
#include "daemon/settings/board_settings.hpp"
#include "text/names.hpp"

namespace jetwatt::cli {
namespace {

bool parse_pinned(std::string_view typed) {
  if (same_name(typed, "pinned")) return true;
  if (same_name(typed, "dynamic")) return false;
  throw InputError("must be pinned or dynamic");
}

int restore_mode(const Arguments& arguments) {
  refuse_with(arguments, "--restore",
              {"--modes", "--clocks", "--from", "--to", "--points", "--duration", "--detach", "--label"});
  const auto config = config::load_config(arguments.overrides());
  const bool saved = has_saved_mode(config.root);
  if (!undo_earlier_change(config)) return exit_status(Verdict::kSkipped);
  if (arguments.has("--json")) {
    print(fmt::format("{{\"restored\": {}}}\n", saved));
  } else if (!saved) {
    print("Nothing to restore.\n");
  }
  return 0;
}

int sweep_modes(const Arguments& arguments, const PhasePlan& work, std::optional<ProgramSpec> program = std::nullopt) {
  refuse_undetachable(arguments);
  refuse_with(arguments, "--modes", {"--from", "--to", "--points"});
  const Items counts = declared_counts(arguments);
  const auto pinned = arguments.get("--clocks", parse_pinned);
  const auto config = arguments.config();
  BoardSettings(config).require_mode_programs();
  if (!undo_earlier_change(config)) return exit_status(Verdict::kSkipped);
  const Board board = read_board(config);
  if (const auto obstacle = mode_sweep_obstacle(board)) throw std::runtime_error(*obstacle);
  Plan plan = mode_sweep_plan(board, work, pinned.value_or(*board.clocks_pinned));
  plan.program.counts = counts;
  if (program) plan.program.precision = arguments.get("--precision", parse<workloads::Precision>);
  return execute(arguments, plan, std::move(program));
}

int sweep_command(const Arguments& arguments) {
  if (!arguments.has("--modes"))
    throw InputError(
        "a command needs --modes, because jetwatt cannot hold it at a power: to record it once, use `jetwatt exec`");
  if (arguments.has("--restore")) throw InputError("--restore does not go with a command");
  const double rest_seconds =
      arguments.get("--settle", config::within(config::parse_seconds, 0.1, 3600, "s")).value_or(5);
  refuse_with(arguments, "a command, which runs to its end in place of jetwatt's own load",
              {"--device", "--gpu", "--size", "--data", "--tune", "--duration"});
  ProgramSpec program = program_from(arguments);
  program.role = UserCommand::Role::kRepeated;
  program.keeps_output = !arguments.has("--json");
  const ProgramWork work{.warms_up = !arguments.has("--no-warm-up")};
  return sweep_modes(arguments, {.settle_seconds = rest_seconds, .program = work}, program);
}

int draw_curve(const Arguments& arguments) {
  if (!arguments.rest.empty()) return sweep_command(arguments);
  for (const char* option : {"--count", "--settle", "--no-warm-up", "--counters", "--as-root"}) {
    if (arguments.has(option) || (option == count_option().name && !declared_counts(arguments).empty()))
      throw InputError(fmt::format("{} needs a command, as in `jetwatt curve --modes -- python3 infer.py`", option));
  }
  if (arguments.has("--restore")) return restore_mode(arguments);
  const auto groups = loads_from(arguments);
  if (groups.size() != 1) throw InputError("curve takes one precision and one size: run it once for each");
  const double seconds = arguments.get("--duration", config::parse_seconds).value_or(15);
  if (arguments.has("--modes")) return sweep_modes(arguments, {.seconds = seconds, .loads = groups[0]});
  if (arguments.has("--clocks")) throw InputError("--clocks needs --modes");

  const CurveRange range{arguments.get("--from", config::parse_hold), arguments.get("--to", config::parse_hold)};
  const auto points =
      arguments.get("--points", [](std::string_view typed) { return config::parse_count(typed, 1, 100); }).value_or(5);
  if (range.from && range.to) {
    if (points < 2) throw InputError("--from with --to needs at least 2 --points");
    if (range.from->of_budget == range.to->of_budget && range.from->value >= range.to->value) {
      throw InputError("--from must be below --to");
    }
  }
  return execute(arguments, curve_plan(groups[0], seconds, static_cast<int>(points), range));
}

}  // namespace

Command curve_command() {
  return {
      "curve",
      "Measure rate and efficiency at several powers, or in each power mode",
      "jetwatt curve --from 10W --to 20W --points 6\n  sudo jetwatt curve --modes --count frame=2000 -- ./infer",
      run_options(
          {{"--from", "WATTS|N%", "The lowest power to hold, in watts or as a share of the budget [a step above idle]"},
           {"--to", "WATTS|N%", "The highest power to hold [a step below the full load]"},
           {"--points", "N", "How many powers to hold, from 1 to 100 [5]"},
           {"--duration", "TIME", "Measured time of each point [15s]"},
           {"--modes", "",
            "As root, run the full load or your command in each power mode instead, and then restore the mode"},
           {"--clocks", "pinned|dynamic",
            "With --modes: pin the clocks as jetson_clocks does, or let them scale [as they are now]"},
           count_option(),
           counters_option(),
           as_root_option(),
           {"--settle", "TIME", "With a command: how long the board rests before each run [5s]"},
           {"--no-warm-up", "", "With a command: leave out its unmeasured first run"},
           {"--restore", "",
            "Measure nothing: put back the mode and clocks that a killed `curve --modes` or `optimize` left changed"},
           detach_option()}),
      draw_curve,
      true};
}

}  // namespace jetwatt::cli
