#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace modelc::detail {

inline constexpr std::size_t kDigestSize = 32;

/// `kDigestSize` hexadecimal digits.
std::string Digest(std::string_view bytes);

/// Covers every header that generated code may include.
const std::string& DigestOfEmbeddedHeaders();

}  // namespace modelc::detail
