#pragma once

#include <functional>
#include <list>

#include "tests/sim/live_file.hpp"
#include "tests/sim/physics/plant.hpp"
#include "tests/support/board_tree.hpp"

namespace jetwatt::sim {

// The files of a board that is marked as simulated. They are fit to read after the first `show`. ClockFiles
// has those of the clocks.
class LiveTree {
 public:
  LiveTree(const Parameters& parameters, const std::filesystem::path& root);

  void show(const Sensed& sensed);

 private:
  using Value = std::function<double(const Sensed&)>;
  struct Entry {
    Entry(const std::filesystem::path& path, Value source) : file(path), value(std::move(source)) {}
    LiveFile file;
    Value value;
  };

  void show_cores(const Sensed& sensed);

  testing::Board board_;
  std::list<Entry> entries_;
  double cores_due_seconds_ = 0;
};

}  // namespace jetwatt::sim
