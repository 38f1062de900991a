#pragma once

#include "modelc/transforms/compile.hpp"

namespace modelc::detail {

/// A fixed set of programs, which an engine uses in place of the compiler and the cache.
class Catalogue {
 public:
  virtual ~Catalogue() = default;

  /// Raises the capacities of the graph's integers to those that a program has, if any has room for them.
  virtual void Widen(ir::FactorGraph& graph) = 0;
  /// The ProgramInterface that was compiled from this text. Throws ExportError if there is none.
  virtual const void* Find(const ir::GeneratedSource& source, Location where) = 0;
};

}  // namespace modelc::detail
