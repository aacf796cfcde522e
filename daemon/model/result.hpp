#pragma once

// A run as it is printed and stored. The member names are the JSON keys, which are released: add, never rename.

#include <map>
#include <string>
#include <variant>

#include "daemon/model/board.hpp"
#include "daemon/model/diagnosis.hpp"
#include "daemon/model/host.hpp"
#include "daemon/model/latency.hpp"
#include "daemon/model/note.hpp"
#include "daemon/model/plan.hpp"
#include "daemon/model/spikes.hpp"
#include "daemon/model/trace.hpp"
#include "workloads/counter_protocol.hpp"
#include "workloads/protocol.hpp"

namespace jetwatt {

JETWATT_ENUM(Verdict, "verdict", kPass, kFail, kInconclusive, kSkipped, kAborted, kInterrupted)

struct Statistic {
  std::optional<double> mean;
  std::optional<double> min;
  std::optional<double> max;
  double coverage = 0;  // The share of the window in which the quantity was known.
};

// What a workload achieved, or all of a phase's workloads together.
struct Throughput {
  std::uint64_t products = 0;
  std::uint64_t products_verified = 0;
  std::uint64_t products_wrong = 0;
  std::optional<double> ops_per_second;
  std::optional<double> ops_per_joule;
  // Of the first workload, in a phase.
  std::optional<double> peak_ops_per_second;  // With the active SMs at the clock's cap.
  std::optional<double> counted_clock_hertz;
  std::optional<Limiter> limiter;
};

// A payload size at which one path of a transfer sweep is clearly slower than at the size before.
struct Cliff {
  std::string direction;
  std::string memory;
  std::int64_t from_bytes = 0;
  std::int64_t to_bytes = 0;
  double from_bytes_per_second = 0;
  double to_bytes_per_second = 0;
};

struct GemmDetails {
  workloads::Shape shape;
  std::optional<std::string> layout;
  std::optional<workloads::Block> block;       // Empty if each product was made whole.
  std::optional<double> burst_ops_per_second;  // From the median of `timing`.
  std::optional<workloads::Tuned> tuned;
  std::optional<workloads::Timing> timing;
  std::optional<workloads::Audit> audit;
};

struct BandwidthDetails {};
struct MmaDetails {};
struct SparseMmaDetails {};

struct TransferDetails {
  std::vector<workloads::Transfer> transfers;
  std::vector<Cliff> cliffs;
};

// The user's own program.
struct ProgramDetails {
  std::map<std::string, std::string> framework_remedies;  // For the limiter, by framework: "PyTorch".
};

// In the order of LoadKind, and then the work that is no load of jetwatt's.
using WorkloadDetails =
    std::variant<GemmDetails, BandwidthDetails, MmaDetails, TransferDetails, SparseMmaDetails, ProgramDetails>;

WorkloadDetails details_for(workloads::LoadKind kind);

// In JSON the details lie beside the other members, and those of the other kinds are null or empty.
struct WorkloadResult : Throughput {
  workloads::DeviceId device;
  WorkloadDetails details;
  workloads::Precision precision = workloads::Precision::kFp16;
  workloads::Data data = workloads::Data::kNormal;
  std::optional<workloads::Hardware> hardware;
  std::optional<std::string> accumulator;
  std::optional<std::string> algorithm;
  double product_operations = 0;  // Of one iteration.
  double product_bytes = 0;       // The least that one iteration reads and writes.
  std::optional<double> clock_cap_hertz;
  std::optional<double> busy_ratio;
  std::optional<double> peak_ratio;
  std::optional<double> preempted_ratio;   // As in workloads::Ready.
  std::optional<double> bytes_per_second;  // Of a load that only moves data.
  std::optional<double> ops_per_byte;
  std::optional<Gap> gap;
  std::optional<Diagnosis> diagnosis;

