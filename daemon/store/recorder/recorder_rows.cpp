// The reading half of RecorderFile.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "daemon/store/recorder/recorder_file.hpp"
#include "daemon/store/recorder/recorder_keys.hpp"

namespace jetwatt {
namespace {

constexpr double kRoundingSeconds = 0.01;

std::optional<std::int64_t> first_sound_key(Database& database, const std::string& table, KeyRange keys) {
  std::optional<std::int64_t> key;
  database.for_each_sound_row("SELECT key FROM " + table + " WHERE key BETWEEN ? AND ?", keys, [&](const auto& row) {
    key = row.integer(0);
    return false;
  });
  return key;
}

// From when on a segment has samples in that tier or a finer one.
double first_start(Database& database, std::int64_t segment, std::size_t tier) {
  double start = tier > 0 ? first_start(database, segment, tier - 1) : HUGE_VAL;
  database.for_each_sound_row(on_tier("SELECT key, start_seconds FROM tier{} WHERE key BETWEEN ? AND ?", tier),
                              keys_of(segment), [&](const Statement& row) {
                                start = std::min(start, row.real(1));
                                return false;
                              });
  return start;
}

// On a low disk, events go on after the last sample.
double last_end(Database& database, const Segment& segment) {
  double end = segment.start_seconds;
  const auto take_last = [&](const std::string& table, KeyRange keys, std::int64_t keys_in_millisecond) {
    const auto take = [&](const Statement& row) {
      end = std::max(end, seconds_of(row.integer(0) / keys_in_millisecond));
      return true;
    };
    const std::string sql = "SELECT key FROM " + table + " WHERE key BETWEEN ? AND ?";
    const bool sound = database.unless_damaged([&] {
      auto row = database.query((sql + " ORDER BY key DESC LIMIT 1").c_str(), keys.first, keys.last);
      if (row.next()) take(row);
    });
    if (!sound) database.for_each_sound_row(sql, keys, take);
  };
  for (std::size_t tier = 0; tier < kTierSeconds.size(); ++tier)
    take_last(on_tier("tier{}", tier), keys_of(segment.id), 1);
  take_last("events", event_keys_of(segment.id), kKeysInEventMillisecond);
  return end;
}

// What a segment recorded can still be read when its own row is lost, though nothing is known of its boot.
void add_lost_segments(Database& database, std::map<std::int64_t, Segment>& segments) {
  for (const auto& [table, keys_in_millisecond] :
       {std::pair<std::string, std::int64_t>{"tier0", 1}, {"tier1", 1}, {"events", kKeysInEventMillisecond}}) {
    const std::int64_t keys_in_segment = kKeysInSegment * keys_in_millisecond;
    KeyRange keys{keys_in_segment, kMostSegments * keys_in_segment};
    while (const auto key = first_sound_key(database, table, keys)) {
      const std::int64_t id = *key / keys_in_segment;
      keys.first = (id + 1) * keys_in_segment;
      const double start =
          std::min(seconds_of(*key / keys_in_millisecond), first_start(database, id, kTierSeconds.size() - 1));
      Segment& segment =
          segments.try_emplace(id, Segment{.id = id, .boot_id = std::string(kLostBootId), .start_seconds = start})
              .first->second;
      if (segment.boot_id == kLostBootId) segment.start_seconds = std::min(segment.start_seconds, start);
    }
  }
}

std::vector<Sample> unpack(SampleCodec& codec, std::string_view packed, double end_seconds) {
  std::vector<Sample> samples;
  codec.start_afresh();
  while (packed.size() > 2) {
    const auto byte = [&](std::size_t i) { return std::size_t{static_cast<std::uint8_t>(packed[i])}; };
    std::size_t start = 0;
    std::size_t length = 0;
    for (std::size_t part = kLongestLengthPart; part == kLongestLengthPart && start + 2 < packed.size(); start += 2) {
      part = byte(start) + (byte(start + 1) << 8U);
      length += part;
    }
    if (start + length > packed.size()) break;
    samples.push_back(codec.decode(packed.substr(start, length)));
    packed.remove_prefix(start + length);
  }
  if (!packed.empty() || samples.empty() || std::abs(samples.back().end_seconds - end_seconds) > kRoundingSeconds)
    throw StoreError("a stored sample is damaged", true);
  return samples;
}

// Reads one segment's samples.
struct TierReader {
  struct Row {
    double start = 0;
    double end = 0;
  };

  // Visits the rows that `wanted` chooses, and has `fill` see to the gaps that they leave.
  void read_rows(std::size_t tier, double from, double to, const std::function<bool(Row)>& wanted,
                 const std::function<void(double from, double to)>& fill) {
    double reached = from;
    const auto read_row = [&](const Statement& stored) {
      const Row row{stored.real(1), seconds_of(stored.integer(0))};
      if (row.start >= to) return false;
      std::vector<Sample> samples;
      if (!wanted(row) || !database.unless_damaged([&] { samples = unpack(codec, stored.bytes(2), row.end); }))
        return true;
      if (row.start > reached + kRoundingSeconds) fill(reached, row.start);
      for (const Sample& sample : samples) {
        // A second belongs to the span that its middle lies in.
        const double middle = sample.end_seconds - sample.seconds / 2;
        if (tier > 0 ? row.end > from + kRoundingSeconds : middle >= from && middle < to) visit(sample);
      }
      reached = row.end;
      return true;
    };
    database.for_each_sound_row(
        on_tier("SELECT key, start_seconds, samples FROM tier{} WHERE key BETWEEN ? AND ?", tier),
        keys_of(segment, from), read_row);
    if (to > reached + kRoundingSeconds) fill(reached, to);
  }

  static bool is_within(Row row, double from, double to) {
    return row.start > from - kRoundingSeconds && row.end < to + kRoundingSeconds;
  }

