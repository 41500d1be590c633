// The kernel cache, across processes.

#include "new_process.h"
#include "support/temporary_folder.h"

#include <sys/wait.h>

#include <csignal>

namespace {

using testing::HasSubstr;

/// The folder is made once, by the test's own process, and its children find it in the environment.
class Cache : public testing::Test {
protected:
    Cache() {
        if (std::getenv(variable) == nullptr)
            setenv(variable, folder.emplace().path().c_str(), 1);
    }
    ~Cache() override { unsetenv(variable); }

    static void build() {
        setenv("NADIR_LOG", "debug", 1);
        setenv("NADIR_CACHE_DIR", std::getenv(variable), 1);
        EXPECT_EQ(addOnDevice(1, 2), 3);
    }

    static constexpr const char *variable = "TEST_CACHE_FOLDER";
    std::optional<TemporaryFolder> folder;
    const testing::Matcher<const std::string &> compiles = HasSubstr("compiling");
};

TEST_F(Cache, SparesTheNextProcessTheCompiler) {
    IN_NEW_PROCESS(compiles, build());
    IN_NEW_PROCESS(Not(compiles), build());
    IN_NEW_PROCESS(compiles, setenv("NADIR_BUILD_FLAGS", "-cl-opt-disable", 1); build());
}

TEST_F(Cache, MendsACutEntry) {
    IN_NEW_PROCESS(compiles, build());
    // From Xe2 on, the system routine has an entry too.
    if (folder)
        for (const auto &entry : folder->entries())
            std::filesystem::resize_file(entry, 100);
    IN_NEW_PROCESS(compiles, build());
    IN_NEW_PROCESS(Not(compiles), build());
}

TEST_F(Cache, IsDoneWithoutWhereItCannotBeKept) {
    IN_NEW_PROCESS(compiles, setenv(variable, "/dev/null/cache", 1); build());
}

TEST_F(Cache, IsFilledInAnApplicationThatIgnoresItsChildren) {
    IN_NEW_PROCESS(compiles, std::signal(SIGCHLD, SIG_IGN); close(STDIN_FILENO); build());
}

TEST_F(Cache, TakesEightWritersAtOnce) {
    IN_NEW_PROCESS(
        compiles, for (int writer = 0; writer < 8; ++writer) if (fork() == 0) {
            build();
            _exit(HasFailure() ? 1 : 0);
        } for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0));
    IN_NEW_PROCESS(Not(compiles), build());
}

TEST_F(Cache, CanBeTurnedOff) {
    IN_NEW_PROCESS(compiles, setenv("NADIR_CACHE_SIZE", " Off", 1); build());
    IN_NEW_PROCESS(compiles, build());
}

} // namespace
