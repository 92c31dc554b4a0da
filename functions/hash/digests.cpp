#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <zlib.h>

#include "functions/string/text_functions.h"

// Standard digests and checksums of bytes.

namespace osmia::engine {
namespace {

void appendDigest(std::string& out, const nettle_hash& algorithm, std::string_view bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  union {
    md5_ctx md5;
    sha1_ctx sha1;
    sha256_ctx sha256;
    sha512_ctx sha512;
  } state;
  uint8_t digest[SHA512_DIGEST_SIZE];
  algorithm.init(&state);
  algorithm.update(&state, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  algorithm.digest(&state, algorithm.digest_size, digest);
  char text[2 * SHA512_DIGEST_SIZE];
  for (size_t i = 0; i < algorithm.digest_size; ++i) {
    text[2 * i] = kHexDigits[digest[i] >> 4];
    text[2 * i + 1] = kHexDigits[digest[i] & 15];
  }
  out.append(text, size_t{2} * algorithm.digest_size);
}

// These take STRING, so that any value converts to it; a BINARY does so with its bytes unchanged.

void md5Text(std::string& out, std::string_view bytes) { appendDigest(out, nettle_md5, bytes); }
void sha1Text(std::string& out, std::string_view bytes) { appendDigest(out, nettle_sha1, bytes); }

std::optional<std::string> sha2Text(std::string_view bytes, int32_t bits) {
  constexpr int32_t kDefaultBits = 256;
  for (const nettle_hash* algorithm : {&nettle_sha224, &nettle_sha256, &nettle_sha384, &nettle_sha512}) {
    if (static_cast<int32_t>(8 * algorithm->digest_size) != (bits == 0 ? kDefaultBits : bits)) continue;
    std::string text;
    appendDigest(text, *algorithm, bytes);
    return text;
  }
  return std::nullopt;
}

int64_t checksum(std::string_view bytes) {
  return static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

void registerDigestFunctions(FunctionRegistry& registry) {
  addWriter<md5Text>(registry, {.name = "md5",
                                .parameters = "bytes",
                                .summary = "The MD5 digest in hexadecimal.",
                                .examples = {{"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"}}});
  addWriter<sha1Text>(registry, {.name = "sha1",
                                 .aliases = {"sha"},
                                 .parameters = "bytes",
                                 .summary = "The SHA-1 digest in hexadecimal.",
                                 .examples = {{"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"}}});
  registry.addScalar<sha2Text>(
      {.name = "sha2",
       .parameters = "bytes, bits",
       .summary = "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits in hexadecimal; NULL for other lengths.",
       .examples = {{"sha2('abc', 256)", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}});
  registry.addScalar<checksum>({.name = "crc32",
                                .parameters = "bytes",
                                .summary = "The CRC-32 checksum.",
                                .examples = {{"crc32('abc')", "891568578"}}});
}

}  // namespace osmia::engine
