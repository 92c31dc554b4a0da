#include "storage/formats/avro/options.h"

#include "core/base/ascii.h"
#include "core/text/encoding.h"
#include "storage/formats/text/format_options.h"
#include "storage/table/paths.h"

namespace osmia::engine::avro {
namespace {

constexpr uint64_t kLargestSchemaFile = uint64_t{16} << 20;

std::string readSchemaFile(const std::string& url, const StatementContext& context) {
  const std::unique_ptr<File> file = context.files().open(resolveDeclaredPath(url, false, context));
  if (file->size() > kLargestSchemaFile) throw SqlError("`{}` is larger than {} MB", url, kLargestSchemaFile >> 20);
  return decodeScript(file->readAll().view(), "", file->path());
}

/// `direction` is `Read` or `Write`. Spark's settings count before Hive's, which says whether dates are Gregorian
/// throughout. With neither, a SerDe has the calendar of Hive, and a source that of Spark.
RebaseMode rebaseModeOf(std::string_view direction, std::string_view hiveKey, bool isSparkSource,
                        const StatementContext& context) {
  for (const char* prefix : {"spark.sql.avro", "spark.sql.legacy.avro"}) {
    const std::string key = fmt::format("{}.datetimeRebaseModeIn{}", prefix, direction);
    if (context.setting(key)) return rebaseModeNamed(context.settingOrDefault(key));
  }
  return isSparkSource || context.isOn(hiveKey) ? RebaseMode::Corrected : RebaseMode::Legacy;
}

std::string codecNameOf(const FormatSpec& spec, const StatementContext& context) {
  constexpr std::string_view kHiveCodec = "avro.output.codec";
  const FormatOptions options(spec);
  if (const std::optional<std::string> name = options.text("compression")) return *name;
  if (spec.isSparkSource) return std::string(context.settingOrDefault("spark.sql.avro.compression.codec"));
  if (const std::optional<std::string> name = options.text(kHiveCodec)) return *name;
  return context.isOn("hive.exec.compress.output") ? std::string(context.settingOrDefault(kHiveCodec)) : "null";
}

}  // namespace

std::optional<GivenSchema> givenSchemaOf(const FormatSpec& spec, const StatementContext& context) {
  for (const std::string_view property : {"avro.schema.literal", "avro.schema.url", "avroSchema", "avroSchemaUrl"}) {
    const std::string value = FormatOptions(spec).text(property).value_or("none");
    // Hive's way to unset one of its two.
    if (value == "none") continue;
    try {
      const std::string json = toLowerAscii(property).ends_with("url") ? readSchemaFile(value, context) : value;
      return GivenSchema{std::string(property), std::make_shared<const RowSchema>(json)};
    } catch (const SqlError& error) {
      throw SqlError("cannot use the Avro schema of `{}`: {}", property, error.what())
          .causedBy(error)
          .withHint(error.hint());
    }
  }
  return std::nullopt;
}

Options::Options(const FormatSpec& spec, const StatementContext& context) : codecName(codecNameOf(spec, context)) {
  const FormatOptions options(spec);
  const bool isSpark = spec.isSparkSource;
  matchesByPosition = options.flag("positionalFieldMatching", false);
  if (options.flag("enableStableIdentifiersForUnionType", false)) {
    mapping.memberPrefix = options.text("stableIdentifierPrefixForUnionType").value_or("member_");
  }
  if (options.text("recursiveFieldMaxDepth") != "-1") mapping.mostRecursions = options.count("recursiveFieldMaxDepth");

  const std::optional<std::string> mode = options.text("datetimeRebaseMode");
  // For a file that names no zone, Spark takes the machine's and not the session's.
  timesInRead = {{mode ? rebaseModeNamed(trimSpaces(*mode))
                       : rebaseModeOf("Read", "hive.avro.proleptic.gregorian.default", isSpark, context),
                  TimeZone::local(), "spark.sql.avro.datetimeRebaseModeInRead"},
                 context.timeZone()};
  timesInWrite = {{rebaseModeOf("Write", "hive.avro.proleptic.gregorian", isSpark, context),
                   hybridZoneNamed(context.timeZone().name()), "spark.sql.avro.datetimeRebaseModeInWrite"},
                  context.timeZone()};

  style = {
      .recordName =
          options.text(isSpark ? "recordName" : "avro.schema.name").value_or(isSpark ? "topLevelRecord" : "baseRecord"),
      .recordNamespace = options.text(isSpark ? "recordNamespace" : "avro.schema.namespace").value_or(""),
      .hasMillis = !isSpark};
}

}  // namespace osmia::engine::avro
