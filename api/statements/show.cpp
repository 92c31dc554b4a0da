// SHOW and DESCRIBE, in the shapes that spark-sql prints.

#include <algorithm>
#include <set>

#include "api/statements/table_write.h"
#include "core/base/ascii.h"
#include "core/text/utf8.h"
#include "parser/passwords.h"
#include "parser/script.h"
#include "storage/formats/containers.h"
#include "storage/table/partitions.h"

namespace osmia::engine {
namespace {

using Kind = ast::Show::Kind;
using ObjectKind = Catalog::ObjectKind;
using TextRows = std::vector<std::vector<std::string>>;

/// `*` and `%` stand for any text.
bool matchesGlob(std::string_view name, std::string_view pattern) {
  size_t at = 0;
  size_t next = 0;
  std::optional<std::pair<size_t, size_t>> retry;
  while (at < name.size() || next < pattern.size()) {
    if (next < pattern.size() && (pattern[next] == '*' || pattern[next] == '%')) {
      retry = {at, ++next};
    } else if (at < name.size() && next < pattern.size() && toLowerAscii(name[at]) == toLowerAscii(pattern[next])) {
      ++at;
      ++next;
    } else if (retry && retry->first < name.size()) {
      at = ++retry->first;
      next = retry->second;
    } else {
      return false;
    }
  }
  return true;
}

std::string shownOption(const std::string& key, const std::string& value) {
  return isSecretKey(key) ? "********" : hidePasswords(value);
}

std::string typeInSql(const Type& type) {
  if (!type.isNested()) return toUpperAscii(type.toString());
  std::vector<std::string> children;
  for (const Field& field : type.fields())
    children.push_back((type.is(TypeKind::Struct) ? quoteName(field.name) + ": " : "") + typeInSql(field.type));
  return fmt::format("{}<{}>",
                     type.is(TypeKind::Array) ? "ARRAY"
                     : type.is(TypeKind::Map) ? "MAP"
                                              : "STRUCT",
                     joinText(children, ", "));
}

std::string declaredType(const TableColumn& column) {
  if (column.charLength > 0) return fmt::format("char({})", column.charLength);
  return column.varcharLength > 0 ? fmt::format("varchar({})", column.varcharLength) : column.type.toString();
}

std::string columnsInSql(std::span<const TableColumn> columns) {
  std::vector<std::string> lines;
  for (const TableColumn& column : columns) {
    lines.push_back(fmt::format("\n  {} {}{}{}", quoteName(column.name),
                                column.type.isNested() ? typeInSql(column.type) : toUpperAscii(declaredType(column)),
                                column.defaultSql.empty() ? "" : " DEFAULT " + column.defaultSql,
                                column.comment.empty() ? "" : " COMMENT " + quoteString(column.comment)));
  }
  return "(" + joinText(lines, ",") + ")";
}

std::string tableInSql(const Table& table) {
  const std::string& format = table.format.name;
  const bool isSerde =
      format.ends_with("serde") || (format.find('.') != std::string::npos && !table.format.isSparkSource);
  const bool isHiveFormat = isSerde || !table.format.isSparkSource;
  const bool hasContainer = isSerde && table.format.options.contains(kContainerOption);
  std::string sql = columnsInSql(std::span(table.columns).first(table.dataColumnCount()));
  if (!table.comment.empty()) sql += "\nCOMMENT " + quoteString(table.comment);
  if (table.partitionColumnCount > 0)
    sql += "\nPARTITIONED BY " + columnsInSql(std::span(table.columns).last(table.partitionColumnCount));
  sql += isSerde ? "\nROW FORMAT SERDE " + quoteString(format) : (isHiveFormat ? "\nSTORED AS " : "\nUSING ") + format;
  if (hasContainer) sql += "\nSTORED AS " + containerOf(table.format);
  if (!table.location.empty()) sql += "\nLOCATION " + quoteString(table.location);
  std::vector<std::string> options;
  for (const auto& [key, value] : table.format.options) {
    if (hasContainer && key == kContainerOption) continue;
    options.push_back(fmt::format("\n  {} = {}", quoteString(key), quoteString(shownOption(key, value))));
  }
  return options.empty()
             ? sql
             : sql + fmt::format("\n{} ({})", isHiveFormat ? "TBLPROPERTIES" : "OPTIONS", joinText(options, ","));
}

void padCells(TextRows& rows) {
  constexpr size_t kPaddedWidth = 20;
  for (std::vector<std::string>& row : rows) {
    for (std::string& cell : row) cell.append(kPaddedWidth - std::min(kPaddedWidth, countCharacters(cell)), ' ');
  }
}

class Inspector {
 public:
  Inspector(const ast::Show& show, StatementScope& scope) : show_(show), scope_(scope) {}

