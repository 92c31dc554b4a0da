#include "storage/table/partitions.h"

#include <algorithm>
#include <charconv>
#include <set>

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

std::string textOf(const Value& value) {
  std::string text;
  if (!value.isNull()) formatValue(text, *value.vector(), 0, TextStyle::Cast, TimeZone());
  return text;
}

std::optional<Value> parsePartitionValue(std::string_view text, const Type& type) {
  if (text == kDefaultPartition) return Value::null(type);
  VectorBuilder builder(type);
  if (!appendParsed(builder, unescape(text), TimeZone())) return std::nullopt;
  return Value(*builder.finish(), 0);
}

void findFolders(const Table& table, const std::string& folder, const std::vector<Value>& values,
                 const StatementContext& context, std::map<std::string, Partition>& found) {
  if (values.size() == table.partitionColumnCount) {
    const std::string name = partitionName(table.partitionSchema(), values);
    found[name] = {.values = values, .location = folder == table.location + "/" + name ? "" : folder};
    return;
  }
  context.checkCancelled();
  const TableColumn& column = table.columns[table.dataColumnCount() + values.size()];
  const std::string prefix = escape(column.name) + "=";
  for (const FileInfo& entry : context.files().list(folder)) {
    const std::string_view name = std::string_view(entry.path).substr(entry.path.rfind('/') + 1);
    if (!entry.isDirectory || !equalsIgnoreCase(name.substr(0, prefix.size()), prefix)) continue;
    const std::optional<Value> value = parsePartitionValue(name.substr(prefix.size()), column.type);
    if (!value) throw SqlError("the folder `{}` does not name a value of type {}", entry.path, column.type.toString());
    std::vector<Value> deeper = values;
    deeper.push_back(*value);
    findFolders(table, entry.path, deeper, context, found);
  }
}

Type narrowestType(const std::set<std::string_view>& texts) {
  for (const TypeKind candidate : {TypeKind::Int, TypeKind::BigInt, TypeKind::Date}) {
    const auto readsBack = [&](std::string_view text) {
      const std::optional<Value> value = parsePartitionValue(text, candidate);
      return value && (value->isNull() || textOf(*value) == text);
    };
    if (std::ranges::all_of(texts, readsBack)) return candidate;
  }
  return TypeKind::String;
}

}  // namespace

std::string partitionName(const Schema& columns, const std::vector<Value>& values) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string text = textOf(values[i]);
    parts.push_back(
        fmt::format("{}={}", escape(columns[i].name), text.empty() ? std::string(kDefaultPartition) : escape(text)));
  }
  return joinText(parts, "/");
}

std::string partitionFolder(const Table& table, const std::string& name, const Partition& partition) {
  if (!partition.location.empty()) return partition.location;
  return name.empty() ? table.location : table.location + "/" + name;
}

std::map<std::string, Partition> findPartitionFolders(const Table& table, const StatementContext& context) {
  std::map<std::string, Partition> found;
  if (context.files().info(table.location)) findFolders(table, table.location, {}, context, found);
  return found;
}

Schema inferPartitionColumns(const std::string& location, const std::vector<FileInfo>& files) {
  std::vector<std::string> names;
  std::vector<std::set<std::string_view>> texts;
  for (const FileInfo& file : files) {
    if (!file.path.starts_with(location + "/")) return {};
    std::vector<std::string_view> folders = splitText(std::string_view(file.path).substr(location.size() + 1), '/');
    folders.pop_back();
    std::vector<std::string> keys;
    for (const std::string_view folder : folders) {
      const size_t equals = folder.find('=');
      if (equals == std::string_view::npos) break;
      texts.resize(std::max(texts.size(), keys.size() + 1));
      texts[keys.size()].insert(folder.substr(equals + 1));
      keys.push_back(unescape(folder.substr(0, equals)));
    }
    if (&file != files.data() && keys != names)
      throw SqlError("`{}` and `{}` lie under different partition columns", files[0].path, file.path);
    names = std::move(keys);
  }
  Schema columns;
  for (size_t i = 0; i < names.size(); ++i) columns.push_back({names[i], narrowestType(texts[i])});
  return columns;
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
