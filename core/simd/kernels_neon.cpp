#if defined(__aarch64__)
#include "core/simd/json_vector_kernels.h"
#include "core/simd/vector_kernels.h"

namespace osmia::engine::simd {

constinit const JsonKernels kNeonJsonKernels = JsonVectorKernels<xsimd::neon64>::table();
constinit const Kernels kNeonKernels = VectorKernels<xsimd::neon64>::table("neon", &kNeonJsonKernels);

}  // namespace osmia::engine::simd
#endif
