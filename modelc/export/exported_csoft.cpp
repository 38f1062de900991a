#include "modelc/exported_csoft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "modelc/export/linked_programs.hpp"

namespace modelc::detail {

ExportedCsoft::ExportedCsoft(const Linked& linked, EngineOptions options, Location where)
    : linked_(&linked),
      options_(WithLinkedPrograms(linked, std::move(options), where)),
      program_(linked.model, options_) {}

std::vector<std::optional<csoft::Series>> ExportedCsoft::Run(const csoft::Inputs& inputs,
                                                             const std::vector<SeriesKey>& keys, Location where) {
  // An engine that has failed may be left wanting a program that is not here.
  if (std::exchange(unfinished_, true)) program_ = csoft::Program(linked_->model, options_);
  std::vector<csoft::Series> results = program_.Run(inputs);
  unfinished_ = false;
  if (!results.empty()) report_ = results.back().report;

  const auto refuse = [&](std::string_view name, const char* how) {
    throw ExportError(where,
                      fmt::format("{} was exported with other data, which {} infer({})", linked_->name, how, name),
                      "export it again, with data like this");
  };
  std::vector<std::optional<csoft::Series>> matched;
  auto next = results.begin();
  for (const SeriesKey& key : keys) {
    if (next != results.end() && SeriesKey::Of(*next) == key) {
      matched.emplace_back(std::move(*next++));
      continue;
    }
    // Of several calls from one place, there is no telling which is missing.
    if (key.rank == 0 || std::ranges::count(keys, key) > 1) refuse(key.name, "unlike this reaches");
    matched.emplace_back();
  }
  if (next != results.end()) refuse(next->name, "does not reach in the same way");
  return matched;
}

}  // namespace modelc::detail
