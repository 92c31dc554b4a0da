#pragma once

#include <cstdint>

namespace osmia::engine {

/// What a statement does with one row of its join of source and target.
enum class RowAction : uint8_t {
  None,  ///< The row is only there to be counted as a match.
  Delete,
  Update,
  Insert,
};

}  // namespace osmia::engine
