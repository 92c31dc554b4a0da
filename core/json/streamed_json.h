#pragma once

#include <functional>
#include <string_view>

#include "core/base/buffer.h"

namespace osmia::engine {

/// A value in a JSON document that is too large to build a tree of. The document is read once, from front to back:
/// a value can be read one time, during the call that hands it over, and is skipped if it is left unread.
/// Reading it as what it is not throws.
class StreamedJson {
 public:
  enum class Kind : uint8_t { Null, Boolean, Number, String, Array, Object };

  /// Calls `visit` with the array or object in `text`, whose padding it overwrites. Strings stay valid until `visit`
  /// returns. Any SqlError, from `visit` too, gains the line and byte that reading had reached.
  static void read(const Buffer& text, const std::function<void(StreamedJson& root)>& visit);

  Kind kind();
  double number();
  std::string_view string();
  /// A string, or a number as it is written.
  std::string_view stringOrNumber();

  void forEachElement(const std::function<void(StreamedJson& element)>& visit);
  void forEachField(const std::function<void(std::string_view key, StreamedJson& value)>& visit);

 private:
  struct Cursor;

  explicit StreamedJson(Cursor& cursor) : cursor_(cursor) {}

  Cursor& cursor_;
};

}  // namespace osmia::engine
