#pragma once

#include "storage/stores/s3/s3_client.h"

namespace osmia::engine {

struct S3Object {
  /// Ends in `/` for a common prefix, or a folder's marker.
  std::string key;
  uint64_t size = 0;
  int64_t modified = 0;  ///< In nanoseconds since 1970.
  std::string tag = {};
};

/// The keys that begin with a prefix, a page at a time.
class S3Listing {
 public:
  enum class Depth : uint8_t { OneLevel, All };

  S3Listing(S3Client& client, std::string prefix, Depth depth, uint64_t keysPerPage, StoreAction action);

  bool hasMore() const { return hasMore_; }
  std::vector<S3Object> nextPage();
  /// The same, but nothing if the server refuses to list this prefix.
  std::optional<std::vector<S3Object>> nextPageIfAllowed();

 private:
  std::vector<S3Object> readPage(const S3Response& response);

  S3Client& client_;
  S3Request request_;
  StoreAction action_;
  bool hasMore_ = true;
};

/// An ETag without its quotes, which some servers leave out of listings.
std::string unquotedTag(std::string_view tag);

}  // namespace osmia::engine
