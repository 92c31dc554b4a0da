// Queries allocate and free gigabytes in pieces of a few kilobytes. With the C library's allocator the kernel spends as
// long on faulting those in, 4 KB at a time, as the query spends on its rows.

#ifdef OSMIA_USES_MIMALLOC
#include <mimalloc.h>

namespace {

[[gnu::constructor]] void preferHugePages() { mi_option_enable(mi_option_large_os_pages); }

}  // namespace
#endif
