#pragma once

#include <deque>
#include <limits>
#include <map>
#include <vector>

#include "tests/sim/physics/boards.hpp"
#include "tests/sim/physics/plant.hpp"
#include "tests/sim/physics/protection.hpp"
#include "workloads/engine.hpp"

namespace jetwatt::sim {

struct Finished {
  int id = 0;
  workloads::Batch batch;  // Stamped in the machine's time.
};

// A board that works through queued batches, in virtual time. Loads on the same device share it equally.
class Machine {
 public:
  explicit Machine(const Parameters& parameters, double start_seconds = 0);

  // Throws LoadError for a load that the board cannot take. An id is not negative.
  workloads::Ready open(int id, const workloads::Load& load);
  // An application, whose products are frames. Returns the time of one frame at the present caps.
  double open_application(int id, const Frame& frame = {});
  void submit(int id, int products);
  // Drops whatever the load has queued.
  void close(int id);

  // As `nvpmodel -m`: it sets the caps, and lowers the CPU's and GPU's floors, but leaves a pinned memory clock where
  // it is. Throws std::runtime_error, and changes nothing, for a mode that does not exist or that needs a reboot.
  void set_mode(int id);
  // Holds all three clocks at their caps, or leaves them to their governors.
  void set_pinned(bool pinned);
  // Sets the caps that are given, rounded as the drivers do: the CPU's and GPU's down, and the memory's up. A pinned
  // clock stays pinned, at its new cap.
  void set_caps(std::optional<double> cpu_hertz, std::optional<double> gpu_hertz, std::optional<double> emc_hertz);
  // Takes the limits as they are, without rounding.
  void set_limits(const ClockLimits& limits);
  const ClockLimits& limits() const { return limits_; }
  // The mode that was last set, whatever the limits are now.
  PowerMode mode() const { return modes_of(parameters_.module).at(parameters_.declared_mode); }
  double emc_hertz() const;

  std::vector<Finished> step(double seconds);
  double now_seconds() const { return now_seconds_; }
  // Infinite if no batch is going to end.
  double seconds_to_next_finish() const;
  Sensed sense();

 private:
  struct Queued {
    int products = 0;
    double left_products = 0;
    double busy_seconds = 0;
    double cycles = 0;
  };
  struct Job {
    workloads::Load load;
    std::optional<Frame> frame;  // Of an application. Its load then only names the device.
    // At the set clock: outside an alarm's event, and in one of each kind.
    Cost free;
    Cost over_current;
    Cost under_voltage;
    double products_per_second = 0;
    std::deque<Queued> queue;
    double busy_seconds = 0;
  };

  // Starts or stops the application's work, if it is time to.
  void switch_application();
  double core_busy_ratio(std::size_t core) const;
  void run_cores(double seconds);
  double rival_share() const;
  double share_of(const Job& job) const;
  bool suffers(const Job& job, Fault fault) const;
  bool hung(const Job& job) const;
  void price(Job& job) const;
  Activity activity_at(Cost Job::*cost) const;
  // Finds the cut, the activity and each job's speed. They hold until a job or the clock changes.
  void balance();
  void run(double seconds);
  void collect(std::vector<Finished>& finished);

  Parameters parameters_;  // With the clocks that work runs at now.
  ClockLimits limits_;
  Plant plant_;
  ClockControl control_;
  AlarmCounters alarms_;
  std::mt19937_64 random_;
  double start_seconds_;
  double now_seconds_;
  double application_switch_seconds_ = std::numeric_limits<double>::infinity();
  double last_work_seconds_ = -std::numeric_limits<double>::infinity();
  std::vector<double> core_busy_seconds_;
  std::map<int, Job> jobs_;
  Cut cut_;
  Activity activity_;
};

}  // namespace jetwatt::sim
