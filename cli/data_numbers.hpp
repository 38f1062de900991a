#pragma once

// The numbers of one file, as its author's locale writes them.

#include <optional>
#include <string>
#include <string_view>

namespace modelc::cli {

class NumberReader {
 public:
  /// With a `decimal_mark`, the other of '.' and ',' may group thousands. With zero, each cell may have either as its
  /// decimal mark, and the caller checks that they agree.
  explicit NumberReader(char decimal_mark) : decimal_mark_(decimal_mark) {}

  std::optional<double> Read(std::string_view cell);

  /// How one decimal mark has been used.
  struct Use {
    std::string first;  ///< Empty if it has not.
    int line = 0;
    bool certain = false;  ///< In some cell it cannot be grouping thousands.
  };
  Use point;
  Use comma;
  int line = 0;  ///< That of the cells being read.

 private:
  std::optional<double> ReadRespelt(std::string_view cell);
  void Record(Use& use, char mark, std::string_view number) const;

  char decimal_mark_;
};

/// Whether the text is a number only if it has separators of thousands.
bool HasThousands(std::string_view text);
/// Whether its point or comma could separate thousands.
bool MayHaveThousands(std::string_view text);

}  // namespace modelc::cli
