#if defined(__x86_64__)
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const Kernels kSse42Kernels = VectorKernels<xsimd::sse4_2>::table("sse4.2");

}  // namespace osmia::engine::simd
#endif
