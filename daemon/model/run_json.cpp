#include "daemon/model/run_json.hpp"

#include <cstdio>
#include <tuple>

#include "daemon/model/host_json.hpp"
#include "daemon/model/latency_json.hpp"
#include "daemon/model/plan_json.hpp"
#include "daemon/model/spikes_json.hpp"
#include "daemon/model/trace_json.hpp"

namespace jetwatt::sensors {

JETWATT_JSON(Advertised, FIELD(ops_per_second), FIELD(dla_ops_per_second), FIELD(precision))

}  // namespace jetwatt::sensors

namespace jetwatt {

#define THROUGHPUT_FIELDS                                                                                        \
  FIELD(products), FIELD(products_verified), FIELD(products_wrong), FIELD(ops_per_second), FIELD(ops_per_joule), \
      FIELD(peak_ops_per_second), FIELD(counted_clock_hertz), FIELD(limiter)

JETWATT_JSON(Note, FIELD(code), FIELD(phase), FIELD(text), FIELD(detail))

namespace {

// Words that come without their data, as in a run of an earlier release, may hold anything. So they are all private.
Note note_from(const std::string& words, const std::optional<Note>& data) {
  return data && data->words() == words ? *data : Note("unknown", "", words);
}

// In JSON a note is its words under `key`, and its data under `data_key`. These serve both directions.
template <class Field, class Notes>
void note_fields(const Field& field, const char* key, const char* data_key, Notes& notes) {
  constexpr bool kReads = !std::is_const_v<Notes>;
  if constexpr (std::is_same_v<const Notes, const std::vector<Note>>) {
    auto words = words_of(notes);
    field(key, words);
    field(data_key, notes);
    if constexpr (kReads) {
      notes.resize(words.size());
      std::transform(words.begin(), words.end(), notes.begin(), notes.begin(), note_from);
    }
  } else {
    std::optional<Note> data = notes;
    auto words = data ? std::optional(data->words()) : std::nullopt;
    field(key, words);
    field(data_key, data);
    if constexpr (kReads) {
      if (words) notes = note_from(*words, data);
    }
  }
}

// The kinds of one command share its name in JSON, and differ in their plan. The user names the plan of a soak.
void read_kind_from_plan(RunResult& run) {
  if (run.kind == RunKind::kSoak) {
    if (run.command) run.kind = RunKind::kCommandSoak;
    return;
  }
  for (const RunKind kind : all_of<RunKind>()) {
    if (command_name(kind) == name(run.kind) && run.plan == name(kind)) run.kind = kind;
  }
}

}  // namespace

#define NOTE_FIELDS(name, data_key) note_fields(field, #name, data_key, value.name)

JETWATT_JSON(EventCost, FIELD(seconds), FIELD(source))
JETWATT_JSON(EventCostFit, FIELD(alarm), FIELD(seconds), FIELD(error_seconds), FIELD(blocks))
JETWATT_JSON(MeasuredCost, FIELD(module), FIELD(simulated), FIELD(alarm), FIELD(seconds))
JETWATT_JSON(Throttle, FIELD(lost_ratio), FIELD(lost_seconds), FIELD(events_per_second), FIELD(source))
JETWATT_JSON(Conditions, FIELD(datasheet_sms), FIELD(datasheet_hertz), FIELD(datasheet_bytes_per_second),
             FIELD(idle_gpu_load_ratio), FIELD(mode_mismatch), FIELD(throttle_celsius), FIELD(ambient_celsius),
             FIELD(paced), FIELD(power_mode), FIELD(clocks_pinned), FIELD(allowed_gpu_hertz), FIELD(allowed_cpu_hertz),
             FIELD(under_voltage_alarm), FIELD(event_costs), FIELD(advertised), FIELD(allowed_memory_hertz),
             FIELD(memory_cap_hertz), FIELD(datasheet_memory_hertz), FIELD(super_gpu_hertz),
             FIELD(zone_throttle_celsius))
JETWATT_JSON(Gap, FIELD(datasheet_ops_per_second), FIELD(mode), FIELD(clock), FIELD(busy), FIELD(kernel), FIELD(sms),
             FIELD(tensor))
JETWATT_JSON(Diagnosis, FIELD(evidence), FIELD(remedy), FIELD(lost_seconds), FIELD(remedies))
JETWATT_JSON(BoardLimit, FIELD(cause), FIELD(evidence), FIELD(remedy), FIELD(lost_seconds), FIELD(lost_ratio),
             FIELD(source), FIELD(events_per_second))
JETWATT_JSON(Finding, FIELD(topic), FIELD(conclusion), FIELD(text))
JETWATT_JSON(Advice, FIELD(text), FIELD(gain_ratio), FIELD(topic), FIELD(phase))
JETWATT_JSON(AdvertisedStep, FIELD(name), FIELD(precision), FIELD(sparse), FIELD(factor), FIELD(ops_per_second),
             FIELD(claimed))
JETWATT_JSON(Explanation, FIELD(claimed_ops_per_second), FIELD(advertised), FIELD(findings), FIELD(advice))
JETWATT_JSON(LoadPoint, FIELD(phase), FIELD(target_watts), FIELD(watts), FIELD(ops_per_second), FIELD(ops_per_joule),
             FIELD(marginal_ops_per_joule), FIELD(out_of_reach), FIELD(best))
JETWATT_JSON(CommandPoint, FIELD(phase), FIELD(watts), FIELD(best), FIELD(seconds), FIELD(joules),
             FIELD(throttled_seconds), FIELD(item), FIELD(items_per_second), FIELD(joules_each), FIELD(failed),
             FIELD(fastest))

inline void to_json(Json& json, const Curve& curve) {
  json = Json::array();
  const auto add = [&](const auto& point) {
    Json& keys = json.emplace_back(LoadPoint{});
    keys.update(CommandPoint{});
    keys.update(point);
  };
  std::visit([&](const auto& points) { std::ranges::for_each(points, add); }, curve);
}

inline void from_json(const Json& json, Curve& curve) {
  const auto points = json.get<std::vector<CommandPoint>>();
  const bool of_command = std::ranges::any_of(points, [](const auto& point) { return point.seconds || point.failed; });
  curve = of_command ? Curve(points) : Curve(json.get<std::vector<LoadPoint>>());
}

#define CAP_FIELDS FIELD(cpu_hertz), FIELD(gpu_hertz), FIELD(emc_hertz)

JETWATT_JSON(ClockCaps, CAP_FIELDS)
JETWATT_JSON(ClockShares, FIELD(cpu_ratio), FIELD(gpu_ratio), FIELD(emc_ratio))
JETWATT_JSON(SearchGoal, FIELD(budget_watts), FIELD(per_second))
JETWATT_JSON(Trial, CAP_FIELDS, FIELD(watts), FIELD(per_second), FIELD(throttled), FIELD(original), FIELD(phase))
JETWATT_JSON(SettingFigures, bool estimated = value.trials == 0; CAP_FIELDS, FIELD(watts), FIELD(per_second),
                                                                 FIELD(throttled), FIELD(trials),
                                                                 field("estimated", estimated))
JETWATT_JSON(SearchResult, FIELD(goal), FIELD(item), FIELD(confirmed), FIELD(nearest), FIELD(original),
             FIELD(original_pinned), FIELD(rate_ratio), FIELD(power_ratio),
             field("estimated_dependence", value.dependence), FIELD(watts_noise_ratio), FIELD(rate_noise_ratio),
             FIELD(paced_per_second))
JETWATT_JSON(BatteryResult, FIELD(watt_hours), FIELD(watts), FIELD(hours))

namespace {

// It serves both directions.
template <class Field, class OptionalSearch>
void search_fields(const Field& field, OptionalSearch& search) {
  field("search", search);
  SearchResult none;
  auto& result = search ? *search : none;
  field("optimum", result.optimum);
  field("trials", result.trials);
}

}  // namespace

JETWATT_JSON(HoldResult, FIELD(target_watts), FIELD(settle_seconds), FIELD(out_of_reach), FIELD(error_ratio),
             FIELD(in_band_ratio))
JETWATT_JSON(ThermalResult, FIELD(plateau), FIELD(last_celsius), FIELD(celsius_per_minute),
             FIELD(time_constant_seconds), FIELD(final_celsius), FIELD(final_low_celsius), FIELD(final_high_celsius),
             FIELD(slow_enclosure_celsius), FIELD(watts), FIELD(seconds_to_throttle), FIELD(celsius_per_watt),
             FIELD(highest_ambient_celsius), FIELD(refusal))
JETWATT_JSON(SupplyResult, FIELD(ohms), FIELD(ohms_error), FIELD(open_circuit_volts), FIELD(refusal))
JETWATT_JSON(BaselineResult, FIELD(id), FIELD(file), FIELD(ratio), FIELD(differences))
JETWATT_JSON(LastReadings, FIELD(end_seconds), FIELD(input_volts), FIELD(lowest_input_volts), FIELD(input_amperes),
             FIELD(highest_input_amperes), FIELD(module_power_watts), FIELD(temperature_celsius))
JETWATT_JSON(Budget, FIELD(watts), FIELD(source), FIELD(ratio))
JETWATT_JSON(Statistic, FIELD(mean), FIELD(min), FIELD(max), FIELD(coverage))
JETWATT_JSON(Cliff, FIELD(direction), FIELD(memory), FIELD(from_bytes), FIELD(to_bytes), FIELD(from_bytes_per_second),
             FIELD(to_bytes_per_second))

namespace {

// A workload as JSON has it: one flat object with the keys of every kind.
struct FlatWorkload : WorkloadResult, GemmDetails, TransferDetails, ProgramDetails {
  std::string device_label;
  std::optional<workloads::LoadKind> kind;
  std::optional<workloads::Data> operands;
  std::optional<std::int64_t> m, n, k;
};

JETWATT_JSON(FlatWorkload, field("device", value.device_label), field("load", value.kind), FIELD(precision), FIELD(m),
             FIELD(n), FIELD(k), field("data", value.operands), THROUGHPUT_FIELDS, FIELD(busy_ratio),
             FIELD(accumulator), FIELD(layout), FIELD(algorithm), FIELD(block), FIELD(hardware),
             FIELD(product_operations), FIELD(product_bytes), FIELD(clock_cap_hertz), FIELD(peak_ratio),
             FIELD(bytes_per_second), FIELD(ops_per_byte), FIELD(burst_ops_per_second), FIELD(tuned), FIELD(timing),
             FIELD(audit), FIELD(gap), FIELD(diagnosis), FIELD(transfers), FIELD(cliffs), FIELD(preempted_ratio),
             FIELD(framework_remedies))

}  // namespace

inline void to_json(Json& json, const WorkloadResult& workload) {
  const auto* gemm = workload.gemm();
  FlatWorkload flat{workload, gemm != nullptr ? *gemm : GemmDetails{},
                    workload.transfer() != nullptr ? *workload.transfer() : TransferDetails{},
                    workload.program() != nullptr ? *workload.program() : ProgramDetails{}, workload.device.label()};
  if (const auto* load = workload.load()) std::tie(flat.kind, flat.operands) = std::pair(load->kind, workload.data);
  if (gemm != nullptr) std::tie(flat.m, flat.n, flat.k) = std::tie(gemm->shape.m, gemm->shape.n, gemm->shape.k);
  json = flat;
}

inline void from_json(const Json& json, WorkloadResult& workload) {
  auto flat = json.get<FlatWorkload>();
  flat.shape = {flat.m.value_or(0), flat.n.value_or(0), flat.k.value_or(0)};
  workload = static_cast<const WorkloadResult&>(flat);
  workload.data = flat.operands.value_or(workload.data);
  if (std::sscanf(flat.device_label.c_str(), "gpu%2d", &workload.device.gpu) != 1)  // NOLINT(cert-err34-c)
    workload.device.kind = workloads::Device::kCpu;
  workload.details = flat.kind ? details_for(*flat.kind) : static_cast<const ProgramDetails&>(flat);
  if (workload.gemm() != nullptr) workload.details = static_cast<const GemmDetails&>(flat);
  if (workload.transfer() != nullptr) workload.details = static_cast<const TransferDetails&>(flat);
}

JETWATT_JSON(Doubts, FIELD(power), FIELD(voltage), FIELD(temperature), FIELD(throttling), FIELD(load))
JETWATT_JSON(CoolResult, FIELD(target_celsius), FIELD(last_celsius), FIELD(reached))
JETWATT_JSON(WorkingSpan, FIELD(start_seconds), FIELD(end_seconds))
JETWATT_JSON(GpuResult, JETWATT_COUNTER_FIELDS, FIELD(tensor_ops_per_second), FIELD(start_up_seconds),
             FIELD(working_seconds), FIELD(idle_seconds), FIELD(working), FIELD(counted_seconds))
JETWATT_JSON(CountResult, FIELD(count), FIELD(per_second), FIELD(joules_each), FIELD(joules_each_above_idle),
             FIELD(seconds), FIELD(idle_watts), FIELD(refusal), FIELD(seconds_after_last_count),
             FIELD(longest_gap_seconds), FIELD(edge_silence_seconds))
JETWATT_JSON(WorkingPart, FIELD(seconds), FIELD(module_power_watts), FIELD(module_energy_joules),
             FIELD(throttled_seconds))
JETWATT_JSON(Pace, FIELD(item), FIELD(per_second), FIELD(missed_ratio), FIELD(stalled_seconds), FIELD(headroom_ratio),
             FIELD(free_item), FIELD(free_per_second))
JETWATT_JSON(PhaseResult, FIELD(name), FIELD(start_seconds), FIELD(seconds), FIELD(settled),
             NOTE_FIELDS(skipped, "skipped_data"), FIELD(workloads), FIELD(budget), FIELD(hold), FIELD(conditions),
             THROUGHPUT_FIELDS, FIELD(module_power_watts), FIELD(module_energy_joules), FIELD(unmetered_power_watts),
             FIELD(rails), FIELD(temperature_celsius), FIELD(input_volts), FIELD(input_amperes),
             FIELD(current_limit_ratio), FIELD(throttled_seconds), FIELD(sag_ratio), FIELD(thermal),
             FIELD(throttled_seconds_by_cause), FIELD(last_ops_per_second), FIELD(ended_early), FIELD(stalled_seconds),
             FIELD(cool), FIELD(doubts), FIELD(board_limits), FIELD(event_cost), FIELD(throttled_source), FIELD(gpu),
             FIELD(counts), FIELD(exit_status), FIELD(ran_command), FIELD(working), FIELD(answer), FIELD(culprit),
             FIELD(pace), FIELD(host), FIELD(trace), FIELD(timers), FIELD(spikes), FIELD(caps),
             FIELD(peak_power_at_seconds), FIELD(peak_temperature_at_seconds))
JETWATT_JSON(BoardSummary, FIELD(model), FIELD(module), FIELD(l4t), FIELD(jetpack), FIELD(boot_id), FIELD(power_mode),
             FIELD(fan_profile), FIELD(clocks_pinned), FIELD(module_rails), FIELD(rail_parents))
JETWATT_JSON(CheckResult, FIELD(name), FIELD(verdict), NOTE_FIELDS(detail, "detail_data"), FIELD(phase), FIELD(unit),
             FIELD(limit), FIELD(value), FIELD(margin), FIELD(fitting_watts))
JETWATT_JSON(CommandResult, FIELD(line), FIELD(exit_status), FIELD(operations), FIELD(gpu_load_ratio),
             FIELD(cuda_core_ops_per_second), FIELD(over_current_events), FIELD(under_voltage_events), FIELD(completed),
             FIELD(traced))
JETWATT_JSON(RunResult, FIELD(schema), FIELD(id), FIELD(kind), FIELD(plan), FIELD(label), FIELD(host), FIELD(verdict),
             NOTE_FIELDS(reasons, "reason_data"), NOTE_FIELDS(notes, "note_data"), FIELD(simulated), FIELD(version),
             FIELD(start_timestamp_seconds), FIELD(seconds), FIELD(board_restarted), FIELD(samples_dropped),
             FIELD(board), FIELD(phases), FIELD(checks), FIELD(explanation), FIELD(curve), FIELD(start_input_volts),
             FIELD(supply), FIELD(baseline), FIELD(last_readings), FIELD(history_error), FIELD(command),
             search_fields(field, value.search), FIELD(battery))
JETWATT_JSON(LiveRun, FIELD(kind), FIELD(plan), FIELD(phase), FIELD(phase_number), FIELD(phase_count), FIELD(step),
             FIELD(measured_seconds), FIELD(planned_seconds), FIELD(simulated), FIELD(budget_watts), FIELD(recent),
             FIELD(seconds_left))

std::string run_json(const RunResult& run) {
  Json json = run;
  json["kind"] = command_name(run.kind);
  return dump(json);
}

RunResult run_from_json(std::string_view text) {
  auto run = parse_json(text).get<RunResult>();
  read_kind_from_plan(run);
  return run;
}

std::string with_battery(std::string_view run, const BatteryResult& battery) {
  Json json = parse_json(run);
  json["battery"] = battery;
  return dump(json);
}

std::string live_json(const LiveRun& live) {
  return dump(live);
}

LiveRun live_from_json(std::string_view text) {
  return parse_json(text).get<LiveRun>();
}

std::string throttling_json(const Throttling& throttling) {
  Json json = Json::object();
  for (const auto& [cause, throttle] : throttling) {
    Json& entry = json[name(cause)] = throttle;
    entry["throttled"] = throttle.throttled();
  }
  return dump(json);
}

Throttling throttling_from_json(std::string_view text) {
  Throttling throttling;
  const Json json = parse_json(text);
  for (const auto& entry : json.items()) {
    Throttle& throttle = throttling[parse<Limiter>(entry.key())] = entry.value().get<Throttle>();
    throttle.undecided = entry.value().at("throttled").is_null();
    throttle.active = entry.value().at("throttled") == true;
  }
  return throttling;
}

std::string measured_costs_json(const MeasuredCosts& costs) {
  return dump(costs);
}

MeasuredCosts measured_costs_from_json(std::string_view text) {
  return parse_json(text).get<MeasuredCosts>();
}

std::string indented(std::string_view json) {
  return dump(parse_json(json), 2) + '\n';
}

}  // namespace jetwatt
