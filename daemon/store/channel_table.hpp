#pragma once

// The table `channels`, in which both databases keep what the columns of their samples mean.

#include "daemon/store/sample_codec.hpp"

namespace jetwatt {

// `column` is "run" in the history, and "segment" in the recorder.
inline SampleCodec stored_codec(Database& database, const std::string& column, std::int64_t id) {
  const auto sql = "SELECT kind, name, resolution FROM channels WHERE " + column + " = ? ORDER BY position";
  std::vector<StoredChannel> found;
  for (auto rows = database.query(sql.c_str(), id); rows.next();)
    found.push_back({rows.text(0), rows.text(1), rows.real(2)});
  return SampleCodec(std::move(found));
}

inline void store_new_channels(Database& database, std::int64_t id, const SampleCodec& codec, std::size_t known) {
  for (auto i = static_cast<std::int64_t>(known); i < std::ssize(codec.channels()); ++i) {
    const auto& [kind, name, resolution] = codec.channels()[static_cast<std::size_t>(i)];
    database.execute("INSERT INTO channels VALUES (?, ?, ?, ?, ?)", id, i, kind, name, resolution);
  }
}

}  // namespace jetwatt
