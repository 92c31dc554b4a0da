// Each SIMD kernel on one batch, for every instruction set that this CPU runs, scalar first.

#include <benchmark/benchmark.h>

#include <random>

#include "core/base/buffer.h"
#include "core/simd/dispatch.h"

namespace osmia::engine::simd {
namespace {

constexpr size_t kCount = 2048;
constexpr unsigned kPackedBits = 11;

/// Spread evenly over `range` values from `least` on.
template <typename T>
Buffer randomValues(unsigned least, unsigned range) {
  std::minstd_rand random(range);
  Buffer values(kCount * sizeof(T));
  for (size_t i = 0; i < kCount; ++i) values.data<T>()[i] = static_cast<T>(least + random() % range);
  return values;
}

struct Data {
  Buffer ints = randomValues<int32_t>(0, 1000);
  Buffer longs = randomValues<int64_t>(0, 1000);
  Buffer doubles = randomValues<double>(0, 1000);
  Buffer flags = randomValues<uint8_t>(0, 2);
  Buffer text = randomValues<char>(' ', 90);
  Buffer out{kCount * sizeof(uint64_t)};
};

using Call = void (*)(const Kernels&, Data&);

constexpr std::pair<const char*, Call> kCases[] = {
    {"selectBetween32",
     [](const Kernels& k, Data& d) {
       k.selectBetween32(d.ints.data<int32_t>(), kCount, 250, 750, d.out.data<uint32_t>());
     }},
    {"selectBetween64",
     [](const Kernels& k, Data& d) {
       k.selectBetween64(d.longs.data<int64_t>(), kCount, 250, 750, d.out.data<uint32_t>());
     }},
    {"selectBetweenDoubles",
     [](const Kernels& k, Data& d) {
       k.selectBetweenDoubles(d.doubles.data<double>(), kCount, 250, 750, d.out.data<uint32_t>());
     }},
    {"selectNonZero",
     [](const Kernels& k, Data& d) { k.selectNonZero(d.flags.data<uint8_t>(), kCount, d.out.data<uint32_t>()); }},
    {"computeDoubles",
     [](const Kernels& k, Data& d) {
       k.computeDoubles(Arithmetic::Multiply, d.doubles.data<double>(), d.doubles.data<double>(), kCount,
                        d.out.data<double>());
     }},
    {"divideToDoubles",
     [](const Kernels& k, Data& d) { k.divideToDoubles(d.ints.data<int32_t>(), kCount, 100, d.out.data<double>()); }},
    {"findBounds64",
     [](const Kernels& k, Data& d) {
       k.findBounds64(d.longs.data<int64_t>(), kCount, d.out.data<int64_t>(), d.out.data<int64_t>() + 1);
     }},
    {"unpack32",
     [](const Kernels& k, Data& d) {
       k.unpack32(d.ints.data<uint32_t>(), kCount / kPackedBlock, kPackedBits, 7, d.out.data<uint32_t>());
     }},
    {"unpack64",
     [](const Kernels& k, Data& d) {
       k.unpack64(d.longs.data<uint64_t>(), kCount / kPackedBlock, kPackedBits, 7, d.out.data<uint64_t>());
     }},
    {"findBytes",
     [](const Kernels& k, Data& d) { k.findBytes(d.text.data(), kCount, ",\"\\\n", d.out.data<uint32_t>()); }},
    {"findSubstring", [](const Kernels& k, Data& d) { k.findSubstring(d.text.data(), kCount, "needle", 6); }},
};

void timeKernel(benchmark::State& state, Call call, const Kernels* kernels) {
  Data data;
  while (state.KeepRunning()) {
    call(*kernels, data);
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(kCount));
}

[[maybe_unused]] const bool kRegistered = [] {
  for (const auto& [name, call] : kCases) {
    for (const Kernels* kernels : supportedKernels())
      benchmark::RegisterBenchmark((std::string("kernel/") + name + "/" + kernels->name).c_str(), timeKernel, call,
                                   kernels);
  }
  return true;
}();

}  // namespace
}  // namespace osmia::engine::simd
