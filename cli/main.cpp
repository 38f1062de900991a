#include <exception>
#include <new>

#include "cli/command_line.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"

int main(int argc, char** argv) try {
  modelc::cli::WatchSignals();
  const int status = modelc::cli::RunCommandLine(argc, argv);
  modelc::cli::Flush();
  return status;
} catch (const std::bad_alloc&) {
  modelc::cli::Tell("error: out of memory\nfix: ask for less, or lower --memory");
  return 1;
} catch (const std::exception& error) {
  modelc::cli::Tell(error.what());
  return 1;
}
