#include "cli/data_part.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "modelc/network/names.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc::cli {
namespace {

constexpr std::int64_t kBlock = 1 << 20;

/// The sum of the numbers of the lower ranks.
std::int64_t SumBelow(const Ranks& ranks, std::int64_t own) {
  const std::vector<std::int64_t> all = detail::ValuesOfAll(ranks, own);
  return std::reduce(all.begin(), all.begin() + ranks.Rank());
}

std::int64_t CountLines(std::string_view text) {
  std::int64_t count = std::ranges::count(text, '\n');
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string_view::npos;)
    count += text.substr(++at).starts_with('\n') ? 0 : 1;
  return count;
}

}  // namespace

SplitFile::SplitFile(const std::string& path) : name_(network::Printable(path)), file_(path, std::ios::binary) {
  if (file_) {
    size_ = static_cast<std::int64_t>(std::filesystem::file_size(path));
    start_ = BytesAt(0, kBlock);
  }
  // Text with no zero byte is neither of those. Source also says what is wrong with a file that is no text at all.
  if (start_.empty() || start_.starts_with("\x1f\x8b") || start_.find('\0') != std::string::npos) {
    size_ = std::ssize(whole_.emplace(path, Location()).Bytes());
    start_ = BytesAt(0, kBlock);
  }
}

std::string SplitFile::BytesAt(std::int64_t first, std::int64_t count) {
  count = std::min(count, size_ - first);
  if (whole_) return std::string(whole_->Bytes().substr(first, count));
  std::string bytes(count, '\0');
  if (!file_.seekg(first).read(bytes.data(), count))
    throw FileError({}, name_ + ": cannot read all of the file", "leave it as it is while the ranks read it");
  return bytes;
}

std::int64_t SplitFile::EndOfRow(std::int64_t at, bool is_quoted) {
  constexpr std::string_view kNoValue = ",;|\t\r\n \"";
  constexpr std::int64_t kFewRows = 4096;
  for (bool has_value = false; at < size_;) {
    for (const char byte : BytesAt(at, kFewRows)) {
      ++at;
      is_quoted ^= byte == '"';
      has_value |= kNoValue.find(byte) == std::string_view::npos;
      if (has_value && !is_quoted && (byte == '\n' || (byte == '\r' && BytesAt(at, 1) != "\n"))) return at;
    }
  }
  return size_;
}

SplitFile::Part SplitFile::Read(std::string_view header, const Ranks& ranks) {
  const std::vector<std::int64_t> sizes = detail::ValuesOfAll(ranks, size_);
  if (std::ranges::count(sizes, size_) < ranks.Count())
    throw FileError({}, name_ + " is not the same file on every rank", "give all the ranks the whole of one file");

  // A line break is inside a cell if an odd number of quotation marks come before it.
  const std::int64_t body = header.data() + header.size() - start_.data();
  const auto [offset, count] = ranks.ShareOf(size_ - body);
  std::int64_t quotes = 0;
  for (std::int64_t done = 0; done < count; done += kBlock)
    quotes += std::ranges::count(BytesAt(body + offset + done, std::min(kBlock, count - done)), '"');
  const bool is_quoted = SumBelow(ranks, quotes) % 2 != 0;
  const std::int64_t first = ranks.Rank() == 0 ? body : EndOfRow(body + offset, is_quoted);
  std::vector<std::int64_t> starts = detail::ValuesOfAll(ranks, first);
  starts.push_back(size_);

  Part part{.text = BytesAt(first, starts[ranks.Rank() + 1] - first)};
  if (part.text.find('\0') != std::string::npos)
    throw FileError({}, name_ + ": the file is not UTF-8 text: it holds zero bytes", "save it as UTF-8 text");
  part.lines_above = SumBelow(ranks, CountLines(part.text));
  if (ranks.Rank() > 0) part.first_row = BytesAt(body, EndOfRow(body, /*is_quoted=*/false) - body);
  return part;
}

}  // namespace modelc::cli
