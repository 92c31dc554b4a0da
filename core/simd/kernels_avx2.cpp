#if defined(__x86_64__)
#include "core/simd/json_vector_kernels.h"
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const JsonKernels kAvx2JsonKernels = JsonVectorKernels<xsimd::avx2>::table();
constinit const Kernels kAvx2Kernels = VectorKernels<xsimd::avx2>::table("avx2", &kAvx2JsonKernels);

}  // namespace osmia::engine::simd
#endif
