#pragma once

// Rows of fields from CSV text, each with the number of its line. libcsv parses all but the plainest lines.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace modelc::csv {

/// A fault in an input file. `line` is zero if it is in the file as a whole.
struct InputError : std::runtime_error {
  InputError(int line_number, const std::string& why, const std::string& remedy)
      : std::runtime_error("error: " + why + "\nfix: " + remedy), line(line_number), cause(why), fix(remedy) {}

  int line;
  std::string cause;
  std::string fix;
};

struct Line {
  int number;
  std::string_view text;  ///< With its ending: LF, CR LF or CR.
};

struct Row {
  int line;  ///< The first, if a quoted field holds line breaks.
  std::vector<std::string> fields;
};

/// A row whose fields last only until the next is read.
struct RowView {
  int line = 0;
  std::vector<std::string_view> fields;
  int blank_lines_above = 0;
};

enum class Quotes : std::uint8_t {
  kStrict,   ///< A quote that is out of place or never closed throws InputError, since it could swallow rows.
  kLenient,  ///< It is read as text.
};

/// Up to `most` lines from the start.
std::vector<Line> SplitLines(std::string_view text, std::size_t most = SIZE_MAX);

/// Calls `visit` for each row. Blank lines are not rows.
void ForEachRowView(std::string_view text, int first_line, char separator, Quotes quotes,
                    const std::function<void(const RowView&)>& visit);
/// The same with copies of the fields, for consecutive lines of one text.
void ForEachRow(std::span<const Line> lines, char separator, Quotes quotes, const std::function<void(Row&)>& visit);

}  // namespace modelc::csv
