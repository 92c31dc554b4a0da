// The addresses of S3, which no test may contact. What needs a server is in tests/stores.

#include <gtest/gtest.h>

#include "storage/stores/s3/s3_bucket.h"
#include "storage/stores/store_kinds.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

S3Bucket describedWith(std::string_view name, Settings settings) {
  settings.insert({{"fs.s3a.access.key", "dummy"}, {"fs.s3a.secret.key", "dummy"}});
  return S3Bucket::describe(name, TestContext(std::move(settings)).statement);
}

std::string urlOfBucket(std::string_view name, const std::string& endpoint, Settings settings = {}) {
  settings["fs.s3a.endpoint"] = endpoint;
  return describedWith(name, std::move(settings)).url("eu-west-1");
}

TEST(S3Settings, TheBucketIsInTheHostWhereThatCanWork) {
  EXPECT_EQ(urlOfBucket("data", "store.invalid"), "https://data.store.invalid");
  EXPECT_EQ(urlOfBucket("data", "https://store.invalid:443/"), "https://data.store.invalid");
  EXPECT_EQ(urlOfBucket("a.b", "http://store.invalid:9000"), "http://a.b.store.invalid:9000");
  EXPECT_EQ(urlOfBucket("a.b", "store.invalid"), "https://store.invalid/a.b");
  EXPECT_EQ(urlOfBucket("Old_Name", "store.invalid"), "https://store.invalid/Old_Name");
  EXPECT_EQ(urlOfBucket("data", "127.0.0.1:9000"), "https://127.0.0.1:9000/data");
  EXPECT_EQ(urlOfBucket("data", "[::1]:9000"), "https://[::1]:9000/data");
  EXPECT_EQ(urlOfBucket("data", "store.invalid",
                        {{"fs.s3a.path.style.access", "true"}, {"fs.s3a.connection.ssl.enabled", "false"}}),
            "http://store.invalid/data");
}

TEST(S3Settings, TheCentralEndpointMovesWithTheRegion) {
  const S3Bucket bucket = describedWith("data", {{"fs.s3a.endpoint", "s3.amazonaws.com"}});
  EXPECT_EQ(bucket.url("eu-west-1"), "https://data.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(bucket.url("cn-north-1"), "https://data.s3.cn-north-1.amazonaws.com.cn");
}

TEST(S3Settings, AnEndpointMayNameItsRegion) {
  for (const char* host : {"s3.eu-west-3.amazonaws.com", "s3-eu-west-3.amazonaws.com",
                           "s3.dualstack.eu-west-3.amazonaws.com", "bucket.vpce-1.s3.eu-west-3.vpce.amazonaws.com"})
    EXPECT_EQ(describedWith("data", {{"fs.s3a.endpoint", host}}).region, "eu-west-3") << host;
}

TEST(StoreKinds, PathsAreSpelledForHadoop) {
  EXPECT_EQ(hadoopUriOf("s3://data/p=a%3Ab c"), "s3a://data/p=a%3Ab c");
  EXPECT_EQ(hadoopUriOf("s3://data"), "s3a://data/");
  EXPECT_EQ(hadoopUriOf("s3://data/t/p=1", "oss://data/t"), "oss://data/t/p=1");
  EXPECT_EQ(hadoopUriOf("s3://data/t", "hdfs://prod/t"), "s3a://data/t");
  EXPECT_EQ(hadoopUriOf("hdfs://prod/t"), "hdfs://prod/t");
  EXPECT_EQ(hadoopUriOf("/data/t"), "file:/data/t");
}

}  // namespace
}  // namespace osmia::engine
