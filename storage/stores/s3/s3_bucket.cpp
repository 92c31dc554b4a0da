#include "storage/stores/s3/s3_bucket.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/text/base64.h"
#include "storage/stores/s3/aws_signature.h"

namespace osmia::engine {
namespace {

std::string firstGiven(std::initializer_list<std::string> values) {
  const auto* given = std::ranges::find_if(values, [](const std::string& value) { return !value.empty(); });
  return given == values.end() ? "" : *given;
}

SqlError bucketHasNoKeys(std::string_view name) {
  return SqlError("`s3://{}` needs fs.s3a.access.key and fs.s3a.secret.key, or osmia.hdfs.root", name)
      .withHint(
          "Keys also come from the AWS_* variables and ~/.aws, never from instance metadata. Name a store other than "
          "AWS in fs.s3a.endpoint. osmia.hdfs.root is a local folder that stands for all buckets.");
}

/// `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` and `s3.dualstack.eu-west-1.amazonaws.com` name theirs.
std::string regionInHost(std::string_view host) {
  const size_t domain = host.find(".amazonaws.com");
  if (domain == std::string_view::npos) return "";
  host = host.substr(0, domain);
  if (host.ends_with(".vpce")) host = host.substr(0, host.rfind('.'));
  std::string_view label = host.substr(host.rfind('.') + 1);
  if (label.starts_with("s3-")) label.remove_prefix(std::string_view("s3-").size());
  return std::ranges::count(label, '-') >= 2 ? std::string(label) : "";
}

void describeEndpoint(S3Bucket& bucket, const StoreSettings& settings, AwsProfile& profile) {
  std::string given =
      toLowerAscii(firstGiven({settings.text("fs.s3a.endpoint"), environmentVariable("AWS_ENDPOINT_URL_S3"),
                               environmentVariable("AWS_ENDPOINT_URL"), profile["endpoint_url"]}));
  if (given.ends_with('/')) given.pop_back();
  const std::string_view authority = authorityOf(given);
  const std::string_view scheme = std::string_view(given).substr(0, authority.data() - given.data());
  bucket.usesTls = scheme.empty() ? settings.flag("fs.s3a.connection.ssl.enabled", true) : scheme == "https://";
  bucket.endpoint = HostAndPort::of(authority);
  // It is not shown, since it may hold keys.
  if (!given.empty() && (!bucket.endpoint.isValid() || scheme.size() + authority.size() < given.size() ||
                         !(scheme.empty() || scheme == "http://" || scheme == "https://"))) {
    throw SqlError(ErrorClass::InvalidConfValue,
                   "fs.s3a.endpoint must be a host and nothing more, as in https://host:9000");
  }
  if (bucket.endpoint.port == (bucket.usesTls ? "443" : "80")) bucket.endpoint.port.clear();
  if (bucket.endpoint.text() == "s3.amazonaws.com") bucket.endpoint = {};

  bucket.region = firstGiven({settings.text("fs.s3a.endpoint.region"), regionInHost(bucket.endpoint.host),
                              environmentVariable("AWS_REGION"), environmentVariable("AWS_DEFAULT_REGION"),
                              profile["region"], "us-east-1"});
  if (!isRegionName(bucket.region))
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` is not the name of a region", bucket.region);

  // A bucket can be a part of the host's name only if both are DNS names, and a wildcard certificate covers one label.
  const std::string& host = bucket.endpoint.host;
  const bool isAddress = !host.empty() && (host.starts_with('[') || isDigit(host.back()) || host == "localhost");
  const bool fitsInHost = std::ranges::all_of(
      bucket.name, [&](char c) { return c == '.' ? !bucket.usesTls : c != '_' && c == toLowerAscii(c); });
  bucket.usesPathStyle = settings.flag("fs.s3a.path.style.access", false) || isAddress || !fitsInHost;
}

void describeTransfers(S3Bucket& bucket, const StoreSettings& settings, AwsProfile& profile) {
  using namespace std::chrono_literals;
  constexpr uint64_t kSmallestPart = 5 << 20;
  constexpr uint64_t kLargestRequest = uint64_t{5} << 30;
  constexpr uint64_t kLargestBufferedPart = 128 << 20;
  bucket.http = {.connectTimeout = settings.duration("fs.s3a.connection.establish.timeout", 10s),
                 .stallTimeout = settings.duration("fs.s3a.connection.timeout", 60s),
                 .trustedCertificates = firstGiven(
                     {settings.text("osmia.tls.ca.file"), environmentVariable("AWS_CA_BUNDLE"), profile["ca_bundle"]}),
                 .proxyUser = settings.text("fs.s3a.proxy.username"),
                 .proxyPassword = settings.text("fs.s3a.proxy.password")};
  if (const std::string proxy = settings.text("fs.s3a.proxy.host"); !proxy.empty()) {
    const bool isSecured = settings.flag("fs.s3a.proxy.ssl.enabled", false);
    bucket.http.proxy = fmt::format("{}://{}:{}", isSecured ? "https" : "http", proxy,
                                    settings.number("fs.s3a.proxy.port", isSecured ? 443 : 80));
  }
  bucket.retry = {settings.number("fs.s3a.retry.limit", 7), settings.duration("fs.s3a.retry.interval", 100ms)};
  bucket.partSize = std::clamp(settings.number("fs.s3a.multipart.size", 8 << 20), kSmallestPart, kLargestBufferedPart);
  bucket.largestCopy =
      std::clamp(settings.number("fs.s3a.multipart.threshold", kLargestRequest), kSmallestPart, kLargestRequest);
  bucket.keysPerPage = std::clamp<uint64_t>(settings.number("fs.s3a.paging.maximum", 1000), 1, 1000);
  bucket.deletesInBatches = settings.flag("fs.s3a.multiobjectdelete.enable", true);
  if (settings.flag("fs.s3a.requester.pays.enabled", false)) bucket.headersOfAll["x-amz-request-payer"] = "requester";
}

void describeEncryption(S3Bucket& bucket, const StoreSettings& settings) {
  constexpr size_t kCustomerKeySize = 32;
  const std::string header = "x-amz-server-side-encryption";
  const std::string algorithm =
      toUpperAscii(settings.text("fs.s3a.encryption.algorithm", "fs.s3a.server-side-encryption-algorithm"));
  const std::string key = settings.text("fs.s3a.encryption.key", "fs.s3a.server-side-encryption.key");
  if (algorithm == "AES256") {
    bucket.headersOfNewObject[header] = "AES256";
  } else if (algorithm == "SSE-KMS" || algorithm == "DSSE-KMS") {
    bucket.headersOfNewObject[header] = algorithm == "SSE-KMS" ? "aws:kms" : "aws:kms:dsse";
    if (!key.empty()) bucket.headersOfNewObject[header + "-aws-kms-key-id"] = key;
  } else if (algorithm == "SSE-C") {
    const std::string bytes = decodeBase64(key).value_or("");
    if (bytes.size() != kCustomerKeySize)
      throw SqlError(ErrorClass::InvalidConfValue, "SSE-C needs 32 bytes in Base64 in fs.s3a.encryption.key");
    if (!bucket.usesTls)
      throw SqlError(ErrorClass::InvalidConfValue,
                     "SSE-C would send fs.s3a.encryption.key in the clear; it needs https");
    bucket.customerKeyHeaders = {{header + "-customer-algorithm", "AES256"},
                                 {header + "-customer-key", key},
                                 {header + "-customer-key-md5", md5Base64(bytes)}};
    bucket.headersOfNewObject.insert(bucket.customerKeyHeaders.begin(), bucket.customerKeyHeaders.end());
    bucket.secrets.push_back(key);
  }
}

/// Hadoop writes `BucketOwnerFullControl` for S3's `bucket-owner-full-control`.
std::string cannedAclNamed(std::string_view given) {
  const auto lettersOf = [](std::string_view name) {
    std::string letters = toLowerAscii(name);
    std::erase_if(letters, [](char c) { return !isLetter(c); });
    return letters;
  };
  for (const char* acl : {"private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read",
                          "bucket-owner-read", "bucket-owner-full-control", "log-delivery-write"}) {
    if (lettersOf(acl) == lettersOf(given)) return acl;
  }
  throw SqlError(ErrorClass::UnsupportedFeature,
                 "the setting `fs.s3a.acl.default` is not supported with the value `{}`", given);
}

}  // namespace

bool isRegionName(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return isLetter(c) || isDigit(c) || c == '-' || c == '_'; });
}

void S3Bucket::checkDescribed(std::string_view scheme, std::string_view name, const StatementContext& context) {
  const StoreSettings settings(context, name);
  // Keys for AWS alone would lead to whoever has a bucket of that name there.
  if (scheme == "oss" && settings.text("fs.s3a.endpoint").empty())
    throw SqlError(ErrorClass::InvalidConfValue,
                   "`oss://{}` needs fs.s3a.endpoint, fs.s3a.access.key and fs.s3a.secret.key, or osmia.hdfs.root",
                   name);
  if (!mayHaveAwsCredentials(settings)) throw bucketHasNoKeys(name);
}

S3Bucket S3Bucket::describe(std::string_view name, const StatementContext& context) {
  const StoreSettings settings(context, name);
  settings.checkAllHonoured(SettingPlace::S3);
  AwsProfile profile = readAwsProfile();
  const std::optional<AwsCredentials> credentials = findAwsCredentials(settings, profile);
  if (!credentials) throw bucketHasNoKeys(name);

  S3Bucket bucket{.name = std::string(name), .credentials = *credentials};
  bucket.secrets = {credentials->sessionToken, credentials->secretKey, credentials->accessKey};
  describeEndpoint(bucket, settings, profile);
  describeTransfers(bucket, settings, profile);
  describeEncryption(bucket, settings);
  if (const std::string acl = settings.text("fs.s3a.acl.default"); !acl.empty())
    bucket.headersOfNewObject["x-amz-acl"] = cannedAclNamed(acl);
  if (const std::string storageClass = settings.text("fs.s3a.create.storage.class"); !storageClass.empty())
    bucket.headersOfNewObject["x-amz-storage-class"] = toUpperAscii(storageClass);
  return bucket;
}

std::string S3Bucket::url(std::string_view inRegion) const {
  const std::string_view scheme = usesTls ? "https" : "http";
  const std::string host =
      !endpoint.host.empty() ? endpoint.text()
                             : fmt::format("s3.{}.amazonaws.com{}", inRegion, inRegion.starts_with("cn-") ? ".cn" : "");
  return usesPathStyle ? fmt::format("{}://{}/{}", scheme, host, name) : fmt::format("{}://{}.{}", scheme, name, host);
}

}  // namespace osmia::engine