  void run() {
    switch (show_.kind) {
      case Kind::Databases: return list("namespace", {scope_.catalog(false).databaseNames()});
      case Kind::Tables: return list("tableName", {namesOfKind(ObjectKind::Table), namesOfKind(ObjectKind::View)});
      case Kind::Views: return list("viewName", {namesOfKind(ObjectKind::View), temporarySources()});
      case Kind::Functions:
        return list("function",
                    {namesOfKind(ObjectKind::Function), scope_.functions().names(), JavaClasses::builtInNames()});
      case Kind::UserFunctions: return list("function", {namesOfKind(ObjectKind::Function)});
      case Kind::Columns: return column("col_name", namesOf(relation().schema()));
      case Kind::Partitions: return showPartitions();
      case Kind::CreateTable: return showCreateTable();
      case Kind::Properties: return showProperties();
      case Kind::Function: return describeFunction();
      case Kind::Database: return outputText({"info_name", "info_value"}, databaseDetails(), scope_);
      default: return show_.pattern ? describeColumn() : describeColumns();
    }
  }

 private:
  const DatabaseEntry& database() { return scope_.database(scope_.addressOfNew(show_.name, false)); }

  /// In the database, and the temporary ones.
  std::vector<std::string> namesOfKind(ObjectKind kind) {
    database();
    std::vector<std::string> names =
        scope_.catalog(false).namesIn(scope_.addressOfNew(show_.name, false).database, kind);
    std::ranges::move(scope_.catalog(true).namesIn(std::string(kDefaultDatabase), kind), std::back_inserter(names));
    return names;
  }

  /// What CREATE TEMPORARY VIEW ... USING has made, which are tables here.
  std::vector<std::string> temporarySources() {
    const std::string database(kDefaultDatabase);
    std::vector<std::string> names = scope_.catalog(true).namesIn(database, ObjectKind::Table);
    std::erase_if(names, [&](const std::string& name) {
      return !scope_.table({.isTemporary = true, .database = database, .name = name})->format.isSparkSource;
    });
    return names;
  }

  TextRows databaseDetails() {
    TextRows rows{{"Namespace Name", toLowerAscii(show_.name.database)}, {"Comment", database().comment}};
    if (!database().location.empty()) rows.push_back({"Location", database().location});
    return rows;
  }

  const View* view() { return scope_.findView(scope_.addressOfRelation(show_.name)); }

  /// The table, or one with the columns of the view or query.
  Table relation() {
    if (!show_.query && view() == nullptr) return *scope_.table(scope_.addressOfRelation(show_.name));
    Table shape;
    if (show_.query) {
      for (const NamedValue& each : scope_.binder().bindQuery(*show_.query).columns)
        shape.columns.push_back({.name = each.name, .type = each.value->type(), .comment = each.declaration.comment});
    } else {
      for (const Field& each : view()->columns)
        shape.columns.push_back(
            {.name = each.name, .type = each.type, .comment = view()->columnComments.at(shape.columns.size())});
    }
    return shape;
  }

  void column(const std::string& heading, const std::vector<std::string>& texts) {
    TextRows rows;
    for (const std::string& text : texts) rows.push_back({text});
    outputText({heading}, rows, scope_);
  }

  void list(const std::string& heading, const std::vector<std::vector<std::string>>& groups) {
    const std::string pattern = show_.pattern.value_or("*");
    std::set<std::string> names;
    for (const std::vector<std::string>& group : groups) {
      std::ranges::copy_if(group, std::inserter(names, names.end()), [&](const std::string& name) {
        return std::ranges::any_of(splitText(pattern, '|'),
                                   [&](std::string_view glob) { return matchesGlob(name, trimSpaces(glob)); });
      });
    }
    column(heading, {names.begin(), names.end()});
  }

  void showPartitions() {
    const Table table = relation();
    if (table.partitionColumnCount == 0)
      throw SqlError(ErrorClass::WrongCommandForObjectType, show_.name.span, "`{}` is not partitioned",
                     show_.name.name);
    std::vector<std::string> names;
    for (const auto& [name, partition] : matchPartitions(show_.partition, table, scope_))
      names.push_back(partitionName(table.partitionSchema(), partition.values, scope_.context().timeZone()));
    column("partition", names);
  }

  void showCreateTable() {
    const Address address = scope_.addressOfRelation(show_.name);
    const std::string name =
        address.isTemporary ? quoteName(address.name) : quoteName(address.database) + "." + quoteName(address.name);
    const std::string create = address.isTemporary ? "CREATE TEMPORARY" : "CREATE";
    if (view() == nullptr)
      return column("createtab_stmt", {fmt::format("{} TABLE {} {}", create, name, tableInSql(relation()))});
    std::vector<std::string> columns;
    for (const Field& each : view()->columns) columns.push_back(quoteName(each.name));
    column("createtab_stmt",
           {fmt::format("{} VIEW {} ({})\nAS {}", create, name, joinText(columns, ", "), view()->sql)});
  }

