#include "storage/stores/s3/s3_client.h"

#include <algorithm>
#include <ctime>
#include <sstream>
#include <utility>

#include "storage/stores/s3/aws_signature.h"

namespace osmia::engine {
namespace {

std::string_view errorFieldOf(const S3Response& response, const char* name) {
  return response.document.child("Error").child_value(name);
}

/// Where the server says that the bucket is, if that may be why it has refused a request.
std::string regionNamedBy(const S3Response& response) {
  const long status = response.http.status;
  if (status != 301 && status != 307 && status != 400) return "";
  const std::string_view header = response.http.header("x-amz-bucket-region");
  const std::string_view region = header.empty() ? errorFieldOf(response, "Region") : header;
  return isRegionName(region) ? std::string(region) : "";
}

bool isAnswer(const S3Response& response, const S3Request& request) {
  if (response.http.isSuccess())
    return request.resultElement == nullptr || response.document.child(request.resultElement);
  return response.http.failure == HttpResponse::Failure::None && errorFieldOf(response, "Code") != "NoSuchBucket" &&
         std::ranges::count(request.expectedStatuses, response.http.status) > 0;
}

bool mayDoBetterLater(const S3Response& response) {
  const std::string_view code = errorFieldOf(response, "Code");
  return response.http.failure == HttpResponse::Failure::Transient || response.http.isSuccess() ||
         isTransientStatus(response.http.status) || code == "RequestTimeout" || code == "ConditionalRequestConflict" ||
         code == "OperationAborted";
}

std::string hintFor(const S3Response& response) {
  const std::string_view code = errorFieldOf(response, "Code");
  if (code == "InvalidAccessKeyId" || code == "SignatureDoesNotMatch")
    return "Check fs.s3a.access.key and fs.s3a.secret.key, or the AWS_* variables or profile that stand in for them.";
  if (response.http.status / 100 == 3) return "Name the bucket's own endpoint in fs.s3a.endpoint.";
  return "";
}

}  // namespace

S3Client::S3Client(S3Bucket bucket, const StatementContext& context)
    : bucket_(std::move(bucket)), channel_(bucket_.http, bucket_.retry, context), region_(bucket_.region) {}

std::string S3Client::region() const {
  const std::lock_guard lock(mutex_);
  return region_;
}

S3Response S3Client::sendOnce(const S3Request& request, std::string_view bodySha256, const std::string& region,
                              const StoreAction& action) {
  HttpRequest http{.method = request.method,
                   .url = bucket_.url(region),
                   .headers = request.headers,
                   .body = request.body,
                   .destination = request.destination};
  if (!request.key.empty() || !bucket_.usesPathStyle) http.url += "/" + encodeUrlPath(request.key);
  if (!request.query.empty()) http.url += "?" + encodeUrlQuery(request.query);
  http.headers.insert(bucket_.headersOfAll.begin(), bucket_.headersOfAll.end());
  if (!bucket_.credentials.accessKey.empty())
    signAwsRequest(http, bodySha256, bucket_.credentials, region, std::time(nullptr));

  S3Response response{channel_.send(http, action), {}};
  const std::string& body = response.http.body;
  // A key may be nothing but spaces.
  if (!response.document.load_buffer(body.data(), body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single))
    response.document.reset();
  return response;
}

/// An error's other fields repeat the request, with its keys. Some servers put those into the message too.
std::string S3Client::causeOf(const S3Response& response) const {
  constexpr size_t kLongestCause = 400;
  if (response.http.failure != HttpResponse::Failure::None) return response.http.failureText;
  const std::string_view code = errorFieldOf(response, "Code");
  if (code == "NoSuchBucket") return fmt::format("the bucket `{}` does not exist", bucket_.name);
  if (code.empty()) {
    return fmt::format("{} answers with status {}{}", authorityOf(bucket_.url(region())), response.http.status,
                       response.http.isSuccess() ? ", but not as S3 does" : "");
  }
  std::string message(errorFieldOf(response, "Message"));
  for (const std::string& secret : bucket_.secrets) {
    constexpr std::string_view kMask = "********";
    for (size_t at = 0; !secret.empty() && (at = message.find(secret, at)) != std::string::npos; at += kMask.size())
      message.replace(at, secret.size(), kMask);
  }
  return fmt::format("{} ({})", message.substr(0, kLongestCause), code);
}

S3Response S3Client::call(const S3Request& request, const StoreAction& action) {
  const std::string bodySha256 = sha256Hex(request.body);
  Retries retries(channel_, action);
  bool hasFollowedRegion = false;
  while (true) {
    const std::string signedFor = region();
    S3Response response = sendOnce(request, bodySha256, signedFor, action);
    if (isAnswer(response, request)) return response;
    const std::string named = regionNamedBy(response);
    if (!named.empty() && named != signedFor && !std::exchange(hasFollowedRegion, true)) {
      const std::lock_guard lock(mutex_);
      region_ = named;
    } else if (request.mayBeRepeated && mayDoBetterLater(response)) {
      retries.backOff(causeOf(response));
    } else {
      throw action.error(causeOf(response), errorClassOfHttpStatus(response.http.status)).withHint(hintFor(response));
    }
  }
}

std::string textOfXml(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

}  // namespace osmia::engine
