#pragma once

// Models of the Variable API as bytes.

#include <string>
#include <string_view>
#include <vector>

#include "modelc/model/model.hpp"

namespace modelc::detail {

/// Some models, with the ways in and out of them.
struct ModelImage {
  /// A whole variable, or else a range.
  struct Input {
    Handle variable;
    RangePtr range;
  };

  std::vector<Input> inputs;
  /// Each is a variable or a fixed part of one, and has one anchor. Once loaded, only these have marginals.
  std::vector<Handle> outputs;

  /// One output of each model that has statements.
  std::vector<Handle> OneOfEachModel() const;
};

/// Throws ExportError for what bytes cannot hold. Locations lose their folders.
std::string SaveImage(ModelImage image, bool with_inputs_values, Location where);
ModelImage LoadImage(std::string_view bytes);

}  // namespace modelc::detail
