// The input is all that a client sends to the server: a login, and then frames. Reading it ends with an error of the
// connection, and every call that is accepted can be looked at in any way.

#include <algorithm>

#include "server/catalog_calls.h"
#include "server/errors.h"
#include "server/metadata.h"
#include "server/sasl_channel.h"

namespace {

using namespace osmia::server;

class RecordedClient final : public Stream {
 public:
  explicit RecordedClient(std::string_view sent) : sent_(sent) {}

  /// A few bytes at a time, as a network may bring them.
  size_t readSome(char* out, size_t size) override {
    if (sent_.empty()) throw Disconnected();
    const size_t count = sent_.copy(out, std::min<size_t>(size, 7));
    sent_.remove_prefix(count);
    return count;
  }

  void write(std::string_view /*bytes*/) override {}

 private:
  std::string_view sent_;
};

void lookAt(const WireValue& value, int depth) {
  value.number();
  value.texts();
  value.textsByKey();
  NamePattern(value.text())("web_sales_2024");
  for (FieldId field = 1; depth > 0 && field <= 5; ++field) lookAt(value[field], depth - 1);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  RecordedClient client({reinterpret_cast<const char*>(data), size});
  SaslChannel channel(client);
  try {
    channel.readLogin();
    for (std::string message;;) {
      const Call call = channel.readCall(message);
      lookAt(call.request, 3);
      catalogCallOf(call);
      channel.writeFrame(unknownMethodReplyTo(call));
    }
  } catch (const ConnectionError&) {
    return 0;
  } catch (const Disconnected&) {
    return 0;
  }
}
