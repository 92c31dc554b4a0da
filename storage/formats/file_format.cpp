#include "storage/formats/file_format.h"

#include "storage/formats/json_format.h"
#include "storage/formats/parquet/parquet_format.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

using MakeFormat = std::unique_ptr<FileFormat> (*)(const FormatSpec&);

std::unique_ptr<FileFormat> refuseOrc(const FormatSpec&) {
  throw SqlError("ORC files are not supported")
      .withHint(
          "Convert them to Parquet in Spark: "
          "INSERT OVERWRITE DIRECTORY '/new/folder' USING parquet SELECT * FROM orc.`/old/folder`");
}

std::unique_ptr<FileFormat> refuse(const FormatSpec& spec) {
  throw SqlError("the file format `{}` is not supported", spec.name)
      .withHint("Export the table as Parquet or text where it was made.");
}

struct KnownFormat {
  /// A name from USING or STORED AS, or a class name without its package, which differs between versions of Hive.
  std::string_view name;
  MakeFormat make;
};

constexpr KnownFormat kFormats[] = {
    {"textfile", makeHiveTextFormat},
    {"lazysimpleserde", makeHiveTextFormat},
    {"multidelimitserde", makeMultiDelimitFormat},
    {"regexserde", makeRegexFormat},
    {"opencsvserde", makeOpenCsvFormat},
    {"csv", makeCsvFormat},
    {"text", makeLinesFormat},
    {"json", makeJsonFormat},
    {"jsonfile", makeJsonSerDeFormat},
    {"jsonserde", makeJsonSerDeFormat},
    {"parquet", makeParquetFormat},
    {"parquetfile", makeParquetFormat},
    {"parquethiveserde", makeParquetFormat},
    {"orc", refuseOrc},
    {"orcfile", refuseOrc},
    {"orcserde", refuseOrc},
    {"avro", refuse},
    {"avroserde", refuse},
    {"sequencefile", refuse},
    {"rcfile", refuse},
    {"columnarserde", refuse},
    {"lazybinarycolumnarserde", refuse},
};

const KnownFormat& findFormat(const FormatSpec& spec) {
  const std::string name = spec.name.substr(spec.name.rfind('.') + 1);
  std::vector<std::string> supported{"jdbc"};
  for (const KnownFormat& format : kFormats) {
    if (format.name == name) return format;
    if (format.make != refuse && format.make != refuseOrc) supported.emplace_back(format.name);
  }
  throw SqlError("the {} `{}` is not supported", name == spec.name ? "file format" : "SerDe", spec.name)
      .suggestClosest(name, supported);
}

}  // namespace

void checkFormatExists(const FormatSpec& spec) { findFormat(spec); }

std::unique_ptr<FileFormat> makeFileFormat(const FormatSpec& spec) { return findFormat(spec).make(spec); }

}  // namespace osmia::engine
