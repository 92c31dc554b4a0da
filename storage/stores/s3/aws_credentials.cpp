#include "storage/stores/s3/aws_credentials.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/file_system.h"
#include "core/text/encoding.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kProviderKey = "fs.s3a.aws.credentials.provider";
constexpr const char* kGiveKeysHint =
    "Give keys in fs.s3a.access.key, fs.s3a.secret.key and fs.s3a.session.token, or in the AWS_* variables.";

std::string awsFilePath(const char* variable, std::string_view name) {
  const std::string chosen = environmentVariable(variable);
  return chosen.empty() ? fmt::format("{}/.aws/{}", environmentVariable("HOME"), name) : chosen;
}
std::string awsConfigPath() { return awsFilePath("AWS_CONFIG_FILE", "config"); }
std::string awsCredentialsPath() { return awsFilePath("AWS_SHARED_CREDENTIALS_FILE", "credentials"); }

/// Returns whether the file has the section.
bool readProfileSection(const std::string& path, std::string_view wanted, AwsProfile& profile) {
  const std::unique_ptr<File> file = FileSystem::local().tryOpen(path);
  if (!file) return false;
  const Buffer contents = file->readAll();
  const std::string_view text = withoutUtf8ByteOrderMark(contents.view());
  bool isFound = false;
  bool isInside = false;
  for (std::string_view line : splitText(text, '\n')) {
    line = trimSpaces(line.substr(0, std::min(line.find(" #"), line.find(" ;"))));
    if (line.starts_with('[')) {
      std::string_view section = trimSpaces(line.substr(1, line.find(']') - 1));
      if (section.starts_with("profile ")) section = trimSpaces(section.substr(section.find(' ')));
      isInside = section == wanted;
      isFound = isFound || isInside;
    } else if (const size_t equals = line.find('='); isInside && equals != std::string_view::npos) {
      profile[toLowerAscii(trimSpaces(line.substr(0, equals)))] = trimSpaces(line.substr(equals + 1));
    }
  }
  return isFound;
}

std::optional<AwsCredentials> ifComplete(AwsCredentials found, std::string_view accessName,
                                         std::string_view secretName) {
  if (found.accessKey.empty() != found.secretKey.empty())
    throw SqlError(ErrorClass::InvalidConfValue, "only one of `{}` and `{}` is set", accessName, secretName);
  return found.accessKey.empty() ? std::nullopt : std::optional(std::move(found));
}

std::optional<AwsCredentials> keysInSettings(const StoreSettings& settings) {
  AwsCredentials found{settings.text("fs.s3a.access.key", "fs.s3n.awsAccessKeyId"),
                       settings.text("fs.s3a.secret.key", "fs.s3n.awsSecretAccessKey"),
                       settings.text("fs.s3a.session.token")};
  if (found.secretKey.empty() && !settings.text("hadoop.security.credential.provider.path").empty() &&
      environmentVariable("AWS_ACCESS_KEY_ID").empty()) {
    throw SqlError(ErrorClass::UnsupportedFeature,
                   "keys in `hadoop.security.credential.provider.path` are not supported")
        .withHint(kGiveKeysHint);
  }
  return ifComplete(std::move(found), "fs.s3a.access.key", "fs.s3a.secret.key");
}

std::optional<AwsCredentials> keysInEnvironment() {
  std::optional<AwsCredentials> found =
      ifComplete({environmentVariable("AWS_ACCESS_KEY_ID"), environmentVariable("AWS_SECRET_ACCESS_KEY"),
                  environmentVariable("AWS_SESSION_TOKEN")},
                 "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
  if (!found && !environmentVariable("AWS_ROLE_ARN").empty())
    throw SqlError(ErrorClass::InvalidConfValue, "the role in AWS_ROLE_ARN cannot be assumed").withHint(kGiveKeysHint);
  return found;
}

std::optional<AwsCredentials> keysInProfile(AwsProfile profile) {
  for (const char* entry : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (profile.contains(entry))
      throw SqlError(ErrorClass::UnsupportedFeature, "`{}` in the AWS profile is not supported", entry)
          .withHint(kGiveKeysHint);
  }
  return ifComplete({profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]},
                    "aws_access_key_id", "aws_secret_access_key");
}

/// The packages of the classes differ between versions of Hadoop and of the AWS SDK, and so do their endings.
std::optional<AwsCredentials> askProvider(std::string_view className, const StoreSettings& settings,
                                          const AwsProfile& profile) {
  const std::string_view name = className.substr(className.rfind('.') + 1);
  const auto startsWithAny = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
  };
  if (startsWithAny({"SimpleAWS", "TemporaryAWS", "BasicAWS"})) return keysInSettings(settings);
  if (startsWithAny({"EnvironmentVariable"})) return keysInEnvironment();
  if (startsWithAny({"Profile"})) return keysInProfile(profile);
  if (startsWithAny({"Anonymous"})) return AwsCredentials();
  if (startsWithAny({"DefaultAWSCredentials", "DefaultCredentials"})) {
    const std::optional<AwsCredentials> found = keysInEnvironment();
    return found ? found : keysInProfile(profile);
  }
  // These would ask the machine's metadata, and find nothing on most machines.
  if (startsWithAny({"IAMInstance", "InstanceProfile", "SharedInstanceProfile", "Container", "EC2Container"}))
    return std::nullopt;
  throw SqlError(ErrorClass::UnsupportedFeature, "the setting `{}` is not supported with the value `{}`", kProviderKey,
                 className)
      .withHint(kGiveKeysHint);
}

}  // namespace

AwsProfile readAwsProfile() {
  const std::string chosen = environmentVariable("AWS_PROFILE");
  const std::string name = chosen.empty() ? "default" : chosen;
  AwsProfile profile;
  const bool isInConfig = readProfileSection(awsConfigPath(), name, profile);
  const bool isInCredentials = readProfileSection(awsCredentialsPath(), name, profile);
  if (!chosen.empty() && !isInConfig && !isInCredentials)
    throw SqlError(ErrorClass::InvalidConfValue, "AWS_PROFILE names `{}`, which is not in `{}`", chosen,
                   awsCredentialsPath());
  return profile;
}

std::optional<AwsCredentials> findAwsCredentials(const StoreSettings& settings, const AwsProfile& profile) {
  std::vector<std::string> providers = settings.list(kProviderKey);
  if (providers.empty()) providers = {"SimpleAWSCredentialsProvider", "DefaultCredentialsProvider"};
  for (const std::string& provider : providers) {
    if (std::optional<AwsCredentials> found = askProvider(provider, settings, profile)) return found;
  }
  return std::nullopt;
}

bool mayHaveAwsCredentials(const StoreSettings& settings) {
  return !settings.text("fs.s3a.access.key", "fs.s3n.awsAccessKeyId").empty() || !settings.text(kProviderKey).empty() ||
         !environmentVariable("AWS_ACCESS_KEY_ID").empty() || FileSystem::local().info(awsCredentialsPath()) ||
         FileSystem::local().info(awsConfigPath());
}

}  // namespace osmia::engine
