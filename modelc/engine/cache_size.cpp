#include "modelc/engine/cache_size.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <vector>

#include "modelc/engine/digest.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/runtime/errors.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;

struct Entry {
  fs::path path;
  fs::file_time_type used;
  std::uintmax_t bytes;
};

bool IsEntry(const fs::path& path) {
  const std::string key = path.stem();
  const fs::path extension = path.extension();
  return key.size() == kDigestSize && key.find_first_not_of("0123456789abcdef") == std::string::npos &&
         (extension == ".so" || extension == ".cpp" || extension == ".csoft");
}

std::vector<Entry> EntriesOf(const fs::path& cache) {
  std::vector<Entry> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(cache)) {
    if (!IsEntry(file.path())) continue;
    std::error_code error;  // Another process may be removing it.
    Entry entry{file.path(), file.last_write_time(error), file.file_size(error)};
    if (!error) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

std::uintmax_t CacheLimit() {
  std::uint32_t mib = 256;
  if (const char* named = std::getenv("MODELC_CACHE_MIB"); named != nullptr && *named != '\0') {
    const std::string text = named;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mib);
    if (error != std::errc() || *end != '\0')
      throw CompilerError({}, "MODELC_CACHE_MIB is '" + text + "'", "set it to a whole number of MiB, or unset it");
  }
  return std::uintmax_t{mib} << 20U;
}

std::uintmax_t CacheSize(const fs::path& cache) {
  std::uintmax_t bytes = 0;
  for (const Entry& entry : EntriesOf(cache)) bytes += entry.bytes;
  return bytes;
}

void MarkUsed(const fs::path& entry) {
  std::error_code ignored;  // It may be missing, or on a file system that is read-only.
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

void TrimCache(const fs::path& cache) {
  TemporaryFolder::RemoveStale(cache);
  const std::uintmax_t limit = CacheLimit();
  const auto recent = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  std::vector<Entry> entries = EntriesOf(cache);
  std::ranges::sort(entries, std::ranges::greater(), &Entry::used);
  std::uintmax_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    std::error_code ignored;
    if (bytes > limit && entry.used < recent) fs::remove(entry.path, ignored);
  }
}

void ClearCache(const fs::path& cache) {
  TemporaryFolder::RemoveStale(cache);
  for (const Entry& entry : EntriesOf(cache)) fs::remove(entry.path);
}

}  // namespace modelc::detail
