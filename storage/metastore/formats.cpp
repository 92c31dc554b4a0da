#include "storage/metastore/formats.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/settings/known_settings.h"
#include "storage/formats/containers.h"

namespace osmia::engine::metastore {
namespace {

constexpr const char* kProviderKey = "spark.sql.sources.provider";
constexpr std::string_view kLazySimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
constexpr std::string_view kTextInput = "org.apache.hadoop.mapred.TextInputFormat";
constexpr std::string_view kLzoTextInput = "com.hadoop.mapred.DeprecatedLzoTextInputFormat";
constexpr std::string_view kTextOutput = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

/// What STORED AS stands for.
struct HiveFormat {
  std::string_view name;
  std::string_view serDe;
  std::string_view input;
  std::string_view output;
};

constexpr HiveFormat kHiveFormats[] = {
    {"textfile", kLazySimpleSerDe, kTextInput, kTextOutput},
    {"jsonfile", "org.apache.hadoop.hive.serde2.JsonSerDe", kTextInput, kTextOutput},
    {"sequencefile", kLazySimpleSerDe, "org.apache.hadoop.mapred.SequenceFileInputFormat",
     "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat"},
    {"rcfile", "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
     "org.apache.hadoop.hive.ql.io.RCFileInputFormat", "org.apache.hadoop.hive.ql.io.RCFileOutputFormat"},
    {"orc", "org.apache.hadoop.hive.ql.io.orc.OrcSerde", "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    {"parquet", "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {"avro", "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
     "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat"},
};

/// A FormatSpec has a class in lower case, as its package is.
constexpr std::string_view kSerDeSpellings[] = {
    "AvroSerDe",         "ColumnarSerDe", "JsonSerDe", "LazyBinaryColumnarSerDe", "LazySimpleSerDe",
    "MultiDelimitSerDe", "OpenCSVSerde",  "OrcSerde",  "ParquetHiveSerDe",        "RegexSerDe"};

std::string_view withoutPackage(std::string_view name) { return name.substr(name.rfind('.') + 1); }

/// Also by `orcfile`, say.
const HiveFormat* findHiveFormat(const std::string& name) {
  const auto* found = std::ranges::find_if(kHiveFormats, [&](const HiveFormat& each) {
    return name == each.name || name == std::string(each.name) + "file";
  });
  return found == std::end(kHiveFormats) ? nullptr : found;
}

/// The classes that stand for a format of Hive's.
void writeHiveFormat(const FormatSpec& format, StorageRecord& storage) {
  const HiveFormat* container = findHiveFormat(containerOf(format));
  std::string serDe;
  for (const std::string_view spelling : kSerDeSpellings) {
    if (equalsIgnoreCase(spelling, withoutPackage(format.name)))
      serDe = format.name.substr(0, format.name.size() - spelling.size()).append(spelling);
  }
  for (const HiveFormat& implied : kHiveFormats) {
    if (implied.serDe == serDe && implied.serDe != kLazySimpleSerDe && implied.input != kTextInput)
      container = &implied;
  }
  if (container == nullptr || (format.name.ends_with("serde") && serDe.find('.') == std::string::npos)) {
    throw SqlError(ErrorClass::UnsupportedFeature, "Hive has no format `{}`, so a Metastore cannot hold it",
                   format.name)
        .withHint("Declare the table with USING, or name a SerDe with its package.");
  }
  storage.serDe = serDe.empty() ? container->serDe : serDe;
  storage.inputFormat = container->input;
  storage.outputFormat = container->output;
}

/// These say what becomes of a table, whatever its format.
bool isOptionOfCatalog(std::string_view key) {
  constexpr std::string_view kKeys[] = {"discover.partitions", "external.table.purge", "transactional"};
  return std::ranges::any_of(kKeys, [&](std::string_view each) { return equalsIgnoreCase(each, key); });
}

void takeOptions(const Parameters& parameters, bool areTableProperties, DeclaredFormat& format) {
  for (const auto& [key, value] : parameters) {
    if (isBookkeeping(key)) continue;
    // Spark hands a data source only the SerDe's parameters, and adds this one for Hive's sake.
    if (format.spec.isSparkSource && (areTableProperties ? isFormatOption(key) : key == "serialization.format"))
      continue;
    format.spec.options[toLowerAscii(key)] = value;
    format.origins[toLowerAscii(key)] = {key, areTableProperties};
  }
}

/// As in Hive, a partition's parameters override those of the table's SerDe, and the table's properties override both.
DeclaredFormat formatOfHiveStorage(const TableRecord& table, const StorageRecord& storage) {
  DeclaredFormat format;
  takeOptions(table.storage.serDeParameters, false, format);
  takeOptions(storage.serDeParameters, false, format);
  takeOptions(table.parameters, true, format);
  const bool isLzo = storage.inputFormat == kLzoTextInput;
  if (isLzo) format.spec.options["compression"] = "lzop";  // That class would not see new files of any other kind.
  const auto* container = std::ranges::find(kHiveFormats, isLzo ? kTextInput : storage.inputFormat, &HiveFormat::input);
  if (container == std::end(kHiveFormats)) {
    format.spec.name = toLowerAscii(storage.serDe);
    format.whyUnreadable = fmt::format("its input format `{}` is not supported", storage.inputFormat);
    return format;
  }
  setHiveFormat(format.spec, storage.serDe == container->serDe ? "" : storage.serDe, container->name);
  if (!isFormatReadable(format.spec))
    format.whyUnreadable =
        fmt::format("its format `{}`, with the SerDe `{}`, is not supported", container->name, storage.serDe);
  return format;
}

DeclaredFormat formatOfSource(const TableRecord& table, const std::string& provider) {
  DeclaredFormat format{.spec = {.name = provider, .isSparkSource = true}};
  if (provider != "jdbc") takeOptions(table.parameters, true, format);
  takeOptions(table.storage.serDeParameters, false, format);
  if (provider != "jdbc" && (provider.find('.') != std::string::npos || !isFormatReadable(format.spec)))
    format.whyUnreadable = fmt::format("its data source `{}` is not supported", provider);
  return format;
}

/// Osmia takes a key in any letter case, but Hive's SerDes do not.
OptionOrigin originOf(const std::string& key, const Table& table) {
  const auto given = table.optionOrigins.find(key);
  OptionOrigin origin = given != table.optionOrigins.end() ? given->second : OptionOrigin{key};
  for (const SettingPlace place : {SettingPlace::HiveText, SettingPlace::OpenCsvSerDe, SettingPlace::RegexSerDe}) {
    const KnownSetting* known = table.format.isSparkSource ? nullptr : findKnownSetting(place, key);
    if (known != nullptr && !known->key.ends_with('*')) origin.spelling = known->key;
  }
  return origin;
}

void writeOption(const std::string& key, const std::string& value, const Table& table, TableRecord& record) {
  bool isThere = false;
  for (Parameters* parameters : {&record.storage.serDeParameters, &record.parameters}) {
    const bool counts = parameters != &record.parameters || !table.format.isSparkSource || !isFormatOption(key);
    if (const std::optional<std::string> spelling = findKeyInAnyCase(*parameters, key)) {
      (*parameters)[*spelling] = value;
      isThere |= counts;
    }
  }
  if (isThere) return;
  const OptionOrigin origin = originOf(key, table);
  // Osmia takes an option from either place, but a data source of Spark's only from its SerDe.
  const bool isForSource = table.format.isSparkSource && (isFormatOption(key) || table.is(TableKind::Mysql));
  const bool isProperty = isOptionOfCatalog(key) || (origin.isTableProperty && !isForSource);
  if (isProperty) {
    record.parameters[origin.spelling] = value;
  } else {
    record.storage.serDeParameters[origin.spelling] = value;
  }
}

}  // namespace

std::string providerOf(const TableRecord& record) {
  const std::string provider = toLowerAscii(parameterOf(record.parameters, kProviderKey));
  if (provider == "hive") return "";
  if (provider == "com.databricks.spark.csv") return "csv";
  if (provider == "com.databricks.spark.avro") return "avro";
  // Spark's own sources have many long names, such as org.apache.spark.sql.parquet.
  for (const std::string_view step : splitText(provider, '.')) {
    constexpr std::string_view kSources[] = {"avro", "csv", "jdbc", "json", "orc", "parquet", "text"};
    if (provider.starts_with("org.apache.spark.sql.") && std::ranges::count(kSources, step) > 0)
      return std::string(step);
  }
  return provider;
}

bool isStatistic(std::string_view key) {
  constexpr std::string_view kKeys[] = {"COLUMN_STATS_ACCURATE",
                                        "STATS_GENERATED_VIA_STATS_TASK",
                                        "numFiles",
                                        "numFilesErasureCoded",
                                        "numRows",
                                        "rawDataSize",
                                        "totalSize"};
  return std::ranges::any_of(kKeys, [&](std::string_view each) { return equalsIgnoreCase(each, key); }) ||
         key.starts_with("spark.sql.statistics.") || key.starts_with("impala_intermediate_stats");
}

bool isBookkeeping(std::string_view key) {
  constexpr std::string_view kKeys[] = {
      "EXTERNAL",           "TRANSLATED_TO_EXTERNAL",     "comment", kContainerOption,       "last_modified_by",
      "last_modified_time", "partition.retention.period", "path",    "transient_lastDdlTime"};
  return std::ranges::any_of(kKeys, [&](std::string_view each) { return equalsIgnoreCase(each, key); }) ||
         isStatistic(key) || key.starts_with("spark.sql.") || key.starts_with("osmia.");
}

bool isFormatOption(std::string_view key) { return !isOptionOfCatalog(key) && isKnownOption(key); }

bool readsAlike(const FormatSpec& left, const FormatSpec& right) {
  const auto essenceOf = [](const FormatSpec& format) {
    Parameters options = format.options;
    std::erase_if(options,
                  [](const auto& option) { return isBookkeeping(option.first) || !isFormatOption(option.first); });
    // It only stands in for a missing field.delim, and 1 is its default.
    if (options.contains("field.delim") || parameterOf(options, "serialization.format") == "1")
      options.erase("serialization.format");
    if (options.contains("collection.delim")) options.erase("colelction.delim");
    StorageRecord classes;
    if (!format.isSparkSource && isFormatReadable(format)) writeHiveFormat(format, classes);
    return std::tuple(classes.serDe.empty() ? format.name : classes.serDe, classes.inputFormat, options);
  };
  return essenceOf(left) == essenceOf(right);
}

DeclaredFormat formatOf(const TableRecord& table) {
  const std::string provider = providerOf(table);
  return provider.empty() ? formatOfHiveStorage(table, table.storage) : formatOfSource(table, provider);
}

DeclaredFormat formatOf(const TableRecord& table, const StorageRecord& partition) {
  return formatOfHiveStorage(table, partition);
}

bool isSourceKnownToHive(std::string_view provider) {
  return provider == "avro" || provider == "orc" || provider == "parquet";
}

void writeFormat(const Table& table, TableRecord& record) {
  const FormatSpec& format = table.format;
  if (!format.isSparkSource) {
    writeHiveFormat(format, record.storage);
    // Where nobody has written that option, it stands for the class.
    if (parameterOf(format.options, "compression") == "lzop" && !table.optionOrigins.contains("compression"))
      record.storage.inputFormat = kLzoTextInput;
    return;
  }
  const bool isAvroClass = format.name.ends_with(".avrofileformat");
  record.parameters[kProviderKey] =
      isAvroClass ? "org.apache.spark.sql.avro.AvroFileFormat" : withoutPackage(format.name);
  // Spark declares the others as SequenceFiles, so that Hive fails on them and does not read them wrongly.
  writeHiveFormat({.name = isSourceKnownToHive(format.name) ? format.name : "sequencefile"}, record.storage);
}

void writeOptions(const Parameters& before, const Table& table, TableRecord& record) {
  const Parameters& after = table.format.options;
  for (Parameters* parameters : {&record.storage.serDeParameters, &record.parameters}) {
    std::erase_if(*parameters, [&](const auto& each) {
      return before.contains(toLowerAscii(each.first)) && !after.contains(toLowerAscii(each.first));
    });
  }
  for (const auto& [key, value] : after) {
    if (before.contains(key) && before.at(key) == value) continue;
    if (key == kProviderKey)
      throw SqlError("the property `{}` is Spark's own", key).withHint("Declare the table with USING.");
    if (isBookkeeping(key) && key != "partition.retention.period") continue;
    writeOption(key, value, table, record);
    if (key == "collection.delim") writeOption("colelction.delim", value, table, record);  // As Hive 2 spells it.
  }
}

bool writePartitionFormat(const Partition& partition, const Table& table, const TableRecord& ofTable,
                          StorageRecord& storage) {
  if (table.format.isSparkSource) {
    if (partition.format) throw SqlError("Spark reads all partitions of `{}` in one format", ofTable.name.toString());
    return false;
  }
  const FormatSpec wanted = table.formatOf(partition);
  if (readsAlike(wanted, formatOf(ofTable, storage).spec)) return false;
  writeHiveFormat(wanted, storage);
  if (!partition.format) storage.inputFormat = ofTable.storage.inputFormat;
  Parameters& parameters = storage.serDeParameters;
  std::erase_if(parameters, [](const auto& each) { return isFormatOption(each.first); });
  for (const auto& [key, value] : wanted.options) {
    if (isFormatOption(key) && !isBookkeeping(key) && !findKeyInAnyCase(ofTable.parameters, key))
      parameters[originOf(key, table).spelling] = value;
  }
  if (readsAlike(wanted, formatOf(ofTable, storage).spec)) return true;
  throw SqlError("in a Metastore, the TBLPROPERTIES of `{}` hold for all of its partitions", ofTable.name.toString());
}

}  // namespace osmia::engine::metastore
