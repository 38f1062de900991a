#pragma once

#include <string>

namespace modelc::detail {

/// The version of this library, and the start of a digest of what it shares with generated code.
std::string Release();

}  // namespace modelc::detail
