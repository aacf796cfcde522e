#pragma once

#include "daemon/analysis/wear/wear_watch.hpp"
#include "daemon/model/event.hpp"
#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt::metrics {

// Each plan name adds series, so only the most recent names are kept.
constexpr std::size_t kMostPlans = 32;

// What the metrics remember of runs.
struct RunTotals {
  struct Gemm {
    double operations = 0;
    double wrong_products = 0;
  };
  struct LastRun {
    std::optional<Verdict> verdict;
    double end_timestamp_seconds = 0;
    std::optional<double> ops_per_second;
    std::optional<double> ops_per_joule;
    std::optional<double> baseline_ratio;
    std::optional<bool> board_restarted;
  };
  struct PlanRuns {
    std::string name;
    std::map<Verdict, double> counts;
    std::optional<LastRun> last;
  };

  // The usual devices' counters exist from the start, so that an alert sees the first wrong product as a rise.
  RunTotals();

  void add_work(const Sample& sample, const PhaseResult& loads);
  PlanRuns& plan(const std::string& name);
  void count_run(const RunResult& run);
  void remember_run(const RunResult& run);

  std::map<std::pair<std::string, workloads::Precision>, Gemm> gemm;  // By device and precision.
  std::vector<PlanRuns> plans;                                        // The most recent last.
};

// What only a running jetwatt knows.
struct Watched {
  std::optional<RecorderHealth> recorder;
  Throttling throttling;
  Tally tally;
  Latency recent;
  std::optional<FanWear> fan_wear;
  std::optional<SupplyWear> supply_wear;
};

// One scrape in Prometheus's text format.
std::string exposition(const Board& board, std::optional<double> user_budget_watts, const RunTotals& totals,
                       const std::optional<LiveRun>& live, const Watched& watched = {});

}  // namespace jetwatt::metrics
