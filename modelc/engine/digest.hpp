#pragma once

// The names and checksums of the entries of the cache.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace modelc::detail {

inline constexpr std::size_t kDigestSize = 32;

/// So many hexadecimal digits.
std::string Digest(std::string_view bytes);

/// Those of the path and the text of each header that generated code may include, one after the other.
const std::string& DigestsOfEmbeddedHeaders();

/// The bytes and then a checksum. It covers the key too, so a sound entry under another's name does not pass.
std::string Seal(const std::string& key, std::string bytes);

/// What was sealed, unless the file is missing or damaged, or another user can write to it.
std::optional<std::string> ReadSealed(const std::filesystem::path& path, const std::string& key);

}  // namespace modelc::detail
