// For each N, a new process runs a typical program in which the Nth call of one kind fails. The driver's call
// must give a fitting error or succeed, work when it is made again, and leave nothing behind.
//
// TEST_FAULT_STRIDE=N tries only each Nth allocation.

#include "robustness/faults.h"
#include "robustness/typical_program.h"
#include "support/temporary_folder.h"
#include "support/usage.h"
#include "zello_common.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

namespace {

using faults::Kind;

/// A queue has had no memory for work that it had accepted.
struct QueueLost {};

const char *failedCall = "no call";

class Faults : public testing::Test {
protected:
    Faults() {
        setenv("NADIR_LOG", "off", 1);
        setenv("NADIR_CACHE_DIR", cache.path().c_str(), 1);
    }

    static void callOnce(const char *name, const std::function<uint32_t()> &call) {
        if (const uint32_t result = call(); result != ZE_RESULT_SUCCESS)
            throw std::runtime_error(
                (std::ostringstream() << name << " gives 0x" << std::hex << result).str());
    }

    static void callAgainIfItFails(Kind kind, const char *name, const std::function<uint32_t()> &call) {
        const uint32_t result = (faults::InDriver(), call());
        if (result == ZE_RESULT_SUCCESS)
            return;
        failedCall = name;
        const bool concernsCompiler = kind != Kind::Ioctl && kind != Kind::Mapping && kind != Kind::Thread;
        const bool fits = result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
                          result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
                          result == ZE_RESULT_ERROR_DEVICE_LOST ||
                          (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE && concernsCompiler);
        if (!fits || !faults::hasHappened())
            callOnce(name, [&] { return result; });
        const uint32_t again = call();
        if (again == ZE_RESULT_ERROR_DEVICE_LOST &&
            std::string_view(name).find("Create") == std::string_view::npos)
            throw QueueLost();
        callOnce(name, [&] { return again; });
    }

    /// Returns the wait status. Without a `kind`, it notes what such a process holds at its end.
    int runInChild(std::optional<Kind> kind, long passing) {
        if (const pid_t child = fork(); child != 0) {
            int status = 0;
            waitpid(child, &status, 0);
            return status;
        }
        alarm(60);
        std::set_terminate([] {
            std::array<void *, 64> frames{};
            backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
            std::abort();
        });
        try {
            const long before = faults::liveBlocks();
            faults::plan(kind.value_or(Kind::Allocation), kind ? passing : -1);
            try {
                program.run([&](const char *name, const auto &call) {
                    callAgainIfItFails(kind.value_or(Kind::Allocation), name, call);
                });
            } catch (const QueueLost &) {
                ++shared.lostQueues;
            }
            faults::cancel();
            program.run(callOnce);
            if (kind)
                requireNoLeak(before);
            else
                noteUsage(before);
        } catch (const std::exception &error) {
            std::cerr << "after " << failedCall << " has failed: " << error.what() << '\n';
            _exit(1);
        }
        _exit(faults::hasHappened() || !kind ? 0 : notReached);
    }

    void noteUsage(long before) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        shared.usage = Usage::now();
        shared.blocks = faults::liveBlocks() - before;
    }

    void requireNoLeak(long before) const {
        const Usage usage = Usage::settledTo(shared.usage);
        // Handles have slots that are never freed, in blocks, and the C library keeps those of each thread's
        // stack.
        constexpr long margin = 8;
        const long blocks = faults::liveBlocks() - before;
        if (!usage.isLevelWith(shared.usage) || blocks > shared.blocks + margin)
            throw std::runtime_error((std::ostringstream()
                                      << usage << ", " << blocks << " blocks, instead of " << shared.usage
                                      << ", " << shared.blocks)
                                         .str());
    }

    /// `isCold` empties the cache each time.
    void failEach(Kind kind, bool isCold = false, long stride = 1) {
        ASSERT_EQ(runInChild(std::nullopt, 0), 0);
        long tried = 0;
        for (int failures = 0; failures < 10; ++tried) {
            for (const std::filesystem::path &entry : isCold ? cache.entries() : decltype(cache.entries())())
                std::filesystem::remove(entry);
            const int status = runInChild(kind, tried * stride);
            if (testing::ExitedWithCode(notReached)(status))
                break;
            const bool isRight =
                kind == Kind::Death ? status == SIGKILL && runInChild(std::nullopt, 0) == 0 : status == 0;
            EXPECT_TRUE(isRight) << "after " << tried * stride << " calls, the status is " << status;
            failures += isRight ? 0 : 1;
        }
        EXPECT_GT(tried, 0);
        std::cout << tried << " faults, of which " << shared.lostQueues << " have lost a queue\n";
    }

    static long stride() {
        const char *given = std::getenv("TEST_FAULT_STRIDE");
        return given != nullptr ? std::stol(given) : 1;
    }

    static constexpr int notReached = 77;
    const TemporaryFolder cache;
    const TypicalProgram program{dlopen(DRIVER, RTLD_NOW), zello::readSpirv("add")};
    struct Shared {
        Usage usage;
        long blocks, lostQueues;
    } &shared = *static_cast<Shared *>(
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

TEST_F(Faults, OfAllocations) {
    failEach(Kind::Allocation, false, stride());
}

TEST_F(Faults, OfAllocationsWhileCompiling) {
    failEach(Kind::Allocation, true, stride());
}

TEST_F(Faults, OfOpens) {
    failEach(Kind::Open);
}

TEST_F(Faults, OfOpensWhileCompiling) {
    failEach(Kind::Open, true);
}

TEST_F(Faults, OfIoctls) {
    failEach(Kind::Ioctl);
}

TEST_F(Faults, OfMappings) {
    failEach(Kind::Mapping);
}

TEST_F(Faults, OfThreads) {
    failEach(Kind::Thread);
}

TEST_F(Faults, OfSpawningTheCompiler) {
    failEach(Kind::Spawn, true);
}

TEST_F(Faults, OfACompilerThatIsKilled) {
    failEach(Kind::HelperDeath, true);
}

TEST_F(Faults, OfAFullDisk) {
    failEach(Kind::Write, true);
}

TEST_F(Faults, OfAnApplicationThatIsKilledWhileItFillsTheCache) {
    failEach(Kind::Death, true);
}

TEST_F(Faults, OfUnloadingTheDriverWhileItsThreadsRun) {
    const auto unloadMidway = [&](const char *name, const std::function<uint32_t()> &call) {
        if (std::string_view(name).find("HostSynchronize") != std::string_view::npos)
            dlclose(program.driver);
        callOnce(name, call);
    };
    EXPECT_EXIT((program.run(unloadMidway), std::exit(0)), testing::ExitedWithCode(0), "");
}

} // namespace
