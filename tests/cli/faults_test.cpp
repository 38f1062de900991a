// What the program does when its surroundings fail. tests/modelc/build_cache_test.cpp has the faults of the cache.

#include <fmt/core.h>

#include "command_folder.hpp"

namespace modelc::testing {
namespace {

class Coin : public CommandFolder {
 public:
  Coin() : CommandFolder("network") {
    Write("coin.bif",
          "network c {} variable coin { type discrete [2] {h, t}; } probability (coin) { table 0.25 0.75; }");
  }

  Result Ask(const std::string& script) const { return RunInShell(script, {"coin.bif", "--format", "csv"}); }

  static void CheckAnswer(const Result& result) {
    CHECK(result.err == "");
    CHECK(Rows(result.out).at(1).back() == "0.25");
  }
};

bool Has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

TEST_CASE_FIXTURE(Coin, "A file that is being replaced outlives a full disk, a kill and Ctrl-C") {
  CheckAnswer(Ask(R"("$@" >out)"));  // From here on the cache needs no room.
  Write("page.html", "old");
  // Past this limit on the size of a file, a write fails as on a full disk, or else kills the process.
  const Result full =
      Ask(R"(ulimit -f 2; trap '' XFSZ; "$@" --report page.html >/dev/null; s=$?; ls -A >out; exit $s)");
  CHECK(full.status == 1);
  CHECK(full.err.starts_with("error: cannot write page.html: File too large"));
  CHECK(!Has(full.out, ".tmp"));
  CHECK(Ask(R"(ulimit -c 0; ulimit -f 2; env --default-signal=XFSZ "$@" --report page.html >/dev/null)").status > 128);

  Write("dot", "#!/bin/sh\nkill -INT $PPID\n");
  const Result stopped = Ask(R"(chmod +x dot; PATH=$PWD:$PATH env --default-signal=INT "$@" --report page.html >out)");
  CHECK(stopped.status == 130);
  CHECK(Read("page.html") == "old");
}

TEST_CASE_FIXTURE(Coin, "A cache with no room is an error, and serves again once it has some") {
  const Result full = Ask(R"(ulimit -f 2; trap '' XFSZ; MODELC_CACHE_DIR=cache "$@" >out)");
  CheckRefusal(full, 1, "error: the compiled model cannot be stored");
  CHECK(Has(full.err, "on a disk with room"));
  CheckAnswer(Ask(R"(MODELC_CACHE_DIR=cache "$@" >out)"));
}

TEST_CASE_FIXTURE(Coin, "With a home that is missing or cannot be written, there is still an answer") {
  for (const std::string home : {"-u HOME", "HOME=/nowhere", "HOME=/proc"})
    CheckAnswer(Ask("env -u MODELC_CACHE_DIR -u XDG_CACHE_HOME " + home + R"( TMPDIR=$PWD "$@" >out)"));
}

TEST_CASE_FIXTURE(Coin, "A compiler that is killed is an error, and the next run compiles again") {
  Write("cxx", "#!/bin/sh\n[ -e tried ] || { : >tried; kill -KILL $$; }\nexec clang++-19 \"$@\"\n");
  const std::string script = R"(chmod +x cxx; MODELC_CXX=./cxx MODELC_CACHE_DIR=cache "$@" >out)";
  CheckRefusal(Ask(script), 1, "error: the compiler './cxx' was killed by signal 9");
  CheckAnswer(Ask(script));
}

TEST_CASE("A tiny file that declares something huge is refused in little memory and time") {
  const CommandFolder folder("network");
#ifdef MODELC_SANITIZED
  const std::string memory_cap = "export ASAN_OPTIONS=hard_rss_limit_mb=500";  // It reserves terabytes at the start.
#else
  const std::string memory_cap = "ulimit -d 100000";
#endif
  std::string parents;
  std::string bif = "network n {} variable v { type discrete [2] {a, b}; }";
  for (int i = 0; i < 26; ++i) {
    parents += fmt::format(" p{}", i);
    bif += fmt::format("variable p{} {{ type discrete [2] {{a, b}}; }}", i);
  }
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string>>{
           {"a.bif", fmt::format("{} probability (v |{}) {{ default 1 1; }}", bif, parents)},
           {"a.bif", fmt::format("{} probability (v |{}) {{ table 1 1; }}", bif, parents)},
           {"a.bif", "network n {} variable v { type discrete [1000000000] {a, b}; }"},
           {"a.uai", "MARKOV 4000000000"},
           {"a.uai", "MARKOV 1 2 8000000"},
           {"a.uai", "MARKOV 8 1000000 1000000 1000000 1000000 1000000 1000000 1000000 1000000 1"},
           {"a.uai", "MARKOV 2 10000 10000 1 2 0 1 100000000 1"},
           {"a.net", "node v { states = " + std::string(100'000, '(')}}) {
    CAPTURE(text.substr(0, 80));
    folder.Write(name, text);
    CheckRefusal(folder.RunInShell(memory_cap + R"(; ulimit -t 10; "$@" >out)", {name}), 1,
                 std::string("error: ") + name + ":1: ");
  }
}

TEST_CASE("The doctor finds a missing compiler, and the cache can be cleared") {
  const CommandFolder folder("doctor");
  const Result well = folder.Run({});
  CHECK(well.status == 0);
  CHECK(Has(well.out, "a test model's answer is right"));
  const Result ill = folder.RunInShell(R"(MODELC_CXX=absent "$@" >out)", {});
  CHECK(ill.status == 1);
  CHECK(Has(ill.out, "FAULT  compiler      the compiler 'absent'"));
  CHECK(Has(ill.out, "fix: install Clang 19"));

  const std::string entry = "cache/" + std::string(32, '0') + ".so";
  const std::string script = "mkdir -m 700 cache; : >" + entry + R"(; MODELC_CACHE_DIR=cache "$1" cache --clear >out)";
  CHECK(Has(folder.RunInShell(script, {}).out, "/cache holds 0.0 of 256 MiB"));
  CHECK(!folder.Read(entry));
}

TEST_CASE("Bash completes commands, options, their choices and ready models") {
  const CommandFolder folder("completion");
  folder.Write("try", R"script(source <("$@")
offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _modelc; echo "${COMPREPLY[*]}"; }
offer modelc pre; offer modelc run m.cpp --rep; offer modelc network n --format j; offer modelc run t)script");
  CHECK(folder.RunInShell(R"(bash try "$@" >out)", {}).out == "predict\n--report\njson\ntopics try\n");
}

}  // namespace
}  // namespace modelc::testing