  // The edges and the gaps come from the finer tiers.
  void read(std::size_t tier, double from, double to) {
    const auto wanted = [&](Row row) {
      return tier == 0 || is_within(row, from, to) ||
             first_start(database, segment, tier - 1) > std::max(row.start, from) + kRoundingSeconds;
    };
    read_rows(tier, from, to, wanted, [&](double gap_from, double gap_to) {
      if (tier == 0) return read_coarser(1, gap_from, gap_to);
      read(tier - 1, gap_from, gap_to);
    });
  }

  // What damage has taken from the finer tiers may be whole in a coarser one.
  void read_coarser(std::size_t tier, double from, double to) {
    if (tier == kTierSeconds.size() || to - from < kTierSeconds[1] - 1) return;
    read_rows(
        tier, from, to, [&](Row row) { return is_within(row, from, to); },
        [&](double gap_from, double gap_to) { read_coarser(tier + 1, gap_from, gap_to); });
  }

  // The end of the first sample of a tier that ends at or after `seconds`.
  double end_from(std::size_t tier, double seconds) {
    const auto key = first_sound_key(database, on_tier("tier{}", tier), keys_of(segment, seconds));
    return key ? seconds_of(*key) : seconds;
  }

  Database& database;
  std::int64_t segment;
  SampleCodec codec;
  const RecorderFile::Visit& visit;
};

}  // namespace

std::vector<Segment> RecorderFile::segments() {
  std::map<std::int64_t, Segment> found;
  bool whole = true;
  const auto read_row = [&](const Statement& row) {
    Segment segment{row.integer(0), row.text(1), row.real(2), row.real(3), row.real(4), 0, row.integer(5) != 0};
    // The long description spills into other pages, and the first of those may hold the columns before it too.
    const bool sound = database_.unless_damaged([&] {
      auto description = database_.query("SELECT description FROM segments WHERE id = ?", segment.id);
      const auto text = description.next() ? description.bytes(0) : std::string_view();
      if (!text.empty() && !(text.starts_with('{') && text.ends_with('}')))
        throw StoreError("a segment's description is damaged", true);
      segment.description = text;
    });
    if (sound || row.integer(6) != 0) found[segment.id] = segment;
    whole = whole && sound;
    return true;
  };
  const char* const sql =
      "SELECT id, boot_id, boot_timestamp_seconds, first_boot_timestamp_seconds, start_seconds, stopped, "
      "start_seconds > 0 AND start_seconds < 1e9 AND abs(boot_timestamp_seconds) BETWEEN 1e-3 AND 1e11 "
      "FROM segments WHERE id BETWEEN ? AND ?";
  if (!database_.for_each_sound_row(sql, {1, kMostSegments}, read_row) || !whole) add_lost_segments(database_, found);
  std::vector<Segment> all;
  for (auto& [id, segment] : found) {
    segment.end_seconds = last_end(database_, segment);
    all.push_back(std::move(segment));
  }
  return all;
}

std::optional<Statement> RecorderFile::hold_still() {
  std::optional<Statement> open_query;
  if (!database_.unless_damaged([&] { open_query.emplace(database_.query("SELECT 1 FROM sqlite_master")).next(); }))
    return std::nullopt;
  return open_query;
}

// A coarse sample stays until its end is past the limit.
double RecorderFile::kept_from(const Segment& segment) {
  double seconds = first_start(database_, segment.id, 0);
  for (std::size_t tier = 1; tier < kTierSeconds.size(); ++tier) {
    if (const auto key = first_sound_key(database_, on_tier("tier{}", tier), keys_of(segment.id)))
      seconds = std::min(seconds, seconds_of(*key));
  }
  return seconds;
}

void RecorderFile::for_each_sample(const Segment& segment, std::size_t tier, double from, double to,
                                   const Visit& visit) {
  const auto snapshot = hold_still();
  TierReader reader{database_, segment.id, SampleCodec({}), visit};
  if (!snapshot || !database_.unless_damaged([&] { reader.codec = stored_codec(database_, "segment", segment.id); }))
    return;
  from = std::max(from, segment.start_seconds);
  // What is too old for the tier that was asked for comes from the coarser ones.
  for (std::size_t coarser = kTierSeconds.size() - 1; coarser > tier; --coarser) {
    const double finer_from = first_start(database_, segment.id, coarser - 1);
    if (finer_from <= from + kTierSeconds[0] / 2) continue;
    const double until = std::min(to, reader.end_from(coarser, finer_from));
    if (until > from) reader.read(coarser, from, until);
    from = std::max(from, until);
  }
  if (to > from) reader.read(tier, from, to);
}

std::vector<Event> RecorderFile::events(const Segment& segment, double from, double to, std::size_t most) {
  std::deque<std::pair<std::int64_t, std::string>> newest;
  const auto keep = [&](const Statement& row) {
    const bool ongoing = row.integer(1) != 0;
    if (ongoing || row.real(2) >= from) newest.emplace_front(row.integer(0), row.text(3));
    if (newest.size() > most) newest.pop_back();
    return true;
  };
  database_.for_each_sound_row(
      "SELECT key, end_seconds IS NULL, end_seconds, json FROM events WHERE key BETWEEN ? AND ?",
      event_keys_of(segment.id, to), keep);
  std::vector<Event> found;
  for (const auto& [key, json] : newest) {
    try {
      Event& event = found.emplace_back(event_from_json(json));
      if (event.position == 0) event.position = key;
      if (event.id.empty()) event.id = event_id(event, segment.boot_id);
      if (event.ongoing) event.end_seconds = std::max(event.end_seconds, segment.end_seconds);
    } catch (const std::exception&) {
      database_.note_damage();
    }
  }
  return found;
}

}  // namespace jetwatt
