#include "modelc/engine/digest.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "modelc/engine/cache_directory.hpp"
#include "modelc/engine/embedded_headers.hpp"
#include "modelc/engine/files.hpp"

namespace modelc::detail {
namespace {

std::string Checksum(const std::string& key, std::string_view bytes) { return Digest(key + Digest(bytes)); }

}  // namespace

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

const std::string& DigestsOfEmbeddedHeaders() {
  static const std::string kDigests = [] {
    std::string parts;
    for (const EmbeddedHeader& header : EmbeddedHeaders()) parts += Digest(header.path) + Digest(header.text);
    return parts;
  }();
  return kDigests;
}

std::string Seal(const std::string& key, std::string bytes) {
  bytes += Checksum(key, bytes);
  return bytes;
}

std::optional<std::string> ReadSealed(const std::filesystem::path& path, const std::string& key) {
  if (!IsPrivate(path)) return std::nullopt;
  std::string bytes = ReadFile(path).value_or("");
  if (bytes.size() <= kDigestSize) return std::nullopt;
  const std::size_t size = bytes.size() - kDigestSize;
  if (!bytes.ends_with(Checksum(key, std::string_view(bytes).substr(0, size)))) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

}  // namespace modelc::detail
