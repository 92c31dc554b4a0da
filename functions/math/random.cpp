#include <atomic>
#include <bit>
#include <utility>

#include "functions/math/strict_math.h"
#include "functions/registry/function_registry.h"

namespace osmia::engine {
namespace {

/// MurmurHash3 of the eight bytes of a number, highest first.
uint32_t murmurHash(uint64_t number, uint32_t hash) {
  const uint64_t bytes = __builtin_bswap64(number);
  for (const auto word : {static_cast<uint32_t>(bytes), static_cast<uint32_t>(bytes >> 32)}) {
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  }
  hash ^= sizeof(number);
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

/// The xorshift generator that Spark uses, so that a seed gives the numbers of Spark's first partition.
class RandomStream {
 public:
  explicit RandomStream(uint64_t seed) {
    constexpr uint32_t kScalaArraySeed = 0x3C074A61;
    const uint32_t low = murmurHash(seed, kScalaArraySeed);
    state_ = uint64_t{murmurHash(seed, low)} << 32 | low;
  }

  double nextUniform() {
    const int64_t high = nextBits(26);
    return static_cast<double>(high << 27 | nextBits(27)) * 0x1p-53;
  }

  /// Marsaglia's polar method, which makes two at a time.
  double nextNormal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    while (true) {
      const double x = 2 * nextUniform() - 1;
      const double y = 2 * nextUniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double factor = std::sqrt(-2 * strict::log(square) / square);
      spare_ = y * factor;
      return x * factor;
    }
  }

 private:
  int64_t nextBits(int count) {
    state_ ^= state_ << 21;
    state_ ^= state_ >> 35;
    state_ ^= state_ << 4;
    return static_cast<int64_t>(state_ & ((uint64_t{1} << count) - 1));
  }

  uint64_t state_;
  std::optional<double> spare_;
};

uint64_t chooseSeed(CallSite& site) {
  if (site.size() == 0) {
    static std::atomic<uint64_t> callCount = 0;
    return combineHashes(hashWord(site.context().startTime()), ++callCount);
  }
  const Value seed = site.requireConstant(0, TypeKind::BigInt);
  return seed.isNull() ? 0 : seed.asInt64();
}

ScalarBinder randomBinder(double (RandomStream::*next)()) {
  return [next](CallSite& site) {
    // Each thread takes the next seed when it first has rows.
    const auto nextSeed = std::make_shared<std::atomic<uint64_t>>(chooseSeed(site));
    const auto apply = [=, stream = std::optional<RandomStream>()](const Arguments& arguments) mutable -> VectorPtr {
      if (!stream) stream.emplace((*nextSeed)++);
      const auto result = Vector::flat(TypeKind::Double, arguments.rowCount);
      for (double& value : std::span(result->mutableValues<double>(), arguments.rowCount)) value = (*stream.*next)();
      return result;
    };
    return site.call(TypeKind::Double, kernelOf(apply), {.nulls = NullHandling::Custom, .deterministic = false});
  };
}

}  // namespace

void registerRandomFunctions(FunctionRegistry& registry) {
  registry.addScalar({.name = "rand",
                      .aliases = {"random"},
                      .parameters = "[seed]",
                      .summary = "A random DOUBLE from 0 up to, but not including, 1. With a seed, a query that runs "
                                 "on one thread gets the same numbers each time.",
                      .examples = {{"rand(0)", "0.7604953758285915"}}},
                     anyArguments(0, 1), randomBinder(&RandomStream::nextUniform));
  registry.addScalar({.name = "randn",
                      .parameters = "[seed]",
                      .summary = "A random DOUBLE from the standard normal distribution. A seed works as for rand.",
                      .examples = {{"randn(0)", "1.6034991609278433"}}},
                     anyArguments(0, 1), randomBinder(&RandomStream::nextNormal));
}

}  // namespace osmia::engine
