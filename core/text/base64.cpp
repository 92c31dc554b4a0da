#include "core/text/base64.h"

#include <nettle/base64.h>

namespace osmia::engine {

std::string encodeBase64(std::string_view bytes) {
  std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '\0');
  base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
  size_t size = bytes.size();
  base64_decode_ctx decoder;
  base64_decode_init(&decoder);
  auto* out = reinterpret_cast<uint8_t*>(bytes.data());
  if (base64_decode_update(&decoder, &size, out, text.size(), text.data()) == 0) return std::nullopt;
  if (base64_decode_final(&decoder) == 0) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace osmia::engine
