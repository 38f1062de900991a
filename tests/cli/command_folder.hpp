#pragma once

// Runs the program as a user would.

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "csv/rows.hpp"
#include "modelc/engine/child_process.hpp"
#include "scratch.hpp"

namespace modelc::testing {

using Texts = std::vector<std::string>;

struct Result {
  int status;
  std::string out;
  std::string err;
};

/// A folder in which one subcommand runs.
class CommandFolder {
 public:
  explicit CommandFolder(std::string command) : command_(std::move(command)) {}

  void Write(const std::string& name, const std::string& text) const { scratch_.Write(name, text); }
  std::optional<std::string> Read(const std::string& name) const { return detail::ReadFile(scratch_ / name); }

  /// Runs a shell script, whose "$@" is the program with the subcommand and the arguments.
  Result RunInShell(const std::string& script, Texts arguments) const {
    arguments.insert(arguments.begin(),
                     {"/bin/sh", "-c", R"(cd "$0" || exit; )" + script, scratch_ / "", MODELC_PROGRAM, command_});
    const detail::Outcome outcome = detail::RunChild(arguments, scratch_ / "err");
    REQUIRE(outcome.start_error == 0);
    REQUIRE(outcome.signal == 0);
    return {outcome.exit_code, Read("out").value_or(""), outcome.output};
  }

  Result Run(Texts arguments, const std::string& output = "out") const {
    return RunInShell(R"(exec "$@" >)" + output, std::move(arguments));
  }

  /// The output of a run that succeeds without a word on standard error.
  std::string Output(const Texts& arguments) const {
    const Result result = Run(arguments);
    CHECK(result.err == "");
    REQUIRE(result.status == 0);
    return result.out;
  }

 private:
  std::string command_;
  Scratch scratch_;
};

inline std::vector<Texts> Rows(const std::string& text) {
  std::vector<Texts> rows;
  csv::ForEachRow(csv::SplitLines(text), ',', csv::Quotes::kStrict, [&](csv::Row& row) { rows.push_back(row.fields); });
  return rows;
}

inline void CheckRefusal(const Result& result, int status, const std::string& message) {
  CHECK(result.status == status);
  CHECK(result.out == "");
  CHECK(result.err.substr(0, message.size()) == message);
}

}  // namespace modelc::testing
