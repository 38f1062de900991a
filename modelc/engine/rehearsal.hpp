#pragma once

#include "modelc/engine/catalogue.hpp"

namespace modelc::detail {

class Session;

/// An engine with this catalogue checks its data and chooses its algorithms, but compiles and runs nothing. Every
/// posterior that it returns is a placeholder.
class Rehearsal : public Catalogue {
 public:
  /// A question would start with the session's program for this target. Throws what generating that throws.
  virtual void Note(const Session& session, const ir::Target& target) = 0;
};

}  // namespace modelc::detail
