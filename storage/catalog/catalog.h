#pragma once

#include <variant>

#include "storage/catalog/table.h"

namespace osmia::engine {

inline constexpr std::string_view kDefaultDatabase = "default";

/// Names of databases, tables, views and functions are in lower case.
struct ObjectName {
  std::string database;
  std::string name;

  std::string toString() const { return database + "." + name; }
  auto operator<=>(const ObjectName&) const = default;
};

/// What a statement asks of a catalog. It has checked each against what it saw there.
namespace change {

struct CreateDatabase {
  std::string name;
  DatabaseEntry database;
};
struct AlterDatabase {
  std::string name;
  DatabaseEntry database;
};
/// With all that is in it. No change deletes files in folders: the statement does that.
struct DropDatabase {
  std::string name;
};
struct CreateTable {
  ObjectName name;
  Table table;
};
/// Of the definition, the partitions or both. With neither, it only demands that the table is still there. The changes
/// in `after.partitions` may include some that the statement has committed before.
struct AlterTable {
  ObjectName name;
  std::shared_ptr<const Table> before;
  Table after;
};
/// Creates or replaces it.
struct PutView {
  ObjectName name;
  View view;
};
/// A table or a view.
struct RenameRelation {
  ObjectName from;
  ObjectName to;
};
struct DropRelation {
  ObjectName name;
};
struct PutFunction {
  ObjectName name;
  DeclaredFunction function;
};
struct DropFunction {
  ObjectName name;
};

}  // namespace change

using CatalogChange = std::variant<change::CreateDatabase, change::AlterDatabase, change::DropDatabase,
                                   change::CreateTable, change::AlterTable, change::PutView, change::RenameRelation,
                                   change::DropRelation, change::PutFunction, change::DropFunction>;
using CatalogChanges = std::vector<CatalogChange>;

/// One statement's dealings with a warehouse or a Metastore. It reads only what it is asked for, and gives the same
/// answer every time: what was there before the statement's own changes. Whatever it hands out stays valid while it
/// lives. For the statement's own thread.
class Catalog {
 public:
  enum class ObjectKind : uint8_t { Table, View, Function };
  struct TableFolder {
    ObjectName table;
    std::string tableLocation;
    std::string folder;  ///< That location, or a partition's own.
  };

  virtual ~Catalog() = default;

  virtual std::vector<std::string> databaseNames() = 0;
  /// None in a database that does not exist.
  virtual std::vector<std::string> namesIn(const std::string& database, ObjectKind kind) = 0;

  // Each is null if there is no such thing, or no such database.
  virtual const DatabaseEntry* findDatabase(const std::string& name) = 0;
  virtual std::shared_ptr<const Table> findTable(const ObjectName& name) = 0;
  virtual const View* findView(const ObjectName& name) = 0;
  virtual const DeclaredFunction* findFunction(const ObjectName& name) = 0;

  /// A table as it is by now, if that may differ from what findTable() gives. Else null.
  virtual std::shared_ptr<const Table> findLatestTable(const ObjectName& /*name*/) { return nullptr; }
  /// The folders of all tables. It may take long, and is asked only before subfolders are overwritten.
  virtual std::vector<TableFolder> tableFolders() = 0;

  /// A reason beyond Table::whyUnwritable that takes time to learn, so it is asked only of a table that is to change.
  virtual std::string whyUnwritable(const ObjectName& /*table*/) { return ""; }
  /// Whether RenameRelation moves the files of a managed table. If not, the statement does.
  virtual bool movesFoldersOfRenamedTables() const { return false; }

  /// Says that the statement will look up no further table, so the catalog need not keep others for it.
  virtual void finishLookups() {}

  /// Throws if commit() would, as far as that can be known, and sees to it that this stays so. A statement calls it
  /// before it commits anything elsewhere, which could not be taken back.
  virtual void prepare(const CatalogChanges& changes) = 0;
  /// Makes the changes, in order. A statement may commit more than once. After a WriteConflict none has been made.
  virtual void commit(const CatalogChanges& changes) = 0;
};

}  // namespace osmia::engine
