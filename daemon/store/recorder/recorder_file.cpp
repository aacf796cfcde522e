#include "daemon/store/recorder/recorder_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "daemon/store/board_time.hpp"
#include "daemon/store/recorder/recorder_keys.hpp"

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

Bytes pack(SampleCodec& codec, const std::vector<Sample>& samples) {
  Bytes packed;
  codec.start_afresh();
  for (const Sample& sample : samples) {
    const Bytes row = codec.encode(sample);
    packed.insert(packed.end(), 2 * (row.size() / kLongestLengthPart), 0xFF);
    const std::size_t rest = row.size() % kLongestLengthPart;
    packed.insert(packed.end(), {static_cast<std::uint8_t>(rest), static_cast<std::uint8_t>(rest >> 8U)});
    packed.insert(packed.end(), row.begin(), row.end());
  }
  return packed;
}

// The key before which data is older than `age`.
std::int64_t key_at_age(const std::vector<Segment>& segments, double age) {
  double seconds = age;
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    if (segment != segments.rbegin()) {
      const Segment& later = *std::prev(segment);
      const double by_uptime = later.start_seconds - segment->end_seconds;
      const double by_clock = by_uptime + later.boot_timestamp_seconds - segment->boot_timestamp_seconds;
      seconds -= same_boot(*segment, later) ? by_uptime : believed_pause(by_clock, age);
    }
    if (segment->end_seconds - seconds > segment->start_seconds)
      return key_of(segment->id, segment->end_seconds - seconds);
    seconds -= segment->end_seconds - segment->start_seconds;
  }
  return 0;
}

// A segment without a number gets the next one.
std::int64_t store_segment(Database& database, std::optional<std::int64_t> id, const Segment& segment) {
  database.execute("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", id, segment.boot_id,
                   segment.boot_timestamp_seconds, segment.first_boot_timestamp_seconds, segment.start_seconds,
                   std::int64_t{segment.stopped ? 1 : 0}, segment.description);
  return database.last_row_id();
}

}  // namespace

bool same_boot(const Segment& earlier, const Segment& later) {
  return earlier.boot_id == later.boot_id && later.boot_id != kLostBootId &&
         later.start_seconds >= earlier.start_seconds;
}

RecorderFile::RecorderFile(const std::string& state_dir)
    : folder_(state_dir), database_(folder_.path_of(StateFolder::kRecorder)) {
  open();
}

void RecorderFile::open() {
  database_.use_schema({.settings =
                            "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 300000;"
                            "PRAGMA wal_autocheckpoint = 500; PRAGMA cache_size = -64; PRAGMA secure_delete = OFF",
                        // A commit writes whole pages, so small ones wear the flash memory least.
                        .layout = "PRAGMA page_size = 512",
                        .tables = kRecorderTables,
                        .remedy = "remove the file"});
}

bool RecorderFile::follow_path() {
  if (!database_.was_replaced()) return false;
  database_ = Database(folder_.path_of(StateFolder::kRecorder));
  open();
  saved_channels_ = 0;
  last_position_ = 0;
  // The file may be an earlier copy of the one that was there.
  const auto all = segments();
  const bool has_own = saved_ && !all.empty() && all.back().boot_id == saved_->boot_id &&
                       all.back().start_seconds == saved_->start_seconds;
  saved_ = has_own ? std::optional(all.back()) : std::nullopt;
  return true;
}

void RecorderFile::repair() {
  auto all = segments();
  if (saved_) {
    std::erase_if(all, [&](const Segment& segment) { return segment.id == saved_->id; });
    all.push_back(*saved_);
  }
  database_.rebuild(StateFolder::kDamagedRecorder, [&](Database& fresh) {
    for (const Segment& segment : all) {
      store_segment(fresh, segment.id, segment);
      database_.copy_sound_rows("SELECT * FROM events WHERE key BETWEEN ? AND ?", event_keys_of(segment.id), fresh,
                                "INSERT OR IGNORE INTO events VALUES (?, ?, ?)");
      // Samples mean nothing without their channels.
      SampleCodec codec = encoder_;
      const bool own = saved_ && segment.id == saved_->id;
      if (!own && !database_.unless_damaged([&] { codec = stored_codec(database_, "segment", segment.id); })) continue;
      store_new_channels(fresh, segment.id, codec, 0);
      for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier) {
        database_.copy_sound_rows(on_tier("SELECT * FROM tier{} WHERE key BETWEEN ? AND ?", tier), keys_of(segment.id),
                                  fresh, on_tier("INSERT OR IGNORE INTO tier{} VALUES (?, ?, ?)", tier));
      }
    }
  });
}

void RecorderFile::save_segment(const Segment& segment) {
  if (saved_ && saved_->boot_timestamp_seconds == segment.boot_timestamp_seconds &&
      saved_->stopped == segment.stopped && saved_->description == segment.description) {
    return;
  }
  const auto id = store_segment(database_, saved_ ? std::optional(saved_->id) : std::nullopt, segment);
  saved_ = segment;
  saved_->id = id;
}

