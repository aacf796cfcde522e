#include "daemon/session/schedule_steps.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "daemon/os/log.hpp"
#include "daemon/store/restart_block.hpp"

namespace jetwatt {
namespace {

constexpr Seconds kLongestRestartCheck{20};

std::optional<Note> restart_refusal(const config::Config& config) {
  try {
    const auto hold = record_restart_block(config);
    return hold ? std::optional(Note("gate", fmt::format("gate restart: {}: {}", hold->what, hold->remedy)))
                : std::nullopt;
  } catch (const std::exception& error) {
    return Note("gate", "gate restart: cannot tell whether a run restarted the board", error.what());
  }
}

}  // namespace

ScheduleSteps::ScheduleSteps(Loop& loop, config::Config config)
    : loop_(loop), config_(std::move(config)), folder_(config_.state_dir), patience_(loop) {}

Precheck ScheduleSteps::precheck() {
  if (precheck_) return *precheck_;
  precheck_ = {.pending = true};
  patience_.after(kLongestRestartCheck, [this] {
    refuse({"gate", "gate restart: the disk with the history does not answer"});
  });
  const auto back = lifetime_.guard([this](const std::optional<Note>& refusal) { on_restart_check(refusal); });
  folder_.queue().add([config = config_, post = loop_.poster(), back] {
    post([back, refusal = restart_refusal(config)] { back(refusal); });
  });
  return *precheck_;
}

void ScheduleSteps::on_restart_check(const std::optional<Note>& refusal) {
  patience_.cancel();
  if (left_ || !precheck_->pending) return;
  if (refusal) return refuse(*refusal);
  after_pending_ = true;
  const auto mark = [](const StateFolder& folder) { folder.append(StateFolder::kAfterOwed, ""); };
  if (after_is_pending()) folder_.change("`after` will not run if jetwatt is killed", mark);
  hook_.emplace(loop_, config_.before, std::vector<std::string>{}, [this](const std::optional<std::string>& failure) {
    if (failure) return refuse({"gate", "gate before", *failure});
    precheck_ = Precheck{};
  });
}

void ScheduleSteps::leave(Verdict verdict, const HookProcess::Done& done) {
  left_ = true;
  hook_.reset();
  if (!after_is_pending()) return done(std::nullopt);
  hook_.emplace(loop_, config_.after, std::vector<std::string>{"JETWATT_VERDICT=" + name(verdict)},
                [this, done](const std::optional<std::string>& failure) {
                  folder_.change("`after` may run again", [](auto& folder) { folder.remove(StateFolder::kAfterOwed); });
                  if (failure) log(Priority::kError, "the after command failed: " + *failure);
                  done(failure);
                });
}

std::optional<std::string> file_inhibit(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) return fmt::format("the file {} exists", path);
  const int cause = errno;
  if (cause == ENOENT || cause == ENOTDIR) return std::nullopt;
  return fmt::format("cannot tell whether {} exists: {}", path, std::generic_category().message(cause));
}

HookProcess::HookProcess(Loop& loop, const config::Hook& hook, std::vector<std::string> environment, Done done)
    : done_(std::move(done)), timer_(loop) {
  if (hook.command.empty()) {
    timer_.after(Seconds::zero(), [this] { conclude(std::nullopt); });
    return;
  }
  const std::string title = '`' + text::printable(text::join(hook.command, " ")) + "` ";
  // Standard output is for the result alone.
  const ChildSpec spec{.command = hook.command,
                       .environment = std::move(environment),
                       .input = ChildSpec::kEmpty,
                       .output = STDERR_FILENO};
  try {
    child_.emplace(loop, spec, [this, title](int status) {
      conclude(status == 0 ? std::nullopt : std::optional(title + describe_exit(status)));
    });
    timer_.after(Seconds(hook.timeout_seconds), [this, title, limit = hook.timeout_seconds] {
      conclude(fmt::format("{}was killed at its timeout of {:g} s", title, limit));
    });
  } catch (const std::system_error& error) {
    timer_.after(Seconds::zero(),
                 [this, failure = title + "did not start: " + error.code().message()] { conclude(failure); });
  }
}

void HookProcess::conclude(const std::optional<std::string>& failure) {
  timer_.cancel();
  child_.reset();
  Done{done_}(failure);
}

}  // namespace jetwatt
