#include <nettle/aes.h>
#include <nettle/cbc.h>
#include <nettle/gcm.h>
#include <nettle/memops.h>
#include <nettle/nettle-meta.h>
#include <sys/random.h>

#include "core/base/ascii.h"
#include "functions/string/text_functions.h"

// AES as Spark lays its messages out: the initialisation vector, the ciphertext and, for GCM, the tag. No error here
// shows a key or a plaintext.

namespace osmia::engine {
namespace {

enum class Mode : uint8_t { Ecb, Cbc, Gcm };

const uint8_t* bytesOf(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }
uint8_t* writableBytesOf(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

size_t ivSizeOf(Mode mode) { return mode == Mode::Gcm ? GCM_IV_SIZE : mode == Mode::Cbc ? AES_BLOCK_SIZE : 0; }

Mode readMode(std::string_view mode, std::string_view padding, BinaryView associated) {
  const auto hasPadding = [&](std::string_view name) {
    return equalsIgnoreCase(padding, name) || equalsIgnoreCase(padding, "DEFAULT");
  };
  if (equalsIgnoreCase(mode, "GCM") && hasPadding("NONE")) return Mode::Gcm;
  if ((!equalsIgnoreCase(mode, "ECB") && !equalsIgnoreCase(mode, "CBC")) || !hasPadding("PKCS")) {
    throw SqlError("the AES mode and padding must be GCM with NONE, or ECB or CBC with PKCS");
  }
  if (!associated.bytes.empty()) throw SqlError("of the AES modes, only GCM takes authenticated data");
  return equalsIgnoreCase(mode, "ECB") ? Mode::Ecb : Mode::Cbc;
}

/// Transforms whole messages in place.
class Cipher {
 public:
  Cipher(std::string_view key, Mode mode, bool encrypts)
      : algorithm_(algorithmFor(key)), mode_(mode), encrypts_(encrypts) {
    if (encrypts || mode == Mode::Gcm) {
      algorithm_.set_encrypt_key(&state_, bytesOf(key));
    } else {
      algorithm_.set_decrypt_key(&state_, bytesOf(key));
    }
  }

  /// Returns the tag, which is empty but for GCM.
  std::string transform(std::string& message, std::string iv, std::string_view associated) const {
    uint8_t* bytes = writableBytesOf(message);
    nettle_cipher_func* blocks = encrypts_ ? algorithm_.encrypt : algorithm_.decrypt;
    if (mode_ == Mode::Gcm) return transformGcm(message, iv, associated);
    if (mode_ == Mode::Ecb) {
      blocks(&state_, message.size(), bytes, bytes);
    } else {
      const auto chainBlocks = encrypts_ ? cbc_encrypt : cbc_decrypt;
      chainBlocks(&state_, blocks, AES_BLOCK_SIZE, writableBytesOf(iv), message.size(), bytes, bytes);
    }
    return {};
  }

 private:
  static const nettle_cipher& algorithmFor(std::string_view key) {
    for (const nettle_cipher* algorithm : {&nettle_aes128, &nettle_aes192, &nettle_aes256}) {
      if (algorithm->key_size == key.size()) return *algorithm;
    }
    throw SqlError("an AES key must have 16, 24 or 32 bytes, not {}", key.size());
  }

  std::string transformGcm(std::string& message, std::string_view iv, std::string_view associated) const {
    gcm_key hashKey;
    gcm_ctx gcm;
    gcm_set_key(&hashKey, &state_, algorithm_.encrypt);
    gcm_set_iv(&gcm, &hashKey, iv.size(), bytesOf(iv));
    gcm_update(&gcm, &hashKey, associated.size(), bytesOf(associated));
    const auto transformMessage = encrypts_ ? gcm_encrypt : gcm_decrypt;
    transformMessage(&gcm, &hashKey, &state_, algorithm_.encrypt, message.size(), writableBytesOf(message),
                     bytesOf(message));
    std::string tag(GCM_DIGEST_SIZE, '\0');
    gcm_digest(&gcm, &hashKey, &state_, algorithm_.encrypt, tag.size(), writableBytesOf(tag));
    return tag;
  }

  const nettle_cipher& algorithm_;
  Mode mode_;
  bool encrypts_;
  union {
    aes128_ctx aes128;
    aes192_ctx aes192;
    aes256_ctx aes256;
  } state_;
};

std::string chooseIv(Mode mode, std::string_view given) {
  const size_t size = ivSizeOf(mode);
  if (given.size() == size) return std::string(given);
  if (!given.empty())
    throw SqlError("this AES mode takes an initialisation vector of {} bytes, not {}", size, given.size());
  std::string iv(size, '\0');
  if (getentropy(iv.data(), size) != 0) throw SqlError("the system has no random bytes for `aes_encrypt`");
  return iv;
}

Binary encryptMessage(BinaryView input, BinaryView key, std::string_view modeName, std::string_view padding,
                      BinaryView givenIv, BinaryView associated) {
  const Mode mode = readMode(modeName, padding, associated);
  const std::string iv = chooseIv(mode, givenIv.bytes);
  std::string message(input.bytes);
  const size_t fill = mode == Mode::Gcm ? 0 : AES_BLOCK_SIZE - message.size() % AES_BLOCK_SIZE;
  message.append(fill, static_cast<char>(fill));
  const std::string tag = Cipher(key.bytes, mode, true).transform(message, iv, associated.bytes);
  return {iv + message + tag};
}

std::optional<Binary> tryDecryptMessage(BinaryView input, BinaryView key, std::string_view modeName,
                                        std::string_view padding, BinaryView associated) {
  const Mode mode = readMode(modeName, padding, associated);
  const Cipher cipher(key.bytes, mode, false);
  const std::string_view bytes = input.bytes;
  const size_t ivSize = ivSizeOf(mode);
  const size_t tagSize = mode == Mode::Gcm ? GCM_DIGEST_SIZE : 0;
  if (bytes.size() < ivSize + tagSize || (mode != Mode::Gcm && bytes.size() % AES_BLOCK_SIZE != 0)) return std::nullopt;
  std::string message(bytes.substr(ivSize, bytes.size() - ivSize - tagSize));
  const std::string tag = cipher.transform(message, std::string(bytes.substr(0, ivSize)), associated.bytes);
  if (memeql_sec(tag.data(), bytes.data() + bytes.size() - tagSize, tagSize) == 0) return std::nullopt;
  if (mode != Mode::Gcm && !message.empty()) {
    const size_t fill = static_cast<uint8_t>(message.back());
    if (fill == 0 || fill > AES_BLOCK_SIZE || !message.ends_with(std::string(fill, message.back())))
      return std::nullopt;
    message.erase(message.size() - fill);
  }
  return Binary{std::move(message)};
}

Binary decryptMessage(BinaryView input, BinaryView key, std::string_view mode, std::string_view padding,
                      BinaryView associated) {
  if (std::optional<Binary> message = tryDecryptMessage(input, key, mode, padding, associated))
    return std::move(*message);
  throw SqlError("`aes_decrypt` has bytes that were not encrypted with this key and mode")
      .withHint("The default mode is GCM; for what Hive encrypted, pass 'ECB' as the third argument.");
}

ExprPtr bindEncrypt(CallSite& site) {
  const Value* mode = site.constant(2);
  const Value* iv = site.constant(4);
  const bool isDeterministic =
      (mode != nullptr && equalsIgnoreCase(mode->asString(), "ECB")) || (iv != nullptr && !iv->asString().empty());
  return site.call(TypeKind::Binary, plainKernel(TypeKind::Binary, StaticCall<encryptMessage>()),
                   {.deterministic = isDeterministic});
}

}  // namespace

void registerAesFunctions(FunctionRegistry& registry) {
  registry.addScalar(
      {.name = "aes_encrypt",
       .parameters = "bytes, key[, mode[, padding[, iv[, authenticated]]]]",
       .summary = "Encrypts with a key of 16, 24 or 32 bytes, in the mode GCM (the default), CBC or ECB "
                  "(the one that Hive uses).",
       .examples = {{"hex(aes_encrypt('', 'sixteen byte key', 'ECB'))", "32034F5B56D7C3E0BB8D0464209E3732"}}},
      {CallShape<decltype(&encryptMessage)>::parameterTypes()}, bindEncrypt);
  addDefaults(registry, "aes_encrypt", 2, {"GCM", "DEFAULT", "", ""});
  registry.addScalar<decryptMessage>(
      {.name = "aes_decrypt",
       .parameters = "bytes, key[, mode[, padding[, authenticated]]]",
       .summary = "Undoes aes_encrypt.",
       .examples = {{"string(aes_decrypt(aes_encrypt('tea', 'sixteen byte key'), 'sixteen byte key'))", "tea"}}});
  addDefaults(registry, "aes_decrypt", 2, {"GCM", "DEFAULT", ""});
  registry.addScalar<tryDecryptMessage>(
      {.name = "try_aes_decrypt",
       .parameters = "bytes, key[, mode[, padding[, authenticated]]]",
       .summary = "As aes_decrypt, with NULL for bytes that were not encrypted with the key.",
       .examples = {{"try_aes_decrypt('noise', 'sixteen byte key')", "NULL"}}});
  addDefaults(registry, "try_aes_decrypt", 2, {"GCM", "DEFAULT", ""});
}

}  // namespace osmia::engine
