#pragma once

#include <array>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "modelc/export/rooms.hpp"
#include "modelc/inference_engine.hpp"

namespace modelc::detail {

/// The widths that exported source chooses from, by its compiler and the instructions that it is compiled for.
inline constexpr std::array kExportedLanes{16, 8, 4, 2};

/// Every program that some questions may need.
struct Repertoire {
  struct Program {
    std::string text;
    std::set<int> lanes;  ///< The widths that use it.
  };

  EngineOptions options;
  std::vector<int> lanes;
  std::vector<Program> programs;
  std::vector<Room> rooms;
};

/// Puts questions to engines that have these options. It may watch the repertoire grow.
using Questions = std::function<void(const EngineOptions&, const Repertoire&)>;

/// `states` is as in ExportOptions.
Repertoire Rehearse(const EngineOptions& options, int states, const Questions& ask, Location where);

}  // namespace modelc::detail
