#include "storage/formats/orc/options.h"

#include <algorithm>

#include "core/settings/known_settings.h"
#include "core/text/parse_value.h"
#include "storage/formats/given_options.h"

namespace osmia::engine::orc {
namespace {

constexpr NamedCodec kCodecs[] = {
    {"none", Codec::None, 0, ".orc"},
    {"uncompressed", Codec::None, 0, ".orc"},
    {"zlib", Codec::RawDeflate, 1, ".zlib.orc"},
    {"snappy", Codec::Snappy, 2, ".snappy.orc"},
    {"lzo", Codec::Lzo, 3, ".lzo.orc"},
    {"lz4", Codec::Lz4, 4, ".lz4.orc"},
    {"zstd", Codec::Zstd, 5, ".zstd.orc"},
    {"brotli", Codec::Brotli, 6, ".brotli.orc"},
};

/// The ORC library's keys, most of which have an older name in Hive's configuration.
class LibraryKeys {
 public:
  LibraryKeys(const FormatSpec& spec, const StatementContext& context) : spec_(spec), context_(context) {}

  Given text(const std::string& key, std::string_view hiveKey = {}) const {
    return firstGiven(
        {givenProperty(spec_, context_, key), hiveKey.empty() ? Given() : givenSetting(context_, hiveKey)});
  }

  std::optional<int64_t> integer(const std::string& key, std::string_view hiveKey, int64_t least,
                                 int64_t greatest) const {
    const Given given = text(key, hiveKey);
    if (!given) return std::nullopt;
    if (const auto number = parseInteger(*given, least, greatest)) return number;
    throw SqlError(ErrorClass::InvalidOptions, "`{}` must be a number from {} to {}, not `{}`", key, least, greatest,
                   *given);
  }

  std::optional<double> fraction(const std::string& key, std::string_view hiveKey) const {
    const Given given = text(key, hiveKey);
    if (!given) return std::nullopt;
    if (const auto number = parseDouble(*given)) return number;
    throw SqlError(ErrorClass::InvalidOptions, "`{}` must be a number, not `{}`", key, *given);
  }

 private:
  const FormatSpec& spec_;
  const StatementContext& context_;
};

}  // namespace

ReadOptions::ReadOptions(const FormatSpec& spec, const StatementContext& context) : sessionZone(context.timeZone()) {
  const LibraryKeys keys(spec, context);
  mergesSchemas =
      firstGiven({givenOption(spec, "mergeschema"), givenSetting(context, "spark.sql.orc.mergeSchema")}) == "true";
  forcesPositions = keys.text("orc.force.positional.evolution") == "true";
  positionalLevels = keys.integer("orc.force.positional.evolution.level", {}, 1, INT32_MAX).value_or(1);
  if (const Given given = keys.text("orc.proleptic.gregorian.default")) assumesGregorian = given == "true";
}

const NamedCodec& codecNumbered(uint64_t number) {
  const auto* found = std::ranges::find(kCodecs, number, &NamedCodec::number);
  if (found == std::end(kCodecs))
    throw SqlError(ErrorClass::UnsupportedFeature, "it has the compression number {}, which is not supported", number);
  return *found;
}

std::string codecNameOf(const FormatSpec& spec, const StatementContext& context) {
  // Spark's default is zstd, which Hive cannot read before version 4.
  return firstGiven({givenOption(spec, "compression"), givenOption(spec, "orc.compress"),
                     givenSetting(context, "spark.sql.orc.compression.codec"),
                     LibraryKeys(spec, context).text("orc.compress", "hive.exec.orc.default.compress")})
      .value_or(spec.isSparkSource ? "zstd" : "snappy");
}

const NamedCodec& codecCalled(std::string_view name) {
  const auto* found = std::ranges::find(kCodecs, name, &NamedCodec::name);
  if (found != std::end(kCodecs)) return *found;
  throw SqlError(ErrorClass::InvalidOptions, "ORC cannot be written with the compression `{}`", name)
      .withHint("Use zstd, snappy, zlib, lz4, lzo, brotli or none.");
}

WriteOptions::WriteOptions(const FormatSpec& spec, const StatementContext& context) {
  // Spark and Hive hand these to the library as settings. They do not keep a table from being read.
  for (const auto& [key, value] : spec.options) {
    if (key.starts_with("orc.") && key != "orc.compress") checkHonoured(SettingPlace::Session, key, value);
  }
  constexpr int64_t kSmallestBlock = 64;
  constexpr int64_t kUsualRowsPerGroup = 10'000;
  constexpr double kUsualDictionaryThreshold = 0.8;
  const LibraryKeys keys(spec, context);
  const NamedCodec& codec = codecCalled(codecNameOf(spec, context));
  codecNumber = codec.number;
  compression.codec = codec.codec;
  compression.blockSize =
      keys.integer("orc.compress.size", "hive.exec.orc.default.buffer.size", kSmallestBlock, Compression::kLargestBlock)
          .value_or(compression.blockSize);
  runVersion = keys.text("orc.write.format", "hive.exec.orc.write.format") == "0.11" ? RunVersion::V1 : RunVersion::V2;
  rowsPerGroup = keys.integer("orc.row.index.stride", "hive.exec.orc.default.row.index.stride", 0, INT32_MAX)
                     .value_or(kUsualRowsPerGroup);
  if (keys.text("orc.create.index") == "false") rowsPerGroup = 0;
  dictionaryThreshold = keys.fraction("orc.dictionary.key.threshold", "hive.exec.orc.dictionary.key.size.threshold")
                            .value_or(kUsualDictionaryThreshold);
  isHybrid = keys.text("orc.proleptic.gregorian") != "true";
}

}  // namespace osmia::engine::orc
