#pragma once

#include <map>
#include <optional>
#include <string>

namespace osmia::engine {

/// What a jdbc URL says before its `?`.
struct JdbcAddress {
  /// Where the two drivers give one property different meanings, the URL's scheme tells which is meant.
  bool isForMariaDbDriver = false;
  std::string host = "localhost";
  uint16_t port = 3306;
  std::string database;
};

/// The OPTIONS of a jdbc table together with the properties in its URL, which yield to them. Keys may be in any letter
/// case. No error repeats any part of the URL, which may hold a password.
class JdbcProperties {
 public:
  /// Throws for a malformed URL, and for whatever the table of known settings refuses.
  explicit JdbcProperties(std::map<std::string, std::string> options);

  const JdbcAddress& address() const { return address_; }
  bool has(std::string_view key) const;
  /// Empty if it is not given.
  std::string text(std::string_view key) const;
  bool isOn(std::string_view key, bool byDefault) const;
  /// A whole number that is not negative.
  std::optional<int64_t> count(std::string_view key) const;

 private:
  JdbcAddress address_;
  std::map<std::string, std::string> values_;
};

/// Whether there is a secret among the options, or in a URL or a list of variables that one holds. They need not be
/// valid.
bool holdsSecret(const std::map<std::string, std::string>& options);

}  // namespace osmia::engine
