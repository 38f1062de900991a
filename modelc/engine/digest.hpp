#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace modelc::detail {

inline constexpr std::size_t kDigestSize = 32;

/// `kDigestSize` hexadecimal digits.
std::string Digest(std::string_view bytes);

/// Those of the path and the text of each header that generated code may include, one after the other.
const std::string& DigestsOfEmbeddedHeaders();

}  // namespace modelc::detail
