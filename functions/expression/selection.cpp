#include "functions/expression/selection.h"

#include "core/simd/kernels.h"
#include "core/vector/reshape.h"

namespace osmia::engine {

Selection selectTrue(const Vector& booleans) {
  const size_t size = booleans.size();
  if (booleans.isConstant()) return consecutiveRows(0, !booleans.isNull(0) && booleans.at<int8_t>(0) != 0 ? size : 0);
  const auto* bytes = booleans.stored().values<uint8_t>();
  const uint8_t* nulls = booleans.stored().nulls();
  PodArray<uint8_t> truths;
  if (booleans.isDictionary() || nulls != nullptr) {
    truths.resize(size);
    uint8_t* __restrict out = truths.data();
    if (booleans.isFlat()) {
      for (size_t row = 0; row < size; ++row) out[row] = bytes[row] & (nulls[row] - 1);
    } else if (const uint32_t* entries = booleans.indices(); nulls == nullptr) {
      for (size_t row = 0; row < size; ++row) out[row] = bytes[entries[row]];
    } else {
      for (size_t row = 0; row < size; ++row) out[row] = bytes[entries[row]] & (nulls[entries[row]] - 1);
    }
    bytes = out;
  }
  Selection rows(size);
  rows.resize(simd::kernels().selectNonZero(bytes, size, rows.data()));
  return rows;
}

void translateRows(Selection& positions, Rows rows) {
  for (uint32_t& position : positions) position = rows[position];
}

void removePositions(Selection& rows, Rows positions) {
  if (positions.empty()) return;
  constexpr uint32_t kRemoved = UINT32_MAX;
  uint32_t* slots = rows.data();
  for (const uint32_t position : positions) slots[position] = kRemoved;
  size_t kept = 0;
  for (const uint32_t row : rows) {
    slots[kept] = row;
    kept += row != kRemoved ? 1 : 0;
  }
  rows.resize(kept);
}

void VectorAssembler::add(const VectorPtr& values, Rows rows) {
  const uint32_t step = values->isConstant() ? 0 : 1;
  uint32_t* sourceOfRow = sourceOfRow_.data();
  auto source = static_cast<uint32_t>(partRows_);
  for (const uint32_t row : rows) {
    sourceOfRow[row] = source;
    source += step;
  }
  allConstant_ &= values->isConstant();
  parts_.push_back(values->isConstant() ? values->base() : values);
  partRows_ += parts_.back()->size();
}

VectorPtr VectorAssembler::finish(const Type& type) {
  const VectorPtr whole = concatenate(type, parts_);
  const bool worthDictionary = allConstant_ && !type.isFixedWidth();
  return worthDictionary ? Vector::dictionary(whole, sourceOfRow_.release(), size_) : take(whole, sourceOfRow_);
}

}  // namespace osmia::engine
