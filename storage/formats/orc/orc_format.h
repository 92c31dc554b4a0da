#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

std::unique_ptr<FileFormat> makeOrcFormat(const FormatSpec& spec, const StatementContext& context);

}  // namespace osmia::engine
