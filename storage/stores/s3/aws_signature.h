#pragma once

#include "storage/stores/http/http.h"
#include "storage/stores/s3/aws_credentials.h"

namespace osmia::engine {

std::string sha256Hex(std::string_view bytes);
std::string md5Base64(std::string_view bytes);

/// Adds the headers of AWS Signature Version 4 for S3, which cover all others. The URL has a path, and is canonical
/// already: made by encodeUrlPath and encodeUrlQuery. `time` is in seconds since 1970.
void signAwsRequest(HttpRequest& request, std::string_view bodySha256, const AwsCredentials& credentials,
                    std::string_view region, int64_t time);

}  // namespace osmia::engine
