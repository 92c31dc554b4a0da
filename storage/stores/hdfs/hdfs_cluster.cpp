#include "storage/stores/hdfs/hdfs_cluster.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/base/ascii.h"
#include "storage/stores/store_settings.h"

namespace osmia::engine {
namespace {

struct NameNodeSettings {
  /// What its keys end in: `.SERVICE.NODE`, `.SERVICE` or nothing.
  std::string suffix;
  /// Where paths say that it is.
  std::string rpcAddress;
};

/// A name service, or a lone NameNode.
struct DescribedNamespace {
  std::string authority;
  std::vector<NameNodeSettings> nameNodes;
};

bool isSameRpcAddress(std::string_view left, std::string_view right) {
  const auto withPort = [](std::string_view address) {
    const HostAndPort parts = HostAndPort::of(address);
    return fmt::format("{}:{}", parts.host, parts.port.empty() ? "8020" : parts.port);
  };
  return equalsIgnoreCase(withPort(left), withPort(right));
}

std::string defaultAuthority(const StoreSettings& settings) {
  const std::string uri = settings.text("fs.defaultFS", "fs.default.name");
  return toLowerAscii(uri).starts_with("hdfs://") ? std::string(authorityOf(uri)) : "";
}

std::vector<DescribedNamespace> describedNamespaces(const StoreSettings& settings) {
  const auto nameNode = [&](const std::string& suffix) {
    return NameNodeSettings{suffix, settings.text("dfs.namenode.rpc-address" + suffix)};
  };
  std::vector<DescribedNamespace> spaces;
  for (const std::string& service : settings.list("dfs.nameservices")) {
    DescribedNamespace& space = spaces.emplace_back(DescribedNamespace{service, {}});
    for (const std::string& node : settings.list("dfs.ha.namenodes." + service))
      space.nameNodes.push_back(nameNode(fmt::format(".{}.{}", service, node)));
    if (space.nameNodes.empty()) space.nameNodes.push_back(nameNode("." + service));
  }
  for (const std::string& address : {defaultAuthority(settings), nameNode("").rpcAddress}) {
    if (!address.empty()) spaces.push_back({address, {{"", address}}});
  }
  return spaces;
}

DescribedNamespace findNamespace(std::string_view given, const StoreSettings& settings) {
  const std::string authority = given.empty() ? defaultAuthority(settings) : std::string(given);
  for (DescribedNamespace& space : describedNamespaces(settings)) {
    const auto isMeant = [&](const NameNodeSettings& node) { return isSameRpcAddress(node.rpcAddress, authority); };
    if (authority.empty() ||
        !(isSameRpcAddress(space.authority, authority) || std::ranges::any_of(space.nameNodes, isMeant)))
      continue;
    // Only a service that can fail over has a name that Hadoop's clients resolve.
    const NameNodeSettings& first = space.nameNodes.front();
    if (first.suffix == "." + space.authority && !first.rpcAddress.empty()) space.authority = first.rpcAddress;
    return space;
  }
  throw SqlError(ErrorClass::InvalidConfValue,
                 "`hdfs://{}` needs osmia.hdfs.root, or fs.defaultFS or dfs.nameservices to describe that cluster",
                 given)
      .withHint(
          "SET osmia.hdfs.root=/some/folder lets a local folder stand for HDFS. SET osmia.hadoop.conf=/etc/hadoop/conf "
          "reads a cluster's own settings.");
}

std::string webUrlOf(const NameNodeSettings& node, bool usesTls, const StoreSettings& settings) {
  const std::string_view scheme = usesTls ? "https" : "http";
  const std::string key = fmt::format("dfs.namenode.{}-address{}", scheme, node.suffix);
  HostAndPort address = HostAndPort::of(settings.text(key));
  // The setting also tells the NameNode where to listen, which may be on all of its addresses.
  if (address.host.empty() || address.host == "0.0.0.0") address.host = HostAndPort::of(node.rpcAddress).host;
  if (address.port.empty()) address.port = usesTls ? "9871" : "9870";
  if (!address.isValid())
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` must give the NameNode's address, as host:port", key);
  return fmt::format("{}://{}", scheme, address.text());
}

unsigned umaskOf(const StoreSettings& settings) {
  const std::string text = settings.text("fs.permissions.umask-mode", "dfs.umaskmode");
  unsigned mask = 0022;
  if (std::from_chars(text.data(), text.data() + text.size(), mask, 8).ptr != text.data() + text.size())
    throw SqlError(ErrorClass::InvalidConfValue, "`fs.permissions.umask-mode` must be octal, such as 022, not `{}`",
                   text);
  return mask;
}

/// Hadoop 3 uses the unmasked ones under a folder that has a default ACL.
UrlQuery permissionParameters(unsigned unmasked, unsigned mask) {
  return {{"permission", fmt::format("{:o}", unmasked & ~mask)}, {"unmaskedpermission", fmt::format("{:o}", unmasked)}};
}

}  // namespace

std::string hadoopUserName() {
  if (std::string name = environmentVariable("HADOOP_USER_NAME"); !name.empty()) return name;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  if (found == nullptr)
    throw SqlError(ErrorClass::InvalidConfValue, "this user has no name for HDFS").withHint("Set HADOOP_USER_NAME.");
  return found->pw_name;
}

std::string HdfsCluster::normalAuthority(std::string_view authority, const StatementContext& context) {
  return findNamespace(authority, StoreSettings(context)).authority;
}

HdfsCluster HdfsCluster::describe(std::string_view authority, const StatementContext& context) {
  using namespace std::chrono_literals;
  const StoreSettings settings(context);
  const DescribedNamespace space = findNamespace(authority, settings);
  settings.checkAllHonoured(SettingPlace::Hdfs);
  HdfsCluster cluster{.nameNodeUrls = {},
                      .user = hadoopUserName(),
                      .http = {.connectTimeout = settings.duration("dfs.webhdfs.socket.connect-timeout", 10s),
                               .stallTimeout = settings.duration("dfs.webhdfs.socket.read-timeout", 60s),
                               .trustedCertificates = settings.text("osmia.tls.ca.file")},
                      .retry = {settings.number("dfs.http.client.failover.max.attempts", 9),
                                settings.duration("dfs.http.client.failover.sleep.base.millis", 100ms)},
                      .parametersOfNewFile = permissionParameters(0666, umaskOf(settings)),
                      .parametersOfNewFolder = permissionParameters(0777, umaskOf(settings))};
  const bool usesTls = equalsIgnoreCase(settings.text("dfs.http.policy"), "HTTPS_ONLY");
  for (const NameNodeSettings& node : space.nameNodes)
    cluster.nameNodeUrls.push_back(webUrlOf(node, usesTls, settings));
  for (const char* parameter : {"replication", "blocksize"}) {
    if (const uint64_t value = settings.number(fmt::format("dfs.{}", parameter), 0); value > 0)
      cluster.parametersOfNewFile[parameter] = std::to_string(value);
  }
  return cluster;
}

}  // namespace osmia::engine
