#include "storage/table/partitions.h"

#include <algorithm>
#include <charconv>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "core/text/format_value.h"
#include "core/text/parse_value.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kDefaultPartition = "__HIVE_DEFAULT_PARTITION__";

std::string escape(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\\x7F{[]^";
  std::string escaped;
  for (const char c : text) {
    const bool isSpecial = static_cast<unsigned char>(c) < ' ' || kSpecial.find(c) != std::string_view::npos;
    escaped += isSpecial ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t code = 0;
    const bool isEscape = text[at] == '%' && at + 2 < text.size() &&
                          std::from_chars(&text[at + 1], &text[at + 1] + 2, code, 16).ptr == &text[at + 1] + 2;
    plain += isEscape ? static_cast<char>(code) : text[at];
    at += isEscape ? 2 : 0;
  }
  return plain;
}

std::string textOf(const Value& value, const TimeZone& zone = {}) {
  std::string text;
  if (!value.isNull()) formatValue(text, *value.vector(), 0, TextStyle::Cast, zone);
  return text == kDefaultPartition ? "" : text;
}

/// Sets `startsRun` for each row whose key differs from that of the row before.
void markChanges(const Vector& key, std::span<uint8_t> startsRun) {
  OSMIA_CHECK(key.isFlat() && !key.type().isNested());
  const uint8_t* nulls = key.nulls();
  dispatchScalar(key.type(), [&]<typename T>() {
    const T* values = key.values<T>();
    for (size_t row = 1; row < startsRun.size(); ++row) {
      const bool hasNull = nulls != nullptr && (nulls[row - 1] | nulls[row]) != 0;
      const bool isSame = hasNull ? nulls[row - 1] == nulls[row] : sqlEquals(values[row - 1], values[row]);
      startsRun[row] |= isSame ? 0 : 1;
    }
  });
}

}  // namespace

std::string partitionName(const Schema& columns, const std::vector<Value>& values, const TimeZone& zone) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string text = textOf(values[i], zone);
    parts.push_back(
        fmt::format("{}={}", escape(columns[i].name), text.empty() ? std::string(kDefaultPartition) : escape(text)));
  }
  return joinText(parts, "/");
}

std::optional<PartitionStep> parsePartitionStep(std::string_view name) {
  const size_t equals = name.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  const std::string_view text = name.substr(equals + 1);
  const bool isNull = text.empty() || text == kDefaultPartition;
  return PartitionStep{unescape(name.substr(0, equals)), isNull ? std::nullopt : std::optional(unescape(text))};
}

std::optional<Value> parsePartitionValue(const PartitionStep& step, const Type& type, const TimeZone& zone) {
  if (!step.text) return Value::null(type);
  VectorBuilder builder(type);
  if (!appendParsed(builder, *step.text, zone)) return std::nullopt;
  return Value(*builder.finish(), 0);
}

std::vector<PartitionRun> splitByPartition(const Batch& rows, const Schema& partitionColumns) {
  const std::span<const VectorPtr> keys = std::span(rows.columns).last(partitionColumns.size());
  const Batch data{{rows.columns.begin(), rows.columns.end() - static_cast<ptrdiff_t>(keys.size())}, rows.rowCount};
  PodArray<uint8_t> startsRun(rows.rowCount, 0);
  for (const VectorPtr& key : keys) markChanges(*flatten(key), startsRun);
  std::vector<PartitionRun> runs;
  for (size_t begin = 0, end = 0; begin < rows.rowCount; begin = end) {
    end = std::find(startsRun.begin() + begin + 1, startsRun.end(), 1) - startsRun.begin();
    std::vector<Value> values;
    for (const VectorPtr& key : keys) {
      const Value value(*key, begin);
      values.push_back(textOf(value).empty() ? Value::null(key->type()) : value);
    }
    runs.push_back({partitionName(partitionColumns, values), values, slice(data, begin, end - begin)});
  }
  return runs;
}

}  // namespace osmia::engine