  // Null for the user's own program.
  bool is_sparse() const { return std::holds_alternative<SparseMmaDetails>(details); }
  const workloads::LoadType* load() const;
  bool computes() const { return load() == nullptr || load()->computes; }
  // Each is null for any other kind.
  const GemmDetails* gemm() const { return std::get_if<GemmDetails>(&details); }
  const TransferDetails* transfer() const { return std::get_if<TransferDetails>(&details); }
  const ProgramDetails* program() const { return std::get_if<ProgramDetails>(&details); }
  // "products" for a GEMM.
  const char* iterations_name() const { return load() != nullptr ? load()->iterations : "iterations"; }
};

// How well a phase kept to its power target.
struct HoldResult {
  double target_watts = 0;
  std::optional<double> settle_seconds;  // From the load's start to the window's.
  std::optional<OutOfReach> out_of_reach;
  std::optional<double> error_ratio;    // Of the mean.
  std::optional<double> in_band_ratio;  // The share of all 5 s windows whose mean is within 5 %.
};

// Where the hottest zone's temperature was heading.
struct ThermalResult {
  bool plateau = false;
  double last_celsius = 0;
  std::optional<double> celsius_per_minute;  // Over the last 3 min, or the last fifth if that is longer.
  std::optional<double> time_constant_seconds;
  std::optional<double> final_celsius;  // Reached, or projected: the likeliest value.
  // The range that holds it. Margins and verdicts use the high end.
  std::optional<double> final_low_celsius;
  std::optional<double> final_high_celsius;
  // Until the plateau is reached: the high end if the enclosure is slower than the range allows for.
  std::optional<double> slow_enclosure_celsius;
  std::optional<double> watts;                // The module's power that the final temperature is of.
  std::optional<double> seconds_to_throttle;  // From the start of the window; empty if it never would.
  std::optional<double> celsius_per_watt;
  std::optional<double> highest_ambient_celsius;
  std::optional<std::string> refusal;  // Why there is no projection.
};

// The input's voltage against its current, over a whole run.
struct SupplyResult {
  std::optional<double> ohms;
  std::optional<double> ohms_error;  // One standard error, or what the voltage's step leaves open.
  std::optional<double> open_circuit_volts;
  std::optional<std::string> refusal;
};

// A run against the baseline of its plan.
struct BaselineResult {
  std::int64_t id = 0;
  std::optional<std::string> file;       // If it came from one. `id` is then from the history that the run was made in.
  std::optional<double> ratio;           // Of the rates. Empty unless they are alike.
  std::vector<std::string> differences;  // What is not alike.
};

// Why a phase's readings of a quantity can pass no check, and give no figure.
struct Doubts {
  std::optional<std::string> power;
  std::optional<std::string> voltage;
  std::optional<std::string> temperature;
  std::optional<std::string> throttling;
  std::optional<std::string> load;  // It stood still for much of the phase, which spoils every other reading.
};

// The extremes of the sound readings of a quantity that is in doubt. They are no figures and are not in JSON, but they
// can still fail a check.
struct SoundExtremes {
  std::optional<double> highest_watts;
  std::optional<double> highest_current_ratio;
  std::optional<double> lowest_volts;
};

// How far a `cool` phase got.
struct CoolResult {
  double target_celsius = 0;
  std::optional<double> last_celsius;
  bool reached = false;
};

struct WorkingSpan {
  double start_seconds = 0;  // Since the run began.
  double end_seconds = 0;
};

// What the GPU's hardware counters saw in the working part of a program. The shares are of all of that time.
struct GpuResult : workloads::CounterValues {
  std::optional<double> tensor_ops_per_second;  // In the precision of the phase's workload, padding included.
  double start_up_seconds = 0;
  double working_seconds = 0;
  double idle_seconds = 0;  // After the start-up.
  std::vector<WorkingSpan> working;
  // How much of the working part the counters were read for. With none, `busy_ratio` is the driver's load.
  double counted_seconds = 0;
};

// The items of one name that the user's program counted, such as frames or tokens.
struct CountResult {
  double count = 0;
  std::optional<double> per_second;
  std::optional<double> joules_each;
  std::optional<double> joules_each_above_idle;
  double seconds = 0;  // The span that those three figures are of.
  std::optional<double> idle_watts;
  std::optional<std::string> refusal;              // Why there is no rate.
  std::optional<double> seconds_after_last_count;  // If the span goes from count to count.
  std::optional<double> longest_gap_seconds;       // Between two counts.
  // Before the first count or after the last, whichever is longer. Only of a program that ran before and after.
  std::optional<double> edge_silence_seconds;
};

// A program's figures without its start-up and its long pauses.
struct WorkingPart {
  double seconds = 0;
  std::optional<double> module_power_watts;
  std::optional<double> module_energy_joules;
  std::optional<double> throttled_seconds;
};

// An outside rhythm that the user's program follows, such as a camera's.
struct Pace {
  std::optional<std::string> item;  // The count that shows it. Without one, the GPU's bursts of work do.
  double per_second = 0;
  double missed_ratio = 0;     // The share of its periods in which nothing was done.
  double stalled_seconds = 0;  // For which nothing was counted at the end, if that is more than an exit takes.
  std::optional<double> headroom_ratio;  // The share of the time that the busier of the CPU and the GPU has to spare.
  // Another count, which is steady but runs free of this rhythm, as a stage does behind a queue that drops frames.
  std::optional<std::string> free_item;
  std::optional<double> free_per_second;
};

struct PhaseResult : Throughput {
  std::string name;
  double start_seconds = 0;  // Of the window, since the run began.
  double seconds = 0;
  bool settled = false;         // False if the run ended first: the figures then cover set-up and settling.
  std::optional<Note> skipped;  // Why the device cannot run this phase.
  std::vector<WorkloadResult> workloads;
  std::optional<Budget> budget;
  std::optional<HoldResult> hold;
  Conditions conditions;
  Statistic module_power_watts;
  std::optional<double> module_energy_joules;
  std::optional<double> unmetered_power_watts;
  std::map<std::string, Statistic> rails;
  std::map<std::string, Statistic> temperature_celsius;
  Statistic input_volts;
  Statistic input_amperes;
  Statistic current_limit_ratio;
  // When the module's power and the hottest zone first reached their maximum, in seconds after the run's timestamp.
  std::optional<double> peak_power_at_seconds;
  std::optional<double> peak_temperature_at_seconds;
  std::optional<double> throttled_seconds;  // By heat or the supply. A driver's power limit is normal regulation.
  std::optional<double> sag_ratio;          // The rate lost from the first minute to the last.
  std::optional<ThermalResult> thermal;
  std::map<std::string, double> throttled_seconds_by_cause;  // By limiter. Causes can overlap.
  std::optional<double> last_ops_per_second;                 // Of the first load, in the last minute or third.
  bool ended_early = false;                                  // The run ended before the phase's time was up.
  double stalled_seconds = 0;                                // The longest that a load stood still, in all.
  std::optional<CoolResult> cool;
  Doubts doubts;
  SoundExtremes sound_extremes;
  std::vector<BoardLimit> board_limits;
  std::optional<EventCostFit> event_cost;
  std::optional<LossSource> throttled_source;  // Set if alarms, not counted cycles, gave some of the time throttled.
  std::optional<GpuResult> gpu;
  std::optional<WorkingPart> working;
  std::optional<std::string> answer;   // Of a program, in one sentence: the culprit, its share, and what to do.
  std::optional<std::string> culprit;  // The thread, kernel, copy or call that the answer names.
  std::optional<Pace> pace;
  std::optional<HostResult> host;
  std::optional<TraceResult> trace;
  std::map<std::string, CountResult> counts;
  std::map<std::string, TimerResult> timers;
  std::vector<SpikeResult> spikes;
  std::optional<int> exit_status;  // Of the user's command in a plan, a sweep or a search, unless jetwatt ended it.
  bool ran_command = false;        // In a plan, in place of a load.
  // Of a search: the caps in force. Where one did not take effect, it is what the clock had instead.
  std::optional<ClockCaps> caps;

