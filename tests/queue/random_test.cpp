// Random programs, as they are and with a failure at every step. TEST_FIRST_SEED picks other programs.

#include "base/log.h"
#include "queue/random_program.h"

namespace nadir::backend::fake {
namespace {

unsigned firstSeed() {
    const char *first = std::getenv("TEST_FIRST_SEED");
    return first != nullptr ? static_cast<unsigned>(std::stoul(first)) : 1;
}

TEST(RandomPrograms, RunInOrder) {
    for (unsigned count = 0, seed = firstSeed(); count < 100 && !HasFailure(); ++count, ++seed) {
        SCOPED_TRACE(text("seed {}", seed));
        FakeDevice device(seed);
        RandomProgram(device, seed, 100).run(false);
    }
}

struct Failures : testing::Test {
    Failures() { setLogLevel(LogLevel::Off); }
    ~Failures() override { setLogLevel(LogLevel::Warning); }

    /// Calls `attempt` with 0, 1, 2 and so on, until it returns that the program ended before the failure. It
    /// goes on to further seeds until there have been `least` failures.
    static void sweep(size_t least, const std::function<bool(unsigned seed, size_t skipped)> &attempt) {
        size_t failures = 0;
        for (unsigned seed = firstSeed(); failures < least && !HasFailure(); ++seed) {
            ASSERT_LT(seed - firstSeed(), 1000) << "the programs do not get there";
            for (size_t skipped = 0; !HasFailure(); ++skipped, ++failures) {
                SCOPED_TRACE(text("seed {}, after {} calls", seed, skipped));
                if (!attempt(seed, skipped))
                    break;
            }
        }
    }

    static constexpr size_t length = 24;
};

struct HookFailures : Failures, testing::WithParamInterface<Hook> {};

TEST_P(HookFailures, EndEveryWait) {
    const std::array<void (*)(), 3> failures{loseDevice, faultKernel, [] { throw std::bad_alloc(); }};
    for (const auto failure : failures)
        sweep(15, [&](unsigned seed, size_t skipped) {
            std::atomic<bool> hasFailed{false};
            FakeDevice device(seed);
            device.trapAny(GetParam(), skipped, [&] {
                hasFailed = true;
                failure();
            });
            RandomProgram(device, seed, length).run(true);
            return hasFailed.load();
        });
}

std::string nameOfHook(const testing::TestParamInfo<Hook> &info) {
    constexpr std::array names{"StartThread",  "Prepare",      "RunOnHost",    "WithEncoder",
                               "Encode",       "EncodeWait",   "EncodeFence",  "Flush",
                               "CreateBundle", "UpdateBundle", "EncodeBundle", "Wait"};
    return names.at(static_cast<size_t>(info.param));
}

// checkHealth() is called only after a long idle time, so loss_test.cpp has its test.
INSTANTIATE_TEST_SUITE_P(, HookFailures,
                         testing::Values(Hook::StartThread, Hook::Prepare, Hook::RunOnHost, Hook::WithEncoder,
                                         Hook::Encode, Hook::EncodeWait, Hook::EncodeFence, Hook::Flush,
                                         Hook::CreateBundle, Hook::UpdateBundle, Hook::EncodeBundle,
                                         Hook::Wait),
                         nameOfHook);

using AllocationFailures = Failures;

TEST_F(AllocationFailures, EndEveryWait) {
    sweep(100, [&](unsigned seed, size_t skipped) {
        FakeDevice device(seed);
        failAllocationAfter(static_cast<long>(skipped));
        RandomProgram(device, seed, length).run(true);
        return stopFailingAllocations();
    });
}

} // namespace
} // namespace nadir::backend::fake
