#include "storage/table/skip_rows.h"

#include <cstring>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

/// Shorter runs are gathered faster than they are moved.
constexpr size_t kShortestMeanRun = 16;

Selection otherRows(Rows skipped, size_t count) {
  Selection kept(count);
  size_t keptCount = 0;
  for (uint32_t row = 0, next = 0; row < count; ++row) {
    const bool isSkipped = next < skipped.size() && skipped[next] == row;
    kept[keptCount] = row;
    keptCount += isSkipped ? 0 : 1;
    next += isSkipped ? 1 : 0;
  }
  kept.resize(keptCount);
  return kept;
}

Buffer moveRuns(const Buffer& from, size_t width, size_t count, Rows skipped, bool isVectorShared) {
  // The vector is one owner, and the copy that is asked for its count another.
  const bool isInPlace = !isVectorShared && from.owner().use_count() == 2;
  const size_t size = (count - skipped.size()) * width;
  Buffer to = isInPlace ? from.slice(0, size) : Buffer(size);
  if (!isInPlace) std::memcpy(to.data(), from.data(), skipped.front() * width);
  for (size_t i = 0; i < skipped.size(); ++i) {
    const size_t begin = skipped[i] + 1;
    const size_t end = i + 1 < skipped.size() ? skipped[i + 1] : count;
    std::memmove(to.data() + (begin - i - 1) * width, from.data() + begin * width, (end - begin) * width);
  }
  return to;
}

}  // namespace

VectorPtr skipRows(VectorPtr values, Rows skipped) {
  if (skipped.empty()) return values;
  const size_t count = values->size();
  const size_t left = count - skipped.size();
  if (values->isConstant()) return Vector::constant(values, left);
  if (skipped.size() * kShortestMeanRun > count || values->type().isNested())
    return take(values, otherRows(skipped, count));

  const auto close = [&, isShared = values.use_count() > 1](const Buffer& buffer, size_t width) {
    return moveRuns(buffer, width, count, skipped, isShared);
  };
  if (values->isDictionary())
    return Vector::dictionary(values->base(), close(values->indexBuffer(), sizeof(uint32_t)), left);
  const auto rest = Vector::flat(values->type(), left, close(values->valueBuffer(), values->type().width()),
                                 values->nullBuffer() ? close(values->nullBuffer(), 1) : Buffer());
  if (values->type().physical() == PhysicalType::String) rest->keepAlive(std::move(values));
  return rest;
}

}  // namespace osmia::engine
