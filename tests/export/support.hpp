#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <modelc/modelc.hpp>

#include "scratch.hpp"

namespace modelc::testing {

/// While it lasts there is no compiler, and no cache may be made.
class NoCompiler {
 public:
  NoCompiler() = default;
  NoCompiler(const NoCompiler&) = delete;
  NoCompiler& operator=(const NoCompiler&) = delete;
  ~NoCompiler() { CHECK(!std::filesystem::exists(scratch / "cache")); }

  Scratch scratch;

 private:
  ScopedVariable path_{"PATH", scratch / "nothing"};
  ScopedVariable compiler_{"MODELC_CXX", scratch / "nothing"};
  ScopedVariable cache_{"MODELC_CACHE_DIR", scratch / "cache"};
};

inline doctest::Approx Near(double value, double tolerance = 1e-9) { return doctest::Approx(value).epsilon(tolerance); }

inline void CheckMoments(const Gaussian& got, double mean, double variance) {
  CHECK(got.Mean() == Near(mean));
  CHECK(got.Variance() == Near(variance));
}

}  // namespace modelc::testing
