#pragma once

#include <map>

#include "tests/sim/clock_files.hpp"
#include "tests/sim/descriptor.hpp"
#include "tests/sim/live_tree.hpp"
#include "tests/sim/physics/machine.hpp"

namespace jetwatt::sim {

// Keeps a Machine in step with the real clock, shows it under `root`, and takes its work from simulated workers
// and applications.
class LiveBoard {
 public:
  LiveBoard(const Parameters& parameters, const std::filesystem::path& root);

  // Returns when `descriptor` can be read.
  void run_until_readable(int descriptor);

 private:
  struct Worker {
    Descriptor link;
    bool admitted = false;
  };

  void catch_up();
  // These return false if the worker is done with.
  bool admit(Worker& worker);
  bool admit_load(const Worker& worker, const std::string& line);
  bool admit_application(const Worker& worker, const Frame& frame);
  bool take_batch(const Worker& worker);

  Machine machine_;
  LiveTree tree_;
  ClockFiles clocks_;
  Descriptor listener_;
  std::map<int, Worker> workers_;  // By descriptor, which is also the load's id.
};

}  // namespace jetwatt::sim
