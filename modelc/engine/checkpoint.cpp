#include "modelc/engine/checkpoint.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "modelc/engine/digest.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/export/release.hpp"
#include "modelc/runtime/distributions/whole_file.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTitle = "modelc checkpoint ";
constexpr int kVersion = 1;
constexpr std::size_t kEntryHead = kDigestSize + sizeof(std::uint64_t);
/// A run has a state for each of its long iterations, such as those of a model's independent parts.
constexpr std::size_t kMostEntries = 4;

std::string FirstLine() { return fmt::format("{}{}\n", kTitle, kVersion); }

template <typename Numbers>
std::string_view BytesOf(const Numbers& numbers) {
  return {reinterpret_cast<const char*>(std::data(numbers)), std::span(numbers).size_bytes()};
}

}  // namespace

CheckpointFile::CheckpointFile(std::string path, Location where)
    : path_(std::move(path)), where_(where), bytes_(FirstLine()) {
  std::error_code ignored;
  if (fs::exists(fs::symlink_status(path_, ignored))) Read();
  if (access(fs::weakly_canonical(fs::absolute(path_, ignored), ignored).parent_path().c_str(), W_OK) != 0) {
    throw FileError(where, fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)),
                    "give the checkpoint a path in a folder that you can write to");
  }
}

void CheckpointFile::Read() {
  const auto fail = [&](std::string_view fault, const char* fix) {
    throw FileError(where_, fmt::format("{} {}", path_, fault), fix);
  };
  std::string start(kTitle.size() + 16, '\0');
  if (std::error_code ignored; fs::is_regular_file(path_, ignored)) {
    std::ifstream file(path_, std::ios::binary);
    if (!file) fail("cannot be read", "make it readable, or give the checkpoint another path");
    file.read(start.data(), std::ssize(start));
  }
  if (!start.starts_with(kTitle))
    fail("is not a checkpoint, so it is left as it is", "give the checkpoint a path where there is no file yet");
  int version = 0;
  std::from_chars(start.data() + kTitle.size(), start.data() + start.size(), version);
  if (version > kVersion) {
    fail(fmt::format("is a checkpoint of version {}, and this release reads up to version {}", version, kVersion),
         "use the release of modelc that wrote it, or give the checkpoint another path");
  }
  bytes_ = ReadFile(path_).value_or("");
  const std::size_t size = bytes_.size() - std::min(bytes_.size(), kDigestSize);
  if (!bytes_.starts_with(FirstLine()) || !bytes_.ends_with(Digest({bytes_.data(), size})))
    fail("is a checkpoint, but is damaged or cut short", "delete it, and the run will start afresh");
  bytes_.resize(size);
}

std::vector<std::string_view> CheckpointFile::Entries() const {
  std::vector<std::string_view> entries;
  for (auto rest = std::string_view(bytes_).substr(FirstLine().size()); rest.size() >= kEntryHead;) {
    std::uint64_t count = 0;
    std::memcpy(&count, rest.data() + kDigestSize, sizeof count);
    if (count > (rest.size() - kEntryHead) / sizeof(double)) break;
    rest.remove_prefix(entries.emplace_back(rest.substr(0, kEntryHead + count * sizeof(double))).size());
  }
  return entries;
}

std::vector<double> CheckpointFile::Find(const std::string& key) const {
  for (const std::string_view entry : Entries()) {
    if (!entry.starts_with(key)) continue;
    std::vector<double> state((entry.size() - kEntryHead) / sizeof(double));
    std::ranges::copy(entry.substr(kEntryHead), reinterpret_cast<char*>(state.data()));
    return state;
  }
  return {};
}

void CheckpointFile::Store(const std::string& key, std::span<const double> state) {
  std::vector<std::string_view> parts = Entries();
  std::erase_if(parts, [&](std::string_view entry) { return entry.starts_with(key); });
  if (parts.size() >= kMostEntries) parts.erase(parts.begin(), parts.end() - (kMostEntries - 1));
  const std::array<std::uint64_t, 1> count{state.size()};
  parts.insert(parts.end(), {key, BytesOf(count), BytesOf(state)});
  std::string bytes = FirstLine();
  std::size_t size = bytes.size();
  for (const std::string_view part : parts) size += part.size();
  bytes.reserve(size + kDigestSize);
  for (const std::string_view part : parts) bytes += part;
  dist::ReplaceFile(path_, bytes.append(Digest(bytes)), where_);
  bytes.resize(size);
  bytes_ = std::move(bytes);
}

std::string DigestOf(const Snapshot& model) {
  std::string parts = Print(model.graph);
  for (const RangePtr& range : model.ranges) parts += fmt::format("{},", range->size);
  for (const NodePtr& node : model.nodes) {
    const Data& data = node->data;
    if (!data.observed) continue;
    for (const std::string_view bytes :
         {BytesOf(data.reals), BytesOf(data.ints), BytesOf(data.bools), BytesOf(data.present)})
      parts += Digest(bytes);
    for (const std::vector<std::size_t>& lengths : data.lengths) parts += Digest(BytesOf(lengths));
  }
  return Digest(parts);
}

// A run that has used up its max_sweeps may go on with more.
std::string DigestOf(const EngineOptions& options) {
  return Digest(fmt::format("{} {} {} {} {}", static_cast<int>(options.algorithm), options.tolerance, options.sweeps,
                            options.seed, options.memory_budget));
}

std::string ModelShelf::KeyOf(std::span<const double> early) {
  if (problem_.empty()) problem_ = DigestOf(model_) + DigestOf(options_);
  const std::string key = Digest(problem_ + Digest(BytesOf(early)));
  return holds_journal_ ? Digest(Release() + key) : key;
}

std::vector<double> ModelShelf::Find(const std::string& key) {
  return CheckpointFile(options_.checkpoint, where_).Find(key);
}

void ModelShelf::Store(const std::string& key, std::span<const double> state) {
  CheckpointFile(options_.checkpoint, where_).Store(key, state);
}

std::unique_ptr<runtime::Shelf> ShelfOfJournal(const EngineOptions& options, const Snapshot& model, Location where) {
  if (options.checkpoint.empty()) return nullptr;
  return std::make_unique<ModelShelf>(options, model, /*holds_journal=*/true, where);
}

}  // namespace modelc::detail
