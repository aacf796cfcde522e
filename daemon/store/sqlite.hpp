#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace jetwatt {

class StoreError : public std::runtime_error {
 public:
  StoreError(const std::string& message, bool damaged) : std::runtime_error(message), damaged_(damaged) {}
  bool damaged() const { return damaged_; }

 private:
  bool damaged_;
};

using Bytes = std::vector<std::uint8_t>;

class Statement {
 public:
  Statement(sqlite3* database, const char* sql);

  // Binds the next parameter.
  void bind(std::int64_t value);
  void bind(double value);
  void bind(const std::string& value);
  void bind(const Bytes& value);
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) return bind(*value);
    ++bound_;  // It stays NULL.
  }

  // Moves to the next row, if there is one.
  bool next();
  std::int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;
  // Valid until the next row.
  std::string_view bytes(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  int bound_ = 0;
};

// Every failure is a StoreError that names the file.
class Database {
 public:
  // Opens for reading only where the file cannot be written.
  explicit Database(const std::string& path);

  // Until this is asked for, closing leaves the file as it was.
  void checkpoint_on_close(bool wanted);
  void switch_to_wal();

  void script(const char* sql);

  template <class... Values>
  Statement query(const char* sql, const Values&... values) {
    Statement statement(database_.get(), sql);
    (statement.bind(values), ...);
    return statement;
  }

  template <class... Values>
  void execute(const char* sql, const Values&... values) {
    for (auto statement = query(sql, values...); statement.next();) {
    }
  }

  // The first column of the first row, or 0.
  template <class... Values>
  std::int64_t integer(const char* sql, const Values&... values) {
    auto statement = query(sql, values...);
    return statement.next() ? statement.integer(0) : 0;
  }

  // Runs `work` as one write transaction.
  template <class Work>
  void transaction(Work&& work) {
    script("BEGIN IMMEDIATE");
    try {
      work();
      script("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

  std::int64_t last_row_id() const;

 private:
  struct Close {
    void operator()(sqlite3* database) const;
  };

  void roll_back();

  std::unique_ptr<sqlite3, Close> database_;
};

// These make a database's files writable for all who may write to its folder. The first returns its argument.
std::string create_shared(const std::string& path);
void share_side_files(const std::string& path);

// Renames a damaged database, which the caller has closed, and returns its new path.
std::string set_aside(const std::string& path);

}  // namespace jetwatt
