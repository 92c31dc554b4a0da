#include "core/base/ascii.h"
#include "functions/registry/function_registry.h"

namespace osmia::engine {
namespace {

void addShorthand(FunctionRegistry& registry, const char* name, const Type& type, FunctionExample example) {
  registry.addScalar({.name = name,
                      .parameters = "value",
                      .summary = "Short for CAST(value AS " + toUpperAscii(name) + ").",
                      .examples = {std::move(example)}},
                     anyArguments(1), [type](CallSite& site) { return site.cast(site[0], type); });
}

}  // namespace

void registerCastFunctions(FunctionRegistry& registry) {
  registry.addSyntax({.name = "cast",
                      .id = FunctionId::Cast,
                      .parameters = "value AS type",
                      .summary = "The value as another type. Text that does not read as one, and a number too large "
                                 "for a DECIMAL, give NULL; an integer wraps.",
                      .examples = {{"cast('42.9' AS INT)", "42"}, {"cast(300 AS TINYINT)", "44"}}});
  registry.addSyntax({.name = "try_cast",
                      .id = FunctionId::TryCast,
                      .parameters = "value AS type",
                      .summary = "As CAST, but NULL for a number that does not fit, and for text with a fraction as "
                                 "an integer.",
                      .examples = {{"try_cast('42.9' AS INT)", "NULL"}, {"try_cast(300 AS TINYINT)", "NULL"}}});
  registry.addScalar({.name = "typeof",
                      .parameters = "value",
                      .summary = "The name of the value's type.",
                      .examples = {{"typeof(1.50)", "decimal(3,2)"}}},
                     anyArguments(1),
                     [](CallSite& site) { return Expr::literal(Value::string(site.type(0).toString())); });
  addShorthand(registry, "boolean", TypeKind::Boolean, {"boolean('yes')", "true"});
  addShorthand(registry, "tinyint", TypeKind::TinyInt, {"tinyint('-7')", "-7"});
  addShorthand(registry, "smallint", TypeKind::SmallInt, {"smallint('300')", "300"});
  addShorthand(registry, "int", TypeKind::Int, {"int(2.9)", "2"});
  addShorthand(registry, "bigint", TypeKind::BigInt, {"bigint('3000000000')", "3000000000"});
  addShorthand(registry, "float", TypeKind::Float, {"float('1.23456789')", "1.2345679"});
  addShorthand(registry, "double", TypeKind::Double, {"double('1e2')", "100.0"});
  addShorthand(registry, "decimal", Type::decimal(10, 0), {"decimal(2.5)", "3"});
  addShorthand(registry, "string", TypeKind::String, {"string(array(1, 2))", "[1, 2]"});
  addShorthand(registry, "binary", TypeKind::Binary, {"hex(binary('Az'))", "417A"});
  addShorthand(registry, "date", TypeKind::Date, {"date('2024-3-5')", "2024-03-05"});
  addShorthand(registry, "timestamp", TypeKind::Timestamp, {"timestamp(86400)", "1970-01-02 00:00:00"});
}

}  // namespace osmia::engine
