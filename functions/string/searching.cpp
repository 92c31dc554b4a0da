#include "core/text/utf8.h"
#include "functions/string/like_pattern.h"
#include "functions/string/substring_search.h"
#include "functions/string/text_functions.h"

// Finding one string, or a LIKE pattern, in another.

namespace osmia::engine {
namespace {

ExprPtr callWithPattern(const CallSite& site, const LikePattern& pattern) {
  return callSelecting(site, [pattern](const Vector& texts) { return pattern.select(texts); });
}

const Value* constantText(const CallSite& site, size_t index) {
  const Value* value = site.constant(index);
  return value != nullptr && !value->isNull() ? value : nullptr;
}

std::string escapeOf(CallSite& site) {
  if (site.size() < 3) return "\\";
  const Value escape = site.requireConstant(2, TypeKind::String);
  if (escape.isNull() || countCharacters(escape.asString()) != 1) {
    throw SqlError("the ESCAPE of `{}` must be one character", site.name());
  }
  return std::string(escape.asString());
}

ExprPtr bindLike(CallSite& site) {
  const std::string escape = escapeOf(site);
  if (const Value* pattern = constantText(site, 1)) return callWithPattern(site, {pattern->asString(), escape});
  const auto like = [escape, lastText = std::string(), last = LikePattern("", escape)](
                        std::string_view text, std::string_view pattern) mutable {
    if (pattern != lastText) {
      last = LikePattern(pattern, escape);
      lastText = pattern;
    }
    return last.matches(text);
  };
  return bindPlain(site, like);
}

ExprPtr bindIlike(CallSite& site) {
  Exprs lowered;
  for (const ExprPtr& argument : site.arguments()) lowered.push_back(site.invoke("lower", {argument}));
  return site.invoke("like", lowered);
}

ExprPtr bindContains(CallSite& site) {
  if (const Value* needle = constantText(site, 1)) {
    return callSelecting(
        site, [needle = *needle](const Vector& texts) { return selectContaining(texts, needle.asString()); });
  }
  return bindPlain(site, [](std::string_view text, std::string_view needle) {
    return findText(text, needle) != std::string_view::npos;
  });
}

bool startsWith(std::string_view text, std::string_view prefix) { return text.starts_with(prefix); }
bool endsWith(std::string_view text, std::string_view suffix) { return text.ends_with(suffix); }

int32_t locate(std::string_view needle, std::string_view text, int32_t start) {
  if (start < 1) return 0;
  if (needle.empty()) return 1;  // Spark's answer, wherever the search starts.
  const size_t at = findText(text, needle, skipCharacters(text, start - 1));
  return at == std::string_view::npos ? 0 : static_cast<int32_t>(countCharacters(text.substr(0, at))) + 1;
}

ExprPtr bindLocate(CallSite& site) {
  // A NULL start gives 0 in Spark and Hive, not NULL.
  site.replace(2, site.invoke("coalesce", {site[2], Expr::literal(Value::integer(0))}));
  return bindPlain(site, StaticCall<locate>());
}

int32_t instr(std::string_view text, std::string_view needle) { return locate(needle, text, 1); }

int32_t findInSet(std::string_view item, std::string_view list) {
  for (int32_t position = 1;; ++position) {
    const size_t comma = list.find(',');
    if (list.substr(0, comma) == item) return position;
    if (comma == std::string_view::npos) return 0;
    list.remove_prefix(comma + 1);
  }
}

void registerPredicates(FunctionRegistry& registry) {
  registry.addScalar({.name = "like",
                      .id = FunctionId::Like,
                      .parameters = "text, pattern[, escape]",
                      .summary = "Whether the whole text fits a pattern in which `%` is any characters and `_` is one. "
                                 "The escape character, by default a backslash, makes either stand for itself.",
                      .examples = {{"'tea-02' LIKE 't%0_'", "true"}, {"'50%' LIKE '%!%' ESCAPE '!'", "true"}}},
                     {{TypeKind::String}, 2, 3}, bindLike);
  registry.addScalar({.name = "ilike",
                      .parameters = "text, pattern[, escape]",
                      .summary = "As like, ignoring case.",
                      .examples = {{"'Tea' ILIKE 'tE%'", "true"}}},
                     {{TypeKind::String}, 2, 3}, bindIlike);
  registry.addScalar({.name = "contains",
                      .parameters = "text, part",
                      .summary = "Whether the part occurs in the text.",
                      .examples = {{"contains('warehouse', 'eh')", "true"}}},
                     {{TypeKind::String, TypeKind::String}}, bindContains);
  registry.addScalar<startsWith>({.name = "startswith",
                                  .parameters = "text, prefix",
                                  .summary = "Whether the text starts with the prefix.",
                                  .examples = {{"startswith('warehouse', 'ware')", "true"}}});
  registry.addScalar<endsWith>({.name = "endswith",
                                .parameters = "text, suffix",
                                .summary = "Whether the text ends with the suffix.",
                                .examples = {{"endswith('warehouse', 'ware')", "false"}}});
}

void registerPositions(FunctionRegistry& registry) {
  registry.addScalar({.name = "locate",
                      .aliases = {"position"},
                      .parameters = "part, text[, start]",
                      .summary = "Where the part first occurs from the start on, counted from 1; 0 if it does not.",
                      .examples = {{"locate('e', 'warehouse', 5)", "9"}, {"position('e' IN 'warehouse')", "4"}}},
                     {{TypeKind::String, TypeKind::String, TypeKind::Int}}, bindLocate);
  addDefaults(registry, "locate", 2, {1});
  registry.addScalar<instr>({.name = "instr",
                             .parameters = "text, part",
                             .summary = "Where the part first occurs, counted from 1; 0 if it does not.",
                             .examples = {{"instr('warehouse', 'house')", "5"}}});
  registry.addScalar<findInSet>({.name = "find_in_set",
                                 .parameters = "item, list",
                                 .summary = "The position of an item in a list with commas, from 1; 0 if it is absent.",
                                 .examples = {{"find_in_set('b', 'a,b,c')", "2"}}});
}

}  // namespace

void registerSearchingFunctions(FunctionRegistry& registry) {
  registerPredicates(registry);
  registerPositions(registry);
}

}  // namespace osmia::engine
