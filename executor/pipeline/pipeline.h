#pragma once

#include "functions/expression/evaluator.h"
#include "planner/plan/plan.h"

// Rows are pushed from a source, through transforms, into a sink. Each thread takes a task from the source and carries
// its batches all the way.

namespace osmia::engine {

/// Takes batches on one thread. A batch has from 1 to kBatchSize rows.
class Consumer {
 public:
  virtual ~Consumer() = default;

  virtual void push(const Batch& batch) = 0;
  /// A batch whose columns are decoded only if they are fetched.
  virtual void pushLazily(size_t rowCount, size_t columnCount, const Evaluator::FetchColumn& fetch);

  /// For any number of rows.
  void pushInSlices(const Batch& rows);
};

/// Pushes one part of a source's rows.
using Task = std::function<void(Consumer&)>;
/// Returns the next task in the order of the rows, or null after the last. Threads take turns to call it.
using Source = std::function<Task()>;
/// Makes one thread's instance of a transform, which pushes to `next`.
using Transform = std::function<std::unique_ptr<Consumer>(Consumer& next)>;

/// A source whose tasks are run(0) to run(count - 1).
Source countedSource(size_t count, std::function<void(size_t index, Consumer&)> run);

/// Where pipelines end. `worker` is below the statement's thread count, and no two threads have the same at once.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void consume(size_t worker, const Batch& batch) = 0;
  /// Tasks are numbered from 0 in the order of their rows.
  virtual void beginTask(size_t /*worker*/, uint64_t /*sequence*/) {}
  virtual void endTask(size_t /*worker*/) {}
  /// Another worker has failed, so none may go on waiting for it.
  virtual void abort() {}
};

/// Thrown by a sink to end its input early, without an error.
struct EnoughRows {};

struct OperatorProfile;

struct Pipeline {
  /// Called when the pipelines before this one have ended.
  std::function<Source()> open;
  std::vector<Transform> transforms;
  OperatorProfile* sourceProfile = nullptr;
};

/// The rows of an operator, not yet run: those of several pipelines, one after another.
struct Stream {
  Columns layout;
  std::vector<Pipeline> pipelines;
  /// Whether the order is one that the query asked for.
  bool isSorted = false;

  static Stream from(Columns layout, Source source);
  void addTransform(const Transform& transform, Columns newLayout);
};

/// Runs a stream to its end on the statement's threads, or on just one, and lets go of what it held.
void run(Stream stream, Sink& sink, const StatementContext& context, bool onOneThread = false);

/// The same for a sink that needs only consume().
void run(Stream stream, const StatementContext& context,
         const std::function<void(size_t worker, const Batch&)>& consume, bool onOneThread = false);

}  // namespace osmia::engine
