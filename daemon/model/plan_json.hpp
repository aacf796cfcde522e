#pragma once

// The JSON form of a plan, as a client hands it to the daemon.

#include "daemon/model/plan.hpp"
#include "daemon/model/settings.hpp"
#include "workloads/load_json.hpp"

namespace jetwatt {

JETWATT_JSON(Check, FIELD(kind), FIELD(limit), FIELD(first_phase), FIELD(end_phase), FIELD(item), FIELD(of_supply))
JETWATT_JSON(Hold, FIELD(value), FIELD(of_budget))
JETWATT_JSON(CurveRange, FIELD(from), FIELD(to))
JETWATT_JSON(ProgramWork, FIELD(warms_up), FIELD(runs_on))
JETWATT_JSON(BaselinePlan, FIELD(tolerance_ratio), FIELD(item), FIELD(run_json), FIELD(file))
JETWATT_JSON(ProgramPlan, FIELD(line), FIELD(operations), FIELD(precision), FIELD(counts), FIELD(idle_watts),
             FIELD(guarded), FIELD(resumed), FIELD(traced), FIELD(baseline))
JETWATT_JSON(PhasePlan, FIELD(name), FIELD(seconds), FIELD(settle_seconds), FIELD(loads), FIELD(hold),
             FIELD(square_seconds), FIELD(until), FIELD(cool_celsius), FIELD(repeats), FIELD(program))
JETWATT_JSON(SweptMode, FIELD(run_id), FIELD(power_mode), FIELD(clocks_pinned), FIELD(shape), FIELD(ops_per_second))
JETWATT_JSON(Plan, FIELD(kind), FIELD(name), FIELD(phases), FIELD(checks), FIELD(budget_watts), FIELD(ambient_celsius),
             FIELD(scheduled), FIELD(claimed_ops_per_second), FIELD(unguarded), FIELD(curve_range), FIELD(swept_modes),
             FIELD(label), FIELD(program))

JETWATT_JSON(GuardSettings, FIELD(margin_celsius), FIELD(celsius), FIELD(stall_seconds))
JETWATT_JSON(GateSettings, FIELD(settle_seconds), FIELD(window_seconds), FIELD(max_cpu_ratio), FIELD(max_gpu_ratio),
             FIELD(max_celsius), FIELD(keep_memory_bytes), FIELD(spare_memory_bytes))
JETWATT_JSON(RunSettings, FIELD(guard), FIELD(gates), FIELD(budget_watts))

}  // namespace jetwatt
