// Without a fuzzer: each target takes its sound inputs, and survives what once broke it.

#include "fuzz/targets.h"

#include <gtest/gtest.h>

#include <random>

namespace nadir::fuzz {
namespace {

TEST(Parsers, TakeSoundInputAndSurviveItsDamage) {
    std::mt19937 random(1);
    for (const Target &target : allTargets()) {
        SCOPED_TRACE(target.name);
        for (const std::string &seed : target.seeds()) {
            EXPECT_NO_THROW(target.run(seed)) << quote(seed);
            for (int round = 0; round < 20; ++round) {
                std::string damaged = round % 2 == 0 ? seed : seed.substr(0, 1 + random() % seed.size());
                damaged[random() % damaged.size()] = static_cast<char>(random());
                EXPECT_NO_THROW(target.attempt(damaged));
            }
        }
    }
}

TEST(Parsers, SurviveWhatFuzzingHasFound) {
    size_t replayed = 0;
    const auto files = os::listFiles(TESTS_FOLDER "/fuzz/found");
    for (const Target &target : allTargets()) {
        for (const os::FileFacts &file : files) {
            if (!file.name.starts_with(target.name))
                continue;
            EXPECT_NO_THROW(target.attempt(fixture(("fuzz/found/" + file.name).c_str()))) << file.name;
            ++replayed;
        }
    }
    EXPECT_EQ(replayed, files.size());
}

} // namespace
} // namespace nadir::fuzz
