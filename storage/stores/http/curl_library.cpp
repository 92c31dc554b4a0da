#include "storage/stores/http/curl_library.h"

#include <dlfcn.h>

#include "core/base/error.h"

namespace osmia::engine {

void* CurlLibrary::find(const char* symbol) {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) {
    throw SqlError("S3 and HDFS need libcurl: {}", dlerror())
        .withHint("Install the package libcurl4, or on Red Hat libcurl.");
  }
  return function;
}

const CurlLibrary& CurlLibrary::get() {
  static const CurlLibrary kLibrary = [] {
    const CurlLibrary library;
    if (library.startLibrary(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw SqlError("libcurl failed to start");
    return library;
  }();
  return kLibrary;
}

}  // namespace osmia::engine
