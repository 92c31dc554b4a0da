#include "storage/mysql/jdbc_properties.h"

#include <charconv>

#include "core/base/error.h"
#include "core/settings/known_settings.h"
#include "core/settings/secret_keys.h"
#include "core/text/parse_value.h"

namespace osmia::engine {
namespace {

using Properties = std::map<std::string, std::string>;
constexpr size_t kNotFound = std::string_view::npos;

[[noreturn]] void refuseUrl(std::string_view fault) {
  throw SqlError(ErrorClass::InvalidOptions, "the jdbc url {}", fault)
      .withHint("Write it as jdbc:mysql://host:port/database.");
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

void readHostAndPort(std::string_view address, JdbcAddress& server) {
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
Properties readUrl(std::string_view url, JdbcAddress& server) {
  const std::string scheme = toLowerAscii(url.substr(0, url.find("://")));
  if (url.find("://") == kNotFound || (scheme != "jdbc:mysql" && scheme != "jdbc:mariadb"))
    refuseUrl("is not for MySQL or MariaDB, the only servers that are supported");
  server.isForMariaDbDriver = scheme == "jdbc:mariadb";
  url.remove_prefix(scheme.size() + 3);
  Properties properties;
  for (std::string_view key : splitText(cutTail(url, '?').value_or(""), '&')) {
    if (key.starts_with("amp;")) refuseUrl("has XML's `&amp;` in place of `&`");
    if (const auto value = cutTail(key, '=')) properties[toLowerAscii(trimSpaces(key))] = decodePercents(*value);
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

/// Whether the text has `key=` for a secret key.
bool assignsSecret(std::string_view text) {
  for (size_t sign = text.find('='); sign != kNotFound; sign = text.find('=')) {
    const std::string_view before = trimSpaces(text.substr(0, sign));
    if (isSecretKey(before.substr(before.find_last_of("?&;,( ") + 1))) return true;
    text.remove_prefix(sign + 1);
  }
  return false;
}

/// As in `jdbc:mysql://user:password@host`.
bool hasPasswordBeforeHost(std::string_view url) {
  const size_t slashes = url.find("://");
  const size_t colon = slashes == kNotFound ? kNotFound : url.find(':', slashes + 1);
  return colon != kNotFound && url.find('@', colon) != kNotFound;
}

}  // namespace

JdbcProperties::JdbcProperties(Properties options) : values_(std::move(options)) {
  if (!has("url")) refuseUrl("is missing");
  values_.merge(readUrl(trimSpaces(values_.at("url")), address_));
  checkHonoured(SettingPlace::Jdbc, values_);
}

bool JdbcProperties::has(std::string_view key) const { return values_.contains(toLowerAscii(key)); }

std::string JdbcProperties::text(std::string_view key) const { return has(key) ? values_.at(toLowerAscii(key)) : ""; }

bool JdbcProperties::isOn(std::string_view key, bool byDefault) const {
  const std::optional<bool> truth = text(key).empty() ? byDefault : parseBoolean(text(key));
  if (!truth) throw SqlError(ErrorClass::InvalidOptions, "the jdbc option `{}` takes true or false", key);
  return *truth;
}

std::optional<int64_t> JdbcProperties::count(std::string_view key) const {
  if (text(key).empty()) return std::nullopt;
  const std::optional<int64_t> number = parseInteger(text(key), 0, INT32_MAX);
  if (!number)
    throw SqlError(ErrorClass::InvalidOptions, "the jdbc option `{}` takes a whole number that is not negative", key);
  return number;
}

bool holdsSecret(const Properties& options) {
  return std::ranges::any_of(options, [](const auto& option) {
    const auto& [key, value] = option;
    return (isSecretKey(key) && !value.empty()) || assignsSecret(value) || hasPasswordBeforeHost(value);
  });
}

}  // namespace osmia::engine
