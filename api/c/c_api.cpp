#include <cerrno>
#include <utility>

#include "api/c/arrow.h"
#include "api/public_access.h"
#include "api/session/session.h"
#include "core/base/ascii.h"
#include "osmia/sql_text.h"

namespace osmia::engine {
namespace {

thread_local std::string lastError;
thread_local std::string lastText;

/// No exception may cross into C.
template <typename Action>
osmia_status reportingTo(std::string& message, const Action& action) {
  try {
    withPublicErrors(action);
    return OSMIA_OK;
  } catch (const Error& error) {
    message = error.what();
    return dynamic_cast<const CancelledError*>(&error) != nullptr ? OSMIA_CANCELLED : OSMIA_FAILED;
  }
}

const char* lend(std::optional<std::string> text) {
  if (!text) return nullptr;
  lastText = std::move(*text);
  return lastText.c_str();
}

Parameter toParameter(const osmia_parameter& given) {
  const auto text = [&] { return std::string(given.text, given.text + given.text_size); };
  switch (given.kind) {
    case OSMIA_NULL: return nullptr;
    case OSMIA_BOOLEAN: return given.integer != 0;
    case OSMIA_INTEGER: return given.integer;
    case OSMIA_REAL: return given.real;
    case OSMIA_TEXT: return text();
    case OSMIA_BINARY: return TypedText{osmia::TypeKind::Binary, text()};
    case OSMIA_DECIMAL: return TypedText{osmia::TypeKind::Decimal, text()};
    case OSMIA_DATE: return TypedText{osmia::TypeKind::Date, text()};
    case OSMIA_TIMESTAMP: return TypedText{osmia::TypeKind::Timestamp, text()};
  }
  throw Error("a parameter is of an unknown kind");
}

struct SharedResult {
  Result result;
  bool hasReader = false;
};

/// What stands behind an ArrowArrayStream of a result.
class ResultStream {
 public:
  static ArrowArrayStream open(std::shared_ptr<SharedResult> shared) {
    return {.get_schema = [](ArrowArrayStream* stream,
                             ArrowSchema* out) { return of(stream).attempt([&] { *out = of(stream).schema(); }); },
            .get_next = [](ArrowArrayStream* stream,
                           ArrowArray* out) { return of(stream).attempt([&] { *out = of(stream).next(); }); },
            .get_last_error = [](ArrowArrayStream* stream) { return of(stream).error_.c_str(); },
            .release =
                [](ArrowArrayStream* stream) {
                  delete &of(stream);
                  stream->release = nullptr;
                },
            .private_data = new ResultStream(std::move(shared))};
  }

 private:
  explicit ResultStream(std::shared_ptr<SharedResult> shared) : shared_(std::move(shared)) {}
  static ResultStream& of(ArrowArrayStream* stream) { return *static_cast<ResultStream*>(stream->private_data); }

  int attempt(const std::function<void()>& action) {
    const osmia_status status = reportingTo(error_, action);
    return status == OSMIA_OK ? 0 : status == OSMIA_CANCELLED ? ECANCELED : EIO;
  }

  ArrowSchema schema() const {
    Schema columns;
    for (const osmia::Field& column : shared_->result.columns())
      columns.push_back({column.name, PublicAccess::unwrap(column.type)});
    return exportSchema(columns);
  }

  ArrowArray next() {
    if (!isReader_ && shared_->hasReader) throw Error("the rows of a result can be read only once");
    isReader_ = shared_->hasReader = true;
    const std::optional<osmia::Batch> rows = shared_->result.next();
    if (!rows) return {};
    Batch batch{.rowCount = rows->rowCount};
    for (const osmia::Column& column : rows->columns) batch.columns.push_back(PublicAccess::unwrap(column));
    return exportBatch(batch);
  }

  std::shared_ptr<SharedResult> shared_;
  bool isReader_ = false;
  std::string error_;
};

}  // namespace
}  // namespace osmia::engine

// NOLINTBEGIN(readability-identifier-naming): these are the names that C sees.

using osmia::engine::lastError;
using osmia::engine::lend;
using osmia::engine::reportingTo;

struct osmia_connection {
  osmia::Connection connection;
};

struct osmia_result {
  std::shared_ptr<osmia::engine::SharedResult> shared;
};

const char* osmia_version() { return OSMIA_VERSION; }

const char* osmia_last_error() { return lastError.c_str(); }

osmia_status osmia_connect(const char* warehouse, size_t threads, const char* memory_limit, osmia_connection** out) {
  return reportingTo(lastError, [&] {
    const osmia::Database database({.warehouse = warehouse != nullptr ? warehouse : "",
                                    .threads = threads,
                                    .memoryLimit = memory_limit != nullptr ? memory_limit : ""});
    *out = new osmia_connection{database.connect()};
  });
}

void osmia_disconnect(osmia_connection* connection) { delete connection; }

osmia_status osmia_execute(osmia_connection* connection, const char* sql, const osmia_parameter* parameters,
                           size_t parameter_count, osmia_result** out) {
  return reportingTo(lastError, [&] {
    std::vector<osmia::Parameter> values(parameter_count);
    std::transform(parameters, parameters + parameter_count, values.begin(), osmia::engine::toParameter);
    osmia::Result result =
        values.empty() ? connection->connection.execute(sql) : connection->connection.prepare(sql).execute(values);
    if (out == nullptr) return;
    *out =
        new osmia_result{std::make_shared<osmia::engine::SharedResult>(osmia::engine::SharedResult{std::move(result)})};
  });
}

void osmia_cancel(osmia_connection* connection) { connection->connection.cancel(); }

osmia_status osmia_set(osmia_connection* connection, const char* key, const char* value) {
  return reportingTo(lastError, [&] { connection->connection.set(key, value); });
}

osmia_status osmia_register(osmia_connection* connection, const char* name, ArrowArrayStream* stream) {
  return reportingTo(lastError, [&] {
    osmia::engine::Session& session = *osmia::engine::PublicAccess::unwrap(connection->connection);
    const std::string key = osmia::engine::toLowerAscii(name);
    if (stream == nullptr) {
      if (session.hostTables.erase(key) == 0) throw osmia::engine::SqlError("no table `{}` is registered", name);
      return;
    }
    osmia::engine::ArrowOwner<ArrowArrayStream> owned;
    owned.handle = std::exchange(*stream, {});
    session.hostTables[key] = importTable(owned.handle, session.beginStatement()->timeZone());
  });
}

osmia_status osmia_result_stream(osmia_result* result, ArrowArrayStream* out) {
  return reportingTo(lastError, [&] { *out = osmia::engine::ResultStream::open(result->shared); });
}

uint64_t osmia_result_rows_written(osmia_result* result) { return result->shared->result.rowsWritten(); }

void osmia_result_release(osmia_result* result) { delete result; }

const char* osmia_setting(osmia_connection* connection, const char* key) {
  return lend(connection->connection.setting(key));
}

const char* osmia_result_warning(osmia_result* result, size_t index) {
  const std::vector<std::string> warnings = result->shared->result.warnings();
  return index < warnings.size() ? lend(warnings[index]) : nullptr;
}

const char* osmia_hide_passwords(const char* text) { return lend(osmia::hidePasswords(text)); }

// NOLINTEND(readability-identifier-naming)
