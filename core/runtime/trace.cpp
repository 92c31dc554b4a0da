#include "core/runtime/trace.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace osmia::engine {
namespace {

/// The strand that a thread is in.
struct OpenStrand {
  Trace* trace = nullptr;
  const char* label = nullptr;
  uint64_t began = 0;
};
thread_local OpenStrand openStrand;
thread_local Trace::Marks openStrandAfter;

uint64_t threadCpuNanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

void beginStrand(Trace* trace, const char* label, std::initializer_list<Trace::Mark> after) {
  openStrand = {trace, label};
  if (trace == nullptr) return;
  openStrandAfter = after;
  openStrand.began = threadCpuNanoseconds();
}

}  // namespace

Trace* Trace::current() { return openStrand.trace; }

Trace::Mark Trace::mark() {
  Trace* trace = openStrand.trace;
  if (trace == nullptr) return kNone;
  Strand ended{threadCpuNanoseconds() - openStrand.began, openStrand.label, std::exchange(openStrandAfter, {})};
  std::erase(ended.after, kNone);

  std::unique_lock lock(trace->mutex_);
  trace->strands_.push_back(std::move(ended));
  const auto number = static_cast<Mark>(trace->strands_.size());
  lock.unlock();

  beginStrand(trace, openStrand.label, {number});
  return number;
}

void Trace::continueAfter(std::span<const Mark> marks) {
  if (mark() != kNone) openStrandAfter.insert(openStrandAfter.end(), marks.begin(), marks.end());
}

Trace::Scope::Scope(Trace* trace, const char* label, std::initializer_list<Mark> after)
    : outerTrace_(openStrand.trace), outerLabel_(openStrand.label), outerMark_(mark()) {
  beginStrand(trace, label, after);
}

Trace::Scope::~Scope() {
  mark();
  beginStrand(outerTrace_, outerLabel_, {outerMark_});
}

Trace::Totals Trace::totals(Mark since) const {
  const std::lock_guard lock(mutex_);
  Totals totals;
  std::vector<uint64_t> longestChainTo(strands_.size() + 1);
  for (size_t number = since + 1; number <= strands_.size(); ++number) {
    const Strand& strand = strands_[number - 1];
    uint64_t earliestStart = 0;
    for (const Mark earlier : strand.after) earliestStart = std::max(earliestStart, longestChainTo[earlier]);
    longestChainTo[number] = earliestStart + strand.nanoseconds;
    totals.workNanoseconds += strand.nanoseconds;
    totals.criticalPathNanoseconds = std::max(totals.criticalPathNanoseconds, longestChainTo[number]);
  }
  return totals;
}

std::string Trace::toJson() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> items;
  for (const Strand& strand : strands_)
    items.push_back(fmt::format(R"([{},"{}",[{}]])", strand.nanoseconds, strand.label, fmt::join(strand.after, ",")));
  return fmt::format("[{}]\n", fmt::join(items, ","));
}

}  // namespace osmia::engine
