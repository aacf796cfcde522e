#pragma once

#include <utility>
#include <vector>

#include "daemon/model/sample.hpp"
#include "daemon/model/time.hpp"

namespace jetwatt {

// Keeps a running total of every channel, from which any number of subscribers cut samples, each when it likes.
// It has no clock or thread: the sensors, an imported log or a test feed it.
class Recording {
 public:
  class Subscription;

  // The readings stand until the next ones, but no longer than `valid_for`. The rest of a gap is unknown.
  void observe(Instant at, const Board& board, Seconds valid_for = Seconds(1));

 private:
  struct Total {
    double sum = 0;
    double seconds = 0;
  };
  // One channel, or one label of it.
  struct Series {
    const Channel* channel;
    std::string label;
    std::optional<double> value;
    Total total;
  };

  std::size_t place_of(const Channel& channel, const std::string& label, std::size_t guess);
  // `at` may lie a little before the last readings, as a worker's time stamp does.
  Total total_at(const Series& series, Instant at) const;

  std::vector<Series> series_;
  std::vector<Subscription*> subscriptions_;
  Instant observed_;
  Seconds valid_for_{0};
};

class Recording::Subscription {
 public:
  // The recording must outlive it. The user's budget, if there is one, replaces the board's in the samples.
  Subscription(Recording& recording, Instant start, std::optional<double> user_budget_watts = std::nullopt);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription();

  // The sample from the last cut until `at`.
  Sample cut(Instant at);
  // Drops what came before `at`, and counts the samples' time from there. Returns how much later that is.
  Seconds restart(Instant at) {
    cut(at);
    return last_cut_ - std::exchange(start_, last_cut_);
  }
  Instant start() const { return start_; }
  Instant last_cut() const { return last_cut_; }

 private:
  friend class Recording;
  struct Mark {
    Total total;  // At the last cut.
    std::optional<double> min;
    std::optional<double> max;
  };

  void note_extremes();

  Recording& recording_;
  Instant start_;
  Instant last_cut_;
  std::optional<double> user_budget_watts_;
  std::vector<Mark> marks_;  // One for each series.
};

}  // namespace jetwatt
