#include "storage/stores/http/http.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/base/ascii.h"
#include "core/base/error.h"
#include "storage/stores/http/curl_library.h"
#include "storage/stores/http/url.h"

namespace osmia::engine {
namespace {

/// The handles that no request is using. Each keeps its last few connections open.
class IdleHandles {
 public:
  /// It is never destroyed, since requests may still be running while the process exits.
  static IdleHandles& ofProcess() {
    static auto* const kHandles = new IdleHandles;
    return *kHandles;
  }

  CURL* take() {
    const std::lock_guard lock(mutex_);
    // After a fork they are the parent's connections, which the child must neither use nor close.
    if (std::exchange(process_, getpid()) != getpid()) handles_.clear();
    if (handles_.empty()) return CurlLibrary::get().create();
    CURL* const handle = handles_.back();
    handles_.pop_back();
    return handle;
  }

  void giveBack(CURL* handle) {
    constexpr size_t kMostIdleHandles = 128;
    CurlLibrary::get().reset(handle);
    std::unique_lock lock(mutex_);
    if (handles_.size() < kMostIdleHandles) return handles_.push_back(handle);
    lock.unlock();
    CurlLibrary::get().close(handle);
  }

 private:
  /// Guards process_ and handles_.
  std::mutex mutex_;
  pid_t process_ = 0;
  std::vector<CURL*> handles_;
};

/// Whether trying again cannot help.
bool isLastingFailure(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
         code == CURLE_UNSUPPORTED_PROTOCOL;
}

/// One request on its way. libcurl calls back into it, and no callback may throw.
class HttpTransfer {
 public:
  HttpTransfer(const HttpRequest& request, const HttpOptions& options, const std::function<bool()>& isCancelled)
      : request_(request), options_(options), isCancelled_(isCancelled), handle_(IdleHandles::ofProcess().take()) {
    if (handle_ == nullptr) throw std::bad_alloc();
  }
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;
  ~HttpTransfer() {
    IdleHandles::ofProcess().giveBack(handle_);
    curl_.freeList(headers_);
  }

  HttpResponse run() {
    describeConnection();
    describeRequest();
    describeCallbacks();
    const CURLcode code = curl_.perform(handle_);
    response_.status = status();
    if (code != CURLE_OK && response_.failure == HttpResponse::Failure::None)
      fail(isLastingFailure(code), errorText_[0] != 0 ? errorText_.data() : curl_.errorText(code));
    return std::move(response_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <typename T>
  void set(CURLoption option, T value) {
    curl_.setOption(handle_, option, value);
  }

  long status() const {
    long code = 0;
    curl_.getInfo(handle_, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  void fail(bool isLasting, std::string_view cause) {
    response_.failure = isLasting ? HttpResponse::Failure::Lasting : HttpResponse::Failure::Transient;
    response_.failureText = fmt::format("{}: {}", authorityOf(request_.url), cause);
  }

  void describeConnection() {
    constexpr long kBufferSize = 256 << 10;
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options_.connectTimeout.count()));
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, kBufferSize);
    set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferSize);
    if (!options_.trustedCertificates.empty()) {
      set(CURLOPT_CAINFO, options_.trustedCertificates.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    set(CURLOPT_PROXY, options_.proxy.c_str());
    set(CURLOPT_NOPROXY, "");
    if (!options_.proxyUser.empty()) {
      set(CURLOPT_PROXYUSERNAME, options_.proxyUser.c_str());
      set(CURLOPT_PROXYPASSWORD, options_.proxyPassword.c_str());
    }
  }

  void addHeader(const std::string& line) {
    curl_slist* const longer = curl_.appendToList(headers_, line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    headers_ = longer;
  }

  void describeRequest() {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_USERAGENT, "Osmia");
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    if (request_.method == "HEAD") set(CURLOPT_NOBODY, 1L);
    if (request_.streamedBody) {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_FRESH_CONNECT, 1L);  // The body could not be sent again if a kept connection proved dead.
    } else if (request_.method == "PUT" || request_.method == "POST") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    for (const auto& [name, value] : request_.headers) {
      // The value may be a key, so it is not shown.
      if (std::ranges::any_of(value, [](char c) { return c == '\r' || c == '\n' || c == '\0'; }))
        throw SqlError("the value for the HTTP header `{}` holds a line end", name);
      addHeader(fmt::format("{}: {}", name, value));
    }
    // A name alone takes away a header that libcurl would add.
    addHeader("Expect:");
    if (!request_.headers.contains("content-type")) addHeader("Content-Type:");
    set(CURLOPT_HTTPHEADER, headers_);
  }

  template <size_t (HttpTransfer::*kMethod)(std::span<char>)>
  static size_t callWithBytes(char* bytes, size_t size, size_t count, void* self) noexcept {
    return (static_cast<HttpTransfer*>(self)->*kMethod)({bytes, size * count});
  }

  static int callWithProgress(void* self, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) noexcept {
    return static_cast<HttpTransfer*>(self)->mayGoOn(received + sent) ? 0 : 1;
  }

  void describeCallbacks() {
    set(CURLOPT_ERRORBUFFER, errorText_.data());
    set(CURLOPT_HEADERFUNCTION, &callWithBytes<&HttpTransfer::takeHeader>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &callWithBytes<&HttpTransfer::takeBody>);
    set(CURLOPT_WRITEDATA, this);
    if (request_.streamedBody) {
      set(CURLOPT_READFUNCTION, &callWithBytes<&HttpTransfer::giveBody>);
      set(CURLOPT_READDATA, this);
    }
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &callWithProgress);
    set(CURLOPT_XFERINFODATA, this);
  }

