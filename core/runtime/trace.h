#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace osmia::engine {

/// Records a statement's work as a graph, from which follows how well it would use any number of cores.
///
/// A node is a strand: a stretch of one thread's CPU time. It lists the strands that had to end before it could begin,
/// whichever threads ran them. Their sum is the work, and the longest chain is the critical path.
///
/// The static functions act on the trace that this thread is recording, and cost next to nothing without one.
class Trace {
 public:
  /// The end of a strand: its number, from 1. A strand's number is greater than those that it comes after.
  using Mark = uint32_t;
  using Marks = std::vector<Mark>;
  static constexpr Mark kNone = 0;

  /// Null if this thread records none.
  static Trace* current();
  /// Ends this thread's strand, and begins one that comes after it.
  static Mark mark();
  /// What this thread does from here on also comes after these.
  static void continueAfter(std::span<const Mark> marks);

  /// Work that this thread does on behalf of the graph. It comes after just these marks, not after what the thread did
  /// before; nor does what the thread does next come after it.
  class Scope {
   public:
    /// With a null trace nothing is recorded. `label` is a literal.
    Scope(Trace* trace, const char* label, std::initializer_list<Mark> after);
    Scope(const char* label, std::initializer_list<Mark> after) : Scope(current(), label, after) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Trace* outerTrace_;
    const char* outerLabel_;
    Mark outerMark_;
  };

  struct Totals {
    uint64_t workNanoseconds = 0;
    uint64_t criticalPathNanoseconds = 0;
  };
  /// Of the strands that have ended after `since`.
  Totals totals(Mark since) const;
  /// One line: a JSON array with [nanoseconds, label, [numbers that it comes after]] for each strand.
  std::string toJson() const;

 private:
  struct Strand {
    uint64_t nanoseconds;
    const char* label;
    Marks after;
  };

  /// Guards strands_.
  mutable std::mutex mutex_;
  std::vector<Strand> strands_;
};

}  // namespace osmia::engine
