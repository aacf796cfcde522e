#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "workloads/engine.hpp"

namespace jetwatt::workloads {

// One batch of checked products.
struct Products {
  std::vector<std::uint64_t> checksums;
  double operations = 0;  // Of them all.
  double seconds = 0;     // On the device, checks included.
  double cycles = 0;      // As in Batch.
  double cycle_seconds = 0;

  double product_seconds() const { return seconds / static_cast<double>(checksums.size()); }
  std::int64_t matching(std::uint64_t checksum) const {
    return std::count(checksums.begin(), checksums.end(), checksum);
  }
};

// What the tuner needs of a device. Candidates are the caller's numbers.
struct Trials {
  // Runs from 1 to kLargestBatch products, and waits for them. Empty if the library will not launch the candidate.
  std::function<std::optional<Products>(std::size_t candidate, int products)> run;
  // Whether its product agrees with the fp64 reference.
  std::function<bool(std::size_t candidate)> is_right;
  std::function<void(const std::string& step)> announce;
  std::function<double()> now_seconds = monotonic_seconds;
};

struct Tuning {
  std::size_t fastest = 0;
  Tuned tuned;       // Its default is the first candidate that was screened.
  int rejected = 0;  // Candidates whose products were wrong, or differed from one another.
};

// The wall-clock time that a search may take.
double tuning_seconds(Tune tune, double product_seconds);

// Finds the fastest candidate whose products are right, and the same bit for bit. Many are screened briefly, then the
// best of them race in turns.
class Tuner {
 public:
  explicit Tuner(Trials trials) : trials_(std::move(trials)), start_seconds_(trials_.now_seconds()) {}

  // Counted from construction.
  void allow(double seconds) { budget_seconds_ = seconds; }

  // False once this share of the time for screening is spent, unless no candidate has qualified yet.
  bool may_screen(double share = 1) const;

  // Returns the time of a product if the candidate qualifies. One that is `seeded` has first claim to a place in the
  // race, after the leaders.
  std::optional<double> screen(std::size_t candidate, bool seeded = false);

  // Those that are close enough to win, the best first.
  std::vector<std::size_t> contenders() const;

  // Throws LoadError if no candidate qualifies.
  Tuning race();

 private:
  struct Entry {
    std::size_t candidate = 0;
    std::uint64_t checksum = 0;
    bool seeded = false;
    bool qualified = true;
    double product_seconds = 0;
    double ops_per_second = 0;
    double ops_per_cycle = 0;  // While it was screened; 0 if unknown.
  };

  double spent_seconds() const { return trials_.now_seconds() - start_seconds_; }
  std::vector<std::size_t> ranked_entries() const;
  std::vector<Entry*> starting_field(std::size_t places);
  bool run_turn(Entry& entry, double seconds);
  void run_heat(std::vector<Entry*>& field, double seconds);
  void run_heats(std::vector<Entry*>& field);

  Trials trials_;
  double start_seconds_;
  double budget_seconds_ = 0;
  std::vector<Entry> entries_;
  int screened_ = 0;
  int rejected_ = 0;
};

}  // namespace jetwatt::workloads
