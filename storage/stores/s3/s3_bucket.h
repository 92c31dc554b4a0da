#pragma once

#include "storage/stores/http/retries.h"
#include "storage/stores/http/url.h"
#include "storage/stores/s3/aws_credentials.h"

namespace osmia::engine {

/// What the settings, the AWS_* variables and `~/.aws` say about one bucket.
struct S3Bucket {
  /// Throws if they give no keys, or ask for what Osmia does not do. It makes no request.
  static S3Bucket describe(std::string_view name, const StatementContext& context);
  /// The part of describe() that is quick enough for every path.
  static void checkDescribed(std::string_view scheme, std::string_view name, const StatementContext& context);

  /// To which `/` and a key are appended.
  std::string url(std::string_view inRegion) const;

  std::string name;
  AwsCredentials credentials = {};
  bool usesTls = true;
  /// With no host, it is AWS's own in whichever region the bucket turns out to be.
  HostAndPort endpoint = {};
  bool usesPathStyle = false;
  std::string region = {};

  HttpOptions http = {};
  RetryPolicy retry = {};
  uint64_t partSize = 0;
  /// A larger object is copied in parts.
  uint64_t largestCopy = 0;
  uint64_t keysPerPage = 0;
  bool deletesInBatches = true;

  HttpHeaders headersOfAll = {};
  /// Encryption, ACL and storage class.
  HttpHeaders headersOfNewObject = {};
  /// With SSE-C, the key that every read or write of an object's bytes must bring.
  HttpHeaders customerKeyHeaders = {};
  /// What no message may show.
  std::vector<std::string> secrets = {};
};

bool isRegionName(std::string_view text);

}  // namespace osmia::engine
