// Reads what a report shows out of an engine.

#include "modelc/report/page.hpp"

namespace modelc {

report::Method report::MethodOf(const InferenceEngine& engine) {
  return {.report = engine.Report(), .passes = engine.Passes(), .generated = engine.GeneratedSource()};
}

}  // namespace modelc
