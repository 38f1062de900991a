#include "modelc/export/release.hpp"

#include "modelc/engine/digest.hpp"

namespace modelc::detail {

std::string Release() {
  constexpr std::size_t kDigits = 12;
  return MODELC_VERSION "+" + Digest(DigestsOfEmbeddedHeaders()).substr(0, kDigits);
}

}  // namespace modelc::detail
