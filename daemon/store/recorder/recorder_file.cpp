#include "daemon/store/recorder/recorder_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace jetwatt {
namespace {

constexpr const char* kRecorderTables = R"(
CREATE TABLE segments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  boot_id TEXT NOT NULL,
  boot_timestamp_seconds REAL NOT NULL,
  first_boot_timestamp_seconds REAL NOT NULL,
  start_seconds REAL NOT NULL,
  stopped INTEGER NOT NULL,
  description TEXT NOT NULL
);
CREATE TABLE channels (
  segment INTEGER NOT NULL,
  position INTEGER NOT NULL,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  resolution REAL NOT NULL,
  PRIMARY KEY (segment, position)
) WITHOUT ROWID;
CREATE TABLE tier0 (key INTEGER PRIMARY KEY, start_seconds REAL NOT NULL, samples BLOB NOT NULL);
CREATE TABLE tier1 (key INTEGER PRIMARY KEY, start_seconds REAL NOT NULL, samples BLOB NOT NULL);
CREATE TABLE tier2 (key INTEGER PRIMARY KEY, start_seconds REAL NOT NULL, samples BLOB NOT NULL);
CREATE TABLE events (key INTEGER PRIMARY KEY, end_seconds REAL, json TEXT NOT NULL);
PRAGMA user_version = 1;
)";
constexpr double kDaySeconds = 86400;
constexpr double kFinestKeptSeconds = 2 * kDaySeconds;
constexpr double kLeastBytes = 0.3e6;  // The file may always have this size.

// A row's key is its segment and the millisecond of its end, or of its start for an event. So keys are in order of
// time, and no index is needed.
constexpr std::int64_t kKeysInSegment = std::int64_t{1} << 38;
constexpr std::int64_t kKeysInEventMillisecond = 16;  // One for each kind.

std::int64_t key_of(std::int64_t segment, double seconds) {
  return segment * kKeysInSegment + std::llround(std::clamp(seconds * 1000, 0.0, kKeysInSegment - 1.0));
}

double seconds_of(std::int64_t key) {
  return static_cast<double>(key % kKeysInSegment) / 1000;
}

std::string on_tier(std::string_view sql, std::size_t tier) {
  return fmt::format(fmt::runtime(sql), tier);
}

// Each sample follows its length, in two bytes.
Bytes pack(SampleCodec& codec, const std::vector<Sample>& samples) {
  Bytes packed;
  codec.start_afresh();
  for (const Sample& sample : samples) {
    const Bytes row = codec.encode(sample);
    packed.insert(packed.end(), {static_cast<std::uint8_t>(row.size()), static_cast<std::uint8_t>(row.size() >> 8U)});
    packed.insert(packed.end(), row.begin(), row.end());
  }
  return packed;
}

void unpack(SampleCodec& codec, std::string_view packed, const RecorderFile::Visit& visit) {
  while (!packed.empty()) {
    const auto byte = [&](std::size_t i) { return std::size_t{static_cast<std::uint8_t>(packed[i])}; };
    const std::size_t length = packed.size() < 2 ? 0 : byte(0) + (byte(1) << 8U);
    if (length == 0 || length + 2 > packed.size()) throw StoreError("a stored sample is damaged", true);
    visit(codec.decode(packed.substr(2, length)));
    packed.remove_prefix(length + 2);
  }
}

// The key before which data is older than `seconds`. The time between boots counts as a day at most, so a clock that
// jumps years ahead deletes little.
std::int64_t key_at_age(const std::vector<Segment>& segments, double seconds) {
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    if (segment != segments.rbegin()) {
      const Segment& later = *std::prev(segment);
      const double gap = later.start_seconds - segment->end_seconds;
      seconds -=
          same_boot(*segment, later)
              ? gap
              : std::clamp(gap + later.boot_timestamp_seconds - segment->boot_timestamp_seconds, 0.0, kDaySeconds);
    }
    if (segment->end_seconds - seconds > segment->start_seconds)
      return key_of(segment->id, segment->end_seconds - seconds);
    seconds -= segment->end_seconds - segment->start_seconds;
  }
  return 0;
}

}  // namespace

bool same_boot(const Segment& earlier, const Segment& later) {
  return earlier.boot_id == later.boot_id && later.start_seconds >= earlier.start_seconds;
}

RecorderFile::RecorderFile(const std::string& state_dir)
    : state_dir_(state_dir), database_(StateFolder(state_dir).path_of(StateFolder::kRecorder)) {
  database_.use_schema({.settings =
                            "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 300000;"
                            "PRAGMA wal_autocheckpoint = 500; PRAGMA cache_size = -64; PRAGMA secure_delete = OFF",
                        // A commit writes whole pages, so small ones wear the flash memory least.
                        .layout = "PRAGMA page_size = 512",
                        .tables = kRecorderTables,
                        .remedy = "remove the file"});
}

