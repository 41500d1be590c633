// FUZZ_TARGET=NAME nadir_fuzzer [LIBFUZZER OPTION...] FOLDER. scripts/fuzz runs it.

#include "fuzz/targets.h"

#include <algorithm>
#include <fstream>
#include <iostream>

namespace {

nadir::fuzz::Target fuzzed;

} // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(const int *count, char ***arguments) {
    const char *name = std::getenv("FUZZ_TARGET");
    const auto targets = nadir::fuzz::allTargets();
    const auto found = std::ranges::find(targets, name != nullptr ? name : "", &nadir::fuzz::Target::name);
    if (found == targets.end()) {
        for (const auto &target : targets)
            std::cout << target.name << '\n';
        std::exit(name != nullptr ? 2 : 0);
    }
    fuzzed = *found;
    if (const std::filesystem::path folder = (*arguments)[*count - 1]; is_directory(folder))
        for (int number = 0; const std::string &seed : fuzzed.seeds())
            std::ofstream(folder / nadir::text("seed-{}", number++), std::ios::binary) << seed;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *input, size_t size) {
    fuzzed.attempt({input, size});
    return 0;
}

// NOLINTEND(readability-identifier-naming)
