#pragma once

#include <optional>

#include "storage/catalog/catalog.h"
#include "storage/metastore/thrift.h"

// The Metastore's objects, as far as Osmia knows their fields. Each keeps the struct that it was read from, and
// toThrift() changes a copy of that, so all other fields stay as they were.

namespace osmia::engine::metastore {

/// Empty if there is none.
std::string parameterOf(const Parameters& parameters, const std::string& key);
/// The key that differs from `key` in letter case at most.
std::optional<std::string> findKeyInAnyCase(const Parameters& parameters, std::string_view key);
std::string parameterInAnyCase(const Parameters& parameters, std::string_view key);
bool isTrue(const Parameters& parameters, std::string_view key);

struct ColumnRecord {
  std::string name;
  std::string type;
  std::string comment;

  bool operator==(const ColumnRecord&) const = default;
};

/// Hive's StorageDescriptor, which tables and partitions have.
struct StorageRecord {
  StorageRecord() = default;
  explicit StorageRecord(const Thrift& read);
  Thrift toThrift() const;

  bool isBucketed() const;
  /// Whether frequent values have folders of their own.
  bool isSkewedIntoFolders() const;

  std::vector<ColumnRecord> columns;
  std::string location;
  std::string inputFormat;
  std::string outputFormat;
  std::string serDe;
  Parameters serDeParameters;
  Thrift original;
};

/// Also of a view.
struct TableRecord {
  static constexpr const char* kManaged = "MANAGED_TABLE";
  static constexpr const char* kExternal = "EXTERNAL_TABLE";
  static constexpr const char* kView = "VIRTUAL_VIEW";

  TableRecord(ObjectName name, const std::string& owner);
  explicit TableRecord(const Thrift& read);
  Thrift toThrift() const;

  ObjectName name;
  std::string type;
  StorageRecord storage;
  std::vector<ColumnRecord> partitionColumns;
  Parameters parameters;
  std::string viewOriginalText;
  std::string viewExpandedText;
  Thrift original;
};

struct PartitionRecord {
  /// A new one, with the table's storage.
  explicit PartitionRecord(const TableRecord& table);
  explicit PartitionRecord(const Thrift& read);
  Thrift toThrift() const;

  Texts values;
  StorageRecord storage;
  Parameters parameters;
  Thrift original;
};

struct DatabaseRecord {
  DatabaseRecord(const std::string& name, const std::string& owner);
  explicit DatabaseRecord(const Thrift& read);
  Thrift toThrift() const;

  std::string comment;
  std::string location;
  Thrift original;
};

struct FunctionRecord {
  FunctionRecord(const ObjectName& name, const std::string& owner);
  explicit FunctionRecord(const Thrift& read);
  Thrift toThrift() const;

  std::string className;
  std::vector<FunctionResource> resources;
  Thrift original;
};

}  // namespace osmia::engine::metastore
