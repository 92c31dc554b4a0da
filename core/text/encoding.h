#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text is UTF-8 inside the engine. Other encodings are declared or marked, never guessed.

namespace osmia::engine {

inline constexpr std::string_view kUtf8 = "UTF-8";
inline constexpr std::string_view kUtf8ByteOrderMark = "\xEF\xBB\xBF";

/// For a file that can only be UTF-8, which editors on Windows start with a mark.
constexpr std::string_view withoutUtf8ByteOrderMark(std::string_view text) {
  return text.starts_with(kUtf8ByteOrderMark) ? text.substr(kUtf8ByteOrderMark.size()) : text;
}

/// The position of the first byte that starts no valid UTF-8 character.
std::optional<size_t> findInvalidUtf8(std::string_view text);

/// How the bytes of one file are to be read.
struct TextEncoding {
  std::string name{kUtf8};
  /// The bytes of the byte order mark, which is no part of the text.
  size_t markSize = 0;

  bool isUtf8() const { return name == kUtf8; }
};

/// The name that Transcoder knows an encoding by; kUtf8 for an empty one. Throws if there is no such encoding.
std::string resolveEncodingName(std::string_view declared);

/// The encoding that the byte order mark at the start of a text names, or else the declared one. Throws if that
/// leaves the byte order open. `source` names the text in errors.
TextEncoding chooseEncoding(std::string_view firstBytes, std::string_view declared, std::string_view source);

/// Converts a text piece by piece.
class Transcoder {
 public:
  struct Result {
    size_t written = 0;
    /// What is left of the input starts with something that is invalid, or that the target encoding lacks.
    bool isInvalid = false;
  };

  Transcoder(std::string_view from, std::string_view to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Takes as many whole characters from the front of `input` as fit in `out`.
  Result convert(std::string_view& input, char* out, size_t capacity);

  /// Appends a whole text to `out`. Returns the part of it from the first character that cannot be converted.
  std::string_view convertAll(std::string_view text, std::string& out);

 private:
  void* converter_;
};

/// The lines that end within the text: at LF, CRLF or a lone CR.
size_t countLineEnds(std::string_view text);

/// A whole script as UTF-8 with LF line ends and no byte order mark. `declared` may be empty. Throws an error that
/// names `source` and the line if the bytes are not valid in their encoding.
std::string decodeScript(std::string_view bytes, std::string_view declared, std::string_view source);

}  // namespace osmia::engine
