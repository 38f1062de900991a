#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "modelc/ranks.hpp"
#include "modelc/ranks/packing.hpp"

namespace {

/// Under mpirun only rank 0 speaks, and the others work only on `modelc run`. Returns whether this rank has work.
bool JoinRanks(const modelc::Ranks& ranks, const std::vector<std::string>& arguments) {
  for (std::FILE* stream : {stdout, stderr}) {
    if (ranks.Rank() > 0 && std::freopen("/dev/null", "w", stream) == nullptr)
      throw modelc::FileError({}, "cannot open /dev/null", "run on a machine that has it");
  }
  if (std::ranges::count(modelc::detail::ValuesOfAll(ranks, arguments), arguments) < ranks.Count()) {
    throw modelc::ValueError({}, "the ranks have different arguments",
                             "give all the same, or for separate runs start each with env -u OMPI_COMM_WORLD_SIZE");
  }
  return ranks.Rank() == 0 || (!arguments.empty() && arguments[0] == "run");
}

}  // namespace

int main(int argc, char** argv) {
  modelc::Ranks ranks;
  int status = 1;
  try {
    ranks = modelc::Ranks::World({});
    if (!JoinRanks(ranks, {argv + 1, argv + argc})) return 0;
    modelc::cli::WatchSignals();
    const int outcome = modelc::cli::RunCommandLine(argc, argv);
    modelc::cli::Flush();
    status = outcome;
  } catch (const std::bad_alloc&) {
    modelc::cli::Tell("error: out of memory\nfix: ask for less, or lower --memory");
  } catch (const std::exception& error) {
    modelc::cli::Tell(error.what());
  }
  // Rank 0 has the status of all. If another ended first with a failure, mpirun would interrupt it.
  return ranks.Rank() == 0 ? status : 0;
}