  size_t takeHeader(std::span<char> bytes) {
    const std::string_view line(bytes.data(), bytes.size());
    if (line.starts_with("HTTP/")) response_.headers.clear();  // Those before were a proxy's, or provisional.
    if (const size_t colon = line.find(':'); colon != std::string_view::npos)
      response_.headers[toLowerAscii(line.substr(0, colon))] = trimSpaces(line.substr(colon + 1));
    return bytes.size();
  }

  size_t takeBody(std::span<char> bytes) {
    constexpr size_t kLongestBody = size_t{512} << 20;  // A listing of a million files by an old NameNode fits.
    const bool hasDestination = !request_.destination.empty() && status() / 100 == 2;
    const size_t room = hasDestination ? request_.destination.size() - response_.bytesAtDestination
                                       : kLongestBody - response_.body.size();
    if (bytes.size() > room) {
      fail(true, "it sends more bytes than were asked for");
      return 0;
    }
    if (hasDestination) {
      std::memcpy(request_.destination.data() + response_.bytesAtDestination, bytes.data(), bytes.size());
      response_.bytesAtDestination += bytes.size();
    } else {
      response_.body.append(bytes.data(), bytes.size());
    }
    return bytes.size();
  }

  size_t giveBody(std::span<char> room) {
    const std::optional<size_t> count = request_.streamedBody(room);
    lastProgress_ = Clock::now();  // The wait was not the server's.
    return count.value_or(CURL_READFUNC_ABORT);
  }

  /// Called at least once a second.
  bool mayGoOn(curl_off_t bytesMoved) {
    // A cancelled statement still has to clear up, so a request that is answered soon goes through.
    constexpr std::chrono::milliseconds kGrace{900};
    const Clock::time_point now = Clock::now();
    if (std::exchange(bytesMoved_, bytesMoved) != bytesMoved) lastProgress_ = now;
    if (!cancelledAt_ && isCancelled_()) cancelledAt_ = now;
    if (cancelledAt_ && now - *cancelledAt_ > kGrace) {
      fail(false, "the request was cancelled");
    } else if (now - lastProgress_ > options_.stallTimeout) {
      fail(false, fmt::format("no answer for {} ms", options_.stallTimeout.count()));
    }
    return response_.failure == HttpResponse::Failure::None;
  }

  const CurlLibrary& curl_ = CurlLibrary::get();
  const HttpRequest& request_;
  const HttpOptions& options_;
  const std::function<bool()>& isCancelled_;
  CURL* const handle_;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> errorText_{};
  curl_off_t bytesMoved_ = 0;
  Clock::time_point lastProgress_ = Clock::now();
  std::optional<Clock::time_point> cancelledAt_;
  HttpResponse response_;
};

}  // namespace

std::string_view HttpResponse::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::optional<int64_t> HttpResponse::time(std::string_view name) const {
  constexpr time_t kLatest = INT64_MAX / std::nano::den;
  const time_t seconds = CurlLibrary::get().parseDate(std::string(header(name)).c_str(), nullptr);
  return seconds < 0 || seconds > kLatest ? std::nullopt : std::optional(seconds * std::nano::den);
}

HttpResponse sendHttpRequest(const HttpRequest& request, const HttpOptions& options,
                             const std::function<bool()>& isCancelled) {
  return HttpTransfer(request, options, isCancelled).run();
}

}  // namespace osmia::engine
