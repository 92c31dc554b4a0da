// get_json_object and json_tuple. Both bind to single look-ups, which the optimizer gathers into one pass.

#include "core/json/json_extractor.h"
#include "functions/collection/access.h"
#include "functions/json/shared_pass.h"
#include "functions/registry/plain_scalar.h"

namespace osmia::engine {
namespace {

constexpr FunctionId kByPath = FunctionId::JsonPathLookup;
constexpr FunctionId kByKey = FunctionId::JsonKeyLookup;

std::optional<JsonPath> toPath(FunctionId lookup, std::string_view text) {
  if (lookup == kByPath) return parseJsonPath(text);
  return JsonPath{{.kind = JsonStep::Kind::LastKey, .key = std::string(text)}};
}

/// Nothing unless the path or key is a constant that can match.
std::optional<JsonPath> constantPath(FunctionId lookup, const Expr& text) {
  if (text.value() == nullptr || text.value()->isNull()) return std::nullopt;
  return toPath(lookup, text.value()->asString());
}

/// Gives the STRING of its one path, or a STRUCT with a field for each.
class ExtractionKernel final : public Kernel {
 public:
  ExtractionKernel(const std::vector<JsonPath>& paths, Type result) : extractor_(paths), result_(std::move(result)) {}

  VectorPtr apply(const Arguments& arguments) override {
    std::vector<VectorPtr> columns = extractor_.extract(arguments.vectors[0]);
    if (!result_.isNested()) return columns[0];
    return Vector::flat(result_, arguments.rowCount, {}, {}, std::move(columns));
  }

 private:
  JsonExtractor extractor_;
  Type result_;
};

KernelFactory extractionOf(std::vector<JsonPath> paths, const Type& result) {
  return [paths = std::move(paths), result] { return std::make_unique<ExtractionKernel>(paths, result); };
}

/// For a path or key that varies by row.
struct VaryingLookup {
  FunctionId lookup;
  JsonParser parser;
  std::optional<std::string> lastText;
  std::optional<JsonPath> lastPath;
  std::string scratch;

  std::optional<std::string_view> operator()(std::string_view document, std::string_view text) {
    if (lastText != text) {
      lastText = text;
      lastPath = toPath(lookup, text);
    }
    const JsonNode* root = lastPath ? parser.parse(document) : nullptr;
    return root != nullptr ? evaluateJsonPath(*root, *lastPath, scratch) : std::nullopt;
  }
};

ExprPtr makeLookup(FunctionId lookup, const ExprPtr& document, const ExprPtr& text) {
  const Type string = TypeKind::String;
  BoundFunction function{.name = lookup == kByPath ? "get_json_object" : "json_tuple_field", .id = lookup};
  if (std::optional<JsonPath> path = constantPath(lookup, *text)) {
    function.traits.nulls = NullHandling::Propagated;
    function.makeKernel = extractionOf({std::move(*path)}, string);
  } else {
    function.makeKernel = plainKernel(string, VaryingLookup{.lookup = lookup, .parser = JsonParser()});
  }
  return Expr::call(std::move(function), string, {document, text});
}

BoundGenerator bindJsonTuple(CallSite& site) {
  std::vector<std::string> names;
  Exprs lookups;
  for (size_t i = 1; i < site.size(); ++i) {
    names.push_back(fmt::format("c{}", i - 1));
    lookups.push_back(makeLookup(kByKey, site[0], site[i]));
  }
  return {.rows = makeStruct(names, lookups), .isOneRow = true};
}

}  // namespace

bool isJsonLookup(const Expr& expr) {
  if (!(expr.isCall(kByPath) || expr.isCall(kByKey)) || expr.operands().size() != 2) return false;
  return expr.operand(1)->type().is(TypeKind::String) && constantPath(expr.function().id, *expr.operand(1));
}

ExprPtr makeSharedJsonPass(const ExprPtr& document, const Exprs& lookups) {
  std::vector<JsonPath> paths;
  Schema fields;
  Exprs operands{document};
  for (const ExprPtr& lookup : lookups) {
    paths.push_back(*constantPath(lookup->function().id, *lookup->operand(1)));
    // Calls are told apart by their operands and type, and `$.a` is both a path and a key.
    fields.push_back({fmt::format("{}{}", lookup->isCall(kByPath) ? "path" : "key", fields.size()), TypeKind::String});
    operands.push_back(lookup->operand(1));
  }
  const Type result = Type::structOf(std::move(fields));
  return Expr::call({"json_extract_all", {.nulls = NullHandling::Custom}, extractionOf(std::move(paths), result)},
                    result, std::move(operands));
}

void registerJsonLookupFunctions(FunctionRegistry& registry) {
  registry.addScalar(
      {.name = "get_json_object",
       .parameters = "json, path",
       .summary =
           "The value at a path such as `$.a.b`, `$['a'][0]` or `$.a[*].b`, as text; NULL if there is none or the "
           "document is malformed. All look-ups in one value share one pass over it.",
       .examples = {{R"(get_json_object('{"a":{"b":[7,8]}}', '$.a.b[1]'))", "8"},
                    {R"(get_json_object('[{"a":"x"},{"a":"y"}]', '$[*].a'))", R"(["x","y"])"}}},
      {{TypeKind::String, TypeKind::String}}, [](CallSite& site) { return makeLookup(kByPath, site[0], site[1]); });
  registry.addGenerator(
      {.name = "json_tuple",
       .parameters = "json, key, ...",
       .summary = "One row with the values of an object's keys as text, in the columns c0, c1 and so on.",
       .examples = {{R"(json_tuple('{"a":1,"b":"x"}', 'b', 'a', 'c'))", "x\t1\tNULL"}}},
      {.types = {TypeKind::String, TypeKind::String}, .mostArguments = Signature::kAny}, bindJsonTuple);
}

}  // namespace osmia::engine
