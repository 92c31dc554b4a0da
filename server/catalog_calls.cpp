#include "server/catalog_calls.h"

#include "server/jdbc_types.h"
#include "server/metadata.h"

namespace osmia::server {

/// The requests share their first fields: the session, the catalog, the schema, and a table or function.
std::optional<CatalogCall> catalogCallOf(const Call& call) {
  using enum OperationKind;
  const auto pattern = [&](FieldId field) { return NamePattern(call.request[field].text()); };
  const auto always = [](std::unique_ptr<Rows> (*rows)()) { return [rows](Connection&) { return rows(); }; };

  if (call.method == "GetTypeInfo") return CatalogCall{TypeInfo, always(typeInfoRows)};
  if (call.method == "GetCatalogs") return CatalogCall{Catalogs, always(catalogRows)};
  if (call.method == "GetTableTypes") return CatalogCall{TableTypes, always(tableTypeRows)};
  // The protocol has no kind for these two, and Hive gives them that of the functions.
  if (call.method == "GetPrimaryKeys") return CatalogCall{Functions, always(primaryKeyRows)};
  if (call.method == "GetCrossReference") return CatalogCall{Functions, always(foreignKeyRows)};

  using std::placeholders::_1;
  if (call.method == "GetSchemas") return CatalogCall{Schemas, std::bind(schemaRows, _1, pattern(3))};
  if (call.method == "GetFunctions") return CatalogCall{Functions, std::bind(functionRows, _1, pattern(3), pattern(4))};
  if (call.method == "GetColumns")
    return CatalogCall{Columns, std::bind(columnRows, _1, pattern(3), pattern(4), pattern(5))};
  if (call.method != "GetTables") return std::nullopt;
  const std::vector<std::string_view> types = call.request[5].texts();
  return CatalogCall{
      Tables, std::bind(tableRows, _1, pattern(3), pattern(4), std::set<std::string>(types.begin(), types.end()))};
}

}  // namespace osmia::server
