#include "cli/directives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "cli/option_names.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/network/names.hpp"

namespace modelc::cli {
namespace {

/// Reads "truth[item][]". Returns whether it has that form.
bool AddShown(std::string_view word, Directives& directives) {
  const std::string_view name = word.substr(0, word.find('['));
  std::vector<std::string>& labels = directives.shown[std::string(name)];
  labels.clear();
  for (word.remove_prefix(name.size()); !word.empty(); word.remove_prefix(labels.back().size() + 2)) {
    if (word[0] != '[' || word.find(']') == std::string_view::npos) return false;
    labels.emplace_back(word.substr(1, word.find(']') - 1));
  }
  return true;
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
  (keyword == "algorithm" ? directives.algorithm : directives.predicting_algorithm) = named->algorithm;
  return words.size() == 1;
}

}  // namespace

Directives ReadDirectives(const std::string& file) {
  constexpr std::string_view kStart = "// modelc: ";
  Directives directives;
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return directives;
  std::istringstream source(detail::ReadFile(file).value_or(""));
  std::string line;
  for (int number = 1; std::getline(source, line); ++number) {
    if (!line.starts_with(kStart)) continue;
    std::istringstream rest(line.substr(kStart.size()));
    std::string keyword;
    rest >> keyword;
    // Any other first word makes the line a plain comment.
    if (keyword != "show" && !keyword.ends_with("names") && !keyword.ends_with("algorithm")) continue;
    if (Add(keyword, {std::istream_iterator<std::string>(rest), {}}, directives)) continue;
    throw FileError(
        {}, fmt::format("{}:{}: {} is no directive", file, number, network::Quoted(line)),
        "write 'names A B', 'unsaved-names A B', 'show RESULT[A][]', 'algorithm ep' or 'predict-algorithm ep'");
  }
  return directives;
}

}  // namespace modelc::cli