// An event keeps the position of the row that it replaces. That of wear may be in an earlier segment.
void RecorderFile::save_event(std::int64_t segment, Event event, double now_seconds) {
  const std::int64_t kind = static_cast<int>(event.kind);
  const std::int64_t key = position_of(segment, event.start_seconds) + kind;
  std::int64_t replaced_key = key;
  event.position = 0;
  for (auto row = database_.query("SELECT key, json FROM events WHERE key BETWEEN ? AND ? AND key % ? = ? "
                                  "ORDER BY key DESC LIMIT 1",
                                  event.first_timestamp_seconds ? 0 : key, key, kKeysInEventMillisecond, kind);
       row.next();) {
    try {
      const Event stored = event_from_json(row.bytes(1));
      if (stored.id != event.id) continue;
      replaced_key = row.integer(0);
      event.position = stored.position;
    } catch (const std::exception&) {
      database_.note_damage();
    }
  }
  if (event.position == 0)
    event.position = last_position_ = std::max(last_position_ + 1, position_of(segment, now_seconds));
  if (replaced_key != key) database_.execute("DELETE FROM events WHERE key = ?", replaced_key);
  // The column holds the time of writing, by which a reader finds what has changed. The JSON has the true end.
  database_.execute("INSERT OR REPLACE INTO events VALUES (?, ?, ?)", key,
                    event.ongoing ? std::nullopt : std::optional(std::max(event.end_seconds, now_seconds)),
                    event_json(event));
}

// Writing samples touches neither the segment's row nor its channels, but no one could read them without those.
void RecorderFile::check_own_segment() {
  database_.script("PRAGMA shrink_memory");  // What SQLite remembers of a page says nothing of the disk.
  if (!saved_) return;
  // The log may hold every page that a commit needs, but a reader takes an emptied file for a new one.
  const bool emptied = std::filesystem::file_size(folder_.path_of(StateFolder::kRecorder)) == 0;
  const bool has_row = database_.integer("SELECT 1 FROM segments WHERE id = ? AND boot_id = ? AND description = ?",
                                         saved_->id, saved_->boot_id, saved_->description) != 0;
  if (!emptied && has_row && stored_codec(database_, "segment", saved_->id).channels().size() >= saved_channels_)
    return;
  throw StoreError(folder_.path_of(StateFolder::kRecorder) + " has lost what was written to it", true);
}

double RecorderFile::room_bytes() const {
  constexpr double kLeftForRuns = 64e6;
  return static_cast<double>(std::filesystem::space(folder_.path()).available) - kLeftForRuns;
}

void RecorderFile::commit(const RecorderBatch& batch) {
  check_own_segment();
  // On a low disk SQLite uses the file's free pages, and then fails as on a full one.
  const bool may_grow = batch.samples[0].empty() || room_bytes() > 0;
  const auto most_pages = may_grow ? INT32_MAX : std::lround(kLeastBytes) / database_.integer("PRAGMA page_size");
  database_.script(fmt::format("PRAGMA max_page_count = {}", most_pages).c_str());
  const auto before = saved_;
  try {
    database_.transaction([&] {
      save_segment(batch.segment);
      const auto id = saved_->id;
      for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier) {
        const auto& samples = batch.samples[tier];
        // A coarse sample has a row of its own, so that a reader can take or leave it whole.
        for (auto first = samples.begin(), end = first; first != samples.end(); first = end) {
          end = tier == 0 ? samples.end() : first + 1;
          database_.execute(on_tier("INSERT OR REPLACE INTO tier{} VALUES (?, ?, ?)", tier).c_str(),
                            key_of(id, std::prev(end)->end_seconds), first->end_seconds - first->seconds,
                            pack(encoder_, {first, end}));
        }
      }
      store_new_channels(database_, id, encoder_, saved_channels_);
      for (const Event& event : batch.events) save_event(id, event, batch.segment.end_seconds);
    });
  } catch (...) {
    saved_ = before;
    throw;
  }
  saved_channels_ = encoder_.channels().size();
}

void RecorderFile::prune(const Retention& retention) {
  constexpr double kLogBytes = 0.6e6;  // SQLite's side files, and what is added until the next call.
  const auto all = segments();
  const auto oldest = key_at_age(all, retention.seconds);
  const auto oldest_second = key_at_age(all, kFinestKeptSeconds);
  const auto file_bytes = static_cast<double>(std::filesystem::file_size(folder_.path_of(StateFolder::kRecorder)));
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
    database_.execute("DELETE FROM events WHERE key < ? AND (end_seconds < ? OR key < ?)",
                      oldest * kKeysInEventMillisecond, seconds_of(oldest),
                      event_keys_of(oldest / kKeysInSegment).first);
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
  // Freed pages are used again, so the file has to shrink only when its limit has. That takes room for a copy, and
  // would hold up the commits of a run.
  if (file_bytes > retention.bytes && room_bytes() > database_.used_bytes() && !folder_.has_active_run())
    database_.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
}

}  // namespace jetwatt
