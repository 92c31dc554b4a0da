#pragma once

#include <chrono>

#include "storage/formats/file_format.h"

namespace osmia::engine {

/// In rising order of strictness.
enum class Encryption : uint8_t { Off, Required, Verified };

struct MysqlServer {
  std::string host = "localhost";
  uint16_t port = 3306;
  std::string database;
  std::string user;
  std::string password;
  Encryption encryption = Encryption::Off;
  std::string certificateFile;
  /// How long the server may stay silent; zero is for ever.
  std::chrono::milliseconds connectTimeout = std::chrono::seconds(30);
  std::chrono::milliseconds replyTimeout = std::chrono::minutes(10);
};

/// The OPTIONS of a jdbc table. No error repeats any part of the URL, which may hold a password.
struct JdbcOptions {
  explicit JdbcOptions(const FormatSpec& format);

  /// What follows FROM.
  std::string relationSql() const;
  /// The same for another table in the same database.
  std::string siblingSql(std::string_view name) const;

  MysqlServer server;
  /// Either these two are set, or `subquery`, which is the user's own SQL in brackets and with an alias.
  std::string database;
  std::string table;
  std::string subquery;
  bool spellsOutPassword = false;
  bool readsTinyIntAsBoolean = true;
  bool updatesDuplicates = false;
  std::string createTableOptions;
};

}  // namespace osmia::engine
