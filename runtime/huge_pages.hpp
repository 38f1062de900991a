#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace modelc::runtime {

/// Large arrays then take far fewer page faults and TLB misses. It is only advice, so failure is harmless.
inline void AdviseHugePages(void* data, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  if (std::align(kHugePage, kHugePage, data, bytes) != nullptr) madvise(data, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

/// For an empty vector that is about to be filled.
template <typename T>
void ReserveInHugePages(std::vector<T>& values, std::size_t count) {
  if (count <= values.capacity()) return;
  values.reserve(count);
  AdviseHugePages(values.data(), count * sizeof(T));
}

}  // namespace modelc::runtime
