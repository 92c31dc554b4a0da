#pragma once

#include "api/statements/definitions.h"
#include "api/statements/loaded_files.h"

// The kinds of ALTER TABLE. Each changes a copy of the table, which the caller saves.

namespace osmia::engine {

struct Alteration {
  Table& table;
  const ast::AlterTable& statement;
  const Address& address;
  StatementScope& scope;
};

// alter_columns.cpp
void apply(const ast::AddColumns& add, const Alteration& alteration);
void apply(const ast::DropColumns& drop, const Alteration& alteration);
void apply(const ast::ChangeColumn& change, const Alteration& alteration);

// alter_format.cpp
void apply(const ast::ChangeStorage& change, const Alteration& alteration);
/// Nothing if the change concerns no file.
std::optional<Rereading> rereadingInNewFormat(const ast::ChangeStorage& change, const Alteration& alteration,
                                              const Table& before);

// alter_partitions.cpp
/// The one that the statement names before its alteration.
std::pair<std::string, Partition> existingPartition(const Alteration& alteration);
void apply(const ast::AddPartitions& add, const Alteration& alteration);
void apply(const ast::DropPartitions& drop, const Alteration& alteration);
void apply(const ast::RenamePartition& rename, const Alteration& alteration);
void apply(const ast::RepairPartitions& repair, const Alteration& alteration);
void apply(const ast::Truncate& truncate, const Alteration& alteration);
void apply(const ast::Compact& compact, const Alteration& alteration);
/// Of the statement's partition if it names one, else of the table.
void setLocation(const std::string& path, const Alteration& alteration);

}  // namespace osmia::engine
