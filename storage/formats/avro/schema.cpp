#include "storage/formats/avro/schema.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/json/json_parser.h"
#include "storage/formats/avro/json_members.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine::avro {
namespace {

constexpr size_t kMostBranches = 1000;

/// In the order of Kind.
constexpr std::string_view kKindNames[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                           "string", "record",  "enum", "fixed", "array", "map",    "union"};

bool isPrimitive(Kind kind) {
  using enum Kind;
  return kind != Record && kind != Enum && kind != Fixed && kind != Array && kind != Map && kind != Union;
}

std::optional<Kind> kindNamed(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, name);
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<Kind>(found - std::begin(kKindNames));
}

std::string_view withoutNamespace(std::string_view name) { return name.substr(name.rfind('.') + 1); }

const JsonNode& demandMember(const JsonNode& object, std::string_view key, std::optional<JsonKind> kind = {}) {
  const JsonNode* member = findMember(object, key);
  if (member == nullptr || (kind && !member->is(*kind))) {
    throw SqlError("{} has no valid \"{}\"", excerptOf(object.source()), key);
  }
  return *member;
}

std::optional<std::string> textMember(const JsonNode& object, std::string_view key) {
  const JsonNode* member = findMember(object, key);
  return member != nullptr && member->is(JsonKind::String) ? std::optional(textOf(*member)) : std::nullopt;
}

/// Hive also takes a number in quotes.
std::optional<int64_t> numberMember(const JsonNode& object, std::string_view key) {
  const JsonNode* member = findMember(object, key);
  if (member == nullptr) return std::nullopt;
  return integerOf(textOf(*member));
}

std::vector<std::string> textsOf(const JsonNode* array) {
  std::vector<std::string> texts;
  if (array == nullptr || !array->is(JsonKind::Array)) return texts;
  for (const JsonNode& element : array->elements()) texts.push_back(textOf(element));
  return texts;
}

void readLogicalType(const JsonNode& json, Node& node) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"timestamp-millis", 1000}, {"timestamp-micros", 1'000'000}, {"timestamp-nanos", 1'000'000'000}};
  constexpr std::string_view kLocal = "local-";
  node.sparkType = textMember(json, "spark.sql.catalyst.type").value_or("");
  const std::string name = textMember(json, "logicalType").value_or("");
  if (name == "date" && node.is(Kind::Int)) node.logical = Logical::Date;
  for (const auto& [instant, unitsPerSecond] : kUnits) {
    if (!node.is(Kind::Long) || (name != instant && name != fmt::format("{}{}", kLocal, instant))) continue;
    node.logical = name == instant ? Logical::Timestamp : Logical::LocalTimestamp;
    node.unitsPerSecond = unitsPerSecond;
  }
  // The second is Spark's own.
  if ((name == "decimal" && (node.is(Kind::Bytes) || node.is(Kind::Fixed))) ||
      (name == "custom-decimal" && node.is(Kind::Long))) {
    node.precision = numberMember(json, "precision").value_or(0);
    node.scale = numberMember(json, "scale").value_or(0);
    if (node.precision > 0 && node.scale >= 0 && node.scale <= node.precision) node.logical = Logical::Decimal;
  }
}

class SchemaParser {
 public:
  explicit SchemaParser(std::deque<Node>& nodes) : nodes_(nodes) {}

  /// `space` is the namespace of the nearest named type around it.
  const Node& parse(const JsonNode& json, const std::string& space, size_t depth) {
    if (depth > kDeepestType) throw SqlError("its types are nested more than {} deep", kDeepestType);
    if (json.is(JsonKind::String)) return typeCalled(textOf(json), space);
    if (json.is(JsonKind::Array)) return parseUnion(json, space, depth);
    if (!json.is(JsonKind::Object)) throw SqlError("{} is no type", excerptOf(json.source()));

    const JsonNode& type = demandMember(json, "type");
    const std::optional<Kind> kind = textOf(type) == "error" ? Kind::Record : kindNamed(textOf(type));
    if (!kind || kind == Kind::Union) return parse(type, space, depth + 1);
    Node& node = add(*kind);
    if (node.is(Kind::Record) || node.is(Kind::Enum) || node.is(Kind::Fixed)) define(json, node, space);
    if (node.is(Kind::Record)) parseFields(json, node, depth);
    if (node.is(Kind::Enum)) {
      node.symbols = textsOf(&demandMember(json, "symbols", JsonKind::Array));
      node.defaultSymbol = textMember(json, "default");
    }
    if (node.is(Kind::Fixed)) {
      const int64_t size = numberMember(json, "size").value_or(-1);
      if (size < 0 || size > INT32_MAX) throw SqlError("the fixed `{}` has no valid \"size\"", node.fullName);
      node.fixedSize = size;
      node.takesNoBytes = size == 0;
    }
    if (node.is(Kind::Array) || node.is(Kind::Map)) {
      node.children = {&parse(demandMember(json, node.is(Kind::Array) ? "items" : "values"), space, depth + 1)};
    }
    readLogicalType(json, node);
    return node;
  }

