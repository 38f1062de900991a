#include "csv/rows.hpp"

#include <csv.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace modelc::csv {
namespace {

bool IsSpace(char c) { return c == ' ' || c == '\t'; }

/// The first separator, quotation mark or line ending, or else `end`. It tests eight bytes at a time.
const char* FindMark(const char* at, const char* end, char separator) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    // Taking one from a zero byte sets its top bit. The borrow can flag only later bytes.
    const auto flag = [&](char mark) { return ((word ^ (kOnes * mark)) - kOnes) & ~word & (kOnes << 7); };
    if (const std::uint64_t flags = flag(separator) | flag('"') | flag('\n') | flag('\r')) {
      return at + std::countr_zero(flags) / 8;
    }
  }
  return std::find_if(at, end, [&](char c) { return c == separator || c == '"' || c == '\n' || c == '\r'; });
}

/// The start of the line after the one that holds `at`.
const char* NextLine(const char* at, const char* end) {
  while ((at = FindMark(at, end, '\n')) != end && *at == '"') ++at;
  return at == end ? end : at + (*at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
}

/// Reads any row, with libcsv.
class Parser {
 public:
  Parser(char separator, Quotes quotes) {
    csv_init(&parser_, quotes == Quotes::kStrict ? CSV_STRICT | CSV_STRICT_FINI : 0);
    csv_set_delim(&parser_, separator);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  /// Reads the row at `at`, and moves that and `line` past it.
  void Read(const char*& at, const char* end, int& line, RowView& row) {
    bytes_.clear();
    ends_.clear();
    for (complete_ = false; !complete_ && at != end; ++line) {
      const std::size_t size = NextLine(at, end) - at;
      Require(csv_parse(&parser_, at, size, EndField, EndRow, this) == size, row);
      at += size;
    }
    if (!complete_) Require(csv_fini(&parser_, EndField, EndRow, this) == 0, row);
    row.fields.clear();
    for (std::size_t start = 0; const std::size_t stop : ends_) {
      row.fields.emplace_back(bytes_.data() + start, stop - start);
      start = stop;
    }
  }

 private:
  static void EndField(void* bytes, std::size_t size, void* self) {
    auto& rows = *static_cast<Parser*>(self);
    rows.ends_.push_back(rows.bytes_.append(static_cast<const char*>(bytes), size).size());
  }
  static void EndRow(int /*ending*/, void* self) { static_cast<Parser*>(self)->complete_ = true; }

  static void Require(bool parsed, const RowView& row) {
    if (parsed) return;
    throw InputError(row.line, "a quotation mark is out of place or never closed",
                     "enclose the whole field in quotation marks, and double any inside it");
  }

  csv_parser parser_{};
  std::string bytes_;  // The fields, end to end.
  std::vector<std::size_t> ends_;
  bool complete_ = false;
};

/// Cuts a line at its separators. Returns where it ends, or null if a quotation mark does more than enclose a field.
const char* CutPlainLine(const char* at, const char* end, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  for (const char* mark = nullptr;; at = mark + 1) {
    const char* stop = mark = FindMark(at, end, separator);
    if (mark != end && *mark == '"') {
      if (mark != at++) return nullptr;
      stop = FindMark(at, end, '"');
      if (stop == end || *stop != '"') return nullptr;
      mark = stop + 1;
      if (mark != end && *mark != separator && *mark != '\n' && *mark != '\r') return nullptr;
    } else {
      while (at != stop && IsSpace(*at)) ++at;
      while (at != stop && IsSpace(stop[-1])) --stop;
    }
    fields.emplace_back(at, stop - at);
    if (mark == end || *mark != separator) return mark;
  }
}

}  // namespace

std::vector<Line> SplitLines(std::string_view text, std::size_t most) {
  std::vector<Line> lines;
  while (!text.empty() && lines.size() < most) {
    const std::size_t length = NextLine(text.data(), text.data() + text.size()) - text.data();
    lines.push_back({static_cast<int>(lines.size()) + 1, text.substr(0, length)});
    text.remove_prefix(length);
  }
  return lines;
}

void ForEachRowView(std::string_view text, int first_line, char separator, Quotes quotes,
                    const std::function<void(const RowView&)>& visit) {
  Parser parser(separator, quotes);
  RowView row;
  const char* end = text.data() + text.size();
  int line = first_line;
  for (const char* at = text.data(); at != end;) {
    row.line = line;
    // Most lines of a large file have nothing to parse, and libcsv would copy them byte by byte.
    if (const char* ending = CutPlainLine(at, end, separator, row.fields)) {
      const bool blank = row.fields.size() == 1 && row.fields[0].empty() && *at != '"';
      at = NextLine(ending, end);
      ++line;
      if (blank) {
        ++row.blank_lines_above;
        continue;
      }
    } else {
      parser.Read(at, end, line, row);
    }
    visit(row);
    row.blank_lines_above = 0;
  }
}

void ForEachRow(std::span<const Line> lines, char separator, Quotes quotes, const std::function<void(Row&)>& visit) {
  if (lines.empty()) return;
  const std::string_view text(lines.front().text.begin(), lines.back().text.end());
  ForEachRowView(text, lines.front().number, separator, quotes, [&](const RowView& view) {
    Row row{view.line, {view.fields.begin(), view.fields.end()}};
    visit(row);
  });
}

}  // namespace modelc::csv
