#pragma once

// The lines "// modelc: ..." of a model's file, which say how its data and its results are named.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "modelc/inference_engine.hpp"

namespace modelc::cli {

/// Integer parameters whose values are names with one numbering.
struct Numbering {
  std::vector<std::string> parameters;
  std::vector<std::string> names = {};  // NOLINT(readability-redundant-member-init): those that come first.
  bool is_saved = true;

  bool Holds(const std::string& parameter) const { return std::ranges::count(parameters, parameter) > 0; }
};

/// What the line `algorithm` or `predict-algorithm` asks for.
struct Method {
  Algorithm algorithm = Algorithm::kAutomatic;
  bool widen = false;
};

struct Directives {
  std::vector<Numbering> numberings;
  /// For each result that is printed: the parameter that names each of its indices, or "".
  std::map<std::string, std::vector<std::string>> shown;
  Method algorithm;
  Method predicting_algorithm;
};

/// A file that cannot be read has none. Throws FileError for one that makes no sense.
Directives ReadDirectives(const std::string& file);

}  // namespace modelc::cli
