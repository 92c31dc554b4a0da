#include "core/runtime/contention.h"

#include <chrono>
#include <random>
#include <thread>

namespace osmia::engine {

void Waiter::waitFor(const std::string& what, const std::function<bool()>& attempt) const {
  using namespace std::chrono_literals;
  if (attempt()) return;
  const auto began = std::chrono::steady_clock::now();
  // At random, so that those who wait do not keep meeting each other, and each has the same chance.
  std::minstd_rand random(std::random_device{}());
  bool hasSaidSo = false;
  do {
    context_.checkCancelled();
    std::this_thread::sleep_for(std::chrono::microseconds(200 + random() % 1500));
    if (hasSaidSo || std::chrono::steady_clock::now() - began < 1s) continue;
    if (notify_) notify_(fmt::format("waiting for {}", what));
    hasSaidSo = true;
  } while (!attempt());
}

}  // namespace osmia::engine
