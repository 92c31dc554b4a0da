#if defined(__x86_64__)
#include "core/simd/json_vector_kernels.h"
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const JsonKernels kSse42JsonKernels = JsonVectorKernels<xsimd::sse4_2>::table();
constinit const Kernels kSse42Kernels = VectorKernels<xsimd::sse4_2>::table("sse4.2", &kSse42JsonKernels);

}  // namespace osmia::engine::simd
#endif
