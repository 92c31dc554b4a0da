#pragma once

#include <mutex>

#include "storage/catalog/catalog.h"

// A version of a warehouse is a tree of immutable objects: the root names a manifest for each table and view, and a
// table's manifest names pages of partitions. A commit makes new objects along the paths that it changes, and shares
// the rest.

namespace osmia::engine {

/// An object of that tree. One that has a file is read from it when it is first needed. Thread-safe.
template <typename T>
class Lazy {
 public:
  using Load = std::function<std::shared_ptr<const T>()>;

  /// `file` has no name if the object is only in memory, or is part of another's file.
  explicit Lazy(T value, WarehouseFile file = {})
      : file_(std::move(file)), value_(std::make_shared<const T>(std::move(value))) {}
  Lazy(WarehouseFile file, Load load) : file_(std::move(file)), load_(std::move(load)) {}

  const WarehouseFile& file() const { return file_; }
  bool hasFile() const { return !file_.name.empty(); }

  bool isLoaded() const {
    const std::lock_guard lock(mutex_);
    return value_ != nullptr;
  }

  const std::shared_ptr<const T>& get() const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_ = load_();
    return value_;
  }

 private:
  WarehouseFile file_;
  Load load_;
  /// Guards value_, which never changes once it is set.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const T> value_;
};

template <typename T>
using LazyPtr = std::shared_ptr<const Lazy<T>>;

/// A table or a view, of which it has one.
struct RelationEntry {
  uint64_t id = 0;
  /// Differs after each commit that has changed it.
  uint64_t version = 0;
  /// Lets a search for folders pass over all other tables.
  bool hasFolders = false;
  LazyPtr<Table> table;
  LazyPtr<View> view;
};

struct DatabaseContents {
  DatabaseEntry entry;
  std::map<std::string, RelationEntry> relations;
  std::map<std::string, DeclaredFunction> functions;
};

/// A file that the versions from `died` on do not need. It is deleted once nobody reads an earlier one.
struct RetiredFile {
  WarehouseFile file;
  uint64_t relationId = 0;
  uint64_t died = 0;
};

struct Root {
  /// Rises by one with each commit.
  uint64_t version = 0;
  std::map<std::string, DatabaseContents> databases{{std::string(kDefaultDatabase), {}}};
  std::vector<RetiredFile> retired;

  const RelationEntry* findRelation(const ObjectName& name) const {
    const auto database = databases.find(name.database);
    if (database == databases.end()) return nullptr;
    const auto relation = database->second.relations.find(name.name);
    return relation == database->second.relations.end() ? nullptr : &relation->second;
  }
};

}  // namespace osmia::engine
