#pragma once

#include <bitset>
#include <memory>

#include "core/text/encoding.h"

namespace osmia::engine {

/// The character set of a dump's rows. A dump cannot be converted whole, since its strings also hold the raw bytes of
/// BLOBs. Nor can it be scanned byte by byte, since in GBK, Big5 and Shift JIS the second byte of a character may be
/// that of a backslash or a backtick.
class DumpCharset {
 public:
  /// UTF-8.
  DumpCharset() = default;
  /// Takes MySQL's name for it, or the usual one. Throws if it is unknown.
  explicit DumpCharset(std::string_view name);

  bool isUtf8() const { return transcoder_ == nullptr; }
  const std::string& name() const { return name_; }

  /// Just past the string or name that opens at `at`, or npos if it is not closed.
  size_t skipQuoted(std::string_view text, size_t at) const;
  /// The bytes that a string or name in its quotes stands for.
  std::string unquote(std::string_view quoted) const;
  /// Nothing if the bytes are not valid text.
  std::optional<std::string> toUtf8(std::string_view bytes) const;

 private:
  /// mysqldump puts a backslash before such a byte when no second one belongs to it.
  bool startsPair(char byte) const { return leadBytes_[static_cast<uint8_t>(byte)]; }

  std::string name_{kUtf8};
  std::bitset<256> leadBytes_;
  std::unique_ptr<Transcoder> transcoder_;
};

}  // namespace osmia::engine
