#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

/// The vector without some rows, which are ascending. Where those are few it is much faster than a take() of the
/// others: it moves the runs between them, and does so in place if nobody else has the memory.
VectorPtr skipRows(VectorPtr values, Rows skipped);

}  // namespace osmia::engine