 private:
  Node& add(Kind kind) { return nodes_.emplace_back(Node{.kind = kind, .takesNoBytes = kind == Kind::Null}); }

  const Node& typeCalled(const std::string& name, const std::string& space) {
    if (const std::optional<Kind> kind = kindNamed(name); kind && isPrimitive(*kind)) return add(*kind);
    for (const std::string& fullName : {fmt::format("{}.{}", space, name), name}) {
      if (const auto found = named_.find(fullName); found != named_.end()) return *found->second;
    }
    throw SqlError("the type {} is not defined", excerptOf(name));
  }

  const Node& parseUnion(const JsonNode& json, const std::string& space, size_t depth) {
    Node& node = add(Kind::Union);
    for (const JsonNode& branch : json.elements()) {
      if (node.children.size() == kMostBranches) throw SqlError("a union has more than {} branches", kMostBranches);
      node.children.push_back(&parse(branch, space, depth + 1));
      if (node.children.back()->is(Kind::Union)) throw SqlError("{} has a union in a union", excerptOf(json.source()));
    }
    return node;
  }

  void define(const JsonNode& json, Node& node, const std::string& outerSpace) {
    const std::string name = textOf(demandMember(json, "name", JsonKind::String));
    const std::string space = textMember(json, "namespace").value_or(outerSpace);
    node.fullName = space.empty() || name.find('.') != std::string::npos ? name : fmt::format("{}.{}", space, name);
    for (const std::string& alias : textsOf(findMember(json, "aliases"))) {
      node.aliases.emplace_back(withoutNamespace(alias));
    }
    if (!named_.emplace(node.fullName, &node).second) throw SqlError("the type `{}` is defined twice", node.fullName);
  }

  void parseFields(const JsonNode& json, Node& record, size_t depth) {
    const size_t dot = record.fullName.rfind('.');
    const std::string space = dot == std::string::npos ? "" : record.fullName.substr(0, dot);
    for (const JsonNode& field : demandMember(json, "fields", JsonKind::Array).elements()) {
      const JsonNode* byDefault = findMember(field, "default");
      record.fields.push_back(
          {.name = textOf(demandMember(field, "name", JsonKind::String)),
           .aliases = textsOf(findMember(field, "aliases")),
           .type = &parse(demandMember(field, "type"), space, depth + 1),
           .defaultJson = byDefault == nullptr ? std::nullopt : std::optional(std::string(byDefault->source()))});
    }
    record.takesNoBytes = std::ranges::all_of(record.fields, [](auto& field) { return field.type->takesNoBytes; });
  }

  std::deque<Node>& nodes_;
  std::map<std::string, const Node*> named_;
};

}  // namespace

std::string_view Node::name() const {
  return fullName.empty() ? kKindNames[static_cast<size_t>(kind)] : withoutNamespace(fullName);
}

std::string Node::describe() const {
  const std::string_view kindName = kKindNames[static_cast<size_t>(kind)];
  switch (logical) {
    case Logical::Decimal: return fmt::format("decimal({},{})", precision, scale);
    case Logical::Date: return "date";
    case Logical::Timestamp:
    case Logical::LocalTimestamp: return "timestamp";
    case Logical::None: break;
  }
  return fullName.empty() ? std::string(kindName) : fmt::format("{} {}", kindName, name());
}

std::vector<const Node*> Node::valueBranches() const {
  if (!is(Kind::Union)) return {this};
  std::vector<const Node*> branches = children;
  std::erase_if(branches, [](const Node* branch) { return branch->is(Kind::Null); });
  return branches;
}

RowSchema::RowSchema(std::string_view json) {
  JsonParser parser(kSchemaSyntax);
  const JsonNode* parsed = parser.parsePlainly(json);
  if (parsed == nullptr) {
    const std::string_view rest(parser.errorPosition(), json.data() + json.size());
    if (rest.empty()) throw SqlError("its JSON is cut short");
    throw SqlError("its JSON is malformed at {}", excerptOf(rest));
  }
  root_ = &SchemaParser(nodes_).parse(*parsed, "", 0);
  const std::vector<const Node*> branches = root_->valueBranches();
  if (branches.size() != 1 || !branches[0]->is(Kind::Record)) {
    throw SqlError("it describes {} values, but rows must be records", root_->describe());
  }
  writeCompactJson(json_, *parsed, Emoji::Kept);
}

}  // namespace osmia::engine::avro
