#include "daemon/run/counting_phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace jetwatt {
namespace {

constexpr Seconds kLongSilence{60};

// Counts are passed on in batches, so the time of sending is the exact one.
Instant sent_at(const Tally& tally, const std::string& item, Instant passed_on) {
  const auto times = tally.times.find(item);
  return times == tally.times.end() ? passed_on : std::min(passed_on, Instant(Seconds(times->second.last.seconds)));
}

}  // namespace

void CountingPhase::tick(Instant now) {
  if (done()) return;
  if (now - context_.samples.last_cut() >= kLongestSample) cut(now);
  if (stage_ < Stage::kEnding) watch_silence(now);
}

// The first counts may be of a start-up, as of a few items before a model is compiled, or of another name.
bool CountingPhase::first_counts_have_paused(Instant now) const {
  constexpr Seconds kShortestPause{5};
  constexpr double kGapsInAPause = 5;
  const auto counted = starts_program_ && item() ? counted_.find(*item()) : counted_.end();
  if (counted == counted_.end() || counted->second.counts < kFirstCounts) return false;
  const Seconds usual_gap = (last_count_ - counted->second.first) / (counted->second.counts - 1);
  return now - last_count_ > std::max(kShortestPause, kGapsInAPause * usual_gap);
}

// Low clocks can make an item many times slower than in the trials so far.
Seconds CountingPhase::longest_silence() const {
  constexpr Seconds kLongestPauseInStartUp{600};
  constexpr double kMostSlowDown = 20;
  if (!has_trials()) return kLongestPauseInStartUp;
  double seconds = std::max(kLongSilence.count(), kFirstCounts * plan_.seconds);
  for (const PhaseResult& phase : context_.result.phases) {
    const auto counted = phase.counts.find(item().value_or(""));
    if (counted != phase.counts.end() && counted->second.per_second)
      seconds = std::max(seconds, kMostSlowDown * counted->second.longest_gap_seconds.value_or(phase.seconds));
  }
  return Seconds(seconds);
}

// A command that was started in this phase may be one that counts nothing, or only at its end, so it is waited for.
void CountingPhase::watch_silence(Instant now) {
  const auto skip = [&](const char* code, const std::string& words) {
    description_.skipped = Note(code, words);
    break_off(now);
  };
  if (first_counts_have_paused(now)) return skip("counts_paused", "the first counts were followed by a pause");
  const Seconds silence = now - last_count_;
  if (silence < kLongSilence) return;
  const auto keeps_counting = [&](const auto& name) {
    return name.second.counts >= kFirstCounts && now - name.second.first >= kLongSilence;
  };
  const bool counts_only_others =
      !has_trials() && item() && !counted_.contains(*item()) && std::ranges::any_of(counted_, keeps_counting);
  if (counts_only_others || (!starts_program_ && silence > longest_silence())) {
    skip("no_counts",
         fmt::format("the command has counted no {} for {:.0f} s", item().value_or("items"), silence.count()));
  } else if (!has_trials() && !std::exchange(warned_of_silence_, true)) {
    context_.host.warn(
        starts_program_ ? "waiting for the command to count its items or to exit. If it runs until it is stopped, it "
                          "must send counts such as frame:1|c to the socket in JETWATT_STATSD"
                        : "the command's counts have stopped, and are awaited for up to 10 minutes");
  }
}

bool CountingPhase::has_settled(Instant at, const Counted& counted) const {
  const bool starts_up = starts_program_ || !has_trials();
  if (context_.awaits_caps || (starts_up && counted.counts < kFirstCounts)) return false;
  return (at - (starts_up ? counted.first : start_)).count() >= *plan_.settle_seconds;
}

// The most numerous name of work that was done, once that has settled.
void CountingPhase::choose_item(Instant at) {
  const auto most = std::ranges::max_element(counted_, {}, [](const auto& name) {
    return std::tuple(name.second.counts >= kFirstCounts, !counts_losses(name.first), name.second.items);
  });
  if (most != counted_.end() && has_settled(at, most->second)) item() = most->first;
}

void CountingPhase::on_counts(Instant at, const Tally& tally) {
  for (const auto& [name, items] : tally.items) {
    if (items <= 0 || !items_.totals().items.contains(name)) continue;
    Counted& counted = counted_.try_emplace(name, Counted{at}).first->second;
    counted.items += items;
    ++counted.counts;
  }
  if (!item()) choose_item(at);
  const auto items = item() ? tally.items.find(*item()) : tally.items.end();
  if (items == tally.items.end() || items->second <= 0 || !counted_.contains(*item())) return;

  last_count_ = sent_at(tally, *item(), at);
  if (stage_ == Stage::kMeasuring) window_items_ += items->second;
  const bool over = stage_ == Stage::kMeasuring ? (last_count_ - window_start_).count() >= plan_.seconds
                                                : has_settled(last_count_, counted_.at(*item()));
  if (over || last_count_ - context_.samples.last_cut() >= kSample) cut(last_count_);
  if (over) enter_next_stage(last_count_);
}

void CountingPhase::conclude() {
  if (!description_.ended_early) item_scope_.declared = {{*item(), window_items_}};
  OngoingProgramPhase::conclude();
  PhaseResult& phase = context_.result.phases.back();
  if (!description_.ended_early) return;
  // The window has no count at its end, so there is no rate.
  phase.counts.clear();
  for (const auto& [name, counted] : counted_)
    phase.counts[name] = {.count = counted.items, .refusal = "the phase ended early"};
}

void CountingPhase::report(LiveRun& live) const {
  PhaseRun::report(live);
  if (stage_ == Stage::kSettling) live.step = starts_program_ && counted_.empty() ? "waiting for a count" : "settling";
}

}  // namespace jetwatt
