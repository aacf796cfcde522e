#include "daemon/store/history/background_writer.hpp"

#include <condition_variable>
#include <utility>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/os/threads.hpp"
#include "daemon/store/history/run_writer.hpp"

namespace jetwatt {
namespace {

constexpr std::size_t kMostQueuedSamples = 600;

}  // namespace

class BackgroundWriter::Job {
 public:
  struct Orders {
    std::optional<RunResult> draft;
    std::vector<Sample> samples;
    std::uint64_t dropped = 0;
    std::optional<RunResult> result;
    Judge judge;
    std::function<void(const RunResult&)> done;
    bool abandoned = false;
  };

  Job(std::string state_dir, Retention retention) : writer_(std::move(state_dir), retention) {}

  template <class Change>
  void order(Change&& change) {
    const std::lock_guard lock(mutex_);
    change(orders_);
    pending_ = true;
    wake_.notify_one();
  }

  void compare_with_baseline(RunResult& run) {
    const std::lock_guard lock(mutex_);
    if (baseline_.run) run.baseline = against_baseline(*baseline_.run, run);
    run.history_error = baseline_.error;
  }

  std::optional<std::int64_t> id() {
    const std::lock_guard lock(mutex_);
    return id_;
  }

  void run() {
    for (bool begun = false;;) {
      Orders orders = take();
      writer_.count_dropped(orders.dropped);
      if (orders.draft) {
        if (!std::exchange(begun, true)) read_baseline(baseline_key(*orders.draft));
        writer_.set_draft(std::move(*orders.draft));
      }
      // The number is told before the pruning, which can take seconds.
      writer_.write_without_pruning(orders.samples);
      publish_id();
      writer_.prune_if_due();
      if (orders.judge && baseline_.run) orders.judge(*orders.result, *baseline_.run);
      if (orders.result) return orders.done(writer_.conclude(*orders.result));
      if (orders.abandoned) return;
    }
  }

 private:
  Orders take() {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return pending_; });
    pending_ = false;
    return std::exchange(orders_, {});
  }

  void publish_id() {
    const std::lock_guard lock(mutex_);
    id_ = writer_.id();
  }

  void read_baseline(const std::string& key) {
    auto baseline = writer_.baseline(key);
    const std::lock_guard lock(mutex_);
    baseline_ = std::move(baseline);
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  Orders orders_;
  bool pending_ = false;
  std::optional<std::int64_t> id_;
  RunWriter::Baseline baseline_{.error = "the disk did not answer in time"};
  RunWriter writer_;  // The thread's own.
};

BackgroundWriter::BackgroundWriter(Loop& loop, const std::string& state_dir, Retention retention)
    : loop_(loop),
      job_(std::make_shared<Job>(state_dir, retention)),
      thread_(start_thread([job = job_] { job->run(); })),
      deadline_(loop) {}

BackgroundWriter::~BackgroundWriter() {
  job_->order([](Job::Orders& orders) { orders.abandoned = true; });
  if (written_) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void BackgroundWriter::checkpoint(const RunResult& draft) {
  job_->order([&](Job::Orders& orders) { orders.draft = draft; });
}

void BackgroundWriter::record(const Sample& sample) {
  job_->order([&](Job::Orders& orders) {
    if (orders.samples.size() < kMostQueuedSamples) {
      orders.samples.push_back(sample);
    } else {
      ++orders.dropped;
    }
  });
}

std::optional<std::int64_t> BackgroundWriter::id() const {
  return job_->id();
}

void BackgroundWriter::compare_with_baseline(RunResult& run) const {
  if (!run.phases.empty()) job_->compare_with_baseline(run);
}

void BackgroundWriter::finish(const RunResult& result, std::function<void(const RunResult&)> done, const Judge& judge) {
  const auto once = [pending = std::make_shared<decltype(done)>(std::move(done))](const RunResult& final) {
    if (const auto call = std::exchange(*pending, nullptr)) call(final);
  };
  deadline_.after(Seconds(5), [once, late = result]() mutable {
    late.history_error = "the disk did not answer in time";
    late.notes.emplace_back("not_stored", "this result may not be in the history: " + *late.history_error);
    once(late);
  });
  const auto on_loop = lifetime_.guard([this, once](const RunResult& stored) {
    written_ = true;
    deadline_.cancel();
    once(stored);
  });
  job_->order([&](Job::Orders& orders) {
    orders.result = result;
    orders.judge = judge;
    orders.done = [post = loop_.poster(), on_loop](const RunResult& stored) { post([=] { on_loop(stored); }); };
  });
}

}  // namespace jetwatt
