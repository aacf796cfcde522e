// What a run is judged on, from the command line: --check and --baseline.

#include <fmt/core.h>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/run_types.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/cli/selection.hpp"
#include "daemon/config/check_text.hpp"
#include "daemon/model/run_json.hpp"
#include "text/strings.hpp"

namespace jetwatt::cli {
namespace {

void require_fit_for_program(const Check& check, const Plan& plan) {
  const CheckType& type = type_of(check.kind);
  if (!type.is_of_own_load() || !type_of(plan.kind).watches_program()) return;
  if (type.scope == CheckType::kAgainstBaseline)
    throw InputError("a command is judged against a baseline with `jetwatt exec --baseline RUN --tolerance 5%`");
  if (type.scope != CheckType::kFullComputingLoad || plan.kind != RunKind::kExec)
    throw InputError("it judges jetwatt's own load, and not your program");
  if (!plan.program.operations) throw InputError("it needs the command's operations: give --ops and --precision");
}

}  // namespace

Option check_option() {
  return {.name = "--check",
          .value = "NAME=LIMIT",
          .help =
              "Fail unless this limit is met, as in max_mean_power=15W or min_per_second.frame=30. Repeat it for more "
              "checks",
          .repeats = true};
}

void add_checks(const Arguments& arguments, Plan& plan) {
  const auto options = arguments.repeated.find("--check");
  for (const auto& typed : options == arguments.repeated.end() ? std::vector<std::string>{} : options->second) {
    try {
      Check& check = plan.checks.emplace_back(config::parse_check_option(typed));
      check.end_phase = plan.phases.size();
      require_fit_for_program(check, plan);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--check {}: {}", text::printable(typed.substr(0, kLongestName)), error.what()));
    }
  }
  for (const Check& check : plan.checks) {
    const CheckType& type = type_of(check.kind);
    if (type.names_item() && !type_of(plan.kind).watches_program())
      throw InputError(fmt::format("the check {} judges your own program: give its command after --", check.title()));
    if (type.scope == CheckType::kHeated && !plan.ambient_celsius)
      throw InputError(fmt::format(
          "the check {} needs the air's temperature now: measure it, and give it as in --ambient 23C", type.name));
  }
}

BaselinePlan baseline_from(const Arguments& arguments) {
  constexpr double kUsualToleranceRatio = 0.05;
  constexpr std::size_t kLargestResultBytes = 400'000;  // It goes to the daemon in one request.
  BaselinePlan plan{arguments.get("--tolerance", config::parse_percent).value_or(kUsualToleranceRatio),
                    arguments.get("--item", config::parse_item_name)};
  const auto typed = arguments.text("--baseline");
  if (!typed) return plan;
  try {
    if (text::trim(*typed).empty()) throw InputError("give a run file, or a run of the history");
    plan.run_json = run_json(select(arguments, "--baseline").run);
    if (plan.run_json->size() > kLargestResultBytes)
      throw InputError(fmt::format("its result is over the limit of {} bytes", kLargestResultBytes));
    named_baseline(plan);
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("--baseline: {}. The command was not started", error.what()));
  }
  if (names_run_file(*typed)) plan.file = text::printable(*typed);
  return plan;
}

}  // namespace jetwatt::cli
