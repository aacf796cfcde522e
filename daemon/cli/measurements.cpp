// The commands that each run one fixed kind of measurement: bench, check, transfer and explain.

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/cli/running.hpp"
#include "daemon/os/log.hpp"
#include "daemon/store/history/run_reader.hpp"
#include "workloads/sweep.hpp"

namespace jetwatt::cli {
namespace {

int count_from(const Arguments& arguments, const char* option, int least, int most, int usual) {
  const auto parser = [&](std::string_view typed) { return config::parse_count(typed, least, most); };
  return static_cast<int>(arguments.get(option, parser).value_or(usual));
}

int bench(const Arguments& arguments) {
  Plan plan{.kind = RunKind::kBench, .name = "bench"};
  for (auto& loads : loads_from(arguments, {{"--precision", "all"}, {"--size", "small,medium"}})) {
    for (auto& load : loads) {
      load.warmup = count_from(arguments, "--warmup", 0, kMostIterations, 3);
      load.iterations = count_from(arguments, "--iterations", 1, kMostIterations, 10);
    }
    plan.phases.push_back({.name = phase_name(loads.front()),
                           .seconds = arguments.get("--duration", config::parse_seconds).value_or(5),
                           .loads = loads});
  }
  return execute(arguments, plan);
}

int check(const Arguments& arguments) {
  Plan plan{.kind = RunKind::kCheck, .name = "check"};
  for (auto& loads : loads_from(arguments, {{"--precision", "all"}, {"--size", "small"}, {"--tune", "off"}})) {
    for (auto& load : loads) load.audit = true;
    plan.phases.push_back({.name = name(loads.front().precision), .seconds = 0.5, .loads = loads});
  }
  return execute(arguments, plan);
}

workloads::TransferSweep sweep_from(const Arguments& arguments) {
  using namespace workloads;
  // A default gives way to what was typed.
  TransferSweep sweep;
  sweep.min_pow = count_from(arguments, "--min-pow", kLeastPow, kMostPow, sweep.min_pow);
  sweep.max_pow = count_from(arguments, "--max-pow", kLeastPow, kMostPow, std::max(sweep.max_pow, sweep.min_pow));
  sweep.reps = count_from(arguments, "--reps", kLeastReps, kMostReps, sweep.reps);
  sweep.outliers = count_from(arguments, "--outliers", 0, kMostReps, sweep.reps / 10);
  return sweep;
}

int transfer(const Arguments& arguments) {
  auto loads = loads_from(arguments).front();
  for (auto& load : loads) {
    load.kind = workloads::LoadKind::kTransfer;
    load.sweep = sweep_from(arguments);
  }
  const Plan plan{.kind = RunKind::kTransfer,
                  .name = "transfer",
                  .phases = {{.name = "round trips", .seconds = 1, .loads = loads}}};
  return execute(arguments, plan);
}

std::vector<RunResult> stored_sweeps(const config::Config& config) {
  try {
    return open_history(config).newest(20, name(RunKind::kModeSweep));
  } catch (const std::runtime_error& error) {
    log(Priority::kWarning, std::string("there will be no advice on power modes: ") + error.what());
    return {};
  }
}

int explain_gap(const Arguments& arguments) {
  const auto groups = loads_from(arguments);
  if (groups.size() != 1 || groups[0].size() != 1 || groups[0][0].gpu == kEveryGpu) {
    throw InputError("explain takes one precision, one size and one GPU: run it once for each");
  }
  Plan plan = explain_plan(groups[0][0], arguments.get("--duration", config::parse_seconds).value_or(10));
  plan.claimed_ops_per_second = arguments.get("--claimed", config::parse_rate);
  add_sparsity_experiments(plan);
  plan.swept_modes = swept_modes(stored_sweeps(arguments.config()), groups[0][0]);
  return execute(arguments, plan);
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Tabulate the rate, power and efficiency of matrix products, by default in every precision at the sizes "
          "small and medium",
          "jetwatt bench --precision fp16,bf16,int8 --size 2048,4096,8192",
          run_options({{"--warmup", "N", "How many untimed products each row begins with [3]"},
                       {"--iterations", "N", "How many products are then timed one by one, as the burst [10]"},
                       {"--duration", "TIME", "Measured time of the sustained load that follows the burst [5s]"},
                       detach_option()}),
          bench};
}

Command check_command() {
  auto options = run_options({}, {"--device", "--gpu", "--precision", "--size", "--tune"});
  std::ranges::find(options, "--tune", &Option::name)->help = "How hard to search for the fastest algorithm [off]";
  return {"check",
          "Test the sensors, the permissions and the power mode, and audit how each precision is really computed",
          "jetwatt check --precision fp32,tf32", options, check};
}

Command transfer_command() {
  return {"transfer", "Time copies between host and GPU by size and kind of memory",
          "jetwatt transfer --min-pow 10 --max-pow 24 --reps 50",
          run_options({{"--min-pow", "N", "The smallest payload is 2^N bytes, from 4 to 30 [4]"},
                       {"--max-pow", "N", "The largest payload is 2^N bytes [27]"},
                       {"--reps", "N", "Timed copies of each size, from 2 to 1000 [20]"},
                       {"--outliers", "N", "How many of the slowest copies of each size are left out [a tenth]"}},
                      {"--gpu"}),
          transfer};
}

Command explain_command() {
  return {"explain", "Find out why this board is below its datasheet, and where the watts go",
          "jetwatt explain --claimed 7.9T --script advice.py",
          run_options({{"--precision", "NAME",
                        "The precision to explain: fp32, tf32, fp16, fp16-acc16, bf16, int8 or fp8 [fp16]"},
                       {"--claimed", "RATE",
                        "A rate that you measured or NVIDIA advertises, such as 7.9T, to set beside the measured one"},
                       {"--duration", "TIME", "Measured time of each experiment [10s]"},
                       script_option(),
                       detach_option()},
                      {"--gpu", "--size", "--tune"}),
          explain_gap};
}

}  // namespace jetwatt::cli
