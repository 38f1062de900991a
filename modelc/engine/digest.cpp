#include "modelc/engine/digest.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "modelc/engine/embedded_headers.hpp"

namespace modelc::detail {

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

}  // namespace modelc::detail
