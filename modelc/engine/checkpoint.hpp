#pragma once

// The file in which long runs keep their states. docs/checkpoints.md gives its format.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "modelc/inference_engine.hpp"
#include "modelc/model/snapshot.hpp"
#include "modelc/runtime/bookmark.hpp"

namespace modelc::detail {

/// The latest few states, each under the digest of its problem.
class CheckpointFile {
 public:
  /// Reads the file, if there is one. Throws FileError if it is no checkpoint, is damaged or is from a newer release,
  /// or if its folder cannot be written to.
  CheckpointFile(std::string path, Location where);

  /// Empty if there is none.
  std::vector<double> Find(const std::string& key) const;
  /// Replaces the file atomically.
  void Store(const std::string& key, std::span<const double> state);

 private:
  void Read();
  /// Each with its key and its count, oldest first.
  std::vector<std::string_view> Entries() const;

  std::string path_;
  Location where_;
  std::string bytes_;  // Without the checksum.
};

/// Of the statements, the sizes and the data.
std::string DigestOf(const Snapshot& model);
/// Of the options that bear on an answer.
std::string DigestOf(const EngineOptions& options);

/// While it lives, the iterations on this thread use the engine's checkpoint. It reads nothing until one of them asks.
class Checkpointing final : public runtime::Shelf {
 public:
  Checkpointing(const EngineOptions& options, const Snapshot& model, Location where);
  ~Checkpointing() override;

  std::string KeyOf(std::span<const double> early) override;
  std::vector<double> Find(const std::string& key) override { return file_->Find(key); }
  void Store(const std::string& key, std::span<const double> state) override { file_->Store(key, state); }

 private:
  const EngineOptions& options_;
  const Snapshot& model_;
  Location where_;
  Shelf* outer_;
  std::optional<CheckpointFile> file_;
  std::string problem_;
};

}  // namespace modelc::detail
