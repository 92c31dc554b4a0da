#pragma once

#include "storage/metastore/records.h"

// A table's format and options, to and from the classes and parameters that stand for them in the Metastore.

namespace osmia::engine::metastore {

/// What USING named, for one of Spark's data-source tables. Empty for a table of Hive's.
std::string providerOf(const TableRecord& record);

/// Whether Hive, Spark or the Metastore keeps this parameter up to date, and not a user.
bool isBookkeeping(std::string_view key);
/// Whether it tells how many rows, bytes or values there are.
bool isStatistic(std::string_view key);
/// Whether it may change how files are read.
bool isFormatOption(std::string_view key);

bool readsAlike(const FormatSpec& left, const FormatSpec& right);

struct DeclaredFormat {
  FormatSpec spec;
  std::map<std::string, OptionOrigin> origins;
  std::string whyUnreadable;
};

DeclaredFormat formatOf(const TableRecord& table);
/// Of a partition of a Hive table.
DeclaredFormat formatOf(const TableRecord& table, const StorageRecord& partition);

/// Whether Hive reads the files of a data source of this name as Spark does, so it can be told their format.
bool isSourceKnownToHive(std::string_view provider);

/// Sets the classes. Throws for a format that Hive lacks.
void writeFormat(const Table& table, TableRecord& record);
/// Makes the changes that lead from the options `before` to the table's. All other parameters stay.
void writeOptions(const Parameters& before, const Table& table, TableRecord& record);
/// Gives `storage` the format that a partition has in `table`, whose record is `ofTable`. Returns whether it had
/// another.
bool writePartitionFormat(const Partition& partition, const Table& table, const TableRecord& ofTable,
                          StorageRecord& storage);

}  // namespace osmia::engine::metastore
