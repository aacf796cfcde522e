#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "workloads/gemm/trials.hpp"

namespace jetwatt::workloads {

struct Tuning {
  std::size_t fastest = 0;
  Tuned tuned;       // Its default is the first candidate that was screened.
  int rejected = 0;  // Candidates whose products were wrong, or differed from one another.
};

// The wall-clock time that a search may take.
double tuning_seconds(Tune tune, double product_seconds);

// Finds the fastest candidate whose products are right, and the same bit for bit. Many are screened briefly, and the
// best of them race. Screen the likeliest first: every tie goes to the earlier one.
class Tuner {
 public:
  // The candidates that run a screened one as the load would, the likeliest first.
  using Variants = std::function<std::vector<std::size_t>(std::size_t screened)>;

  explicit Tuner(Trials trials) : trials_(std::move(trials)), start_seconds_(trials_.now_seconds()) {}

  // Counted from construction.
  void allow(double seconds) { budget_seconds_ = seconds; }

  // False once this share of the time for screening is spent, unless no candidate has qualified yet. That time starts
  // after the first candidate, whose products may be far longer than the others' trials.
  bool may_screen(double share = 1) const;

  // The candidate makes one of so many `parts` of a product. Returns the time of a whole product if it qualifies.
  // Candidates of one `group` are alike, so every good group gets a place in the race.
  std::optional<double> screen(std::size_t candidate, std::size_t group = 0, double parts = 1);

  // The best candidate so far. Empty if none has qualified.
  std::optional<std::size_t> leader() const;

  // The candidates that are close to the best, the best first.
  std::vector<std::size_t> close_candidates() const;

  // Throws LoadError if no candidate qualifies.
  Tuning choose(const Variants& variants = [](std::size_t screened) { return std::vector{screened}; });

 private:
  struct Entry {
    Candidate candidate;
    std::size_t group = 0;
    double parts = 1;
    bool qualified = true;
    double ops_per_second = 0;
    double ops_per_cycle = 0;  // 0 if unknown.

    double whole_seconds() const { return parts * candidate.product_seconds(); }
  };

  // One variant of an entry, in the race.
  struct Place {
    std::size_t entry = 0;
    std::size_t variant = 0;
  };

  double spent_seconds() const { return trials_.now_seconds() - start_seconds_; }
  bool has_time_for(double seconds) const { return spent_seconds() + seconds <= budget_seconds_; }
  double turn_seconds() const;
  void reject(Entry& entry);
  bool is_right(Entry& entry);
  double merit_of(std::size_t index) const;
  std::vector<std::size_t> ranked_entries() const;
  std::size_t earliest_tied_with(std::size_t best, bool in_its_group) const;
  std::vector<std::size_t> finalists() const;
  std::vector<Place> wanted_places(const Variants& variants) const;
  std::size_t affordable_places(const std::vector<Place>& places) const;
  std::optional<Tuning> race_finalists(const Variants& variants);

  Trials trials_;
  double start_seconds_;
  double budget_seconds_ = 0;
  double first_screened_seconds_ = 0;
  std::vector<Entry> entries_;
  int rejected_ = 0;
};

}  // namespace jetwatt::workloads
