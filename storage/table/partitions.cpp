#include "storage/table/partitions.h"

#include <algorithm>
#include <charconv>

#include "core/base/ascii.h"
#include "core/text/format_value.h"
#include "core/text/parse_value.h"
#include "core/vector/compare.h"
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
  std::vector<PartitionRun> runs;
  for (size_t begin = 0, end = 0; begin < rows.rowCount; begin = end) {
    const auto continuesRun = [&](const VectorPtr& key) { return equalRows(*key, begin, *key, end); };
    end = keys.empty() ? rows.rowCount : begin + 1;
    while (end < rows.rowCount && std::ranges::all_of(keys, continuesRun)) ++end;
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
