#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "functions/registry/function_registry.h"

// Spark's hashes of values of any type. Each value is hashed with the hash so far as its seed, and a NULL is skipped.

namespace osmia::engine {
namespace {

constexpr int kSeed = 42;

struct Murmur3 {
  using Hash = uint32_t;
  static constexpr TypeKind kType = TypeKind::Int;

  static Hash mix(Hash hash, uint32_t word) {
    return std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  }

  /// Spark departs from Murmur3 in the tail: each byte is mixed in as a word of its own, with its sign.
  static Hash ofBytes(const char* bytes, size_t size, Hash hash) {
    size_t at = 0;
    for (; at + 4 <= size; at += 4) hash = mix(hash, loadUnaligned<uint32_t>(bytes + at));
    for (; at < size; ++at) hash = mix(hash, static_cast<int8_t>(bytes[at]));
    hash ^= size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
  }
};

struct XxHash64 {
  using Hash = uint64_t;
  static constexpr TypeKind kType = TypeKind::BigInt;

  static Hash ofBytes(const char* bytes, size_t size, Hash seed) { return XXH64(bytes, size, seed); }
};

template <typename Algorithm>
class ValueHasher {
 public:
  using Hash = typename Algorithm::Hash;

  static VectorPtr hashArguments(const Arguments& arguments) {
    auto result = Vector::flat(Algorithm::kType, arguments.rowCount);
    auto* hashes = result->template mutableValues<Hash>();
    std::fill_n(hashes, arguments.rowCount, kSeed);
    for (const VectorPtr& argument : arguments.vectors) mixColumn(*argument, arguments.rowCount, hashes);
    return result;
  }

 private:
  static void mixColumn(const Vector& column, size_t rowCount, Hash* hashes) {
    if (column.type().isNested()) {
      for (size_t row = 0; row < rowCount; ++row) hashes[row] = ofRow(column, row, hashes[row]);
      return;
    }
    dispatchScalar(column.type(), [&]<typename T>() {
      const Reader<T> values(column);
      for (size_t row = 0; row < rowCount; ++row) {
        if (!values.isNull(row)) hashes[row] = ofScalar(values[row], hashes[row]);
      }
    });
  }

  static Hash ofRow(const Vector& vector, size_t row, Hash hash) {
    const Type& type = vector.type();
    if (vector.isNull(row)) return hash;
    if (!type.isNested()) return dispatchScalar(type, [&]<typename T>() { return ofScalar(vector.at<T>(row), hash); });
    const ListEntry rows = type.is(TypeKind::Struct) ? ListEntry{static_cast<uint32_t>(vector.storedRow(row)), 1}
                                                     : vector.at<ListEntry>(row);
    for (uint32_t childRow = rows.offset; childRow < rows.end(); ++childRow) {
      for (const VectorPtr& child : vector.children()) hash = ofRow(*child, childRow, hash);
    }
    return hash;
  }

  template <typename T>
  static Hash ofScalar(const T& value, Hash seed) {
    const auto ofWord = [seed](auto word) {
      return Algorithm::ofBytes(reinterpret_cast<const char*>(&word), sizeof(word), seed);
    };
    if constexpr (std::is_same_v<T, StringRef>) {
      return Algorithm::ofBytes(value.data(), value.size(), seed);
    } else if constexpr (std::is_same_v<T, Int128>) {
      // As Java's BigInteger.toByteArray(): big-endian, in the fewest bytes that show the sign.
      char bytes[sizeof(Int128)];
      char* first = std::end(bytes);
      for (Int128 rest = value; *--first = static_cast<char>(rest), rest != static_cast<int8_t>(rest);) rest >>= 8;
      return Algorithm::ofBytes(first, std::end(bytes) - first, seed);
    } else if constexpr (std::is_floating_point_v<T>) {
      return ofWord(std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{0});
    } else {
      return ofWord(+value);  // Widens to 32 bits.
    }
  }
};

template <typename Algorithm>
ExprPtr bindHash(CallSite& site) {
  return site.call(Algorithm::kType, kernelOf(&ValueHasher<Algorithm>::hashArguments), {.nulls = NullHandling::Custom});
}

}  // namespace

void registerValueHashFunctions(FunctionRegistry& registry) {
  registry.addScalar({.name = "hash",
                      .parameters = "value, ...",
                      .summary = "Spark's 32-bit Murmur3 hash of the values, which is not the one that Hive has.",
                      .examples = {{"hash('abc')", "1322437556"}}},
                     anyArguments(1, Signature::kAny), bindHash<Murmur3>);
  registry.addScalar({.name = "xxhash64",
                      .parameters = "value, ...",
                      .summary = "Spark's 64-bit xxHash of the values.",
                      .examples = {{"xxhash64('abc')", "1423657621850124518"}}},
                     anyArguments(1, Signature::kAny), bindHash<XxHash64>);
}

}  // namespace osmia::engine
