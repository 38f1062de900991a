#pragma once

// The file in which long runs keep their states. docs/checkpoints.md gives its format.

#include <memory>
#include <span>
#include <string>
#include <utility>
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

/// The engine's checkpoint, for the runs of one model. It holds the file in memory only while it reads or writes it.
class ModelShelf : public runtime::Shelf {
 public:
  /// No other release can follow a journal, so a shelf that `holds_journal` has keys of its release.
  ModelShelf(const EngineOptions& options, const Snapshot& model, bool holds_journal, Location where)
      : Shelf(options.checkpoint_seconds),
        options_(options),
        model_(model),
        holds_journal_(holds_journal),
        where_(where) {}

  std::string KeyOf(std::span<const double> early) override;
  std::vector<double> Find(const std::string& key) override;
  void Store(const std::string& key, std::span<const double> state) override;

 private:
  const EngineOptions options_;
  const Snapshot& model_;
  bool holds_journal_;
  Location where_;
  std::string problem_;
};

/// Null if the engine has no checkpoint.
std::unique_ptr<runtime::Shelf> ShelfOfJournal(const EngineOptions& options, const Snapshot& model, Location where);

/// While it lives, the iterations on this thread use it.
class Checkpointing final : public ModelShelf {
 public:
  Checkpointing(const EngineOptions& options, const Snapshot& model, bool holds_journal, Location where)
      : ModelShelf(options, model, holds_journal, where), outer_(std::exchange(Current(), this)) {}
  ~Checkpointing() override { Current() = outer_; }

 private:
  Shelf* outer_;
};

}  // namespace modelc::detail
