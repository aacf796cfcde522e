#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "workloads/protocol.hpp"

namespace jetwatt::workloads {

// Becomes a Failure of its kind. Any other exception from an engine is a kFault.
class LoadError : public std::runtime_error {
 public:
  LoadError(FailureKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  FailureKind kind() const { return kind_; }

 private:
  FailureKind kind_;
};

inline LoadError wrong_result(const std::string& what) {
  return {FailureKind::kWrongResult, what + ". Check the power supply and the cooling, and undo any overclocking"};
}

// On Linux, steady_clock is CLOCK_MONOTONIC, which the supervisor shares.
inline double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// No batch is larger, so that two of them fit CUDA's launch queue: a launch into a full queue spins.
constexpr int kLargestBatch = 128;
constexpr int kBatchesInFlight = 2;

// The outcome of one batch alone, not running totals.
struct Batch {
  std::uint64_t verified = 0;
  std::uint64_t wrong = 0;
  double end_seconds = 0;  // monotonic_seconds() at the end of its last iteration.
  double busy_seconds = 0;
  double cycles = 0;  // As in Progress. Both are 0 where cycles cannot be counted.
  double cycle_seconds = 0;
};

// A batch as the device finished it, before its checksums are compared with the right one.
struct RawBatch {
  std::vector<std::uint64_t> checksums;  // One for each iteration.
  double operations = 0;                 // Of all its iterations.
  double seconds = 0;                    // On the device, checks included.
  double cycles = 0;                     // As in Batch.
  double cycle_seconds = 0;
  bool checks_trail = false;  // Each checksum is of the iteration before, so the first is from an earlier batch.

  double iteration_seconds() const { return seconds / static_cast<double>(checksums.size()); }
  std::int64_t matching(std::uint64_t right) const { return std::count(checksums.begin(), checksums.end(), right); }
  Batch checked(std::uint64_t right) const {
    const auto verified = static_cast<std::uint64_t>(matching(right));
    return {verified, checksums.size() - verified, monotonic_seconds(), seconds, cycles, cycle_seconds};
  }
};

using Announce = std::function<void(const Preparing&)>;

// Runs the checked iterations of a load on one device. All calls come from one thread, and the process may end inside
// any of them.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  // Called once, first. Announces each slow step, and ends with a first iteration that is known to be right.
  virtual Ready prepare(const Announce& announce) = 0;

  // Queues a batch without waiting for it. At most kBatchesInFlight are uncollected.
  virtual void submit(int iterations) = 0;

  // Waits for the oldest uncollected batch. An engine without a queue of its own does the work here.
  virtual Batch collect() = 0;
};

// The load's dimensions and GPU number are in range. May throw LoadError.
using EngineFactory = std::function<std::unique_ptr<Engine>(const Start&)>;

}  // namespace jetwatt::workloads
