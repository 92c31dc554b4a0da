#if defined(__aarch64__)
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const Kernels kNeonKernels = VectorKernels<xsimd::neon64>::table("neon");

}  // namespace osmia::engine::simd
#endif
