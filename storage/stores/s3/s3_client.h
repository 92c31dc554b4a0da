#pragma once

#include <pugixml.hpp>

#include "storage/stores/s3/s3_bucket.h"

namespace osmia::engine {

struct S3Request {
  std::string method;
  /// Empty for the bucket itself.
  std::string_view key = {};
  UrlQuery query = {};
  HttpHeaders headers = {};
  std::string_view body = {};
  std::span<char> destination = {};
  /// The statuses, besides success, that are answers and not errors. A missing bucket never is.
  std::vector<long> expectedStatuses = {};
  /// The root element of a success's XML. With one, an error or a cut may still follow status 200.
  const char* resultElement = nullptr;
  bool mayBeRepeated = true;
};

struct S3Response {
  HttpResponse http;
  pugi::xml_document document;

  pugi::xml_node result() const { return document.document_element(); }
};

/// Signs and sends the requests to one bucket, follows it to its region, and retries. For any number of threads.
class S3Client {
 public:
  S3Client(S3Bucket bucket, const StatementContext& context);

  const S3Bucket& bucket() const { return bucket_; }
  S3Response call(const S3Request& request, const StoreAction& action);

 private:
  std::string region() const;
  S3Response sendOnce(const S3Request& request, std::string_view bodySha256, const std::string& region,
                      const StoreAction& action);
  std::string causeOf(const S3Response& response) const;

  const S3Bucket bucket_;
  HttpChannel channel_;
  /// Guards region_.
  mutable std::mutex mutex_;
  std::string region_;
};

/// The body of a request.
std::string textOfXml(const pugi::xml_document& document);

}  // namespace osmia::engine
