#pragma once

#include <atomic>
#include <set>

#include "api/java/java_classes.h"
#include "api/session/catalog_draft.h"
#include "api/session/variables.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/thread_pool.h"
#include "functions/registry/function_registry.h"
#include "osmia/osmia.h"
#include "storage/table/table_reader.h"
#include "storage/warehouse/warehouse.h"

namespace osmia::engine {

namespace metastore {
class KeptConnection;
}

/// What the connections of one database share.
struct SharedState {
  SharedState(DatabaseOptions options, FileSystem& files);

  /// The built-in functions, and those that the host or a plugin has added. A snapshot.
  std::shared_ptr<const FunctionRegistry> functions() const;
  /// Changes a copy, which later statements see.
  void changeFunctions(const std::function<void(FunctionRegistry&)>& change);

  const DatabaseOptions options;
  FileSystem& files;
  MemoryBudget memory;
  BlockCache cache{memory};
  const std::unique_ptr<Warehouse> warehouse;
  /// Null unless it is a dry run.
  const std::unique_ptr<CatalogDraft> draft = options.isDryRun ? std::make_unique<CatalogDraft>() : nullptr;
  ThreadPools threads;
  /// The libraries whose functions have been added. Used only inside changeFunctions().
  std::set<void*> plugins;

 private:
  /// Guards functions_ and plugins.
  mutable std::mutex functionsMutex_;
  std::shared_ptr<const FunctionRegistry> functions_;
};

/// Spark shares this database between the sessions of one application; here it is each session's own.
inline constexpr std::string_view kGlobalTemporary = "global_temp";

/// What stands behind a Connection.
class Session {
 public:
  explicit Session(std::shared_ptr<SharedState> database);
  Session(std::shared_ptr<SharedState> database, const GuestOptions& guest);

  /// Throws for an unknown `osmia.*` key, a bad value, or one that asks for behaviour that Osmia does not have.
  void set(std::string key, std::string value);
  /// All of them for an empty key.
  void reset(const std::string& key);
  /// A variable or setting, by `name` or `namespace:name`.
  std::optional<std::string> lookUp(std::string_view name) const;
  /// Those that were set. Variables are among them, as `hivevar:name`.
  const Settings& settings() const { return settings_; }

  /// Makes it the one whose progress is reported.
  std::shared_ptr<StatementContext> beginStatement();
  /// For a part of the running statement that reads times as in another zone.
  std::shared_ptr<StatementContext> contextInZone(const std::string& zone) const;
  double progress() const;

  const std::shared_ptr<SharedState> shared;
  /// Temporary tables, views and functions are in this one's default database.
  const std::unique_ptr<Warehouse> temporary;
  /// Null until a statement uses a Metastore.
  std::shared_ptr<metastore::KeptConnection> metastore;
  /// Tables whose rows the host program has handed over, by their names in lower case. They hide all others.
  std::map<std::string, TableReaderPtr> hostTables;
  Variables variables;
  AddedResources addedResources;
  JavaClasses java{addedResources, shared->options.allowPlugins};
  std::string currentDatabase{kDefaultDatabase};
  std::vector<std::string> warningsForNextStatement;
  NoticeHandler onNotice;
  StatementHandler onStatement;
  ErrorHandler onError;
  /// How often cancel() has been called.
  std::atomic<uint64_t> cancellations = 0;

 private:
  /// Those of the database's options that are not set.
  void addInitialSettings();
  std::shared_ptr<StatementContext> makeContext(Settings settings) const;
  Settings loadSiteFiles(std::string_view folders);
  Settings withSiteSettings(const Settings& given, const Settings& site) const;
  Settings effectiveSettings() const { return withSiteSettings(settings_, siteSettings_); }
  Resources resources() const;

  Settings settings_;
  /// What the files in `osmia.hadoop.conf` give, with its `${...}` as written. It lies below settings_.
  Settings siteSettings_;
  /// Null for the owner's session.
  std::shared_ptr<const Guest> guest_;
  /// In a guest's session, those that it began with.
  Settings ownersSettings_;
  /// Guards running_, which other threads read to cancel the statement or to ask for its progress.
  mutable std::mutex runningMutex_;
  std::weak_ptr<const StatementContext> running_;
};

/// Tells whether one call of the user's has been cancelled since it began: with all of its session, or alone.
class CancelWatch {
 public:
  explicit CancelWatch(const Session& session, std::stop_token stop = {})
      : cancellations_(&session.cancellations), atStart_(*cancellations_), stop_(std::move(stop)) {}

  bool isCancelled() const { return *cancellations_ != atStart_ || stop_.stop_requested(); }

 private:
  const std::atomic<uint64_t>* cancellations_;
  uint64_t atStart_;
  std::stop_token stop_;
};

}  // namespace osmia::engine
