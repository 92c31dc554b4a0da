#include "storage/metastore/spark_schema.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/json/json_parser.h"
#include "core/json/json_text.h"
#include "core/text/parse_value.h"
#include "core/text/utf8.h"

namespace osmia::engine::metastore {
namespace {

constexpr const char* kWholeSchemaKey = "spark.sql.sources.schema";
constexpr const char* kPartCountKey = "spark.sql.sources.schema.numParts";
constexpr const char* kPartPrefix = "spark.sql.sources.schema.part.";
constexpr const char* kPartitionColumnCountKey = "spark.sql.sources.schema.numPartCols";
constexpr const char* kPartitionColumnPrefix = "spark.sql.sources.schema.partCol.";

[[noreturn]] void failForDamagedSchema() { throw SqlError("its parameter `{}` is damaged", kWholeSchemaKey); }

std::string quotedJson(std::string_view text) {
  std::string json;
  writeJsonString(json, text);
  return json;
}

/// A string's characters, and any other value as it is.
std::string textOfJson(const std::string& json) {
  JsonParser parser;
  const JsonNode* value = parser.parse(json);
  std::string scratch;
  return value != nullptr && value->is(JsonKind::String) ? std::string(jsonStringValue(*value, scratch)) : json;
}

/// With each value as JSON.
Parameters membersOfJson(const std::string& json) {
  JsonParser parser;
  const JsonNode* object = parser.parse(json);
  if (object == nullptr || !object->is(JsonKind::Object)) failForDamagedSchema();
  Parameters members;
  std::string scratch;
  for (const JsonNode& key : object->keys()) members.emplace(jsonStringValue(key, scratch), key.value().source());
  return members;
}

std::vector<SparkField> sparkFieldsOf(const std::string& json) {
  const std::string listJson = parameterOf(membersOfJson(json), "fields");
  JsonParser parser;
  const JsonNode* list = parser.parse(listJson);
  if (list == nullptr || !list->is(JsonKind::Array)) failForDamagedSchema();
  std::vector<SparkField> fields;
  for (const JsonNode& element : list->elements()) {
    Parameters members = membersOfJson(std::string(element.source()));
    fields.push_back({textOfJson(members["name"]), members["type"], members["nullable"] != "false"});
    if (members.contains("metadata")) fields.back().metadata = membersOfJson(members["metadata"]);
  }
  return fields;
}

std::string jsonOfStruct(const std::vector<SparkField>& fields) {
  Texts list;
  for (const SparkField& field : fields) {
    Texts metadata;
    for (const auto& [key, value] : field.metadata) metadata.push_back(quotedJson(key) + ":" + value);
    list.push_back(fmt::format(R"({{"name":{},"type":{},"nullable":{},"metadata":{{{}}}}})", quotedJson(field.name),
                               field.typeJson, field.isNullable, joinText(metadata, ",")));
  }
  return fmt::format(R"({{"type":"struct","fields":[{}]}})", joinText(list, ","));
}

/// Some of the Metastore's databases hold no longer value.
Texts cutIntoParameterValues(std::string_view text) {
  constexpr size_t kLongestValue = 4000;
  Texts parts;
  while (!text.empty()) {
    size_t size = std::min(kLongestValue, text.size());
    while (size > 1 && size < text.size() && isContinuationByte(text[size])) --size;
    parts.emplace_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return parts;
}

}  // namespace

std::string SparkField::typeText() const { return textOfJson(typeJson); }

std::string SparkField::metadataText(const std::string& key) const { return textOfJson(parameterOf(metadata, key)); }

void SparkField::setMetadataText(const std::string& key, const std::string& text) {
  metadata.erase(key);
  if (!text.empty()) metadata[key] = quotedJson(text);
}

std::optional<Texts> readNumbered(const Parameters& parameters, const std::string& lengthKey,
                                  const std::string& prefix) {
  if (!parameters.contains(lengthKey)) return std::nullopt;
  const std::optional<int64_t> length = parseInteger(parameters.at(lengthKey), 0);
  if (!length) throw SqlError("its parameter `{}` is no number", lengthKey);
  Texts texts;
  for (int64_t number = 0; number < *length; ++number) {
    const auto found = parameters.find(prefix + std::to_string(number));
    if (found == parameters.end()) throw SqlError("it lacks the parameter `{}{}`", prefix, number);
    texts.push_back(found->second);
  }
  return texts;
}

void writeNumbered(const Texts& texts, const std::string& lengthKey, const std::string& prefix,
                   Parameters& parameters) {
  std::erase_if(parameters,
                [&](const auto& each) { return each.first == lengthKey || each.first.starts_with(prefix); });
  if (texts.empty()) return;
  parameters[lengthKey] = std::to_string(texts.size());
  for (size_t number = 0; number < texts.size(); ++number) parameters[prefix + std::to_string(number)] = texts[number];
}

std::optional<SparkSchema> readSparkSchema(const Parameters& parameters) {
  const std::optional<Texts> parts = parameters.contains(kWholeSchemaKey)
                                         ? Texts{parameters.at(kWholeSchemaKey)}
                                         : readNumbered(parameters, kPartCountKey, kPartPrefix);
  if (!parts) return std::nullopt;
  SparkSchema schema{sparkFieldsOf(joinText(*parts, ""))};
  // Before Spark 2.2, they could stand anywhere.
  for (const std::string& name :
       readNumbered(parameters, kPartitionColumnCountKey, kPartitionColumnPrefix).value_or(Texts())) {
    const auto dataEnd = schema.fields.end() - static_cast<ptrdiff_t>(schema.partitionColumnCount++);
    const auto field = std::ranges::find(schema.fields.begin(), dataEnd, name, &SparkField::name);
    if (field == dataEnd) failForDamagedSchema();
    std::rotate(field, field + 1, schema.fields.end());
  }
  return schema;
}

/// In parts even if there is only one, since Spark before 3.2 knows no other form.
void writeSparkSchema(const SparkSchema& schema, Parameters& parameters) {
  parameters.erase(kWholeSchemaKey);
  writeNumbered(cutIntoParameterValues(jsonOfStruct(schema.fields)), kPartCountKey, kPartPrefix, parameters);
  Texts partitionColumns;
  for (size_t i = schema.fields.size() - schema.partitionColumnCount; i < schema.fields.size(); ++i)
    partitionColumns.push_back(schema.fields[i].name);
  writeNumbered(partitionColumns, kPartitionColumnCountKey, kPartitionColumnPrefix, parameters);
}

}  // namespace osmia::engine::metastore
