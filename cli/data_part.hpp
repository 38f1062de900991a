#pragma once

// Reads one rank's rows of a CSV file, and little else of it.

#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

#include "modelc/network/source.hpp"
#include "modelc/ranks.hpp"

namespace modelc::cli {

class SplitFile {
 public:
  /// Gzip and UTF-16 cannot be read from the middle, so each rank loads all of such a file. Throws FileError.
  explicit SplitFile(const std::string& path);

  const std::string& Name() const { return name_; }
  /// Enough of its start to hold the header, without any byte order mark.
  std::string_view Start() const { return network::WithoutByteOrderMark(start_); }

  struct Part {
    std::string text;
    std::int64_t lines_above = 0;  ///< In the parts of the lower ranks.
    std::string first_row;         ///< That of the whole file, unless this part has it.
  };
  /// Splits what follows `header`, which is a line of the start. Each part but the last ends with a row that is not
  /// empty, and the first has such a row if any does.
  Part Read(std::string_view header, const Ranks& ranks);

 private:
  std::string BytesAt(std::int64_t first, std::int64_t count);
  /// Where the first row ends that holds a value at or after `at`.
  std::int64_t EndOfRow(std::int64_t at, bool is_quoted);

  std::string name_;
  std::ifstream file_;
  std::optional<network::Source> whole_;
  std::int64_t size_ = 0;
  std::string start_;
};

}  // namespace modelc::cli