void RecorderFile::save_segment(const Segment& segment) {
  if (saved_ && saved_->boot_timestamp_seconds == segment.boot_timestamp_seconds &&
      saved_->stopped == segment.stopped && saved_->description == segment.description) {
    return;
  }
  database_.execute("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)",
                    saved_ ? std::optional(saved_->id) : std::nullopt, segment.boot_id, segment.boot_timestamp_seconds,
                    segment.first_boot_timestamp_seconds, segment.start_seconds, std::int64_t{segment.stopped ? 1 : 0},
                    segment.description);
  saved_ = segment;
  saved_->id = database_.last_row_id();
}

double RecorderFile::room_bytes() const {
  constexpr double kLeftForRuns = 64e6;
  return static_cast<double>(std::filesystem::space(state_dir_).available) - kLeftForRuns;
}

void RecorderFile::commit(const RecorderBatch& batch) {
  // On a low disk SQLite uses the file's free pages, and then fails as on a full one.
  const auto most_pages =
      room_bytes() > 0 ? INT32_MAX : std::lround(kLeastBytes) / database_.integer("PRAGMA page_size");
  database_.script(fmt::format("PRAGMA max_page_count = {}", most_pages).c_str());
  const auto before = saved_;
  try {
    database_.transaction([&] {
      save_segment(batch.segment);
      const auto id = saved_->id;
      if (!encoder_) encoder_ = stored_codec(database_, "segment", id);
      const std::size_t known = encoder_->channels().size();
      for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier) {
        const auto& samples = batch.samples[tier];
        // A coarse sample has a row of its own, so that a reader can take or leave it whole.
        for (auto first = samples.begin(), end = first; first != samples.end(); first = end) {
          end = tier == 0 ? samples.end() : first + 1;
          database_.execute(on_tier("INSERT OR REPLACE INTO tier{} VALUES (?, ?, ?)", tier).c_str(),
                            key_of(id, std::prev(end)->end_seconds), first->end_seconds - first->seconds,
                            pack(*encoder_, {first, end}));
        }
      }
      store_new_channels(database_, id, *encoder_, known);
      for (const Event& event : batch.events) {
        database_.execute("INSERT OR REPLACE INTO events VALUES (?, ?, ?)",
                          key_of(id, event.start_seconds) * kKeysInEventMillisecond + static_cast<int>(event.kind),
                          event.ongoing ? std::nullopt : std::optional(event.end_seconds), event_json(event));
      }
    });
  } catch (...) {
    saved_ = before;
    encoder_.reset();
    throw;
  }
}

void RecorderFile::prune(const Retention& retention) {
  constexpr double kLogBytes = 0.6e6;  // SQLite's side files, and what is added until the next call.
  const auto all = segments();
  const auto oldest = key_at_age(all, retention.seconds);
  const auto oldest_second = key_at_age(all, kFinestKeptSeconds);
  const auto file_bytes =
      static_cast<double>(std::filesystem::file_size(StateFolder(state_dir_).path_of(StateFolder::kRecorder)));
  const double most_bytes = std::max(retention.bytes - kLogBytes, kLeastBytes);
  const auto delete_before = [&](std::size_t tier, std::int64_t key) {
    database_.execute(on_tier("DELETE FROM tier{} WHERE key < ?", tier).c_str(), key);
  };
  database_.transaction([&] {
    for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier) delete_before(tier, oldest);
    // A segment's last minutes stay at full detail: after a crash they matter most, and no coarser sample has them.
    for (const Segment& segment : all) {
      database_.execute("DELETE FROM tier0 WHERE key >= ? AND key < ?", key_of(segment.id, 0),
                        std::min(oldest_second, key_of(segment.id, segment.end_seconds - 2 * kTierSeconds[1])));
    }
    // Over the size, detail goes before age, but each tier keeps its newest rows for as long as it can.
    for (const std::int64_t kept_rows : {400, 60}) {
      for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier) {
        const auto newest_kept =
            database_.integer(on_tier("SELECT key FROM tier{} ORDER BY key DESC LIMIT 1 OFFSET ?", tier).c_str(),
                              database_.used_bytes() > most_bytes ? kept_rows : 0);
        const auto next = on_tier("SELECT key FROM tier{} WHERE key <= ? ORDER BY key LIMIT 1 OFFSET 20", tier);
        for (std::int64_t key = 0;
             database_.used_bytes() > most_bytes && (key = database_.integer(next.c_str(), newest_kept)) != 0;) {
          delete_before(tier, key);
        }
      }
    }
    database_.execute("DELETE FROM events WHERE key < ? AND (end_seconds IS NOT NULL OR key < ?)",
                      oldest * kKeysInEventMillisecond, key_of(oldest / kKeysInSegment, 0) * kKeysInEventMillisecond);
    while (database_.used_bytes() > most_bytes &&
           database_.integer("SELECT count(*) FROM (SELECT 1 FROM events LIMIT 101)") > 100) {
      database_.execute("DELETE FROM events WHERE key IN (SELECT key FROM events ORDER BY key LIMIT 50)");
    }
    const auto first_segment =
        database_.integer(
            "SELECT min(key) FROM (SELECT min(key) AS key FROM tier0 UNION SELECT min(key) FROM tier1 UNION "
            "SELECT min(key) FROM tier2 UNION SELECT min(key) / ? FROM events)",
            kKeysInEventMillisecond) /
        kKeysInSegment;
    database_.execute("DELETE FROM segments WHERE id < ?", first_segment);
    database_.execute("DELETE FROM channels WHERE segment < ?", first_segment);
  });
  // Freed pages are used again, so the file has to shrink only when its limit has. That takes room for a copy.
  if (file_bytes > retention.bytes && room_bytes() > database_.used_bytes())
    database_.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

