#pragma once

// The report: one HTML page with no script, which fetches nothing. docs/report.md describes it.

#include <string>
#include <vector>

#include "modelc/inference_engine.hpp"
#include "modelc/report/diagram.hpp"
#include "modelc/report/plots.hpp"

namespace modelc::report {

/// How some of the answers were found.
struct Method {
  std::string title;
  InferenceReport report;
  Diagram diagram;
  std::vector<PassDump> passes;
  std::string generated;
  std::vector<double> changes;                             ///< The greatest of any belief, in each sweep.
  std::vector<std::pair<std::string, std::string>> facts;  ///< Besides those of the report.
};

/// That of the engine's latest question.
Method MethodOf(const InferenceEngine& engine);

struct Page {
  std::string title;
  std::vector<Quantity> quantities;
  std::vector<Method> methods;
  /// Source files to show in full. Of any other that a diagram mentions, only those lines are shown.
  std::vector<std::string> files;
  std::vector<std::string> notes;

  /// Links each variable of the diagrams to the quantity of its name, if just one has that.
  void LinkByName();
  std::string Html() const;
};

}  // namespace modelc::report
