#pragma once

#include <string_view>
#include <vector>

#include "core/simd/kernels.h"

namespace osmia::engine::simd {

/// What this CPU runs, from scalar up to the best.
const std::vector<const Kernels*>& supportedKernels();

/// `auto`, `scalar`, `sse4.2`, `avx2`, `avx512` or `neon`. Throws for one that this CPU does not run.
const Kernels& kernelsNamed(std::string_view name);

/// Makes kernels() answer `chosen` on this thread.
void useOnThisThread(const Kernels& chosen);

}  // namespace osmia::engine::simd
