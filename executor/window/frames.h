#pragma once

#include "executor/window/window_input.h"

namespace osmia::engine {

/// The frame of each row of the current chunk, which may reach into any other. An empty frame has begin >= end.
RowRanges framesOf(const WindowFunction& function, ChunkCache& chunks);

}  // namespace osmia::engine
