#include "modelc/exported_csoft.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "modelc/export/linked_programs.hpp"

namespace modelc::detail {
namespace {

std::ptrdiff_t CountOf(const csoft::Series& series) {
  return std::visit([](const auto& all) { return std::ssize(all); }, series.posteriors);
}

/// Whether the later series goes on through the same loops, and does not start them again.
bool Continues(const csoft::Series& earlier, const csoft::Series& later) {
  const std::size_t rank = later.names.size();
  if (rank == 0 || later.indices.empty()) return false;
  if (earlier.indices.empty()) return CountOf(earlier) <= later.indices[0];
  return std::ranges::lexicographical_compare(std::span(earlier.indices).last(rank),
                                              std::span(later.indices).first(rank));
}

}  // namespace

std::vector<Calls> GroupCalls(std::vector<csoft::Series> results) {
  std::vector<Calls> groups;
  for (csoft::Series& series : results) {
    const auto latest = std::find_if(groups.rbegin(), groups.rend(), [&](const Calls& calls) {
      return SeriesKey::Of(calls[0]) == SeriesKey::Of(series);
    });
    if (latest != groups.rend() && CountOf(series) == 0) continue;
    Calls& calls = latest != groups.rend() && Continues(latest->back(), series) ? *latest : groups.emplace_back();
    calls.push_back(std::move(series));
  }
  return groups;
}

ExportedCsoft::ExportedCsoft(const Linked& linked, EngineOptions options, Location where)
    : linked_(&linked),
      options_(WithLinkedPrograms(linked, std::move(options), where)),
      program_(linked.model, options_) {}

std::vector<Calls> ExportedCsoft::Run(const csoft::Inputs& inputs, const std::vector<SeriesKey>& keys, Location where) {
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
  std::vector<Calls> groups = GroupCalls(std::move(results));
  std::vector<Calls> matched;
  for (const SeriesKey& key : keys) {
    const auto found = std::ranges::find(groups, key, [](const Calls& calls) { return SeriesKey::Of(calls[0]); });
    if (found != groups.end()) {
      matched.push_back(std::move(*found));
      groups.erase(found);
      continue;
    }
    // Of several calls from one place, there is no telling which is missing.
    if (key.rank == 0 || std::ranges::count(keys, key) > 1) refuse(key.name, "unlike this reaches");
    matched.emplace_back();
  }
  if (!groups.empty()) refuse(groups[0][0].name, "does not reach in the same way");
  return matched;
}

}  // namespace modelc::detail
