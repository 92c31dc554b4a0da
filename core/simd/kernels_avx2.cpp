#if defined(__x86_64__)
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const Kernels kAvx2Kernels = VectorKernels<xsimd::avx2>::table("avx2");

}  // namespace osmia::engine::simd
#endif
