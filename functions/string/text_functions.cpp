#include "functions/string/text_functions.h"

#include "core/simd/kernels.h"

namespace osmia::engine {

void checkTextSize(UInt128 bytes) {
  constexpr size_t kMaxBytes = size_t{1} << 30;
  if (bytes > kMaxBytes)
    throw SqlError(ErrorClass::LimitExceeded,
                   "a function would make more than the limit of 1 GiB of text for one batch of rows");
}

void addDefaults(FunctionRegistry& registry, std::string name, size_t required, std::vector<DefaultArgument> defaults) {
  Signature signature = anyArguments(required, required + defaults.size() - 1);
  registry.addScalar(
      {.name = std::move(name)}, std::move(signature), [required, defaults = std::move(defaults)](CallSite& site) {
        Exprs arguments = site.arguments();
        for (const DefaultArgument& value : std::span(defaults).subspan(site.size() - required)) {
          const auto* text = std::get_if<std::string_view>(&value);
          arguments.push_back(
              Expr::literal(text != nullptr ? Value::string(*text) : Value::integer(std::get<int32_t>(value))));
        }
        return site.invoke(site.name(), arguments);
      });
}

size_t findText(std::string_view text, std::string_view needle, size_t from) {
  if (from + needle.size() > text.size()) return std::string_view::npos;
  if (needle.empty()) return from;
  from += simd::kernels().findSubstring(text.data() + from, text.size() - from, needle.data(), needle.size());
  return from < text.size() ? from : std::string_view::npos;
}

}  // namespace osmia::engine
