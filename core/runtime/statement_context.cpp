#include "core/runtime/statement_context.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <chrono>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "core/runtime/guest.h"
#include "core/runtime/memory_pool.h"
#include "core/runtime/scheduler.h"
#include "core/settings/known_settings.h"

namespace osmia::engine {
namespace {

size_t chooseThreadCount(const std::optional<std::string>& setting, size_t memoryLimit) {
  constexpr size_t kMostThreads = 1024;
  constexpr size_t kMemoryPerThread = size_t{32} << 20;  // Each thread holds row groups and buffers of its own.
  size_t count = 1;
  if (setting) {
    const char* end = setting->data() + setting->size();
    const auto parsed = std::from_chars(setting->data(), end, count);
    if (parsed.ec != std::errc() || parsed.ptr != end || count < 1 || count > kMostThreads) {
      throw SqlError("the number of threads must be from 1 to {}, not `{}`", kMostThreads, *setting);
    }
  } else if (cpu_set_t cores; sched_getaffinity(0, sizeof(cores), &cores) == 0) {
    count = CPU_COUNT(&cores);
  }
  return std::clamp<size_t>(memoryLimit / kMemoryPerThread, 1, count);
}

int64_t microsecondsNow() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace

StatementContext::StatementContext(Resources resources, Settings settings, std::string currentDatabase)
    : resources_(resources),
      settings_(std::move(settings)),
      currentDatabase_(std::move(currentDatabase)),
      startTime_(microsecondsNow()),
      threadCount_(chooseThreadCount(setting("osmia.threads"), resources.memory.limit())),
      memory_(std::make_unique<MemoryPool>(resources.memory, threadCount_)),
      scheduler_(std::make_shared<Scheduler>(resources.threads.workers, threadCount_)),
      requestScheduler_(std::make_shared<Scheduler>(resources.threads.requests, SIZE_MAX)) {
  resources.threads.workers.raiseCapacityTo(threadCount_ - 1);
  const std::optional<std::string> zoneName = setting("spark.sql.session.timeZone");
  const std::optional<TimeZone> zone = zoneName ? TimeZone::find(*zoneName) : TimeZone::local();
  if (!zone)
    throw SqlError("`{}` is not a time zone", *zoneName).withHint("Use a name such as Asia/Shanghai, or +08:00.");
  timeZone_ = *zone;
  isHiveDialect_ = isSetTo("osmia.dialect", "hive");
  // Hive takes Spark's settings in silence, and acts on none.
  isAnsi_ = isOn("spark.sql.ansi.enabled") && !isHiveDialect_;
}

StatementContext::~StatementContext() = default;

std::optional<std::string> StatementContext::setting(std::string_view key) const {
  const auto found = settings_.find(key);
  return found == settings_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view StatementContext::settingOrDefault(std::string_view key) const {
  const KnownSetting* known = findKnownSetting(SettingPlace::Session, key);
  OSMIA_CHECK(known != nullptr);
  const auto found = settings_.find(key);
  return found == settings_.end() ? known->defaultValue() : trimSpaces(found->second);
}

bool StatementContext::isSetTo(std::string_view key, std::string_view value) const {
  return equalsIgnoreCase(settingOrDefault(key), value);
}

void StatementContext::refuseInDryRun(std::string_view action) const {
  if (isDryRun()) throw SqlError(ErrorClass::NotChecked, "a check does not {}", action);
}

void StatementContext::refuseToGuest(std::string_view action) const {
  if (guest() != nullptr) throw SqlError(ErrorClass::InsufficientPermissions, "this connection may not {}", action);
}

void StatementContext::refuseIfReadOnly() const {
  if (guest() == nullptr || !guest()->isReadOnly()) return;
  throw SqlError(ErrorClass::ReadOnlyConnection, "this connection is read-only")
      .withHint("It can change only its own temporary tables, views and functions.");
}

CoercionRules StatementContext::coercionRules() const {
  if (isHiveDialect_) return CoercionRules::Hive;
  return isAnsi_ ? CoercionRules::Ansi : CoercionRules::Legacy;
}

TypeKind StatementContext::timestampKind() const {
  return isSetTo("spark.sql.timestampType", "TIMESTAMP_NTZ") ? TypeKind::TimestampNtz : TypeKind::Timestamp;
}

PatternSyntax StatementContext::patternSyntax() const {
  return isSetTo("spark.sql.legacy.timeParserPolicy", "LEGACY") ? PatternSyntax::SimpleDateFormat
                                                                : PatternSyntax::DateTimeFormatter;
}

void StatementContext::parallelFor(const char* label, size_t count, const IndexedTask& task) const {
  forEachIndex(*scheduler_, label, count, threadCount_, [&](size_t index) {
    checkCancelled();
    memory_->noteProgress();
    task(index);
  });
}

void StatementContext::requestTogether(size_t count, size_t mostAtOnce, const IndexedTask& task) const {
  forEachIndex(*requestScheduler_, "request", count, mostAtOnce, task);
}

void StatementContext::warn(std::string message) const {
  const std::lock_guard lock(warningMutex_);
  if (std::ranges::find(warnings_, message) == warnings_.end()) warnings_.push_back(std::move(message));
}

std::vector<std::string> StatementContext::warnings() const {
  const std::lock_guard lock(warningMutex_);
  return warnings_;
}

double StatementContext::progress() const {
  const uint64_t expected = expectedWork_;
  return expected == 0 ? 0 : std::min(1.0, static_cast<double>(finishedWork_) / static_cast<double>(expected));
}

}  // namespace osmia::engine
