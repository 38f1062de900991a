// modelc-csoft, the program that csoft::Translate runs.

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "print_syntax.hpp"
#include "read_model.hpp"
#include "simplify.hpp"

namespace {

constexpr int kRefused = 1;
constexpr int kFailed = 2;
constexpr const char* kUsage =
    "usage: modelc-csoft [-I FOLDER]... [-D NAME[=VALUE]]... MODEL.cpp [--output FILE] [--print]\n"
    "Translates a Csoft model for modelc. --output writes the syntax, and --print shows it.\n"
    "The status is 1 if the model has errors, and 2 for any other failure. To run a model, use 'modelc run'.\n";

}  // namespace

int main(int count, char** words) {
  using namespace modelc::csoft;
  std::vector<std::string> flags;
  std::string file;
  std::string output;
  bool print = false;
  for (int i = 1; i < count; ++i) {
    const std::string word = words[i];
    if (word == "--print") {
      print = true;
    } else if (word == "--output" && i + 1 < count) {
      output = words[++i];
    } else if ((word == "-I" || word == "-D") && i + 1 < count) {
      flags.insert(flags.end(), {word, words[++i]});
    } else if (!word.starts_with('-') && file.empty()) {
      file = word;
    } else {
      (word == "--help" ? std::cout : std::cerr) << kUsage;
      return word == "--help" ? 0 : kFailed;
    }
  }
  if (file.empty()) {
    std::cerr << kUsage;
    return kFailed;
  }

  std::optional<Syntax> syntax = ReadModel(file, flags);
  if (!syntax) return kRefused;
  Simplify(*syntax);
  if (print) std::cout << PrintSyntax(*syntax);
  if (!output.empty() && !(std::ofstream(output, std::ios::binary) << WriteSyntax(*syntax) << std::flush)) {
    std::cerr << "error: '" << output << "' cannot be written\n";
    return kFailed;
  }
  return 0;
}
