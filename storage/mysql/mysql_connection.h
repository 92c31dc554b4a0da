#pragma once

#include "storage/mysql/client_library.h"
#include "storage/mysql/jdbc_options.h"

namespace osmia::engine {

/// One session on a server, for one thread at a time. Every wait ends when the statement is cancelled or the server
/// has been silent for too long; the connection is useless after that. Closing it rolls back what is not committed.
class MysqlConnection {
 public:
  /// Without a context, nothing cancels it.
  MysqlConnection(const MysqlServer& server, const StatementContext* context);
  MysqlConnection(const MysqlConnection&) = delete;

  /// The rows of the statement before must all have been read.
  void execute(std::string_view sql);
  /// The same for SQL from an option. Its rows are dropped, and text stays UTF-8 whatever it sets.
  void executeUsersOwn(std::string_view sql);
  std::span<const MYSQL_FIELD> fields() const;
  /// Moves to the next row, which comes from the server only now. False after the last.
  bool nextRow();
  std::optional<std::string_view> cell(size_t column) const {
    if (row_[column] == nullptr) return std::nullopt;
    return std::string_view(row_[column], lengths_[column]);
  }

  void ignoreCancellation() { context_ = nullptr; }

 private:
  struct Handles {
    ~Handles();
    MYSQL* session = nullptr;
    MYSQL_RES* unreadRows = nullptr;
  };

  class HandshakeWaits;

  void setOptions() const;
  void connect(const MysqlServer& server);
  void setUpSession(const MysqlServer& server);
  /// Drives a call of the library that returned the events it waits for, until it has ended.
  void complete(int awaited, const std::function<int(int events)>& resume);
  int waitFor(int awaited) const;
  void throwIfFailed() const;

  const ClientLibrary& client_ = ClientLibrary::get();
  const StatementContext* context_;
  std::string address_;
  std::chrono::milliseconds timeout_;
  Handles handles_;
  MYSQL_ROW row_ = nullptr;
  const unsigned long* lengths_ = nullptr;
};

}  // namespace osmia::engine
