#include "storage/stores/s3/s3_listing.h"

#include <charconv>
#include <ctime>
#include <utility>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

/// `2024-01-05T10:00:00.123Z`, in nanoseconds.
std::optional<int64_t> parseListedTime(const char* text) {
  std::tm fields{};
  const char* rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
  int64_t time = 0;
  if (rest == nullptr || __builtin_mul_overflow(timegm(&fields), std::nano::den, &time)) return std::nullopt;
  if (*rest != '.') return time;
  for (int64_t unit = std::nano::den / 10; isDigit(*++rest); unit /= 10) time += (*rest - '0') * unit;
  return time;
}

std::optional<uint64_t> parseListedSize(std::string_view text) {
  uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  return error == std::errc() && end == text.end() ? std::optional(size) : std::nullopt;
}

}  // namespace

std::string unquotedTag(std::string_view tag) {
  std::string unquoted(tag);
  std::erase(unquoted, '"');
  return unquoted;
}

S3Listing::S3Listing(S3Client& client, std::string prefix, Depth depth, uint64_t keysPerPage, StoreAction action)
    : client_(client),
      // Keys come escaped, since XML cannot hold all their characters.
      request_{.method = "GET",
               .query = {{"list-type", "2"},
                         {"encoding-type", "url"},
                         {"max-keys", std::to_string(keysPerPage)},
                         {"prefix", std::move(prefix)}},
               .resultElement = "ListBucketResult"},
      action_(action) {
  if (depth == Depth::OneLevel) request_.query["delimiter"] = "/";
}

std::vector<S3Object> S3Listing::nextPage() { return readPage(client_.call(request_, action_)); }

std::optional<std::vector<S3Object>> S3Listing::nextPageIfAllowed() {
  S3Request request = request_;
  request.expectedStatuses = {403};
  const S3Response response = client_.call(request, action_);
  return response.http.isSuccess() ? std::optional(readPage(response)) : std::nullopt;
}

std::vector<S3Object> S3Listing::readPage(const S3Response& response) {
  const pugi::xml_node result = response.result();
  const bool isEscaped = std::string_view(result.child_value("EncodingType")) == "url";
  const auto keyIn = [&](const pugi::xml_node& entry, const char* element) {
    std::string key = isEscaped ? decodeUrlValue(entry.child_value(element)) : entry.child_value(element);
    if (!key.starts_with(request_.query.at("prefix"))) throw action_.error("the server lists keys of another folder");
    return key;
  };
  std::vector<S3Object> objects;
  for (const pugi::xml_node& entry : result.children("Contents")) {
    const std::optional<uint64_t> size = parseListedSize(entry.child_value("Size"));
    const std::optional<int64_t> modified = parseListedTime(entry.child_value("LastModified"));
    if (!size || !modified) throw action_.error("the server lists an object without its size or time");
    objects.push_back({keyIn(entry, "Key"), *size, *modified, unquotedTag(entry.child_value("ETag"))});
  }
  for (const pugi::xml_node& entry : result.children("CommonPrefixes")) objects.push_back({keyIn(entry, "Prefix")});

  hasMore_ = result.child("IsTruncated").text().as_bool();
  if (hasMore_) {
    const std::string token = result.child_value("NextContinuationToken");
    if (token.empty() || std::exchange(request_.query["continuation-token"], token) == token)
      throw action_.error("the server does not say where its listing goes on");
  }
  return objects;
}

}  // namespace osmia::engine
