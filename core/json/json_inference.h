#pragma once

#include "core/json/json_key_table.h"
#include "core/json/json_options.h"
#include "core/types/type.h"

namespace osmia::engine {

/// The narrowest type for all the JSON values that it has seen, by Spark's rules: BIGINT widens to DECIMAL and
/// DOUBLE, objects pool their keys, and kinds that do not mix meet in STRING.
class InferredJsonType {
 public:
  void add(const JsonNode& value, const JsonOptions& options);
  void merge(const InferredJsonType& other);

  /// Fields are in the order of their names. What was only ever null is a STRING. Nothing for an object that has no
  /// fields, or an array of such.
  std::optional<Type> result(const JsonOptions& options) const;

  /// As schema_of_json has it, where empty objects at the top remain.
  Type rootResult(const JsonOptions& options) const;

 private:
  /// Returns whether this is now of that kind, and not a STRING instead.
  bool becomeNested(TypeKind kind);
  void addScalar(const Type& type);
  InferredJsonType& field(std::string_view name);

  TypeKind kind_ = TypeKind::Null;
  Type scalar_;
  JsonKeyTable names_;
  /// An array's element, or a struct's fields.
  std::vector<InferredJsonType> children_;
};

}  // namespace osmia::engine
