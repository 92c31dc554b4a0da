#pragma once

#include "storage/stores/store_settings.h"

namespace osmia::engine {

/// Without an access key, requests are anonymous.
struct AwsCredentials {
  std::string accessKey;
  std::string secretKey;
  std::string sessionToken;
};

/// The entries of the profile in `~/.aws/config` and `~/.aws/credentials` that AWS_PROFILE names.
using AwsProfile = std::map<std::string, std::string, std::less<>>;

AwsProfile readAwsProfile();

/// Asks the providers of `fs.s3a.aws.credentials.provider` in turn: by default the settings, the AWS_* variables and
/// the profile. Nothing if none has keys. Throws on meeting one that Osmia does not have, since going on to the next
/// would act under another identity. Instance metadata is never asked.
std::optional<AwsCredentials> findAwsCredentials(const StoreSettings& settings, const AwsProfile& profile);

/// A quick look, which reads no file. False means that findAwsCredentials finds nothing.
bool mayHaveAwsCredentials(const StoreSettings& settings);

}  // namespace osmia::engine