  // For a run whose timestamp moves this much later.
  void count_peaks_from(double later_seconds);
  bool is_loaded() const { return products > 0 || ran_command; }
  // The most numerous of the names that have a rate and count work that was done.
  std::optional<std::string> main_item() const;
  // The mean power, but without a program's start-up, which must not bring it under a budget.
  std::optional<double> watts_at_work() const;
  // The highest temperature and the best coverage of the chip's zones, since single zones drop out in normal use.
  Statistic all_zones() const;
  // That highest temperature as a figure, which is unknown if the temperatures are in doubt.
  std::optional<double> highest_celsius() const { return doubts.temperature ? std::nullopt : all_zones().max; }
};

// What throttled a phase and for how long, as "over-current" and seconds. Causes can overlap.
std::map<std::string, double> throttle_causes(const PhaseResult& phase);

struct BoardSummary {
  std::optional<std::string> model;
  std::optional<std::string> module;
  std::optional<std::string> l4t;
  std::optional<std::string> jetpack;
  std::optional<std::string> boot_id;
  std::optional<std::string> power_mode;
  std::optional<bool> clocks_pinned;
  std::optional<std::string> fan_profile;
  std::map<std::string, std::string> rail_parents;
  std::vector<std::string> module_rails;
};

// What a check found. The check's name tells programs what it is about, so plain text needs no code of its own.
struct CheckNote : Note {
  CheckNote(std::string public_text = {}) : Note("check", std::move(public_text)) {}
  CheckNote(const char* public_text) : CheckNote(std::string(public_text)) {}
  CheckNote(Note note) : Note(std::move(note)) {}
};

// One thing that a run was judged on.
struct CheckResult {
  std::string name;
  Verdict verdict = Verdict::kPass;  // Pass, fail, inconclusive, or skipped where it does not apply.
  CheckNote detail;                  // Unless it passed, with the remedy.
  // Of a plan's check, in the phase that came nearest to the limit. A negative margin fails.
  std::optional<std::string> phase;
  std::optional<Unit> unit;
  std::optional<double> limit;
  std::optional<double> value;
  std::optional<double> margin;
  std::optional<double> fitting_watts;  // Of `min_safe_ambient`: the most power that would meet it.
};

// The last sample of an interrupted run.
struct LastReadings {
  double end_seconds = 0;  // Since the run began.
  std::optional<double> input_volts;
  std::optional<double> lowest_input_volts;
  std::optional<double> input_amperes;
  std::optional<double> highest_input_amperes;
  std::optional<double> module_power_watts;
  std::map<std::string, double> temperature_celsius;
};

// The user's own program, in a run of `exec`.
struct CommandResult {
  std::string line;  // Quoted as for a shell, and only ever shown.
  std::optional<int> exit_status;
  std::optional<double> operations;  // As the user gave them.
  std::optional<double> gpu_load_ratio;
  std::optional<double> cuda_core_ops_per_second;  // The most that the GPU can do without tensor cores.
  std::optional<double> over_current_events;
  std::optional<double> under_voltage_events;
  std::optional<bool> completed;  // It exited with 0 by itself, and was recorded in one stretch.
  bool traced = false;
};

// In JSON, `optimum` and `trials` are keys of the run itself.
struct SearchResult : SearchFindings {
  SearchGoal goal;
  std::optional<std::string> item;  // What a program's rates count. Without one, they are runs of the whole command.
  bool original_pinned = false;
  // The optimum's figures over those of the original setting.
  std::optional<double> rate_ratio;
  std::optional<double> power_ratio;
  std::vector<Trial> trials;
};

// How long a battery would feed the module alone. It is worked out when a run is printed, and never stored.
struct BatteryResult {
  double watt_hours = 0;
  std::optional<double> watts;
  std::optional<double> hours;
};

struct RunResult {
  int schema = 1;
  std::optional<std::int64_t> id;  // Empty if the run is not in the history.
  RunKind kind = RunKind::kSoak;
  std::string plan;
  std::optional<std::string> label;  // The unit, enclosure or build under test, as the user named it.
  std::optional<std::string> host;   // The machine that made the readings, which an imported log does not name.
  std::optional<Verdict> verdict;
  std::vector<Note> reasons;  // Why the verdict is not a pass.
  std::vector<Note> notes;    // What else a reader should know.
  bool simulated = false;
  std::string version;
  double start_timestamp_seconds = 0;
  double seconds = 0;
  std::optional<bool> board_restarted;  // Set on an interrupted run.
  std::uint64_t samples_dropped = 0;
  BoardSummary board;
  std::vector<PhaseResult> phases;
  std::vector<CheckResult> checks;
  std::optional<Explanation> explanation;
  Curve curve;
  std::optional<SearchResult> search;
  std::optional<BatteryResult> battery;
  std::optional<CommandResult> command;
  std::optional<double> start_input_volts;  // Before the run's own work.
  std::optional<SupplyResult> supply;
  std::optional<BaselineResult> baseline;
  std::optional<LastReadings> last_readings;
  std::optional<std::string> history_error;  // Why the history could not be read or written.

  // The phase that stands for the run in lists and metrics: the last trial of a search's answer, or the last phase that
  // did work; failing that, a curve's best, or the last one.
  const PhaseResult* main_phase() const;
  std::optional<double> ambient_celsius() const;
  // Of the phases and of the run's start. It stands for the supply without a load, unless there is this doubt.
  std::optional<double> highest_input_volts() const;
  std::optional<std::string> doubt_about_highest_volts() const;
};

// A run under way.
struct LiveRun {
  RunKind kind = RunKind::kSoak;
  std::string plan;
  std::string phase;
  std::size_t phase_number = 0;  // From 1.
  std::size_t phase_count = 0;
  std::string step;  // "tuning 3/8", "settling"; empty while measuring.
  double measured_seconds = 0;
  double planned_seconds = 0;
  std::optional<double> seconds_left;  // Of a search that uses all its trials.
  bool simulated = false;
  std::optional<double> budget_watts;  // As the user gave it.
  std::optional<PhaseResult> recent;   // The last few seconds.
};

std::string version();
std::optional<std::string> host_name();

}  // namespace jetwatt
