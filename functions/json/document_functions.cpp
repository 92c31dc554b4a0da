// Functions that take a JSON document apart without a path or a schema.

#include "core/base/ascii.h"
#include "core/json/json_extractor.h"
#include "core/json/json_text.h"
#include "core/text/parse_value.h"
#include "functions/registry/plain_scalar.h"

namespace osmia::engine {
namespace {

/// Null unless the text is well formed and of that kind.
const JsonNode* parseAs(JsonKind kind, std::string_view text, JsonParser& parser) {
  const JsonNode* root = parser.parse(text);
  return root != nullptr && root->is(kind) ? root : nullptr;
}

/// The last member of that name that is not null, or else null.
const JsonNode* findMember(const JsonNode& object, std::string_view name, std::string& scratch) {
  if (!object.is(JsonKind::Object)) return nullptr;
  const JsonNode* found = nullptr;
  for (const JsonNode& key : object.keys()) {
    if (!key.value().is(JsonKind::Null) && jsonStringValue(key, scratch) == name) found = &key.value();
  }
  return found;
}

struct ArrayLength {
  JsonParser parser;

  std::optional<int32_t> operator()(std::string_view text) {
    const JsonNode* array = parseAs(JsonKind::Array, text, parser);
    if (array == nullptr) return std::nullopt;
    int32_t length = 0;
    for ([[maybe_unused]] const JsonNode& element : array->elements()) ++length;
    return length;
  }
};

struct ObjectKeys {
  JsonParser parser;

  std::optional<std::vector<std::string>> operator()(std::string_view text) {
    const JsonNode* object = parseAs(JsonKind::Object, text, parser);
    if (object == nullptr) return std::nullopt;
    std::vector<std::string> keys;
    std::string scratch;
    for (const JsonNode& key : object->keys()) keys.emplace_back(jsonStringValue(key, scratch));
    return keys;
  }
};

struct ProductStatus {
  JsonParser parser;
  std::string mended;
  std::string scratch;

  std::string_view operator()(std::string_view info) {
    const JsonNode* root = parser.parse(info);
    if (root == nullptr) root = parser.parse(mended.assign(info).append("}"));
    const JsonNode* status = root != nullptr ? findMember(*root, "product_status", scratch) : nullptr;
    const double number = status != nullptr ? parseDouble(jsonValueText(*status, Emoji::Kept, scratch)).value_or(0) : 0;
    return number != 0 && !std::isnan(number) ? "第三方" : "自营";
  }
};

class SplitKernel final : public Kernel {
 public:
  VectorPtr apply(const Arguments& arguments) override { return splitter_.split(arguments.vectors[0]); }

 private:
  JsonArraySplitter splitter_;
};

class MapArrayKernel final : public Kernel {
 public:
  static Type resultType() { return Type::map(TypeKind::String, TypeKind::String); }

  VectorPtr apply(const Arguments& arguments) override {
    const Reader<StringRef> documents(arguments[0]);
    const Reader<StringRef> fieldLists(arguments[1]);
    VectorBuilder maps(resultType(), arguments.rowCount);
    for (size_t row = 0; row < arguments.rowCount; ++row) {
      const std::string_view fields = fieldLists[row].view();
      const size_t comma = fields.find(',');
      if (comma == std::string_view::npos || comma != fields.rfind(',')) {
        throw SqlError("argument 2 of `map_array` must name two fields, as in 'key,value', not '{}'", fields);
      }
      if (const JsonNode* array = parseAs(JsonKind::Array, documents[row].view(), parser_)) {
        appendMap(*array, trimSpaces(fields.substr(0, comma)), trimSpaces(fields.substr(comma + 1)), maps);
      } else {
        maps.appendNull();
      }
    }
    return maps.finish();
  }

 private:
  void appendMap(const JsonNode& array, std::string_view keyField, std::string_view valueField, VectorBuilder& maps) {
    keys_.clear();
    for (const JsonNode& element : array.elements()) {
      const JsonNode* key = findMember(element, keyField, scratch_);
      if (key == nullptr) continue;
      const uint32_t id = keys_.insert(jsonValueText(*key, Emoji::Kept, scratch_));
      valueOfKey_.resize(keys_.size());
      valueOfKey_[id] = findMember(element, valueField, scratch_);
    }
    for (size_t id = 0; id < keys_.size(); ++id) {
      maps.child(0).appendString(keys_[id]);
      if (valueOfKey_[id] == nullptr) {
        maps.child(1).appendNull();
      } else {
        maps.child(1).appendString(jsonValueText(*valueOfKey_[id], Emoji::Kept, scratch_));
      }
    }
    maps.closeList();
  }

  JsonParser parser_;
  JsonKeyTable keys_;
  std::vector<const JsonNode*> valueOfKey_;
  std::string scratch_;
};

template <typename Callable>
ExprPtr bindWithParser(CallSite& site) {
  return bindPlain(site, Callable{.parser = JsonParser()});
}

ExprPtr bindJsonArray(CallSite& site) {
  return site.call(Type::array(TypeKind::String), [] { return std::make_unique<SplitKernel>(); },
                   {.nulls = NullHandling::Propagated});
}

ExprPtr bindMapArray(CallSite& site) {
  return site.call(MapArrayKernel::resultType(), [] { return std::make_unique<MapArrayKernel>(); });
}

}  // namespace

void registerJsonDocumentFunctions(FunctionRegistry& registry) {
  const Signature oneText{{TypeKind::String}};
  registry.addScalar({.name = "json_array_length",
                      .parameters = "json",
                      .summary = "The number of elements in a JSON array; NULL for anything else.",
                      .examples = {{"json_array_length('[1,[2,3],null]')", "3"}}},
                     oneText, bindWithParser<ArrayLength>);
  registry.addScalar({.name = "json_object_keys",
                      .parameters = "json",
                      .summary = "The keys of a JSON object, in their order; NULL for anything else.",
                      .examples = {{R"(json_object_keys('{"b":1,"a":{"c":2}}'))", R"(["b","a"])"}}},
                     oneText, bindWithParser<ObjectKeys>);
  registry.addScalar({.name = "json_array",
                      .classNames = {"udtf.JsonArray"},
                      .parameters = "json",
                      .summary = "The elements of a JSON array as strings: strings unquoted, objects and arrays as "
                                 "compact JSON, and null as NULL. NULL for anything but an array.",
                      .examples = {{R"(json_array('[1, "a b", null, [2, 3]]'))", R"(["1","a b",null,"[2,3]"])"}}},
                     oneText, bindJsonArray);
  registry.addScalar(
      {.name = "map_array",
       .parameters = "json, 'key,value'",
       .summary =
           "A map from one field of each object in a JSON array to another; objects without the key are skipped, "
           "and a repeated key keeps its first place and last value. The Hive function of this name is known "
           "only by its calls, so this reading is Osmia's own.",
       .examples = {{R"(map_array('[{"k":"a","v":1},{"k":"b","v":2}]', 'k,v'))", R"({"a":"1","b":"2"})"}}},
      {{TypeKind::String, TypeKind::String}}, bindMapArray);
  registry.addScalar(
      {.name = "get_product_status",
       .parameters = "json",
       .summary =
           "`第三方` if `product_status` is a number other than 0, quoted or not, and else `自营`. It also reads a "
           "document that was cut short at a comma, as a comma-separated table leaves it.",
       .examples = {{R"(get_product_status('{"product_status":1}'))", "第三方"},
                    {R"(get_product_status('{"product_status":0'))", "自营"}}},
      oneText, bindWithParser<ProductStatus>);
}

}  // namespace osmia::engine
