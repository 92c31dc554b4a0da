#pragma once

#include <curl/curl.h>

namespace osmia::engine {

/// libcurl. With the libraries that it needs it takes milliseconds to load, so that happens on first use.
class CurlLibrary {
  static void* find(const char* symbol);

 public:
  /// Throws if the library is not installed.
  static const CurlLibrary& get();

#define OSMIA_CURL_FUNCTION(member, symbol) \
  decltype(&::symbol) member = reinterpret_cast<decltype(&::symbol)>(find(#symbol))

  OSMIA_CURL_FUNCTION(startLibrary, curl_global_init);
  OSMIA_CURL_FUNCTION(create, curl_easy_init);
  OSMIA_CURL_FUNCTION(close, curl_easy_cleanup);
  OSMIA_CURL_FUNCTION(reset, curl_easy_reset);
  OSMIA_CURL_FUNCTION(setOption, curl_easy_setopt);
  OSMIA_CURL_FUNCTION(perform, curl_easy_perform);
  OSMIA_CURL_FUNCTION(getInfo, curl_easy_getinfo);
  OSMIA_CURL_FUNCTION(errorText, curl_easy_strerror);
  OSMIA_CURL_FUNCTION(appendToList, curl_slist_append);
  OSMIA_CURL_FUNCTION(freeList, curl_slist_free_all);
  OSMIA_CURL_FUNCTION(parseDate, curl_getdate);

#undef OSMIA_CURL_FUNCTION
};

}  // namespace osmia::engine