  void showProperties() {
    TextRows rows;
    const Table table = relation();
    const auto& properties = view() != nullptr ? view()->properties : table.format.options;
    for (const auto& [key, value] : properties) {
      if (!show_.pattern || equalsIgnoreCase(*show_.pattern, key)) rows.push_back({key, shownOption(key, value)});
    }
    if (show_.pattern && rows.empty()) {
      const Address address = scope_.addressOfRelation(show_.name);
      rows.push_back({*show_.pattern, fmt::format("Table spark_catalog.{}.{} does not have property: {}",
                                                  address.database, address.name, *show_.pattern)});
    }
    outputText({"key", "value"}, rows, scope_);
  }

  void describeFunction() {
    const Environment::Callable found = scope_.findFunction(show_.name, scope_.context().currentDatabase());
    std::vector<std::string> lines{"Function: " + toLowerAscii(show_.name.name)};
    if (found.inSql != nullptr) {
      std::vector<std::string> parameters;
      for (const Field& each : found.inSql->parameters) parameters.push_back(each.name + " " + each.type.toString());
      lines.push_back(
          fmt::format("Usage: {}({}) - {}", show_.name.name, joinText(parameters, ", "), found.inSql->bodySql));
      return column("function_desc", lines);
    }
    const FunctionDescription& description = found.function->description;
    if (!description.classNames.empty()) lines.push_back("Class: " + description.classNames[0]);
    lines.push_back("Usage: " + description.usageLine());
    if (show_.extended && !description.extendedUsage.empty()) {
      for (const std::string_view line : splitText(description.extendedUsage, '\n')) lines.emplace_back(line);
    }
    if (show_.extended && !description.aliases.empty())
      lines.push_back("Synonyms: " + joinText(description.aliases, ", "));
    if (show_.extended) {
      for (const FunctionExample& example : description.examples) {
        lines.push_back(fmt::format("  > SELECT {};", example.sql));
        for (const std::string_view row : splitText(example.result, '\n')) lines.push_back(fmt::format("   {}", row));
      }
    }
    column("function_desc", lines);
  }

  void describeColumn() {
    const Table table = relation();
    const std::optional<size_t> position = findField(table.schema(), *show_.pattern);
    if (!position) {
      throw SqlError(ErrorClass::UnresolvedColumn, show_.name.span, "column `{}` does not exist in `{}`",
                     *show_.pattern, show_.name.name)
          .suggestClosest(*show_.pattern, namesOf(table.schema()));
    }
    const TableColumn& found = table.columns[*position];
    outputText({"info_name", "info_value"},
               {{"col_name", found.name},
                {"data_type", declaredType(found)},
                {"comment", found.comment.empty() ? "NULL" : found.comment}},
               scope_);
  }

  void describeColumns() {
    const Table table = relation();
    if (!show_.partition.empty() && matchPartitions(show_.partition, table, scope_).empty())
      throw SqlError(ErrorClass::PartitionsNotFound, show_.partition[0].column.span, "no such partition exists in `{}`",
                     show_.name.name);
    TextRows rows;
    const auto add = [&](std::span<const TableColumn> columns) {
      for (const TableColumn& each : columns) rows.push_back({each.name, declaredType(each), each.comment});
    };
    add(table.columns);
    if (table.partitionColumnCount > 0) {
      rows.insert(rows.end(), {{"# Partition Information", "", ""}, {"# col_name", "data_type", "comment"}});
      add(std::span(table.columns).last(table.partitionColumnCount));
    }
    if (show_.extended) addDetails(table, rows);
    // As in Hive, only the command line gets padded cells.
    if (scope_.context().guest() == nullptr) padCells(rows);
    outputText({"col_name", "data_type", "comment"}, rows, scope_);
  }

  void addDetails(const Table& table, TextRows& rows) {
    const auto add = [&](const std::string& name, const std::string& value) {
      if (!value.empty()) rows.push_back({name, value, ""});
    };
    rows.insert(rows.end(), {{"", "", ""}, {"# Detailed Table Information", "", ""}});
    const Address address = scope_.addressOfRelation(show_.name);
    add("Database", address.isTemporary ? "" : address.database);
    add("Table", address.name);
    add("Type", view() != nullptr ? "VIEW" : table.is(TableKind::Stored) || table.isManaged ? "MANAGED" : "EXTERNAL");
    add("Comment", view() != nullptr ? view()->comment : table.comment);
    if (view() != nullptr) return add("View Text", view()->sql);
    add("Provider", table.format.name);
    add("Location", table.location);
    if (table.is(TableKind::Stored)) add("Statistics", fmt::format("{} rows", table.partitions.totals().liveRows));
    for (const auto& [key, value] : table.format.options) add(key, quoteString(shownOption(key, value)));
  }

  const ast::Show& show_;
  StatementScope& scope_;
};

}  // namespace

void run(const ast::Show& show, StatementScope& scope) { Inspector(show, scope).run(); }

}  // namespace osmia::engine
