#include "storage/metastore/views.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/settings/known_settings.h"
#include "storage/metastore/formats.h"

namespace osmia::engine::metastore {
namespace {

// Hive writes a view's query with every name in full. Spark keeps it as it was typed, and notes how to read it.
constexpr std::string_view kSparksPrefix = "view.";
constexpr const char* kNamespaceLengthKey = "view.catalogAndNamespace.numParts";
constexpr const char* kNamespacePrefix = "view.catalogAndNamespace.part.";
constexpr const char* kDatabaseKeyOfSpark2 = "view.default.database";
constexpr const char* kQueryColumnCountKey = "view.query.out.numCols";
constexpr const char* kQueryColumnPrefix = "view.query.out.col.";
constexpr std::string_view kSettingPrefix = "view.sqlConfig.";
constexpr const char* kSparksCatalog = "spark_catalog";

bool isViewProperty(const std::string& key) { return !isBookkeeping(key) && !key.starts_with(kSparksPrefix); }

/// By the clocks of every week of two centuries, as one zone has many names.
bool keepSameTime(const TimeZone& left, const TimeZone& right) {
  constexpr int64_t kWeek = int64_t{7} * 24 * 3600 * 1'000'000;
  if (left.name() == right.name()) return true;
  for (int64_t week = -52 * 100; week < 52 * 100; ++week) {
    if (left.toWallClock(week * kWeek) != right.toWallClock(week * kWeek)) return false;
  }
  return true;
}

/// Whether a setting can change what a view's query gives, and not just what is written.
bool concernsQueries(std::string_view key) {
  constexpr std::string_view kOfWrites[] = {"compression",           "InWrite",           "outputTimestampType",
                                            "writeLegacyFormat",     "maxRecordsPerFile", "partitionOverwriteMode",
                                            "storeAssignmentPolicy", "sources.default",   "createHiveTableByDefault",
                                            "variable.substitute"};
  return findKnownSetting(SettingPlace::Session, key) != nullptr &&
         std::ranges::none_of(kOfWrites,
                              [&](std::string_view word) { return key.find(word) != std::string_view::npos; });
}

/// Spark runs a view with the settings that it was made with, and Osmia with the statement's.
void checkSettingsAgree(const TableRecord& record, const StatementContext& context) {
  for (const auto& [parameter, value] : record.parameters) {
    if (!parameter.starts_with(kSettingPrefix)) continue;
    const std::string key = parameter.substr(kSettingPrefix.size());
    // Spark 4 notes it in every view. Where it would fail, Osmia gives NULL, as in all of its queries.
    if (key == "spark.sql.ansi.enabled") continue;
    if (key == "spark.sql.session.timeZone") {
      const std::optional<TimeZone> zone = TimeZone::find(value);
      if (zone && keepSameTime(*zone, context.timeZone())) continue;
    } else if (!concernsQueries(key) || context.isSetTo(key, value)) {
      continue;
    }
    throw SqlError("it was made with {}={}, so it needs a session with that setting", key, value);
  }
}

/// Throws the reason why the view cannot be read.
void readHowToBind(const TableRecord& record, View& view, const StatementContext& context) {
  const Parameters& parameters = record.parameters;
  if (isTrue(parameters, "presto_view")) throw SqlError("it is a view of Presto's or Trino's");
  if (const std::string mode = parameterOf(parameters, "view.schemaMode"); mode.ends_with("EVOLUTION"))
    throw SqlError("it was made WITH SCHEMA {}", mode);
  if (parameters.contains(kDatabaseKeyOfSpark2)) view.database = toLowerAscii(parameters.at(kDatabaseKeyOfSpark2));
  if (const std::optional<Texts> names = readNumbered(parameters, kNamespaceLengthKey, kNamespacePrefix)) {
    if (names->size() != 2 || names->front() != kSparksCatalog)
      throw SqlError("its names are those of the catalog `{}`", joinText(*names, "."));
    view.database = toLowerAscii(names->back());
  }
  view.queryColumns = readNumbered(parameters, kQueryColumnCountKey, kQueryColumnPrefix).value_or(Texts());
  if (view.queryColumns.size() != view.columns.size()) view.queryColumns.clear();
  checkSettingsAgree(record, context);
}

void writeQuery(const View& view, TableRecord& record, const Access& access) {
  record.type = TableRecord::kView;
  record.viewOriginalText = record.viewExpandedText = view.sql;
  std::vector<TableColumn> columns;
  for (const Field& column : view.columns)
    columns.push_back({.name = column.name, .type = column.type, .comment = view.columnComments.at(columns.size())});
  record.partitionColumns.clear();
  DeclaredColumns(access.parseType).write(columns, 0, record);

  Parameters& parameters = record.parameters;
  std::erase_if(parameters,
                [](const auto& each) { return each.first.starts_with(kSparksPrefix) || each.first == "presto_view"; });
  writeNumbered({kSparksCatalog, view.database}, kNamespaceLengthKey, kNamespacePrefix, parameters);
  parameters[kDatabaseKeyOfSpark2] = view.database;
  writeNumbered(view.queryColumns, kQueryColumnCountKey, kQueryColumnPrefix, parameters);
  // So that Spark gives Osmia's answers, whatever its own settings are.
  for (const char* key : {"spark.sql.ansi.enabled", "spark.sql.legacy.timeParserPolicy"})
    parameters[std::string(kSettingPrefix) + key] = access.context.settingOrDefault(key);
}

}  // namespace

View viewOf(const TableRecord& record, const Access& access) {
  const DeclaredColumns declared(record, true, access.parseType);
  View view{.sql = record.viewExpandedText.empty() ? record.viewOriginalText : record.viewExpandedText,
            .database = record.name.database,
            .comment = parameterOf(record.parameters, "comment"),
            .whyUnreadable = declared.whyUnreadable()};
  for (const TableColumn& column : declared.columns()) {
    view.columns.push_back({column.name, column.type});
    view.columnComments.push_back(column.comment);
  }
  for (const auto& [key, value] : record.parameters) {
    if (isViewProperty(key)) view.properties[toLowerAscii(key)] = value;
  }
  try {
    readHowToBind(record, view, access.context);
  } catch (const SqlError& error) {
    view.whyUnreadable = error.what();
  }
  return view;
}

void writeView(const View& view, TableRecord& record, const Access& access) {
  const View before = viewOf(record, access);
  const auto queryOf = [](const View& each) {
    return std::tie(each.sql, each.database, each.columns, each.queryColumns, each.columnComments, each.whyUnreadable);
  };
  if (queryOf(before) != queryOf(view)) writeQuery(view, record, access);
  Parameters& parameters = record.parameters;
  std::erase_if(parameters, [&](const auto& each) {
    return each.first == "comment" ||
           (isViewProperty(each.first) && !view.properties.contains(toLowerAscii(each.first)));
  });
  for (const auto& [key, value] : view.properties) {
    if (isViewProperty(key)) parameters[findKeyInAnyCase(parameters, key).value_or(key)] = value;
  }
  if (!view.comment.empty()) parameters["comment"] = view.comment;
}

}  // namespace osmia::engine::metastore
