#pragma once

#include <memory>
#include <vector>

#include "modelc/inference_engine.hpp"

namespace modelc {

/// A particle filter for a model of one step, which takes its observations one step at a time in bounded memory.
class StreamingFilter : private InferenceEngine {
 public:
  /// The first step draws `before` from its definition. Each later one starts with what `after` was.
  struct State {
    AnyVariable before;
    AnyVariable after;
  };

  explicit StreamingFilter(const std::vector<State>& states, EngineOptions options = {},
                           Location where = std::source_location::current());
  StreamingFilter(StreamingFilter&& other) noexcept;
  StreamingFilter& operator=(StreamingFilter&& other) noexcept;
  ~StreamingFilter();

  /// Takes in what is observed now. If it throws, for bad data or data that no particle explains, nothing has changed.
  void Step(Location where = std::source_location::current());

  // These answer for the latest step, given all the steps so far.
  using InferenceEngine::Draws;
  using InferenceEngine::Infer;
  using InferenceEngine::LogEvidence;
  using InferenceEngine::Report;

 private:
  struct Progress;

  std::unique_ptr<Progress> progress_;
};

}  // namespace modelc
