#include "storage/formats/file_format.h"

#include <algorithm>

#include "core/settings/known_settings.h"
#include "storage/formats/avro/avro_format.h"
#include "storage/formats/containers.h"
#include "storage/formats/json_format.h"
#include "storage/formats/orc/orc_format.h"
#include "storage/formats/parquet/parquet_format.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

using MakeFormat = std::unique_ptr<FileFormat> (*)(const FormatSpec&, const StatementContext&);

std::unique_ptr<FileFormat> refuse(const FormatSpec& spec, const StatementContext&) {
  throw SqlError(ErrorClass::DataSourceNotFound, "the file format `{}` is not supported", spec.name)
      .withHint("Export the table as Parquet or text where it was made.");
}

struct KnownFormat {
  /// A name from USING or STORED AS, or a class name without its package, which differs between versions of Hive.
  std::string_view name;
  MakeFormat make;
  /// Its rows in the table of known settings.
  SettingPlace options = SettingPlace::Table;
};

constexpr KnownFormat kFormats[] = {
    {"textfile", makeHiveTextFormat, SettingPlace::HiveText},
    {"lazysimpleserde", makeHiveTextFormat, SettingPlace::HiveText},
    {"multidelimitserde", makeMultiDelimitFormat, SettingPlace::HiveText},
    {"regexserde", makeRegexFormat, SettingPlace::RegexSerDe},
    {"opencsvserde", makeOpenCsvFormat, SettingPlace::OpenCsvSerDe},
    {"csv", makeCsvFormat, SettingPlace::Csv},
    {"text", makeLinesFormat, SettingPlace::Lines},
    {"json", makeJsonFormat, SettingPlace::Json},
    {"jsonfile", makeJsonSerDeFormat, SettingPlace::JsonSerDe},
    {"jsonserde", makeJsonSerDeFormat, SettingPlace::JsonSerDe},
    {"parquet", makeParquetFormat, SettingPlace::Parquet},
    {"parquetfile", makeParquetFormat, SettingPlace::Parquet},
    {"parquethiveserde", makeParquetFormat, SettingPlace::Parquet},
    {"orc", makeOrcFormat, SettingPlace::Orc},
    {"orcfile", makeOrcFormat, SettingPlace::Orc},
    {"orcserde", makeOrcFormat, SettingPlace::Orc},
    {"avro", makeAvroFormat, SettingPlace::Avro},
    {"avrofile", makeAvroFormat, SettingPlace::Avro},
    {"avrofileformat", makeAvroFormat, SettingPlace::Avro},
    {"avroserde", makeAvroFormat, SettingPlace::Avro},
    {"sequencefile", makeHiveTextFormat, SettingPlace::HiveText},
    {"rcfile", refuse},
    {"columnarserde", refuse},
    {"lazybinarycolumnarserde", refuse},
};

const KnownFormat& findFormat(const FormatSpec& spec) {
  const std::string name = spec.name.substr(spec.name.rfind('.') + 1);
  std::vector<std::string> supported{"jdbc"};
  for (const KnownFormat& format : kFormats) {
    if (format.name == name) return format;
    if (format.make != refuse) supported.emplace_back(format.name);
  }
  throw SqlError(ErrorClass::UnsupportedFeature, "the {} `{}` is not supported",
                 name == spec.name ? "file format" : "SerDe", spec.name)
      .suggestClosest(name, supported);
}

/// A SerDe of lines would take the bytes of any other container for text.
bool fitsContainer(const KnownFormat& format, const FormatSpec& spec) {
  using enum SettingPlace;
  const bool readsLines = format.options == HiveText || format.options == RegexSerDe ||
                          format.options == OpenCsvSerDe || format.options == JsonSerDe;
  const std::string container = containerOf(spec);
  return !readsLines || container == spec.name || container == "textfile" || container == "sequencefile";
}

}  // namespace

bool isFormatReadable(const FormatSpec& spec) {
  const auto* format = std::ranges::find(kFormats, spec.name.substr(spec.name.rfind('.') + 1), &KnownFormat::name);
  return format != std::end(kFormats) && format->make != refuse && fitsContainer(*format, spec);
}

void checkFormatExists(const FormatSpec& spec) { findFormat(spec); }

std::unique_ptr<FileFormat> makeFileFormat(const FormatSpec& spec, const StatementContext& context) {
  const KnownFormat& format = findFormat(spec);
  if (!fitsContainer(format, spec)) {
    throw SqlError(ErrorClass::UnsupportedFeature, "the SerDe `{}` is not supported in the file format `{}`", spec.name,
                   containerOf(spec))
        .withHint("It reads lines, which are STORED AS TEXTFILE or SEQUENCEFILE.");
  }
  checkHonoured(SettingPlace::Table, spec.options);
  checkHonoured(format.options, spec.options);
  return format.make(spec, context);
}

}  // namespace osmia::engine
