#include "modelc/report/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

#include "modelc/engine/files.hpp"
#include "modelc/report/html.hpp"

namespace modelc::report {
namespace {

constexpr int kMostLines = 2000;
constexpr std::size_t kLongestLine = 400;

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream in{std::string(text)};
  for (std::string line; std::getline(in, line);) {
    std::erase(line, '\r');
    std::ranges::replace(line, '\t', ' ');
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

void Listing::Include(const std::string& path, int line) {
  auto file = std::ranges::find(files_, path, &File::path);
  if (file == files_.end()) {
    std::error_code ignored;
    const bool is_plain = std::filesystem::is_regular_file(path, ignored);
    file = files_.insert(file, {path, LinesOf(is_plain ? detail::ReadFile(path).value_or("") : "")});
  }
  const int count = static_cast<int>(file->lines.size());
  if (line > 0 && line <= count) file->shown.insert(line);
  for (int each = 1; line == 0 && each <= std::min(count, kMostLines); ++each) file->shown.insert(each);
}

std::string Listing::AnchorOf(Location where) const { return AnchorOf(where.file, where.line); }

std::string Listing::AnchorOf(std::string_view name, int line) const {
  for (std::size_t id = 0; id < files_.size(); ++id) {
    const File& file = files_[id];
    const bool is_named = file.path == name || file.path.ends_with(fmt::format("/{}", name));
    if (is_named && file.shown.contains(line)) return fmt::format("f{}-{}", id, line);
  }
  return "";
}

std::string Listing::Text(std::string_view text, std::size_t most_bytes, bool links_back) {
  const std::size_t kept = text.size() <= most_bytes ? text.size() : text.rfind('\n', most_bytes) + 1;
  std::string html = "<pre>";
  for (const std::string& line : LinesOf(text.substr(0, kept))) {
    const std::size_t comment = std::min(line.rfind("// "), line.size());
    const std::size_t colon = line.find(':', comment);
    std::string anchor;
    if (int number = 0; colon != std::string::npos) {
      std::from_chars(line.data() + colon + 1, line.data() + line.size(), number);
      anchor = AnchorOf(line.substr(comment + 3, colon - comment - 3), number);
    }
    const std::string rest = Escaped(Shortened(line.substr(comment), kLongestLine));
    html += Escaped(Shortened(line.substr(0, comment), kLongestLine));
    if (anchor.empty()) {
      html += rest + '\n';
    } else {
      const bool is_first = links_back && linked_.insert(anchor).second;
      html += fmt::format("<a href=\"#{}\"{}>{}</a>\n", anchor, is_first ? " id=\"code-" + anchor + '"' : "", rest);
    }
  }
  const auto left_out = std::ranges::count(text.substr(kept), '\n');
  return html + "</pre>\n" + (kept < text.size() ? Note(fmt::format("{} more lines are left out.", left_out)) : "");
}

std::string Listing::Source() const {
  std::string html;
  for (const File& file : files_) {
    if (file.shown.empty()) continue;
    html += fmt::format("<h3>{}</h3><pre>", Escaped(std::filesystem::path(file.path).filename().native()));
    for (const int line : file.shown) {
      const std::string anchor = AnchorOf(file.path, line);
      html += fmt::format("<span id=\"{}\"><small>{:4}</small>  {}{}</span>\n", anchor, line,
                          Escaped(Shortened(file.lines[line - 1], kLongestLine)),
                          linked_.contains(anchor) ? "  <a href=\"#code-" + anchor + "\">→ code</a>" : "");
    }
    html += "</pre>\n";
  }
  return html;
}

}  // namespace modelc::report
