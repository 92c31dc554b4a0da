#include "functions/string/length_limit.h"

#include "core/text/utf8.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

struct LengthLimit {
  uint32_t length;
  std::string column;

  VectorPtr operator()(const Arguments& arguments) const {
    const Reader<StringRef> texts(arguments[0]);
    size_t shortRows = 0;
    while (shortRows < arguments.rowCount && (texts.isNull(shortRows) || isShort(texts[shortRows].view()))) ++shortRows;
    if (shortRows == arguments.rowCount) return arguments.vectors[0];

    VectorBuilder fitted(TypeKind::String, arguments.rowCount);
    for (size_t row = 0; row < arguments.rowCount; ++row) {
      if (texts.isNull(row)) {
        fitted.appendNull();
      } else {
        fitted.appendString(fit(texts[row].view()));
      }
    }
    return fitted.finish();
  }

  bool isShort(std::string_view text) const { return text.size() <= length || countCharacters(text) <= length; }

  std::string_view fit(std::string_view text) const {
    const size_t end = skipCharacters(text, length);
    if (text.find_first_not_of(' ', end) == std::string_view::npos) return text.substr(0, end);
    throw SqlError(ErrorClass::ExceedLimitLength,
                   "a value of {} characters exceeds the length of column `{}`, which is {}", countCharacters(text),
                   column, length)
        .withHint("Cut it with substr(), widen the column, or SET spark.sql.legacy.charVarcharAsString=true.");
  }
};

}  // namespace

ExprPtr limitLength(const ExprPtr& text, uint32_t length, std::string column) {
  // Calls are told apart by their names and operands, so the length is an operand too.
  return Expr::call({"limit length", {.nulls = NullHandling::Custom}, kernelOf(LengthLimit{length, std::move(column)})},
                    TypeKind::String, {text, Expr::literal(Value::integer(length))});
}

}  // namespace osmia::engine
