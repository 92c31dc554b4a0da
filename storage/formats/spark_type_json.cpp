#include "storage/formats/spark_type_json.h"

#include <fmt/format.h>

#include "core/base/ascii.h"
#include "core/json/json_text.h"

namespace osmia::engine {

std::string sparkJsonOf(const Type& type) {
  switch (type.kind()) {
    case TypeKind::TinyInt: return R"("byte")";
    case TypeKind::SmallInt: return R"("short")";
    case TypeKind::Int: return R"("integer")";
    case TypeKind::BigInt: return R"("long")";
    case TypeKind::Array:
      return fmt::format(R"({{"type":"array","elementType":{},"containsNull":true}})", sparkJsonOf(type.element()));
    case TypeKind::Map:
      return fmt::format(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":true}})",
                         sparkJsonOf(type.child(0)), sparkJsonOf(type.child(1)));
    case TypeKind::Struct: {
      std::vector<std::string> fields;
      for (const Field& field : type.fields()) {
        std::string name;
        writeJsonString(name, field.name);
        fields.push_back(
            fmt::format(R"({{"name":{},"type":{},"nullable":true,"metadata":{{}}}})", name, sparkJsonOf(field.type)));
      }
      return fmt::format(R"({{"type":"struct","fields":[{}]}})", joinText(fields, ","));
    }
    default: return fmt::format(R"("{}")", type.toString());
  }
}

}  // namespace osmia::engine
