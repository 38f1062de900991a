#pragma once

// What the source that `InferenceEngine::Export` writes is built on. Users never name anything here.

#include <memory>
#include <span>
#include <string_view>

#include "modelc/inference_engine.hpp"

namespace modelc::detail {

/// Changes whenever exported source of before would no longer compile.
inline constexpr int kExportFormat = 1;

struct LinkedProgram {
  std::string_view digest;  ///< Of its source.
  const void* entry;
};

/// The constants of an exported source file.
struct Linked {
  std::string_view name;
  std::string_view release;
  std::string_view model;
  std::string_view rooms;
  std::span<const LinkedProgram> programs;
  Algorithm algorithm;
  int lanes;
  bool fuse;
};

/// A model of the Variable API, restored from exported source. Inputs and outputs go by their positions.
class ExportedModel {
 public:
  /// Throws ExportError if the source is from another release.
  ExportedModel(const Linked& linked, EngineOptions options, Location where);
  ExportedModel(ExportedModel&& other) noexcept;
  ExportedModel& operator=(ExportedModel&& other) noexcept;
  ~ExportedModel();

  const Handle& Input(int position) const;
  void Resize(int position, int size, Location where);
  /// Comes after the inputs are set, and before the outputs are read. Sizes the ranges that follow the inputs.
  void Begin(Location where);
  double LogEvidence(Location where);
  const Handle& Output(int position) const;
  /// Outputs that are computed together share a number. The first ones find the evidence.
  InferenceEngine& Engine(int number);
  const InferenceReport& Report() const;
  /// Comes after the last output is read.
  void End();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace modelc::detail
