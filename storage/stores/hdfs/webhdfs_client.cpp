#include "storage/stores/hdfs/webhdfs_client.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "core/json/json_text.h"

namespace osmia::engine {
namespace {

bool isRedirect(const WebHdfsResponse& response) {
  return response.http.failure == HttpResponse::Failure::None && response.http.status == 307;
}

bool isExpected(const WebHdfsResponse& response, const WebHdfsRequest& request) {
  return response.http.isSuccess() || std::ranges::count(request.expectedExceptions, response.exception) > 0;
}

bool isStandby(const WebHdfsResponse& response) {
  return response.exception == "StandbyException" || response.exception == "ObserverRetryOnActiveException";
}

/// Whether another node, or this one later, may do better.
bool isTransient(const WebHdfsResponse& response) {
  return response.http.failure == HttpResponse::Failure::Transient || isStandby(response) ||
         response.exception == "RetriableException" || response.exception == "SafeModeException" ||
         isTransientStatus(response.http.status);
}

/// Some releases decode a path twice, and then miss a folder that is there. They say which path they have looked for.
bool hasMisreadPath(const WebHdfsResponse& response, std::string_view path) {
  const auto countOfEscapes = [](std::string_view text) {
    return std::ranges::count(text, '%') + std::ranges::count(text, '+');
  };
  return response.exception == "FileNotFoundException" &&
         response.message.find("does not exist") != std::string::npos &&
         countOfEscapes(response.http.body) < countOfEscapes(path);
}

std::string describeFailure(const WebHdfsResponse& response, std::string_view url) {
  if (response.http.failure != HttpResponse::Failure::None) return response.http.failureText;
  if (!response.exception.empty()) return fmt::format("{} ({})", response.message, response.exception);
  return fmt::format("{} answers with status {}, and not as WebHDFS does", authorityOf(url), response.http.status);
}

/// WebHDFS answers 403 for every IOException, so only the exception tells a lack of permission.
ErrorClass errorClassOf(const WebHdfsResponse& response) {
  if (response.exception == "AccessControlException") return ErrorClass::InsufficientPermissions;
  return response.http.status == 403 ? ErrorClass::IoError : errorClassOfHttpStatus(response.http.status);
}

}  // namespace

std::string_view hdfsPathOf(std::string_view path) {
  const size_t slash = path.find('/', path.find("://") + 3);
  return slash == std::string_view::npos ? "/" : path.substr(slash);
}

const JsonNode* jsonMember(const JsonNode* object, std::string_view key) {
  if (object == nullptr || !object->is(JsonKind::Object)) return nullptr;
  std::string scratch;
  for (const JsonNode& candidate : object->keys()) {
    if (jsonStringValue(candidate, scratch) == key) return &candidate.value();
  }
  return nullptr;
}

std::string jsonMemberText(const JsonNode* object, std::string_view key) {
  const JsonNode* value = jsonMember(object, key);
  std::string scratch;
  return value == nullptr || value->is(JsonKind::Null) ? "" : std::string(jsonValueText(*value, Emoji::Kept, scratch));
}

WebHdfsClient::WebHdfsClient(HdfsCluster cluster, const StatementContext& context)
    : cluster_(std::move(cluster)), channel_(cluster_.http, cluster_.retry, context) {}

WebHdfsResponse WebHdfsClient::send(const HttpRequest& request, const StoreAction& action) {
  constexpr size_t kLongestMessage = 400;
  WebHdfsResponse response{channel_.send(request, action)};
  if (response.http.status == 401 && toLowerAscii(response.http.header("www-authenticate")).starts_with("negotiate"))
    throw action.error("the cluster asks for Kerberos, which is not supported");
  if (response.http.status >= 400) {
    JsonParser parser;
    const JsonNode* remote = jsonMember(parser.parsePlainly(response.http.body), "RemoteException");
    response.exception = jsonMemberText(remote, "exception");
    const std::string message = jsonMemberText(remote, "message");
    response.message = message.substr(0, std::min(message.find('\n'), kLongestMessage));
  }
  return response;
}

/// Each round asks every NameNode once, beginning with the one that was active.
WebHdfsResponse WebHdfsClient::askActiveNameNode(const WebHdfsRequest& request, const StoreAction& action,
                                                 Retries& retries) {
  UrlQuery parameters = request.parameters;
  parameters.insert({{"op", std::string(request.operation)}, {"user.name", cluster_.user}});
  const std::string_view path = request.alias.empty() ? hdfsPathOf(action.path) : request.alias;
  const std::string target = fmt::format("/webhdfs/v1{}?{}", encodeUrlPath(path), encodeUrlQuery(parameters));
  const std::vector<std::string>& urls = cluster_.nameNodeUrls;
  while (true) {
    std::vector<std::string> causes;
    bool isAnyReached = false;
    for (size_t first = active_, step = 0; step < urls.size(); ++step) {
      const size_t node = (first + step) % urls.size();
      const HttpRequest http{
          .method = request.http.method, .url = urls[node] + target, .destination = request.http.destination};
      WebHdfsResponse response = send(http, action);
      if (!isTransient(response)) {
        active_ = node;
        if (hasMisreadPath(response, path))
          throw action.error("this release of the NameNode misreads `%` and `+` in paths (HDFS-14423)");
        return response;
      }
      causes.push_back(describeFailure(response, urls[node]));
      if (!request.mayBeRepeated && !isStandby(response)) throw action.error(causes.back());
      isAnyReached = isAnyReached || response.http.status != 0;
    }
    retries.backOff(joinText(causes, "; "),
                    isAnyReached ? "" : "Osmia uses WebHDFS, at the address in dfs.namenode.http-address.");
  }
}

WebHdfsResponse WebHdfsClient::askNameNode(const WebHdfsRequest& request, const StoreAction& action) {
  Retries retries(channel_, action);
  WebHdfsResponse response = askActiveNameNode(request, action, retries);
  if (!isExpected(response, request))
    throw action.error(describeFailure(response, cluster_.nameNodeUrls[active_]), errorClassOf(response));
  return response;
}

std::string WebHdfsClient::dataNodeUrlIn(const WebHdfsResponse& redirect, const StoreAction& action) const {
  const std::string_view location = redirect.http.header("location");
  const bool usesTls = cluster_.nameNodeUrls.front().starts_with("https:");
  if (!location.starts_with("https://") && (usesTls || !location.starts_with("http://")))
    throw action.error(fmt::format("the NameNode redirects to an address that is not {}", usesTls ? "https" : "http"));
  return std::string(location);
}

WebHdfsResponse WebHdfsClient::askDataNode(const WebHdfsRequest& request, const StoreAction& action) {
  Retries retries(channel_, action);
  WebHdfsRequest toNameNode = request;
  while (true) {
    WebHdfsResponse redirect = askActiveNameNode(toNameNode, action, retries);
    const bool hasExcluded = toNameNode.parameters.erase("excludedatanodes") > 0;
    if (!isRedirect(redirect)) {
      if (hasExcluded) continue;  // There may be no other DataNode.
      // HttpFS serves reads itself. A write has not been sent yet, so it cannot have succeeded.
      if (isExpected(redirect, request) && !(redirect.http.isSuccess() && request.http.method != "GET"))
        return redirect;
      throw action.error(describeFailure(redirect, cluster_.nameNodeUrls[active_]), errorClassOf(redirect));
    }
    HttpRequest toDataNode = request.http;
    toDataNode.url = dataNodeUrlIn(redirect, action);
    WebHdfsResponse response = send(toDataNode, action);
    if (isExpected(response, request)) return response;
    const std::string cause = describeFailure(response, toDataNode.url);
    if (request.http.streamedBody || !isTransient(response)) throw action.error(cause);
    retries.backOff(cause);
    // The NameNode takes minutes to notice that a DataNode has died.
    toNameNode.parameters["excludedatanodes"] = HostAndPort::of(authorityOf(toDataNode.url)).host;
  }
}

std::optional<std::string> WebHdfsClient::inodePathOf(const StoreAction& action) {
  const WebHdfsResponse status = askNameNode(
      {.http = {.method = "GET"}, .operation = "GETFILESTATUS", .expectedExceptions = {"FileNotFoundException"}},
      action);
  if (!status.exception.empty()) return std::nullopt;
  JsonParser parser;
  return "/.reserved/.inodes/" +
         jsonMemberText(jsonMember(parser.parsePlainly(status.http.body), "FileStatus"), "fileId");
}

void WebHdfsClient::create(WebHdfsRequest request, bool overwrites, const StoreAction& action) {
  request.http.headers["content-type"] = "application/octet-stream";
  request.operation = "CREATE";
  request.parameters = cluster_.parametersOfNewFile;
  request.parameters["overwrite"] = overwrites ? "true" : "false";
  if (const std::string folder = parentOf(action.path); mayConfuseDataNode(folder)) {
    createFolders(folder);
    const std::optional<std::string> inode = inodePathOf({action.verb, folder});
    if (!inode) throw action.error("its folder has gone meanwhile");
    request.alias = pathUnder(*inode, lastNameOf(action.path));
  }
  askDataNode(request, action);
}

void WebHdfsClient::createFolders(const std::string& path) {
  askNameNode({.http = {.method = "PUT"}, .operation = "MKDIRS", .parameters = cluster_.parametersOfNewFolder},
              {"create", path});
}

}  // namespace osmia::engine