std::vector<Segment> RecorderFile::segments() {
  std::vector<Segment> found;
  auto rows = database_.query(
      "SELECT *, max(coalesce((SELECT max(key) FROM tier0 WHERE key < (id + 1) * ?1), 0), "
      "coalesce((SELECT max(key) FROM tier1 WHERE key < (id + 1) * ?1), 0), "
      "coalesce((SELECT max(key) FROM tier2 WHERE key < (id + 1) * ?1), 0)) FROM segments ORDER BY id",
      kKeysInSegment);
  while (rows.next()) {
    const bool has_samples = rows.integer(7) / kKeysInSegment == rows.integer(0);
    found.push_back({rows.integer(0), rows.text(1), rows.real(2), rows.real(3), rows.real(4),
                     has_samples ? seconds_of(rows.integer(7)) : rows.real(4), rows.integer(5) != 0, rows.text(6)});
  }
  return found;
}

struct RecorderFile::Reader {
  // A sample belongs to the span that its middle lies in.
  void read(std::size_t tier, double from, double to) {
    constexpr double kRounding = 0.01;
    auto rows = database.query(
        on_tier("SELECT key, start_seconds, samples FROM tier{} WHERE key BETWEEN ? AND ?", tier).c_str(),
        key_of(segment, from), key_of(segment + 1, 0) - 1);
    double reached = from;
    while (rows.next() && rows.real(1) < to) {
      const double start = rows.real(1);
      const double end = seconds_of(rows.integer(0));
      const bool whole = start > from - kRounding && end < to + kRounding;
      if (tier > 0 && !whole && first_start(tier - 1) <= std::max(start, from) + kRounding) continue;
      if (tier > 0 && start > reached + kRounding) read(tier - 1, reached, start);
      unpack(codec, rows.bytes(2), [&](const Sample& sample) {
        const double middle = sample.end_seconds - sample.seconds / 2;
        if (tier > 0 ? end > from + kRounding : middle >= from && middle < to) visit(sample);
      });
      reached = end;
    }
    if (tier > 0 && to > reached + kRounding) read(tier - 1, reached, to);
  }

  // From when on a tier is complete.
  double first_start(std::size_t tier) {
    auto row =
        database.query(on_tier("SELECT start_seconds FROM tier{} WHERE key BETWEEN ? AND ? LIMIT 1", tier).c_str(),
                       key_of(segment, 0), key_of(segment + 1, 0) - 1);
    return row.next() ? row.real(0) : HUGE_VAL;
  }

  // The end of the first sample of a tier that ends at or after `seconds`.
  double end_from(std::size_t tier, double seconds) {
    const auto key = database.integer(on_tier("SELECT key FROM tier{} WHERE key BETWEEN ? AND ? LIMIT 1", tier).c_str(),
                                      key_of(segment, seconds), key_of(segment + 1, 0) - 1);
    return key == 0 ? seconds : seconds_of(key);
  }

  Database& database;
  std::int64_t segment;
  SampleCodec codec;
  const Visit& visit;
};

void RecorderFile::for_each_sample(const Segment& segment, std::size_t tier, double from, double to,
                                   const Visit& visit) {
  // While this query is open, all the others see the file as it is now.
  auto snapshot = database_.query("SELECT 1 FROM segments");
  snapshot.next();
  Reader reader{database_, segment.id, stored_codec(database_, "segment", segment.id), visit};
  from = std::max(from, segment.start_seconds);
  // What is too old for the tier that was asked for comes from the coarser ones.
  for (std::size_t coarser = kTierSeconds.size() - 1; coarser > tier; --coarser) {
    const double finer_from = reader.first_start(coarser - 1);
    if (finer_from <= from + 1) continue;
    const double until = std::min(to, reader.end_from(coarser, finer_from));
    if (until > from) reader.read(coarser, from, until);
    from = until;
  }
  if (to > from) reader.read(tier, from, to);
}

std::vector<Event> RecorderFile::events(const Segment& segment, double from, double to, std::int64_t most) {
  std::vector<Event> found;
  auto rows = database_.query(
      "SELECT json FROM events WHERE key >= ? AND key < ? AND coalesce(end_seconds, ?) >= ? ORDER BY key DESC LIMIT ?",
      key_of(segment.id, 0) * kKeysInEventMillisecond, (key_of(segment.id, to) + 1) * kKeysInEventMillisecond,
      segment.end_seconds, from, most);
  while (rows.next()) {
    Event& event = found.emplace_back(event_from_json(rows.text(0)));
    if (event.ongoing) event.end_seconds = std::max(event.end_seconds, segment.end_seconds);
  }
  return found;
}

}  // namespace jetwatt
