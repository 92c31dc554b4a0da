#include "core/json/streamed_json.h"

#include <simdjson.h>

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

namespace ondemand = simdjson::ondemand;

[[noreturn]] void fail(simdjson::error_code error, std::string_view expected) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::INCORRECT_TYPE || error == simdjson::NUMBER_ERROR) throw SqlError("expected {}", expected);
  throw SqlError("the JSON is malformed or cut short");
}

template <typename T>
T require(simdjson::simdjson_result<T> result, std::string_view expected = "a value") {
  if (result.error() != simdjson::SUCCESS) fail(result.error(), expected);
  return std::move(result).value_unsafe();
}

/// Empty where simdjson cannot tell.
std::string describePlace(ondemand::document& document, std::string_view text) {
  const char* place = nullptr;
  if (document.current_location().get(place) != simdjson::SUCCESS) return "";
  return fmt::format(" (near line {}, byte {})", 1 + std::count(text.data(), place, '\n'), 1 + place - text.data());
}

}  // namespace

struct StreamedJson::Cursor {
  ondemand::value value;
};

void StreamedJson::read(const Buffer& text, const std::function<void(StreamedJson&)>& visit) {
  const std::string_view content = trimSpaces(text.view());
  if (!content.starts_with('[') && !content.starts_with('{')) throw SqlError("it holds no JSON array or object");
  // In a document that is cut short, simdjson takes the byte after the end for the next token.
  std::memset(text.data() + text.size(), ' ', Buffer::kPadding);

  ondemand::parser parser;
  ondemand::document document = require(parser.iterate(text.data(), text.size(), text.size() + Buffer::kPadding));
  try {
    Cursor cursor{require(document.get_value())};
    StreamedJson root(cursor);
    visit(root);
    if (document.current_location().error() == simdjson::SUCCESS) throw SqlError("text follows the JSON document");
  } catch (const SqlError& error) {
    throw SqlError("{}{}", error.what(), describePlace(document, text.view())).withHint(error.hint());
  }
}

StreamedJson::Kind StreamedJson::kind() {
  switch (require(cursor_.value.type())) {
    case ondemand::json_type::array: return Kind::Array;
    case ondemand::json_type::object: return Kind::Object;
    case ondemand::json_type::number: return Kind::Number;
    case ondemand::json_type::string: return Kind::String;
    case ondemand::json_type::boolean: return Kind::Boolean;
    default: return Kind::Null;
  }
}

double StreamedJson::number() { return require(cursor_.value.get_double(), "a number"); }

std::string_view StreamedJson::string() { return require(cursor_.value.get_string(), "a string"); }

std::string_view StreamedJson::stringOrNumber() {
  if (kind() == Kind::Number) return trimSpaces(cursor_.value.raw_json_token());
  return require(cursor_.value.get_string(), "a string or a number");
}

void StreamedJson::forEachElement(const std::function<void(StreamedJson&)>& visit) {
  for (auto next : require(cursor_.value.get_array(), "an array")) {
    Cursor cursor{require(next)};
    StreamedJson element(cursor);
    visit(element);
  }
}

void StreamedJson::forEachField(const std::function<void(std::string_view, StreamedJson&)>& visit) {
  for (auto next : require(cursor_.value.get_object(), "an object")) {
    ondemand::field field = require(next);
    const std::string_view key = require(field.unescaped_key());
    Cursor cursor{field.value()};
    StreamedJson value(cursor);
    visit(key, value);
  }
}

}  // namespace osmia::engine
