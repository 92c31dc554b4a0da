#include "storage/stores/s3/aws_signature.h"

#include <fmt/chrono.h>
#include <nettle/hmac.h>
#include <nettle/md5.h>
#include <nettle/sha2.h>

#include "core/base/ascii.h"
#include "core/text/base64.h"
#include "storage/stores/http/url.h"

namespace osmia::engine {
namespace {

const uint8_t* octetsOf(std::string_view bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }
uint8_t* roomOf(std::string& bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

std::string lowerHexOf(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return digits;
}

std::string hmacSha256(std::string_view key, std::string_view message) {
  hmac_sha256_ctx state;
  hmac_sha256_set_key(&state, key.size(), octetsOf(key));
  hmac_sha256_update(&state, message.size(), octetsOf(message));
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  hmac_sha256_digest(&state, digest.size(), roomOf(digest));
  return digest;
}

std::string withSingleSpaces(std::string_view value) {
  std::string single;
  for (const char c : trimSpaces(value)) {
    if (c != ' ' || !single.ends_with(' ')) single += c;
  }
  return single;
}

}  // namespace

std::string sha256Hex(std::string_view bytes) {
  sha256_ctx state;
  sha256_init(&state);
  if (!bytes.empty()) sha256_update(&state, bytes.size(), octetsOf(bytes));
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_digest(&state, digest.size(), roomOf(digest));
  return lowerHexOf(digest);
}

std::string md5Base64(std::string_view bytes) {
  md5_ctx state;
  md5_init(&state);
  md5_update(&state, bytes.size(), octetsOf(bytes));
  std::string digest(MD5_DIGEST_SIZE, '\0');
  md5_digest(&state, digest.size(), roomOf(digest));
  return encodeBase64(digest);
}

void signAwsRequest(HttpRequest& request, std::string_view bodySha256, const AwsCredentials& credentials,
                    std::string_view region, int64_t time) {
  constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
  const std::string timestamp = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(static_cast<std::time_t>(time)));
  const std::string_view host = authorityOf(request.url);
  request.headers["host"] = host;
  request.headers["x-amz-content-sha256"] = bodySha256;
  request.headers["x-amz-date"] = timestamp;
  if (!credentials.sessionToken.empty()) request.headers["x-amz-security-token"] = credentials.sessionToken;

  std::vector<std::string> names;
  std::string headerLines;
  for (const auto& [name, value] : request.headers) {
    names.push_back(name);
    headerLines += fmt::format("{}:{}\n", name, withSingleSpaces(value));
  }
  const std::string signedNames = joinText(names, ";");
  const std::string_view target = std::string_view(request.url).substr(host.end() - request.url.data());
  const std::string_view path = target.substr(0, target.find('?'));
  const std::string_view query = target.substr(std::min(path.size() + 1, target.size()));
  const std::string canonicalRequest =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, path, query, headerLines, signedNames, bodySha256);

  const std::string scope = fmt::format("{}/{}/s3/aws4_request", timestamp.substr(0, timestamp.find('T')), region);
  std::string key = "AWS4" + credentials.secretKey;
  for (const std::string_view step : splitText(scope, '/')) key = hmacSha256(key, step);
  const std::string signature =
      hmacSha256(key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, timestamp, scope, sha256Hex(canonicalRequest)));
  request.headers["authorization"] = fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                                                 credentials.accessKey, scope, signedNames, lowerHexOf(signature));
}

}  // namespace osmia::engine
