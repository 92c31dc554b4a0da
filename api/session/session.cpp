#include "api/session/session.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "api/session/guest_settings.h"
#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/no_files.h"
#include "core/settings/known_settings.h"
#include "core/simd/dispatch.h"
#include "planner/optimizer/optimizer.h"
#include "storage/stores/site_files.h"
#include "storage/stores/store_router.h"

namespace osmia::engine {
namespace {

const std::vector<std::string>& ownSettingKeys() {
  static const std::vector<std::string> kKeys{
      "osmia.dump.timeZone",     "osmia.hadoop.conf",  "osmia.hdfs.root",       "osmia.memory.limit",
      "osmia.optimizer.disable", "osmia.regions.path", "osmia.script.encoding", "osmia.simd",
      "osmia.threads",           "osmia.tls.ca.file",  "osmia.trace.file",      "osmia.java",
      "osmia.java.classpath",    "osmia.java.options", "osmia.dialect",         "osmia.dialect.epochZone",
      "osmia.hdfs.home"};
  return kKeys;
}

std::string_view withoutSettingsNamespace(std::string_view key) {
  for (const std::string_view prefix : {"hiveconf:", "sparkconf:", "spark:", "spark.hadoop."}) {
    if (key.starts_with(prefix)) return key.substr(prefix.size());
  }
  return key;
}

Root temporaryDatabases() {
  Root root;
  root.databases.try_emplace(std::string(kGlobalTemporary));
  return root;
}

void checkRuleNames(std::string_view list) {
  std::vector<std::string> known = optimizerRuleNames();
  known.insert(known.end(), {"all", ""});
  for (const std::string_view name : splitText(list, ',')) {
    if (std::ranges::find(known, trimSpaces(name)) == known.end())
      throw SqlError(ErrorClass::InvalidConfValue, "there is no optimizer rule `{}`", trimSpaces(name))
          .suggestClosest(name, known);
  }
}

/// SET wins over the files. So does `referable` in the references between their properties.
Settings overSiteSettings(const Settings& given, const Settings& site, const Settings& referable) {
  if (site.empty()) return given;
  Settings written = referable;
  written.insert(site.begin(), site.end());
  Settings expanded = given;
  for (const auto& [key, value] : site) expanded.emplace(key, expandSiteReferences(value, written));
  return expanded;
}

bool isHonoured(std::string_view key, std::string_view value) {
  try {
    checkHonoured(SettingPlace::Session, key, value);
    return true;
  } catch (const SqlError&) {
    return false;
  }
}

}  // namespace

SharedState::SharedState(DatabaseOptions given, FileSystem& files)
    : options(std::move(given)),
      files(files),
      memory(options.memoryLimit.empty() ? MemoryBudget::defaultLimit()
                                         : MemoryBudget::parseLimit(options.memoryLimit)),
      warehouse(options.warehouse.empty() ? Warehouse::transient(files, cache)
                                          : Warehouse::durable(files, cache, options.warehouse)),
      functions_(std::make_shared<FunctionRegistry>(&FunctionRegistry::builtIn())) {}

std::shared_ptr<const FunctionRegistry> SharedState::functions() const {
  const std::lock_guard lock(functionsMutex_);
  return functions_;
}

void SharedState::changeFunctions(const std::function<void(FunctionRegistry&)>& change) {
  const std::lock_guard lock(functionsMutex_);
  const auto copy = std::make_shared<FunctionRegistry>(*functions_);
  change(*copy);
  functions_ = copy;
}

Session::Session(std::shared_ptr<SharedState> database)
    : shared(std::move(database)), temporary(Warehouse::transient(shared->files, shared->cache, temporaryDatabases())) {
  addInitialSettings();
}

Session::Session(std::shared_ptr<SharedState> database, const GuestOptions& guest) : Session(std::move(database)) {
  ownersSettings_ = settings_;
  guest_ = std::make_shared<Guest>(rightsOf(guest, shared->options.warehouse, *makeContext(effectiveSettings())),
                                   shared->files);
}

void Session::addInitialSettings() {
  const char* fromEnvironment = std::getenv("OSMIA_THREADS");
  if (shared->options.threads > 0) settings_.emplace("osmia.threads", std::to_string(shared->options.threads));
  if (fromEnvironment != nullptr) settings_.emplace("osmia.threads", fromEnvironment);
  for (const auto& [key, value] : shared->options.settings) {
    if (!settings_.contains(withoutSettingsNamespace(key))) set(key, value);
  }
}

std::shared_ptr<StatementContext> Session::makeContext(Settings settings) const {
  if (!shared->options.isDryRun) return makeContextWithStores(resources(), std::move(settings), currentDatabase);
  return std::make_shared<StatementContext>(Resources{noFiles(), shared->memory, shared->threads, true, guest_},
                                            std::move(settings), currentDatabase);
}

/// The files are written for a whole cluster, so one key that SET would refuse must not make them unusable.
Settings Session::loadSiteFiles(std::string_view folders) {
  Settings site = readSiteFiles(folders, shared->files);
  std::vector<std::string> refused;
  for (const auto& [key, value] : overSiteSettings({}, site, {})) {
    // Where the cluster keeps its tables is a fact about it, and no request.
    if (key.ends_with(".warehouse.dir") || (isHonoured(key, value) && !key.starts_with("osmia."))) continue;
    site.erase(key);
    refused.push_back(fmt::format("`{}`", key));
  }
  if (!refused.empty()) {
    warningsForNextStatement.push_back(fmt::format(
        "these settings in osmia.hadoop.conf are not supported there, and do not hold: {}", joinText(refused, ", ")));
  }
  return site;
}

Settings Session::withSiteSettings(const Settings& given, const Settings& site) const {
  return overSiteSettings(given, site, guest_ ? ownersSettings_ : given);
}

Resources Session::resources() const {
  return {guest_ ? guest_->files() : shared->files, shared->memory, shared->threads, false, guest_};
}

void Session::set(std::string key, std::string value) {
  key = std::string(withoutSettingsNamespace(key));
  if (key.empty() || key.starts_with("env:")) throw SqlError(ErrorClass::InvalidConfValue, "`{}` cannot be set", key);
  const bool isOwn = toLowerAscii(key).starts_with("osmia.");
  if (isOwn && std::ranges::find(ownSettingKeys(), key) == ownSettingKeys().end())
    throw SqlError(ErrorClass::InvalidConfValue, "there is no setting `{}`", key).suggestClosest(key, ownSettingKeys());
  // Other values keep their quotes, as in Hive, for they are pasted into SQL.
  const bool isQuoted = value.size() >= 2 && (value[0] == '\'' || value[0] == '"') && value.back() == value[0];
  if (isQuoted && (isOwn || findKnownSetting(SettingPlace::Session, key) != nullptr))
    value = value.substr(1, value.size() - 2);
  if (guest_ && key == "osmia.regions.path") {
    value = guest_->admit(absolutePathOf(value));
  } else if (guest_ && isOwnersToSet(key)) {
    throw SqlError(ErrorClass::InsufficientPermissions, "this connection may not change the setting `{}`", key);
  }
  checkHonoured(SettingPlace::Session, key, value);

  Settings changed = settings_;
  changed[key] = value;
  if (guest_) checkSizeOfGuestsSettings(changed);
  Settings site = key == "osmia.hadoop.conf" ? loadSiteFiles(value) : siteSettings_;
  const StatementContext checked(resources(), withSiteSettings(changed, site), currentDatabase);
  if (key == "osmia.dump.timeZone" && !equalsIgnoreCase(value, "LOCAL") && !TimeZone::find(value))
    throw SqlError(ErrorClass::InvalidConfValue, "the setting `{}` takes a time zone or LOCAL, not `{}`", key, value);
  if (key == "osmia.java" && !equalsIgnoreCase(value, "on") && !equalsIgnoreCase(value, "off"))
    throw SqlError(ErrorClass::InvalidConfValue, "the setting `{}` takes on or off, not `{}`", key, value);
  if (key == "osmia.simd") simd::kernelsNamed(value);
  if (key == "osmia.optimizer.disable") checkRuleNames(value);
  if (key == "osmia.memory.limit") shared->memory.setLimit(MemoryBudget::parseLimit(value));
  settings_ = std::move(changed);
  siteSettings_ = std::move(site);
}

void Session::reset(const std::string& key) {
  std::erase_if(settings_, [&](const auto& setting) {
    return key.empty() ? !setting.first.starts_with("hivevar:") : setting.first == withoutSettingsNamespace(key);
  });
  if (guest_) return settings_.insert(ownersSettings_.begin(), ownersSettings_.end());
  addInitialSettings();
  if (!settings_.contains("osmia.hadoop.conf")) siteSettings_.clear();
  if (settings_.contains("osmia.memory.limit") || !(key.empty() || key == "osmia.memory.limit")) return;
  shared->memory.setLimit(shared->options.memoryLimit.empty() ? MemoryBudget::defaultLimit()
                                                              : MemoryBudget::parseLimit(shared->options.memoryLimit));
}

std::optional<std::string> Session::lookUp(std::string_view name) const {
  if (guest_ && name == "system:user.name") return guest_->name();
  if (guest_ && name.starts_with("env:"))
    throw SqlError(ErrorClass::InsufficientPermissions, "this connection may not read the environment");
  if (name.starts_with("env:") || name == "system:user.name") {
    const char* value = std::getenv(name.starts_with("env:") ? std::string(name.substr(4)).c_str() : "USER");
    return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
  }
  for (const std::string& key : {fmt::format("hivevar:{}", name), std::string(withoutSettingsNamespace(name))}) {
    const auto found = settings_.find(key);
    if (found == settings_.end()) continue;
    const auto owners = ownersSettings_.find(key);
    if (owners != ownersSettings_.end() && *owners == *found && holdsSecret(key, found->second))
      throw SqlError(ErrorClass::InsufficientPermissions, "this connection may not read the setting `{}`", key);
    return found->second;
  }
  if (guest_) return std::nullopt;  // The site's files may quote the environment.
  const std::string key(withoutSettingsNamespace(name));
  return siteSettings_.contains(key) ? std::optional(effectiveSettings().at(key)) : std::nullopt;
}

std::shared_ptr<StatementContext> Session::beginStatement() {
  std::shared_ptr<StatementContext> context = makeContext(effectiveSettings());
  for (std::string& warning : std::exchange(warningsForNextStatement, {})) context->warn(std::move(warning));
  const std::lock_guard lock(runningMutex_);
  running_ = context;
  return context;
}

std::shared_ptr<StatementContext> Session::contextInZone(const std::string& zone) const {
  Settings settings = effectiveSettings();
  if (TimeZone::find(zone)) settings["spark.sql.session.timeZone"] = zone;  // The machine's own may have no name.
  return makeContext(std::move(settings));
}

double Session::progress() const {
  const std::lock_guard lock(runningMutex_);
  const std::shared_ptr<const StatementContext> context = running_.lock();
  return context ? context->progress() : 0;
}

}  // namespace osmia::engine
