#pragma once

// Keeps the cache within its limit. Only files with the names of entries are counted or removed.

#include <cstdint>
#include <filesystem>

namespace modelc::detail {

/// In bytes: $MODELC_CACHE_MIB, or else 256 MiB. Throws CompilerError if that is no whole number.
std::uintmax_t CacheLimit();
std::uintmax_t CacheSize(const std::filesystem::path& cache);

/// Comes before an entry is read, so that it is among the last to go.
void MarkUsed(const std::filesystem::path& entry);
/// Comes before an entry is added. Removes what killed processes left, and the entries that have been unused longest
/// until the rest is within the limit. Those of the last minute stay, since another process may be about to load one.
void TrimCache(const std::filesystem::path& cache);
void ClearCache(const std::filesystem::path& cache);

}  // namespace modelc::detail
