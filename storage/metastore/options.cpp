#include "storage/metastore/options.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/text/parse_value.h"
#include "storage/stores/hdfs/hdfs_cluster.h"
#include "storage/stores/store_settings.h"

namespace osmia::engine::metastore {
namespace {

constexpr std::string_view kUrisKey = "hive.metastore.uris";

Server serverAt(const std::string& uri) {
  constexpr std::string_view kScheme = "thrift://";
  std::string_view rest = uri;
  if (rest.find('@') != std::string_view::npos)
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` takes no user or password", kUrisKey);
  if (rest.ends_with('/')) rest.remove_suffix(1);
  const size_t colon = rest.rfind(':');
  if (!rest.starts_with(kScheme) || colon <= kScheme.size() || !parseInteger(rest.substr(colon + 1), 1, UINT16_MAX))
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` takes addresses such as thrift://host:9083, not `{}`", kUrisKey,
                   uri);
  std::string_view host = rest.substr(kScheme.size(), colon - kScheme.size());
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {uri, std::string(host), std::string(rest.substr(colon + 1))};
}

/// As Hive reads a duration: in seconds, unless it names a unit.
std::chrono::milliseconds durationOf(const StoreSettings& settings, std::string_view key, int64_t defaultSeconds) {
  constexpr std::pair<std::string_view, int64_t> kMillisecondsIn[] = {
      {"", 1000},    {"s", 1000},     {"sec", 1000},    {"ms", 1},           {"msec", 1},
      {"m", 60'000}, {"min", 60'000}, {"h", 3'600'000}, {"hour", 3'600'000}, {"d", 86'400'000}};
  const std::string text = toLowerAscii(settings.text(key));
  if (text.empty()) return std::chrono::seconds(defaultSeconds);
  for (const auto& [unit, milliseconds] : kMillisecondsIn) {
    if (!text.ends_with(unit)) continue;
    if (const std::optional<int64_t> count = parseInteger(text.substr(0, text.size() - unit.size()), 0, INT32_MAX))
      return std::chrono::milliseconds(*count * milliseconds);
  }
  throw SqlError(ErrorClass::InvalidConfValue, "`{}` must be a duration, such as 500ms or 30s, not `{}`", key, text);
}

/// Zero means no limit.
std::chrono::milliseconds timeoutOf(const StoreSettings& settings, std::string_view key, int64_t defaultSeconds) {
  const std::chrono::milliseconds timeout = durationOf(settings, key, defaultSeconds);
  return timeout.count() == 0 ? std::chrono::milliseconds::max() : timeout;
}

}  // namespace

bool isConfigured(const StatementContext& context) { return !StoreSettings(context).text(kUrisKey).empty(); }

Options::Options(const StatementContext& context) : user(hadoopUserName()) {
  const StoreSettings settings(context);
  settings.checkAllHonoured(SettingPlace::Metastore);
  for (const std::string& uri : settings.list(kUrisKey)) servers.push_back(serverAt(uri));
  if (servers.empty()) throw SqlError(ErrorClass::InvalidConfValue, "`{}` names no server", kUrisKey);
  isFramed = settings.flag("hive.metastore.thrift.framed.transport.enabled", false);
  sendsUser = settings.flag("hive.metastore.execute.setugi", true);
  timeout = timeoutOf(settings, "hive.metastore.client.socket.timeout", 600);
  connectTimeout = std::min(timeout, timeoutOf(settings, "hive.metastore.client.connection.timeout", 20));
  connectRounds = std::max<uint64_t>(1, settings.number("hive.metastore.connect.retries", 3));
  delayBetweenRounds = durationOf(settings, "hive.metastore.client.connect.retry.delay", 1);
  batchSize = std::max<uint64_t>(1, settings.number("hive.metastore.batch.retrieve.max", 300));
}

}  // namespace osmia::engine::metastore
