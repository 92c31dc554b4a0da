#include "storage/mysql/jdbc_options.h"

#include <charconv>
#include <cstdlib>

#include "core/base/ascii.h"
#include "core/text/parse_value.h"
#include "storage/mysql/mysql_text.h"

namespace osmia::engine {
namespace {

using Properties = std::map<std::string, std::string>;
constexpr size_t kNotFound = std::string_view::npos;

[[noreturn]] void refuseUrl(std::string_view fault) {
  throw SqlError("the jdbc url {}", fault).withHint("Write it as jdbc:mysql://host:port/database.");
}

std::string decodePercents(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        refuseUrl("has a `%` without two hexadecimal digits");
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// Takes the first `separator` and all after it off `text`, and returns what came after it.
std::optional<std::string_view> cutTail(std::string_view& text, char separator, size_t from = 0) {
  const size_t at = text.find(separator, from);
  if (at == kNotFound) return std::nullopt;
  const std::string_view tail = text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

void readHostAndPort(std::string_view address, MysqlServer& server) {
  if (address.find(',') != kNotFound) refuseUrl("names several hosts, which is not supported");
  const bool isIpv6 = address.starts_with('[') && address.find(']') != kNotFound;
  if (const auto digits = cutTail(address, ':', isIpv6 ? address.find(']') : 0)) {
    const std::optional<int64_t> port = parseInteger(*digits, 1, UINT16_MAX);
    if (!port) refuseUrl("has a port that is not a number from 1 to 65535");
    server.port = static_cast<uint16_t>(*port);
  }
  if (!address.empty()) server.host = isIpv6 ? address.substr(1, address.size() - 2) : address;
}

/// Fills in the address, and returns the URL's other properties.
Properties readUrl(std::string_view url, MysqlServer& server) {
  const std::string scheme = toLowerAscii(url.substr(0, url.find("://")));
  if (url.find("://") == kNotFound || (scheme != "jdbc:mysql" && scheme != "jdbc:mariadb"))
    refuseUrl("is not for MySQL or MariaDB, the only servers that are supported");
  url.remove_prefix(scheme.size() + 3);
  Properties properties;
  for (std::string_view key : splitText(cutTail(url, '?').value_or(""), '&')) {
    if (const auto value = cutTail(key, '=')) properties[toLowerAscii(key)] = decodePercents(*value);
  }
  const std::string_view database = cutTail(url, '/').value_or("");
  if (database.find_first_of("@&;") != kNotFound) refuseUrl("has `@`, `&` or `;` in the name of its database");
  server.database = decodePercents(database);
  if (const size_t atSign = url.rfind('@'); atSign != kNotFound) {
    std::string_view user = url.substr(0, atSign);
    if (const auto password = cutTail(user, ':')) properties["password"] = decodePercents(*password);
    properties["user"] = decodePercents(user);
    url.remove_prefix(atSign + 1);
  }
  readHostAndPort(url, server);
  return properties;
}

std::string valueOf(const Properties& properties, std::string_view key) {
  const auto found = properties.find(toLowerAscii(key));
  return found == properties.end() ? "" : found->second;
}

bool isOn(const Properties& properties, std::string_view key, bool byDefault) {
  const std::string text = valueOf(properties, key);
  const std::optional<bool> truth = text.empty() ? byDefault : parseBoolean(text);
  if (!truth) throw SqlError("the jdbc option `{}` takes true or false", key);
  return *truth;
}

void readTimeout(const Properties& properties, std::string_view key, std::chrono::milliseconds unit,
                 std::chrono::milliseconds& timeout) {
  if (valueOf(properties, key).empty()) return;
  const std::optional<int64_t> count = parseInteger(valueOf(properties, key), 0, INT32_MAX);
  if (!count) throw SqlError("the jdbc option `{}` takes a whole number that is not negative", key);
  timeout = *count * unit;
}

std::string findPassword(const Properties& properties) {
  if (properties.contains("password")) return properties.at("password");
  const std::string variable = valueOf(properties, "passwordVariable");
  const char* password = std::getenv(variable.empty() ? "MYSQL_PWD" : variable.c_str());
  if (password == nullptr && !variable.empty())
    throw SqlError("the environment variable `{}`, which should hold the MySQL password, is not set", variable);
  return password == nullptr ? "" : password;
}

Encryption encryptionOf(const Properties& properties) {
  const std::string mode = toLowerAscii(valueOf(properties, "sslMode"));
  if (mode.starts_with("verify") || isOn(properties, "verifyServerCertificate", false)) return Encryption::Verified;
  if (mode == "required" || mode == "trust" || isOn(properties, "useSSL", false) ||
      isOn(properties, "requireSSL", false))
    return Encryption::Required;
  if (mode.empty() || mode.starts_with("disable") || mode == "preferred") return Encryption::Off;
  throw SqlError("the jdbc option `sslMode` takes DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
}

/// Splits at dots, but not inside the backticks that a part may start with.
std::vector<std::string> splitName(std::string_view text) {
  std::vector<std::string> parts(1);
  bool isQuoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (isQuoted && text.substr(at, 2) == "``") {
      parts.back() += text[++at];
    } else if (text[at] == '`' && (isQuoted || parts.back().empty())) {
      isQuoted = !isQuoted;
    } else if (text[at] == '.' && !isQuoted) {
      parts.emplace_back();
    } else {
      parts.back() += text[at];
    }
  }
  if (isQuoted || parts.size() > 2 || parts.back().empty())
    throw SqlError("dbtable '{}' is neither a table, a database and a table, nor a query in brackets", text);
  return parts;
}

void readRelation(const Properties& properties, JdbcOptions& options) {
  const std::string name(trimSpaces(valueOf(properties, "dbtable")));
  const std::string query = valueOf(properties, "query");
  if (name.empty() == query.empty()) throw SqlError("a jdbc table needs either the option `dbtable` or `query`");
  if (name.empty() || name.starts_with('(')) {
    // The line break ends any comment at the end of the query.
    options.subquery =
        name.empty() ? "(" + query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n) AS osmia_query" : name;
    return;
  }
  const std::vector<std::string> parts = splitName(name);
  options.database = parts.size() == 2 ? parts.front() : options.server.database;
  options.table = parts.back();
  if (options.database.empty()) refuseUrl("names no database, and neither does dbtable");
}

}  // namespace

JdbcOptions::JdbcOptions(const FormatSpec& format) {
  Properties properties = format.options;
  if (!properties.contains("url")) refuseUrl("is missing");
  Properties inUrl = readUrl(trimSpaces(properties.at("url")), server);
  spellsOutPassword = !valueOf(properties, "password").empty() || !valueOf(inUrl, "password").empty();
  properties.merge(inUrl);

  server.user = valueOf(properties, "user");
  server.password = findPassword(properties);
  server.encryption = encryptionOf(properties);
  server.certificateFile = valueOf(properties, "serverSslCert");
  readTimeout(properties, "connectTimeout", std::chrono::milliseconds(1), server.connectTimeout);
  readTimeout(properties, "socketTimeout", std::chrono::milliseconds(1), server.replyTimeout);
  readTimeout(properties, "queryTimeout", std::chrono::seconds(1), server.replyTimeout);
  readRelation(properties, *this);
  readsTinyIntAsBoolean = isOn(properties, "tinyInt1isBit", true);
  updatesDuplicates = isOn(properties, "upsert", false);
  createTableOptions = valueOf(properties, "createTableOptions");
}

std::string JdbcOptions::relationSql() const { return table.empty() ? subquery : siblingSql(table); }

std::string JdbcOptions::siblingSql(std::string_view name) const { return mysqlName(database) + "." + mysqlName(name); }

}  // namespace osmia::engine
