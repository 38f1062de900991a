#pragma once

// What `InferenceEngine::Export` writes. docs/export.md has examples.

#include <string>
#include <utility>
#include <vector>

#include "modelc/inference_engine.hpp"

namespace modelc {

/// A field of an exported model's inputs: an observed variable or array, or the size of a range.
struct ExportInput {
  ExportInput(std::string field, const AnyVariable& observed) : name(std::move(field)), variable(observed.handle) {}
  ExportInput(std::string field, const Range& sized) : name(std::move(field)), range(sized.Node()) {}

  std::string name;
  detail::Handle variable;
  detail::RangePtr range;
};

/// A field of its posteriors.
struct ExportOutput {
  std::string name;
  AnyVariable variable;
};

struct ExportOptions {
  std::string name;  ///< Of the class, with any namespaces: "league::Ratings".
  std::string path;  ///< The files are this with ".hpp" and with ".cpp".
  /// Data that is not listed keeps the values that it has now.
  std::vector<ExportInput> inputs = {};    // NOLINT(readability-redundant-member-init)
  std::vector<ExportOutput> outputs = {};  // NOLINT(readability-redundant-member-init)
  bool evidence = false;                   ///< Adds the field `log_evidence`.
  /// Makes room for this many states of each random integer, for data that needs more than the present data does.
  int states = 0;
};

}  // namespace modelc
