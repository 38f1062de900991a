#include "modelc/network/source.hpp"

#include <fmt/core.h>
#include <unicode/unistr.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <memory>
#include <system_error>

#include "modelc/network/limits.hpp"
#include "modelc/network/names.hpp"

namespace modelc::network {

std::optional<Word> TakeWord(Word& rest) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  const std::string_view text = rest.text;
  const auto first = std::ranges::find_if_not(text, is_space);
  const auto last = std::find_if(first, text.end(), is_space);
  const Word word{{first, last}, rest.at + (first - text.begin())};
  rest = {{last, text.end()}, word.at + word.text.size()};
  return word.text.empty() ? std::nullopt : std::optional(word);
}

std::optional<double> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    const bool tiny =
        text.find('-', 1) != std::string_view::npos || text.starts_with("0.0") || text.starts_with("-0.0");
    return std::copysign(tiny ? 0 : HUGE_VAL, text.starts_with('-') ? -1 : 1);
  }
  return number;
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\ufeff";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

Source::Source(const std::filesystem::path& path, Location where) : name_(Printable(path.string())), where_(where) {
  Load(path);
  if (Word text = Text(); !TakeWord(text)) Fail("the file is empty", "save or download it again");
}

void Source::Load(const std::filesystem::path& path) {
  const auto fail_to_read = [&] {
    Fail("cannot read the file: " + std::generic_category().message(errno), "give the path of a readable file");
  };
  const auto require_small = [&](std::size_t size) {
    if (size <= kMostBytes) return;
    Fail(fmt::format("the file holds more than the limit of {} MiB", kMostBytes >> 20), "split it, or leave part out");
  };
  const auto require_text = [&](std::string_view part) {
    if (part.find('\0') == std::string_view::npos) return;
    Fail("the file is not UTF-8 text: it holds zero bytes, as archives, workbooks and unmarked UTF-16 do",
         "save it as UTF-8 text, plain or gzipped");
  };
  // zlib passes a file that is not gzipped through as it is.
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) fail_to_read();
  std::error_code no_size;
  if (const std::size_t size = std::filesystem::file_size(path, no_size); !no_size) {
    require_small(size);
    bytes_.reserve(size);
  }
  const auto is_utf16 = [&] { return bytes_.starts_with("\xff\xfe") || bytes_.starts_with("\xfe\xff"); };

  std::array<char, 1 << 16> block;
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    const std::string_view part(block.data(), count);
    require_small(bytes_.size() + part.size());
    bytes_ += part;
    if (!is_utf16()) require_text(part);
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) fail_to_read();
  if (status == Z_BUF_ERROR) Fail(bytes_.size(), "the gzip data is cut short", "download or compress the file again");
  if (status != Z_OK) Fail("the gzip data is damaged", "download or compress the file again");
  if (is_utf16()) {
    const icu::UnicodeString text(bytes_.data(), static_cast<int>(bytes_.size()), "UTF-16");
    bytes_.clear();
    require_text(text.toUTF8String(bytes_));
  }
}

int Source::LineAt(std::size_t at) const {
  int line = 1;
  // The last byte is not counted, so that the end of the file is on its last line.
  for (std::size_t i = 0, passed = 0; i + 1 < bytes_.size() && passed < at; ++i) {
    if (bytes_[i] == '\n' || (bytes_[i] == '\r' && bytes_[i + 1] != '\n')) ++line;
    passed += latin1_ && static_cast<unsigned char>(bytes_[i]) >= 0x80 ? 2 : 1;
  }
  return line;
}

void Source::Fail(std::size_t at, const std::string& cause, const std::string& fix) const {
  throw FileError(where_, fmt::format("{}:{}: {}", name_, LineAt(at), cause), fix);
}

void Source::Fail(const std::string& cause, const std::string& fix) const {
  throw FileError(where_, fmt::format("{}: {}", name_, cause), fix);
}

void Source::RequireAtMost(std::size_t at, std::size_t count, std::size_t limit, std::string_view what) const {
  if (count <= limit) return;
  Fail(at, fmt::format("there are more than the limit of {} {}", limit, what),
       "check the file here, or make the network smaller");
}

double Source::Weight(Word word) const {
  const std::optional<double> weight = ParseNumber(word.text);
  if (!weight) Fail(word.at, Quoted(word.text) + " is not a number", "write numbers such as 0.25 or 1e-6");
  if (!std::isfinite(*weight) || *weight < 0) {
    Fail(word.at, fmt::format("the entry {} is {}", Quoted(word.text), *weight < 0 ? "negative" : "not finite"),
         "write a finite probability or weight of at least zero, not its logarithm");
  }
  return std::abs(*weight);  // Never -0.
}

std::size_t Source::Count(Word word, std::string_view what) const {
  std::size_t count = 0;
  const auto [end, error] = std::from_chars(word.text.data(), word.text.data() + word.text.size(), count);
  if (error != std::errc() || end != word.text.data() + word.text.size()) {
    Fail(word.at, fmt::format("expected {}, but found {}", what, Quoted(word.text)),
         "write a whole number here, and check the counts before it");
  }
  return count;
}

}  // namespace modelc::network
