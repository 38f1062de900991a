#pragma once

// The model's source and the compiler's texts, with links between their lines.

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "modelc/runtime/errors.hpp"

namespace modelc::report {

class Listing {
 public:
  /// Shows this line of a file, if that can be read. Line zero stands for all of them.
  void Include(const std::string& path, int line);
  /// The anchor of a line that is shown, or else "".
  std::string AnchorOf(Location where) const;

  /// Up to `most_bytes` of text in which "// file:line" links to that line. If `links_back`, that line links here too,
  /// unless it has such a link already.
  std::string Text(std::string_view text, std::size_t most_bytes, bool links_back = false);
  /// The source. It comes last, when the links back are known.
  std::string Source() const;

 private:
  struct File {
    std::string path;
    std::vector<std::string> lines;
    std::set<int> shown;
  };

  std::string AnchorOf(std::string_view name, int line) const;

  std::vector<File> files_;
  std::set<std::string> linked_;  // Anchors of the source.
};

}  // namespace modelc::report
