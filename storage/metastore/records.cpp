#include "storage/metastore/records.h"

#include <algorithm>
#include <ctime>

#include "core/base/ascii.h"

namespace osmia::engine::metastore {
namespace {

// The numbers of each struct's fields.
struct ColumnField {
  static constexpr Thrift::FieldId kName = 1, kType = 2, kComment = 3;
};
struct SerDeField {
  static constexpr Thrift::FieldId kClass = 2, kParameters = 3;
};
struct StorageField {
  static constexpr Thrift::FieldId kColumns = 1, kLocation = 2, kInputFormat = 3, kOutputFormat = 4, kBucketCount = 6,
                                   kSerDe = 7, kBucketColumns = 8, kSortColumns = 9, kParameters = 10,
                                   kHasSkewFolders = 12;
};
struct TableField {
  static constexpr Thrift::FieldId kName = 1, kDatabase = 2, kOwner = 3, kCreateTime = 4, kStorage = 7,
                                   kPartitionColumns = 8, kParameters = 9, kViewOriginalText = 10,
                                   kViewExpandedText = 11, kType = 12, kCatalog = 17;
};
struct PartitionField {
  static constexpr Thrift::FieldId kValues = 1, kDatabase = 2, kTable = 3, kStorage = 6, kParameters = 7, kCatalog = 9;
};
struct DatabaseField {
  static constexpr Thrift::FieldId kName = 1, kComment = 2, kLocation = 3, kParameters = 4, kOwner = 6, kOwnerType = 7;
};
struct FunctionField {
  static constexpr Thrift::FieldId kName = 1, kDatabase = 2, kClass = 3, kOwner = 4, kOwnerType = 5, kCreateTime = 6,
                                   kLanguage = 7, kResources = 8;
};
struct ResourceField {
  static constexpr Thrift::FieldId kKind = 1, kUri = 2;
};

constexpr int32_t kOwnerIsUser = 1;
constexpr int32_t kLanguageIsJava = 1;

Thrift thriftInt32(int64_t number) { return Thrift::integer(Thrift::Kind::Int32, number); }

std::vector<ColumnRecord> columnRecordsOf(const Thrift& list) {
  std::vector<ColumnRecord> columns;
  for (const Thrift& each : list.elements())
    columns.push_back(
        {each[ColumnField::kName].text(), each[ColumnField::kType].text(), each[ColumnField::kComment].text()});
  return columns;
}

/// Those that have not changed stay as they are in `earlier`.
Thrift thriftOfColumns(const std::vector<ColumnRecord>& columns, const Thrift& earlier) {
  if (!earlier.isAbsent() && columns == columnRecordsOf(earlier)) return earlier;
  std::vector<Thrift> list;
  for (const ColumnRecord& column : columns) {
    list.push_back(Thrift::structOf({{ColumnField::kName, column.name}, {ColumnField::kType, column.type}}));
    list.back().setText(ColumnField::kComment, column.comment);
  }
  return Thrift::list(Thrift::Kind::Struct, std::move(list));
}

}  // namespace

std::string parameterOf(const Parameters& parameters, const std::string& key) {
  const auto found = parameters.find(key);
  return found == parameters.end() ? "" : found->second;
}

std::optional<std::string> findKeyInAnyCase(const Parameters& parameters, std::string_view key) {
  const auto found =
      std::ranges::find_if(parameters, [&](const auto& each) { return equalsIgnoreCase(each.first, key); });
  return found == parameters.end() ? std::nullopt : std::optional(found->first);
}

std::string parameterInAnyCase(const Parameters& parameters, std::string_view key) {
  const std::optional<std::string> found = findKeyInAnyCase(parameters, key);
  return found ? parameters.at(*found) : "";
}

bool isTrue(const Parameters& parameters, std::string_view key) {
  return equalsIgnoreCase(parameterInAnyCase(parameters, key), "true");
}

StorageRecord::StorageRecord(const Thrift& read)
    : columns(columnRecordsOf(read[StorageField::kColumns])),
      location(read[StorageField::kLocation].text()),
      inputFormat(read[StorageField::kInputFormat].text()),
      outputFormat(read[StorageField::kOutputFormat].text()),
      serDe(read[StorageField::kSerDe][SerDeField::kClass].text()),
      serDeParameters(read[StorageField::kSerDe][SerDeField::kParameters].parameters()),
      original(read) {}

Thrift StorageRecord::toThrift() const {
  // Hive expects these to be there, even when they are empty.
  Thrift written = !original.isAbsent()
                       ? original
                       : Thrift::structOf({{StorageField::kBucketCount, thriftInt32(-1)},
                                           {StorageField::kBucketColumns, Texts()},
                                           {StorageField::kSortColumns, Thrift::list(Thrift::Kind::Struct, {})},
                                           {StorageField::kParameters, Parameters()}});
  written.set(StorageField::kColumns, thriftOfColumns(columns, original[StorageField::kColumns]));
  written.setText(StorageField::kLocation, location);
  written.setText(StorageField::kInputFormat, inputFormat);
  written.setText(StorageField::kOutputFormat, outputFormat);
  Thrift serDeInfo = original[StorageField::kSerDe];
  serDeInfo.setText(SerDeField::kClass, serDe);
  serDeInfo.set(SerDeField::kParameters, serDeParameters);
  written.set(StorageField::kSerDe, std::move(serDeInfo));
  return written;
}

/// Hive 4 hides the number of buckets from some clients, but never their columns.
bool StorageRecord::isBucketed() const { return !original[StorageField::kBucketColumns].elements().empty(); }

bool StorageRecord::isSkewedIntoFolders() const { return original[StorageField::kHasSkewFolders].isTrue(); }

TableRecord::TableRecord(ObjectName name, const std::string& owner)
    : name(std::move(name)),
      original(
          Thrift::structOf({{TableField::kOwner, owner}, {TableField::kCreateTime, thriftInt32(std::time(nullptr))}})) {
}

TableRecord::TableRecord(const Thrift& read)
    : name{read[TableField::kDatabase].text(), read[TableField::kName].text()},
      type(read[TableField::kType].text()),
      storage(read[TableField::kStorage]),
      partitionColumns(columnRecordsOf(read[TableField::kPartitionColumns])),
      parameters(read[TableField::kParameters].parameters()),
      viewOriginalText(read[TableField::kViewOriginalText].text()),
      viewExpandedText(read[TableField::kViewExpandedText].text()),
      original(read) {}

Thrift TableRecord::toThrift() const {
  Thrift written = original;
  written.set(TableField::kName, name.name);
  written.set(TableField::kDatabase, name.database);
  written.set(TableField::kStorage, storage.toThrift());
  written.set(TableField::kPartitionColumns,
              thriftOfColumns(partitionColumns, original[TableField::kPartitionColumns]));
  written.set(TableField::kParameters, parameters);
  written.setText(TableField::kViewOriginalText, viewOriginalText);
  written.setText(TableField::kViewExpandedText, viewExpandedText);
  written.set(TableField::kType, type);
  return written;
}

PartitionRecord::PartitionRecord(const TableRecord& table)
    : storage(table.storage),
      original(Thrift::structOf({{PartitionField::kDatabase, table.name.database},
                                 {PartitionField::kTable, table.name.name},
                                 {PartitionField::kCatalog, table.original[TableField::kCatalog]}})) {}

PartitionRecord::PartitionRecord(const Thrift& read)
    : values(read[PartitionField::kValues].texts()),
      storage(read[PartitionField::kStorage]),
      parameters(read[PartitionField::kParameters].parameters()),
      original(read) {}

Thrift PartitionRecord::toThrift() const {
  Thrift written = original;
  written.set(PartitionField::kValues, values);
  written.set(PartitionField::kStorage, storage.toThrift());
  written.set(PartitionField::kParameters, parameters);
  return written;
}

DatabaseRecord::DatabaseRecord(const std::string& name, const std::string& owner)
    : original(Thrift::structOf({{DatabaseField::kName, name},
                                 {DatabaseField::kParameters, Parameters()},
                                 {DatabaseField::kOwner, owner},
                                 {DatabaseField::kOwnerType, thriftInt32(kOwnerIsUser)}})) {}

DatabaseRecord::DatabaseRecord(const Thrift& read)
    : comment(read[DatabaseField::kComment].text()), location(read[DatabaseField::kLocation].text()), original(read) {}

Thrift DatabaseRecord::toThrift() const {
  Thrift written = original;
  written.setText(DatabaseField::kComment, comment);
  written.setText(DatabaseField::kLocation, location);
  return written;
}

FunctionRecord::FunctionRecord(const ObjectName& name, const std::string& owner)
    : original(Thrift::structOf({{FunctionField::kName, name.name},
                                 {FunctionField::kDatabase, name.database},
                                 {FunctionField::kOwner, owner},
                                 {FunctionField::kOwnerType, thriftInt32(kOwnerIsUser)},
                                 {FunctionField::kCreateTime, thriftInt32(std::time(nullptr))},
                                 {FunctionField::kLanguage, thriftInt32(kLanguageIsJava)}})) {}

FunctionRecord::FunctionRecord(const Thrift& read) : className(read[FunctionField::kClass].text()), original(read) {
  for (const Thrift& each : read[FunctionField::kResources].elements()) {
    resources.push_back(
        {static_cast<FunctionResource::Kind>(each[ResourceField::kKind].number()), each[ResourceField::kUri].text()});
  }
}

Thrift FunctionRecord::toThrift() const {
  std::vector<Thrift> list;
  for (const auto& [kind, uri] : resources) {
    list.push_back(Thrift::structOf(
        {{ResourceField::kKind, thriftInt32(static_cast<int64_t>(kind))}, {ResourceField::kUri, uri}}));
  }
  Thrift written = original;
  written.set(FunctionField::kClass, className);
  written.set(FunctionField::kResources, Thrift::list(Thrift::Kind::Struct, std::move(list)));
  return written;
}

}  // namespace osmia::engine::metastore
