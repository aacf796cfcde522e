#pragma once

// What each of the user's items costs in time and energy. Items, time and energy always come from the same span.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {

using ItemCosts = std::map<std::string, CountResult>;  // By name.

// What is known of the work behind a window's counts. By default nothing is: it may have begun before the window, and
// go on after it.
struct ItemScope {
  bool of_command = false;     // The counts are those of one command, whose start-up and end are to be left out.
  bool whole_command = false;  // The window is all of that command, and it did all of its work.
  Items declared;              // All that the command did, as the user says. These replace any counts.
  std::vector<std::string> counted_once_each;  // As in ProgramEnded.
  std::optional<std::string> refusal;          // Why the window's time is not the work's.
};

// Follows the counts of consecutive sound samples, in bounded memory. A count says that its items were done since the
// count before. So a span from one count to another holds just the items that its time and energy paid for, as long as
// no work was under way at its start that is counted later.
class ItemMeter {
 public:
  void add(const Sample& sample);
  // `window` is the sound window of those samples.
  ItemCosts results(const Sample& window, const ItemScope& scope) const;
  // The names that have a rate now: from count to count while counts keep coming, and 0 once they have stopped.
  ItemCosts current_results(const Sample& window) const;

 private:
  // Running totals, so that a span is a subtraction.
  struct Totals {
    double seconds = 0;
    double read_seconds = 0;  // Those in which the power was read, and `joules` were used.
    double joules = 0;
    double items = 0;
    double counts = 0;

    void add(const Totals& more, double factor = 1);
  };
  // Where a span may begin, as values of `between_counts`.
  struct Start {
    Totals at;
    std::optional<Totals> settled;  // At the first count by which the power sensor has caught up with the work.
  };
  struct Name {
    double items = 0;
    double largest_count = 0;
    double first_seconds = 0;  // From the window's start to the first count.
    double longest_gap_seconds = 0;
    // Of the longest gap: `between_counts` before and after it, the time of its end, and the longest gap since.
    Totals before_longest;
    Start after_longest;
    double longest_end_seconds = 0;
    double longest_since_seconds = 0;
    std::size_t piece = 0;  // Of the last count.
    Totals at_last_count;
    Totals between_counts;
    std::vector<Start> starts;  // Wherever a gap followed that was long against all before it.
  };

  void add_gaps(const Sample& sample);
  void count(const std::string& item, double items, const Totals& at);
  // How long nothing was counted at the window's start or its end, whichever is longer.
  double longest_silent_edge(const Name& name) const;
  // Empty unless the counts show how the work went on.
  std::optional<CountResult> count_to_count(const Name& name, const Sample& window, bool of_command) const;
  CountResult result_of(const std::string& item, const Name& name, const Sample& window, const ItemScope& scope) const;

  std::map<std::string, Name> names_;
  Latency gaps_;  // From the times of sending, which are finer than the moments that `Name` follows.
  Totals totals_;
  double end_seconds_ = 0;
  std::size_t piece_ = 0;  // Each gap in the samples begins another.
};

// Keeps what the function below needs of the samples of the latest two minutes.
void keep_for_item_costs(std::deque<Sample>& samples, const Sample& sample);
// Every name in the latest samples, each with its figures from the shortest of them that give it a rate.
ItemCosts current_item_costs(const std::deque<Sample>& samples);

}  // namespace jetwatt
