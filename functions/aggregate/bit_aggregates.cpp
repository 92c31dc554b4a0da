#include "functions/registry/plain_aggregate.h"

namespace osmia::engine {
namespace {

template <typename Combine>
struct CombinedBits {
  int64_t bits = 0;
  bool hasValue = false;

  void add(int64_t value) {
    bits = hasValue ? Combine()(bits, value) : value;
    hasValue = true;
  }
  void merge(const CombinedBits& other) {
    if (other.hasValue) add(other.bits);
  }
  void appendResult(VectorBuilder& results) const {
    if (hasValue) {
      results.appendInteger(bits);
    } else {
      results.appendNull();
    }
  }
};

template <typename Combine>
BoundAggregate bindCombinedBits(CallSite& site) {
  const Type type = site.type(0).is(TypeKind::Null) ? TypeKind::Int : site.type(0);
  if (!type.isInteger()) site.failArgument(0, "an integer");
  site.coerce(0, TypeKind::BigInt);
  return bindPlainAggregate<CombinedBits<Combine>>(site, type);
}

}  // namespace

void registerBitAggregates(FunctionRegistry& registry) {
  registry.addAggregate({.name = "bit_and",
                         .isOrderSensitive = false,
                         .parameters = "n",
                         .summary = "The bits that are set in all of the integers; NULL for none.",
                         .examples = {{"bit_and(n) FROM VALUES (12), (10) AS t(n)", "8"}}},
                        anyArguments(1), bindCombinedBits<std::bit_and<>>);
  registry.addAggregate({.name = "bit_or",
                         .isOrderSensitive = false,
                         .parameters = "n",
                         .summary = "The bits that are set in any of the integers; NULL for none.",
                         .examples = {{"bit_or(n) FROM VALUES (12), (10) AS t(n)", "14"}}},
                        anyArguments(1), bindCombinedBits<std::bit_or<>>);
  registry.addAggregate({.name = "bit_xor",
                         .isOrderSensitive = false,
                         .parameters = "n",
                         .summary = "The bits that are set in an odd number of the integers; NULL for none.",
                         .examples = {{"bit_xor(n) FROM VALUES (12), (10) AS t(n)", "6"}}},
                        anyArguments(1), bindCombinedBits<std::bit_xor<>>);
}

}  // namespace osmia::engine
