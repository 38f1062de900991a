#include "cli/directives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "cli/option_names.hpp"
#include "csv/rows.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {
namespace {

/// Those after "// modelc:", up to any further comment. Commas part them as spaces do. Other lines have none.
std::vector<std::string> WordsOfDirective(std::string_view line) {
  for (const std::string_view start : {"//", "modelc:"}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(start)) return {};
    line.remove_prefix(start.size());
  }
  std::string text(line.substr(0, line.find("//")));
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

/// Reads "truth[item][]". Returns whether it has that form.
bool AddShown(std::string_view word, Directives& directives) {
  const std::string_view name = word.substr(0, word.find('['));
  std::vector<std::string>& labels = directives.shown[std::string(name)];
  labels.clear();
  for (word.remove_prefix(name.size()); !word.empty(); word.remove_prefix(labels.back().size() + 2)) {
    if (word[0] != '[' || word.find(']') == std::string_view::npos) return false;
    labels.emplace_back(word.substr(1, word.find(']') - 1));
  }
  return !name.empty();
}

bool Add(const std::string& keyword, const std::vector<std::string>& words, Directives& directives) {
  if (words.empty()) return false;
  if (keyword == "names" || keyword == "unsaved-names") {
    directives.numberings.push_back({.parameters = words, .is_saved = keyword == "names"});
    return true;
  }
  if (keyword == "show")
    return std::ranges::all_of(words, [&](const auto& word) { return AddShown(word, directives); });
  const auto* named = std::ranges::find(kAlgorithmNames, words[0], &AlgorithmName::option);
  if ((keyword != "algorithm" && keyword != "predict-algorithm") || named == kAlgorithmNames.end()) return false;
  const bool widen = words == std::vector<std::string>{"vmp", "widened"};
  (keyword == "algorithm" ? directives.algorithm : directives.predicting_algorithm) = {named->algorithm, widen};
  return words.size() == 1 || widen;
}

}  // namespace

Directives ReadDirectives(const std::string& file) {
  Directives directives;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return directives;
  const std::string source = detail::ReadFile(file).value_or("");
  for (const csv::Line& line : csv::SplitLines(network::WithoutByteOrderMark(source))) {
    std::vector<std::string> words = WordsOfDirective(line.text);
    if (words.empty()) continue;
    const std::string keyword = words[0];
    // Any other first word makes the line a plain comment.
    if (keyword != "show" && !keyword.ends_with("names") && !keyword.ends_with("algorithm")) continue;
    words.erase(words.begin());
    if (Add(keyword, words, directives)) continue;
    throw FileError(
        {},
        fmt::format("{}:{}: {} is no directive", file, line.number,
                    network::Quoted(line.text.substr(0, line.text.find_first_of("\r\n")))),
        "write 'names A B', 'unsaved-names A B', 'show RESULT[A][]', 'algorithm ep' or 'predict-algorithm ep'");
  }
  return directives;
}

}  // namespace modelc::cli
