#pragma once

#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "daemon/model/time.hpp"

namespace jetwatt {

// Starts a thread that takes no signals, so that a stuck one cannot swallow SIGTERM.
inline std::thread start_thread(std::function<void()> task) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread thread(std::move(task));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

// Does tasks in order, away from the caller's thread. A task may outlive the queue, so it must own all that it uses.
class WorkQueue {
 public:
  explicit WorkQueue(std::size_t most_waiting) : most_waiting_(most_waiting) {}

  // False if too many tasks are waiting. A task must not throw. `past_limit` is for one that ends work under way.
  bool add(std::function<void()> task, bool past_limit = false) const {
    const std::lock_guard lock(state_->mutex);
    if (state_->tasks.size() >= most_waiting_ && !past_limit) return false;
    state_->tasks.push_back(std::move(task));
    if (!std::exchange(state_->working, true)) start_thread([state = state_] { state->work(); }).detach();
    return true;
  }

  // Adds a task and waits for its result or its exception. After `limit` there is none, and the task stays queued.
  template <class Call>
  auto ask(Seconds limit, Call call) const -> std::optional<decltype(call())> {
    const auto task = std::make_shared<std::packaged_task<decltype(call())()>>(std::move(call));
    auto result = task->get_future();
    if (!add([task] { (*task)(); }) || result.wait_for(limit) != std::future_status::ready) return std::nullopt;
    return result.get();
  }

  // False if there is still work after `limit`.
  bool wait(Seconds limit) const {
    std::unique_lock lock(state_->mutex);
    return state_->finished.wait_for(lock, limit, [this] { return !state_->working; });
  }

 private:
  struct State {
    void work() {
      std::unique_lock lock(mutex);
      while (!tasks.empty()) {
        auto task = std::move(tasks.front());
        tasks.pop_front();
        lock.unlock();
        std::exchange(task, nullptr)();
        lock.lock();
      }
      working = false;
      finished.notify_all();
    }

    std::mutex mutex;
    std::condition_variable finished;
    std::deque<std::function<void()>> tasks;
    bool working = false;
  };

  std::size_t most_waiting_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace jetwatt
